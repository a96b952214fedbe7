"""Inputs for the law tests. Each module lists `WORLDS`, which together cover a task's metrics."""

from collections.abc import Callable
from dataclasses import dataclass

POOL = 60


@dataclass(frozen=True)
class World:
    """`make(items, rename=False, weight=None)` gives the keywords of `gb.score`.

    `items` indexes a fixed pool of `POOL` items. An index that occurs twice stands for two
    separate items that are alike. `rename` gives labels and ids other names, in another sort
    order. `weight` has one entry for each of `items`.
    """

    name: str
    task: str
    make: Callable[..., dict]
    covers: Callable[..., bool] = lambda metric: True
    """Which of the task's metrics these inputs can supply."""
    weighted: bool = True
    arrays: bool = True
    """Whether it has an array for each role, as the tests of every verb need. One world must."""
    bare: bool = False
    """Whether optional parameters are left out, as one that counts rows and not weight must be."""

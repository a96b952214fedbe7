"""The lists that the browser of items offers: their exact sizes, and their worst items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Bools, Floats, Ints

Codes = NDArray[np.int16]

_USUAL_ITEMS, _MOST_ITEMS = 2000, 20_000
_WORST_FEW = 3
_RARELY_RIGHT = 0.1
_MOST_CROSSED = 4


class Partition(NamedTuple):
    """Filters of one kind that share no item, such as the slices of one column."""

    kind: str
    names: Sequence[tuple[str | None, ...]]
    codes: Codes
    """Each item's filter, from 1, or 0 for none."""
    system: str | None = None
    depth: int = 1
    """How many of each filter's items the page gets, for one of an ordinary filter's."""


@dataclass(frozen=True)
class ItemLists:
    """Each view of the items, such as those that a system broke, under each filter.

    The systems are numbered, and the first two are the pair that the browser opens with.
    """

    losses: Sequence[Floats]
    orders: Sequence[Ints]
    """Each system's items, the worst first."""
    partitions: Sequence[Partition]

    @cached_property
    def graded(self) -> bool:
        """Whether hardly any item is exactly right, so that every growth of the loss counts."""
        errors = self.losses[0][self._wrong[0]]
        return len(errors) > (1 - _RARELY_RIGHT) * len(self.losses[0]) and bool(np.ptp(errors))

    @cached_property
    def _wrong(self) -> list[Bools]:
        return [losses > 0 for losses in self.losses]

    @cached_property
    def _wrong_in_all(self) -> Bools:
        return np.asarray(np.logical_and.reduce(self._wrong))

    def _broken(self, old: int, new: int) -> Bools:
        if self.graded:
            return self.losses[new] > self.losses[old]
        return self._wrong[new] & ~self._wrong[old]

    def counts(self) -> dict[str, list[int]]:
        """For each view, its size under each filter. What one system fixed, the other broke."""

        def sizes(inside: Bools) -> list[int]:
            rows = np.flatnonzero(inside)
            each = (np.bincount(p.codes[rows], minlength=len(p.names) + 1) for p in self.partitions)
            return [size for own in each for size in own[1:].tolist()]

        pairs = permutations(range(len(self.losses)), 2)
        return {
            "all": sizes(np.ones(len(self.losses[0]), bool)),
            "wrong in all": sizes(self._wrong_in_all),
            **{f"wrong {system}": sizes(wrong) for system, wrong in enumerate(self._wrong)},
            **{f"broken {old} {new}": sizes(self._broken(old, new)) for old, new in pairs},
        }

    def chosen(self) -> Ints:
        """The items for the page: the worst of every list, then the second worst, and so on."""
        turns = np.full(len(self.losses[0]), np.inf)
        for rows, delay in self._views():
            for partition in self.partitions:
                leaders, places = _leaders(partition.codes[rows])
                at = rows[leaders]
                turns[at] = np.minimum(turns[at], places / partition.depth + delay)
        listed = np.flatnonzero(np.isfinite(turns))
        count = np.clip(np.count_nonzero(turns < _WORST_FEW), _USUAL_ITEMS, _MOST_ITEMS)
        return listed[np.argsort(turns[listed], kind="stable")[:count]]

    def _views(self) -> Iterator[tuple[Ints, float]]:
        """Each view's items from the worst, and how long they wait where room is short."""
        for order in self.orders:
            yield order, 0
            if len(self.orders) > 1:
                yield order[self._wrong_in_all[order]], 0.5
        for old, new in permutations(range(len(self.orders)), 2):
            rows = self.orders[new][self._broken(old, new)[self.orders[new]]]
            if self.graded:
                gains = self.losses[old][rows] - self.losses[new][rows]
                rows = rows[np.argsort(gains, kind="stable")]
            # The many pairs of many systems must not crowd out the first pair.
            yield rows, 0.25 if max(old, new) < _MOST_CROSSED else 0.75


def _leaders(codes: Codes) -> tuple[Ints, Ints]:
    """Where the first items of each filter are, and their places within it."""
    sizes = np.bincount(codes, minlength=1)
    kept = np.minimum(sizes[1:], _USUAL_ITEMS)
    places = np.arange(kept.sum()) - np.repeat(kept.cumsum() - kept, kept)
    starts = np.repeat(sizes.cumsum()[:-1], kept)
    return np.argsort(codes, kind="stable")[starts + places], places

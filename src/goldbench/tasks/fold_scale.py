"""What a task tells a cross-validation about scores that differ in scale from fold to fold."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from goldbench.core.arrays import Floats
from goldbench.core.metric import Metric
from goldbench.core.rows import Rows


@dataclass(frozen=True, kw_only=True, eq=False)
class FoldScale:
    """How cross-validation treats ranking metrics when scores differ in scale from fold to fold."""

    ranks: Callable[[Metric], bool]
    """Whether a metric compares the scores of different rows, and so needs one scale."""
    curves: Collection[str]
    """The kinds that do the same."""
    rescale: Callable[[Rows], Rows]
    """Puts one system's scores on a common scale."""
    weights: Floats
    """Each fold's say in a mean of such a metric, and 0 where it cannot define one."""
    widening: float = 1.0
    """The standard error of that mean over the one of the pooled rows."""

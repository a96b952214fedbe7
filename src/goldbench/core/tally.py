"""Sums per bucket of units, from which a metric and all its replicates are computed."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from goldbench.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Buckets:
    """The bucket of each row of a chunk. Without `index`, all rows share one bucket."""

    index: Ints | None = None
    size: int = 1

    def arranged(self, *columns: Floats) -> tuple["Buckets", Sequence[Floats]]:
        """These buckets and columns, with the rows in the order in which `sums` is quickest."""
        return self, columns

    def sums(self, values: Floats) -> Floats:
        """The sum of the values in each bucket."""
        if self.index is None:
            return np.add.reduce(values, dtype=np.float64, keepdims=True)
        return np.bincount(self.index, values, self.size).astype(np.float64, copy=False)

    def total_weight(self, weights: Floats | None, rows: int) -> Floats:
        """The weight, or else the number, of the rows in each bucket."""
        if weights is not None:
            return self.sums(weights)
        if self.index is None:
            return np.array([rows], dtype=np.float64)
        return np.bincount(self.index, minlength=self.size).astype(np.float64)

    def cells(self, cell: Ints, width: int, weights: Floats | None) -> Floats:
        """A (buckets, width) table of the weight of the rows in each cell."""
        if self.index is not None:
            flat = np.multiply(self.index, width, dtype=np.intp)
            flat += cell
            cell = flat
        if weights is None and len(cell) < 2 * self.size * width:
            # That gives floats at once, and spares a second large table.
            weights = np.ones(len(cell))
        counts = np.bincount(cell, weights, self.size * width)
        return counts.reshape(self.size, width).astype(np.float64, copy=False)


@dataclass(frozen=True, eq=False)
class Tally:
    """Additive sums. Leading axes of `sums` are buckets or replicates, the rest are cells.

    `frame` fixes what the cells mean (labels, bin edges, a centring shift), so that unlike
    tallies cannot be merged.
    """

    sums: Floats
    frame: Any = None
    chunk_factor: ClassVar[int] = 1
    """Above 1 where a chunk's sums would otherwise be larger than its rows."""
    fitted: ClassVar[bool] = False
    """Whether the frame is fitted to all the rows, so that parts can never merge."""

    @classmethod
    def frame_for(cls, rows: Any, focus: Callable[..., Any] | None) -> Any:
        """The frame for these rows. `focus` is the metric's say in it, if it has one."""
        return None

    @classmethod
    def count(cls, rows: Any, buckets: Buckets, frame: Any) -> Floats:
        """The sums of one chunk of rows, with the buckets on the first axis."""
        raise NotImplementedError

    def finished(self) -> Self:
        """Any linear step that is cheaper to take once than for every chunk."""
        return self

    @classmethod
    def exact(cls, rows: Any) -> Self | None:
        """A tally for the value alone, where the frame is too coarse to give it exactly."""
        return None

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats | None:
        """Random sums of `count` pseudo-observations, which stand for what was not sampled.

        Each has an exponential weight and a best or a worst outcome, with even odds. For a
        proportion, one gives the mid-p interval. None asks for two for each class.
        """
        return None

    def pseudo_scale(self, rows: Any) -> Floats | float:
        """Factors for the cells of the pseudo-observations, where weights differ by class."""
        return 1.0

    def pseudo_key(self) -> Hashable | None:
        """Equal for tallies whose pseudo-observations are the same, so that they can be cached."""
        return None

    def reframed(self, frame: Any) -> Self:
        """The same rows in another part's frame, where they can be moved there exactly."""
        if not _same(self.frame, frame):
            raise ValueError("tallies with different labels, bins or centres cannot be merged")
        return self

    def joint_frame(self, other: Self) -> Any:
        """A frame to which both tallies can be moved."""
        return self.frame

    def holding(self, sums: Floats) -> Self:
        return type(self)(sums, self.frame)

    def merges_with(self, other: "Tally") -> bool:
        return type(other) is type(self) and _same(self.frame, other.frame)

    def __add__(self, other: Self) -> Self:
        if not self.merges_with(other):
            raise ValueError("tallies with different labels, bins or centres cannot be merged")
        return self.holding(self.sums + other.sums)


class Counts(Tally):
    """The sums of what a metric's `focus` counts in each item, as an array of (items, counts)."""

    @classmethod
    def frame_for(cls, rows: Any, focus: Callable[..., Any] | None) -> Any:
        return focus

    @classmethod
    def count(cls, rows: Any, buckets: Buckets, frame: Any) -> Floats:
        weights = 1.0 if rows.weights is None else rows.weights
        return np.stack([buckets.sums(own * weights) for own in frame(rows).T], axis=-1)


def _same(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    return bool(np.array_equal(a, b))

"""The tally behind every metric that is a value per unit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.rows import Rows
from goldbench.core.tally import Buckets, Tally


@dataclass(frozen=True, kw_only=True, eq=False)
class Values(Rows):
    """Rows that each hold one number, to be averaged."""

    values: Floats


class Averaged(NamedTuple):
    """What a `Mean` tally averages: a function that gives each row's value, and their range."""

    values_of: Callable[[Any], Floats]
    ends: tuple[float, float]


class Mean(Tally):
    """The tally of a weighted mean.

    Cells: the weight, the weighted values, and the weight strictly inside the range.
    """

    frame: Averaged

    @classmethod
    def count(cls, rows: Rows, buckets: Buckets, frame: Averaged) -> Floats:
        with np.errstate(all="ignore"):
            values = np.asarray(frame.values_of(rows), dtype=np.float64)
        return cls.cells(values, rows.weights, buckets, frame.ends)

    @staticmethod
    def cells(
        values: Floats, weights: Floats | None, buckets: Buckets, ends: tuple[float, float]
    ) -> Floats:
        weighted = values if weights is None else values * weights
        total_weight = buckets.total_weight(weights, len(values))
        low, high = ends
        # Only whether any value lies inside matters, so one flag stands for the chunk.
        inside = not np.isfinite(high - low) or bool(((values > low) & (values < high)).any())
        return np.stack([total_weight, buckets.sums(weighted), total_weight * inside], axis=-1)

    @property
    def mean(self) -> Floats:
        return ratio(self.sums[..., 1], self.sums[..., 0])

    @property
    def all_or_nothing(self) -> bool:
        """Whether every value is at an end of the range, which makes the mean a proportion."""
        return not self.sums[..., 2].any()

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats | None:
        low, high = self.frame.ends
        if not np.isfinite(high - low):
            return None
        weight = rng.standard_exponential(draws)
        outcome = np.where(np.arange(draws) % 2 == 0, low, high)
        return np.stack([weight, weight * rng.permutation(outcome), np.zeros(draws)], axis=-1)

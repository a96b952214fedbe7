"""Units whose rows are gone, known by the weight that fell in each bucket."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from goldbench.core.about import About
from goldbench.core.arrays import Floats, Ints
from goldbench.core.tally import Buckets
from goldbench.inference.resampling.long_run import FEWEST_TIMES, long_run_variance
from goldbench.inference.resampling.units import Influences, Units, Variance, cluster_df

STRETCHES = 32
"""Where time matters, a bucket's number modulo this is its stretch of time."""


class Groups(NamedTuple):
    """How many groups there are, and their effective number."""

    number: int
    effective: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Bucketed(Units):
    """Resampling units of streamed data, whose rows are known only by each bucket's weight."""

    unit_weights: Floats
    """Of every bucket. The empty ones are not resampled."""
    squared_weights: float
    largest_weight: float
    grouped: Groups | None = None
    times: int | None = None
    """How many distinct times there are, if the buckets are a grid of units by stretches."""

    @property
    def count(self) -> int:
        return self.rows if self.grouped is None else self.grouped.number

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.unit_weights))

    @cached_property
    def total_weight(self) -> float:
        return float(self.unit_weights.sum())

    @cached_property
    def heaviest(self) -> float:
        return self.largest_weight

    @cached_property
    def effective_rows(self) -> float:
        return self.total_weight**2 / self.squared_weights

    @cached_property
    def effective(self) -> float:
        return self.effective_rows if self.grouped is None else self.grouped.effective

    @cached_property
    def df(self) -> float:
        if self.grouped is None:
            return self.effective - 1
        return min(cluster_df(self.unit_weights), max(self.effective - 1, 1))

    @property
    def about(self) -> About:
        about = About() if self.grouped is None else About(groups=self.count)
        return about if self.times is None else about | {"times": self.times}

    @property
    def dependent(self) -> bool:
        return self.times is not None

    def variance(self, influence_on: Influences) -> Variance:
        """Influences are about additive, so the grid's margins give those of each side."""
        assert self.times is not None
        influence, filled = influence_on(self), np.flatnonzero(self.unit_weights)
        cells = np.square(influence).sum(axis=0)
        own = Variance(cells, np.full(len(cells), max(self.df, 1)))
        if self.grouped is not None:
            by_unit, unit_weights = self._margin(influence, filled // STRETCHES)
            scale = len(unit_weights) / max(len(unit_weights) - 1, 1)
            df = np.full(len(cells), max(cluster_df(unit_weights), 1))
            own = Variance(scale * np.square(by_unit).sum(axis=0), df)
        by_time, unit_weights = self._margin(influence, filled % STRETCHES)
        if len(unit_weights) < FEWEST_TIMES:
            return own
        return long_run_variance(by_time, unit_weights, self.times, cells).plus(own, cells)

    def buckets(self, chunk: slice) -> Buckets:
        raise TypeError("rows that are gone cannot be tallied again")

    def _margin(self, influence: Floats, side: Ints) -> tuple[Floats, Floats]:
        """The influences and the masses, summed for each place on one side of the grid."""
        member = np.unique(side)[:, None] == side
        return member @ influence, member @ self.unit_weights[self.unit_weights > 0]

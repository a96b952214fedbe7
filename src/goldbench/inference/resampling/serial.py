"""Rows near in time go wrong together.

The metric's own method still gives the shape of its confidence distribution, which is widened by
the ratio of the long-run variance to the one that it assumed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldbench.core.about import About
from goldbench.core.arrays import Floats, Ints
from goldbench.core.tally import Buckets
from goldbench.inference.resampling.clustered import Clustered, cells_of, regrouped
from goldbench.inference.resampling.long_run import FEWEST_TIMES, long_run_variance
from goldbench.inference.resampling.units import Influences, Units, Variance

_MOST_STRETCHES = 256
_BLOCKS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Serial(Units):
    """Resampling units for a time series, whose variance allows for autocorrelation."""

    within: Units
    """The scheme that would hold if time did not matter."""
    times: Ints
    """Each row's rank among the distinct times, none skipped."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "groups", self.within.groups)

    @classmethod
    def over(cls, units: Units, times: Ints) -> "Serial":
        shared = units.rows, units.seed, units.weights, units.most_buckets, units.compound
        return cls(*shared, noun=units.noun, within=units, times=times)

    @property
    def count(self) -> int:
        return self.within.count

    @property
    def effective(self) -> float:
        return self.within.effective

    @property
    def df(self) -> float:
        return self.within.df

    def buckets(self, chunk: slice) -> Buckets:
        return self.within.buckets(chunk)

    @property
    def about(self) -> About:
        return {**self.within.about, "times": len(self._masses)}

    @property
    def dependent(self) -> bool:
        return len(self._masses) >= FEWEST_TIMES or self.within.dependent

    @cached_property
    def blocks(self) -> Units:
        if len(self._masses) < FEWEST_TIMES:
            return self.within
        return min(self._cut(_BLOCKS), self.within, key=lambda units: units.count)

    def variance(self, influence_on: Influences) -> Variance:
        own = self.within.variance(
            lambda units: influence_on(self if units is self.within else units)
        )
        if len(self._masses) < FEWEST_TIMES:
            return own
        shared = own.value if self.groups is None else self._cells.variance(influence_on).value
        unit_weights = np.bincount(self._stretches.groups, self.weights).astype(np.float64)
        serial = long_run_variance(
            influence_on(self._stretches), unit_weights, len(self._masses), shared
        )
        return serial.plus(own, shared)

    @cached_property
    def _masses(self) -> Floats:
        return np.bincount(self.times, self.weights).astype(np.float64)

    @cached_property
    def _stretches(self) -> Clustered:
        return self._cut(min(self.most_buckets, _MOST_STRETCHES))

    @cached_property
    def _cells(self) -> Units:
        """The rows of one group in one block of time."""
        assert self.groups is not None
        return regrouped(self, cells_of(self.groups, self._cut(_BLOCKS).groups))

    def _cut(self, most: int) -> Clustered:
        """Consecutive stretches of about equal weight. The rows of one time stay together."""
        unit_weights = self._masses
        if len(unit_weights) <= most:
            return regrouped(self, self.times)
        stretch = (
            (np.cumsum(unit_weights) - unit_weights / 2) * (most / unit_weights.sum())
        ).astype(np.intp)
        codes = np.unique(np.minimum(stretch, most - 1), return_inverse=True)[1]
        return regrouped(self, codes[self.times])

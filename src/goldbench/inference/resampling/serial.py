"""Rows near in time go wrong together: the long-run variance by equal-weighted cosines.

See Lazarus, Lewis, Stock and Watson (2018). The metric's own method still gives the shape of its
confidence distribution, which is widened by the ratio of that variance to the one it assumed.
"""

from collections.abc import Callable

import numpy as np

from goldbench.core.about import About
from goldbench.core.arrays import Floats, Ints, effective_count, ratio
from goldbench.core.errors import counted
from goldbench.core.objects import cached_property, frozen
from goldbench.core.tally import Buckets
from goldbench.inference.resampling.clustered import Clustered
from goldbench.inference.resampling.units import Inflation, Units

_MOST_STRETCHES = 256
_FEWEST_TIMES = 5
_FEWEST_COSINES = 4
_MOST_COSINES = 40
_COSINES_PER_ROOT = 0.35
"""Times T^(2/3). The paper's 0.4 is tuned to a lag-1 correlation of 0.7, and losses pass that."""
_BANDWIDTH = 0.5
"""The highest frequency used, as a share of the one at which an AR(1) spectrum has halved."""
_MOST_FADING = 3.0
"""What that spectrum loses at each frequency is made good, up to this factor."""
_BLOCKS = 10


@frozen(kw_only=True, eq=False)
class Serial(Units):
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
    def freedom(self) -> float:
        return self.within.freedom

    def buckets(self, chunk: slice) -> Buckets:
        return self.within.buckets(chunk)

    @property
    def about(self) -> About:
        return {**self.within.about, "times": len(self._masses)}

    @property
    def caveat(self) -> str | None:
        count = len(self._masses)
        if count < _FEWEST_TIMES:
            return f"only {counted(count, 'time')}: the interval cannot allow for serial dependence"
        return None

    @cached_property
    def blocks(self) -> Units:
        if self.caveat:
            return self.within
        return min(self._cut(_BLOCKS), self.within, key=lambda units: units.count)

    def inflation(self, influence_on: Callable[[Units], Floats]) -> Inflation | None:
        if self.caveat:
            return None
        assumed = np.square(influence_on(self)).sum(axis=0)
        variance, freedom = self._long_run(influence_on(self._stretches))
        if self.within.groups is not None:
            # Two-way clustering (Cameron, Gelbach and Miller 2011): what both count is taken off.
            shared = np.square(influence_on(self._cells)).sum(axis=0)
            own = np.maximum(assumed - shared, 0)
            doubt = variance**2 / freedom + own**2 / max(self.freedom, 1)
            variance = variance + own
            freedom = np.fmax(ratio(variance**2, doubt), 1)
        return Inflation(np.nan_to_num(ratio(variance, assumed)), freedom)

    def _long_run(self, influence: Floats) -> tuple[Floats, Floats]:
        """The variance of each column's sum, and its degrees of freedom."""
        masses = np.bincount(self._stretches.groups, self.weights).astype(np.float64)
        most = np.clip(
            _COSINES_PER_ROOT * len(self._masses) ** (2 / 3), _FEWEST_COSINES, _MOST_COSINES
        )
        most = int(np.clip(effective_count(masses) - 0.5, 1, most))
        lag = ratio((influence[1:] * influence[:-1]).sum(axis=0), np.square(influence).sum(axis=0))
        lag = np.clip(np.nan_to_num(lag), 1e-6, 1 - 1e-6)
        # The cosine at which an AR(1) spectrum has halved. Only slower ones show all the memory.
        halved = len(masses) * (1 - lag) / (np.pi * np.sqrt(lag))
        freedom = np.clip(_BANDWIDTH * halved, min(_FEWEST_COSINES, most), most).astype(np.intp)
        order = np.arange(1, most + 1)[:, None]
        faded = np.minimum(1 + np.square(order / halved), _MOST_FADING)
        middles = (np.cumsum(masses) - masses / 2) / masses.sum()
        cosines = np.sqrt(2) * np.cos(np.pi * order * middles)
        sums = np.cumsum(faded * np.square(cosines @ influence), axis=0)
        variance = sums[freedom - 1, np.arange(len(freedom))] / freedom
        return variance, freedom.astype(np.float64)

    @cached_property
    def _masses(self) -> Floats:
        return np.bincount(self.times, self.weights).astype(np.float64)

    @cached_property
    def _stretches(self) -> Clustered:
        return self._cut(min(self.most_buckets, _MOST_STRETCHES))

    @cached_property
    def _cells(self) -> Units:
        """The rows of one group in one block of time."""
        assert self.within.groups is not None
        cells = self.within.groups.astype(np.int64) * _BLOCKS + self._cut(_BLOCKS).groups
        return self._clustered(np.unique(cells, return_inverse=True)[1])

    def _cut(self, most: int) -> Clustered:
        """Consecutive stretches of about equal weight. The rows of one time stay together."""
        masses = self._masses
        if len(masses) <= most:
            return self._clustered(self.times)
        stretch = ((np.cumsum(masses) - masses / 2) * (most / masses.sum())).astype(np.intp)
        codes = np.unique(np.minimum(stretch, most - 1), return_inverse=True)[1]
        return self._clustered(codes[self.times])

    def _clustered(self, groups: Ints) -> Clustered:
        shared = self.rows, self.seed, self.weights, self.most_buckets, self.compound
        return Clustered(*shared, groups=groups)

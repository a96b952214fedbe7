"""The rows in order of time: who outlives whom, and how likely each was to be still followed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.sorting import order_of


def suffix_sums(values: Floats) -> Floats:
    """Entry i is the sum of the values from the i-th on. The last entry is exactly 0."""
    return np.append(np.cumsum(values[::-1])[::-1], 0.0)


@dataclass(frozen=True, eq=False)
class Timeline:
    """At one time the events come first, since a row censored then is known to outlast them."""

    order: Ints
    """The row at each position."""
    times: Floats
    """The distinct durations, ascending."""
    step: Ints
    """Each position's place among `times`."""
    event: Bools
    weights: Floats

    @classmethod
    def of(cls, duration: Floats, event: Bools, weights: Floats) -> "Timeline":
        times, step = np.unique(duration, return_inverse=True)
        order = order_of(2.0 * step + ~event)
        return cls(order, times, step[order], event[order], weights[order])

    @cached_property
    def duration(self) -> Floats:
        return self.times[self.step]

    @cached_property
    def outlived_from(self) -> Ints:
        """For each event, the position from which every row is known to outlast it."""
        key = 2 * self.step + ~self.event
        return np.searchsorted(key, key[self.event], "right")

    @cached_property
    def _at_risk(self) -> tuple[Floats, Floats]:
        """At each time, the weight that could have been censored, and the weight that was not."""
        beyond = suffix_sums(self._by_time(self.weights))[1:]
        return beyond + self._by_time(self.weights * ~self.event), beyond

    @cached_property
    def still_followed(self) -> Floats:
        """The Kaplan-Meier chance of being uncensored just after each position's time."""
        exposed, beyond = self._at_risk
        kept = np.divide(beyond, exposed, out=np.ones(len(exposed)), where=exposed > 0)
        return np.cumprod(kept, dtype=np.float64)[self.step]

    def through_censoring(self, slopes: Floats) -> Floats:
        """A statistic's derivative by each row's weight, as far as it acts through censoring.

        `slopes` are its derivatives by the log of `still_followed`, which is the sum of
        log(beyond) - log(exposed) over the times so far.
        """
        later = suffix_sums(self._by_time(slopes))[:-1]
        exposed, beyond = (
            np.divide(later, total_weight, out=np.zeros(len(total_weight)), where=total_weight > 0)
            for total_weight in self._at_risk
        )
        passed = np.cumsum(beyond - exposed) - (beyond - exposed)
        return np.asarray(passed[self.step] - ~self.event * exposed[self.step])

    def _by_time(self, values: Floats) -> Floats:
        return np.bincount(self.step, values, len(self.times)).astype(np.float64, copy=False)

"""The interval of a plain mean, for studies and audits, which have values but no task.

Independent rows get Wilson's or Student's interval. Rows in groups get that of any metric that
is a mean over items: with few or uneven groups the closed forms cover too seldom.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from goldbench.core.arrays import Floats, Ints, effective_count
from goldbench.core.metric import HIGH, Form, Metric
from goldbench.inference.distribution import ConfidenceDistribution, critical_value
from goldbench.inference.intervals import methods, wilson
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.inference.resampling.clustered import Clustered
from goldbench.inference.resampling.few_units import student_factor
from goldbench.inference.resampling.means import Values
from goldbench.inference.resampling.samples import Sampler


@dataclass(frozen=True, eq=False)
class Average:
    """A sample mean with its variance and confidence interval, for independent or grouped rows."""

    values: Floats
    groups: Ints | None = None
    ends: tuple[float, float] = (-math.inf, math.inf)
    """The least and the greatest value there can be."""
    seed: int = 0

    @cached_property
    def value(self) -> float:
        return float(self.values.mean())

    @cached_property
    def _units(self) -> tuple[Ints, Ints]:
        rows = np.arange(len(self.values))
        return (rows, rows) if self.groups is None else np.unique(self.groups, return_inverse=True)

    @property
    def units(self) -> int:
        return len(self._units[0])

    @cached_property
    def effective(self) -> float:
        return effective_count(np.bincount(self._units[1]).astype(np.float64))

    @cached_property
    def influences(self) -> Floats:
        """Each unit's jackknife influence. The squares sum to the variance of the mean."""
        unit = self._units[1]
        if self.units < 2 or np.ptp(self.values) == 0:
            return np.zeros(self.units)
        influences = np.bincount(unit, self.values - self.value) / (len(unit) - np.bincount(unit))
        return np.asarray((influences - influences.mean()) * math.sqrt(1 - 1 / self.units))

    @cached_property
    def variance(self) -> float:
        return float(self.influences @ self.influences)

    def covariance(self, other: "Average") -> float:
        """Through the groups that have rows in both."""
        if self.groups is None:
            return 0.0
        _, own, theirs = np.intersect1d(self._units[0], other._units[0], True, True)
        return float(self.influences[own] @ other.influences[theirs])

    @property
    def method(self) -> str:
        if self._clustered is not None:
            return self._clustered.method
        if math.isinf(self.ends[1] - self.ends[0]):
            return "t"
        return "wilson" if self.ends == (0, 1) else "wilson-jackknife"

    def bounds(self, level: float) -> tuple[float, float]:
        return self.at(-critical_value(level)), self.at(critical_value(level))

    def at(self, z: float) -> float:
        """The confidence limit at this normal score. A single group has none."""
        low, high = self.ends
        if self._clustered is not None:
            limit = self._clustered.at(z) if self.units > 1 else math.nan
        elif math.isinf(high - low):
            t = float(scipy.special.stdtrit(max(self.units - 1, 1), scipy.special.ndtr(z)))
            limit = self.value + t * math.sqrt(self.variance)
        else:
            share = min(max((self.value - low) / (high - low), 0.0), 1.0)
            limit = low + (high - low) * float(wilson.bound(share, self._trials, z))
        return float(np.clip(limit, *((self.value, high) if z > 0 else (low, self.value))))

    @cached_property
    def _trials(self) -> float:
        """The effective number of trials between the two ends (Korn and Graubard 1998)."""
        low, high = self.ends
        if not self.variance or np.isin(self.values, self.ends).all():
            return self.units
        trials = (self.value - low) * (high - self.value) / self.variance
        return trials / student_factor(self.units - 1) ** 2

    @cached_property
    def _clustered(self) -> ConfidenceDistribution | None:
        if self.units == len(self.values):
            return None
        mean = Metric(
            name="mean",
            summary="",
            form=Form.PER_UNIT,
            function=lambda rows: rows.values,
            best=HIGH,
            range=self.ends,
            interval=BootstrapT(),
        )
        units = Clustered(rows=len(self.values), seed=self.seed, groups=self._units[1])
        return methods.distributions(Sampler(Values(values=self.values), units).sample(mean))[0]

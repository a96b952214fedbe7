"""The expanded percentile bootstrap (Hesterberg 2015), for any function of weighted rows."""

from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.inference.resampling.few_units import student_factor
from goldbench.inference.resampling.samples import Sample
from goldbench.inference.resampling.units import Units


@dataclass(frozen=True)
class Bootstrap:
    """Expanded percentile bootstrap interval (Hesterberg 2015)."""

    name = "bootstrap"

    def draws(self, sample: Sample) -> Floats:
        return _expanded(sample.value, sample.resampled, sample.units)

    def difference(self, first: Sample, second: Sample) -> Floats:
        replicates = first.resampled - second.resampled
        return _expanded(first.value - second.value, replicates, first.units)


def _expanded(value: Floats, replicates: Floats, units: Units) -> Floats:
    """Bootstrap replicates, widened so that for a mean they match Student's interval."""
    count = max(units.df + 1, 2.0)
    factor = student_factor(count - 1) * np.sqrt(count / (count - 1))
    return np.asarray(value + factor * (replicates - value))

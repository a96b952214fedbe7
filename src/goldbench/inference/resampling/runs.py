"""A metric's mean over several training runs that answer the same items."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.inference.resampling.samples import Sample, TallySample
from goldbench.inference.resampling.units import Units


class _Runs(Sample):
    """The sample of a metric's mean over several training runs.

    Resampling varies the items for all runs at once. `rows` are the first run's.
    """

    def __init__(self, runs: Sequence[Sample]) -> None:
        Sample.__init__(self, runs[0].metric, runs[0].rows, runs[0].units)
        self._runs = runs

    @cached_property
    def by_run(self) -> Floats:
        return np.stack([run.value for run in self._runs])

    @cached_property
    def value(self) -> Floats:
        return np.asarray(self.by_run.mean(axis=0))

    @cached_property
    def left_out(self) -> Floats:
        return _mean([run.left_out for run in self._runs])

    def left_out_of(self, units: Units) -> Floats:
        return _mean([run.left_out_of(units) for run in self._runs])

    def under(self, weights: Floats) -> Floats:
        return _mean([run.under(weights) for run in self._runs])


class _TallyRuns(_Runs, TallySample):
    def __init__(self, runs: Sequence[TallySample]) -> None:
        _Runs.__init__(self, runs)
        self.tallied, self._function, self._tallies = runs[0].tallied, runs[0].of, runs

    def posterior(self, pseudo_observations: int | None, stream: int = 0) -> Floats:
        return _mean([run.posterior(pseudo_observations, stream) for run in self._tallies])


def mean_over(runs: Sequence[Sample]) -> Sample:
    """The sample of a metric's mean over training runs that answer the same items."""
    if len(runs) == 1:
        return runs[0]
    tallied = [run for run in runs if isinstance(run, TallySample)]
    return _TallyRuns(tallied) if tallied else _Runs(runs)


def _mean(arrays: Sequence[Floats]) -> Floats:
    return np.asarray(sum(arrays) / len(arrays))

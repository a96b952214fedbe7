"""Some or all of the items, with the units and samples that every system shares on them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

import numpy as np

from goldbench.core.about import About
from goldbench.core.errors import counted
from goldbench.core.metric import Metric
from goldbench.core.result import Finding, Note
from goldbench.core.tally import Tally
from goldbench.inference.distribution import ConfidenceDistribution
from goldbench.inference.few import too_few
from goldbench.inference.intervals import methods
from goldbench.inference.resampling.samples import Sample, TallySample
from goldbench.inference.resampling.units import Units
from goldbench.scoring.setup import Setup
from goldbench.tasks.problem import Details

_ROUGH_BELOW = 20
_ROUGH_IF_UNBALANCED, _BALANCED = 50, 2 / 3
"""A few dozen groups of unequal size may well lack a far larger one, which would sway the rest."""
BUCKETS_FOR_SLICES = 256


@dataclass(frozen=True, eq=False)
class Scope(ABC):
    """The test set or a slice of it, with the resampling units that all systems share there."""

    setup: Setup
    _: KW_ONLY
    slice: Mapping[str, str] | None = None
    se_inflation: float = 1.0
    """Widens every interval, for variation that resampling these items cannot see."""
    bare: bool = False
    """Only values will be asked for."""
    repeats: Sequence["Scope"] = ()
    """The same items in further repeats of a cross-validation, over which slices are averaged."""
    _samples: dict[tuple[str, str, bool], Sample] = field(default_factory=dict)
    _values: dict[tuple[str, str], float] = field(default_factory=dict)
    _distributions: dict[tuple[str, str], list[ConfidenceDistribution]] = field(
        default_factory=dict
    )

    @property
    def systems(self) -> Collection[str]:
        return self.setup.problem.systems

    @property
    @abstractmethod
    def units(self) -> Units: ...

    @abstractmethod
    def lacks(self, system: str, need: str) -> str | None:
        """Why the system has no value for a metric with this need, or None if it has."""

    @abstractmethod
    def _sample(self, system: str, metric: Metric) -> Sample: ...

    @abstractmethod
    def slices(self) -> list["Scope"]: ...

    @abstractmethod
    def details(self, metrics: Sequence[Metric]) -> Details: ...

    @abstractmethod
    def fingerprint(self) -> str | None: ...

    @abstractmethod
    def window(self) -> About:
        """Its first and last time, if the result holds only between them."""

    def approximation(self, system: str, metric: Metric) -> Note | None:
        """A note for a value that is not exact."""
        return None

    @property
    def size(self) -> int:
        """The number of items."""
        return self.units.rows

    @property
    def wants_intervals(self) -> bool:
        return self.setup.options.intervals and not self.bare

    def sample(self, system: str, metric: Metric) -> Sample:
        if (key := (system, metric.name, metric.per_class)) not in self._samples:
            self._samples[key] = self._sample(system, metric)
        return self._samples[key]

    def value(self, system: str, metric: Metric) -> float:
        """Of a metric that is one number."""
        if (key := (system, metric.name)) not in self._values:
            lacking = self.lacks(system, metric.needs)
            value = np.nan if lacking else float(self.sample(system, metric).value)
            self._values[key] = min(max(value, metric.range[0]), metric.range[1])
        return self._values[key]

    def distributions(self, system: str, metric: Metric) -> list[ConfidenceDistribution]:
        """One, or one for each class. Those are large, and never compared, so they are not kept."""
        if (found := self._distributions.get((system, metric.name))) is None or metric.per_class:
            own = methods.distributions(self.sample(system, metric))
            found = [one.widened(self.se_inflation) for one in own]
        if not metric.per_class:
            self._distributions[system, metric.name] = found
        return found

    def remarks(self, metrics: Sequence[Metric]) -> list[Finding]:
        """The task's findings on the tallies behind these metrics."""
        findings: dict[str, Finding] = {}
        for system in self.systems:
            totals: dict[Tally, None] = {}
            for metric in metrics:
                tallied = isinstance(metric.form, type) and not self.lacks(system, metric.needs)
                if tallied and isinstance(sample := self.sample(system, metric), TallySample):
                    totals[sample.tallied.exact] = None
            for total in totals:
                for finding in self.setup.problem.remarks(system, total, metrics):
                    findings[finding.message] = finding
        return list(findings.values())

    @property
    def unit(self) -> str:
        return self.units.noun or self.setup.problem.unit

    @cached_property
    def too_few(self) -> Note | None:
        """Why no interval or test holds on these units, if none does."""
        units = self.units
        if note := too_few(units.count, self.unit, grouped=units.count < units.rows):
            return note
        if units.effective < 2:
            text = f"one {self.unit} carries nearly all the weight: too few for an interval"
            return Note("too-few-units", text)
        return None

    def caution(self, exact_on_counts: bool) -> Note | None:
        units = self.units
        unbalanced = units.count < units.rows and units.effective < _BALANCED * units.count
        enough = units.effective >= (_ROUGH_IF_UNBALANCED if unbalanced else _ROUGH_BELOW)
        if enough or (units.plain and not units.compound and exact_on_counts):
            return None
        worth = (
            ""
            if units.effective > units.count - 0.5
            else f" (effective sample size {units.effective:.0f})"
        )
        text = f"only {counted(units.count, self.unit)}{worth}: the interval is rough"
        return Note("rough-interval", text)

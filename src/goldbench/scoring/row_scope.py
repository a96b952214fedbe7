"""Items whose rows are at hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from goldbench.core.about import About
from goldbench.core.arrays import Ints
from goldbench.core.inputs import Column
from goldbench.core.metric import Metric
from goldbench.core.roles import CROSSED
from goldbench.core.rows import Rows
from goldbench.inference.resampling.clustered import Clustered, Crossed
from goldbench.inference.resampling.independent import Independent
from goldbench.inference.resampling.runs import mean_over
from goldbench.inference.resampling.samples import Sample, Sampler
from goldbench.inference.resampling.serial import Serial
from goldbench.inference.resampling.units import MOST_BUCKETS, Units
from goldbench.scoring.fingerprint import Fingerprint
from goldbench.scoring.scope import BUCKETS_FOR_SLICES, Scope
from goldbench.scoring.slices import cuts_of, slices_of
from goldbench.scoring.window import short_window
from goldbench.scoring.worst import worst_errors
from goldbench.tasks.problem import Details

_BUCKETS_BY_CLASSES = {250: 256, 1000: 128}
"""Past so many classes, fewer buckets keep the tallies small."""


@dataclass(frozen=True, eq=False)
class RowScope(Scope):
    """A scope whose rows are in memory: the whole test set, or a subset such as a slice."""

    items: Ints | None = None
    """None stands for all."""
    repeats: Sequence["RowScope"] = field(default=(), kw_only=True)

    @cached_property
    def systems(self) -> Mapping[str, Rows]:
        systems = self.setup.problem.systems
        if self.items is None:
            return systems
        return {name: rows.take(self.items) for name, rows in systems.items()}

    @cached_property
    def units(self) -> Units:
        if not self.wants_intervals or (times := self.setup.times) is None:
            return self._exchangeable
        if self.items is not None:
            times = np.unique(times[self.items], return_inverse=True)[1]
        return Serial.over(self._exchangeable, times)

    @cached_property
    def _exchangeable(self) -> Units:
        rows, problem = next(iter(self.systems.values())), self.setup.problem
        most = MOST_BUCKETS if self.slice is None else BUCKETS_FOR_SLICES
        for classes, buckets in _BUCKETS_BY_CLASSES.items():
            most = min(most, buckets) if len(problem.classes) > classes else most
        shared = len(rows), self.setup.options.seed, rows.weights, most, problem.sampling.compound
        if (column := problem.items.columns.get("group")) is None or not self.wants_intervals:
            return Independent(*shared)
        groups = self._codes(column)
        if (second := problem.items.columns.get(CROSSED)) is None:
            return Clustered(*shared, groups=groups, noun=problem.sampling.group_unit)
        return Crossed(
            *shared, groups=groups, noun=problem.sampling.group_unit, across=self._codes(second)
        )

    def _codes(self, column: Column) -> Ints:
        codes = column.keys().codes
        return codes if self.items is None else np.unique(codes[self.items], return_inverse=True)[1]

    def lacks(self, system: str, need: str) -> str | None:
        for rows in self._runs[system]:
            if reason := rows.lacks(need):
                return reason
        return None

    def _sample(self, system: str, metric: Metric) -> Sample:
        if self.setup.scale and self.setup.scale.ranks(metric):
            return self._rescaled.sample(system, metric)
        sample = mean_over([sampler.sample(metric) for sampler in self._samplers[system]])
        surveyed = self.setup.surveyed if self.wants_intervals else None
        return sample if surveyed is None else surveyed.sample(sample, system, metric, self.items)

    @cached_property
    def _rescaled(self) -> "RowScope":
        return replace(self, setup=self.setup.rescaled)

    @cached_property
    def _samplers(self) -> dict[str, list[Sampler]]:
        return {
            name: [Sampler(rows, self.units, bucketed=self.wants_intervals) for rows in runs]
            for name, runs in self._runs.items()
        }

    @cached_property
    def _runs(self) -> dict[str, list[Rows]]:
        runs = {name: [first] for name, first in self.systems.items()}
        for name, own in runs.items():
            for rows in self.setup.further_runs.get(name, ()):
                own.append(rows if self.items is None else rows.take(self.items))
        return runs

    @property
    def size(self) -> int:
        if (item := self.setup.layout.item) is None:
            return self.units.rows
        return len(np.unique(item if self.items is None else item[self.items]))

    def slices(self) -> list[Scope]:
        columns = self.setup.problem.items.by
        every = slices_of(columns, cuts_of(columns, self.setup.options.bins))
        return [self.within(items, name) for name, items in every]

    def within(self, items: Ints, name: Mapping[str, str]) -> "RowScope":
        """A slice in each repeat that has some of its items. The first gives the intervals."""
        wholes = (self, *self.repeats)
        shares = (items if s.items is None else np.intersect1d(items, s.items) for s in wholes)
        first, *rest = filter(len, shares)
        repeats = [RowScope(self.setup, own, slice=name, bare=True) for own in rest]
        return RowScope(
            self.setup, first, slice=name, se_inflation=self.se_inflation, repeats=repeats
        )

    def details(self, metrics: Sequence[Metric]) -> Details:
        problem = self.setup.problem
        if self.items is not None:
            problem = problem.narrowed(self.systems, self.items)
        details = problem.details(metrics, self.units.blocks, self.setup.options)
        if scale := self.setup.scale:
            ranked = [c for c in self._rescaled.details(metrics).curves if c.kind in scale.curves]
            others = [curve for curve in details.curves if curve.kind not in scale.curves]
            details = replace(details, curves=[*ranked, *others])
        if self.wants_intervals:
            worst = worst_errors(self.setup, self.systems, self.items)
            if worst.rows:
                return replace(details, tables={**details.tables, "worst": worst})
        return details

    def fingerprint(self) -> str | None:
        return str(Fingerprint.of(self.setup.given, self.setup.task))

    def window(self) -> About:
        return short_window(self.setup)

"""Follows each metric, overall and in each slice of the reference, through the periods."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, split_by
from goldbench.core.errors import InputError, counted, keyword, listed
from goldbench.core.findings import FindingType
from goldbench.core.metric import Form, Metric
from goldbench.core.parallel import CHUNK_ROWS, in_threads
from goldbench.core.progress import tracked
from goldbench.core.result import Estimate, Finding
from goldbench.inference.tests.sequential import ControlChart
from goldbench.scoring.estimates import estimate_of
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.setup import Setup
from goldbench.scoring.slices import cuts_of, slices_of
from goldbench.studies.monitoring.charts import (
    GROUP_BUCKETS,
    Measured,
    Reference,
    measured,
    sample_of,
)
from goldbench.studies.monitoring.periods import Periods

SLICES_NOT_WATCHED = FindingType(
    "slices-not-watched", "warning", "The reference has too few rows of some slices to watch them."
)

_SPENT = 0.85
"""The share of the false alarms allowed that is planned for. The rest is for rough tails."""
_WHILE_OPEN = 0.01
"""Its share for a period that is not over, which may be looked at often, and lacks some days."""
_MOST_CELLS = 100_000


@dataclass(frozen=True, kw_only=True, eq=False)
class MonitoredMetric:
    """One metric on all rows or on a slice, with its reference value and control charts."""

    metric: Metric
    slice: Mapping[str, str] | None
    reference: Estimate
    items: Ints | None
    se_inflation: float
    """Of standard errors, for the swings in time that the reference shows."""
    charts: Sequence[ControlChart]
    alpha: Floats
    """Of each course, in each period."""

    @cached_property
    def over_the_line(self) -> Floats:
        """(courses, periods)."""
        return np.array([chart.over_the_line(self.alpha) for chart in self.charts])

    @property
    def alarms(self) -> Bools:
        return np.asarray((self.over_the_line > 0).any(axis=0))

    @property
    def place(self) -> str:
        return "".join(f" where {key} is {level}" for key, level in (self.slice or {}).items())

    def worst_chart(self, look: int) -> ControlChart:
        return self.charts[int(self.over_the_line[:, look].argmax())]


@dataclass(frozen=True, eq=False)
class Watch:
    """The monitoring of a log: control charts of each metric and slice against the reference."""

    reference: RowScope
    live: Setup
    periods: Periods
    rows: Ints
    """Each scored item's row in the log."""
    findings: list[Finding] = field(default_factory=list)
    """Gathered while the tracks are made."""

    @cached_property
    def codes(self) -> Ints:
        whole = len(self.rows) == len(self.periods.codes)
        return self.periods.codes if whole else self.periods.codes[self.rows]

    @cached_property
    def tracks(self) -> list[MonitoredMetric]:
        """Half of the false alarms go to the slices, where there are any."""
        slices = list(self._slices())
        metrics, options = self.live.metrics, self.live.options
        if (cells := len(slices) * len(metrics) * len(self.periods)) > _MOST_CELLS:
            raise InputError(
                f"Slices, metrics and periods make {cells:,} values to watch, and the limit is "
                f"{_MOST_CELLS:,}. Watch fewer, or choose a longer {keyword('period')}."
            )
        alpha = np.full(len(self.periods), _SPENT * (1 - options.level) / len(metrics))
        alpha[-1] *= _WHILE_OPEN if self.periods.last_is_open else 1
        tracks = list(self._follow(self.reference, None, alpha / (2 if slices else 1)))
        for reference, items in tracked(slices, len(slices), "Watching slices"):
            tracks += self._follow(reference, items, alpha / 2 / len(slices))
        return tracks

    def _follow(
        self, reference: RowScope, items: Ints | None, alpha: Floats
    ) -> Iterator[MonitoredMetric]:
        metrics = self.live.metrics
        scopes = self._whole if items is None else self._scopes(items, reference.se_inflation)
        # Only NumPy's long passes gain from threads, and a user's own metric may not bear them.
        large = len(self.rows) > CHUNK_ROWS * 4 and Form.WEIGHTED_ROWS not in (
            m.form for m in metrics
        )
        each = [
            list((in_threads if large else map)(partial(self._measured, metric), scopes))
            for metric in metrics
        ]
        for metric, theirs, found in zip(metrics, reference.setup.metrics, each, strict=True):
            if (sample := sample_of(reference, theirs)) is not None:
                base = Reference(sample, measured(reference, theirs))
                charts = base.charts(found, self.live.options.margin or 0)
                yield MonitoredMetric(
                    metric=metric,
                    slice=reference.slice,
                    reference=_estimate(reference, theirs),
                    items=items,
                    se_inflation=reference.se_inflation,
                    charts=charts,
                    alpha=alpha / len(charts),
                )

    def _measured(self, metric: Metric, scope: RowScope | None) -> Measured:
        if scope is None:
            return Measured()
        return measured(
            scope, metric, None if self._buckets is None else self._buckets[scope.items]
        )

    @cached_property
    def _whole(self) -> list[RowScope | None]:
        return self._scopes(None, self.reference.se_inflation)

    def _scopes(self, items: Ints | None, se_inflation: float) -> list[RowScope | None]:
        """None for a period that has none of these items."""
        if items is not None:
            parts = [items[own] for own in split_by(self.codes[items], len(self.periods))]
        elif self.codes is self.periods.codes:
            parts = self.periods.rows
        else:
            parts = split_by(self.codes, len(self.periods))
        return [
            RowScope(self.live, own, slice={"period": name}, se_inflation=se_inflation)
            if len(own)
            else None
            for name, own in zip(self.periods.names, parts, strict=True)
        ]

    def by_period(self, track: MonitoredMetric) -> list[Estimate]:
        scopes = (
            self._whole if track.items is None else self._scopes(track.items, track.se_inflation)
        )
        return [_estimate(scope, track.metric) for scope in scopes if scope is not None]

    @cached_property
    def estimates(self) -> list[Estimate]:
        """Of each period's rows."""
        return [one for track in self.tracks if not track.slice for one in self.by_period(track)]

    def over(self, track: MonitoredMetric, first: int, last: int) -> Estimate:
        """The track's metric on the rows of these periods together."""
        items = np.flatnonzero((self.codes >= first) & (self.codes <= last))
        items = items if track.items is None else np.intersect1d(items, track.items, True)
        scope = RowScope(self.live, items, slice=track.slice, se_inflation=track.se_inflation)
        return _estimate(scope, track.metric)

    def _slices(self) -> Iterator[tuple[RowScope, Ints]]:
        """The reference settles them, so that a later period cannot change an earlier verdict."""
        before, now = self.reference.setup.problem.items.by, self.live.problem.items.by
        cuts = cuts_of(before, self.live.options.bins)
        live = {str(name): (name, items) for name, items in slices_of(now, cuts)} if now else {}
        for name, items in slices_of(before, cuts) if before else ():
            if not (reference := self.reference.within(items, name)).too_few:
                # A slice has fewer rows to share each swing.
                excess = (reference.se_inflation**2 - 1) * len(items) / self.reference.size
                yield (
                    replace(reference, se_inflation=(1 + excess) ** 0.5),
                    live.pop(str(name), (name, np.arange(0)))[1],
                )
        if names := [f"{k} = {v}" for name, _ in live.values() for k, v in name.items()]:
            message = (
                f"The reference has too few rows of {counted(len(names), 'slice')} to watch them "
                f"by: {listed(names)}. Their rows count only in the whole."
            )
            self.findings.append(SLICES_NOT_WATCHED(message, evidence={"slices": names}))

    @cached_property
    def _buckets(self) -> Ints | None:
        """Groups take their buckets in turn as they first appear, whatever comes later."""
        if (column := self.live.problem.items.columns.get("group")) is None:
            return None
        groups = column.keys().codes
        first = np.full(groups.max() + 1, len(self.periods))
        np.minimum.at(first, groups, self.codes)
        return np.argsort(np.argsort(first, kind="stable"))[groups] % GROUP_BUCKETS


def _estimate(scope: RowScope, metric: Metric) -> Estimate:
    return estimate_of(scope, next(iter(scope.systems)), metric)[0]

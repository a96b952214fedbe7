"""Items of which only tallies are left."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from goldbench.core.about import About
from goldbench.core.errors import NeedsAllRowsError, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs
from goldbench.core.metric import Form, Metric
from goldbench.core.options import Options
from goldbench.core.result import Finding, Note
from goldbench.inference.resampling.bucketed import Bucketed, Groups
from goldbench.inference.resampling.means import Averaged, Mean
from goldbench.inference.resampling.samples import Kept, Sample, TallySample
from goldbench.inference.resampling.sketch import Restored, Sketch, Sketched
from goldbench.io.schema.units import FEWEST_UNITS, LEAST_COMPANIONS
from goldbench.scoring.scope import Scope
from goldbench.scoring.setup import set_up
from goldbench.scoring.streaming.summary import Summary
from goldbench.scoring.streaming.tallies import Tallies, streams, tally_name, unlike_classes
from goldbench.scoring.window import window_of
from goldbench.tasks.problem import Details
from goldbench.tasks.registry import choose_task, task_named

STREAMED = FindingType(
    "streamed", "info", "The rows were tallied in parts, so there are no curves or tables of rows."
)


@dataclass(frozen=True, eq=False)
class TallyScope(Scope):
    """A scope of streamed tallies, without rows. Its setup is from the summary's schema sample."""

    summary: Summary
    tallies: Tallies
    _restored: dict[tuple[str, str], tuple[Kept, Restored]] = field(default_factory=dict)

    @cached_property
    def units(self) -> Bucketed:
        seen, rows, grouped = self.summary.dependence, self.tallies.rows, None
        if seen.units is not None and "group" in self.setup.problem.items.columns:
            # A slice has no census of its own. It has no more groups than its rows, and where its
            # buckets are not all filled, about one in each.
            filled = int(np.count_nonzero(self.tallies.unit_weights))
            few = self.slice and not seen.timeline and 2 * filled < len(self.tallies.unit_weights)
            count = min(seen.units.count, rows, filled if few else rows)
            grouped = Groups(count, seen.units.effective * count / seen.units.count)
        return Bucketed(
            rows,
            self.setup.options.seed,
            compound=self.setup.problem.sampling.compound,
            noun=None if grouped is None else "group",
            unit_weights=self.tallies.unit_weights,
            squared_weights=self.tallies.squared_weights,
            largest_weight=self.tallies.largest_weight,
            grouped=grouped,
            times=None if seen.timeline is None else seen.times.count if seen.times else rows,
        )

    def lacks(self, system: str, need: str) -> str | None:
        return self.summary.unmet.get((system, need))

    def _sample(self, system: str, metric: Metric) -> Sample:
        kept, _ = self._kept(system, metric)
        function = (lambda tally: tally.mean) if metric.form is Form.PER_UNIT else metric.function
        return TallySample(metric, kept.rows, kept, function)

    def slices(self) -> list[Scope]:
        return [
            TallyScope(self.setup, self.summary, own, slice=name)
            for name, own in self.summary.slices
        ]

    def details(self, metrics: Sequence[Metric]) -> Details:
        return Details()

    def fingerprint(self) -> str | None:
        return str(self.summary.digest)

    def window(self) -> About:
        seen = self.summary.dependence
        return (
            {}
            if seen.ends is None or seen.times is None
            else window_of(seen.ends, seen.times.count)
        )

    def approximation(self, system: str, metric: Metric) -> Note | None:
        sample, ends = self.sample(system, metric), self._kept(system, metric)[1].ends
        assert isinstance(sample, TallySample)
        # Fresh tallies, so that what they work out on the way is let go.
        values = (sample.of(end.holding(end.sums)) for end in ends)
        bound = max((float(abs(value - sample.value)) for value in values), default=0.0)
        if not bound > 0:
            return None
        unit = 10.0 ** np.floor(np.log10(bound))
        most = np.ceil(bound / unit) * unit
        return Note("binned", f"from binned values, which can move it by at most {most:.1g}")

    def _kept(self, system: str, metric: Metric) -> tuple[Kept, Restored]:
        key = (system, tally_name(metric))
        if key not in self._restored:
            own = self._restore(key, metric)
            buckets = own.buckets.holding(own.buckets.sums[self.tallies.unit_weights > 0])
            self._restored[key] = Kept(buckets, own.exact, own.rows, self.units), own
        return self._restored[key]

    def _restore(self, key: tuple[str, str], metric: Metric) -> Restored:
        schema_sample, form = self.setup.problem.systems[key[0]], metric.form
        tally = self.tallies.each.get(key)
        if tally is None:
            raise unlike_classes()
        if isinstance(tally, Sketch):
            assert isinstance(form, type) and issubclass(form, Sketched)
            if self.summary.positive != self.setup.problem.positive:
                raise unlike_classes()
            return form.restored(tally, schema_sample)
        if isinstance(form, Form):
            return Restored(
                schema_sample, Mean(tally.sums, Averaged(metric.function, metric.range)), ()
            )
        if not self.setup.problem.classes:
            # Its own centre is the more precise, above all in a slice.
            return Restored(schema_sample, tally, ())
        try:
            return Restored(
                schema_sample, tally.reframed(form.frame_for(schema_sample, metric.focus)), ()
            )
        except ValueError as error:
            raise unlike_classes() from error


def scope_of(summary: Summary, options: Options) -> TallyScope:
    """The scope from which a stream's summary is scored, without metrics that need all the rows."""
    _check_task(summary, options)
    sampled = set_up(_with_units_seen(summary), replace(options, task=summary.task))
    sampled = replace(sampled, serial=summary.dependence.timeline is not None)
    dropped, wrong = summary.dropped, summary.counted_wrong
    cleaned = replace(sampled.cleaned, kept=None, dropped=dropped, counted_wrong=wrong)
    metrics = [metric for metric in sampled.metrics if streams(metric)]
    message = "The rows were tallied in parts, so there are no curves and no tables of rows."
    if left_out := [metric.name for metric in sampled.metrics if not streams(metric)]:
        message += f" {listed(left_out)} needs all the rows at once, and was left out."
    noticed = [
        _of_one_part(one, summary.parts_with[code] - 1)
        for code, alike in summary.findings.items()
        for one in alike
        if code != "repeated-ids" or "group" not in sampled.problem.items.columns
    ]
    if noticed:
        message += " Other findings on the input speak of the first part that showed them."
    findings = [
        *noticed,
        *cleaned.findings,
        *summary.slices.findings(options.bins),
        STREAMED(message),
    ]
    setup = replace(sampled, metrics=metrics, options=options, cleaned=cleaned, findings=findings)
    return TallyScope(setup, summary, summary.whole)


def _with_units_seen(summary: Summary) -> Inputs:
    """The schema sample, with groups just if they were stated or turned out to repeat."""
    sample, units = replace(summary.schema_sample, partial=False), summary.dependence.units
    columns, schema = sample.gold.columns, sample.schema
    if units is None or ("group" in columns and "group" not in schema.guessed):
        return sample
    if units.companions < LEAST_COMPANIONS:
        return sample.without("group")
    if units.count < FEWEST_UNITS:
        raise NeedsAllRowsError(
            f"{quoted((columns.get('group') or columns['id']).name)} was taken for groups from the "
            f"first rows, and has only {units.count} values. Pass {keyword('group', False)}."
        )
    # The grid of buckets has no side left for a second kind of group.
    unit, bare = columns.get("group") or columns["id"], sample.without("group")
    gold = replace(bare.gold, columns={**bare.gold.columns, "group": unit})
    return replace(sample, gold=gold, schema=schema.inferring("group", unit.name))


def _of_one_part(finding: Finding, others: int) -> Finding:
    """Marks a warning as being about one part, so that its count is not taken for the total."""
    if not others or finding.severity == "info":
        return finding
    more = f"That is in one part, and the same kind of thing is in {others:,} more."
    return replace(finding, message=f"{finding.message} {more}")


def _check_task(summary: Summary, options: Options) -> None:
    """Raises if fractions in later rows contradict the task inferred from the first rows."""
    rows = replace(summary.schema_sample, task=None)
    sides = (rows.gold.columns, *(system.columns for system in rows.systems))
    real = {role for side in sides for role, one in side.items() if one.kind == "real"}
    real -= task_named(summary.task).numeric
    if options.task is None and real and real & (likelier := choose_task(rows, None)).numeric:
        raise NeedsAllRowsError(
            f"The first rows look like {summary.task}, and later ones like {likelier.name}. "
            f"Say which it is with {keyword('task')}."
        )

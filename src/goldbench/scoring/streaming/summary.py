"""All that is kept of a part of the rows. Summaries merge, and travel between machines."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, NeedsAllRowsError, keyword
from goldbench.core.inputs import Inputs, numbers_or_nan
from goldbench.core.labels import Labels
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.core.roles import CROSSED
from goldbench.inference.resampling.independent import Independent
from goldbench.io.columns.convert import as_column
from goldbench.io.concat import concat
from goldbench.scoring.fingerprint import Fingerprint
from goldbench.scoring.setup import Setup
from goldbench.scoring.slices import Cuts
from goldbench.scoring.streaming.buckets import Dependence, Timeline, bucketed, places
from goldbench.scoring.streaming.slices import Slices
from goldbench.scoring.streaming.tallies import Tallies, streams
from goldbench.tasks.base import Task
from goldbench.tasks.registry import OPTIONS, choose_task

_NEED_ALL_ROWS = ("test", "interval", *(name for name, one in OPTIONS.items() if not one.streams))
_OF_EVERY_PART = (
    "chance-level",
    "labels-disjoint",
    "labels-differ",
    "ignored-label-absent",
    "prediction-equals-truth",
)
_SAMPLE_ROWS, _GLANCE = 20, 2000


class Plan(NamedTuple):
    """What a stream's first part settles for the others: the task, bin edges and timeline."""

    task: str
    cuts: Cuts
    timeline: Timeline | None


def for_a_part(inputs: Inputs, options: Options) -> Options:
    """The options with which to tally one part of a stream.

    Refuses what can be told to need all the rows without preparing them.
    """
    task = choose_task(inputs, options.task)
    _refuse([keyword(n) for n in _NEED_ALL_ROWS if options.by_name().get(n) is not None])
    _refuse([keyword("count")] * ("count" in inputs.gold.columns))
    check_task_streams(task)
    return options.changed(**{option.name: None for option in task.streaming.after_tally})


def check_task_streams(task: Task) -> None:
    """Raises NeedsAllRowsError if the task cannot be computed in parts, as a stream."""
    if not task.streaming.possible:
        raise NeedsAllRowsError(
            f"The task {task.name} needs all the rows at once, so it cannot be computed in parts. "
            f"{task.streaming.instead}"
        )


def _refuse(hindrances: list[str]) -> None:
    if hindrances:
        raise NeedsAllRowsError(
            f"{hindrances[0]} needs all the rows at once, so it cannot be computed in parts. "
            "Leave it out, or score the rows in memory."
        )


@dataclass(frozen=True, eq=False)
class Summary:
    """The mergeable state of a streaming evaluation: tallies, slices, fingerprint and findings."""

    task: str
    positive: str | None
    schema_sample: Inputs
    """A few rows that show every label and the extreme scores. They settle the classes."""
    shown: frozenset[Hashable]
    """The sample's `Problem.examples`. Its items are large, so it takes only what adds to them."""
    whole: Tallies
    slices: Slices
    dependence: Dependence
    digest: Fingerprint
    unmet: Mapping[tuple[str, str], str]
    """Why a system lacks what a metric needs, by system and need."""
    dropped: int
    counted_wrong: int
    findings: Mapping[str, Sequence[Finding]]
    """By code, as the first part that had any had them."""
    parts_with: Counter[str]
    """How many parts had each code."""

    @classmethod
    def of(cls, setup: Setup, first_row: int, plan: Plan | None) -> "Summary":
        if setup.problem.needs_all_rows:
            raise NeedsAllRowsError(setup.problem.needs_all_rows)
        _refuse([one.name for one in setup.metrics if setup.options.metrics and not streams(one)])
        systems, cleaned = setup.problem.systems, setup.cleaned
        timeline = Timeline.of(setup) if plan is None else plan.timeline
        buckets, dependence = bucketed(setup, first_row, timeline)
        whole = Tallies.of(systems, setup.metrics, buckets)
        examples, findings = setup.problem.examples(), _findings(setup)
        return cls(
            task=setup.task.name,
            positive=setup.problem.positive,
            schema_sample=_items(setup, examples) if examples else _schema_sample(setup),
            shown=frozenset(examples),
            whole=whole,
            slices=Slices.of(setup, buckets, whole, plan and plan.cuts),
            dependence=dependence,
            digest=Fingerprint.of(setup.given, setup.task),
            unmet={
                (system, metric.needs): reason
                for system, rows in systems.items()
                for metric in setup.task.catalogue
                if (reason := rows.lacks(metric.needs))
            },
            dropped=cleaned.dropped,
            counted_wrong=cleaned.counted_wrong,
            findings=findings,
            parts_with=Counter(findings.keys()),
        )

    @property
    def plan(self) -> Plan:
        """How further parts must be tallied to merge with it."""
        return Plan(self.task, self.slices.cuts, self.dependence.timeline)

    def __add__(self, other: "Summary") -> "Summary":
        if self.task != other.task:
            raise InputError(
                f"Some parts look like {self.task} and others like {other.task}, so they cannot be "
                f"merged. Say which it is with {keyword('task')}."
            )
        sample = self.schema_sample
        if not (other.shown and other.shown <= self.shown):
            sample = concat([sample, other.schema_sample])
        return replace(
            self,
            shown=self.shown | other.shown,
            positive=self.positive if self.positive == other.positive else None,
            schema_sample=sample,
            whole=self.whole + other.whole,
            slices=self.slices + other.slices,
            dependence=self.dependence + other.dependence,
            digest=self.digest + other.digest,
            unmet={**other.unmet, **self.unmet},
            dropped=self.dropped + other.dropped,
            counted_wrong=self.counted_wrong + other.counted_wrong,
            parts_with=self.parts_with + other.parts_with,
            # What only some parts show, such as a lone class, says nothing about the whole.
            findings={
                code: one
                for code, one in {**other.findings, **self.findings}.items()
                if code not in _OF_EVERY_PART
                or code in self.findings.keys() & other.findings.keys()
            },
        )


def _findings(setup: Setup) -> dict[str, list[Finding]]:
    """A part's findings by code, but for missing values, which are counted over all the parts."""
    undrawn, units = replace(setup.options, intervals=False), Independent(len(setup.problem.items))
    noticed = [*setup.findings, *setup.problem.details(setup.metrics, units, undrawn).findings]
    found: dict[str, list[Finding]] = {}
    for one in noticed:
        if one not in setup.cleaned.findings:
            found.setdefault(one.code, []).append(one)
    return found


def _items(setup: Setup, examples: Mapping[Hashable, int]) -> Inputs:
    """The example items of a part, renumbered, since each batch may number its items afresh."""
    sample = concat([setup.cleaned.inputs.take(places(setup)[np.unique([*examples.values()])])])
    columns = {**sample.gold.columns, "id": as_column(np.arange(len(sample.gold)), "")}
    return replace(sample, gold=replace(sample.gold, columns=columns))


def _row_of_each(labels: Labels) -> Ints:
    # The first rows mostly show every label.
    for codes in (labels.codes[:_GLANCE], labels.codes):
        example = np.full(len(labels.names) + 1, -1)
        example[codes] = np.arange(len(codes))
        if (example[:-1] >= 0).all():
            break
    return example[example >= 0]


def _schema_sample(setup: Setup) -> Inputs:
    inputs = setup.cleaned.inputs
    kept: list[Ints] = [np.arange(min(len(inputs.gold), _SAMPLE_ROWS))]
    task, has_classes = setup.task, setup.problem.classes and setup.task.cells == "values"
    amounts = ("real", "integer") if task.cells == "values" and not has_classes else ("real",)
    for columns in (inputs.gold.columns, *(system.columns for system in inputs.systems)):
        for role in columns.keys() - {"id", "group", CROSSED, "time", "weight", "question"}:
            column, answered = columns[role], columns is not inputs.gold.columns
            if role in task.numeric or (answered and column.kind in amounts):
                numbers = numbers_or_nan(column)
                numbers = numbers if np.isfinite(numbers).all() else np.nan_to_num(numbers)
                kept.append(np.array([numbers.argmin(), numbers.argmax()]))
            elif has_classes:
                kept.append(_row_of_each(column.labels()))
    # A copy, so that the part it was taken from can be let go.
    return concat([inputs.take(np.unique(np.concatenate(kept)))])

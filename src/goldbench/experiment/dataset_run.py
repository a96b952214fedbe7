"""One data set's part in a benchmark: checked before any training, and scored after it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Fold, Gold, Inputs
from goldbench.core.options import Options
from goldbench.core.result import BASELINE, Finding, Result, baseline_name
from goldbench.core.schema import Schema
from goldbench.experiment import auditing
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.features import as_frame, is_sparse
from goldbench.experiment.execution.jobs import Job
from goldbench.experiment.grading import Outcome, as_graded
from goldbench.experiment.splitting.design import designed
from goldbench.experiment.splitting.entities import shared_entities
from goldbench.experiment.splitting.leakage import guard
from goldbench.experiment.splitting.limit import limited
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.experiment.splitting.splits import Split, Splits, all_rows, make_splits, tested_gold
from goldbench.experiment.systems.answers import (
    FIELD,
    as_predictions,
    by_sample,
    fields_of,
    sample_column,
)
from goldbench.experiment.systems.baseline import baseline
from goldbench.experiment.systems.protocol import System
from goldbench.experiment.systems.tuning import inner_splits
from goldbench.scoring.evaluate import evaluate
from goldbench.scoring.folds import score_folds
from goldbench.scoring.setup import Setup, set_up
from goldbench.tasks.base import Task
from goldbench.tasks.options import THRESHOLD
from goldbench.tasks.registry import OPTIONS, task_named

REPEATS_UNUSED = FindingType(
    "repeats-unused", "info", "No system trains, so repeating the splits would change nothing."
)
BASELINE_FROM_TEST_ROWS = FindingType(
    "baseline-from-test-rows",
    "info",
    "There are no training rows, so the baseline was fitted on the test rows.",
)

Tables = Mapping[str, pl.DataFrame]
"""Each system's answers, stacked split after split."""


@dataclass(eq=False)
class DatasetRun:
    """One data set in a benchmark run, with the splits and options by which systems are scored."""

    data: Dataset
    splits: Splits
    protocol: Protocol
    options: Options
    findings: Sequence[Finding]
    audit: Result | None = None
    setup: Setup | None = None
    """From the rehearsal."""
    judged: Sequence[Outcome] = ()
    """The judges that will grade the answers."""
    baseline_name: str = BASELINE

    @cached_property
    def automatic(self) -> Tables:
        """The baseline, for the tasks that have one."""
        if self.data.learning is None or self.judged:
            return {}
        if (own := self._task.baseline) is None:
            return {self.baseline_name: baseline(self.data, self.splits.each, self.options)}
        found = own(Inputs(self.gold, ()), self.options)
        if found is None:
            return {}
        return {
            self.baseline_name: pl.DataFrame({r: one.series() for r, one in found.columns.items()})
        }

    @property
    def _task(self) -> Task:
        return task_named(self.data.task)

    @cached_property
    def gold(self) -> Gold:
        """That of the test rows, stacked."""
        features = self.data.features
        checked = (
            self._task.learning.backtest and hasattr(features, "shape") and not is_sparse(features)
        )
        shown = as_frame(features) if checked and not self.protocol.allow_overlap else None
        return tested_gold(self.data, self.splits.each, self.options, shown)

    @cached_property
    def validation(self) -> "DatasetRun | None":
        """The same on inner folds of the training rows, to make a choice for a test set."""
        count = self.data.training_rows
        if count is None or not any(OPTIONS[name].fitted for name in self.options.settings):
            return None
        inner = inner_splits(self.data.take(np.arange(count)), self.protocol, self.options.seed)
        each = [replace(split, train=split.training(count)) for split in inner.each]
        return replace(self, splits=replace(inner, each=each))

    def with_choices(self, table: pl.DataFrame, validated: pl.DataFrame) -> pl.DataFrame:
        """One system's answers, with what its answers to the validation rows settle."""
        assert self.validation is not None
        problem = set_up(self.validation.inputs({"it": validated}), self.options).problem
        return table.with_columns(**problem.fitted_settings()["it"])

    def dry_run(self, sparest: System) -> None:
        """Scores made-up answers, so that a mistyped metric costs no training.

        They have as many samples as those of the `sparest` system.
        """
        if self.data.gold_file is not None:
            # Answers in a format of the task's own cannot be made up, so the gold goes alone.
            named = [one for one in self.options.metrics if isinstance(one, str) and ":" not in one]
            set_up(self.inputs({}), replace(self.options, metrics=named))
            return
        rows = self.splits.stacked()
        truth = self.data.gold.columns["truth"].take(rows)
        table = self.automatic.get(self.baseline_name)
        if self.data.marks is not None and self.options[THRESHOLD] is not None:
            table = self.data.marks[rows].select(pl.all().cast(pl.Float64).name.prefix("prob_"))
        table = truth.series().to_frame("prediction") if table is None else table
        made_up = {one.name: pl.lit(1.0) for one in self.judged}
        table = table.with_columns(**made_up)
        if "prediction" in table and (sparest.samples > 1 or self.judged):
            table = table.select(
                pl.col(role).alias(sample_column(role, at))
                for role in ("prediction", *made_up)
                for at in range(sparest.samples)
            )
        if self.judged:
            self._rehearse_grades({sparest.name: table})
            return
        if self.options.test or self.options.interval:
            self.score(self.inputs({"a": table, "b": table}))
        self.setup = set_up(
            self.inputs({self.baseline_name if self.automatic else sparest.name: table}),
            self.options,
        )

    def _rehearse_grades(self, tables: Tables) -> None:
        uncorrected = [one._replace(human=None) for one in self.judged]
        named = [one for one in self.options.metrics if not str(one).endswith("_uncorrected")]
        options = replace(self.options, metrics=named)
        setup = set_up(*as_graded(tables, uncorrected, self.data, self.splits.stacked(), options))
        if undirected := [one.name for one in setup.metrics if one.best == "neither"]:
            raise InputError(
                f"The judge {quoted(undirected[0])} sounds like something of which less is better. "
                'Give it best = "low", or best = "high" if more is.'
            )

    def jobs(self, system: System, position: int) -> list[Job]:
        options, setup = self.options, self.setup
        positive = None if setup is None else setup.problem.positive
        if system.tunes:
            options = options.changed(metrics=options.metrics[:1], intervals=False, bins=None)
            options = options.changed(interval=None, test=None, margin=None, best_threshold=None)
            options, protocol = options.changed(positive=positive), self.protocol
        else:
            # Only what bears on the answers, so that another metric needs no new training.
            options = Options(seed=options.seed).changed(
                threshold=options[THRESHOLD], positive=positive
            )
            protocol = Protocol(gap=self.protocol.gap, stratify=self.protocol.stratify)
        once = [Split(1, 1, self.splits.tested(), np.arange(0))]
        splits = self.splits.each if system.learns else once
        protocol, tolerant = (
            replace(protocol, folds=None, limit=None),
            self.options.missing != "error",
        )
        return [Job(system, position, split, options, protocol, tolerant) for split in splits]

    def inputs(self, tables: Tables) -> Inputs:
        data, gold = self.data, self.gold
        # Folds are judged by how they vary, which shows what time does.
        dated = len(self.splits.each) == 1
        if dated and data.dates is not None and "time" not in gold.columns:
            times = data.dates.take(self.splits.stacked())
            gold = replace(gold, columns={**gold.columns, "time": times})
        systems = tuple(
            as_predictions(name, table, data.shown_fields) for name, table in tables.items()
        )
        if data.gold_file is not None:
            return replace(data.gold_file.inputs(systems, gold, data.name), task=data.task)
        guessed = data.inferred | frozenset(() if self.options.task else ["task"])
        schema = Schema(guessed=guessed, declined=data.declined).naming(data.used)
        schema = schema if dated or data.times is not None else schema.naming({"time": None})
        if self.options.interval or self.options.test:
            # The time was named for the split, so a named test still runs, with its warning.
            schema = replace(schema, guessed=schema.guessed | {"time"})
        blind = self.baseline_name if self.baseline_name in tables and self.automatic else None
        return Inputs(gold, systems, data.task, schema, blind=blind)

    @cached_property
    def folds(self) -> Sequence[Fold]:
        """Where each split's rows are once stacked. A fixed test set or a backtest has no folds."""
        folds, start = [], 0
        for split in () if self.splits.fixed or self._task.learning.backtest else self.splits.each:
            rows = np.arange(start, start := start + len(split.test))
            folds.append(Fold(split.repeat, split.fold, rows, split.training_rows(len(self.data))))
        return folds

    def score(self, inputs: Inputs) -> Result:
        if not self.folds:
            return replace(evaluate(inputs, self.options), command="run")
        constant = None
        if self.automatic:
            everywhere = Split(1, 1, self.splits.stacked(), np.arange(0))
            constant = as_predictions(
                self.baseline_name, baseline(self.data, [everywhere], self.options)
            )
        return score_folds(inputs, self.folds, self.options, pooled_baseline=constant)

    def objection(self, name: str, table: pl.DataFrame) -> str | None:
        """Why one system's answers cannot be scored, if they cannot."""
        try:
            set_up(self.inputs({**self.automatic, name: table}), self.options)
        except InputError as error:
            # A task's option that is absent or wrong is the user's to mend, for every system.
            if self.setup is None and OPTIONS.keys() & error.options:
                raise
            return str(error)
        return None

    def predictions(self, tables: Tables) -> pl.DataFrame:
        """A line for each system and each time that a row was tested."""
        keys = pl.DataFrame()
        if self.data.gold_file is None:
            rows, each = self.splits.stacked(), self.splits.each
            sizes, gold = [len(split.test) for split in each], self.gold
            keys = pl.DataFrame(
                {
                    "id": self.data.names_of(rows),
                    "repeat": np.repeat([split.repeat for split in each], sizes),
                    "fold": np.repeat([split.fold for split in each], sizes),
                    **{role: one.series() for role, one in gold.columns.items() if role != "id"},
                }
            )
        parts = []
        for name, table in zip(tables, map(by_sample, tables.values()), strict=True):
            own = keys[np.arange(len(table)) % len(keys)] if keys.width else keys
            system = pl.repeat(name, len(table), eager=True).alias("system")
            taken = {"system", *keys.columns, *table.columns}
            # A field keeps its prefix only where its name is taken.
            plain = {FIELD + name: name for name in fields_of(table) if name not in taken}
            parts.append(pl.DataFrame([system, *own, *table.rename(plain)]))
        if any("sample" in part for part in parts):
            parts = [one if "sample" in one else one.with_columns(sample=1) for one in parts]
        return pl.concat(parts, how="diagonal_relaxed") if parts else keys


def prepare(
    data: Dataset,
    systems: Sequence[System],
    protocol: Protocol,
    options: Options,
    *,
    audit: bool,
    judged: Sequence[Outcome] = (),
) -> DatasetRun:
    """Checks the systems against a data set and splits it, before any system is trained."""
    learners = [system.name for system in systems if system.learns]
    if data.gold_file and (learners or protocol.ways(data) or protocol.repeats > 1):
        raise InputError(
            f"For {data.task}, systems are run once on all of the data"
            f"{f', so {quoted(learners[0])} cannot be trained' if learners else ''}. Train them "
            "beforehand, and leave out the keys that split the data."
        )
    if learners and getattr(data.features, "shape", (1, 1))[1:] == (0,):
        raise InputError(f"{data.name} has no column left to learn from. Add features.")
    for system in systems:
        try:
            system.check(data)
        except InputError as error:
            raise InputError(f"System {quoted(system.name)}: {error.message}") from error
    findings = []
    if protocol.repeats > 1 and not learners:
        protocol.check_against(data)
        protocol = replace(protocol, repeats=1)
        message = "No system trains, so each answers every item once, and repeats was left out."
        findings.append(REPEATS_UNUSED(message))
    if learners or protocol.ways(data) or protocol.gap:
        data, protocol = designed(data, protocol)
        splits = make_splits(data, protocol, options.seed)
    else:
        splits = all_rows(data)
        if data.learning in ("classes", "numbers") and not (
            judged or task_named(data.task).baseline
        ):
            message = (
                "No system trains, so all rows are tested, and the baseline is fitted on them."
            )
            findings.append(BASELINE_FROM_TEST_ROWS(message))
    splits = limited(splits, data, protocol.limit, options.seed)
    findings = [
        *data.findings,
        *findings,
        *guard(data, splits, protocol.allow_overlap),
        *splits.findings,
    ]
    if not splits.fixed and (judged or any(system.samples > 1 for system in systems)):
        raise InputError(
            f"{'A judge needs' if judged else 'Several samples need'} one test set, and these data "
            "are split into folds. Give test_data, or leave out what trains and splits."
        )
    dataset_run = DatasetRun(
        data,
        splits,
        protocol,
        options,
        findings,
        judged=judged,
        baseline_name=baseline_name([one.name for one in systems]),
    )
    dataset_run.dry_run(min(systems, key=lambda system: system.samples))
    if data.target is None and judged:
        return dataset_run
    if data.gold_file is not None:
        if audit:
            raise InputError(f"audit does not apply to {data.task}. Leave it out.")
        return dataset_run
    seen = auditing.audited(data)
    checked = auditing.checks(data, seen, options, in_full=audit)
    findings += [*auditing.copies(data, seen, splits), *checked.findings]
    if learners:
        named = {one.evidence.get("column") for one in checked.findings if one.evidence}
        doubts = shared_entities(seen, data.dropped, splits)
        findings += [one for one in doubts if one.evidence and one.evidence["column"] not in named]
    dataset_run.audit = checked if audit else None
    return dataset_run

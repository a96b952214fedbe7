"""Runs a benchmark from its plan to its result."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from goldbench.core.about import About
from goldbench.core.doubts import with_doubts_noted
from goldbench.core.errors import InputError, keyword, listed, quoted, suggestion
from goldbench.core.inputs import Inputs
from goldbench.core.result import Listing, Result
from goldbench.experiment import across, remarks
from goldbench.experiment.data.loading import load_dataset
from goldbench.experiment.dataset_run import DatasetRun, Tables, prepare
from goldbench.experiment.entries import Entry, collected
from goldbench.experiment.execution.cache import FoldCache
from goldbench.experiment.execution.dispatch import run_jobs
from goldbench.experiment.execution.jobs import Failure
from goldbench.experiment.grading import as_graded, with_blank_gold
from goldbench.experiment.judging import check_judges, outcomes_of, with_grades
from goldbench.experiment.plan import Plan
from goldbench.experiment.provenance import provenance, versions
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.experiment.systems.answers import fields_of
from goldbench.experiment.systems.protocol import likely_task_of


@dataclass(frozen=True)
class Scored:
    dataset_run: DatasetRun
    entries: Sequence[Entry]
    tables: Tables
    inputs: Inputs | None
    result: Result


@dataclass(frozen=True)
class Outcome:
    result: Result
    parts: Sequence[Scored]

    def predictions(self) -> pl.DataFrame:
        frames = {p.dataset_run.data.name: p.dataset_run.predictions(p.tables) for p in self.parts}
        if len(frames) == 1:
            return frames.popitem()[1]
        named = [f.select(pl.lit(name).alias("dataset"), pl.all()) for name, f in frames.items()]
        return pl.concat(named, how="diagonal_relaxed")


Answered = tuple[Sequence[Entry], Mapping[str, Listing]]
"""The entries of the systems and judges on one data set, and the judges' own tables."""


def run_plan(plan: Plan) -> Outcome:
    """Runs a benchmark: splits each data set, runs every system on it, and scores the answers."""
    runner = Runner.of(plan)
    answered = runner.answered(runner.dataset_runs, [system.name for system in plan.systems])
    pairs = zip(runner.dataset_runs, answered, strict=True)
    return runner.outcome([(run, *own) for run, own in pairs])


@dataclass(frozen=True)
class Runner:
    """A plan whose data are read, checked and split, ready to ask for answers and to score them."""

    plan: Plan
    dataset_runs: Sequence[DatasetRun]
    abouts: Sequence[About]
    cache: FoldCache | None

    @classmethod
    def of(cls, plan: Plan) -> Self:
        runs = _prepared(plan)
        if plan.judges or any(system.saves_answers for system in plan.systems):
            from goldbench.experiment.chat.saved import with_saved_answers

            plan = with_saved_answers(plan)
        abouts = [provenance(run.data, run.splits) for run in runs]
        if plan.keep_beside is None:
            return cls(plan, runs, abouts, None)
        keys = [
            repr((about["fingerprints"]["data"], run.data.name, run.data.task, run.data.used))
            for run, about in zip(runs, abouts, strict=True)
        ]
        cache = FoldCache(plan.keep_beside, keys, fresh=plan.fresh, resume=plan.resume)
        return cls(plan, runs, abouts, cache)

    def answered(self, runs: Sequence[DatasetRun], names: Collection[str]) -> list[Answered]:
        """The graded answers of these systems to the test rows of a run of each data set."""
        systems = [system for system in self.plan.systems if system.name in names]
        jobs = {
            (run, system.name): run.jobs(system, position)
            for position, whole in enumerate(runs)
            for system in systems
            for run in filter(None, (whole, whole.validation if system.on_request else None))
        }
        flat = [job for own in jobs.values() for job in own]
        outcomes = run_jobs(flat, [run.data for run in runs], self.plan.execution, self.cache)

        def entry(run: DatasetRun, name: str) -> Entry:
            whole = collected(jobs[run, name], outcomes, run)
            if run.validation is None or (run.validation, name) not in jobs:
                return whole
            inner = collected(jobs[run.validation, name], outcomes, run.validation)
            if inner.failure and not whole.failure:
                return replace(inner, failed_where=" on the validation rows")
            if whole.table is None or inner.table is None:
                return whole
            # Answers that cannot be scored are found, and blamed, when the test rows are.
            with suppress(InputError):
                return replace(whole, table=run.with_choices(whole.table, inner.table))
            return whole

        def graded(run: DatasetRun) -> Answered:
            entries = [entry(run, system.name) for system in systems]
            _check_shown(run, entries)
            return with_grades(run, entries, self.plan)

        return list(map(graded, runs))

    def outcome(
        self, answered: Sequence[tuple[DatasetRun, Sequence[Entry], Mapping[str, Listing]]]
    ) -> Outcome:
        """Scores the answers on each data set, and on all of them together."""
        plan, pairs = self.plan, zip(answered, self.abouts, strict=True)
        parts = [_scored(*own, about, plan) for own, about in pairs]
        result = parts[0].result
        if len(parts) > 1:
            results = {part.dataset_run.data.name: part.result for part in parts}
            result = across.combined(results, self.dataset_runs[0])
        references, unmatched = remarks.references(plan.references, result)
        entries = [entry for part in parts for entry in part.entries]
        of_the_cache = self.cache.findings() if self.cache else ()
        result = replace(
            result,
            findings=[*result.findings, *remarks.optimism(plan.systems), *unmatched, *of_the_cache],
            tables={**result.tables, "operations": remarks.operations_table(entries)},
            about={**result.about, "references": references, "versions": versions()},
        )
        return Outcome(result, parts)


def _prepared(plan: Plan) -> list[DatasetRun]:
    names = [source.label for source, _ in plan.data]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"Two data sets are called {listed(repeated)}. Give each its own name.")
    if plan.protocol.tune_folds != Protocol.tune_folds and not any(s.tunes for s in plan.systems):
        raise InputError("tune_folds is set, but no system has tune. Remove it.")
    task = likely_task_of(plan.systems)
    forms = {system.form for system in plan.systems if system.form}
    judged = outcomes_of(plan)
    forms |= {"text"} if judged else set()
    asked = [name for system in plan.systems for name in system.asked]
    dataset_runs = []
    for source, options in plan.data:
        data = load_dataset(source, options, task, need_gold=not judged, forms=forms, asked=asked)
        if judged:
            data = with_blank_gold(data) if "truth" not in data.gold.columns else data
            check_judges(plan, data)
        if plan.needs_ids and (data.ids is None or len(plan.data) > 1):
            raise InputError(
                "raters needs one data set with ids to match its items. Name them in id."
            )
        dataset_runs.append(
            prepare(data, plan.systems, plan.protocol, options, audit=plan.audit, judged=judged)
        )
    across.check_alike(dataset_runs)
    return dataset_runs


def _scored(
    dataset_run: DatasetRun,
    entries: Sequence[Entry],
    of_judges: Mapping[str, Listing],
    about: About,
    plan: Plan,
) -> Scored:
    if plan.judges:
        systems = [system.name for system in plan.systems]
        about = {**about, "judges": {one.name: one.record(systems) for one in plan.judges}}
    try:
        dataset_run, tables, inputs, result = _score(dataset_run, entries)
    except InputError:
        if dataset_run.judged:
            raise
        # The rehearsal passed, so look for a system whose answers are to blame.
        entries = [_vetted(dataset_run, entry) for entry in entries]
        dataset_run, tables, inputs, result = _score(dataset_run, entries)
    result = replace(
        result,
        findings=[
            *remarks.of_entries(entries, held_apart=dataset_run.splits.fixed),
            *dataset_run.findings,
            *result.findings,
        ],
        tables={**result.tables, **of_judges, **remarks.tuning_tables(entries)},
        about={**result.about, **about},
    )
    result = with_doubts_noted(result, {})
    if (audit := dataset_run.audit) is not None:
        result = replace(
            result,
            curves=[*result.curves, *audit.curves],
            tables={**audit.tables, **result.tables},
            about={**result.about, "audit": audit.headline},
        )
    return Scored(dataset_run, entries, tables, inputs, result)


def _score(
    dataset_run: DatasetRun, entries: Sequence[Entry]
) -> tuple[DatasetRun, Tables, Inputs | None, Result]:
    """Scores the systems' answers on one data set.

    The run is returned as it was scored, since its options may have changed.
    """
    tables = {**dataset_run.automatic, **{e.name: e.table for e in entries if e.table is not None}}
    options = dataset_run.options
    if not tables:
        rows, task = len(dataset_run.splits.tested()), dataset_run.data.task
        return dataset_run, {}, None, Result(command="run", task=task, rows=rows, seed=options.seed)
    if len(tables) == 1 and any(entry.failure for entry in entries):
        dataset_run = replace(dataset_run, options=replace(options, test=None, margin=None))
    if dataset_run.judged:
        tested = dataset_run.splits.stacked()
        inputs, options = as_graded(
            tables, dataset_run.judged, dataset_run.data, tested, dataset_run.options
        )
        dataset_run = replace(dataset_run, options=options)
    else:
        inputs = dataset_run.inputs(tables)
    return dataset_run, tables, inputs, dataset_run.score(inputs)


def _check_shown(run: DatasetRun, entries: Sequence[Entry]) -> None:
    tables = [one.table for one in entries if one.table is not None]
    fields = {name for table in tables for name in fields_of(table)}
    if tables and (unknown := [name for name in run.data.shown_fields if name not in fields]):
        raise InputError(
            f"{keyword('show')} is {quoted(unknown[0])}, which is no column of the data and no "
            f"field of any answer.{suggestion(unknown[0], fields)} Correct it."
        )


def _vetted(dataset_run: DatasetRun, entry: Entry) -> Entry:
    if entry.table is None or (objection := dataset_run.objection(entry.name, entry.table)) is None:
        return entry
    return Entry(entry.name, failure=Failure(f"its predictions cannot be scored. {objection}"))

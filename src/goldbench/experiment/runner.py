"""Runs a benchmark from its plan to its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from goldbench.core.errors import InputError, listed
from goldbench.core.inputs import Inputs
from goldbench.core.result import Result
from goldbench.experiment import across, remarks
from goldbench.experiment.contest import Contest, Tables, prepare
from goldbench.experiment.entries import Entry, collected
from goldbench.experiment.execution.dispatch import run_jobs
from goldbench.experiment.execution.jobs import Failure
from goldbench.experiment.execution.kept import KeptFolds
from goldbench.experiment.loading import load_dataset
from goldbench.experiment.plan import Plan
from goldbench.experiment.protocol import Protocol
from goldbench.experiment.provenance import provenance, versions
from goldbench.experiment.systems.protocol import likely_task_of


@dataclass(frozen=True)
class Scored:
    contest: Contest
    entries: Sequence[Entry]
    tables: Tables
    inputs: Inputs | None
    result: Result


@dataclass(frozen=True)
class Outcome:
    result: Result
    parts: Sequence[Scored]

    def predictions(self) -> pl.DataFrame:
        frames = {p.contest.data.name: p.contest.predictions(p.tables) for p in self.parts}
        if len(frames) == 1:
            return frames.popitem()[1]
        named = [f.select(pl.lit(name).alias("dataset"), pl.all()) for name, f in frames.items()]
        return pl.concat(named, how="diagonal_relaxed")


def run_plan(plan: Plan) -> Outcome:
    contests = _prepared(plan)
    datasets = [contest.data for contest in contests]
    abouts = [provenance(contest.data, contest.splits) for contest in contests]
    kept = None
    if plan.keep_beside is not None:
        keys = [
            repr((about["fingerprints"]["data"], data.name, data.task, data.used))
            for data, about in zip(datasets, abouts, strict=True)
        ]
        kept = KeptFolds(plan.keep_beside, keys, fresh=plan.fresh, resume=plan.resume)
    jobs = [
        [contest.jobs(system, position) for system in plan.systems]
        for position, contest in enumerate(contests)
    ]
    flat = [job for of_contest in jobs for of_system in of_contest for job in of_system]
    outcomes = run_jobs(flat, datasets, plan.execution, kept)
    parts = [
        _scored(contest, [collected(own, outcomes, contest) for own in of_contest], about)
        for contest, of_contest, about in zip(contests, jobs, abouts, strict=True)
    ]
    result = parts[0].result
    if len(parts) > 1:
        results = {part.contest.data.name: part.result for part in parts}
        result = across.combined(results, contests[0])
    references, unmatched = remarks.references(plan.references, result)
    entries = [entry for part in parts for entry in part.entries]
    return Outcome(
        replace(
            result,
            findings=[
                *result.findings,
                *remarks.optimism(plan.systems),
                *unmatched,
                *(kept.findings() if kept else ()),
            ],
            tables={**result.tables, "operations": remarks.operations_table(entries)},
            about={**result.about, "references": references, "versions": versions()},
        ),
        parts,
    )


def _prepared(plan: Plan) -> list[Contest]:
    names = [source.label for source, _ in plan.data]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"Two data sets are called {listed(repeated)}. Give each its own name.")
    if plan.protocol.tune_folds != Protocol.tune_folds and not any(s.tunes for s in plan.systems):
        raise InputError("tune_folds is set, but no system has tune. Remove it.")
    task = likely_task_of(plan.systems)
    contests = []
    for source, options in plan.data:
        data = load_dataset(source, options, task)
        if plan.needs_ids and (data.ids is None or len(plan.data) > 1):
            raise InputError(
                "raters needs one data set with ids to match its items. Name them in id."
            )
        contests.append(prepare(data, plan.systems, plan.protocol, options, audit=plan.audit))
    across.check_alike(contests)
    return contests


def _scored(contest: Contest, entries: Sequence[Entry], about: Mapping[str, Any]) -> Scored:
    try:
        tables, inputs, result = _score(contest, entries)
    except InputError:
        # The rehearsal passed, so look for a system whose answers are to blame.
        entries = [_vetted(contest, entry) for entry in entries]
        tables, inputs, result = _score(contest, entries)
    result = replace(
        result,
        findings=[*remarks.of_entries(entries), *contest.findings, *result.findings],
        tables={**result.tables, **remarks.tuning_tables(entries)},
        about={**result.about, **about},
    )
    if (audit := contest.audit) is not None:
        result = replace(
            result,
            curves=[*result.curves, *audit.curves],
            tables={**audit.tables, **result.tables},
            about={**result.about, "audit": audit.headline},
        )
    return Scored(contest, entries, tables, inputs, result)


def _score(contest: Contest, entries: Sequence[Entry]) -> tuple[Tables, Inputs | None, Result]:
    tables = {**contest.automatic, **{e.name: e.table for e in entries if e.table is not None}}
    options = contest.options
    if not tables:
        rows, task = len(contest.splits.tested()), contest.data.task
        return {}, None, Result(command="run", task=task, rows=rows, seed=options.seed)
    if len(tables) == 1 and any(entry.failure for entry in entries):
        contest = replace(contest, options=replace(options, test=None, margin=None))
    inputs = contest.inputs(tables)
    return tables, inputs, contest.score(inputs)


def _vetted(contest: Contest, entry: Entry) -> Entry:
    if entry.table is None or (objection := contest.objection(entry.name, entry.table)) is None:
        return entry
    return Entry(entry.name, failure=Failure(f"its predictions cannot be scored. {objection}"))

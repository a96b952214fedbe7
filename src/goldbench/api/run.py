"""`run` and `benchmark`: train and test systems on shared splits, and compare them."""

import math
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from goldbench.api import history
from goldbench.api.human import with_humans
from goldbench.api.leader import Models, check_saving
from goldbench.api.planning import (
    data_of,
    protocol_of,
)
from goldbench.api.request import Request
from goldbench.core.errors import InputError, keyword
from goldbench.core.findings import FindingType
from goldbench.core.options import number
from goldbench.experiment.benchmark_file import BenchmarkFile, read_benchmark
from goldbench.experiment.config import ReferenceKeys, checked
from goldbench.experiment.entries import SYSTEM_FAILED
from goldbench.experiment.execution.dispatch import Execution
from goldbench.experiment.execution.pool import head_start
from goldbench.experiment.leader import saving
from goldbench.experiment.plan import Plan
from goldbench.experiment.runner import run_plan
from goldbench.experiment.stopping.rounds import Rule, run_in_rounds
from goldbench.experiment.systems.building import build_judges, build_systems
from goldbench.io.formats import export
from goldbench.io.schema.roles import as_list
from goldbench.report.report import Report, with_models
from goldbench.studies.raters.ratings import read_ratings

NOT_RECORDED = FindingType(
    "not-recorded", "warning", "A benchmark was not recorded, because one of its systems failed."
)

_MOST_FAILURES = 3


class EverySystemFailedError(InputError):
    """A benchmark has nothing to show but its failures, which are the findings of `report`."""

    report: Report


def run(request: Request, settled: Rule | None = None) -> Report:
    """The body of `gb.run`: a benchmark file, with what was given overriding its keys.

    `settled` takes the place of the usual rule for stopping early.
    """
    execution = _execution(request)
    benchmark = read_benchmark(request.given.get("file", ""))
    # Only scikit-learn's modules: importing the user's own could run anything.
    names = (
        str(keys.get("estimator"))
        for keys in benchmark.systems.values()
        if isinstance(keys, Mapping)
    )
    modules = {name.rpartition(".")[0] for name in names if name.startswith("sklearn.")}
    alone = request.jobs in (None, 1) and request.scheduler is None
    with head_start(modules if alone else ()):
        return _run(benchmark, execution, request, settled)


def _run(
    benchmark: BenchmarkFile, execution: Execution, request: Request, settled: Rule | None
) -> Report:
    keywords = dict(request.giving(human=None).given)
    data = [given | keywords for given in benchmark.data]
    costs_in = Path() if "cost" in keywords else benchmark.folder
    plan = Plan(
        protocol=protocol_of(data[0]),
        data=[data_of(given, costs_in) for given in data],
        systems=build_systems(benchmark.systems, benchmark.folder, benchmark.label),
        judges=build_judges(benchmark.judge, benchmark.judges, benchmark.folder, benchmark.label),
        references=benchmark.references,
        execution=execution,
        keep_beside=benchmark.folder,
    )
    return _carried_out(plan, request, settled)


def benchmark(request: Request) -> Report:
    """The body of `gb.benchmark`."""
    keywords = dict(request.giving(human=None).given)
    systems, X, y = map(keywords.get, ("systems", "X", "y"))
    data: list[dict[str, Any]] = [{"source": X, "truth": y}]
    if isinstance(X, Mapping) and X and all(map(_is_a_data_set, X.values())):
        pairs = {name: one if isinstance(one, tuple) else (one, y) for name, one in X.items()}
        data = [{"name": str(n), "source": X, "truth": y} for n, (X, y) in pairs.items()]
    references = {"references": keywords.get("references", {})}
    plan = Plan(
        protocol=protocol_of(keywords),
        data=[data_of(given | keywords) for given in data],
        systems=build_systems(systems, Path()),
        references=checked(ReferenceKeys, references, "gb.benchmark").references,
        execution=_execution(request),
        judges=build_judges(keywords.get("judge"), keywords.get("judges"), Path()),
    )
    report = _carried_out(plan, request)
    failures = [one for one in report.findings if one.code == SYSTEM_FAILED.code]
    scored = {one.system for one in report.estimates}
    if failures and scored.isdisjoint(system.name for system in plan.systems):
        said = (f"{one.message} {one.remedy or ''}".rstrip() for one in failures[:_MOST_FAILURES])
        error = EverySystemFailedError("\n".join(["No system could be scored.", *said]))
        error.report = report
        raise error
    return report


def files_named_by(file: str | os.PathLike[str]) -> list[Path]:
    """The data and the predictions that a benchmark file reads."""
    benchmark = read_benchmark(file)
    named = [data.get(key) for data in benchmark.data for key in ("source", "gold", "test_data")]
    named += [system.get("predictions") for system in benchmark.systems.values()]
    return [benchmark.folder / name for name in named if isinstance(name, str | os.PathLike)]


def _is_a_data_set(value: Any) -> bool:
    if isinstance(value, tuple):
        return len(value) == 2 and not isinstance(value[0], int | float)
    return isinstance(value, str | os.PathLike) or hasattr(value, "columns")


def _execution(request: Request) -> Execution:
    if request.fresh and request.resume:
        raise InputError(
            f"{keyword('fresh')} ignores what earlier runs saved, and {keyword('resume')} reuses "
            "it. Choose one."
        )
    return Execution(jobs=1 if request.jobs is None else request.jobs, scheduler=request.scheduler)


def _carried_out(plan: Plan, request: Request, settled: Rule | None = None) -> Report:
    if (target := request.save_predictions) is not None:
        export.check_target(target)
    raters, name, store = request.raters, request.record, request.store
    history.check_record(name, store)
    if name is not None and len(plan.data) > 1:
        raise InputError(
            f"{keyword('record')} keeps one data set's predictions. Run each data set by itself."
        )
    if request.save_model is not None:
        check_saving(plan, request.save_model)
    raters = None if raters is None else read_ratings(raters)
    if request.budget is not None:
        number(1e-12, math.inf, "above 0")("budget", request.budget)
    plan = replace(
        plan,
        fresh=bool(request.fresh),
        resume=bool(request.resume),
        until_settled=request.until_settled,
        budget=request.budget,
        human=as_list(request.given.get("human", [])),
        audit=request.audit,
        needs_ids=raters is not None,
    )
    in_rounds = plan.until_settled or plan.budget is not None
    outcome = run_in_rounds(plan, settled) if in_rounds else run_plan(plan)
    if target is not None:
        export.save(outcome.predictions(), target)
    result, (first, *others) = outcome.result, outcome.parts
    if others or first.inputs is None:
        return Report(result)
    options, folds = first.dataset_run.options, first.dataset_run.folds
    if raters is not None:
        result = with_humans(result, first.inputs, raters, options, folds)
    report = Report(result, first.inputs, options, folds)
    if name is not None and any(entry.failure for entry in first.entries):
        skipped = NOT_RECORDED(f"A system failed, so {name} was not recorded.")
        report = Report(replace(result, findings=[*result.findings, skipped]))
    else:
        report = history.recorded(report, name, store)
    jobs = {system.name: first.dataset_run.jobs(system, 0)[0] for system in plan.systems}
    report = with_models(report, Models(jobs, first.dataset_run.data, first.result))
    if request.save_model is not None and not all(entry.failure for entry in first.entries):
        saving.save(report.model(), request.save_model)
    return report

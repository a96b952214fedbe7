"""Several data sets in one benchmark: each scored alone, and the systems ranked across them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, listed
from goldbench.core.findings import FindingType
from goldbench.core.options import Options
from goldbench.core.result import Estimate, Finding, Listing, Result
from goldbench.experiment.dataset_run import DatasetRun
from goldbench.scoring.comparisons import within_range
from goldbench.scoring.fold_tests import INDEPENDENT_TESTS
from goldbench.scoring.ranking import Scores, rank_systems

NOT_RANKED = FindingType(
    "not-ranked",
    "warning",
    "A system has no score on some data set, so it is not ranked across them.",
)


def check_alike(dataset_runs: Sequence[DatasetRun]) -> None:
    """Refuses a benchmark whose data sets have no metric in common."""
    metrics = [{metric.name for metric in c.setup.metrics} for c in dataset_runs if c.setup]
    if metrics and not set.intersection(*metrics):
        tasks = listed(
            [f"{dataset_run.data.name}: {dataset_run.data.task}" for dataset_run in dataset_runs]
        )
        raise InputError(
            f"The data sets have no metric in common ({tasks}). Run each task's data sets as a "
            "benchmark of their own."
        )


def combined(results: Mapping[str, Result], any_run: DatasetRun) -> Result:
    """One result for several data sets: each as a slice, and the systems ranked across them."""
    first = max(results.values(), key=lambda result: len(result.metrics))
    ranked, left_out = _ranked(results, first, any_run.options)
    ranges = {m.name: m.range for m in any_run.setup.metrics} if any_run.setup else {}
    estimates = [_clipped(one, ranges.get(one.metric)) for one in ranked.estimates]
    unbounded = (-math.inf, math.inf)
    comparisons = [within_range(c, ranges.get(c.metric, unbounded)) for c in ranked.comparisons]
    tables: dict[str, Listing] = {}
    for name, result in results.items():
        estimates += [replace(one, slice=_within(name, one.slice)) for one in result.estimates]
        comparisons += [replace(one, slice=_within(name, one.slice)) for one in result.comparisons]
        for key, table in result.tables.items():
            rows = [{"dataset": name, **row} for row in table.rows]
            tables[key] = replace(table, rows=[*tables.get(key, Listing("", ())).rows, *rows])
    sizes = [{"slice": {"dataset": name}, "rows": one.rows} for name, one in results.items()]
    for row in tables.get("slices", Listing("", ())).rows:
        sizes.append({"slice": _within(row["dataset"], row["slice"]), "rows": row["rows"]})
    descriptions = dict.fromkeys(r.about["protocol"]["description"] for r in results.values())
    return replace(
        ranked,
        command="run",
        task=first.task,
        systems=list(dict.fromkeys(name for one in results.values() for name in one.systems)),
        metrics={**ranked.metrics, **first.metrics},
        estimates=estimates,
        comparisons=comparisons,
        findings=[*_findings(results), *left_out, *ranked.findings],
        tables={**_even(tables), **ranked.tables, "slices": Listing("Size of each slice", sizes)},
        about={
            **ranked.about,
            "baseline": next(iter(results.values())).baseline,
            "protocol": {"description": " or ".join(descriptions)},
            "fingerprints": {name: one.about["fingerprints"] for name, one in results.items()},
            "datasets": {
                name: {"task": one.task, "positive": one.positive, **one.about}
                for name, one in results.items()
            },
        },
    )


def _ranked(
    results: Mapping[str, Result], first: Result, options: Options
) -> tuple[Result, list[Finding]]:
    scored = [result.metrics for result in results.values() if result.metrics]
    directed = (name for name, best in first.metrics.items() if best != "neither")
    metric = next((name for name in directed if all(name in own for own in scored)), "")
    if not metric and first.metrics:
        raise InputError(
            "The data sets share no metric of which some values are better, so the systems "
            "cannot be ranked. Add one to metrics."
        )
    scores: dict[str, list[float]] = {}
    for result in results.values():
        for one in result.estimates:
            if (one.metric, one.slice, one.class_) == (metric, None, None):
                scores.setdefault(one.system, []).extend(
                    [] if math.isnan(one.value) else [one.value]
                )
    values = {name: np.array(own) for name, own in scores.items() if len(own) == len(results)}
    findings = []
    if absent := [name for name in scores if name not in values]:
        message = f"{listed(absent)} lacks {metric} on some data set, and so is not ranked."
        findings.append(NOT_RANKED(message, evidence={"systems": absent}))
    if len(values) < 2:
        headline = "Fewer than two systems have a score on every data set, so none is ranked."
        empty = Result(command="run", rows=len(results), unit="data set", headline=headline)
        return replace(empty, level=options.level, seed=options.seed), findings
    test = options.test if options.test in INDEPENDENT_TESTS else None
    table = Scores(values=values, metric=metric, best=first.metrics[metric])
    return rank_systems(table, replace(options, test=test)), findings


def _clipped(estimate: Estimate, bounds: tuple[float, float] | None) -> Estimate:
    low, high = np.clip([estimate.low, estimate.high], *(bounds or (-np.inf, np.inf))).tolist()
    return replace(estimate, low=low, high=high)


def _within(dataset: str, part: Mapping[str, str] | None) -> dict[str, str]:
    return {"dataset": dataset, **(part or {})}


def _even(tables: Mapping[str, Listing]) -> dict[str, Listing]:
    """The tables with None in every cell that a row lacks.

    Data sets can give one table different columns, and a Listing's rows all have the same.
    """
    even = {}
    for name, table in tables.items():
        blank: dict[str, Any] = dict.fromkeys(key for row in table.rows for key in row)
        even[name] = replace(table, rows=[blank | dict(row) for row in table.rows])
    return even


def _findings(results: Mapping[str, Result]) -> list[Finding]:
    """The findings of all data sets, each once, with the data sets that it is about."""
    found: dict[str, tuple[Finding, list[str]]] = {}
    for name, result in results.items():
        for finding in result.findings:
            found.setdefault(finding.message, (finding, []))[1].append(name)
    return [
        replace(
            finding,
            message=f"{', '.join(names)}: {finding.message}",
            evidence={**(finding.evidence or {}), "datasets": names},
        )
        for finding, names in found.values()
    ]

"""Makes a Result from a scope, whether that holds rows or tallies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from goldbench.core.about import About
from goldbench.core.best import target_of
from goldbench.core.errors import InputError, keyword
from goldbench.core.metric import Metric
from goldbench.core.parallel import meanwhile
from goldbench.core.progress import tracked
from goldbench.core.result import Comparison, Curve, Estimate, Finding, Listing, Result
from goldbench.inference.intervals.named import INTERVALS
from goldbench.inference.tests.named import DEFAULT_TEST, TESTS
from goldbench.scoring.breakdown import broken_down
from goldbench.scoring.comparisons import comparisons_of, judged
from goldbench.scoring.dependence import doubtful_unit, not_allowed_for
from goldbench.scoring.estimates import estimate_of, estimates_of, mean_estimate, metrics_for
from goldbench.scoring.families import jointly_adjusted, leader_of_many
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.scope import Scope
from goldbench.scoring.selection import Sliced, with_leader_picked, with_worst_slices_picked
from goldbench.scoring.setup import Setup
from goldbench.scoring.slices import WorstSlices
from goldbench.scoring.violations import violations

FOLD_TESTS = ("corrected_t", "5x2cv", "bayesian")
_MOST_CONCLUDED = 3


@dataclass
class Parts:
    """A Result while it is being gathered."""

    estimates: list[Estimate] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    tables: dict[str, Listing] = field(default_factory=dict)
    about: About = field(default_factory=About)


def evaluate_scope(scope: Scope) -> Result:
    """Computes a scope's Result: estimates, paired comparisons, slices, curves and findings."""
    if not scope.wants_intervals:
        return _evaluated(scope, lambda: None)
    gold = scope.setup.inputs.gold
    with meanwhile(
        scope.fingerprint, len(gold.children.item if gold.children else gold)
    ) as fingerprint:
        return _evaluated(scope, fingerprint)


def _evaluated(scope: Scope, fingerprint: Callable[[], str | None]) -> Result:
    setup = scope.setup
    metrics = deciding_first(scope)
    by_class = [own for metric in metrics if (own := setup.problem.by_class(metric))]
    parts = Parts(estimates_of(scope, [*metrics, *by_class]))
    best = {metric.name: metric.best for metric in metrics}
    if len(scope.systems) > 1:
        # More items do nothing about the variance between runs.
        units = None if any(setup.further_runs.values()) else scope.units.count
        leader = leader_of_many(parts.estimates, metrics[0], setup.problem.baseline)
        compared = comparisons_of(scope, metrics[:1])
        joint = jointly_adjusted(compared, scope, metrics[0])
        if joint:
            parts.about["adjustment"] = "romano-wolf"
        compared += comparisons_of(scope, metrics[1:], leader=leader)
        parts.comparisons = judged(compared, best, setup.options, units, joint)
    parts.findings += [
        *not_allowed_for(scope),
        *doubtful_unit(scope, metrics[0], parts.comparisons),
    ]
    parts.about |= scope.window()
    add_details(parts, scope, metrics)
    if setup.surveyed is not None:
        from goldbench.scoring.surveys.worth import worth

        about, findings = worth(scope, metrics[0])
        about["conclusions"] = [*parts.about.get("conclusions", ()), *about["conclusions"]]
        parts.about |= about
        parts.findings += findings
    if digest := fingerprint():
        parts.about["fingerprints"] = {"data": digest}
    command = "compare" if len({*scope.systems} - {setup.inputs.blind}) > 1 else "score"
    return setup.result(command, scope.size, metrics=best, **vars(parts))


def deciding_first(scope: Scope) -> list[Metric]:
    """The metrics, checked against the named interval and test, the deciding one first."""
    options, metrics = scope.setup.options, list(scope.setup.metrics)
    if options.interval is not None:
        metrics_for("interval", INTERVALS, scope)
    check_comparable(scope.setup)
    if options.test is None:
        return metrics
    if options.test in FOLD_TESTS:
        raise InputError(
            f"{keyword('test', options.test)} is for cross-validation, and this is one test set. "
            "Use it with `run` or `rank`, or leave it out."
        )
    suited = metrics_for("test", TESTS, scope)
    if options.metrics and metrics[0] is not suited[0]:
        raise InputError(
            f"{keyword('test', options.test)} needs {TESTS[options.test].needs}, and the "
            f"deciding metric is {metrics[0].name}. Put {keyword('metrics', suited[0].name)} "
            "first."
        )
    return sorted(metrics, key=lambda metric: metric is not suited[0])


def check_comparable(setup: Setup) -> None:
    """Raises InputError if the test, margin or deciding metric cannot compare these systems."""
    options, first = setup.options, setup.metrics[0]
    if len(setup.problem.systems) == 1:
        if given := [name for name in ("test", "margin") if getattr(options, name) is not None]:
            raise InputError(
                f"{keyword(given[0])} needs two systems. Use `compare`, or leave it out."
            )
    elif options.test not in (None, DEFAULT_TEST) and (target := target_of(first.best)) is not None:
        raise InputError(
            f"{keyword('test', options.test)} cannot tell which {first.name} is nearer "
            f"{target:g}. Leave {keyword('test')} out: the default can."
        )
    elif first.per_class:
        name, at, parameter = first.name.partition("@")
        average = f"{name}_macro{at}{parameter}"
        raise InputError(
            f"{first.name} has a value for each class, so it cannot decide a verdict. Pass "
            f"{keyword('positive')}, or put an average first: {keyword('metrics', average)}."
        )


def add_details(parts: Parts, scope: Scope, metrics: Sequence[Metric]) -> None:
    """Adds slices, curves, tables and findings to a Result that is being gathered."""
    if len(scope.systems) > 1:
        parts.estimates = with_leader_picked(parts.estimates, parts.comparisons, scope, metrics[0])
    if scope.setup.problem.items.by:
        _add_slices(parts, scope, metrics)
    if isinstance(scope, RowScope):
        _add_breakdown(parts, scope, metrics)
        _add_conclusions(parts, scope, metrics)
        _add_found_slices(parts, scope, metrics[0])
    details = scope.details(metrics)
    parts.curves += details.curves
    parts.tables |= details.tables
    parts.findings += [*scope.remarks(metrics), *violations(scope, metrics), *details.findings]
    parts.about |= scope.units.about


def _add_breakdown(parts: Parts, scope: RowScope, metrics: Sequence[Metric]) -> None:
    if (asked := scope.setup.problem.breakdown(metrics, scope.setup.options)) is None:
        return
    estimates, parts.tables[asked.name], curves = broken_down(scope, asked)
    known = {(one.metric, str(one.slice)) for one in parts.estimates}
    parts.estimates += [one for one in estimates if (one.metric, str(one.slice)) not in known]
    parts.curves += curves
    parts.about["tabulated"] = list(asked.slices[0][0])


def _add_found_slices(parts: Parts, scope: RowScope, deciding: Metric) -> None:
    if scope.setup.cleaned.inputs.gold.searched is None:
        return
    from goldbench.scoring.explaining.found_slices import Search

    items = np.arange(len(scope.setup.problem.items)) if scope.items is None else scope.items
    found = Search(scope.setup, items, deciding).details()
    parts.tables |= found.tables
    parts.findings += found.findings


def _add_conclusions(parts: Parts, scope: Scope, metrics: Sequence[Metric]) -> None:
    def measure(system: str, metric: Metric) -> Estimate:
        own = (e for e in parts.estimates if (e.system, e.metric) == (system, metric.name))
        shown = next((e for e in own if not (e.slice or e.class_)), None)
        return shown or estimate_of(scope, system, metric)[0]

    rivals = [system for system in scope.systems if system != scope.setup.problem.baseline]
    problem = scope.setup.problem
    if len(rivals) <= _MOST_CONCLUDED and (
        said := [one for system in rivals for one in problem.conclusions(system, metrics, measure)]
    ):
        parts.about["conclusions"] = said


def _add_slices(parts: Parts, whole: Scope, metrics: Sequence[Metric]) -> None:
    options, deciding = whole.setup.options, metrics[0]
    usual = [one for one in metrics if not one.per_class and whole.setup.problem.suits_slices(one)]
    shown = metrics if options.metrics else usual
    worst_slices, sizes = WorstSlices(deciding), []
    compared: list[Comparison] = []
    sliced: list[Sliced] = []
    leader = leader_of_many(parts.estimates, deciding, whole.setup.problem.baseline)
    slices = whole.slices()
    for _ in tracked(range(len(slices)), len(slices), "Scoring slices"):
        # Taken off the list, so that its replicates are let go.
        scope = slices.pop(0)
        name, scopes = scope.slice or {}, [scope, *scope.repeats]
        found = {(s, m): mean_estimate(scopes, s, m) for s in scope.systems for m in shown}
        parts.estimates += [one for own in found.values() for one in own]
        compared += comparisons_of(scope, shown, scope.repeats, leader)
        sizes.append({"slice": name, "rows": scope.size})
        if scope.wants_intervals and not scope.too_few and not deciding.per_class:
            for system in scope.systems:
                if system != whole.setup.problem.baseline and not np.isnan(
                    scope.value(system, deciding)
                ):
                    distribution = scope.distributions(system, deciding)[0]
                    if whole.setup.problem.sampling.stratified_by not in name:
                        worst_slices.add(system, name, scope.units.total_weight, distribution)
                    sliced.append(Sliced(found[system, deciding][0], distribution))
    if options.interval is None:
        parts.estimates = with_worst_slices_picked(parts.estimates, sliced, deciding, options.level)
    best = {metric.name: metric.best for metric in metrics}
    parts.comparisons += judged(compared, best, options, None) if whole.setup.adjusts else compared
    parts.findings += worst_slices.findings(options.level)
    parts.tables["slices"] = Listing("Size of each slice", sizes)

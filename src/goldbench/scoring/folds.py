"""Scores systems on the folds of a cross-validation.

Resampling out-of-fold rows cannot see how much a model varies with its training set, so a
cross-validation is judged on its folds. Where a single fold cannot define a metric, the rows
are pooled, and their interval is stretched by the same correction.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from goldbench.core.arrays import Floats, Ints, effective_count
from goldbench.core.best import as_compared, target_of
from goldbench.core.errors import InputError, keyword, listed
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Fold, Inputs, Predictions
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import (
    Comparison,
    Estimate,
    Finding,
    Listing,
    Note,
    Result,
    noted,
)
from goldbench.inference.resampling.samples import TallySample
from goldbench.inference.tests import paired
from goldbench.scoring.comparisons import compare_pair, judged, tested, within_range
from goldbench.scoring.estimates import bounded, mean_estimate, moved, undefined
from goldbench.scoring.families import leader_of_many, pairs
from goldbench.scoring.fold_tests import MODERATED, Design
from goldbench.scoring.result import Parts, add_details, check_comparable, evaluate_scope
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.setup import Setup, set_up
from goldbench.scoring.violations import caveats
from goldbench.tasks.base import weights_or_ones

RANKED_WITHIN_FOLDS = FindingType(
    "ranked-within-folds",
    "info",
    "Scores were ranked within each fold, since the folds' scales differ.",
)
METRICS_POOLED = FindingType(
    "metrics-pooled",
    "info",
    "The folds are too small for a metric, so their predictions were pooled.",
)

_POOLED = Note("pooled", "pooled over the folds")
_WITHIN = Note("pooled", "ranked within each fold")
_LEAST_EVENNESS = 0.8
"""Below this, a plain mean would give the rows of light folds far too much say."""


def score_folds(
    inputs: Inputs,
    folds: Sequence[Fold],
    options: Options,
    *,
    pooled_baseline: Predictions | None = None,
    adjusts: bool = True,
) -> Result:
    """`inputs` are stacked fold after fold.

    `pooled_baseline` stands in for the baseline on pooled rows. Priors that differ from fold to
    fold lean away from each fold's own rows, and pooled they would score far below chance.
    """
    inputs = without_row_order(inputs)
    setup = replace(set_up(inputs, options), adjusts=adjusts)
    folds = _remaining(folds, setup.kept)
    overlap = sum(len(fold.rows) for fold in folds) / sum(fold.training_rows for fold in folds)
    if len(folds) == 1:
        result = evaluate_scope(RowScope(setup, se_inflation=math.sqrt(1 + overlap)))
        return replace(result, command="run")
    if options.interval is not None:
        raise InputError(
            f"{keyword('interval', options.interval)} is for one test set, and these are folds. "
            "Leave it out, or use a holdout."
        )
    check_comparable(setup)
    pooled = setup
    if pooled_baseline is not None:
        systems = [pooled_baseline if s.system == inputs.blind else s for s in inputs.systems]
        pooled = set_up(replace(inputs, systems=tuple(systems)), options)
    repeats = len({fold.repeat for fold in folds})
    first_pass = sum(fold.repeat == folds[0].repeat for fold in folds)
    if scale := setup.problem.fold_scale([fold.rows for fold in folds], first_pass):
        pooled = replace(pooled, scale=scale)
    design = Design(len(folds) // repeats, repeats, overlap)
    return _CrossValidation(setup, pooled, folds, design).result()


def without_row_order(inputs: Inputs) -> Inputs:
    """Folds put their rows in an order of their own, which is then not to be taken for time."""
    if "time" in inputs.gold.columns:
        return inputs
    declined = inputs.schema.declined | {"time"}
    return replace(inputs, schema=replace(inputs.schema, declined=declined))


def _remaining(folds: Sequence[Fold], kept: Ints | None) -> Sequence[Fold]:
    if kept is None:
        return folds
    moved = (replace(f, rows=np.searchsorted(kept, np.intersect1d(f.rows, kept))) for f in folds)
    return [fold for fold in moved if len(fold.rows)]


def _ranked_within(metrics: Sequence[str]) -> Finding:
    message = (
        "The folds differ in their classes or their scores, and each has a model of its own, so "
        f"for {listed(metrics)} rows were ranked only against those of their own fold."
    )
    return RANKED_WITHIN_FOLDS(message, evidence={"metrics": metrics})


@dataclass(frozen=True, eq=False)
class _CrossValidation:
    setup: Setup
    pooled_setup: Setup
    folds: Sequence[Fold]
    design: Design

    @cached_property
    def passes(self) -> list[RowScope]:
        """All the test rows of each repeat. The first gives the pooled intervals."""
        rows: dict[int, list[Ints]] = {}
        for fold in self.folds:
            rows.setdefault(fold.repeat, []).append(fold.rows)
        se_inflation = math.sqrt(1 + self.design.overlap * self.design.folds)
        if scale := self.pooled_setup.scale:
            se_inflation *= scale.widening
        return [
            RowScope(
                self.pooled_setup, np.concatenate(own), se_inflation=se_inflation, bare=position > 0
            )
            for position, own in enumerate(rows.values())
        ]

    @cached_property
    def scopes(self) -> list[RowScope]:
        return [RowScope(self.setup, fold.rows, bare=True) for fold in self.folds]

    @cached_property
    def by_fold(self) -> dict[str, dict[str, Floats]]:
        """Values by metric and system, for the metrics of which a mean over folds is sound."""
        scopes, problem, found = self.scopes, self.setup.problem, {}
        some = [next(iter(scope.systems.values())) for scope in scopes]
        unit_weights = np.array([weights_or_ones(rows).sum() for rows in some])
        uneven = effective_count(unit_weights) < _LEAST_EVENNESS * len(unit_weights)
        if problem.sampling.poolable and (uneven or all(len(rows) == 1 for rows in some)):
            return {}
        for metric, pooled in zip(self.setup.metrics, self.pooled_setup.metrics, strict=True):
            # A fold's noise would count as distance from a target.
            if metric.per_class or target_of(metric.best) is not None:
                continue
            if not all(problem.suits_fold(metric, rows) for rows in some):
                continue
            values = {
                system: np.array([scope.value(system, metric) for scope in scopes])
                for system in problem.systems
            }
            if not problem.sampling.poolable or not any(
                np.isnan(own).any() and not math.isnan(self.passes[0].value(system, pooled))
                for system, own in values.items()
            ):
                found[metric.name] = values
        return found

    def _within_folds(self, system: str, metric: Metric) -> float:
        """The weighted mean of the folds that define a metric of ranking. NaN for another."""
        scale = self.pooled_setup.scale
        if scale is None or not scale.ranks(metric) or metric.focus or metric.per_class:
            return math.nan
        values = np.array([scope.value(system, metric) for scope in self.scopes])
        weights = scale.weights * ~np.isnan(values)
        return float(np.nansum(values * weights) / weights.sum()) if weights.any() else math.nan

    def result(self) -> Result:
        options, first = self.setup.options, self.passes[0]
        metrics = self.pooled_setup.metrics
        parts = Parts(findings=self.design.check(options.test))
        for system in first.systems:
            parts.estimates += [e for metric in metrics for e in self._estimates(system, metric)]
        ends = {(one.system, one.metric): (one.low, one.high) for one in parts.estimates}
        leader = leader_of_many(parts.estimates, metrics[0], self.setup.problem.baseline)
        compared = [
            within_range(
                self._comparison(metric, *pair),
                metric.range,
                *(ends[system, metric.name] for system in pair if options.test is None),
            )
            for metric in metrics
            if not metric.per_class
            for pair in pairs(first.systems, None if metric is metrics[0] else leader)
        ]
        best = {metric.name: metric.best for metric in metrics}
        parts.comparisons = judged(compared, best, options, first.units.count)
        if self.design.folds > 1 and (deciding := metrics[0].name) in self.by_fold:
            parts.findings += self.design.advice(
                [
                    c
                    for c in parts.comparisons
                    if c.metric == deciding
                    and self.setup.problem.baseline not in (c.system, c.against)
                ]
            )
        shown, *others = self.passes
        if not self.setup.problem.sampling.poolable:
            shown, *others = (RowScope(self.setup, f.rows) for f in self.folds)
        add_details(parts, replace(self._without_test(shown), repeats=others), metrics)
        pooled = [m.name for m in metrics if m.name not in self.by_fold and not m.per_class]
        if scale := self.pooled_setup.scale:
            ranked = [m.name for m in metrics if scale.ranks(m) and not m.per_class]
            pooled = [name for name in pooled if name not in ranked]
            parts.findings += [_ranked_within(ranked)] if ranked else []
        if pooled:
            message = (
                f"The folds are too small or too uneven to give {listed(pooled, most=20)} one by "
                "one, so the out-of-fold predictions were pooled."
            )
            if self.pooled_setup.problem is not self.setup.problem:
                message += " There the baseline is one constant, fitted on all rows."
            parts.findings.append(METRICS_POOLED(message, evidence={"metrics": pooled}))
        if self.by_fold:
            parts.tables["folds"] = self._table()
        return self.setup.result("run", first.units.rows, **vars(parts))

    def _estimates(self, system: str, metric: Metric) -> list[Estimate]:
        first = self.passes[0]
        if metric.name not in self.by_fold:
            found = mean_estimate(self.passes, system, metric)
            if not math.isnan(value := self._within_folds(system, metric)):
                return [noted(moved(found[0], value, metric), _WITHIN)]
            return [one if math.isnan(one.value) else noted(one, _POOLED) for one in found]
        values = self.by_fold[metric.name][system]
        estimate = Estimate(system=system, metric=metric.name, value=float(values.mean()))
        if np.isnan(values).any():
            own = self.scopes[int(np.isnan(values).argmax())].lacks(system, metric.needs)
            cause = first.lacks(system, metric.needs) or (own and f"in one fold, {own}")
            return [undefined(estimate, cause or metric.undefined)]
        if not first.wants_intervals:
            return [estimate]
        level = self.setup.options.level
        ends = [self.design.student(paired.differences(values, 0 * values), level).bounds]
        if not first.too_few and not math.isnan(first.value(system, metric)):
            # Folds can agree by luck, or because all are perfect. The rows set a floor.
            distribution = first.distributions(system, metric)[0].widened(1 / first.se_inflation)
            shift = estimate.value - distribution.value
            low, high = distribution.bounds(level)
            ends.append((low + shift, high + shift))
        lows, highs = np.array(ends).T
        hull = float(np.fmin.reduce(lows)), float(np.fmax.reduce(highs))
        estimate = bounded(estimate, hull, "corrected-t", metric, first)
        return [noted(estimate, *caveats(first, [system], metric))]

    def _comparison(self, metric: Metric, system: str, against: str) -> Comparison:
        options, values = self.setup.options, self.by_fold.get(metric.name)
        flattered = (
            metric.inflated_on_few
            and self.setup.problem.baseline in (system, against)
            and not options.test
        )
        if values is None or flattered:
            return self._pooled_comparison(metric, system, against)
        difference = float(values[system].mean() - values[against].mean())
        bare = Comparison(system=system, against=against, metric=metric.name, difference=difference)
        if math.isnan(difference) or not options.intervals:
            return self._on_rows(metric, (system, against), difference, None)
        d = paired.differences(values[system], values[against])
        default = self.design.student(d, options.level)
        if math.isnan(default.p_value) and options.test is None:
            note = "every fold shows the same difference, so it was tested on the pooled rows"
            return self._on_rows(
                metric, (system, against), difference, Note("tested-on-rows", note)
            )
        if (influence := self._influence(metric, system, against)) is not None:
            return tested(bare, MODERATED, self.design.moderated(d, options.level, influence))
        bare = tested(bare, self.design.default_test, default)
        return tested(bare, *self.design.test(d, options))

    def _influence(self, metric: Metric, *pair: str) -> Floats | None:
        """That of the pooled rows on the difference, where they can moderate the default test."""
        rows = self.passes[0]
        if (
            self.setup.options.test
            or self.design.repeats > 1
            or not self.setup.problem.sampling.poolable
        ):
            return None
        if any(math.isnan(rows.value(system, metric)) for system in pair):
            return None
        first, second = (rows.sample(system, metric) for system in pair)
        if isinstance(first, TallySample) and isinstance(second, TallySample):
            return first.influence - second.influence
        return None

    def _pooled_comparison(self, metric: Metric, system: str, against: str) -> Comparison:
        options = self.setup.options
        first, second = (
            as_compared(fmean(scope.value(name, metric) for scope in self.passes), metric.best)
            for name in (system, against)
        )
        within = self._within_folds(system, metric) - self._within_folds(against, metric)
        found = (first - second, _POOLED) if math.isnan(within) else (within, _WITHIN)
        compared = self._on_rows(metric, (system, against), *found)
        if options.test is None or math.isnan(compared.difference):
            return compared
        rows, outcomes = self.passes[0].systems, metric.textbook.outcomes
        if outcomes is not None and len(self.folds) == len(rows[system]):
            d = paired.differences(outcomes(rows[system]), outcomes(rows[against]))
            return tested(compared, *self.design.test(d, options))
        if metric is self.pooled_setup.metrics[0]:
            raise InputError(
                f"{keyword('test', options.test)} needs {metric.name} on each fold, and the folds "
                f"are unfit for it. Use fewer folds or another metric, or leave {keyword('test')} "
                "out."
            )
        return compared

    def _on_rows(
        self, metric: Metric, pair: tuple[str, str], difference: float, remark: Note | None
    ) -> Comparison:
        """The first repeat's rows give the spread around a difference from all the folds."""
        compared = compare_pair(self._without_test(self.passes[0]), metric, pair, difference)
        return noted(compared, remark)

    @staticmethod
    def _without_test(scope: RowScope) -> RowScope:
        """A test named for folds is not one for rows."""
        if scope.setup.options.test is None:
            return scope
        options = replace(scope.setup.options, test=None)
        return replace(scope, setup=replace(scope.setup, options=options))

    def _table(self) -> Listing:
        rows = [
            {"system": system, "repeat": fold.repeat, "fold": fold.fold, "rows": len(fold.rows)}
            | {name: float(values[system][i]) for name, values in self.by_fold.items()}
            for system in self.setup.problem.systems
            for i, fold in enumerate(self.folds)
        ]
        return Listing("Scores on each fold", rows)

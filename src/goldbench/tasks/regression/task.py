"""The task `regression`: how its inputs are prepared, and what it declares to the registry."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, keyword
from goldbench.core.inputs import Inputs, Predictions, numbers_or_nan
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.roles import PREDICTION, TRUTH
from goldbench.inference.resampling.units import Units
from goldbench.tasks.base import Learning, Streaming, Task, answer_column, weights_of
from goldbench.tasks.chance import Answered
from goldbench.tasks.coverage import coverage_in_words
from goldbench.tasks.hooks import Breakdown, ItemScores, Measure
from goldbench.tasks.options import NA, NOMINAL
from goldbench.tasks.placeholders import refuse_placeholders
from goldbench.tasks.problem import Details, Problem
from goldbench.tasks.protected import NEEDS_ALL_ROWS, PROTECTED, Protected
from goldbench.tasks.regression import (  # noqa: F401 - each declares its metrics
    correlation,
    interval_metrics,
    median,
)
from goldbench.tasks.regression.bounds import LOWER, UPPER, bounds_of, with_bounds_found
from goldbench.tasks.regression.checks import doubts, stray_values
from goldbench.tasks.regression.metrics import (
    CATALOGUE,
    INTERVALS,
    NOMINAL_LEVEL,
    POINTS,
    Errors,
    Predicted,
)
from goldbench.tasks.regression.residuals import residual_curves

_FEW_CLASSES = 20
_FEWEST_FOR_R2 = 10
_ROWS_LOOKED_AT = 20_000
# MAE decides, since no interval of RMSE holds on skewed data.
_DEFAULTS = {
    POINTS: ("mae", "rmse", "r2", "mse", "median_ae", "mape"),
    NOMINAL_LEVEL: ("interval_score",),
    INTERVALS: ("coverage", "interval_width"),
}
_NAME_THE_ENDS = f"Name their ends with {keyword(LOWER.name)} and {keyword(UPPER.name)}"
_REMEDIES = {
    POINTS: f"Name them with {keyword('prediction')}.",
    INTERVALS: f"{_NAME_THE_ENDS}.",
    NOMINAL_LEVEL: f"{_NAME_THE_ENDS}, and their level with {keyword(NOMINAL.name, 0.9)}.",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Regression(Problem[Predicted]):
    """A checked problem of predicting a number for each row, with its residual curves."""

    protected: Protected | None = None

    def fit(self, metric: Metric) -> Metric:
        reasons = [rows.lacks(metric.needs) for rows in self.systems.values()]
        if all(reasons):
            raise InputError(
                f"{metric.name} cannot be measured: {reasons[0]}. {_REMEDIES[metric.needs]}"
            )
        return metric

    def safeguards(self, rows: Predicted, named: Sequence[Metric]) -> Sequence[Metric]:
        """Intervals can break while the predictions hold."""
        if rows.lacks(INTERVALS) or any(one.needs in (INTERVALS, NOMINAL_LEVEL) for one in named):
            return ()
        return _named("coverage" if rows.lacks(NOMINAL_LEVEL) else "interval_score")

    def breakdown(self, metrics: Sequence[Metric], options: Options) -> Breakdown | None:
        if self.protected is None:
            return None
        usual = [
            one
            for one in _named("mae", "bias", "rmse", "coverage")
            if not all(rows.lacks(one.needs) for rows in self.systems.values())
        ]
        shown = {one.name: one for one in (*(metrics if options.metrics else ()), *usual)}
        every = shown | {one.name: one for one in metrics}
        return self.protected.breakdown(
            "Errors of each protected group", [*every.values()], len(shown)
        )

    def conclusions(
        self, system: str, metrics: Sequence[Metric], measure: Measure
    ) -> Iterator[str]:
        if not (rows := self.systems[system]).lacks(INTERVALS):
            coverage = measure(system, *_named("coverage"))
            sizes = ("narrow, or misplaced", "wide")
            yield coverage_in_words(coverage, rows.nominal, "prediction intervals", sizes)

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        curves = []
        for name, rows in self.systems.items() if options.intervals else ():
            curves += residual_curves(name, rows, units, options.level) if rows.has_points else []
        return Details(curves)

    def suits_fold(self, metric: Metric, rows: Predicted) -> bool:
        # R² divides by the fold's own variance, which a few rows can make tiny.
        return metric.name != "r2" or len(rows) >= _FEWEST_FOR_R2

    def losses(self, rows: Predicted) -> Floats:
        return rows.misses

    def item_scores(self, rows: Predicted, metric: Metric | None) -> ItemScores:
        scores = super().item_scores(rows, metric)
        return scores._replace(name="mae") if scores.name == "loss" else scores

    def pairs(self, rows: Predicted) -> Answered:
        return Answered(rows.truth, rows.predicted)

    def describe(self, rows: Predicted, items: Ints) -> Mapping[str, Sequence[Any]]:
        predicted = rows.predicted if rows.has_points else None
        shown = {
            "truth": rows.truth,
            "prediction": predicted,
            "lower": rows.lower,
            "upper": rows.upper,
        }
        return {name: own[items].tolist() for name, own in shown.items() if own is not None}

    def arguments(self, rows: Predicted, needs: str) -> tuple[Any, Any]:
        return rows.truth, rows.predicted


def _named(*names: str) -> list[Metric]:
    return [*filter(None, map(CATALOGUE.find, names))]


def prepare(inputs: Inputs, options: Options) -> Regression:
    truth, weights = inputs.gold.columns["truth"].numbers(), weights_of(inputs.gold)
    nominal = options[NOMINAL]
    systems = {one.system: _rows(one, truth, weights, nominal) for one in inputs.systems}
    if nominal is not None and all(rows.lacks(INTERVALS) for rows in systems.values()):
        raise InputError(
            f"{keyword(NOMINAL.name)} is the level of prediction intervals, and there are none. "
            f"{_REMEDIES[INTERVALS]}"
        )
    met = [need for need in _DEFAULTS if not all(rows.lacks(need) for rows in systems.values())]
    deciding, *others = (name for need in met for name in _DEFAULTS[need])
    protected = Protected.of(inputs.gold, options.bins)
    return Regression(
        systems=systems,
        items=inputs.gold,
        # A summary shows the first two for each slice.
        defaults=[deciding, *sorted(others, key=lambda name: name != "coverage")],
        protected=protected,
        needs_all_rows=NEEDS_ALL_ROWS if protected else None,
    )


def _rows(
    system: Predictions, truth: Floats, weights: Floats | None, nominal: float | None
) -> Predicted:
    lower, upper = bounds_of(system)
    if lower is None or upper is None or "prediction" in system.columns:
        predicted = answer_column(system).numbers()
    else:
        predicted = lower / 2 + upper / 2
    return Predicted(
        truth=truth,
        predicted=predicted,
        has_points="prediction" in system.columns,
        lower=lower,
        upper=upper,
        nominal=nominal,
        weights=weights,
    )


def recognises(inputs: Inputs) -> bool:
    """Whether the truth suits regression: real numbers, or whole ones that act as quantities."""
    truth = inputs.gold.columns.get("truth")
    if truth is None or truth.kind not in ("integer", "real"):
        return False
    if any(system.probabilities for system in inputs.systems):
        return False
    bounded = any(one.columns.keys() & {LOWER.name, UPPER.name} for one in inputs.systems)
    if truth.kind == "real" or bounded:
        return True
    given = (system.columns.get("prediction") for system in inputs.systems)
    columns = [column for column in given if column is not None]
    answers = max(columns, key=lambda column: column.kind == "real", default=None)
    if inputs.systems and (answers is None or answers.kind not in ("integer", "real")):
        return False
    if len(truth) > _ROWS_LOOKED_AT:
        rows = np.arange(0, len(truth), len(truth) // _ROWS_LOOKED_AT)
        truth, answers = truth.take(rows), None if answers is None else answers.take(rows)
    names = truth.labels().names
    if len(names) <= 2:
        # Beside two classes, numbers from 0 to 1 are probabilities in the wrong place.
        if answers is None or answers.kind != "real" or answers.missing(numeric=True) is not None:
            return False
        return not (set(names) <= {"-1", "0", "1"} and np.abs(answers.numbers()).max() <= 1)
    gold = numbers_or_nan(truth)
    distinct = np.unique(gold[~np.isnan(gold)])
    if answers is None:
        return len(distinct) > _FEW_CLASSES and not _numbered_in_a_row(distinct, len(gold))
    return answers.kind == "real" or _near_misses(gold, numbers_or_nan(answers), distinct)


def _numbered_in_a_row(distinct: Floats, rows: int) -> bool:
    return distinct[0] in (0, 1) and distinct[-1] <= len(distinct) <= rows / 4


def _near_misses(gold: Floats, answers: Floats, distinct: Floats) -> bool:
    """Whether whole-number answers miss the gold as estimates of a quantity would.

    A classifier's wrong answers are other classes, and no nearer the gold than chance.
    """
    wrong = np.abs(gold - answers) > 0
    if len(distinct) <= _FEW_CLASSES:
        seldom_repeated = len(distinct) > len(gold) / 2
        sparse = distinct[-1] - distinct[0] > 3 * len(distinct)
        strangers = np.isin(answers, distinct, invert=True).mean() >= 0.5
        return bool(seldom_repeated and (strangers or (sparse and len(distinct) == len(gold))))
    if wrong.mean() < 0.5:
        return False
    near = np.median(np.abs(gold - answers)[wrong]) < 0.5 * np.nanstd(gold)
    return bool(near or np.isin(answers, distinct).mean() < 0.25)


REGRESSION = Task(
    name="regression",
    catalogue=CATALOGUE,
    prepare=prepare,
    recognises=recognises,
    roles=(
        replace(TRUTH, numeric=True),
        replace(PREDICTION, numeric=True),
        LOWER,
        UPPER,
        PROTECTED,
    ),
    further_answers=with_bounds_found,
    options=(NOMINAL, NA),
    checks=(refuse_placeholders, stray_values),
    doubts=doubts,
    learning=Learning(kind="numbers"),
    streaming=Streaming(),
    tally=Errors,
)

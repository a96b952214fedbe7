"""The task `regression`: how its inputs are prepared, and what it declares to the registry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import Inputs, numbers_or_nan
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.roles import PREDICTION, TRUTH
from goldbench.inference.resampling.units import Units
from goldbench.tasks.base import Learning, Streaming, Task, answer_column, weights_of
from goldbench.tasks.chance import Answered
from goldbench.tasks.hooks import ItemScores
from goldbench.tasks.options import NA, NOMINAL
from goldbench.tasks.placeholders import refuse_placeholders
from goldbench.tasks.problem import Details, Problem
from goldbench.tasks.regression import median  # noqa: F401 - it declares its metric
from goldbench.tasks.regression.checks import doubts, stray_values
from goldbench.tasks.regression.metrics import CATALOGUE, Errors, Predicted
from goldbench.tasks.regression.residuals import residual_curves
from goldbench.tasks.regression.roles import LOWER, UPPER

_FEW_CLASSES = 20
_FEWEST_FOR_R2 = 10
_ROWS_LOOKED_AT = 20_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Regression(Problem[Predicted]):
    """A checked problem of predicting a number for each row, with its residual curves."""

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        curves = []
        for name, rows in self.systems.items() if options.intervals else ():
            curves += residual_curves(name, rows, units, options.level)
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
        return {"truth": rows.truth[items].tolist(), "prediction": rows.predicted[items].tolist()}

    def arguments(self, rows: Predicted, needs: str) -> tuple[Any, Any]:
        return rows.truth, rows.predicted


def prepare(inputs: Inputs, options: Options) -> Regression:
    truth, weights = inputs.gold.columns["truth"].numbers(), weights_of(inputs.gold)
    systems = {
        one.system: Predicted(truth=truth, predicted=answer_column(one).numbers(), weights=weights)
        for one in inputs.systems
    }
    # MAE decides, since no interval of RMSE holds on skewed data.
    defaults = ("mae", "rmse", "r2", "mse", "median_ae", "mape")
    return Regression(systems=systems, items=inputs.gold, defaults=defaults)


def recognises(inputs: Inputs) -> bool:
    """Whether the truth suits regression: real numbers, or whole ones that act as quantities."""
    truth = inputs.gold.columns.get("truth")
    if truth is None or truth.kind not in ("integer", "real"):
        return False
    if any(system.probabilities for system in inputs.systems):
        return False
    if truth.kind == "real":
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
    roles=(replace(TRUTH, numeric=True), replace(PREDICTION, numeric=True), LOWER, UPPER),
    options=(NOMINAL, NA),
    checks=(refuse_placeholders, stray_values),
    doubts=doubts,
    learning=Learning(kind="numbers"),
    streaming=Streaming(),
    tally=Errors,
)

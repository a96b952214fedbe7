"""Metrics of predicted numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from goldbench.core.arrays import Floats, finite_or_nan, ratio
from goldbench.core.metric import HIGH, LOW, Form, Metric, Parameter, Textbook
from goldbench.core.rows import Rows
from goldbench.core.tally import Buckets, Counts, Tally
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.tasks.catalogue import Catalogue

CATALOGUE = Catalogue()

# What a metric can need of a system.
POINTS = Metric.needs
INTERVALS = "intervals"
NOMINAL_LEVEL = "intervals of a nominal level"


@dataclass(frozen=True, kw_only=True, eq=False)
class Predicted(Rows):
    """One system's numeric predictions, beside the true values."""

    truth: Floats
    predicted: Floats
    """Of a system that gives only intervals, their middles."""
    has_points: bool = True
    lower: Floats | None = None
    upper: Floats | None = None
    nominal: float | None = None
    """The share of the gold that the intervals claim to hold."""

    def lacks(self, need: str) -> str | None:
        if need == POINTS and not self.has_points:
            return "there are intervals, but no predictions"
        if need in (INTERVALS, NOMINAL_LEVEL) and self.lower is None:
            return "there are no prediction intervals"
        unstated = need == NOMINAL_LEVEL and self.nominal is None
        return "the nominal level of the intervals is not given" if unstated else None

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def misses(self) -> Floats:
        errors: Floats = self.predicted - self.truth
        return np.abs(errors, out=errors)


class Errors(Tally):
    """Cells: weight, then weighted sums of errors and of the gold less the frame's centre."""

    @classmethod
    def frame_for(cls, rows: Predicted, focus: Callable[..., Any] | None) -> float:
        """One of the gold values, so that a constant gold has a variance of exactly zero."""
        sample = rows.truth[:: max(1, len(rows) // 100)].copy()
        sample.sort()
        return sample.item(len(sample) // 2)

    @classmethod
    @np.errstate(all="ignore")
    def count(cls, rows: Predicted, buckets: Buckets, frame: float) -> Floats:
        given = () if rows.weights is None else (rows.weights,)
        buckets, (truth, miss, *weights) = buckets.arranged(rows.truth, rows.misses, *given)
        sums = (lambda term: buckets.sums(term * weights[0])) if weights else buckets.sums
        # One array serves each term in turn, so that it stays in the processor's cache.
        cells = [
            buckets.total_weight(weights[0] if weights else None, len(miss)),
            sums(term := miss * miss),
            sums(miss),
            sums(np.divide(miss, np.abs(truth, out=term), out=term)),
            sums(np.subtract(truth, frame, out=term)),
            sums(np.square(term, out=term)),
        ]
        return finite_or_nan(np.array(cells, order="F").T)

    def reframed(self, frame: float) -> Self:
        shift, sums = self.frame - frame, self.sums.copy()
        sums[..., 5] += shift * (2 * sums[..., 4] + shift * sums[..., 0])
        sums[..., 4] += shift * sums[..., 0]
        return type(self)(sums, frame)

    def _mean(self, cell: int) -> Floats:
        return ratio(self.sums[..., cell], self.sums[..., 0])

    @property
    def squared_error(self) -> Floats:
        return self._mean(1)

    @property
    def absolute_error(self) -> Floats:
        return self._mean(2)

    @property
    def relative_error(self) -> Floats:
        return self._mean(3)

    @property
    def gold_variance(self) -> Floats:
        return self._mean(5) - self._mean(4) ** 2


_error = partial(
    CATALOGUE.metric,
    Errors,
    best=LOW,
    range=(0, np.inf),
    interval=BootstrapT(),
    undefined="the errors are too large for floating point",
)


@_error(textbook=Textbook(outcomes=lambda rows: rows.misses))
def mae(e: Errors) -> Floats:
    """Mean absolute error."""
    return e.absolute_error


_SQUARE_AND_ROOT = (np.square, lambda mse: np.sqrt(np.maximum(mse, 0)))
_of_squares = partial(BootstrapT, gold=lambda rows: rows.sampled(2000).truth)


@_error(interval=_of_squares(power=2), textbook=Textbook(outcomes=lambda rows: rows.misses**2))
def mse(e: Errors) -> Floats:
    """Mean squared error."""
    return e.squared_error


@_error(
    interval=_of_squares(power=2, link=_SQUARE_AND_ROOT),
    tested_as=CATALOGUE.find("mse"),
)
def rmse(e: Errors) -> Floats:
    """Root of the mean squared error, in the units of the gold."""
    return np.sqrt(e.squared_error)


@_error(
    best=HIGH,
    range=(-np.inf, 1),
    tested_as=CATALOGUE.find("mse"),
    interval=_of_squares(
        link=(lambda r2: np.log1p(-r2), lambda log: -np.expm1(log)),
        mean_square=lambda e: e.squared_error,
    ),
    undefined="the gold is constant, or the errors are too large for floating point",
)
def r2(e: Errors) -> Floats:
    """Share of the gold's variance that is explained: 1 - MSE / variance. Its mean scores 0."""
    return 1 - ratio(e.squared_error, e.gold_variance)


@_error(
    undefined="a gold value is zero",
    textbook=Textbook(outcomes=lambda rows: rows.misses / abs(rows.truth)),
)
def mape(e: Errors) -> Floats:
    """Mean of |error| / |gold|, as a share: 0.05 is 5%."""
    return e.relative_error


@CATALOGUE.metric(Form.PER_UNIT, best="near 0")
def bias(rows: Predicted) -> Floats:
    """Mean of prediction minus gold: above 0 where predictions are too high."""
    return rows.predicted - rows.truth


@np.errstate(all="ignore")
def _squared_log_errors(rows: Predicted) -> Floats:
    errors = finite_or_nan(np.log1p(rows.predicted) - np.log1p(rows.truth))
    return np.column_stack([errors**2, np.ones(len(rows))])


@CATALOGUE.metric(
    Counts,
    focus=_squared_log_errors,
    best=LOW,
    range=(0, np.inf),
    interval=BootstrapT(power=2, link=_SQUARE_AND_ROOT),
    undefined="a gold value or a prediction is -1 or less",
)
def rmsle(counts: Counts) -> Floats:
    """Root of the mean squared error of log(1 + value), which weighs relative errors."""
    return np.sqrt(ratio(counts.sums[..., 0], counts.sums[..., 1]))


QUANTILE_LEVEL = Parameter("Q", 0, 1, example="0.9")


def pinball_loss(truth: Floats, quantile: Floats, level: float) -> Floats:
    """Each row's loss, which is least on average for the true quantile of this level."""
    short = truth - quantile
    return np.maximum(level * short, (level - 1) * short)


@CATALOGUE.metric(Form.PER_UNIT, best=LOW, range=(0, np.inf), parameter=QUANTILE_LEVEL)
def pinball(rows: Predicted, level: float) -> Floats:
    """Loss of the prediction as a Q-quantile: Q for each unit short, 1 - Q for each unit over."""
    return pinball_loss(rows.truth, rows.predicted, level)

"""Are predicted risks right on the whole, and worth acting on?"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from goldbench.core.arrays import Bools, Floats, ratio, reaches
from goldbench.core.errors import counted
from goldbench.core.findings import FindingType
from goldbench.core.metric import HIGH, Form, Metric, Parameter
from goldbench.core.result import Finding
from goldbench.core.tally import Buckets, Tally
from goldbench.inference import logistic
from goldbench.inference.intervals.dirichlet import Dirichlet
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.classification.rows import CATALOGUE, RISKS, Classified

RISKS_CERTAIN = FindingType(
    "risks-certain",
    "warning",
    "Risks of exactly 0 or 1 are left out of the calibration slope and intercept.",
    "oe_ratio, brier and ece count every row. To fit on them too, give risks that are not "
    "rounded, or clip them yourself.",
)


def risks_of(rows: Classified) -> Floats:
    """Each row's predicted probability of the positive class, for rows known to have scores."""
    assert rows.score is not None
    return rows.score


def logits(rows: Classified) -> tuple[Floats, Bools]:
    """The logit of each risk, with 0 for a risk of exactly 0 or 1, and which rows have one."""
    risks = risks_of(rows)
    uncertain = (risks > 0) & (risks < 1)
    return scipy.special.logit(np.where(uncertain, risks, 0.5)), uncertain


class Line(NamedTuple):
    """A logistic recalibration line: the log-odds are `level + slope * (logit - centre)`."""

    level: float
    slope: float
    centre: float


class Recalibration(Tally):
    """Cells: the score and the information of a logistic fit, then the rows that it leaves out.

    The frame is the fit to all rows. A replicate is one Newton step from there.
    """

    fitted = True
    frame: Line

    @classmethod
    def frame_for(cls, rows: Classified, focus: Callable[[], bool] | None) -> Line:
        """The focus says whether the slope is free, or held at 1."""
        x, kept = logits(rows)
        x, outcome, weights = x[kept], rows.is_positive[kept], weights_or_ones(rows)[kept]
        if not (focus and focus()):
            found = logistic.fit(np.ones((1, len(x))), outcome, weights, x)
            return Line(math.nan if found is None else found[0], 1.0, 0.0)
        if len(x) and np.ptp(x) > 0:
            centre, spread = float(x.mean()), float(x.std())
            design = np.stack([np.ones(len(x)), (x - centre) / spread])
            if (found := logistic.fit(design, outcome, weights)) is not None:
                return Line(found[0], found[1] / spread, centre)
        return Line(math.nan, math.nan, 0.0)

    @classmethod
    def count(cls, rows: Classified, buckets: Buckets, frame: Line) -> Floats:
        x, kept = logits(rows)
        x -= frame.centre
        chance, weights = (
            scipy.special.expit(frame.level + frame.slope * x),
            weights_or_ones(rows) * kept,
        )
        miss, variance = weights * (rows.is_positive - chance), weights * chance * (1 - chance)
        refuted = ~kept & (rows.score != rows.is_positive)
        terms = (miss, miss * x, variance, variance * x, variance * x * x, ~kept, refuted)
        return np.stack([buckets.sums(np.asarray(term, np.float64)) for term in terms], axis=-1)

    def merges_with(self, other: Tally) -> bool:
        return other.frame is self.frame


_fitted = partial(CATALOGUE.metric, Recalibration, needs=RISKS, interval=BootstrapT())


@_fitted(
    best="near 1",
    focus=lambda: True,
    undefined="the risks are all alike, or part the classes perfectly, so no line fits",
)
def calibration_slope(r: Recalibration) -> Floats:
    """Slope of a logistic fit on the logit of the risk. Below 1, the risks are too extreme."""
    level, tilt, total_weight, mean, square = np.moveaxis(r.sums[..., :5], -1, 0)
    return r.frame.slope + ratio(
        total_weight * tilt - mean * level, total_weight * square - mean * mean
    )


@_fitted(
    best="near 0",
    focus=lambda: False,
    undefined="the rows with a risk between 0 and 1 do not hold both classes",
)
def calibration_intercept(r: Recalibration) -> Floats:
    """Intercept of that fit with the slope held at 1. Below 0, the risks are too high."""
    return r.frame.level + ratio(r.sums[..., 0], r.sums[..., 2])


def certain_risks(system: str, total: Recalibration, metrics: list[Metric]) -> list[Finding]:
    """Warns of risks of exactly 0 or 1, which have no logit so calibration fits leave them out."""
    certain, refuted = map(round, total.sums[5:])
    if not certain:
        return []
    names = [metric.name for metric in metrics if metric.form is Recalibration]
    wrong = f", and {refuted:,} of them proved wrong" * bool(refuted)
    return [
        RISKS_CERTAIN.doubt(
            f"{system} gives a risk of exactly 0 or 1 in {counted(certain, 'row')}{wrong}. Such a "
            "risk has no logit, so the calibration slope, intercept and smooth curve leave those "
            "rows out.",
            evidence={"system": system, "rows": certain, "wrong": refuted},
            note=f"without {counted(certain, 'row')} whose risk is exactly 0 or 1",
            estimates=[(system, name) for name in names],
        )
    ]


class Events(Tally):
    """Cells: the positives observed, and those expected."""

    @classmethod
    def count(cls, rows: Classified, buckets: Buckets, frame: Any) -> Floats:
        weights = weights_or_ones(rows)
        terms = (weights * rows.is_positive, weights * risks_of(rows))
        return np.stack([buckets.sums(term) for term in terms], axis=-1)

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats:
        observed = rng.standard_exponential(draws) * (rng.permutation(draws) % 2)
        return np.stack([observed, np.zeros(draws)], axis=-1)

    def pseudo_scale(self, rows: Classified) -> float:
        return float(rows.relative_weights(rows.is_positive, 2)[0, 1])


@CATALOGUE.metric(
    Events,
    best="near 1",
    range=(0, np.inf),
    needs=RISKS,
    interval=Dirichlet(pseudo_observations=1),
    undefined="every risk is 0",
)
def oe_ratio(e: Events) -> Floats:
    """Positives observed over positives expected. Below 1, the risks are too high."""
    return ratio(e.sums[..., 0], e.sums[..., 1])


def worth_of_treating(rows: Classified, threshold: float) -> Floats:
    """Each row's net benefit if treated: 1 for a positive, minus the threshold's odds otherwise."""
    return np.where(rows.is_positive, 1.0, -threshold / (1 - threshold))


@CATALOGUE.metric(
    Form.PER_UNIT,
    best=HIGH,
    range=(-np.inf, 1),
    needs=RISKS,
    interval=Dirichlet(pseudo_observations=1),
    parameter=Parameter("T", 0, 0.999, example="0.2"),
)
def net_benefit(rows: Classified, threshold: float) -> Floats:
    """(TP - FP × T / (1 - T)) / rows, when a risk of T or more is treated (Vickers and Elkin)."""
    return reaches(risks_of(rows), threshold) * worth_of_treating(rows, threshold)


def within_its_ends(metric: Metric) -> Metric:
    """Gives a net benefit the range that its threshold allows.

    A net benefit's prior needs them: the next row treated may be a negative.
    """
    if (threshold := metric.argument) is None:
        return metric
    return replace(metric, range=(-threshold / (1 - threshold), 1))


def over_treating_all(metric: Metric) -> Metric:
    """A net benefit, less that of treating everyone. Only the rows that it spares differ."""
    threshold = metric.argument
    assert threshold is not None
    return replace(
        metric,
        name=f"{metric.name} over treating all",
        range=(-1, -metric.range[0]),
        function=lambda rows: metric.function(rows) - worth_of_treating(rows, threshold),
    )


def net_benefits(metrics: list[Metric]) -> list[Metric]:
    """Those of the metrics that are a net benefit at some risk threshold."""
    return [one for one in metrics if one.needs == RISKS and one.argument is not None]

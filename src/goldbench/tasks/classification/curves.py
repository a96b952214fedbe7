"""Curves of a score as its threshold moves, thinned for drawing, with pointwise bands."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.result import Axis, Curve, Drawing
from goldbench.core.tally import Tally
from goldbench.inference.distribution import critical_value
from goldbench.inference.intervals import wilson
from goldbench.inference.resampling.few_units import widening
from goldbench.inference.resampling.samples import tally_rows
from goldbench.inference.resampling.units import Units
from goldbench.tasks.classification.probability_metrics import DEFAULT_BINS, Calibration
from goldbench.tasks.classification.rows import Classified

_POINTS = 200
_HULL_POINTS = 4096
_DIGITS = 6
_SHARED_RATES = np.linspace(0.01, 0.99, 50)
_CALLED = Axis("Share of rows, from the highest score down", "percent")
DRAWINGS = {
    "roc": Drawing(
        "ROC curve",
        "Nearer the top left is better; the diagonal is guessing.",
        Axis("False-positive rate", "unit"),
        Axis("True-positive rate", "unit"),
        diagonal=True,
    ),
    "roc_hull": Drawing("Convex hull", "The thin line is the convex hull.", joins="roc"),
    "precision_recall": Drawing(
        "Precision and recall",
        "Nearer the top right is better: it shows what finding more positives costs in precision.",
        Axis("Recall", "unit"),
        Axis("Precision", "unit"),
        "steps-before",
    ),
    "calibration": Drawing(
        "Calibration",
        "On the diagonal, probabilities mean what they say; below it, they are too high.",
        Axis("Stated probability", "unit"),
        Axis("Observed rate", "unit"),
        "points",
        diagonal=True,
        order=1,
    ),
    "gain": Drawing(
        "Cumulative gain",
        "The share of positives found by taking the top rows; the diagonal is picking at random.",
        _CALLED,
        Axis("Share of positives found", "unit"),
        diagonal=True,
        order=2,
    ),
    "lift": Drawing(
        "Lift",
        "How many times richer in positives the top rows are than rows picked at random.",
        _CALLED,
        Axis("Lift", "from-zero"),
        level=1,
        order=2,
    ),
    "ks": Drawing(
        "Kolmogorov-Smirnov",
        "The peak is the K-S statistic, at the threshold that best parts the classes.",
        Axis("Threshold"),
        Axis("True- minus false-positive rate", "from-zero"),
        order=2,
    ),
}


@dataclass(frozen=True)
class Band:
    """Wilson intervals at a level, with the counts discounted for groups and weights."""

    z: float
    units: Units

    @classmethod
    def at(cls, level: float, units: Units) -> "Band":
        return cls(critical_value(level) * widening(units), units)

    def around(self, share: Floats, trials: Floats | float) -> tuple[Floats, Floats]:
        share, trials = np.clip(share, 0, 1), np.maximum(trials, 1e-9)
        low, high = wilson.bound(share, trials, -self.z), wilson.bound(share, trials, self.z)
        return np.clip(low, 0, share), np.clip(high, share, 1)

    def design_effect(self, values: Floats, chosen: Floats) -> float:
        """How much groups inflate the variance of a mean of `values` over the chosen rows."""
        groups, weights = self.units.groups, self.units.weights
        if groups is None:
            return 1.0
        weights = chosen if weights is None else chosen * weights
        influence = weights * (values - weights @ values / weights.sum())
        if not influence.any():
            return self.units.design_effect
        return max(
            1.0, float(np.square(np.bincount(groups, influence)).sum() / (influence @ influence))
        )


@dataclass(frozen=True, eq=False)
class Sweep:
    """A system's rates at a selection of thresholds, from calling nothing to calling all."""

    rows: Classified
    band: Band
    points: int = _POINTS

    @cached_property
    def thresholds(self) -> Floats:
        return np.concatenate([[np.inf], self.rows.ranked.distinct(self.points)])

    @cached_property
    def tpr(self) -> Floats:
        side = self.rows.ranked.positives
        return side.at_least(self.thresholds) / side.total

    @cached_property
    def fpr(self) -> Floats:
        side = self.rows.ranked.negatives
        return side.at_least(self.thresholds) / side.total

    @cached_property
    def prevalence(self) -> float:
        positives, negatives = self.rows.ranked.positives.total, self.rows.ranked.negatives.total
        return self.rows.prevalence or positives / (positives + negatives)

    @cached_property
    def trials(self) -> tuple[float, float]:
        """How many independent positives and negatives the rows are worth."""
        rows, counts = self.rows, []
        for side, member in ((rows.ranked.positives, True), (rows.ranked.negatives, False)):
            design_effect = 1.0
            if self.band.units.groups is not None and rows.score is not None:
                place = np.searchsorted(self.thresholds[::-1], rows.score).astype(np.float64)
                design_effect = self.band.design_effect(place, (rows.is_positive == member) * 1.0)
            counts.append(side.effective / design_effect)
        return counts[0], counts[1]

    @cached_property
    def tpr_band(self) -> tuple[Floats, Floats]:
        return self.band.around(self.tpr, self.trials[0])

    @cached_property
    def fpr_band(self) -> tuple[Floats, Floats]:
        return self.band.around(self.fpr, self.trials[1])

    @cached_property
    def roc_band(self) -> tuple[Floats, Floats]:
        """At a given false-positive rate, the threshold that gives it is uncertain too."""
        left, right = (np.interp(x, self.fpr, self.tpr) - self.tpr for x in self.fpr_band)
        down, up = (y - self.tpr for y in self.tpr_band)
        low, high = self.tpr - np.hypot(down, left), self.tpr + np.hypot(up, right)
        return np.maximum(low, 0), np.minimum(high, 1)

    @cached_property
    def on_shared_rates(self) -> list[Floats]:
        """The ROC curve and its band, at the false-positive rates where systems are compared."""
        return [np.interp(_SHARED_RATES, self.fpr, y) for y in (self.tpr, *self.roc_band)]


def curve(
    kind: str,
    system: str,
    points: tuple[Floats, Floats],
    band: tuple[Floats, Floats] | None = None,
    label: str | None = None,
) -> Curve:
    low, high = (None, None) if band is None else (side.round(_DIGITS).tolist() for side in band)
    x, y = (values.tolist() for values in points)
    return Curve(
        kind=kind, system=system, class_=label, x=x, y=y, low=low, high=high, drawing=DRAWINGS[kind]
    )


def roc_and_precision_recall(system: str, s: Sweep, label: str | None = None) -> list[Curve]:
    """A system's ROC and precision-recall curves, with pointwise confidence bands."""
    found, alarms = s.prevalence * s.tpr[1:], (1 - s.prevalence) * s.fpr[1:]
    precision = found / (found + alarms)
    # The odds of precision are a ratio of two rates, whose errors add on the log scale.
    with np.errstate(divide="ignore", invalid="ignore"):
        moves = [
            np.nan_to_num(np.log(ratio(bound[1:], rate[1:])), nan=np.inf, posinf=np.inf)
            for rate, band in ((s.tpr, s.tpr_band), (s.fpr, s.fpr_band))
            for bound in band
        ]
        odds = np.log(found) - np.log(alarms)
        low, high = odds - np.hypot(moves[0], moves[3]), odds + np.hypot(moves[1], moves[2])
        scale = np.log(s.prevalence / (1 - s.prevalence))
        corner = [
            scale + np.log(s.tpr_band[side][1:]) - np.log(s.fpr_band[1 - side][1:])
            for side in (0, 1)
        ]
    low, high = (
        1 / (1 + np.exp(-np.clip(np.where(np.isfinite(odds), own, extreme), -50, 50)))
        for own, extreme in zip((low, high), corner, strict=True)
    )
    return [
        curve("roc", system, (s.fpr, s.tpr), s.roc_band, label),
        curve("precision_recall", system, (s.tpr[1:], precision), (low, high), label),
    ]


def threshold_curves(system: str, s: Sweep) -> list[Curve]:
    """The ROC, precision-recall, ROC convex hull, gain, lift and Kolmogorov-Smirnov curves."""
    share = s.prevalence * s.tpr + (1 - s.prevalence) * s.fpr
    ks = s.tpr - s.fpr
    (tpr_low, tpr_high), (fpr_low, fpr_high) = s.tpr_band, s.fpr_band
    ks_low = ks - np.hypot(s.tpr - tpr_low, fpr_high - s.fpr)
    ks_high = ks + np.hypot(tpr_high - s.tpr, s.fpr - fpr_low)
    lift, lift_low, lift_high = (
        np.minimum(y[1:] / share[1:], 1 / s.prevalence) for y in (s.tpr, tpr_low, tpr_high)
    )
    return [
        *roc_and_precision_recall(system, s),
        curve("roc_hull", system, _hull(Sweep(s.rows, s.band, _HULL_POINTS))),
        curve("gain", system, (share, s.tpr), s.tpr_band),
        curve("lift", system, (share[1:], lift), (lift_low, lift_high)),
        curve("ks", system, (s.thresholds[1:], ks[1:]), (ks_low[1:], ks_high[1:])),
    ]


def _hull(s: Sweep) -> tuple[Floats, Floats]:
    """The ROC convex hull: drops every point on or below its neighbours' chord, until none is."""
    x, y = s.fpr, s.tpr
    while True:
        dx, dy = np.diff(x), np.diff(y)
        keep = np.concatenate([[True], dy[:-1] * dx[1:] > dy[1:] * dx[:-1] + 1e-15, [True]])
        if keep.all():
            return x, y
        x, y = x[keep], y[keep]


def calibration(system: str, rows: Classified, band: Band) -> Curve:
    """The reliability diagram: observed rate against mean probability by bin, with a band."""
    grouped = band.units.groups is not None
    tally: Tally
    if grouped or rows.score is None:
        tally = tally_rows(Calibration, rows, DEFAULT_BINS, band.units if grouped else None)
    else:
        tally = Calibration.of_sorted(rows.ranked, DEFAULT_BINS)
    weight, stated, observed = tally.sums.sum(axis=0)
    used = weight > 0
    rate = observed[used] / weight[used]
    trials = weight[used] / weight.sum() * band.units.effective_rows
    if grouped:
        influence = (tally.sums[:, 2, used] - rate * tally.sums[:, 0, used]) / weight[used]
        seen = ratio(rate * (1 - rate), np.square(influence).sum(axis=0))
        trials = np.where(
            np.isnan(seen), trials / band.units.design_effect, np.minimum(seen, trials)
        )
    points = (stated[used] / weight[used], rate)
    return curve("calibration", system, points, band.around(rate, trials))


def crossing(a: Sweep, b: Sweep) -> tuple[float, float] | None:
    """Where two ROC curves cross: false-positive rates at which `a`, and `b`, leads beyond chance.

    None unless each leads somewhere.
    """
    grid, (ya, la, ha), (yb, lb, hb) = _SHARED_RATES, a.on_shared_rates, b.on_shared_rates
    a_leads = ya - yb - np.maximum(np.hypot(ya - la, hb - yb), 0.02)
    b_leads = yb - ya - np.maximum(np.hypot(yb - lb, ha - ya), 0.02)
    if a_leads.max() <= 0 or b_leads.max() <= 0:
        return None
    return float(grid[a_leads.argmax()]), float(grid[b_leads.argmax()])

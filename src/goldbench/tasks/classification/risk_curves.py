"""The smooth calibration curve and the decision curve, for the reports that ask about risks."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import scipy

from goldbench.core.arrays import Floats
from goldbench.core.inputs import sample_rows
from goldbench.core.metric import Metric
from goldbench.core.result import Axis, Curve, Drawing
from goldbench.core.tally import Buckets, Tally
from goldbench.inference import logistic
from goldbench.inference.resampling import jackknife
from goldbench.inference.resampling.samples import tally_rows
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.classification.curves import Band
from goldbench.tasks.classification.risk_metrics import logits, net_benefits, risks_of
from goldbench.tasks.classification.rows import RISKS, Classified

_POINTS = 60
_MOST_FITTED = 200_000
_KNOTS = {
    0: (0.1, 0.9),
    20: (0.1, 0.5, 0.9),
    60: (0.05, 0.35, 0.65, 0.95),
    300: (0.05, 0.275, 0.5, 0.725, 0.95),
}
"""Harrell's quantiles, by the least number of rows in the rarer class."""
SMOOTH = Drawing(
    "Smooth calibration",
    "A spline of the outcome on the risk. Below the diagonal, the risks are too high.",
    Axis("Stated risk", "from-zero"),
    Axis("Observed rate", "from-zero"),
    diagonal=True,
    order=-1,
)
DECISION = Drawing(
    "Decision curve",
    "A model is worth using at the thresholds where it lies above treating all and treating none.",
    Axis("Risk at which one would treat", "from-zero"),
    Axis("Net benefit"),
    order=-1,
)


def risk_curves(
    systems: Mapping[str, Classified], metrics: Sequence[Metric], band: Band
) -> Iterator[Curve]:
    """Smooth calibration curves and decision curves, where the requested metrics call for them."""
    asked = [metric for metric in metrics if metric.needs == RISKS]
    drawn = {s: rows for s, rows in systems.items() if not rows.lacks(RISKS)}
    thresholds = [metric.argument or 0 for metric in net_benefits(asked)]
    if len(thresholds) < len(asked):
        yield from filter(None, (_smooth(name, rows, band) for name, rows in drawn.items()))
    if thresholds and drawn:
        yield from _decisions(drawn, max(thresholds), band)


def _smooth(system: str, rows: Classified, band: Band) -> Curve | None:
    """A calibration curve from a logistic fit on a restricted cubic spline of the logit.

    The band is the sandwich estimate's, so it allows for weights and groups.
    """
    at = sample_rows(len(rows), _MOST_FITTED)
    x, kept = logits(rows.take(at))
    at, x = at[kept], x[kept]
    if not (len(x) and np.ptp(x) > 0):
        return None
    outcome, weights = rows.is_positive[at], weights_or_ones(rows)[at]
    rarer = min(outcome.sum(), (~outcome).sum())
    knots = np.unique(np.quantile(x, _KNOTS[max(least for least in _KNOTS if least <= rarer)]))
    grid = np.unique(np.quantile(x, np.linspace(0.005, 0.995, _POINTS)))
    design, shown = (
        logistic.restricted_cubic_spline((v - x.mean()) / x.std(), (knots - x.mean()) / x.std())
        for v in (x, grid)
    )
    if (coefficients := logistic.fit(design, outcome, weights)) is None:
        return None
    chance = scipy.special.expit(coefficients @ design)
    scores = design * weights * (outcome - chance)
    if (groups := band.units.groups) is not None:
        scores = np.stack([np.bincount(groups[at], own) for own in scores])
    bread = np.linalg.solve((design * weights * chance * (1 - chance)) @ design.T, shown)
    error = band.z * np.sqrt(np.einsum("ip,ij,jp->p", bread, scores @ scores.T, bread))
    line = coefficients @ shown
    return _curve(
        "calibration_smooth",
        system,
        SMOOTH,
        *scipy.special.expit([grid, line, line - error, line + error]),
    )


class _Treated(Tally):
    """Cells: the negatives and the positives whose risk reaches each threshold of the frame."""

    @classmethod
    def count(cls, rows: Classified, buckets: Buckets, frame: Floats) -> Floats:
        step = np.searchsorted(frame, risks_of(rows), "right") - 1
        cells = buckets.cells(step + len(frame) * rows.is_positive, 2 * len(frame), rows.weights)
        return np.cumsum(cells.reshape(-1, 2, len(frame))[..., ::-1], axis=-1)[..., ::-1]

    @property
    def net_benefit(self) -> Floats:
        negatives, positives = np.moveaxis(self.sums, -2, 0)
        everyone = negatives[..., :1] + positives[..., :1]
        return np.asarray((positives - negatives * self.frame / (1 - self.frame)) / everyone)


def _decisions(systems: Mapping[str, Classified], highest: float, band: Band) -> Iterator[Curve]:
    first = next(iter(systems.values()))
    prevalence = float(np.average(first.is_positive, weights=first.weights))
    end = min(0.99, max(2.5 * highest, 3 * prevalence, 1e-4))
    step = 10 ** np.floor(np.log10(end / 20))
    grid = (np.arange(int(end / step + 1e-9) + 1) * step).round(12)
    # Far below zero there is nothing to learn, and the scale would hide the rest.
    floor = -prevalence / 4
    for system, rows in systems.items():
        buckets = tally_rows(_Treated, rows, grid, band.units)
        total = _Treated(buckets.sums.sum(axis=0), grid)
        with np.errstate(all="ignore"):
            influence = jackknife.influence(total.holding(total.sums - buckets.sums).net_benefit)
        y, error = total.net_benefit, band.z * np.linalg.norm(influence, axis=0)
        ends = np.clip([y - error, y + error], floor, 1)
        shown = y >= floor
        yield _curve("decision", system, DECISION, grid[shown], y[shown], *ends[:, shown])
    everyone = prevalence - (1 - prevalence) * grid / (1 - grid)
    yield _curve(
        "decision", "treat all", DECISION, grid[everyone >= floor], everyone[everyone >= floor]
    )
    yield _curve("decision", "treat none", DECISION, grid[[0, -1]], np.zeros(2))


def _curve(kind: str, system: str, drawing: Drawing, x: Floats, y: Floats, *band: Floats) -> Curve:
    low, high = (side.tolist() for side in band) if band else (None, None)
    return Curve(
        kind=kind, system=system, x=x.tolist(), y=y.tolist(), low=low, high=high, drawing=drawing
    )

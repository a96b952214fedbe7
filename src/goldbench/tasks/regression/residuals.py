"""Residuals against the prediction, thinned for drawing."""

import numpy as np
import scipy

from goldbench.core.arrays import ratio
from goldbench.core.result import Axis, Curve, Drawing
from goldbench.inference.resampling.units import Units
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.regression.metrics import Predicted

_POINTS = 500
_MOST_ROWS = 100_000
_MOST_BINS = 20
_ROWS_PER_BIN = 15
RESIDUALS = Drawing(
    "Residuals",
    "Errors should lie evenly around zero: a bend is bias, a fan is uneven noise.",
    Axis("Prediction"),
    Axis("Gold minus prediction"),
    "cloud",
    level=0,
)
MEAN = Drawing("Mean residual", "The line is their mean, with its {interval}.", joins="residuals")


def residual_curves(system: str, rows: Predicted, units: Units, level: float) -> list[Curve]:
    """A sample of the points (gold minus prediction), and their mean in bins with a band."""
    rng = units.rng(6)
    kept = np.arange(len(rows)) if len(rows) <= _MOST_ROWS else None
    if kept is None:
        kept = np.linspace(0, len(rows), _MOST_ROWS, endpoint=False).astype(np.intp)
        kept += rng.integers(len(rows) // _MOST_ROWS, size=_MOST_ROWS)
    rows = rows.take(kept)
    x, y, weights = rows.predicted, rows.truth - rows.predicted, weights_or_ones(rows)
    shown = np.sort(rng.permutation(len(x))[:_POINTS])
    points = Curve(
        kind="residuals", system=system, x=x[shown].tolist(), y=y[shown].tolist(), drawing=RESIDUALS
    )
    bins = min(_MOST_BINS, len(x) // _ROWS_PER_BIN)
    if bins < 2:
        return [points]
    cell = np.searchsorted(np.sort(x)[np.arange(1, bins) * len(x) // bins], x, "right")
    total_weight = np.bincount(cell, weights, bins)
    centre, mean = (ratio(np.bincount(cell, weights * v, bins), total_weight) for v in (x, y))
    influence, owner = weights * (y - mean[cell]), cell
    if units.groups is not None:
        pairs, pair = np.unique(
            units.groups[kept].astype(np.intp) * bins + cell, return_inverse=True
        )
        influence, owner = np.bincount(pair, influence).astype(np.float64), pairs % bins
    count = np.bincount(owner, minlength=bins)
    used = count > 1
    with np.errstate(all="ignore"):
        error = (
            np.sqrt(np.bincount(owner, influence * influence, bins) * count / (count - 1))
            / total_weight
        )
        half_width = scipy.special.stdtrit(count - 1, 0.5 + level / 2) * error
    trend = Curve(
        kind="residual_trend",
        system=system,
        x=centre[used].tolist(),
        y=mean[used].tolist(),
        low=(mean - half_width)[used].tolist(),
        high=(mean + half_width)[used].tolist(),
        drawing=MEAN,
    )
    return [points, trend]

"""Metrics of prediction intervals."""

from functools import partial

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.metric import HIGH, LOW, Form
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.tasks.regression.metrics import CATALOGUE, INTERVALS, NOMINAL_LEVEL, Predicted

_of_intervals = partial(
    CATALOGUE.metric, Form.PER_UNIT, needs=INTERVALS, best=LOW, range=(0, np.inf)
)


def _ends(rows: Predicted) -> tuple[Floats, Floats]:
    assert rows.lower is not None and rows.upper is not None
    return rows.lower, rows.upper


@_of_intervals(best=HIGH, range=(0, 1))
def coverage(rows: Predicted) -> Floats:
    """Share of gold values inside their prediction interval, ends included. Width buys it."""
    lower, upper = _ends(rows)
    return np.asarray((lower <= rows.truth) & (rows.truth <= upper), dtype=np.float64)


@_of_intervals()
def interval_width(rows: Predicted) -> Floats:
    """Mean width of the prediction intervals."""
    lower, upper = _ends(rows)
    return np.abs(upper - lower)


# A sample may hold no miss, and one miss costs many widths.
@_of_intervals(needs=NOMINAL_LEVEL, interval=BootstrapT(unseen_loss=lambda mean: 4 * mean))
def interval_score(rows: Predicted) -> Floats:
    """Winkler's score: the width, plus 2 / (1 - nominal) for each unit that the gold is outside."""
    assert rows.nominal is not None
    lower, upper = np.sort(_ends(rows), axis=0)
    outside = np.maximum(lower - rows.truth, 0) + np.maximum(rows.truth - upper, 0)
    return np.asarray(upper - lower + 2 / (1 - rows.nominal) * outside)

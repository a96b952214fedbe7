"""Metrics of forecasts. Those of regression apply too."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from goldbench.core.arrays import Floats, Ints, ratio
from goldbench.core.metric import LOW, Form, Parameter
from goldbench.core.tally import Counts
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.regression.metrics import POINTS, QUANTILE_LEVEL, Predicted, pinball_loss
from goldbench.tasks.regression.task import REGRESSION

CATALOGUE = Catalogue()
for _metric in REGRESSION.catalogue:
    if _metric.needs == POINTS:
        CATALOGUE.add(_metric)

HISTORY, QUANTILES = "history", "quantiles"


@dataclass(frozen=True, kw_only=True, eq=False)
class Forecasts(Predicted):
    """One system's point and quantile forecasts, with the actual values and each series' scale."""

    series: Ints
    scale: Floats | None = None
    """The mean size of a change over one season, in the history before the row's cutoff."""
    squared_scale: Floats | None = None
    quantiles: Floats | None = None
    """(rows, levels)."""
    levels: tuple[float, ...] = ()
    is_naive: bool = False

    def lacks(self, need: str) -> str | None:
        if need == HISTORY and self.scale is None:
            return "there is no history to scale by"
        return "the baseline has no quantiles" if need == QUANTILES and self.is_naive else None

    def has(self, level: float) -> bool:
        return round(level, 9) in self.levels

    def quantile(self, level: float) -> Floats:
        """A system that gives only one number to a row is taken to mean it as this quantile."""
        if self.quantiles is not None and self.has(level):
            return self.quantiles[:, self.levels.index(round(level, 9))]
        return self.predicted if level == 0.5 or not self.levels else self.predicted * np.nan


def _over_series(rows: Forecasts, losses: Floats, *, root: bool = False) -> Floats:
    """Pseudo-values of the mean over series of each one's mean loss, or of its root.

    A row whose loss is undefined is left out. A series weighs as much as its rows do on average.
    """
    kept, weights = np.isfinite(losses), weights_or_ones(rows)
    if not kept.any():
        return np.full(len(rows), np.nan)
    series, losses, weights = rows.series[kept], losses[kept], weights[kept]
    mean = ratio(np.bincount(series, weights * losses), np.bincount(series, weights))[series]
    if root:
        losses = np.sqrt(mean) + np.nan_to_num(ratio(losses - mean, 2 * np.sqrt(mean)))
    share = 1 / np.bincount(series)[series]
    total = weights @ share
    value = (weights * share) @ losses / total
    values = np.full(len(rows), value)
    values[kept] += (losses - value) * share * weights_or_ones(rows).sum() / total
    return values


_loss = partial(CATALOGUE.metric, best=LOW, range=(0, np.inf), interval=BootstrapT())
_scaled = _loss(
    Form.PSEUDO_VALUES,
    needs=HISTORY,
    undefined="the history is constant, or no longer than a season, so it gives no scale",
)


@_scaled
def mase(rows: Forecasts) -> Floats:
    """Mean absolute error over that of the seasonal naive forecast on the history, by series."""
    assert rows.scale is not None
    return _over_series(rows, ratio(rows.misses, rows.scale))


@_scaled
def rmsse(rows: Forecasts) -> Floats:
    """As `mase`, for squared errors, with the root taken in each series."""
    assert rows.squared_scale is not None
    return _over_series(rows, ratio(rows.misses**2, rows.squared_scale), root=True)


# An unseen error halfway to 2 would swamp the few percent that good forecasts make.
@_loss(
    Form.PSEUDO_VALUES,
    range=(0, 2),
    interval=BootstrapT(unseen_loss=lambda mean: min(2.0, 4 * mean)),
)
def smape(rows: Forecasts) -> Floats:
    """Mean over series of 2 |error| / (|actual| + |forecast|), from 0 to 2. 0/0 counts as 0."""
    size = np.abs(rows.truth) + np.abs(rows.predicted)
    return _over_series(rows, np.nan_to_num(ratio(2 * rows.misses, size)))


def _sizes(rows: Forecasts) -> Floats:
    return np.column_stack([rows.misses, np.abs(rows.truth)])


@_loss(Counts, focus=_sizes, undefined="every actual value is zero")
def wape(counts: Counts) -> Floats:
    """Sum of |error| over sum of |actual|, of all series together."""
    return ratio(counts.sums[..., 0], counts.sums[..., 1])


_of_quantiles = partial(
    CATALOGUE.metric,
    Form.PER_UNIT,
    needs=QUANTILES,
    parameter=QUANTILE_LEVEL,
    undefined="the system does not forecast that quantile",
)


@_of_quantiles(best=LOW, range=(0, np.inf))
def pinball(rows: Forecasts, level: float) -> Floats:
    """Loss of the Q-quantile: Q for each unit that it is short, 1 - Q for each that it is over."""
    return pinball_loss(rows.truth, rows.quantile(level), level)


@_of_quantiles(best="neither", range=(0, 1))
def quantile_coverage(rows: Forecasts, level: float) -> Floats:
    """Share of actual values at or below the Q-quantile. It should be Q."""
    return np.heaviside(rows.quantile(level) - rows.truth, 1.0)


def ends_of(percent: float) -> tuple[float, float]:
    """The quantile levels that bound a central prediction interval: 80 gives 0.1 and 0.9."""
    return 0.5 - percent / 200, 0.5 + percent / 200


@_of_quantiles(
    best="neither",
    range=(0, 1),
    parameter=Parameter("LEVEL", 1, 99.999, example="80"),
    undefined="the system does not forecast that interval",
)
def coverage(rows: Forecasts, percent: float) -> Floats:
    """Share of actual values inside the central interval of LEVEL percent, ends included."""
    low, high = (rows.quantile(q) if rows.has(q) else np.nan for q in ends_of(percent))
    return np.heaviside(rows.truth - low, 1.0) * np.heaviside(high - rows.truth, 1.0)

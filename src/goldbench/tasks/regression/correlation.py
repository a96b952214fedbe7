"""Linear and rank correlation between the predictions and the gold."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from goldbench.core.arrays import Floats, Ints, finite_or_nan, ratio
from goldbench.core.metric import HIGH, Form
from goldbench.core.tally import Buckets, Tally
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.inference.resampling.samples import TallySample
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.regression.metrics import CATALOGUE, Predicted

_NEARLY_ONE = 1 - 1e-6
_FISHERS_Z = (
    lambda r: np.arctanh(np.clip(r, -1, 1) * _NEARLY_ONE),
    lambda z: np.tanh(z) / _NEARLY_ONE,
)
"""To and from the scale on which a correlation is closest to a mean."""


class Moments(Tally):
    """Cells: the weighted products of (1, gold, prediction), each less the frame's centre."""

    @classmethod
    def frame_for(cls, rows: Predicted, focus: Callable[..., Any] | None) -> tuple[float, ...]:
        """One of each side's values, so that a constant has a variance of exactly zero."""
        step = max(1, len(rows) // 100)
        samples = np.sort([rows.truth[::step], rows.predicted[::step]])
        return tuple(samples[:, samples.shape[1] // 2].tolist())

    @classmethod
    @np.errstate(all="ignore")
    def count(cls, rows: Predicted, buckets: Buckets, frame: tuple[float, ...]) -> Floats:
        terms = (1.0, rows.truth - frame[0], rows.predicted - frame[1])
        weights, sums = weights_or_ones(rows), np.empty((buckets.size, 3, 3))
        for i, j in zip(*np.triu_indices(3), strict=True):
            sums[:, i, j] = sums[:, j, i] = buckets.sums(weights * terms[i] * terms[j])
        return finite_or_nan(sums)

    def reframed(self, frame: tuple[float, ...]) -> Self:
        shift = np.eye(3)
        shift[1:, 0] = np.subtract(self.frame, frame)
        return type(self)(shift @ self.sums @ shift.T, frame)

    def covariance(self, i: int, j: int) -> Floats:
        means = ratio(self.sums, self.sums[..., :1, :1])
        return means[..., i, j] - means[..., 0, i] * means[..., 0, j]


class _ForRanks(BootstrapT):
    """The bootstrap-t, with its end away from zero moved out by the bias of a rank correlation.

    A sample's rho has the mean ((n - 2) rho + 3 tau) / (n + 1), which near 1 is many standard
    errors too low. Kendall's tau is taken to be that of normal data with this rho.
    """

    def draws(self, sample: TallySample) -> Floats:
        draws, rho = super().draws(sample), float(sample.value)
        tau = 2 / np.pi * np.arcsin(np.clip(2 * np.sin(np.pi * rho / 6), -1, 1))
        shortfall = 3 * (rho - tau) / max(sample.units.effective_rows - 2, 1)
        return np.asarray(draws + shortfall * ((draws - rho) * rho > 0)).clip(-1, 1)


_correlation = partial(
    CATALOGUE.metric,
    best=HIGH,
    range=(-1, 1),
    interval=BootstrapT(link=_FISHERS_Z),
    undefined="the gold or the predictions are constant",
)


@_correlation(Moments)
def pearson(m: Moments) -> Floats:
    """Linear correlation with the gold (Pearson's r). It is blind to bias and scale."""
    spread = np.sqrt(m.covariance(1, 1)) * np.sqrt(m.covariance(2, 2))
    return ratio(m.covariance(1, 2), spread).clip(-1, 1)


@_correlation(Form.PSEUDO_VALUES, interval=_ForRanks(link=_FISHERS_Z))
def spearman(rows: Predicted) -> Floats:
    """Rank correlation with the gold (Spearman's rho). Ties share their ranks."""
    weights = weights_or_ones(rows) / weights_or_ones(rows).sum()
    places = [np.unique(side, return_inverse=True)[1] for side in (rows.truth, rows.predicted)]
    if not all(place.any() for place in places):
        return np.full(len(rows), np.nan)
    ranks = np.array([_sum_below(place, weights) - 0.5 for place in places])
    spreads = np.sqrt(ranks**2 @ weights)
    gold, predicted = ranks / spreads[:, None]
    rho = weights @ (gold * predicted)
    influence = gold * predicted - rho * (gold**2 + predicted**2) / 2
    # A row also raises the rank of every row above it. Those slopes sum to zero.
    influence -= _sum_below(places[0], weights * (predicted - rho * gold)) / spreads[0]
    influence -= _sum_below(places[1], weights * (gold - rho * predicted)) / spreads[1]
    return np.asarray(rho + influence)


def _sum_below(place: Ints, values: Floats) -> Floats:
    """For each row, the sum over the rows below it, and half of that over its ties."""
    tied = np.bincount(place, values)
    return np.asarray((np.cumsum(tied) - tied / 2)[place])

"""Wilson's (1927) interval on an effective number of trials, for shares such as AUC.

The jackknife, which for AUC is DeLong's method, says how many trials the sample is worth. Where
its variance rests on few units, the count that the metric expects before looking steadies it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.inference.assumptions import Check
from goldbench.inference.distribution import normal_scores
from goldbench.inference.resampling import jackknife
from goldbench.inference.resampling.few_units import student_factor, student_scores, widening
from goldbench.inference.resampling.samples import Kept, TallySample
from goldbench.inference.resampling.units import REPLICATES

_EXPECTATION_WORTH = 4.0
"""The weight of the expected variance, in units of the jackknife's support."""
_BIAS_DOUBT = 0.5
"""The jackknife finds only the first term of a bias, so its estimate is this far in doubt."""
_PAIRING_STREAM = 4
_TWINS = 0.98
_DF_PER_SUPPORT, _LEAST_REACH = 7, 0.6
"""Tuned by simulation, for false wins of at most 6% with as few as five positives."""


def bound(share: Floats | float, trials: Floats | float, z: Floats | float) -> Floats:
    """The true share from which the observed one lies `z` standard errors down."""
    shrinkage = np.square(z) / trials
    root = z * np.sqrt(share * (1 - share) / trials + shrinkage / (4 * trials))
    end = (share + shrinkage / 2 + root) / (1 + shrinkage)
    # Rounding must not put an end on the wrong side of a share of 0 or 1.
    below = np.less(z, 0)
    return np.minimum(np.maximum(end, np.where(below, 0, share)), np.where(below, share, 1))


@dataclass(frozen=True, kw_only=True)
class WilsonJackknife:
    """Wilson score interval on an effective number of trials, estimated by the jackknife."""

    trials: Callable[[Any], float]
    """The effective number of trials that these rows are expected to be worth."""
    debiased: bool = False
    """Whether to take off the jackknife's estimate of the bias."""
    overstated: Callable[[Any, Any], float] = lambda rows, tally: 0.0
    """At worst, the bias that the jackknife does not see."""
    check: Check = lambda sample: None

    @property
    def name(self) -> str:
        return "wilson-debiased" if self.debiased else "wilson-jackknife"

    def draws(self, sample: TallySample) -> Floats:
        values = self._share(sample).at(normal_scores(REPLICATES))
        return _allowing(values, self.overstated(sample.rows, sample.tallied.total))

    def difference(self, first: TallySample, second: TallySample) -> Floats:
        """Both intervals, joined by the correlation of the two systems' influences."""
        a, b = _paired_influences(first, second)
        scale = np.linalg.norm(a) * np.linalg.norm(b)
        correlation = float(np.clip(a @ b / scale, -1, 1)) if scale else 0.0
        support = jackknife.support(a - b)
        doubt = student_factor(max(2.0, 2 * support - 1.5)) ** 2
        one, other = self._share(first), self._share(second)
        unseen = 2 / one.trials / other.trials
        apart = min(2.0, (1 - correlation) * doubt + unseen) if a.any() or b.any() else 1.0
        shared, own = _paired_scores(first.units.seed) * np.sqrt([[1 - apart / 2], [apart / 2]])
        a_bias, b_bias = (self.overstated(s.rows, s.tallied.total) for s in (first, second))
        draws = one.at(shared + own) - other.at(shared - own)
        if support and first.metric.row_influences:
            error = float(np.linalg.norm(a - b)) * widening(first.units)
            draws = _towards_delong(draws, float(first.value - second.value), error, support)
        return _allowing(draws, a_bias - b_bias)

    def _share(self, sample: TallySample) -> "_Share":
        if self not in sample.memo:
            sample.memo[self] = self._measured(sample)
        return cast("_Share", sample.memo[self])

    def _measured(self, sample: TallySample) -> "_Share":
        low, high = sample.metric.range
        share = float((sample.value - low) / (high - low))
        expected = self.trials(sample.rows) / sample.units.design_effect
        influence = sample.influence / (high - low)
        support = jackknife.support(influence)
        if not (support and 0 < share < 1):
            return _Share((low, high), widening(sample.units), min(max(share, 0), 1), expected)
        bias = 0.0
        if self.debiased:
            bias = float(jackknife.bias(sample.value, sample.left_out)) / (high - low)
        seen = (float(influence @ influence) + (_BIAS_DOUBT * bias) ** 2) / (share * (1 - share))
        steadied = (support * seen + _EXPECTATION_WORTH / expected) / (support + _EXPECTATION_WORTH)
        return _Share(
            (low, high),
            widening(sample.units),
            min(max(share - bias, 0), 1),
            1 / max(seen, steadied),
        )


def _paired_influences(first: TallySample, second: TallySample) -> tuple[Floats, Floats]:
    """Two systems' influence values on the same units.

    From the tallies, unless the systems are so alike that their bins hide how they differ.
    """
    a, b = first.influence, second.influence
    alike = a @ b > _TWINS * np.linalg.norm(a) * np.linalg.norm(b)
    at_hand = not isinstance(first.tallied, Kept) and len(first.by_run) == len(second.by_run) == 1
    if alike and at_hand and (exact := first.metric.row_influences) is not None:
        buckets = first.units.buckets(slice(0, len(first.rows)))
        return buckets.sums(exact(first.rows)), buckets.sums(exact(second.rows))
    return a, b


def _towards_delong(draws: Floats, value: float, error: float, support: float) -> Floats:
    """Draws the side that faces zero in towards Student's interval on DeLong's standard error.

    A gap that is overestimated has a large standard error too, so that side is safe without the
    allowances for skew and for few positives, which the far side needs.
    """
    reach = np.sort(draws) - value
    student = error * student_scores(len(draws), max(2.0, _DF_PER_SUPPORT * support))
    shrunk = np.clip(student / reach, _LEAST_REACH, 1)
    return np.asarray(
        value + reach * np.where((reach * value < 0) & (reach * student > 0), shrunk, 1)
    )


@lru_cache(maxsize=4)
def _paired_scores(seed: int) -> Floats:
    """Two unrelated rows of normal scores. Each pair comes with both signs of the second."""
    shared = normal_scores(REPLICATES)
    own = np.random.default_rng([seed, _PAIRING_STREAM]).permutation(shared)
    return np.array([np.tile(shared, 2), np.append(own, -own)])


def _allowing(values: Floats, bias: float) -> Floats:
    """The draws corrected for a worst-case bias, which moves only the tail on its own side."""
    if not bias:
        return values
    z = normal_scores(len(values))
    return np.asarray(np.sort(values) - bias * np.clip(-np.sign(bias) * z, 0, 1))


@dataclass(frozen=True)
class _Share:
    """A metric as a share of its range, observed in a number of trials."""

    ends: tuple[float, float]
    widening: float
    centre: float
    trials: float

    def at(self, z: Floats) -> Floats:
        low, high = self.ends
        return low + (high - low) * bound(self.centre, self.trials, z * self.widening)

"""Intervals for the largest gap between the rates of several groups.

The largest less the smallest is above zero even between equal groups, so resampling it always
finds a gap. The lower end is instead the largest that Tukey's simultaneous intervals show for any
pair. The upper end needs no such allowance: it holds if it holds for the truly widest pair.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import scipy

from goldbench.core.arrays import Floats, Ints, ratio
from goldbench.inference.distribution import normal_scores
from goldbench.inference.resampling import jackknife
from goldbench.inference.resampling.few_units import widening
from goldbench.inference.resampling.samples import TallySample
from goldbench.inference.resampling.units import REPLICATES

_SCORES = np.linspace(0, 3.6, 19)
_SPENT = 0.7
"""The share of the misses allowed that may be false gaps. The rest is for small counts."""
_MOST_CLAIMED, _MOST_RIVALS = 45, 400
_ROWS_TO_SHOW_CLUSTERS = 20


@dataclass(frozen=True, kw_only=True)
class LargestGap:
    """Interval for the largest disparity between groups' rates, by Tukey's all-pairs method."""

    name = "tukey-range"

    counts: Callable[[Any], tuple[Floats, Floats]]
    """From a tally, successes and trials, with the kinds of rate and the groups as last axes."""
    relative: bool = False
    """Whether the metric is the smallest rate over the largest, and not their difference."""

    def value(self, tally: Any) -> Floats:
        """A group with no trials is left out, and a gap needs two groups."""
        rates = ratio(*self.counts(tally))
        least, most = np.fmin.reduce(rates, axis=-1), np.fmax.reduce(rates, axis=-1)
        gaps = np.where((~np.isnan(rates)).sum(axis=-1) > 1, self._gap(most, least), np.nan)
        return self._stated(gaps.max(axis=-1))

    def draws(self, sample: TallySample) -> Floats:
        share, trials = self._effective(sample)
        kinds, stretch = len(share), widening(sample.units)
        low, high = np.full((2, len(_SCORES)), -np.inf)
        for rates, size in zip(share, trials, strict=True):
            rates, size = rates[size > 0], size[size > 0]
            joint = _tukey_scores(len(rates), kinds)
            low = np.maximum(low, self._widest(rates, size, -stretch * joint))
            high = np.maximum(high, self._widest(rates, size, stretch * _SCORES))
        return self._stated(np.maximum(_as_draws(low, high), 0))

    def _widest(self, rates: Floats, trials: Floats, z: Floats) -> Floats:
        """The largest limit of any pair, from Jeffreys' limits of each (Newcombe's method)."""
        hits, misses = rates * trials + 0.5, (1 - rates) * trials + 0.5
        centre, outer, inner = (
            np.log(limit) if self.relative else limit
            for side in (0, 1, -1)
            for limit in [
                scipy.special.betaincinv(
                    hits, misses, scipy.special.ndtr(side * z[:, None]).clip(1e-15, 1 - 1e-15)
                )
            ]
        )
        reach = np.hypot((outer - centre)[:, :, None], (inner - centre)[:, None])
        limits = centre[:, :, None] - centre[:, None] + np.sign(z)[:, None, None] * reach
        widest = np.where(np.eye(len(rates), dtype=bool), -np.inf, limits).max(axis=(1, 2))
        return np.asarray(-np.expm1(-widest) if self.relative else widest)

    def _effective(self, sample: TallySample) -> tuple[Floats, Floats]:
        """Each rate, and how many independent trials it is worth."""
        hits, trials = self.counts(sample.tallied.total)
        rates, units = ratio(hits, trials), sample.units
        if units.plain:
            return rates, trials * units.rows / units.total_weight
        left_out = ratio(*self.counts(sample.tallied.left_out))
        seen = ratio(rates * (1 - rates), np.square(jackknife.influence(left_out)).sum(axis=0))
        unit_weights = self.counts(sample.tallied.buckets)[1]
        whole_units = np.nan_to_num(ratio(trials**2, np.square(unit_weights).sum(axis=0)))
        rows = np.maximum(trials * units.effective_rows / units.total_weight, whole_units)
        # A group of few units, or with no spread, cannot show how its rows hang together.
        shown = (whole_units >= _ROWS_TO_SHOW_CLUSTERS) & (seen > 0)
        assumed = whole_units if units.size == units.count else rows / units.design_effect
        return rates, np.where(shown, np.minimum(seen, rows), assumed)

    def difference(self, first: TallySample, second: TallySample) -> Floats:
        draws = _as_draws(-self._excess(first, second, 0), self._excess(second, first, 1))
        return -draws if self.relative else draws

    def _excess(self, first: TallySample, second: TallySample, stream: int) -> Floats:
        """Upper limits of the second's gap less the first's.

        The first's is the wider if any one of its pairs is wider than all of the second's. Only
        the "any" needs an allowance (an intersection-union test).
        """
        ours, our_noise = self._pairs(first, stream, _MOST_CLAIMED, -3)
        theirs, their_noise = self._pairs(second, 1 - stream, _MOST_RIVALS, 3)
        variance = (
            np.square(our_noise).sum(axis=0)[:, None]
            + np.square(their_noise).sum(axis=0)
            - 2 * our_noise.T @ their_noise
        )
        error = np.sqrt(np.maximum(variance, 0)) * widening(first.units)
        trials = self.counts(first.tallied.total)[1]
        z = _tukey_scores(int((trials > 0).sum(axis=-1).max()), len(trials))[:, None, None]
        limits = (theirs - ours[:, None] + z * error).max(axis=2).min(axis=1)
        # No gap is below zero, whatever its pairs allow.
        alone = theirs + _SCORES[:, None] * np.linalg.norm(their_noise, axis=0)
        return np.asarray(np.minimum(limits, alone.max(axis=1) * widening(first.units)))

    def _pairs(
        self, sample: TallySample, stream: int, most: int, z: float
    ) -> tuple[Floats, Floats]:
        """The pairs with the largest limits at `z`: their gaps, and noise whose squares sum up."""
        rates = ratio(*self.counts(sample.tallied.total))
        draws = np.nan_to_num(ratio(*self.counts(sample.tallied.with_prior(None, stream))))
        size = rates.shape[-1]
        kind, i, j = np.nonzero(~np.isnan(rates[:, :, None] + rates[:, None] + _diagonal(size)))
        spread = draws.std(axis=0)
        limit = rates[kind, i] - rates[kind, j] + z * np.hypot(spread[kind, i], spread[kind, j])
        kept: Ints = np.argsort(-limit, kind="stable")[:most]
        kind, i, j = kind[kept], i[kept], j[kept]
        noise = self._signed(draws[:, kind, i], draws[:, kind, j])
        noise = (noise - noise.mean(axis=0)) / np.sqrt(len(noise))
        return self._signed(rates[kind, i], rates[kind, j]), noise

    def _gap(self, most: Floats, least: Floats) -> Floats:
        return ratio(most - least, most) if self.relative else most - least

    def _signed(self, one: Floats, other: Floats) -> Floats:
        return np.nan_to_num(
            np.sign(one - other) * self._gap(np.fmax(one, other), np.fmin(one, other))
        )

    def _stated(self, gap: Floats) -> Floats:
        return np.asarray(1 - gap if self.relative else gap)


def _diagonal(size: int) -> Floats:
    return np.where(np.eye(size, dtype=bool), np.nan, 0.0)


def _as_draws(low: Floats, high: Floats) -> Floats:
    """Draws of a confidence distribution, from its lower and upper limits at each of `_SCORES`."""
    z = normal_scores(REPLICATES)
    return np.where(z < 0, np.interp(-z, _SCORES, low), np.interp(z, _SCORES, high))


@lru_cache(maxsize=32)
def _tukey_scores(groups: int, kinds: int) -> Floats:
    """For each of `_SCORES`, the score that the widest pair passes as seldom as one pair does."""
    lowest, scores = np.linspace(-8, 8, 321)[:, None], np.linspace(0, 6.5, 261)
    inside = (scipy.special.ndtr(lowest + np.sqrt(2) * scores) - scipy.special.ndtr(lowest)) ** (
        groups - 1
    )
    density = groups * np.exp(-(lowest**2) / 2) / np.sqrt(2 * np.pi)
    within = np.trapezoid(density * inside, lowest, axis=0) ** kinds
    return np.maximum(
        np.interp(1 - _SPENT * 2 * scipy.special.ndtr(-_SCORES), within, scores), _SCORES
    )

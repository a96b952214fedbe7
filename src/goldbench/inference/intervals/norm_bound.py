"""Intervals for a sum of absolute values, such as calibration error.

Noise alone makes such a sum positive, so resampling it never reaches a true value of zero. The
lower side instead uses the triangle inequality: the sum is off by at most the size of the noise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.inference.resampling.few_units import widening
from goldbench.inference.resampling.samples import TallySample

_CLEAR = 3
"""A part this many standard errors from zero is not noise."""
_MOST_HIDDEN = 5
"""Standard errors by which the parts are enlarged, shared out by their noise. Set by trials."""
_MOST_NOISE = 1.25
"""How much of a replicate's noise, in squares, is taken to be in the parts as seen."""


@dataclass(frozen=True, kw_only=True)
class NormBound:
    """Interval for a sum of absolute values, such as calibration error, which noise inflates."""

    name = "norm-bound"

    parts: Callable[[Any], Any]
    """From a tally, the signed parts, on a last axis, whose sizes add up to the metric."""

    def draws(self, sample: TallySample) -> Floats:
        excess = _joined(*self._excess_bounds(sample))
        return np.asarray(sample.value - excess * widening(sample.units))

    def difference(self, first: TallySample, second: TallySample) -> Floats:
        """Either system may be the one whose value is all noise, but noise inflates both."""
        (a_least, a_most), (b_least, b_most) = map(self._plausible_excess, (first, second))
        excess = _joined(a_least - b_most, a_most - b_least)
        return np.asarray(first.value - second.value - excess * widening(first.units))

    def _excess_bounds(self, sample: TallySample) -> tuple[Floats, Floats]:
        """By how little and how much each replicate's noise could raise the sum."""
        seen, noise = self._with_noise(sample)
        along = noise * np.sign(seen)
        # A part that stands clear of its noise keeps its sign, and only moves the sum linearly.
        clear = np.abs(seen) > _CLEAR * noise.std(axis=0)
        return along.sum(axis=-1), np.where(clear, along, np.abs(noise)).sum(axis=-1)

    def _plausible_excess(self, sample: TallySample) -> tuple[Floats, Floats]:
        """What the noise adds if the true parts are as large as may be, and as small.

        Each replicate takes its neighbour's noise for that which the sample had.
        """
        seen, noise = self._with_noise(sample)
        had, variance = np.roll(noise, 1, axis=0), noise.var(axis=0)
        # A part that holds much of the noise, as with rare positives, may be far larger than it
        # looks, and of either sign. Many parts do not all hide at once.
        hidden = _MOST_HIDDEN * np.sqrt(variance) * np.nan_to_num(ratio(variance, variance.sum()))
        grown = np.sign(seen - had) * (np.abs(seen) + hidden)
        # Together, the parts can stand clear of their noise where none does alone.
        size = np.square(seen).sum()
        spare = np.maximum(size - _MOST_NOISE * np.square(had).sum(axis=-1, keepdims=True), 0)
        shrunk = seen * np.sqrt(np.nan_to_num(ratio(spare, size)))
        least, most = (
            (np.abs(true + noise) - np.abs(true)).sum(axis=-1) for true in (grown, shrunk)
        )
        return least, most

    def _with_noise(self, sample: TallySample) -> tuple[Floats, Floats]:
        seen = self.parts(sample.tallied.total)
        return seen, self.parts(sample.tallied.smoothed) - seen


def _joined(least: Floats, most: Floats) -> Floats:
    half = len(least) // 2
    return np.concatenate([np.sort(least)[:half], np.sort(most)[half:]])

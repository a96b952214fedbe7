"""A confidence distribution (Xie and Singh 2013), which gives both intervals and p-values.

Reading both from one distribution is what keeps them from contradicting each other.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from statistics import NormalDist

import numpy as np

from goldbench.core.arrays import Floats

_TRUSTED_TAIL = 20
"""Draws beyond this many from either end are too few to trust, and the tail is extrapolated."""
_MOST_UNDEFINED = 0.2
normal_quantile = NormalDist().inv_cdf
"""Not SciPy's, whose import would be a quarter of a small job's time."""


@lru_cache(maxsize=64)
def critical_value(level: float) -> float:
    """The normal score at the upper end of a central interval: 1.96 at 0.95."""
    return normal_quantile(0.5 + level / 2)


@lru_cache(maxsize=64)
def normal_scores(count: int) -> Floats:
    """Evenly spaced quantiles of the standard normal, in ascending order."""
    return np.fromiter(map(normal_quantile, ((np.arange(count) + 0.5) / count).tolist()), float)


@lru_cache(maxsize=32)
def _knots(count: int) -> tuple[Floats, float]:
    """The trusted normal scores between two far ones, and how far those are in tail lengths."""
    z, far = normal_scores(count), 40.0
    extension = (far + z[_TRUSTED_TAIL]) / (z[count // 6] - z[_TRUSTED_TAIL])
    return np.concatenate([[-far], z[_TRUSTED_TAIL:-_TRUSTED_TAIL], [far]]), float(extension)


@lru_cache(maxsize=256)
def _place(knots: int, z: float) -> tuple[int, float]:
    """The knot below a normal score, and how far it is to the next."""
    scores = _knots(knots + 2 * _TRUSTED_TAIL - 2)[0]
    place = float(np.interp(z, scores, np.arange(knots)))
    return (at := min(int(place), knots - 2)), place - at


@dataclass(frozen=True, eq=False)
class ConfidenceDistribution:
    """An estimate's confidence distribution, as draws that give its intervals and p-value."""

    value: float
    draws: Floats
    method: str
    exact_on_counts: bool = False
    """Whether the method holds on however few rows, if they are independent and unweighted."""

    @cached_property
    def _curve(self) -> tuple[Floats, Floats] | None:
        """The draws in order against their normal scores, with straight tails on both ends."""
        ordered = np.sort(self.draws)
        if math.isnan(ordered[-1]):
            ordered = ordered[~np.isnan(ordered)]
        if math.isnan(self.value) or len(ordered) < (1 - _MOST_UNDEFINED) * len(self.draws):
            return None
        z, extension = _knots(len(ordered))
        inner, outer = len(ordered) // 6, _TRUSTED_TAIL
        curve = ordered[outer - 1 : 1 - outer]
        low, near_low, near_high, high = ordered[[outer, inner, -inner - 1, -outer - 1]].tolist()
        curve[0], curve[-1] = (
            low - (near_low - low) * extension,
            high + (high - near_high) * extension,
        )
        return z, curve

    def at(self, z: float) -> float:
        """The confidence limit at this normal score."""
        if self._curve is None:
            return math.nan
        at, share = _place(len(self._curve[0]), z)
        low, high = self._curve[1][at : at + 2].tolist()
        return float(low + share * (high - low))

    def limits(self, z: Floats) -> Floats:
        """The same at each of several."""
        return z * np.nan if self._curve is None else np.interp(z, *self._curve)

    def bounds(self, level: float) -> tuple[float, float]:
        """The central interval, stretched if need be to hold the value."""
        z = critical_value(level)
        return min(self.at(-z), self.value), max(self.at(z), self.value)

    def p_value(self) -> float:
        """Two-sided, against a true value of zero: below `1 - level` if `bounds` leave it out."""
        if self._curve is None:
            return np.nan
        z, ordered = self._curve
        if self.value == 0:
            return 1.0
        if self.value < 0:
            z, ordered = -z[::-1], -ordered[::-1]
        return min(1.0, math.erfc(-np.interp(0.0, ordered, z) / math.sqrt(2)))

    def widened(self, factor: float) -> "ConfidenceDistribution":
        if factor == 1:
            return self
        return replace(self, draws=self.value + factor * (self.draws - self.value))

    def moved_to(self, value: float) -> "ConfidenceDistribution":
        if value == self.value:
            return self
        return replace(self, value=value, draws=self.draws + (value - self.value))

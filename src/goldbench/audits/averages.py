"""The mean of a score for each row, with an interval that respects groups."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from goldbench.core.arrays import Floats, Ints
from goldbench.inference import wilson


@dataclass(frozen=True)
class Average:
    value: float
    low: float
    high: float
    spread: float
    """The standard deviation of one row."""
    clumping: float
    """How many of these rows are worth one independent row."""
    method: str

    def minus(self, other: "Average") -> tuple[float, float, float]:
        """The difference from a mean of other rows, and its interval (Newcombe's method)."""
        gap = self.value - other.value
        below = math.hypot(self.value - self.low, other.high - other.value)
        above = math.hypot(self.high - self.value, other.value - other.low)
        return gap, gap - below, gap + above


def average(scores: Floats, units: Ints, level: float, *, share: bool) -> Average:
    """With `share`, every score is 0 or 1."""
    rows, value = len(scores), float(scores.mean())
    sums = np.bincount(np.unique(units, return_inverse=True)[1], scores - value)
    within = float(np.square(scores - value).sum())
    spread = math.sqrt(within / max(rows - 1, 1))
    if len(sums) == rows:
        clumping = 1.0
    elif within and len(sums) > 1:
        clumping = max(float(sums @ sums) / within * len(sums) / (len(sums) - 1), 1.0)
    else:
        clumping = rows / len(sums)
    tail = 0.5 + level / 2
    t = float(special.stdtrit(max(len(sums) - 1, 1), tail))
    if share:
        z = float(special.ndtri(tail)) if len(sums) == rows else t
        low, high = (float(wilson.bound(value, rows / clumping, end)) for end in (-z, z))
        return Average(value, max(low, 0), min(high, 1), spread, clumping, "wilson")
    reach = t * spread * math.sqrt(clumping / rows)
    return Average(value, value - reach, value + reach, spread, clumping, "t")

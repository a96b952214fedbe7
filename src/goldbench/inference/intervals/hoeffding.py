"""Hoeffding's (1963) bound on a mean of bounded values, in its sharp form by relative entropy.

It holds whatever the values' distribution, so no interval need be wider.
"""

import numpy as np

from goldbench.core.arrays import Floats

_STEPS = np.linspace(0, 1, 257)[:-1] ** 2


def within_bound(draws: Floats, mean: float, ends: tuple[float, float], count: float) -> Floats:
    """Ascending draws of a confidence distribution, drawn in to the bound for `count` values."""
    low, high = ends
    if not (high > low and count > 0):
        return draws
    share, half = min(max((mean - low) / (high - low), 0), 1), len(draws) // 2
    surprise = -np.log((half - 0.5 - np.arange(half)) / len(draws)) / count
    lower = high - (high - low) * _upper_limits(1 - share, surprise)[::-1]
    upper = low + (high - low) * _upper_limits(share, surprise)
    return np.append(np.maximum(draws[:half], lower), np.minimum(draws[half:], upper))


def _upper_limits(share: float, entropies: Floats) -> Floats:
    """The true shares above `share` from which it lies at these relative entropies."""
    if share >= 1:
        return np.ones(len(entropies))
    true = share + (1 - share) * _STEPS
    entropy = (1 - share) * np.log((1 - share) / (1 - true))
    entropy += share * np.log(share / true) if share > 0 else 0
    return np.interp(entropies, entropy, true, right=1.0)

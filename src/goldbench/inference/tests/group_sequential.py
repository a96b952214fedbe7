"""Boundaries for testing several times as data come in (Wang and Tsiatis 1987)."""

import math
from collections.abc import Sequence

import numpy as np

from goldbench.inference.distribution import critical_value

_SHAPE = 0.1
"""Between O'Brien and Fleming's 0 and Pocock's 0.5. So low, the last look loses little power."""
_HIGHEST_LEVEL = 0.9999
_PATHS = 200_000


def levels_of(fractions: Sequence[float], level: float) -> list[float]:
    """The confidence level for a look at each of these shares of the data, the last being 1.

    The chance that any look's interval misses is then `1 - level`, so each is valid whenever the
    run stops (Jennison and Turnbull's repeated confidence intervals).
    """
    if len(fractions) == 1:
        return [level]
    times = np.asarray(fractions)
    steps = np.random.default_rng(0).standard_normal((_PATHS, len(times)), np.float32)
    zs = np.abs(np.cumsum(steps * np.sqrt(np.diff(times, prepend=0)), axis=1)) / np.sqrt(times)
    shape, cap = times ** (_SHAPE - 0.5), critical_value(max(_HIGHEST_LEVEL, level))
    scaled = np.where((zs > cap).any(axis=1), np.inf, (zs / shape).max(axis=1))
    bounds = np.minimum(np.quantile(scaled, level, method="higher") * shape, cap)
    return [min(math.erf(z / math.sqrt(2)), _HIGHEST_LEVEL) for z in bounds.tolist()]

"""How many independent rows an interval or a test needs."""

import math
from collections.abc import Callable

import numpy as np
import scipy

from goldbench.inference.distribution import critical_value, normal_quantile
from goldbench.inference.intervals import wilson

_MOST_TERMS = 2000
_USUAL_POWER = 0.8
_MERE_NOISE = 0.5
"""In standard errors."""


def share_width(share: float, rows: float, level: float) -> float:
    """The width of Wilson's interval."""
    z = critical_value(level)
    return float(wilson.bound(share, rows, z) - wilson.bound(share, rows, -z))


def rows_for_share(share: float, width: float, level: float) -> int:
    """Sample size at which Wilson's interval for a proportion is at most `width` wide."""
    return _fewest(lambda rows: share_width(share, rows, level) <= width)


def mean_half_width(deviation: float, rows: float, level: float) -> float:
    """Half the width of Student's interval."""
    return (
        float(scipy.special.stdtrit(max(rows - 1, 1), 0.5 + level / 2))
        * deviation
        / math.sqrt(rows)
    )


def rows_for_mean(deviation: float, width: float, level: float) -> int:
    """Sample size at which Student's interval for a mean is at most `width` wide."""
    return _fewest(lambda rows: 2 * mean_half_width(deviation, rows, level) <= width)


def rows_for_share_difference(
    difference: float, disagreement: float, level: float, power: float
) -> int:
    """Sample size for McNemar's exact test, the paired permutation test on right and wrong."""
    return _fewest(lambda rows: _mcnemar_power(rows, difference, disagreement, level) >= power)


def rows_for_mean_difference(
    difference: float, deviation: float, level: float, power: float
) -> int:
    """Sample size for a paired t-test, from the differences' standard deviation (Guenther 1981)."""
    rows = (_errors_apart(level, power) * deviation / difference) ** 2
    return math.ceil(rows + critical_value(level) ** 2 / 2)


def more_units(difference: float, width: float, units: int, level: float, tests: int) -> int | None:
    """How many more units would detect a true difference whose interval is now `width` wide.

    None for a difference so far within its noise that it says nothing of the true one.
    """
    error = width / 2 / critical_value(level)
    if not (error > 0 and abs(difference) > _MERE_NOISE * error):
        return None
    needed = _errors_apart(1 - (1 - level) / tests, _USUAL_POWER) * error / difference
    more = units * (needed**2 - 1)
    return int(float(f"{math.ceil(more):.2g}")) if more > 0 else None


def _errors_apart(level: float, power: float) -> float:
    """The standard errors from zero at which a z-test has this power."""
    return critical_value(level) + normal_quantile(power)


def _mcnemar_power(rows: int, difference: float, disagreement: float, level: float) -> float:
    """Power of McNemar's exact test, summed over the number of rows only one system gets right."""
    from scipy.stats import binom

    fewest, most = binom.ppf(np.array([1e-9, 1 - 1e-9]), rows, disagreement)
    split = np.arange(fewest, most + 1, (most - fewest) // _MOST_TERMS + 1)
    chances = binom.pmf(split, rows, disagreement)
    most_losses = binom.ppf((1 - level) / 2, split, 0.5) - 1
    found = binom.cdf(most_losses, split, max(0.5 - difference / disagreement / 2, 0))
    return float(chances @ found / chances.sum())


def _fewest(enough: Callable[[int], bool]) -> int:
    low, high = 1, 2
    while not enough(high):
        low, high = high, 4 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high

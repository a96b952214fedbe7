"""The widening that turns normal-theory draws into Student's, where units are few."""

from functools import lru_cache

import numpy as np
import scipy

from goldbench.core.arrays import Floats
from goldbench.inference.distribution import normal_scores
from goldbench.inference.resampling.units import Units

_NORMAL_AT_ANCHOR = 1.959963984540054
_NEARLY_NORMAL = 100


def student_at(z: Floats | float, df: float) -> Floats:
    """The quantile of Student's t at a normal score of at most about 4."""
    if df < _NEARLY_NORMAL:
        return np.asarray(scipy.special.stdtrit(df, scipy.special.ndtr(np.asarray(z))))
    # Fisher's expansion (Abramowitz and Stegun 26.7.5), good to 1e-7, spares a slow import.
    s = z * z
    terms = (
        (s + 1) / 4,
        ((5 * s + 16) * s + 3) / 96,
        (((3 * s + 19) * s + 17) * s - 15) / 384,
        ((((79 * s + 776) * s + 1482) * s - 1920) * s - 945) / 92160,
    )
    return np.asarray(z * (1 + sum(term / df**power for power, term in enumerate(terms, 1))))


def student_scores(count: int, df: float) -> Floats:
    """Evenly spaced quantiles of Student's t, in ascending order."""
    # Rounded down on a fine grid, so that the quantiles can be kept.
    return _student_scores(count, int(20 * np.log(max(df, 1.0))))


@lru_cache(maxsize=256)
def _student_scores(count: int, step: int) -> Floats:
    if step > 20 * np.log(2000):
        return normal_scores(count)
    knots = np.linspace(-3.7, 3.7, 149)
    return np.interp(normal_scores(count), knots, student_at(knots, np.exp(step / 20)))


def student_factor(df: float) -> float:
    """How much wider Student's 95% interval is than the normal one."""
    return float(student_at(_NORMAL_AT_ANCHOR, max(df, 1.0))) / _NORMAL_AT_ANCHOR


def widening(units: Units) -> float:
    """For a Bayesian bootstrap, which takes the variance between units at face value.

    Plain rows need none: their counts have the variance that the Dirichlet assumes.
    """
    if units.plain and not units.compound:
        return 1.0
    count = max(units.df + 1, 2.0)
    return student_factor(count - 1) * float(np.sqrt((count + 1) / (count - 1)))

"""p-values adjusted for the number of tests."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from goldbench.core.arrays import Floats, Ints

_DRAWS = 2000


def holm(p_values: ArrayLike) -> Floats:
    """Holm's (1979) step-down adjustment. A test that could not be made (NaN) does not count."""
    p = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full_like(p, np.nan)
    scaled = p[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1.0)
    return adjusted


def romano_wolf(
    p_values: ArrayLike, pairs: Ints, influence: Floats, rng: np.random.Generator
) -> Floats:
    """Romano and Wolf's (2005) step-down adjustment of tests between `pairs[test, 2]` of systems.

    `influence[system, bucket]` gives the correlations of the tests, so that tests which rise and
    fall together count for less than so many separate ones. It is never above Holm's.
    """
    p = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    first, second = pairs[order].T
    errors = influence @ rng.standard_normal((influence.shape[1], _DRAWS))
    spread = np.linalg.norm(influence[first] - influence[second], axis=1, keepdims=True)
    scores = np.abs(errors[first] - errors[second]) / np.where(spread > 0, spread, np.inf)
    # Each test is held against the largest of itself and those with a greater p-value.
    largest = np.maximum.accumulate(scores[::-1])[::-1]
    reached = np.count_nonzero(largest >= -scipy.special.ndtri(p[order, None] / 2), axis=1)
    adjusted = holm(p)
    own = np.clip((reached + 1) / (_DRAWS + 1), p[order], adjusted[order])
    adjusted[order] = np.maximum.accumulate(own)
    return adjusted

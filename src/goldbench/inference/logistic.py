"""Logistic regression on a few columns, by Newton's method."""

import numpy as np
import scipy

from goldbench.core.arrays import Bools, Floats

_MOST_STEPS = 60
_ROUGH_ROWS = 100_000


def fit(
    design: Floats, outcome: Bools, weights: Floats, offset: Floats | None = None
) -> Floats | None:
    """The maximum-likelihood coefficients of `design[terms, rows]`, whose terms are near 1 in size.

    None where there are none: the terms are collinear, or separate the outcomes.
    """
    offset = np.zeros(len(outcome)) if offset is None else offset
    if outcome.all() or not outcome.any():
        return None
    start = None
    if len(outcome) > 4 * _ROUGH_ROWS:
        some = slice(None, None, len(outcome) // _ROUGH_ROWS | 1)
        start = fit(design[:, some], outcome[some], weights[some], offset[some])
    coefficients = np.zeros(len(design)) if start is None else start
    weights, sign = weights / weights.sum(), 1.0 - 2 * outcome

    def deviance(linear: Floats) -> float:
        return float(weights @ np.logaddexp(0, sign * linear))

    for _ in range(_MOST_STEPS):
        linear = coefficients @ design + offset
        chance = scipy.special.expit(linear)
        information = (design * (weights * chance * (1 - chance))) @ design.T
        if not np.linalg.eigvalsh(information)[0] > 1e-13:
            return None
        step = np.linalg.solve(information, design @ (weights * (outcome - chance)))
        if np.abs(step).max() < 1e-7:
            return np.asarray(coefficients + step)
        # Far from the optimum, a whole step can overshoot.
        while np.abs(step).max() > 0.1 and deviance(linear + step @ design) > deviance(linear):
            step /= 2
        coefficients = coefficients + step
    return None


def restricted_cubic_spline(x: Floats, knots: Floats) -> Floats:
    """The terms of a curve that is straight beyond its outer knots (Harrell), with a constant."""
    if len(knots) < 3:
        return np.stack([np.ones(len(x)), x])
    cubes = np.maximum(x - knots[:, None], 0) ** 3 / (knots[-1] - knots[0]) ** 2
    share = (knots[-1] - knots[:-2, None]) / (knots[-1] - knots[-2])
    return np.vstack([np.ones(len(x)), x, cubes[:-2] - share * cubes[-2] + (share - 1) * cubes[-1]])

"""Intervals for agreement: a Bayesian bootstrap over items, with pseudo-observations added.

A sample in which all raters agree has no variance of its own. The pseudo-observations, unanimous
or split with even odds, stand for what such a sample has not shown.
"""

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.inference.distribution import ConfidenceDistribution
from goldbench.inference.resampling import jackknife
from goldbench.inference.resampling.few_units import student_factor
from goldbench.inference.resampling.independent import Independent
from goldbench.inference.resampling.units import REPLICATES
from goldbench.studies.raters.coefficients import Disagreement

METHOD = "dirichlet"
_PSEUDO_OBSERVATIONS = 2
_LEAST_FREEDOM = 6
_STREAM = 11


def distribution_of(parts: Disagreement, seed: int) -> ConfidenceDistribution:
    """An agreement coefficient's confidence distribution, by a Bayesian bootstrap over items."""
    units = Independent(len(parts.weights), seed)
    buckets = units.buckets(slice(0, units.rows))
    sums = [buckets.sums(parts.weights * own) for own in (parts.observed, parts.expected)]
    totals = units.smooth_weights() @ np.stack(sums, axis=1)
    rng = units.rng(_STREAM)
    # Where chance plays no part, one pseudo-observation gives the mid-p interval.
    for _ in range(_PSEUDO_OBSERVATIONS if len(parts.unanimous) > 1 else 1):
        totals += _pseudo(parts, rng)
    draws = 1 - ratio(totals[:, 0], np.maximum(totals[:, 1], 0.0))
    centre = np.nanmedian(draws)
    return ConfidenceDistribution(
        parts.value, centre + (draws - centre) * student_factor(_degrees_of_freedom(parts)), METHOD
    )


def _degrees_of_freedom(parts: Disagreement) -> float:
    """Degrees of freedom of an agreement coefficient's variance.

    Distances have long tails, so that their variance can rest on a few items.
    """
    items = len(parts.weights)
    if not parts.graded:
        return items - 1
    influence = parts.weights * (parts.observed - (1 - parts.value) * parts.expected)
    return min(items - 1, jackknife.support(influence) + _LEAST_FREEDOM)


def _pseudo(parts: Disagreement, rng: np.random.Generator) -> Floats:
    classes = len(parts.unanimous)
    split = rng.permutation(np.arange(REPLICATES) % 2)
    first = rng.integers(classes, size=REPLICATES)
    second = (first + split * rng.integers(1, max(classes, 2), size=REPLICATES)) % classes
    observed = split * max(parts.step, float(parts.observed.max()))
    expected = (parts.unanimous[first] + parts.unanimous[second]) / 2
    weight = rng.standard_exponential(REPLICATES) * parts.weights.mean()
    return np.stack([weight * observed, weight * expected], axis=1)

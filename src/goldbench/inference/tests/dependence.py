"""Tests of whether losses are independent, along the rows and within the levels of a column.

Sorting independent rows, or grouping them by a measurement, makes their mean loss drift. So each
test has a plain form, which finds any pattern, and a local one, which a smooth drift passes.
"""

import math
from statistics import NormalDist

import numpy as np

from goldbench.core.arrays import Floats, Ints

_LOCAL_Z = 3.1
_LEAST_INTRACLASS = 0.03
_MEDIAN_STEP = 0.6745
"""The median size of a standard normal value."""
_NEIGHBOURS = 5
_LEAST_KEPT = 0.4


def centred_ranks(values: Floats) -> Floats:
    """Midranks about their mean, so that no few large losses decide a test."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = (np.cumsum(counts) - (counts + len(values)) / 2)[codes]
    return ranks


def within(values: Floats, codes: Ints) -> Floats:
    """What is left beside the mean of each level."""
    left: Floats = values - (np.bincount(codes, values) / np.bincount(codes).clip(1))[codes]
    return left


def is_autocorrelated(ranks: Floats, alpha: float) -> bool:
    """The lag-1 rank correlation is positive (Wald and Wolfowitz 1943)."""
    total = ranks @ ranks
    return bool(ranks[1:] @ ranks[:-1] * math.sqrt(len(ranks)) > _critical(alpha) * total > 0)


def is_locally_autocorrelated(ranks: Floats, alpha: float) -> bool:
    """Either of two products of differences, whose means are 0 for independent neighbours.

    One sets two neighbours against the windows before and after them, and a monotone drift only
    lowers it. The other is the rise of the variogram from lag 1 to 2, which shows a random walk.
    """
    width = math.isqrt(len(ranks))
    sums = np.concatenate([[0], np.cumsum(ranks)])
    means = (sums[width:] - sums[:-width]) / width
    before = ranks[width : -width - 1] - means[: -width - 2]
    after = ranks[width + 1 : -width] - means[width + 2 :]
    rise = (ranks[2:-1] - ranks[1:-2]) * (ranks[3:] - ranks[:-3])
    # Neighbouring terms share rows, which raises the variance of each sum by this factor.
    return _is_positive(before * after, 1 + 2 / width, alpha) or _is_positive(rise, 2, alpha)


def slow_share(values: Floats) -> float:
    """The share of a series' variance that lies between its sixteenths."""
    return float(
        1 - within(values, np.arange(len(values)) * 16 // len(values)).var() / values.var()
    )


def intraclass_correlation(values: Floats, codes: Ints) -> float:
    """The mean product of two rows of one level over the variance, a row counting once."""
    sizes = np.bincount(codes).clip(1)
    values = values - values.mean()
    products = np.bincount(codes, values) ** 2 - np.bincount(codes, values**2)
    scale = values.var() * (sizes - 1).sum()
    return float((products / sizes).sum() / scale) if scale else 0.0


def is_clustered(ranks: Floats, codes: Ints, alpha: float) -> bool:
    """One-way analysis of variance, with its skewness matched by a chi-square (Pearson 1959).

    The usual F distribution is far too short-tailed where errors are rare and levels small.
    """
    if (correlation := intraclass_correlation(ranks, codes)) < _LEAST_INTRACLASS:
        return False
    sizes = np.bincount(codes).clip(1).astype(np.float64)
    pairs = sizes * (sizes - 1) / 2
    skewness = np.mean((ranks - ranks.mean()) ** 3) / ranks.var() ** 1.5
    variance = (pairs / sizes**2).sum()
    third = (pairs * (skewness**2 + 2 * (sizes - 2)) / sizes**3).sum()
    z = correlation * (sizes - 1).sum() / 2 / math.sqrt(variance)
    # Wilson and Hilferty's cube root, in terms of the statistic's own skewness.
    lean = max(third / variance**1.5, 1e-6)
    return bool(6 / lean * (np.cbrt(1 + lean * z / 2) - 1) + lean / 6 > _critical(alpha))


def is_locally_clustered(ranks: Floats, codes: Ints) -> bool:
    """Levels that are numbered in order still differ from their neighbours, as ages do not."""
    sums, sizes = (
        np.convolve(own, np.ones(_NEIGHBOURS), "same")
        for own in (np.bincount(codes, ranks), np.bincount(codes))
    )
    left = ranks - (sums / sizes.clip(1))[codes]
    kept = intraclass_correlation(left, codes) / intraclass_correlation(ranks, codes)
    return kept > _LEAST_KEPT and is_clustered(left, codes, 1 - NormalDist().cdf(_LOCAL_Z))


def _is_positive(terms: Floats, inflation: float, alpha: float) -> bool:
    return bool(terms.sum() > _critical(alpha) * math.sqrt(inflation * (terms @ terms)))


def _critical(alpha: float) -> float:
    return -NormalDist().inv_cdf(alpha)


def wanders(runs: Floats) -> bool:
    """Whether the means of runs of rows, (runs, rows), step further than chance would make them.

    The median step is blind to a smooth drift and to a few jumps, which is all that sorting gives.
    """
    steps = np.abs(np.diff(runs.mean(axis=1)))
    halves = np.abs(runs[:, ::2].mean(axis=1) - runs[:, 1::2].mean(axis=1)) / math.sqrt(2)
    noise = math.sqrt(np.mean(halves**2))
    return bool(np.median(steps) > _MEDIAN_STEP * noise * (1 + 4 / math.sqrt(len(runs))) > 0)


def serial_design_effect(values: Floats) -> float:
    """The variance of the mean, from batch means, over what independent rows would give."""
    batches = round(2 * len(values) ** (1 / 3))
    size = len(values) // batches
    means = values[: batches * size].reshape(batches, size).mean(axis=1)
    return float(size * means.var(ddof=1) / values.var()) if values.var() else 1.0

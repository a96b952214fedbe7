"""Ranks of systems across data sets, after Demšar (2006)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from goldbench.core.arrays import Floats


@dataclass(frozen=True)
class Friedman:
    """Statistics and p-values of the Friedman test: plain, tie-corrected and Iman-Davenport."""

    chi2: float
    p_value: float
    chi2_tie_corrected: float
    p_value_tie_corrected: float
    iman_davenport: float
    iman_davenport_p_value: float


def ranks_of(scores: Floats) -> Floats:
    """Rank 1 for the highest score in each row of (data sets, systems); ties share their ranks."""
    from scipy import stats

    unit = 1e-12 * np.maximum(np.abs(scores).max(axis=1, keepdims=True), 1e-290)
    return np.asarray(stats.rankdata(-np.round(scores / unit), axis=1), dtype=np.float64)


def friedman(ranks: Floats) -> Friedman:
    """The Friedman test of whether systems differ, from ranks of shape (data sets, systems)."""
    n, k = ranks.shape
    centred = ranks - (k + 1) / 2
    between = float(np.square(centred.sum(axis=0)).sum())
    chi2 = 12 * between / (n * k * (k + 1))
    corrected = (k - 1) * between / float(np.square(centred).sum()) if centred.any() else 0.0
    room = n * (k - 1) - chi2
    f = (n - 1) * chi2 / room if room > 1e-9 else math.inf
    # When every data set ranks alike F is infinite, but the chance of that is known exactly.
    unanimous = math.exp((1 - n) * math.lgamma(k + 1))
    return Friedman(
        chi2,
        float(chdtrc(k - 1, chi2)),
        corrected,
        float(chdtrc(k - 1, corrected)),
        f,
        max(float(fdtrc(k - 1, (k - 1) * (n - 1), f)), unanimous),
    )


def critical_difference(data_sets: int, systems: int, level: float) -> float:
    """The least difference between two average ranks that Nemenyi's test calls real."""
    from scipy import stats

    q = float(stats.studentized_range.ppf(level, systems, np.inf)) / math.sqrt(2)
    return q * math.sqrt(systems * (systems + 1) / (6 * data_sets))

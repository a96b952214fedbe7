"""Bradley-Terry strengths: the log odds that one system beats another is their difference.

Biases, such as a liking for the side shown first, are further terms of the same logistic
regression (Davidson and Beaver 1977).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit

from goldbench.core.arrays import Floats, Ints, effective_count
from goldbench.inference.tests import paired
from goldbench.studies.preferences.reading import Preferences

_MOST_STEPS = 200
_SETTLED = 1e-10
_LEAST_LEFT = 0.25
"""A unit's residuals are scaled up for its leverage by no more than the inverse root of this."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted Bradley-Terry model: strengths and coefficients, with their sandwich covariance."""

    values: Floats
    """The strengths, with a mean of zero, and then each covariate's coefficient."""
    covariance: Floats
    df: Floats
    """Of each value's variance."""

    def test(self, at: int, level: float) -> paired.Outcome:
        error = math.sqrt(self.covariance[at, at])
        return paired.student(float(self.values[at]), error, self.df[at], level)

    def contrast(self, i: int, j: int, level: float) -> paired.Outcome:
        variance = self.covariance[i, i] + self.covariance[j, j] - 2 * self.covariance[i, j]
        difference, df = float(self.values[i] - self.values[j]), min(self.df[[i, j]])
        return paired.student(difference, math.sqrt(variance), df, level)


def points_won(preferences: Preferences) -> Floats:
    """What the system of each row has won from that of each column. A tie is half a win."""
    k, a, b = len(preferences.systems), preferences.a, preferences.b
    won = np.bincount(a * k + b, preferences.points, k * k)
    won += np.bincount(b * k + a, 1 - preferences.points, k * k)
    return np.asarray(won, dtype=np.float64).reshape(k, k)


def laplacian(weights: Floats) -> Floats:
    """The graph Laplacian D - W of the edge weights W, where D has the row sums on its diagonal."""
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)


def centred_inverse(information: Floats, k: int) -> Floats:
    """Inverts an information matrix under the constraint that the first `k` values sum to zero."""
    centre = np.zeros_like(information)
    centre[:k, :k] = 1 / k
    return np.asarray(np.linalg.inv(information + centre) - centre)


def fit(preferences: Preferences, covariates: Sequence[Floats] = (), *, bounded: bool) -> Fit:
    """Fits a Bradley-Terry model by maximum likelihood.

    The variance is the sandwich estimate, which ties narrow and groups widen.
    Each covariate has one pseudo-observation, a tie, so that its coefficient stays finite. Each
    system has about one too, in the variance, so that a run of wins has some. Unless the strengths
    are `bounded` by the data, those ties also count in the values.
    """
    k, a, b, points = len(preferences.systems), preferences.a, preferences.b, preferences.points
    # Rows that differ in nothing but their winner are one cell.
    alike = all(np.ptp(one) == 0 for one in covariates)
    key = a * k + b if alike else np.arange(len(a))
    _, first, cell = np.unique(key, return_index=True, return_inverse=True)
    design = _design(a[first], b[first], k, [one[first] for one in covariates])
    games, won = np.bincount(cell).astype(np.float64), np.bincount(cell, points)
    pseudo, ties = _pseudo_ties(preferences, len(covariates))
    on_covariates = np.arange(len(ties)) >= len(ties) - len(covariates)
    fitted = ties * on_covariates if bounded else ties
    whole = sparse.vstack([design, pseudo], format="csr")
    values = _maximum_likelihood(whole, np.append(games, fitted), np.append(won, fitted / 2), k)

    chance = expit(design @ values)
    variance = chance * (1 - chance)
    prior = _gram(pseudo, ties * on_covariates / 4)
    inverse = centred_inverse(_gram(design, games * variance) + prior, k)
    leverage = (variance * _quadratic_forms(design, inverse))[cell]
    groups = preferences.groups
    unit = np.arange(len(a)) if groups is None else groups
    free = 1 if groups is None else len(values) - 1
    left = np.maximum(1 - np.bincount(unit, leverage) / free, _LEAST_LEFT)
    residual = (points - chance[cell]) / np.sqrt(left[unit])
    influences = sparse.csr_array((residual, (unit, cell)), (len(left), len(first))) @ design
    meat = (influences.T @ influences).toarray() + _gram(pseudo, ties / 4)
    return Fit(values, inverse @ meat @ inverse, _degrees_of_freedom(preferences, len(covariates)))


def _design(a: Ints, b: Ints, k: int, covariates: Sequence[Floats]) -> sparse.csr_array:
    """The sparse design matrix of the Bradley-Terry logistic regression.

    Every row stores the same number of entries: its two systems, and each covariate.
    """
    n, width = len(a), 2 + len(covariates)
    entries = np.column_stack([np.ones(n), -np.ones(n), *covariates])
    places = np.column_stack([a, b, *(np.full(n, k + at) for at in range(len(covariates)))])
    starts = np.arange(n + 1) * width
    return sparse.csr_array((entries.ravel(), places.ravel(), starts), (n, k + len(covariates)))


def _pseudo_ties(preferences: Preferences, covariates: int) -> tuple[sparse.csr_array, Floats]:
    """The design matrix and the weights of the pseudo-observations, which are ties.

    A system's tie is shared among the opponents that it has met.
    """
    won = points_won(preferences)
    k, met = len(won), (won + won.T > 0).astype(np.float64)
    share = met / met.sum(axis=1, keepdims=True)
    a, b = np.nonzero(np.triu(met))
    between = _design(a, b, k, [np.zeros(len(a))] * covariates)
    own = sparse.csr_array(np.eye(covariates, k + covariates, k))
    weights = np.append((share + share.T)[a, b] / 2, np.ones(covariates))
    return sparse.vstack([between, own], format="csr"), weights


def _gram(design: sparse.csr_array, weights: Floats) -> Floats:
    return np.asarray((design.T @ (sparse.diags_array(weights) @ design)).toarray())


def _quadratic_forms(design: sparse.csr_array, matrix: Floats) -> Floats:
    entries, places = (own.reshape(design.shape[0], -1) for own in (design.data, design.indices))
    between = matrix[places[:, :, None], places[:, None, :]]
    return np.asarray(np.einsum("ni,nij,nj->n", entries, between, entries))


def _maximum_likelihood(design: sparse.csr_array, games: Floats, won: Floats, k: int) -> Floats:
    """The maximum likelihood strengths and coefficients, by Newton's method.

    Every system must reach every other by a chain of wins or ties.
    """
    values = np.zeros(design.shape[1])

    def likelihood(at: Floats) -> float:
        odds = design @ at
        return float((won * log_expit(odds) + (games - won) * log_expit(-odds)).sum())

    for _ in range(_MOST_STEPS):
        chance = expit(design @ values)
        inverse = centred_inverse(_gram(design, games * chance * (1 - chance)), k)
        step, now = inverse @ (design.T @ (won - games * chance)), likelihood(values)
        step /= max(1.0, np.abs(step).max() / 4)
        while likelihood(values + step) < now * (1 + 1e-13):
            step /= 2
        values = values + step
        if np.abs(step).max() < _SETTLED:
            break
    values[:k] -= values[:k].mean()
    return values


def _degrees_of_freedom(preferences: Preferences, covariates: int) -> Floats:
    k, groups = len(preferences.systems), preferences.groups
    sides = np.append(preferences.a, preferences.b)
    if groups is None:
        units = [*np.bincount(sides, minlength=k), *[len(preferences.a)] * covariates]
    else:
        sizes = sparse.csc_array((np.ones(len(sides)), (np.append(groups, groups), sides)))
        every = [np.bincount(groups).astype(np.float64)] * covariates
        units = [
            effective_count(own) for own in (*np.split(sizes.data, sizes.indptr[1:-1]), *every)
        ]
    return np.maximum(np.array(units, dtype=np.float64) - 1, 1)

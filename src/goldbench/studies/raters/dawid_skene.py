"""Dawid and Skene's consensus: each rater's confusions and the true classes, fitted by EM."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from goldbench.core.arrays import Floats, ratio
from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.progress import tracked
from goldbench.studies.raters.consensus import Votes
from goldbench.studies.raters.ratings import Ratings

MOST_CELLS = 50_000_000
MOST_ROUNDS = 500
_SETTLED = 1e-6
_FLOOR = 1e-10
"""Keeps a confusion that was never seen from ruling a class out for good."""
_DIGITS = 9
"""Chances that agree to this many decimals are tied."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted Dawid-Skene model: class posteriors and priors, rater accuracy and convergence."""

    votes: Votes
    """Each item's chance of being of each class."""
    priors: Floats
    accuracy: Floats
    """Of each rater, against the fitted classes."""
    settled: bool


def dawid_skene(ratings: Ratings) -> Fit:
    """Fits the Dawid-Skene model of true classes and raters' confusions by EM.

    It starts from the shares of the votes. Repeated ratings all count.
    """
    item, rater, rating = ratings.item.codes, ratings.rater.codes, ratings.rating.codes
    items, raters, classes = (len(x.names) for x in (ratings.item, ratings.rater, ratings.rating))
    answers, answer = np.unique(rater * classes + rating, return_inverse=True)
    if max(items, len(answers)) * classes > MOST_CELLS:
        raise InputError(
            f"Dawid-Skene on {counted(classes, 'class')}, {counted(items, 'item')} and "
            f"{counted(raters, 'rater')} is past the limit of {MOST_CELLS:,} cells. Use "
            f"{keyword('method', 'majority')}."
        )
    owner = answers // classes
    given = sparse.csr_array((np.ones(len(item)), (item, answer)), (items, len(answers)))
    by_rater = sparse.csr_array((np.ones(len(owner)), (owner, np.arange(len(owner)))))
    chances = np.bincount(item * classes + rating, None, items * classes).reshape(items, classes)
    chances = np.nan_to_num(ratio(chances, chances.sum(axis=1, keepdims=True)))
    rated, settled = ratings.per_item > 0, False
    for _ in tracked(range(MOST_ROUNDS), MOST_ROUNDS, "Fitting Dawid-Skene"):
        seen = np.maximum(given.T @ chances, _FLOOR)
        logs = given @ np.log(seen / (by_rater @ seen)[owner])
        logs += np.log(np.maximum(chances[rated].mean(axis=0), _FLOOR))
        fresh = np.exp(logs - logs.max(axis=1, keepdims=True))
        fresh /= fresh.sum(axis=1, keepdims=True)
        settled, chances = bool(np.abs(fresh - chances).max() < _SETTLED), fresh
        if settled:
            break
    weights = chances.round(_DIGITS) * rated[:, None]
    rows, codes = np.nonzero(weights)
    right = np.bincount(rater, chances[item, rating], raters)
    return Fit(
        Votes.ranked(rows, codes, weights[rows, codes], items),
        chances[rated].mean(axis=0),
        ratio(right, np.bincount(rater, None, raters)),
        settled,
    )

"""The classes of a matrix of probabilities whose columns have no names."""

from collections.abc import Sequence

import numpy as np

from goldbench.core.inputs import Column, numbers_or_nan
from goldbench.core.labels import label_key, natural_order


def sorted_classes(columns: Sequence[Column], truth: Column | None) -> list[str] | None:
    """The gold's classes in scikit-learn's order, if no other order fits the columns as well."""
    if truth is None or truth.kind == "list" or len(truth) != len(columns[0]):
        return None
    gold = truth.labels()
    if len(gold.names) != len(columns) or len(columns) < 2:
        return None
    from scipy.optimize import linear_sum_assignment

    # The mean of each column on the rows of each class.
    fit = np.empty((len(columns), len(columns)))
    for at, column in enumerate(columns):
        values = numbers_or_nan(column)
        known = np.isfinite(values) & (gold.codes >= 0)
        sums, sizes = (np.bincount(gold.codes[known], w, len(fit)) for w in (values[known], None))
        fit[:, at] = sums / np.maximum(sizes, 1)
    best = linear_sum_assignment(fit.T, maximize=True)[1]
    if np.isclose(fit[best, np.arange(len(fit))].mean(), fit.mean(), rtol=1e-9, atol=0):
        return None
    names = [gold.names[code] for code in best]
    # Numbers sort by size, and as text if that is how the estimator had them.
    by_size = sorted(names, key=lambda name: natural_order(label_key(name)))
    return names if names in (by_size, sorted(names)) else None

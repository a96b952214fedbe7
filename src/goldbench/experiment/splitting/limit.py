"""A random part of a benchmark's items, for a quick try."""

from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, keyword
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.splitting.splits import Splits


def random_order(data: Dataset, rows: Ints, seed: int) -> Ints:
    """These rows in a random order, with those of a group together."""
    rng = np.random.default_rng(seed)
    if data.groups is None:
        return rng.permutation(rows)
    places = rng.permutation(len(data.groups.names))[data.groups.codes[rows]]
    return rows[np.argsort(places, kind="stable")]


def limited(splits: Splits, data: Dataset, limit: int | None, seed: int) -> Splits:
    """The splits on only so many of the items. A larger limit has those of a smaller one.

    A training set that was set apart stays whole. Folds also train on the chosen items alone.
    """
    tested = splits.tested()
    if limit is None or limit >= len(tested):
        return splits
    chosen, each = np.sort(random_order(data, tested, seed)[:limit]), []
    for split in splits.each:
        train = split.training(len(data))
        if not splits.fixed and len(splits.each) > 1:
            train = train[np.isin(train, chosen) | ~np.isin(train, tested)]
        if len(test := split.test[np.isin(split.test, chosen)]):
            each.append(replace(split, test=test, train=train))
    if not splits.fixed and not all(len(split.training(len(data))) for split in each):
        raise InputError(f"{keyword('limit', limit)} leaves a fold nothing to train on. Raise it.")
    part = f"limited to {counted(limit, 'random item')} of {len(tested):,}"
    return replace(splits, each=each, description=f"{splits.description}, {part}")

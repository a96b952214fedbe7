"""A 0/1 column for each class, where a row has just one class."""

from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.inputs import Column, Gold, Predictions, numbers_or_nan
from goldbench.io.columns.convert import ItemTableT, as_column

_ROUNDING = 0.02


def is_softmax_of(gold: Gold, system: Predictions) -> bool:
    """Whether probabilities that sum to 1 answer a gold with one class to a row."""
    if len(system.probabilities) < 2 or not gold.indicators or system.indicators:
        return False
    if len(_not_one_hot(gold)):
        return False
    sums = _matrix(list(system.probabilities.values())).sum(axis=1)
    return not (np.abs(sums - 1) > _ROUNDING).any()


def as_labels(side: ItemTableT, role: str) -> ItemTableT:
    """Decodes one-hot columns into one column of class labels. Each row must hold exactly one 1."""
    if not side.indicators:
        return side
    columns = list(side.indicators.values())
    if len(ambiguous := _not_one_hot(side)):
        raise InputError(
            "and the other classes' columns do not hold exactly one 1 "
            f"({counted(len(ambiguous), 'such row')}). Give one answer to a row, or pass "
            f"{keyword('task', 'multilabel')}.",
            at=columns[0].place(int(ambiguous[0])),
        )
    names = np.array(list(side.indicators))[_matrix(columns).argmax(axis=1)]
    return replace(side, columns={**side.columns, role: as_column(names, role)}, indicators={})


def _matrix(columns: list[Column]) -> Floats:
    return np.column_stack([numbers_or_nan(column) for column in columns])


def _not_one_hot(side: Gold | Predictions) -> Ints:
    cells = _matrix(list(side.indicators.values()))
    return np.flatnonzero(((cells == 1).sum(axis=1) != 1) | ((cells != 0).sum(axis=1) != 1))

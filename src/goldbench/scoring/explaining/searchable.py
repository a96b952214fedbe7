"""Which columns a search may use: none that names the items, or restates the gold or answers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
import scipy

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError
from goldbench.core.inputs import Column, Inputs, numbers_or_nan, sample_rows
from goldbench.core.roles import PREDICTION, SCORE, TRUTH
from goldbench.io.columns.convert import as_column
from goldbench.io.names import folded, is_id_like, is_score_like, words_of
from goldbench.scoring.explaining.conditions import Feature, features_of

_SAME = 0.98
_FEW_VALUES = 30
_OF_ANSWERS = {
    *("confidence", "logit", "proba", "residual", "answer", "solution", "reply", "response"),
    *("completion", "reasoning", "rationale", "output", "generation"),
}
"""The last word of a column that holds answers."""


def searchable(
    inputs: Inputs, items: Ints, losses: Sequence[Floats], fewest: float
) -> Iterator[Feature]:
    """The features of these items. `losses` has each system's, which a column may restate too."""
    some = sample_rows(len(items), 2000)
    sides = (column for side in inputs.sides for column in _answers(side.parts()))
    # A log of graded items has its gold and its answers only as texts to show.
    shown = [one for name, one in inputs.gold.shown.items() if name in TRUTH.names]
    shown += [one for system in inputs.systems for one in system.shown.values()]
    known = [column.take(items[some]) for column in (*sides, *shown) if column.kind != "list"]
    known += [as_column(own[some], "loss") for own in losses]
    codes = [_ranks(column) for column in known]
    for name, column in (inputs.gold.searched or {}).items():
        of_answers = is_score_like(name) or not _OF_ANSWERS.isdisjoint(words_of(name)[-1:])
        of_answers |= not set(PREDICTION.words).isdisjoint(words_of(name))
        if is_id_like(name) or of_answers or folded(name) in TRUTH.names:
            continue
        with suppress(InputError):
            sample = None if column.kind == "list" else _ranks(column.take(items[some]))
            if sample is None or not any(_restates(sample, one) for one in codes):
                yield from features_of(name, column.take(items), fewest)


def _answers(parts: Mapping[str, Mapping[str, Column]]) -> Iterator[Column]:
    roles = (TRUTH.name, PREDICTION.name, SCORE.name)
    for part, columns in parts.items():
        if part != "by":
            yield from (one for key, one in columns.items() if part != "columns" or key in roles)


def _ranks(column: Column) -> tuple[Ints, bool]:
    """Each cell's place among the distinct values, and whether those are numbers."""
    if column.kind in ("integer", "real"):
        return np.unique(numbers_or_nan(column), return_inverse=True)[1], True
    return np.unique(column.keys().codes, return_inverse=True)[1], False


def _restates(first: tuple[Ints, bool], second: tuple[Ints, bool]) -> bool:
    """Whether two columns are in one order, or each all but tells the other's value."""
    (a, numbers), (b, numbers_too) = first, second
    if not (a.any() and b.any()):
        return False
    if min(a.max(), b.max()) > _FEW_VALUES:
        # Text that hardly repeats tells any other such text, so it says nothing to find that.
        if numbers and numbers_too:
            return bool(abs(np.corrcoef(a, b)[0, 1]) > _SAME)
        return bool(a.max() == b.max() and (a == b).mean() > _SAME)
    table = scipy.sparse.coo_array((np.ones(len(a)), (a, b))).toarray()
    # Goodman and Kruskal's lambda, each way.
    guessed = (
        (own.max(axis=1).sum() - (blind := own.sum(axis=0).max())) / (len(a) - blind)
        for own in (table, table.T)
    )
    return bool(min(guessed) > _SAME)

"""Ratings beside an evaluation's rows: which item each row is, and what the raters make of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.inputs import Column
from goldbench.core.labels import MISSING, Labels, label_key
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import positions
from goldbench.studies.raters.consensus import Votes, means
from goldbench.studies.raters.ratings import Ratings
from goldbench.tasks.base import Task


def is_measured(task: Task) -> bool:
    """Whether the raters' consensus is a mean, and not a majority."""
    if task.learning.kind not in ("classes", "numbers"):
        raise InputError(
            f"{keyword('raters')} is for one class or one number per item, and the task here is "
            f"{task.name}. Leave it out, or pass another {keyword('task')}."
        )
    return task.learning.kind == "numbers"


def items_of(ids: Column | None, rows: int, ratings: Ratings) -> Ints:
    """The rated item that each row is, or `MISSING`."""
    if ids is None and not ratings.named_items and rows == len(ratings.item.names):
        return np.where(ratings.per_item > 0, np.arange(rows), MISSING)
    if ids is None or not ratings.named_items:
        raise InputError(
            f"The items of {ratings.label} cannot be matched with the {counted(rows, 'row')} that "
            "are scored. Give the ratings a column called item, and the predictions one called id."
        )
    names = as_column(list(ratings.item.names), "item")
    items = positions(ids, names)
    items[ratings.per_item[items] == 0] = MISSING
    if items.max() < 0:
        raise InputError(
            f"No item of {ratings.label} ({listed(ratings.item.names, 3)}) is an id in column "
            f"{quoted(ids.name)} ({listed(ids.keys().names, 3)}). Name the items as the ids do."
        )
    return items


def texts(labels: Labels) -> Any:
    """An array of names, with None for `MISSING`."""
    return np.array([*labels.names, None], dtype=object)[labels.codes]


def consensus_of(ratings: Ratings, items: Ints, *, measured: bool, settle: bool = False) -> Any:
    """The consensus of all raters on these items. A tie is missing unless it is settled."""
    if measured:
        return np.append(means(ratings, ratings.numbers()), np.nan)[items]
    votes = Votes.of(ratings)
    codes = votes.place(0)[0] if settle else votes.winners()
    return texts(Labels(np.append(codes, MISSING)[items], ratings.rating.names))


def spelled_as(ratings: Ratings, classes: Sequence[str]) -> dict[str, str | None]:
    """The class that each rating names, whatever its case. None if it names none."""
    exact = {label_key(name): name for name in classes}
    loose = {key.casefold(): name for key, name in exact.items()}
    keys = {name: label_key(name) for name in ratings.rating.names}
    return {name: exact.get(key, loose.get(key.casefold())) for name, key in keys.items()}

"""Ratings by several people: a row per rating, or a row per item and a column per rater."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column
from goldbench.core.labels import Labels, label_key, label_name, natural_order
from goldbench.core.result import Finding
from goldbench.io.align.missing import without_values
from goldbench.io.columns.convert import is_column
from goldbench.io.formats.hints import NO_HINTS, Hints
from goldbench.io.names import folded, is_id_like, names_among
from goldbench.io.table import Table
from goldbench.studies.raters.input_checks import doubtful_ratings, split_names
from goldbench.studies.raters.reading import rating_table

RATINGS_REPEATED = FindingType(
    "ratings-repeated", "info", "A rater rated an item again, and only the first rating counts."
)

_ITEM = ("item", "item_id", "id", "task", "task_id", "subject", "unit", "example_id", "sample_id")
_RATER = ("rater", "rater_id", "annotator", "annotator_id", "worker", "worker_id", "coder", "judge")
_RATING = ("rating", "label", "annotation", "answer", "response", "grade", "score", "value")
_ENOUGH_TO_TELL = 8
"""Rows needed before a column of all different cells is taken for names and not for ratings."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Columns that the user named. Without `rating`, several `rater` columns make a wide table."""

    item: str | None = None
    rater: Sequence[str] = ()
    rating: str | None = None

    @property
    def named(self) -> list[str]:
        return [str(name) for name in (self.item, *self.rater, self.rating) if name is not None]


@dataclass(frozen=True, kw_only=True, eq=False)
class Ratings:
    """One entry per rating, in the file's order. None is missing."""

    label: str
    item: Labels
    rater: Labels
    rating: Labels
    columns: Sequence[Column]
    """Where the ratings were read."""
    named_items: bool = True
    """Whether the file names its items. If not, they are its rows, counted from 1."""
    used: Mapping[str, str] = field(default_factory=dict)
    findings: Sequence[Finding] = ()

    def __len__(self) -> int:
        return len(self.item)

    def firsts(self) -> "Ratings":
        """Only each rater's first rating of an item."""
        pair = self.item.codes.astype(np.int64) * len(self.rater.names) + self.rater.codes
        first = np.sort(np.unique(pair, return_index=True)[1])
        return self if len(first) == len(self) else self.take(first)

    def take(self, rows: Ints) -> "Ratings":
        item, rater, rating = (one.take(rows) for one in (self.item, self.rater, self.rating))
        return replace(self, item=item, rater=rater, rating=rating)

    @cached_property
    def per_item(self) -> Ints:
        return np.bincount(self.item.codes, minlength=len(self.item.names))

    @property
    def are_numbers(self) -> bool:
        return all(column.kind in ("integer", "real") for column in self.columns)

    def numbers(self) -> Floats:
        """The number that each of `rating.names` stands for."""
        known: dict[str, float] = {}
        for column in self.columns:
            labels, missing = column.labels(), column.missing(numeric=True)
            if missing is not None and (words := missing & (labels.codes >= 0)).any():
                row = int(words.argmax())
                raise InputError(
                    f"holds {quoted(labels.names[labels.codes[row]])}, and these ratings must be "
                    "numbers. Leave a cell empty where there is no rating; for words in an order, "
                    f"list them from lowest to highest with {keyword('classes')}.",
                    at=column.place(row),
                )
            numbers = np.empty(len(labels.names) + 1)
            numbers[labels.codes] = column.numbers()
            known |= zip(map(label_key, labels.names), numbers[:-1].tolist(), strict=True)
        return np.array([known[label_key(name)] for name in self.rating.names])

    def in_order(self, classes: Sequence[Any]) -> "Ratings":
        """Coded by these classes, which must hold every rating."""
        codes = {label_key(name): code for code, name in enumerate(classes)}
        if len(codes) < len(classes):
            raise InputError(f"classes names a class twice: {listed(classes)}. List each once.")
        if unknown := [name for name in self.rating.names if label_key(name) not in codes]:
            raise InputError(
                f"{self.label} has the ratings {listed(unknown)}, which {keyword('classes')} does "
                "not list. List every class, from lowest to highest."
            )
        recoded = self.rating.recoded([codes[label_key(name)] for name in self.rating.names])
        return replace(self, rating=Labels(recoded, tuple(map(label_name, classes))))


def read_ratings(
    source: Any,
    layout: Layout | None = None,
    hints: Hints = NO_HINTS,
    na: Collection[str] = (),
) -> Ratings:
    """A rating that is one of `na` was not given."""
    if isinstance(source, Ratings):
        return source
    layout = layout or Layout()
    table = rating_table(source, layout.named, layout.rating is None, hints)
    if na:
        keys = {
            *map(folded, names_among(layout.item, layout.rater if layout.rating else None)),
            "item",
            "rater",
        }
        rated = (
            table.column(n) for n in table.names if folded(n) not in keys and not is_id_like(n)
        )
        table = table.with_columns({one.name: without_values(one, na) for one in rated})
    if len(layout.rater) > 1 and layout.rating is None:
        ratings = _wide(table, layout)
    elif layout.rater or layout.rating or _is_long(table):
        ratings = _long(table, layout)
    else:
        ratings = _wide(table, layout)
    if not len(ratings) or ratings.firsts().per_item.max() < 2:
        raise InputError(
            f"{table.label} has no item that two raters rated, so nothing can be compared. Give "
            "the columns item, rater and rating, or a row per item and a column per rater."
        )
    doubts = (
        *doubtful_ratings(ratings.rating.names),
        *split_names(ratings.rater.names, ratings.item.names),
    )
    return replace(ratings, findings=[*table.findings, *doubts])


def _is_long(table: Table) -> bool:
    return any(name in table for name in _RATER)


def _long(table: Table, layout: Layout) -> Ratings:
    if len(layout.rater) > 1:
        raise InputError(
            f"{keyword('rating')} is for a row per rating, and several {keyword('rater')} are for "
            "a column per rater. Pass one of the two."
        )
    wanted = {
        "item": (layout.item, _ITEM),
        "rater": (next(iter(layout.rater), None), _RATER),
        "rating": (layout.rating, _RATING),
    }
    found: dict[str, Column] = {}
    for role, (name, usual) in wanted.items():
        column = table.find(*usual) if name is None else table.column(name)
        if column is None:
            raise InputError(
                f"{table.label} has no column of {role}s. {table.contents()} "
                f"Call it {quoted(role)}, or name it with {keyword(role)} in `raters`."
            )
        found[role] = column
    used = {role: column.name for role, column in found.items()}
    if len(set(used.values())) < len(used):
        raise InputError(
            f"{keyword('item')}, {keyword('rater')} and {keyword('rating')} must be three "
            "different columns."
        )
    _refuse_lists(found["rating"])
    if (missing := found["rating"].missing()) is not None:
        found = {role: column.take(np.flatnonzero(~missing)) for role, column in found.items()}
    item, rater = (_names(found[role], role) for role in ("item", "rater"))
    rating = found["rating"]
    return Ratings(
        label=table.label,
        item=item,
        rater=rater,
        rating=_wide_codes(rating.labels()),
        columns=[rating],
        used=used,
    )


def _refuse_lists(column: Column) -> None:
    if column.kind == "list":
        row, cell = next((row, cell) for row, cell in enumerate(column.texts()) if cell)
        raise InputError(
            f"holds the list {quoted(cell)}, and a rating is one label or number.\nRate each "
            "label apart, with an item for each pair of example and label, and 0 or 1 as its "
            "rating.",
            at=column.place(row),
        )


def _wide_codes(labels: Labels) -> Labels:
    """Codes that do not overflow when they are multiplied."""
    return Labels(labels.codes.astype(np.intp), labels.names)


def _names(column: Column, role: str) -> Labels:
    if (missing := column.missing()) is not None:
        raise InputError(f"names no {role}. Fill it in.", at=column.place(int(missing.argmax())))
    return _wide_codes(column.keys())


def _wide(table: Table, layout: Layout) -> Ratings:
    named = table.column(layout.item) if layout.item else _item_column(table, layout)
    names = layout.rater or [name for name in table.names if named is None or name != named.name]
    columns = [table.column(name) for name in names]
    if len({column.name for column in columns}) < len(columns):
        raise InputError(f"{keyword('rater')} names a column twice. Name each rater once.")
    for column in columns:
        _refuse_lists(column)
    columns = [column for column in columns if column.labels().names]
    if len(columns) < 2:
        raise InputError(
            f"{table.label} has ratings by fewer than two raters. {table.contents()} Give the "
            "columns item, rater and rating, or a row per item and a column per rater."
        )
    items = Labels(np.arange(len(table)), tuple(map(str, range(1, len(table) + 1))))
    if named is not None:
        items = _names(named, "item")
        _check_distinct(named, items)
    if not layout.rater:
        _check_all_rate(table, columns)
    spelled = {label_key(name): name for column in columns for name in column.labels().names}
    classes = sorted(spelled.values(), key=natural_order)
    code = {label_key(name): position for position, name in enumerate(classes)}
    own = [column.labels() for column in columns]
    cells = np.column_stack([one.recoded([code[label_key(n)] for n in one.names]) for one in own])
    rows, raters = np.nonzero(cells >= 0)
    return Ratings(
        label=table.label,
        item=items.take(rows),
        rater=Labels(raters, tuple(column.name for column in columns)),
        rating=Labels(cells[rows, raters].astype(np.intp), tuple(classes)),
        columns=columns,
        named_items=named is not None,
        used={} if named is None else {"item": named.name},
    )


def _item_column(table: Table, layout: Layout) -> Column | None:
    if (found := table.find(*_ITEM)) is not None:
        return found
    if is_column(table.index):
        index: Column = table.index
        return index
    if layout.rater or len(table.names) < 3:
        return None
    first = table.column(table.names[0])
    return first if is_id_like(first.name) or _looks_like_names(first, table) else None


def _looks_like_names(column: Column, table: Table) -> bool:
    """All its cells differ, where the others repeat a few values or hold other ones."""
    size = len(table)
    if len(column.keys().names) < size or column.kind == "real":
        return False
    others = [table.column(name) for name in table.names if name != column.name]
    theirs = {name for other in others for name in other.labels().names}
    if column.kind == "text":
        return theirs.isdisjoint(column.labels().names)
    counts_up = column.kind == "integer" and bool((np.diff(column.numbers()) == 1).all())
    is_ranking = theirs == set(column.labels().names)
    return size >= _ENOUGH_TO_TELL and (2 * len(theirs) <= size or (counts_up and not is_ranking))


def _check_distinct(column: Column, items: Labels) -> None:
    if len(items.names) < len(items):
        first = np.unique(items.codes, return_index=True)[1]
        row = int(np.setdiff1d(np.arange(len(items)), first)[0])
        raise InputError(
            f"repeats the item {quoted(items.names[items.codes[row]])}. Give each item one row; "
            "if each row is one rating, call the columns item, rater and rating.",
            at=column.place(row),
        )


def _check_all_rate(table: Table, columns: Sequence[Column]) -> None:
    """A column of comments or dates must not pass for a rater who never agrees."""
    if all(column.kind in ("integer", "real") for column in columns):
        return
    keys = [{label_key(name).casefold() for name in column.labels().names} for column in columns]
    users = Counter(key for own in keys for key in own)
    for column, own in zip(columns, keys, strict=True):
        if all(users[key] == 1 for key in own):
            raise InputError(
                f"{table.label}: column {quoted(column.name)} has no value in common with any "
                "other, so it does not look like a rater. Remove it, or name each rater's column "
                f"with {keyword('rater')} in `raters`."
            )

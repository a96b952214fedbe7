"""Finds the key: the columns that name an item, and by which tables are joined."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import Column, sample_rows
from goldbench.core.roles import ID, Role
from goldbench.io.columns.convert import is_column
from goldbench.io.columns.ids import composite, count_distinct, is_among, repeated_rows
from goldbench.io.names import (
    are_names,
    folded,
    is_id_like,
    is_key_like,
    is_usual,
    names_among,
    words_of,
)
from goldbench.io.schema.roles import ColumnResolver, first_of, sized
from goldbench.io.table import LONE_COLUMN, Table

MOST_CANDIDATES = 50
"""So many columns are looked at for their values. One that is named like a key always is."""
_MOST_PARTS = 4
_PLACES = frozenset({"rank", "ranking", "position", "place", "percentile"})
"""Each table may number its rows by its own values."""
_GLANCE = 300
_MEASURED = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*(e[+-]?\d+)?$|\[", re.IGNORECASE)

Key = tuple[Column, ...]


def keyed(
    tables: Sequence[Table], given: Any, reserved: Collection[str] = (), role: Role = ID
) -> list[Table]:
    """The tables, each with its key if it has one. The first is the gold's, if there is a gold.

    `given` is what the user said, and `reserved` has the columns that serve in other roles. A key
    that is found may still repeat: systems, samples or `completed` then tell its rows apart.
    """
    if given is False or all(table.key for table in tables):
        return list(tables)
    if given is not None:
        keys = _named(tables, given, reserved, role)
    else:
        keys = [_usual(table, reserved, role) for table in tables]
        if not (all(keys) and _overlap(keys)):
            keys = next(_by_their_values(tables, keys, reserved), keys)
    return [table.with_key(key) for table, key in zip(tables, keys, strict=True)]


def completed(tables: Sequence[Table], reserved: Collection[str]) -> list[Table] | None:
    """With further columns in the key, which all tables have and which make it name one row.

    None if there are no such columns.
    """
    first = tables[0]
    taken = [*reserved, *(column.name for column in first.key)]
    shared = [name for name in _shared(tables, taken) if is_discrete(glance(first, name))]
    shared = [name for name in shared if first.key or _PLACES.isdisjoint(words_of(name))]
    rows = np.arange(min(len(first), 10 * _GLANCE))
    head = [column.take(rows) for column in first.key] + [first.sample(n, rows) for n in shared]
    if not shared or count_distinct(*head) < len(rows):
        return None
    names: list[str] = []

    def is_key(names: Sequence[str]) -> bool:
        columns = [*first.key, *map(first.column, names)]
        return bool(columns) and count_distinct(*columns) == len(first)

    # Keys tend to come first in a table, so it grows from the left and is then pruned.
    for name in sorted(shared, key=first.names.index):
        if not is_key(names) and _mostly_among(tables[-1], name, first.column(name)):
            names.append(name)
    if not is_key(names):
        return None
    for name in list(names):
        rest = [one for one in names if one != name]
        names = rest if is_key(rest) else names
    longer = [table.with_key((*table.key, *map(table.column, names))) for table in tables]
    fits = len(names) <= _MOST_PARTS and _same_items([table.key for table in longer])
    return longer if fits else None


def ids_in(table: Table, given: Any, usual: Sequence[str]) -> Column | None:
    """The ids in a table of a task that has its own `usual` names for them, the surest first."""
    if given is None:
        return first_of(table, usual) or table.ids
    named = table.key if names_among(given) else ()
    return composite(named or _named([table], given, (), Role("id"))[0])


def id_names(given: Any, tables: Sequence[Table]) -> list[str]:
    """The columns that the user named for ids. A list of text may also be the ids themselves."""
    if isinstance(given, str):
        return [given]
    listing = are_names(given) and bool(tables) and len(given) <= MOST_CANDIDATES
    is_values = listing and len(given) == len(tables[0]) and given[0] not in tables[0]
    return list(given) if listing and not is_values else []


def free_names(table: Table, reserved: Collection[str]) -> list[str]:
    """The columns that may name items or systems, those that are named like a key first."""
    taken = set(map(folded, reserved))
    names = [name for name in table.names if folded(name) not in taken and not is_usual(name)]
    names = [name for name in names if name != LONE_COLUMN]
    ranked = sorted(names, key=lambda name: (not is_id_like(name), not is_key_like(name)))
    return ranked[:MOST_CANDIDATES]


def glance(table: Table, name: str) -> Sequence[str | None]:
    """Some cells from all over a column, at a cost that the other rows do not add to."""
    try:
        return table.sample(name, sample_rows(len(table), _GLANCE)).texts()
    except InputError:
        return [None]


def is_discrete(cells: Sequence[str | None]) -> bool:
    """Whether these cells can name things: none is empty, a measurement or a list."""
    return all(cell is not None and not _MEASURED.match(cell) for cell in cells)


def is_unique(table: Table, name: str) -> bool:
    """Whether the column has another name in every row."""
    cells = glance(table, name)
    if len(set(cells)) < len(cells) or not is_discrete(cells):
        return False
    return table.column(name).missing() is None and not len(repeated_rows(table.column(name)))


def _usual(table: Table, reserved: Collection[str], role: Role) -> Key:
    found = ColumnResolver(table, reserved).found(role)
    return table.key or (() if found is None else (found,))


def _named(tables: Sequence[Table], given: Any, reserved: Collection[str], role: Role) -> list[Key]:
    """A table that lacks the named column may have its ids under a usual name, or no header."""
    if not (names := id_names(given, tables)):
        ids = sized(tables[0], given, "id")
        return [(ids,), *(_usual(table, reserved, role) for table in tables[1:])]
    having = [all(name in table for name in names) for table in tables]
    keys = []
    for table, has in zip(tables, having, strict=True):
        usual = () if has or len(names) > 1 else _usual(table, reserved, role)
        excused = not has and any(having) and (usual or table.names == (LONE_COLUMN,))
        keys.append(usual if excused else tuple(map(table.column, names)))
    return keys


def _shared(tables: Sequence[Table], reserved: Collection[str]) -> list[str]:
    """A table's only column holds its answers."""
    first, *others = tables
    names = free_names(first, reserved)
    return [name for name in names if all(name in one and len(one.names) > 1 for one in others)]


def _by_their_values(
    tables: Sequence[Table], usual: Sequence[Key], reserved: Collection[str]
) -> Iterator[list[Key]]:
    """Keys that have no usual name, the surest first."""
    first, *others = tables
    shared = _shared(tables, reserved) if len(first.names) > 1 else []
    for name in (
        name for name in shared if (others or is_key_like(name)) and is_unique(first, name)
    ):
        keys: list[Key] = [(table.column(name),) for table in tables]
        if not others or (is_id_like(name) and not all(usual)):
            yield keys
        elif _PLACES.isdisjoint(words_of(name)) and _same_items(keys):
            _refuse_fresh_numbers(tables, name)
            yield keys
    if not others:
        return
    named = filter(is_key_like, free_names(first, reserved))
    own = [(first.column(name),) for name in named if is_discrete(glance(first, name))]
    for key in (key for key in (usual[0], *own) if key and not len(repeated_rows(key[0]))):
        keys = [key, *(_holding(table, key[0], reserved) for table in others)]
        if all(keys):
            yield keys
    indexes = [(table.index,) for table in tables if is_column(table.index)]
    # Row numbers that count up were written afresh, and name nothing.
    naming = len(indexes) == len(tables) and not any(_counts_up(index) for (index,) in indexes)
    if naming and not len(repeated_rows(indexes[0][0])) and _same_items(indexes):
        yield list(indexes)
    for name in filter(is_id_like, shared) if not all(usual) else ():
        keys = [(table.column(name),) for table in tables]
        if is_discrete(glance(first, name)) and _overlap(keys):
            yield keys


def _refuse_fresh_numbers(tables: Sequence[Table], name: str) -> None:
    """A shuffled test set keeps its old row numbers, and its answers are numbered afresh."""
    gold, *others = (table.column(name) for table in tables)
    if is_key_like(name) or _counts_up(gold) or not all(map(_counts_up, others)):
        return
    raise InputError(
        f"{quoted(name)} counts the rows of {tables[1].label}, and has another order in "
        f"{tables[0].label}.\nIf it names the items, pass {keyword('id', name)}. If the rows are "
        f"in one order, pass {keyword('id', False)}."
    )


def _holding(table: Table, ids: Column, reserved: Collection[str]) -> Key:
    """A column that holds nothing but these ids, under another name."""
    names = [*(name for name in ID.names if name in table), *free_names(table, reserved)]
    for name in names if len(table.names) > 1 else ():
        cells = glance(table, name)
        if not is_discrete(cells) or len(set(cells)) < min(len(ids), len(cells)) / 20:
            continue
        # Small whole numbers are ids by chance, unless their name says so.
        telling = is_id_like(name) or not all(str(cell).isdecimal() for cell in cells)
        if telling and is_among(table.column(name), ids).all():
            return (table.column(name),)
    return ()


def _mostly_among(table: Table, name: str, values: Column) -> bool:
    """Whether a column mostly holds these values, as a key does and an answer need not."""
    cells = table.sample(name, sample_rows(len(table), _GLANCE))
    return bool(np.mean(is_among(cells, values)) > 0.9)


def _counts_up(column: Column) -> bool:
    return column.kind == "integer" and bool((np.diff(column.numbers()) == 1).all())


def _overlap(keys: Sequence[Key]) -> bool:
    """Whether each of the other tables has some id of the first."""
    first, *others = map(composite, keys)
    return all(
        first.take(np.arange(1)).texts() == other.take(np.arange(1)).texts()
        or is_among(other, first).any()
        for other in others
    )


def _same_items(keys: Sequence[Key]) -> bool:
    """Whether each of the other tables has the ids of the first, give or take some rows.

    Tables of one length whose ids differ in part are more likely to be in one order.
    """
    first, *others = map(composite, keys)
    for other in others:
        matched = int(np.count_nonzero(is_among(other, first)))
        if matched < (len(other) if len(other) == len(first) else min(len(other), len(first)) / 2):
            return False
    return True

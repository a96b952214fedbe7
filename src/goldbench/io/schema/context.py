"""The columns that explain a result: those to show beside the items, and those to search."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, keyword, listed, quoted, suggestion
from goldbench.core.inputs import Column, Inputs, Unread, sample_rows
from goldbench.io.align.questions import is_question
from goldbench.io.formats.tables import read_table
from goldbench.io.names import folded
from goldbench.io.schema.other_columns import unread_of
from goldbench.io.schema.roles import as_list

_COMPARED = 2000


def with_context(inputs: Inputs, show: Any, find_slices: Any) -> Inputs:
    """The inputs with the columns that `show` names, and with those that a search may use.

    A column that differs from system to system is shown beside each one's answers. It says nothing
    of the items alone, so it is not searched.
    """
    searching = find_slices is not None and find_slices is not False
    if show is None and not searching:
        return inputs
    gold, others = inputs.gold, inputs.others.unread() if inputs.others else []
    if searching and find_slices is not True:
        others = _own_table(find_slices, len(gold))
    in_use = [*gold.by.values(), *(gold.columns[r] for r in ("time", "group") if r in gold.columns)]
    # Tables with no ids may be joined on their questions, which then are no free column.
    if (key := gold.columns.get("id")) is not None and is_question(key.name):
        in_use.append(key)
    columns: dict[str, list[Unread]] = defaultdict(list)
    for one in (*others, *map(Unread.of, in_use)):
        columns[one.name].append(one)
    shown, of_systems = dict(gold.shown), defaultdict[str | None, dict[str, Column]](dict)
    for name in _named(show, columns):
        if _alike(columns[name], len(gold)):
            shown[name] = columns[name][0].read(None)
            continue
        for one in columns[name]:
            of_systems[one.system][name] = one.read(None)
    searched = None
    if searching:
        units = inputs.schema.columns.get("group", ())
        searched = {**gold.shown, **_of_items(columns, units, len(gold))}
    systems = (
        replace(one, shown={**one.shown, **of_systems[one.system]}) for one in inputs.systems
    )
    gold = replace(gold, shown=shown, searched=searched)
    return replace(inputs, gold=gold, systems=tuple(systems))


def with_reference_context(pair: Inputs, reference: Inputs, system: str, rows: Ints) -> Inputs:
    """A reference's system and a new one, with the columns in which they differ kept apart.

    Only the new table was read for its context, so its answers passed for facts of the items.
    `rows` has the reference's row for each item.
    """
    gold, (before, now) = pair.gold, pair.systems
    some = sample_rows(len(gold), _COMPARED)
    some = some[rows[some] >= 0]
    ours = {**(gold.searched or {}), **gold.shown, **now.shown}
    unread = reference.others.unread() if ours and reference.others else []
    theirs = {one.name: one for one in reversed(unread) if one.system in (None, system)}
    answers = set()
    for name in ours.keys() & theirs.keys():
        with suppress(InputError):
            if list(ours[name].take(some).texts()) != list(theirs[name].read(rows[some]).texts()):
                answers.add(name)
    own = {name: one for name, one in gold.shown.items() if name in answers} | dict(now.shown)
    earlier = {name: theirs[name].read(None).take(rows) for name in own if name in theirs}
    gold = replace(
        gold,
        shown={name: one for name, one in gold.shown.items() if name not in answers},
        searched=gold.searched and {k: one for k, one in gold.searched.items() if k not in answers},
    )
    systems = replace(before, shown={**earlier, **before.shown}), replace(now, shown=own)
    return replace(pair, gold=gold, systems=systems)


def _own_table(source: Any, items: int) -> list[Unread]:
    table = read_table(source, label=keyword("find_slices"))
    if len(table) != items:
        raise InputError(
            f"{keyword('find_slices')} has {counted(len(table), 'row')} for "
            f"{counted(items, 'item')}. Give a row for each, in their order."
        )
    return unread_of(table, table.names)


def _named(show: Any, known: Iterable[str]) -> list[str]:
    spelled = {folded(name): name for name in known}
    names = [] if show is None else as_list(show)
    if unknown := [name for name in names if folded(name) not in spelled]:
        others = list(spelled.values())
        choice = f"The columns with no role are {listed(others, 12)}." if others else ""
        raise InputError(
            f"{keyword('show')} is {quoted(unknown[0])}, which is no column to show."
            f"{suggestion(str(unknown[0]), others)} The gold and the answers are always shown. "
            f"{choice}".strip()
        )
    return [spelled[folded(name)] for name in names]


def _of_items(
    columns: Mapping[str, Sequence[Unread]], units: Sequence[str], items: int
) -> dict[str, Column]:
    found = {}
    for name, copies in columns.items():
        with suppress(InputError):
            if name not in units and _alike(copies, items):
                found[name] = copies[0].read(None)
    return found


def _alike(copies: Sequence[Unread], items: int) -> bool:
    """Whether the systems' tables that have a column agree on it."""
    own = [one for one in copies if one.system is not None]
    if len(own) < 2:
        return True
    first, *others = (list(one.read(sample_rows(items, _COMPARED)).texts()) for one in own)
    return all(one == first for one in others)

"""Tables of grades, paired by id. With no gold, the items are those that any system has."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints, occurrences
from goldbench.core.doubts import Doubt
from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.inputs import (
    ROW_NUMBERS,
    Column,
    Gold,
    Inputs,
    Predictions,
    Repeats,
    cell,
    refuse,
    refuse_missing,
)
from goldbench.core.objects import frozen
from goldbench.core.result import Finding
from goldbench.core.roles import COMMON, GROUP, ID, TIME, WEIGHT
from goldbench.io import input_checks
from goldbench.io.aligned import columns_used
from goldbench.io.columns.convert import as_column
from goldbench.io.table import Table
from goldbench.io.joins import repeated_rows
from goldbench.io.names import folded, is_id_like
from goldbench.io.pairing import are_groups, order_findings
from goldbench.io.repetition import NoRepeatsError, Repetition
from goldbench.io.schema.other_columns import OtherColumns
from goldbench.io.schema.roles import ColumnResolver, checked_length, slicers
from goldbench.io.schema.systems import part_of, rows_by_system
from goldbench.io.sources import Sources
from goldbench.tasks.graded.entries import Entry, entries_of
from goldbench.tasks.graded.outcomes import without_words_for_gaps
from goldbench.tasks.graded.roles import GRADES, HUMAN, OUTCOME, held


def from_tables(tables: Mapping[str, Table], sources: Sources, marks: Sequence[str] = ()) -> Inputs:
    """`tables` has one for each system, or one for all. The columns `marks` go with the ids."""
    findings = [finding for table in tables.values() for finding in table.findings]
    if len(tables) == 1:
        tables, sources = _unstacked(tables, sources)
    entries = [
        replace(
            one,
            columns={**one.columns, **dict(without_words_for_gaps(one.columns, sources.missing))},
        )
        for one in entries_of(tables, sources)
    ]
    sides = _sides(entries, sources)
    ids, items = _matched(sides, sources)
    sides = [replace(s, items=own, count=len(ids)) for s, own in zip(sides, items, strict=True)]
    columns = {"id": ids}
    for role in (WEIGHT, GROUP, TIME):
        if (given := getattr(sources, role.name)) is not False:
            found = [
                side.resolver.found(role) if given is None else side.given(given, role.name)
                for side in sides
            ]
            if (column := _of_items(sides, found, given, role.name, findings)) is not None:
                columns[role.name] = column
    for name in marks:
        found = [side.resolver.take(name) for side in sides]
        if (column := _of_items(sides, found, name, name, findings)) is not None:
            columns[name] = column
    homes = [entry.table for entry in entries if entry.table is not None]
    by = {}
    for name, given in slicers(sources.by, len(entries[0]), homes).items():
        column = _of_items(
            sides, [side.given(given, name) for side in sides], given, "slice", findings
        )
        assert column is not None
        by[name] = column
    if ids.name == ROW_NUMBERS:
        findings += _by_position(sides)
    gold = Gold(columns, by)
    free = {side.entry.table: side for side in reversed(sides) if side.entry.table is not None}
    others = [(table, side.resolver.free_names(), side.rows) for table, side in free.items()]
    return Inputs(
        gold,
        tuple(side.predictions() for side in sides),
        used=_used(gold, sides) if tables else {},
        findings=tuple(findings),
        others=OtherColumns(others[::-1]) if others else None,
    )


@frozen()
class _Side:
    """A system's rows, and the items that they are about."""

    entry: Entry
    resolver: ColumnResolver
    ids: Column | None
    """One for each of its own items."""
    repetition: Repetition | None
    items: Ints | None = None
    """The place of each of its own items among all, unless that is its own place."""
    count: int = 0

    @property
    def size(self) -> int:
        return len(self.entry) if self.repetition is None else len(self.repetition.first)

    @property
    def rows(self) -> Ints | None:
        """Its first row for each of all the items, or -1."""
        first = None if self.repetition is None else self.repetition.first
        if self.items is None:
            return first
        rows = np.full(self.count, -1)
        rows[self.items] = np.arange(self.size) if first is None else first
        return rows

    def given(self, value: Any, role: str) -> Column | None:
        return _given(self.entry, value, role)

    def predictions(self) -> Predictions:
        answers, rows = Predictions(self.entry.name, self.entry.columns), self.rows
        system = answers if rows is None else answers.take(rows)
        if (own := self.repetition) is None:
            return system
        item = own.item if self.items is None else self.items[own.item]
        return replace(system, repeats=Repeats(item, answers, own.columns))


def _given(entry: Entry, value: Any, role: str) -> Column | None:
    """None if its table has no column of that name."""
    if not isinstance(value, str):
        return checked_length(as_column(value, role), len(entry), entry.label)
    resolver = ColumnResolver(entry.table)
    return resolver.given(value, role) if entry.table is None or resolver.has(value) else None


def names_in(*values: Any) -> list[str]:
    listings = (value if isinstance(value, list | tuple) else [value] for value in values)
    return [name for listing in listings for name in listing[:100] if isinstance(name, str)]


def _unstacked(
    tables: Mapping[str, Table], sources: Sources
) -> tuple[Mapping[str, Table], Sources]:
    """A table with a column `system` holds several, unless it is only to be sliced by that."""
    (table,) = tables.values()
    if not (stacked := rows_by_system(table)):
        return tables, sources
    parts = {name: part_of(table, name, rows) for name, rows in stacked.items()}
    name = _id_name(list(parts.values()), sources)
    if not sources.several and "system" in map(folded, names_in(sources.by)):
        if name is None:
            return tables, sources
        rows = as_column(np.arange(1, len(table) + 1), ROW_NUMBERS)
        group = name if sources.group is None else sources.group
        return tables, replace(sources, id=rows, group=group)
    if name is None and sources.id is None:
        raise InputError(
            f"{table.label} holds the rows of {listed(list(stacked))}, and no ids to pair them by. "
            f"Name the column of items with {keyword('id')} or, if each item met only one system, "
            f"compare with {keyword('arm', 'system')}."
        )
    return parts, sources


def _id_name(tables: Sequence[Table], sources: Sources) -> str | None:
    """A usual name, or else one such as `task_id` that every table has."""
    if sources.id is not None:
        return sources.id if isinstance(sources.id, str) else None
    repeats = names_in(sources.sample, sources.run)
    others = [*names_in(*sources.extras.values(), sources.time, sources.by), *repeats]
    found = (ColumnResolver(table, others).found(ID) for table in tables)
    if (usual := next((column for column in found if column is not None), None)) is not None:
        return usual.name
    names = [n for n in tables[0].names if is_id_like(n) and all(n in one for one in tables)]
    free = [name for name in names if folded(name) not in map(folded, others)]
    if not repeats:
        free = [name for name in free if not len(repeated_rows(tables[0].column(name)))] or free
    elif not free and isinstance(sources.sample, str) and sources.sample in tables[0]:
        return sources.sample if is_id_like(sources.sample) else None
    if len(free) > 1 and (repeats or len(tables) > 1):
        raise InputError(
            f"{tables[0].label}: any of the columns {listed(free)} could name the items. Choose "
            f"one with {keyword('id')}."
        )
    if len(free) != 1:
        return None
    # Alone, a table needs no ids, and a column such as user_id may well repeat.
    needed = repeats or len(tables) > 1
    return free[0] if needed or not len(repeated_rows(tables[0].column(free[0]))) else None


def _sides(entries: Sequence[Entry], sources: Sources) -> list[_Side]:
    tables = list(dict.fromkeys(entry.table for entry in entries if entry.table is not None))
    given = (_id_name(tables, sources) if tables else None) or sources.id
    grades = [column.name for entry in entries for column in entry.columns.values()]
    taken = [*grades, *names_in(given, sources.weight, *sources.repeats.values())]
    sides = []
    for entry in entries:
        resolver = ColumnResolver(
            entry.table, taken, names_in(sources.group, sources.time, sources.by)
        )
        ids = None if given is None else _given(entry, given, "id")
        if given is not None and ids is None:
            ids = resolver.found(ID) or resolver.given(given, "id")
        found = {role: _given(entry, value, role) for role, value in sources.repeats.items()}
        columns = {role: column for role, column in found.items() if column is not None}
        if ids is not None:
            refuse_missing(ids, "id", "Give every row an id, so that it can be matched.")
            # Samples that no column numbers are told apart by their order.
            if columns.get("sample") is ids or (
                are_groups(sources, ids) and len(repeated_rows(ids))
            ):
                columns["sample"] = as_column(occurrences(ids.keys().codes), ids.name)
            if not columns:
                _refuse_repeats(ids)
        own = Repetition.of(ids, columns, len(entry)) if columns else None
        ids = ids if own is None or ids is None else ids.take(own.first)
        sides.append(_Side(entry, resolver, ids, own))
    for role, name in sources.repeats.items():
        if not any(side.repetition and role in side.repetition.columns for side in sides):
            raise NoRepeatsError(role, name, tables[0])
    return sides


def _refuse_repeats(ids: Column) -> None:
    if len(rows := repeated_rows(ids)):
        refuse(
            ids,
            np.isin(np.arange(len(ids)), rows),
            "repeats the id {}",
            f"If these are one system's several answers, name the column that numbers them with "
            f"{keyword('sample')}, or pass {keyword('sample', ids.name)} if none does. If they are "
            'several systems\', call the column that names those "system".',
        )


def _matched(sides: Sequence[_Side], sources: Sources) -> tuple[Column, list[Ints | None]]:
    """The ids of all items, and the places of each side's among them."""
    first = sides[0]
    if (ids := first.ids) is None:
        for side in (side for side in sides if side.size != first.size):
            raise InputError(
                f"{first.entry.label} has {counted(first.size, 'item')} and {side.entry.label} has "
                f"{side.size:,}, and they share no id column to match them by.\nGive both the same "
                f"items in the same order, or name a column of ids with {keyword('id')}."
            )
        return as_column(np.arange(1, first.size + 1), ROW_NUMBERS), [None] * len(sides)
    places = [np.arange(len(ids))]
    for side in sides[1:]:
        from goldbench.io.columns.ids import positions

        assert side.ids is not None
        at = positions(side.ids, ids)
        new = np.flatnonzero(at < 0)
        if len(new) == len(at):
            raise InputError(
                f"{side.entry.label} has ids such as {cell(side.ids, 0)}, and {first.entry.label} "
                f"has {cell(ids, 0)}. They share none.\nName the column of items with "
                f"{keyword('id')} or, if each item met only one system, put the rows in one table "
                f"and pass {keyword('arm')}."
            )
        if len(new):
            at[new] = len(ids) + np.arange(len(new))
            ids = _end_to_end([ids, side.ids.take(new)])
        places.append(at)
    everything = np.arange(len(ids))
    for side, at in zip(sides, places, strict=True):
        if len(at) < len(ids) and sources.missing == "error":
            lacked = np.setdiff1d(everything, at)
            raise InputError(
                f"{side.entry.label} lacks {counted(len(lacked), 'item')} of the {len(ids):,}, "
                f"such as {cell(ids, int(lacked[0]))}.\nAdd the rows, or pass "
                f"{keyword('missing', 'drop')} to leave those items out for every system, or "
                f"{keyword('missing', 'wrong')} to count them as failed."
            )
    return ids, [None if np.array_equal(at, everything) else at for at in places]


def _end_to_end(columns: Sequence[Column]) -> Column:
    from goldbench.io.concat import joined

    sides = [Gold({"": column}) for column in columns]
    return joined(sides, [len(column) for column in columns]).columns[""]


def _of_items(
    sides: Sequence[_Side],
    found: Sequence[Column | None],
    given: Any,
    role: str,
    findings: list[Finding],
) -> Column | None:
    """What describes an item comes from the first table that has it, and the others must agree."""
    having = [(side, own) for side, own in zip(sides, found, strict=True) if own is not None]
    if not having:
        return None if given is None else sides[0].resolver.given(given, role)
    merged: Column | None = None
    for side, own in having:
        # Samples and runs are made one after another.
        if side.repetition is not None and role != TIME.name:
            side.repetition.refuse_changes(own, role)
        column = own if (rows := side.rows) is None else own.take(rows)
        if merged is None or own is having[0][1]:
            merged = column if merged is None else merged
            continue
        gaps = merged.missing()
        if role != TIME.name:
            findings += _disagreement(merged, column, role)
        if gaps is not None:
            merged = _end_to_end([merged, column]).take(np.arange(len(gaps)) + gaps * len(gaps))
    return merged


def _disagreement(first: Column, other: Column, role: str) -> Iterator[Doubt]:
    unlike = input_checks.differing(first, other)
    for gaps in (first.missing(), other.missing()):
        unlike = unlike if gaps is None else unlike & ~gaps
    if unlike.any():
        row = int(unlike.argmax())
        yield Doubt(
            "items-differ",
            "warning",
            f"{other.place(row)} holds {cell(other, row)}, but {first.place(row)} holds "
            f"{cell(first, row)} for the same item ({counted(int(unlike.sum()), 'such item')}). "
            f"The second was taken for the {role}.",
            "Check that the ids name the same items in both.",
            note=f"the systems' tables disagree on {quoted(first.name)}",
        )


def _by_position(sides: Sequence[_Side]) -> Iterator[Finding]:
    first = sides[0]
    others = [side for side in sides if side.entry.table is not first.entry.table]
    if not others:
        return
    message = "The tables have no id column, so their rows were paired by position."
    remedy = "If the orders may differ, name a column of ids with --id."
    yield Finding("paired-by-position", "info", message, remedy)
    for side in others if first.repetition is None else ():
        yield from order_findings(first.resolver, side.resolver) if side.repetition is None else ()


def _used(gold: Gold, sides: Sequence[_Side]) -> dict[str, str]:
    roles = [
        (HUMAN.name if role is HUMAN else OUTCOME.name, column)
        for side in sides
        for role, _, column in held(side.entry.columns, *GRADES, HUMAN)
    ]
    roles += [(role, column) for role, column in gold.columns.items() if role in COMMON]
    roles += [*(("by", column) for column in gold.by.values())]
    roles += [pair for side in sides if side.repetition for pair in side.repetition.columns.items()]
    return columns_used(roles)

"""Finds each row's item: by id where both sides have ids, and otherwise by position."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from goldbench.core.arrays import Bools, Ints, occurrences
from goldbench.core.errors import InputError, counted, keyword, listed, quoted, stop_once
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, refuse
from goldbench.core.result import Finding
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import composite, first_rows, is_among, positions, repeated_rows
from goldbench.io.names import NAME_THE_COLUMNS
from goldbench.io.table import LONE_COLUMN, Table

LABELS_MISSING = FindingType(
    "labels-missing",
    "warning",
    "The gold lacks some items that were answered, and they were left out.",
)

_IDS_LISTED = 5


@dataclass(frozen=True)
class Keyed:
    """Rows as a join sees them: the gold's items, or the rows of a system's table."""

    label: str
    size: int
    ids: Column | None = None
    lines: Column | None = None
    """The cells of a file that was read as one value to a line, with no header."""

    @classmethod
    def of(cls, table: Table) -> Self:
        lines = table.column(LONE_COLUMN) if table.names == (LONE_COLUMN,) else None
        return cls(table.label, len(table), table.ids, lines)

    def take(self, rows: Ints) -> Self:
        return replace(self, size=len(rows), ids=self.ids and self.ids.take(rows), lines=None)


@dataclass(frozen=True)
class Alignment:
    """How some rows answer to the items. Both arrays are None where the two are in one order."""

    rows: Ints | None = None
    """The first row of each item, or -1 where it is absent."""
    item: Ints | None = None
    """The item of each row, or -1 for an id that no item has."""
    by_id: bool = False

    def of_items(self, column: Column) -> Column:
        """A column of the rows, in the order of the items."""
        return column if self.rows is None else column.take(self.rows)

    @property
    def absent(self) -> Bools | None:
        """The items that have no row, if there are any."""
        return None if self.rows is None or self.rows.min(initial=0) >= 0 else self.rows < 0

    @property
    def unmatched(self) -> Ints:
        """The rows that belong to no item."""
        return np.zeros(0, np.intp) if self.item is None else np.flatnonzero(self.item < 0)


def align(items: Keyed, rows: Keyed, missing: str = "error", *, many: bool = False) -> Alignment:
    """Joins rows to items. With `many`, an item may have several rows.

    An id that one side lacks stops the run, unless `missing` says what is to become of it.
    """
    if items.ids is None or rows.ids is None:
        _check_lengths(items, rows)
        return Alignment()
    for ids in (items.ids, rows.ids):
        refuse(ids, ids.missing(), "is empty", "Give every row an id, so that it can be matched.")
    refuse_repeats(items.ids)
    item = positions(rows.ids, items.ids)
    if rows.size == items.size and np.array_equal(item, np.arange(items.size)):
        return Alignment(by_id=True)
    # The spare last place takes the rows that match nothing.
    first = np.full(items.size + 1, -1)
    first[item[::-1]] = np.arange(rows.size)[::-1]
    found = Alignment(first[:-1], item, by_id=True)
    matched = int(np.count_nonzero(first[:-1] >= 0))
    if not many and matched < rows.size:
        refuse_repeats(rows.ids)
    if rows.size and not matched:
        raise InputError(
            f"holds {_named(rows.ids, found.unmatched)}, and {items.label} has "
            f"{_named(items.ids, np.arange(items.size))}. They share no id.\nCheck that the files "
            f"belong together, and name the column of items with {keyword('id')}. Ids are compared "
            'as text, so "007" is not "7".',
            at=rows.ids.place(0),
        )
    if missing == "error":
        faults = (
            unmatched_error(items.label, rows.ids, found.unmatched),
            None if found.absent is None else absent_error(items.ids, rows.label, found.absent),
        )
        stop_once([fault for fault in faults if fault is not None])
    return found


def absent_error(ids: Column, label: str, absent: Bools) -> InputError:
    """For the items that `label` does not answer."""
    lacked = np.flatnonzero(absent)
    place = None if ids.origin.label is None else ids.place(int(lacked[0]))
    return InputError(
        f"{'holds' if place else 'The gold has'} an id that {label} lacks: {_named(ids, lacked)}."
        f"\nAdd the missing rows, or pass {keyword('missing', 'drop')} to leave them out or "
        f"{keyword('missing', 'wrong')} to count them as wrong.",
        at=place,
    )


def unmatched_error(label: str, ids: Column, rows: Ints) -> InputError | None:
    """For the rows whose ids `label` lacks, if there are any."""
    if not len(rows):
        return None
    return InputError(
        f"holds an id that {label} lacks: {_named(ids, rows)}.\nCheck that the files belong "
        f"together, or pass {keyword('missing', 'drop')} if those rows have no labels yet. Ids are "
        'compared as text, so "007" is not "7".',
        at=ids.place(int(rows[0])),
    )


def left_out(rows: Keyed, found: Alignment) -> list[Finding]:
    """What is said of rows that the gold has no item for."""
    if not (count := len(found.unmatched)):
        return []
    message = (
        f"The gold has no label for {counted(count, 'row')} of {rows.label}, so they were left out."
    )
    remedy = "If labels that arrive late differ from the rest, the scores are biased."
    return [LABELS_MISSING(message, remedy, {"rows": count})]


def united(sides: Sequence[Keyed]) -> Keyed:
    """The items that any of these has, where none is the gold. Each side lists an id once."""
    items, *others = sides
    for side in others:
        if items.ids is None or side.ids is None:
            continue
        new = np.flatnonzero(~is_among(side.ids, items.ids))
        if 0 < len(new) < side.size:
            from goldbench.io.concat import end_to_end, joint_origin

            added = side.ids.take(new)
            ids = end_to_end([items.ids, added], joint_origin(items.ids, added))
            items = Keyed(items.label, len(ids), ids)
    return items


def in_order_within_ids(sides: Sequence[Keyed]) -> list[Keyed]:
    """For ids that repeat, as a patient's visits do: the rows of an id are matched in order."""
    ours, *others = (side.ids for side in sides)
    assert ours is not None
    sizes = np.bincount(firsts := first_rows(ours))[firsts]
    for side, theirs in zip(sides[1:], others, strict=True):
        if theirs is not None:
            first, counts = np.unique(first_rows(theirs), return_counts=True)
            rows = positions(ours, theirs.take(first))
            refuse(
                ours,
                (rows >= 0) & (counts[rows] != sizes),
                f"holds the id {{}}, which has another number of rows in {side.label}",
                "Give each id the same rows in both. If they are a system's several answers to one "
                f"item, number them in a column and pass that as {keyword('sample')}.",
            )
    return [replace(side, ids=side.ids and _numbered(side.ids)) for side in sides]


def rows_for_each(gold: Column, other: Column) -> Ints:
    """The gold's rows, each as often as `other` has its id, unless the gold repeats ids itself."""
    if len(repeated_rows(gold)):
        return np.arange(len(gold))
    rows = positions(other, gold)
    counts = np.bincount(rows[rows >= 0], minlength=len(gold))
    return np.repeat(np.arange(len(gold)), np.maximum(counts, 1))


def refuse_repeats(ids: Column) -> None:
    """Stops at an id that occurs twice, and names each thing that this can mean."""
    if len(rows := repeated_rows(ids)):
        raise InputError(
            f"repeats an id: {_named(ids, rows)}.\nKeep one row for each id, or repeat "
            f"{keyword('id')} for all the columns that name an item. If the rows of an id belong "
            f"together, pass {keyword('group', ids.name)}, or tell them apart with "
            f"{keyword('system_column')}, {keyword('sample')} or {keyword('run')}.",
            at=ids.place(int(rows[0])),
        )


def _numbered(ids: Column) -> Column:
    return composite([ids, as_column(occurrences(first_rows(ids)) + 1, "row")])


def _check_lengths(items: Keyed, rows: Keyed) -> None:
    if items.size == rows.size:
        return
    longer, advice = max(items, rows, key=lambda side: side.size), ""
    if longer.lines is not None:
        # Its spare line may be a header that was not known as one.
        first = longer.lines.take(np.arange(1)).texts()[0] or ""
        advice = (
            f"\n{longer.label} was read as one value to a line, with no header, starting with "
            f"{quoted(first)}. {NAME_THE_COLUMNS}"
        )
    raise InputError(
        f"{items.label} has {counted(items.size, 'row')} and {rows.label} has {rows.size:,}, and "
        "they share no id column to match rows by.\nGive both the same rows in the same order, or "
        f"name a column of ids with {keyword('id')}.{advice}"
    )


def _named(ids: Column, rows: Ints) -> str:
    shown = [str(text) for text in dict.fromkeys(ids.take(rows[:_IDS_LISTED]).texts())]
    more = f" ({len(rows):,} such rows)" if len(rows) > len(shown) else ""
    return listed(shown, _IDS_LISTED) + more


def rows_of_items(items: Table, table: Table, missing: str) -> Ints:
    """The table's row for each of `items`, or -1. The items may share an id, as visits do."""
    ours, theirs = Keyed.of(items), Keyed.of(table)
    if ours.ids is not None and theirs.ids is not None and len(repeated_rows(ours.ids)):
        if not len(repeated_rows(theirs.ids)):
            item = align(theirs, ours, missing, many=True).item
            return np.arange(ours.size) if item is None else item
        ours, theirs = in_order_within_ids([ours, theirs])
    rows = align(ours, theirs, missing).rows
    return np.arange(ours.size) if rows is None else rows

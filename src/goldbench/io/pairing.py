"""Putting the rows of a table of predictions in the gold's order."""

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, keyword, quoted
from goldbench.core.inputs import Column, Gold
from goldbench.core.objects import frozen
from goldbench.core.result import Finding
from goldbench.core.roles import ID
from goldbench.io.input_checks import differing
from goldbench.io.joins import join_groups, join_rows, repeated_rows
from goldbench.io.names import NAME_THE_COLUMNS, folded, is_id_like
from goldbench.io.schema.roles import ColumnResolver
from goldbench.io.sources import Sources
from goldbench.io.table import LONE_COLUMN, Table

_SHARED_COLUMNS_CHECKED = 5


@frozen()
class Pairing:
    ids: Column | None = None
    """The gold's ids, if rows were joined on them."""
    rows: Ints | None = None
    """The table's row for each of the gold's, or None if they are in the same order."""
    findings: tuple[Finding, ...] = ()

    def apply(self, column: Column) -> Column:
        return column if self.rows is None else column.take(self.rows)


def own_ids(resolver: ColumnResolver, sources: Sources) -> Column | None:
    if isinstance(sources.id, str):
        return resolver.given(sources.id, "id") if resolver.has(sources.id) else resolver.found(ID)
    return resolver.found(ID)


def are_groups(sources: Sources, *ids: Column) -> bool:
    """Whether the column of ids was also named for groups, so that an id may have many rows."""
    named = isinstance(sources.group, str) and not sources.repeats
    return named and folded(sources.group) in {folded(column.name) for column in ids}


def pair_rows(gold: Gold, home: ColumnResolver, other: ColumnResolver, sources: Sources) -> Pairing:
    """By id where both sides have one, and otherwise by position."""
    assert other.table is not None
    ours, theirs = gold.columns.get("id"), own_ids(other, sources)
    if isinstance(sources.id, str) and home.table is not None:
        for resolver, ids in ((home, ours), (other, theirs)):
            if (
                ids is None
                and resolver.table is not None
                and resolver.table.names != (LONE_COLUMN,)
            ):
                resolver.table.column(sources.id)
    if (ours is None or theirs is None) and (shared := _shared_ids(home, other))[0] is not None:
        ours, theirs = shared
    if ours is not None and theirs is not None:
        join = join_groups if are_groups(sources, ours, theirs) else join_rows
        rows = join(ours, theirs, allow_missing=sources.missing != "error")
        in_order = len(theirs) == len(rows) and bool((rows[1:] > rows[:-1]).all())
        extra = len(theirs) - int(np.count_nonzero(rows >= 0))
        message = (
            f"The gold has no label for {counted(extra, 'row')} of {other.table.label}, so they "
            "were left out."
        )
        remedy = "If labels that arrive late differ from the rest, the scores are biased."
        late = Finding("labels-missing", "warning", message, remedy, {"rows": extra})
        return Pairing(ours, None if in_order and not extra else rows, (late,) if extra else ())

    label = "the truth" if home.table is None else home.table.label
    if len(other.table) != len(gold):
        raise InputError(
            f"{label} has {counted(len(gold), 'row')} and {other.table.label} has "
            f"{len(other.table):,}, and they share no id column to match rows by.\nGive both the "
            f"same rows in the same order, or name a column of ids with {keyword('id')}."
            f"{_headless(other.table, len(gold)) or _headless(home.table, len(other.table))}"
        )
    if home.table is None or (ours is None and theirs is None):
        return Pairing()
    lacking = other.table.label if theirs is None else label
    message = f"{lacking} has no id column, so rows were paired by position."
    remedy = "If the orders may differ, give both tables a column of ids."
    return Pairing(findings=(Finding("paired-by-position", "info", message, remedy),))


def _headless(table: Table | None, rows: int) -> str:
    """Advice for a file with lines to spare, which may be a header that was not known as one."""
    if table is None or table.names != (LONE_COLUMN,) or len(table) <= rows:
        return ""
    first = table.column(LONE_COLUMN).take(np.arange(1)).texts()[0] or ""
    return (
        f"\n{table.label} was read as one value to a line, with no header, starting with "
        f"{quoted(first)}. {NAME_THE_COLUMNS}"
    )


def order_findings(home: ColumnResolver, other: ColumnResolver) -> tuple[Finding, ...]:
    """For tables paired by position: a column that both have, in different orders."""
    shared = [name for name in home.free_names() if other.is_free(name)]
    for name in shared[:_SHARED_COLUMNS_CHECKED]:
        ours, theirs = home.given(name, name), other.given(name, name)
        if "list" in (ours.kind, theirs.kind) or not differing(ours, theirs).any():
            continue
        left, right = ours.keys(), theirs.keys()
        if left.names == right.names and np.array_equal(np.sort(left.codes), np.sort(right.codes)):
            row = int((left.codes != right.codes).argmax())
            message = (
                f"{theirs.place(row)} has the same values as in the gold but in another order, "
                "and rows were paired by position."
            )
            remedy = f"Pass --id {quoted(name)} if it names the rows, or sort both tables alike."
            return (Finding("row-order-differs", "warning", message, remedy),)
    return ()


def _shared_ids(home: ColumnResolver, other: ColumnResolver) -> tuple[Column | None, Column | None]:
    """A column such as `PassengerId` that both tables have, if it names each row."""
    names = [name for name in home.free_names() if is_id_like(name) and other.is_free(name)]
    columns = [home.given(name, "id") for name in names[:_SHARED_COLUMNS_CHECKED]]
    unique = [ids for ids in columns if ids.missing() is None and not len(repeated_rows(ids))]
    if not unique:
        return None, None
    return unique[0], other.take(unique[0].name)

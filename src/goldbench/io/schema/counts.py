"""Rows that each stand for many items, as those of a confusion matrix or a `GROUP BY` do."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import Column, Gold, numbers_or_nan, refuse
from goldbench.io.columns.ids import count_distinct
from goldbench.io.names import words_of
from goldbench.io.schema.roles import ColumnResolver, sized
from goldbench.io.table import Table

MOST_COUNTED = 50_000_000
_NAMES = {"count", "counts", "cnt", "n", "freq", "frequency", "total", "num", "size", "len"}
_NOUNS = {"rows", "cases", "items", "records", "obs", "samples", "examples", "star", "1"}
_UNNAMED = re.compile(r"0|f\d+_|_c(ol)?\d+")
"""What pandas and databases call a column that was given no name."""
_MOST_ROWS = 100_000
_MOST_DISTINCT = 0.8
"""Of the rows. A column with more values than that is measured, and nobody grouped by it."""


def refuse_unnamed_counts(resolver: ColumnResolver, gold: Gold, systems: Sequence[str]) -> None:
    """Stops at a table in which each combination of values comes once, beside how often it does."""
    table = resolver.table
    if table is None or table.key or "weight" in gold.columns or len(table) > _MOST_ROWS:
        return
    for name in resolver.free_names():
        words = set(words_of(name))
        if not (words & _NAMES and words <= _NAMES | _NOUNS) and not _UNNAMED.fullmatch(name):
            continue
        counts = table.column(name)
        if counts.kind != "integer" or not np.nanmax(numbers := numbers_or_nan(counts)) > 1:
            continue
        # A share beside the count says the same again.
        shares = {n for n in resolver.free_names() if _rises_with(table.column(n), numbers)}
        rest = [table.column(other) for other in table.names if other not in {name, *shares}]
        repeating = all(count_distinct(column) <= _MOST_DISTINCT * len(table) for column in rest)
        if np.nanmin(numbers) >= 0 and repeating and count_distinct(*rest) == len(table):
            by = f" {keyword('by', list(systems))}" if systems else ""
            raise InputError(
                f"{table.label} has each combination of values once, and {quoted(name)} seems to "
                f"say how often it occurs.\nPass {keyword('count', name)}{by}, or remove that "
                "column if each row is one item."
            )


def _rises_with(column: Column, counts: Floats) -> bool:
    if column.kind not in ("real", "integer"):
        return False
    order = np.argsort(numbers_or_nan(column), kind="stable")
    return np.array_equal(order, np.argsort(counts, kind="stable"))


def counted_rows(counts: Column) -> Ints:
    """Each row as often as it counts, in an order that shows no pattern."""
    numbers = numbers_or_nan(counts)
    whole = (numbers >= 0) & (np.floor(numbers) == numbers)
    remedy = f"Give whole numbers from 0, or pass the column as {keyword('weight')}."
    refuse(counts, ~whole, "holds {}, which is no count", remedy)
    if not 0 < (total := numbers.sum()) <= MOST_COUNTED:
        raise InputError(
            f"The counts in {quoted(counts.name)} come to {total:,.0f}, and must be from 1 to "
            f"{MOST_COUNTED:,}. For the values alone, pass the column as {keyword('weight')} with "
            f"{keyword('intervals', False)}."
        )
    rows = np.repeat(np.arange(len(counts)), numbers.astype(np.intp))
    np.random.default_rng(0).shuffle(rows)
    return rows


def expanded(table: Table, count: Any) -> Table:
    """The table with a row for each item that its rows stand for, and without the counts."""
    counts = sized(table, count, "count")
    return table.select([name for name in table.names if name != counts.name]).take(
        counted_rows(counts)
    )

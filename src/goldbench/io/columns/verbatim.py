"""Text exactly as it was written, for metrics that must agree with their standard tools."""

import polars as pl

from goldbench.core.inputs import Column
from goldbench.io.columns.list_column import ListColumn
from goldbench.io.columns.list_text import WRITTEN_LIST, split_cells
from goldbench.io.columns.text_column import TextColumn

NO_ANSWER = "[]"


def raw(column: Column) -> pl.Series:
    """The cells as written, with null for a missing one. A list is written as JSON."""
    if isinstance(column, TextColumn):
        return column.cells
    return pl.Series(column.texts(), dtype=pl.String)


def typed(column: Column) -> pl.Series:
    """Texts, or lists of them where the column's type is a list."""
    if isinstance(column, ListColumn):
        return column.cells.cast(pl.List(pl.String))
    return raw(column).replace(NO_ANSWER, "")


def typed_lists(column: Column) -> pl.Series:
    """Only quoted texts in brackets are a list: `[Music]` and `[1]` are what was said."""
    if (cells := typed(column)).dtype.is_nested():
        return cells.list.drop_nulls()
    alone = cells.fill_null("").to_frame("cell").select(pl.concat_list("cell")).to_series()
    written = cells.str.contains(r"""^\[\s*["']""") & cells.str.contains(WRITTEN_LIST)
    written |= cells.str.contains(r'(?s)^\[?\{.*"answer_start":')
    if not written.any():
        return alone
    return split_cells(cells, "").zip_with(written.fill_null(False), alone)

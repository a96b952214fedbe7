"""Rows that two stray quotes have joined into one cell, and their recovery."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from goldbench.core.errors import counted
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.io.formats.grid import Grid, filled, text_frame

QUOTES_AS_TEXT = FindingType(
    "quotes-as-text",
    "warning",
    "Quotes would have joined whole rows into one cell, and were read as text.",
    "If a cell does span those lines, save the table as JSON Lines or Parquet.",
)

_SAMPLE = 10_000
_FITTING_SHARE = 0.75
_DIGITS = re.compile("[0-9]+")

Row = list[str]


def with_swallowed_rows(grid: Grid) -> Grid:
    """Where rows are fewer than lines, checks that the cells which span lines really do.

    They do not if each of their lines is a whole row, whose other cells fit their columns. One
    cell that fails the test shows that the writer quotes properly, and the grid stays as it is.
    """
    if isinstance(grid.lines, int):
        return grid
    spanning = pl.any_horizontal(pl.all().str.contains("\n", literal=True)).fill_null(False)
    joined = grid.body.select(spanning).to_series()
    rows, lines, quoted_columns = list[Row](), list[int](), set[int]()
    for at in joined.arg_true():
        record = [cell or "" for cell in grid.body.row(at)]
        quoted_columns |= {place for place, cell in enumerate(record) if "\n" in cell}
        for line, row in enumerate(_as_lines(record, grid.separator), int(grid.lines[at])):
            if len(row) == len(record):
                rows.append(row)
                lines.append(line)
            elif filled(row):
                return grid
    others = (place for place in range(grid.body.width) if place not in quoted_columns)
    if not rows or not any(
        _fit([row[place] for row in rows], grid.body.to_series(place)) for place in others
    ):
        return grid
    rest = grid.kept(~joined)
    numbers = np.append(rest.lines, lines)
    order = np.argsort(numbers)
    body = pl.concat([rest.body, text_frame(rows, grid.body.width)])[order]
    findings = (*grid.findings, _finding(grid, lines))
    return replace(grid, body=body, lines=numbers[order], findings=findings)


def _as_lines(record: Row, separator: str) -> list[Row]:
    """The record's lines as they were written, each split with no regard for quotes."""
    lines: list[Row] = [[]]
    for cell in record:
        if "\n" not in cell:
            lines[-1].append(cell)
            continue
        first, *rest = re.split("\r?\n", '"' + cell.replace('"', '""') + '"')
        lines[-1] += first.split(separator)
        lines += [line.split(separator) for line in rest]
    return lines


def _fit(cells: Sequence[str], column: pl.Series) -> bool:
    """Whether cells are the column's classes or, if it has none, are written as its cells are."""
    known = column.head(_SAMPLE).drop_nulls().to_list()
    if 2 * len(set(known)) > len(known):
        known, cells = ([_DIGITS.sub("0", cell) for cell in own] for own in (known, cells))
    seen = Counter([*known, *cells])
    return sum(bool(cell.strip()) and seen[cell] > 1 for cell in cells) > _FITTING_SHARE * len(
        cells
    )


def _finding(grid: Grid, lines: Sequence[int]) -> Finding:
    message = (
        f"{grid.label}: quotes, the first on line {lines[0]}, would join "
        f"{counted(len(lines), 'line')} that each hold a whole row. They were read as rows, "
        "with the quotes as text."
    )
    # Tab-separated files are mostly written with no quoting.
    return QUOTES_AS_TEXT(message, severity="info" if grid.separator == "\t" else "warning")

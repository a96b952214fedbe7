"""Finding the table in a grid of text: its header, and the rows that are not data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median_low
from typing import Literal

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column
from goldbench.core.origins import Origin
from goldbench.core.result import Finding
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.columns.cells import MISSING_WORDS
from goldbench.io.columns.coding import distinct_cells
from goldbench.io.columns.numerals import NUMERAL, PADDING, Convention, computed
from goldbench.io.columns.text_column import TextColumn, are_blank
from goldbench.io.formats.stray_rows import refuse_stray_rows
from goldbench.io.names import is_usual, shown
from goldbench.io.table import LONE_COLUMN, Table

TITLE_ROWS_SKIPPED = FindingType(
    "title-rows-skipped", "info", "Lines above the header were skipped."
)
FIRST_LINE_GUESSED = FindingType(
    "first-line-guessed",
    "info",
    "The first line could be a header or data, and one reading was taken.",
)

HEAD_ROWS = 100
"""How many rows are looked at to find the header."""

_NUMERAL = re.compile(NUMERAL)
_FRACTION = re.compile(r"[+-]?[0-9]*[.,][0-9]*[1-9].*")
_UNNAMED = re.compile(r"|Unnamed: [0-9]+(\.[0-9]+)?|\.\.\.[0-9]+")
_RULE = re.compile(r"\s*:?[-=+]{3,}:?\s*")


@dataclass(frozen=True, kw_only=True)
class Grid:
    """The cells below a header, as text. In a file that needs no cleaning, scores are floats."""

    label: str
    form: Literal["text", "workbook"]
    header: Sequence[str]
    body: pl.DataFrame
    lines: int | Ints
    """Each row's line, or only the first row's where they count up from it."""
    separator: str = ""
    findings: tuple[Finding, ...] = ()

    @property
    def origin(self) -> Origin:
        return Origin(self.label, "line" if self.form == "text" else "row", self.lines)

    def kept(self, keep: pl.Series) -> "Grid":
        rows = keep.arg_true().to_numpy().astype(np.int64)
        lines = rows + self.lines if isinstance(self.lines, int) else self.lines[rows]
        return replace(self, body=self.body.filter(keep), lines=lines)


def filled(row: Sequence[str]) -> list[str]:
    """The cells of a row that are not blank, trimmed."""
    return [text for cell in row if (text := cell.strip(PADDING))]


def text_frame(rows: Sequence[Sequence[str | None]], width: int) -> pl.DataFrame:
    """Rows of text as a Polars frame with numbered columns, and null for empty strings."""
    columns = list(zip(*rows, strict=True)) if rows else [()] * width
    series = [pl.Series(str(at), cells, dtype=pl.String) for at, cells in enumerate(columns)]
    return pl.DataFrame(series).select(pl.all().replace("", None))


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """Which of a table's first rows is its header. Titles above it fill fewer cells."""
    cells = [filled(row) for row in rows]
    counts = [len(row) for row in cells if row] or [0]
    # One less than is typical, because an index column has no name.
    enough = max(min(2, max(counts)), median_low(counts[len(counts) // 2 :]) - 1, 1)
    first = next((at for at, row in enumerate(cells) if len(row) >= enough), 0)
    if first == 1 and len(rows[0]) == 2 and cells[0] and not rows[0][0].strip():
        # An unnamed index beside a single column.
        first = 0 if is_usual(cells[0][0]) or is_numeral(rows[1][0]) else first
    known = [len({cell for cell in row if is_usual(cell)}) for row in cells]
    for at, row in enumerate(cells):
        if at < first:
            fits = known[at] >= 2 and known[at] > known[first]
        else:
            whole = len(row) >= enough and len(set(row)) == len(row)
            titled = at > first and known[at] > known[first] and not any(map(is_numeral, row))
            apart = titled and (not cells[at - 1] or len(cells[first]) < len(row))
            fits = whole and (known[at] >= 2 or apart)
        if fits:
            return at
    return first


def is_numeral(cell: str) -> bool:
    """Whether a text cell looks like a number."""
    return len(cell) < 100 and _NUMERAL.match(cell.strip(PADDING)) is not None


def skipped_titles(above: Sequence[Sequence[str]], label: str) -> tuple[Finding, ...]:
    """A finding that title rows above the header were skipped, if there were any."""
    titles = [cells for row in above if (cells := filled(row))]
    if not titles:
        return ()
    message = (
        f"{label}: skipped {counted(len(titles), 'row')} above the header, "
        f"starting with {quoted(titles[0][0])}."
    )
    return (TITLE_ROWS_SKIPPED(message),)


def table_of(grid: Grid) -> Table:
    """Converts a grid of cells to a table.

    Drops what is empty, and refuses rows that belong to the layout and not to the data.
    """
    header = [shown(name) for name in grid.header]
    if all(map(is_numeral, filled(header))) and any(map(_FRACTION.fullmatch, header)):
        raise InputError(
            f"{grid.label} starts with the numbers {listed(header, 3)}, so it has no header. "
            "Add a first line with the columns' names."
        )
    clean = pl.Float64 in grid.body.dtypes
    grid = grid if clean else _without_empty_rows(grid)
    unnamed = [_UNNAMED.fullmatch(name) is not None for name in header]
    used = [
        at for at, cells in enumerate(grid.body) if not (unnamed[at] and are_blank(cells).all())
    ]
    convention = Convention(grid.separator, grid.body.select(pl.selectors.string()))

    def column(at: int) -> Column:
        cells, name = grid.body.to_series(at), f"column {at + 1}" if unnamed[at] else header[at]
        if cells.dtype == pl.Float64:
            return ArrayColumn(cells.to_numpy(), name, grid.origin)
        return TextColumn(cells, name, grid.origin, convention)

    columns = [column(at) for at in used]
    if not clean:
        texts = [one for one in columns if isinstance(one, TextColumn)]
        refuse_stray_rows(texts, [grid.header[at] for at in used])
    index = columns[0] if len(used) > 1 and unnamed[used[0]] else None
    return _table(grid, columns if index is None else columns[1:], index)


def lone_table(grid: Grid, *, header_expected: bool) -> Table:
    """A table of one value to a line, whose first line may or may not be a header.

    An empty line is an empty cell, because dropping it would shift the rows below.
    """
    cells = grid.body.to_series()
    first = shown(cells[0] or "")
    distinct = distinct_cells(cells.slice(1)).head(10_000).str.strip_chars(PADDING)
    odd_one = bool(first) and not is_numeral(first) and first.lower() not in MISSING_WORDS
    odd_one = odd_one and not (distinct == cells[0].strip(PADDING)).any()
    above_numbers = len(distinct) > 0 and distinct.str.contains(NUMERAL).all()
    has_header = odd_one and (is_usual(first) or above_numbers or header_expected)
    findings = grid.findings
    if odd_one and not is_usual(first) and (has_header or 5 * len(distinct) <= len(cells)):
        message = f"{grid.label}: the first line, {quoted(first)}, was read as "
        message += "the header." if has_header else "a value, though no other line has it."
        remedy = 'If that is wrong, start the file with a line that says "truth" or "prediction".'
        findings += (FIRST_LINE_GUESSED(message, remedy),)
    if has_header:
        grid = grid.kept(pl.int_range(len(cells), eager=True) > 0)
    name = first if has_header else LONE_COLUMN
    column = TextColumn(grid.body.to_series(), name, grid.origin, Convention(grid.separator))
    if has_header:
        refuse_stray_rows([column], [cells[0]])
    return _table(replace(grid, findings=findings), [column], None)


def _table(grid: Grid, columns: list[Column], index: Column | None) -> Table:
    return Table(
        label=grid.label,
        names=tuple(column.name for column in columns),
        height=grid.body.height,
        read=partial(list.__getitem__, columns),
        form=grid.form,
        index=index,
        findings=grid.findings,
    )


def _without_empty_rows(grid: Grid) -> Grid:
    """The grid without blank rows, or the dashes that database shells print under a header."""
    top = filled([cell or "" for cell in grid.body.row(0)]) if grid.body.height else []
    if len(top) > 1 and all(map(_RULE.fullmatch, top)):
        grid = grid.kept(pl.int_range(grid.body.height, eager=True) > 0)
    # Spaces and control characters sort before "!", and comparing is cheaper than trimming.
    empty = computed(grid.body.to_series(0), lambda cell: (cell < "!").fill_null(True)).arg_true()
    for cells in grid.body:
        if empty.is_empty():
            return grid
        empty = empty.filter(are_blank(cells.gather(empty)))
    if empty.is_empty():
        return grid
    return grid.kept(pl.repeat(True, grid.body.height, eager=True).scatter(empty, False))

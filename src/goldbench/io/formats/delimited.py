"""CSV, TSV and files with one value to a line.

Polars parses what is regular. The standard library parses the rest, and says where it is broken.
"""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import multimode

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, Place, counted, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.io.columns.numerals import computed
from goldbench.io.formats.dialects import Dialect, find_dialect, quotes_are_regular, rows_of
from goldbench.io.formats.formulas import unescaped
from goldbench.io.formats.grid import Grid, filled, lone_table, skipped_titles, table_of, text_frame
from goldbench.io.formats.hints import Hints
from goldbench.io.formats.stray_rows import may_end_in_totals
from goldbench.io.formats.swallowed_rows import with_swallowed_rows
from goldbench.io.limits import check_columns, check_lines
from goldbench.io.names import is_score_like, is_usual
from goldbench.io.table import Table

COLUMNS_UNFILLED = FindingType(
    "columns-unfilled",
    "info",
    "Every row ends before the last columns of the header.",
    "If the rows lack another column instead, correct the header.",
)

_NO_SEPARATOR = "\x1f"
_WORTH_TRYING_CLEAN = 2**20


def read_delimited(data: bytes, label: str, *, tabular: bool, hints: Hints) -> Table:
    """`data` is UTF-8. `tabular` says that the file's name promises a header."""
    check_lines(data, label)
    dialect = find_dialect(data, tabular=tabular)
    if hints.numbered:
        dialect = _without_header(data, dialect)
    if dialect is None or not (tabular or hints.may_be_header(dialect.header)):
        return _lone_table(data, label, tabular)
    check_columns(len(dialect.header), label)
    header = ["", *dialect.header] if _has_row_names(data, dialect) else dialect.header
    grid = Grid(
        label=label,
        form="text",
        header=header,
        body=pl.DataFrame(),
        lines=dialect.header_end + 1,
        separator=dialect.separator,
        findings=skipped_titles(dialect.above, label),
    )
    start = _line_start(data, dialect.header_end)
    read = _clean(data, start, grid) or _regular(data, start, grid)
    read = read or _irregular(data[start:].decode(), grid, _cells_needed(header, dialect.rows))
    return table_of(with_swallowed_rows(replace(read, body=unescaped(read.body, data))))


def _without_header(data: bytes, dialect: Dialect | None) -> Dialect:
    separator = " " if dialect is None else dialect.separator
    first = next(rows_of(data.strip(b"\r\n").partition(b"\n")[0].decode(), separator))
    return Dialect(separator, [], [str(at + 1) for at in range(len(first))], 0, 1.0, [])


def _lone_table(data: bytes, label: str, tabular: bool) -> Table:
    """Blank lines at the end are an editor's, unless another table shows them to be answers."""
    trimmed = data.rstrip()
    grid = _lines(trimmed, label, tabular)
    table = lone_table(grid, header_expected=tabular)
    blank = data.count(b"\n", len(trimmed)) - 1
    if blank < 1:
        return table

    def untrimmed() -> Table:
        body = pl.concat([grid.body, grid.body.clear(blank).fill_null("")])
        return lone_table(replace(grid, body=body), header_expected=tabular)

    return replace(table, untrimmed=untrimmed)


def _cells_needed(header: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """A header may end in columns that are left for a later step, and that rows stop short of."""
    usual = min(multimode(map(len, rows)), default=len(header))
    unfilled = header[usual:]
    return (
        usual if len(rows) > 1 and usual > 1 and not any(map(is_usual, unfilled)) else len(header)
    )


def _line_start(data: bytes, lines_before: int) -> int:
    start = 0
    for _ in range(lines_before):
        start = data.find(b"\n", start) + 1 or len(data)
    return start


def _has_row_names(data: bytes, dialect: Dialect) -> bool:
    """R's `write.table` leaves the first column out of the header."""
    rows = dialect.rows
    one_more = rows and all(len(row) == len(dialect.header) + 1 for row in rows)
    if not one_more or not any(row[-1].strip() for row in rows):
        return False
    return len({row[0] for row in rows}) == len(rows) and (
        dialect.separator in "\t " or data.startswith(b'"')
    )


def _clean(data: bytes, start: int, grid: Grid) -> Grid | None:
    """A large file with no empty cell, quote or stray row, whose scores can skip being text."""
    kinds = [pl.Float64 if is_score_like(name) else pl.String for name in grid.header]
    worth = len(data) > _WORTH_TRYING_CLEAN and pl.Float64 in kinds
    if not worth or grid.separator != "," or data.find(b'"', start) >= 0:
        return None
    body = _read(data, grid, kinds, quotes=False)
    if body is None or any(cells.has_nulls() for cells in body) or may_end_in_totals(body):
        return None
    # Whole numbers may be ids, whose digits matter.
    scores = [cells for cells in body if cells.dtype == pl.Float64]
    usable = all(one.is_finite().all() and (one.head(1000) % 1 != 0).any() for one in scores)
    return replace(grid, body=body) if usable else None


def _read(
    data: bytes, grid: Grid, kinds: Sequence[type[pl.DataType]], *, quotes: bool
) -> pl.DataFrame | None:
    assert isinstance(grid.lines, int)
    try:
        return pl.read_csv(
            data,
            has_header=False,
            separator=grid.separator,
            quote_char='"' if quotes else None,
            skip_lines=grid.lines - 1,
            schema={str(at): kind for at, kind in enumerate(kinds)},
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError:
        return None


def _regular(data: bytes, start: int, grid: Grid) -> Grid | None:
    """None unless every row is complete and its quotes are in order."""
    separator, width = grid.separator, len(grid.header)
    quotes = data.find(b'"', start) >= 0
    if separator == " " or (quotes and not quotes_are_regular(data, separator)):
        return None
    if (body := _read(data, grid, [pl.String] * width, quotes=quotes)) is None:
        return None

    # Polars fills a short row with nulls, so where a row ends in one the separators are counted.
    if body.to_series(-1).has_nulls():
        blank = body.select(pl.all_horizontal(pl.all().is_null()).sum()).item()
        if body.to_series(-1).null_count() > blank:
            inside = _count_in_cells(body, separator).sum() if quotes else 0
            if data.count(separator.encode(), start) - inside != (width - 1) * body.height:
                return None
    if quotes and data.count(b"\n", start) + (not data.endswith(b"\n")) != body.height:
        spans = _count_in_cells(body, "\n") + 1
        return replace(grid, body=body, lines=grid.lines + np.cumsum(spans) - spans)
    return replace(grid, body=body)


def _count_in_cells(body: pl.DataFrame, text: str) -> Ints:
    counts = pl.sum_horizontal(pl.all().str.count_matches(text, literal=True))
    return body.select(counts).to_series().to_numpy().astype(np.int64)


def _irregular(text: str, grid: Grid, needed: int) -> Grid:
    separator = re.escape(grid.separator)
    if grid.separator != " ":
        text = re.sub(rf'("[^"]*")(?: +(?={separator}|\r|\n|$))?', r"\1", text)
    try:
        return _parsed(text, grid, needed, quotes=True)
    except InputError as error:
        # Tab-separated files are mostly written with no quoting, so their quotes are just text.
        if grid.separator != "\t" or '"' not in text:
            raise
        try:
            return _parsed(text, grid, needed, quotes=False)
        except InputError as other:
            raise (other if isinstance(error.__cause__, csv.Error) else error) from None


def _parsed(text: str, grid: Grid, needed: int, *, quotes: bool) -> Grid:
    assert isinstance(grid.lines, int)
    width = len(grid.header)
    reader = rows_of(text, grid.separator, strict=True, quotes=quotes)
    rows, lines, line, longest = [], [], grid.lines, 0
    try:
        for row in reader:
            longest = max(longest, len(row))
            if len(row) == width:
                rows.append(row)
                lines.append(line)
            elif filled(row):
                rows.append(_fitted(row, grid, needed, line))
                lines.append(line)
            line = grid.lines + reader.line_num
    except csv.Error as error:
        written = text.split("\n", line - grid.lines + 1)[line - grid.lines].strip()
        raise InputError(
            f"has a quote that does not close at the end of a cell: {quoted(written)}.\nPut the "
            "whole cell in quotes, and double each quote inside it.",
            at=Place(grid.label, line),
        ) from error
    if rows and (unfilled := filled(grid.header[longest:])):
        message = f"{grid.label}: every row ends before {listed(unfilled)}, which stayed empty."
        finding = COLUMNS_UNFILLED(message)
        grid = replace(grid, findings=(*grid.findings, finding))
    return replace(grid, body=text_frame(rows, width), lines=np.array(lines, np.int64))


def _fitted(row: list[str], grid: Grid, needed: int, line: int) -> list[str]:
    """A row without the separators that trail it. One with too few cells is refused."""
    width = len(grid.header)
    if len(row) > width and not filled(row[width:]):
        return row[:width]
    if len(row) < width and (len(row) >= needed or not filled(grid.header[len(row) :])):
        return row + [""] * (width - len(row))
    opening = (
        f"{grid.label}, line {line} has {counted(len(row), 'cell')} and the header has {width}"
    )
    if len(row) > width:
        raise InputError(
            f"{opening}: {quoted(filled(row[width:])[0])} has no column.\n"
            f"Put quotes around any cell that holds {quoted(grid.separator)}, or fix the row."
        )
    raise InputError(
        f"{opening}: column {quoted(grid.header[len(row)].strip())} is missing after "
        f"{quoted(filled(row)[-1])}.\nComplete the row, or delete it if it is a note or a total."
    )


def _lines(data: bytes, label: str, tabular: bool) -> Grid:
    """In a file that is not named as a table, quotes are part of the text."""
    quotes = tabular and b'"' in data and quotes_are_regular(data, _NO_SEPARATOR)
    try:
        cells = pl.read_csv(
            b"\n" + data,
            has_header=False,
            skip_lines=1,
            separator=_NO_SEPARATOR,
            quote_char='"' if quotes else None,
            schema={"0": pl.String},
        ).to_series()
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{label} holds control characters, so it is not a text table. "
            "Save it as CSV, JSON Lines, Parquet or xlsx."
        ) from error
    if not quotes and re.match(rb'"[^"\n]*"\r?\n', data):
        wrapped = computed(cells, lambda cell: cell.str.extract(r'^"([^"]*)"$'))
        cells = wrapped if wrapped.null_count() == cells.null_count() else cells
    # Unlike a null, an empty line was written, and can be an empty text.
    return Grid(label=label, form="text", header=[], body=cells.fill_null("").to_frame(), lines=1)

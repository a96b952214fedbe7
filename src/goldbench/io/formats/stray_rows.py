"""Rows that look like data and are not: a repeated header, units, totals."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, quoted
from goldbench.io.columns.cells import MISSING_WORDS
from goldbench.io.columns.numerals import NUMERAL, PADDING, computed, tidied
from goldbench.io.columns.text_column import TextColumn
from goldbench.io.names import folded, shown

_SAMPLE = 200
_WIDEST_LOOK = 50
_LAST_ROWS = 6
_NUMERAL = re.compile(NUMERAL)
_UNIT = re.compile(r"\(.*\)|\[.*\]")
_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe|somme|gesamt|overall|median"
    r"|(mean|average|avg)(\W+(rank|std|sd))?|std|stdev|std\W+dev)\W*",
    re.IGNORECASE,
)


def refuse_stray_rows(columns: Sequence[TextColumn], header: Sequence[str]) -> None:
    """Raises InputError for rows that are not data: a repeated header, units or totals."""
    columns = columns[:_WIDEST_LOOK]
    if not columns or len(columns[0]) < 2:
        return
    _refuse_repeated_header(columns, header)
    if len(columns) > 1 and len(columns[0]) > 2:
        _refuse_units(columns)
        last = len(columns[0]) - 1
        for row in range(max(last - _LAST_ROWS + 1, 2), last + 1):
            _refuse_totals(columns, row)


def may_end_in_totals(body: pl.DataFrame) -> bool:
    """Whether one of a table's last rows has a cell such as "Total"."""
    cells = (cell for row in body.tail(_LAST_ROWS).iter_rows() for cell in row)
    return any(isinstance(cell, str) and _TOTAL.fullmatch(cell.strip(PADDING)) for cell in cells)


def _cell(column: TextColumn, row: int) -> str:
    return str(column.cells[row] or "").strip(PADDING)


def _is_numeral(text: str) -> bool:
    return bool(_NUMERAL.match(text if text.isascii() else tidied(pl.Series([text])).item()))


def _recurs(column: TextColumn, text: str) -> bool:
    return computed(column.cells, lambda cell: cell.str.strip_chars(PADDING) == text).sum() > 1


def _are_numerals(cells: pl.Series) -> bool:
    text = tidied(cells.drop_nulls())
    text = text.filter(~text.str.to_lowercase().is_in(["", *MISSING_WORDS]))
    return len(text) > 1 and text.str.contains(NUMERAL).all()


def _refuse_repeated_header(columns: Sequence[TextColumn], header: Sequence[str]) -> None:
    named = [pair for pair in zip(columns, header, strict=False) if shown(pair[1]) == pair[0].name]
    if not named or all(_NUMERAL.match(column.name) for column, _ in named):
        return
    names = [written.strip(PADDING) for _, written in named]
    lowered = sorted(name.lower() for name in names)
    # Lengths are at hand without reading the text, and rule out nearly every row.
    last = named[-1][0].cells
    shortest, longest = min(map(len, names)), max(len(text.encode()) for _, text in named)
    rows = computed(
        last, lambda cell: cell.str.len_bytes().is_between(shortest, longest)
    ).arg_true()
    rows = rows.filter(last.gather(rows).str.contains_any(names, ascii_case_insensitive=True))
    if not len(rows):
        return
    cells = (
        c.cells.gather(rows).str.strip_chars(PADDING + '"').str.to_lowercase() for c, _ in named
    )
    suspects = pl.DataFrame({str(place): one for place, one in enumerate(cells)})
    # The second header may differ in case, or list the columns in another order.
    rows = rows.filter(suspects.select(pl.concat_list(pl.all()).list.sort() == lowered).to_series())
    if len(rows):
        first = named[0][0]
        raise InputError(
            f"holds {quoted(_cell(first, rows[0]))}: the header is repeated there, as happens "
            "when files are joined.\nDelete that line, and check that the columns below it are in "
            "the same order.",
            at=first.place(rows[0]),
        )


def _refuse_units(columns: Sequence[TextColumn]) -> None:
    written = [(column, text) for column in columns if (text := _cell(column, 0))]
    if any(_is_numeral(text) for _, text in written):
        return
    words = [(c, text) for c, text in written if text == "-" or text.lower() not in MISSING_WORDS]
    above_numbers = [pair for pair in words if _are_numerals(pair[0].cells.slice(1, _SAMPLE))]
    bracketed = all(
        _UNIT.fullmatch(text) and not _UNIT.fullmatch(_cell(column, 1)) for column, text in words
    )
    if not words or not (above_numbers or bracketed):
        return
    if any(_recurs(column, text) for column, text in words):
        return
    # One word among numbers, beside an ordinary id, is a bad cell and not a row of units.
    others = [pair for pair in words if pair not in above_numbers]
    if not bracketed and any(re.search("[0-9]$", text) for _, text in others):
        return
    column, text = (above_numbers or words)[0]
    raise InputError(
        f"holds {quoted(text)}, and the row looks like units or a second header.\nDelete that row "
        "or, if it is an example, move it further down.",
        at=column.place(0),
    )


def _refuse_totals(columns: Sequence[TextColumn], last: int) -> None:
    """Raises InputError if the row at `last` looks like a row of totals.

    Above the very last row, only a title such as "Total" raises the suspicion.
    """
    written = [(column, text) for column in columns if (text := _cell(column, last))]
    titled = [(column, text) for column, text in written if _TOTAL.fullmatch(text)]
    titled = [(column, text) for column, text in titled if not _recurs(column, text)]
    if not titled and last < len(columns[0]) - 1:
        return
    newly_empty = [
        column
        for column in columns
        if not _cell(column, last) and not column.cells.head(min(last, _SAMPLE)).has_nulls()
    ]
    if not titled and not newly_empty:
        return
    numbers = [(column, text) for column, text in written if _is_numeral(text)]
    summed = [pair for pair in numbers if _sums_up(pair[0], last, or_averages=bool(titled))]
    if titled:
        column, text = titled[0]
        among_numbers = _are_numerals(column.cells.head(min(last, _SAMPLE)))
        word = folded(text)
        plain = word.startswith(("total", "grand", "std")) or word.endswith("rank")
        only_figures = column is written[0][0] and len(numbers) == len(written) - 1
        out_of_place = newly_empty or among_numbers or (column is columns[0] and plain)
        if not (summed or (only_figures and out_of_place)):
            return
    elif summed and len(summed) == len(written):
        column, text = summed[0]
    else:
        return
    raise InputError(
        f"holds {quoted(text)}, and the row looks like totals of the rows above.\nDelete that row "
        "or, if it is an example, move it further up.",
        at=column.place(last),
    )


def _sums_up(column: TextColumn, last: int, *, or_averages: bool) -> bool:
    """Whether a number is the sum of those above it, as far as it is written out."""
    try:
        values = column.numbers_or_nan()
    except InputError:
        return False
    above = values[:last][np.isfinite(values[:last])]
    if np.count_nonzero(above) < 2 or not np.isfinite(values[last]):
        return False
    decimals = re.search(r"[.,]([0-9]+)$", _cell(column, last))
    rounding = 0.51 * 10.0 ** -len(decimals[1]) if decimals else 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        expected = [above.sum(), above.mean()] if or_averages else [above.sum()]
        return bool(np.isclose(values[last], expected, rtol=1e-9, atol=rounding).any())

"""Sheets of xlsx, xls and ods workbooks."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

import python_calamine as calamine

from goldbench.core.errors import InputError, keyword, listed, quoted, suggestion
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.io.columns.cells import cell_text
from goldbench.io.formats.grid import (
    HEAD_ROWS,
    Grid,
    filled,
    header_position,
    lone_table,
    skipped_titles,
    table_of,
    text_frame,
)
from goldbench.io.limits import MOST_SHEET_CELLS, check_expansion
from goldbench.io.names import folded, is_usual
from goldbench.io.table import Table

SHEET_CHOSEN = FindingType(
    "sheet-chosen",
    "info",
    "One of a workbook's several sheets was read.",
    f"Pass {keyword('sheet')} for another.",
)

_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+[0-9]+:([A-Z]+)([0-9]+)"')
_NUMBER_WITH_COMMA = re.compile(r"\s*[+-]?[0-9. \xa0]*,[0-9]+\s*%?\s*")
_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def read_workbook(data: bytes, label: str, sheet: str | None) -> Table:
    """Reads a sheet of an Excel or ODS workbook as a table: the one named, or the likeliest."""
    try:
        if data.startswith(b"PK"):
            _check_size(data, label)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        name, findings = (_named(book, sheet, label), ()) if sheet else _likeliest(book, label)
        cells = book.get_sheet_by_name(name)
        rows, first_row = cells.to_python(), (cells.start or (0, 0))[0] + 1
    except (calamine.CalamineError, zipfile.BadZipFile, NotImplementedError) as error:
        raise InputError(
            f"{label} cannot be opened as a workbook ({error}). If it is an archive, unpack it; "
            "if it is damaged or has a password, save it again as xlsx or CSV."
        ) from error
    if len(book.sheet_names) > 1:
        label = f"{label}, sheet {quoted(name)}"
    texts = _texts(rows)
    while texts and not filled(texts[-1]):
        texts.pop()
    if not texts:
        raise InputError(
            f"{label} is empty. Export it again, or choose a sheet with {keyword('sheet')}."
        )

    width = len(texts[0])
    at = header_position(texts[:HEAD_ROWS]) if width > 1 else -1
    grid = Grid(
        label=label,
        form="workbook",
        header=texts[at],
        body=text_frame(texts[at + 1 :], width),
        lines=first_row + at + 1,
        findings=findings,
    )
    if width == 1:
        return lone_table(grid, header_expected=True)
    return table_of(replace(grid, findings=findings + skipped_titles(texts[:at], label)))


def _check_size(data: bytes, label: str) -> None:
    """Raises InputError if a workbook unpacks too far, or a sheet spans too many cells.

    A sheet is held as a full rectangle, however few of its cells are filled.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_expansion(len(data), sum(part.file_size for part in archive.filelist), label)
        for part in archive.filelist:
            if "worksheets/" not in part.filename or part.flag_bits & 1:
                continue
            with archive.open(part) as stream:
                last = _LAST_CELL.search(stream.read(4096))
            if last is None:
                continue
            columns = sum((letter - 64) * 26**at for at, letter in enumerate(last[1][::-1]))
            if columns * int(last[2]) > MOST_SHEET_CELLS:
                raise InputError(
                    f"{label} has a sheet that reaches to cell {(last[1] + last[2]).decode()}, and "
                    f"the limit is {MOST_SHEET_CELLS:,} cells. Delete far cells, or save as CSV."
                )


def _named(book: calamine.CalamineWorkbook, sheet: str, label: str) -> str:
    names = book.sheet_names
    fitting = [name for name in names if folded(name) == folded(sheet)]
    if fitting:
        return sheet if sheet in fitting else fitting[0]
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise InputError(
        f"{label} has no sheet {quoted(sheet)}.{suggestion(str(sheet), names)} "
        f"Its sheets are {listed(names, 12)}."
    )


def _likeliest(book: calamine.CalamineWorkbook, label: str) -> tuple[str, tuple[Finding, ...]]:
    """The one sheet that holds a table. Sheets of notes are passed over."""
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        and sheet.visible == calamine.SheetVisibleEnum.Visible
    ] or book.sheet_names
    if not names:
        raise InputError(f"{label} has no sheets. Export it again.")
    if len(names) == 1:
        return names[0], ()
    merits = {
        name: _merit(book.get_sheet_by_name(name).to_python(nrows=HEAD_ROWS)) for name in names
    }
    best = [name for name in names if merits[name] == max(merits.values())]
    if len(best) > 1 and merits[best[0]]:
        raise InputError(
            f"{label} has tables on the sheets {listed(best, 12)}. Choose one with "
            f"{keyword('sheet')}."
        )
    message = f"{label}: read the sheet {quoted(best[0])}."
    return best[0], (SHEET_CHOSEN(message),)


def _merit(rows: list[list[Any]]) -> int:
    """How likely a sheet is to hold the data.

    0 if empty, 1 for notes, 2 for a table, 3 for a table with columns that we know.
    """
    texts = [row for row in _texts(rows) if filled(row)]
    if not texts:
        return 0
    at = header_position(texts)
    if at == len(texts) - 1:
        return 1
    if any(map(is_usual, texts[at])):
        return 3
    return 2 if len(filled(texts[at])) > 1 else 1


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    texts = [[cell if type(cell) is str else cell_text(cell) or "" for cell in row] for row in rows]
    typed_commas = any(
        type(cell) is str and "," in cell and _NUMBER_WITH_COMMA.fullmatch(cell)
        for row in rows
        for cell in row
    )
    if typed_commas:
        # Beside "2,5" typed as text, a true 1.234 must not pass for 1234. A fourth decimal says so.
        for row, written in zip(rows, texts, strict=True):
            for at, cell in enumerate(row):
                if type(cell) is float and _LIKE_THOUSANDS.fullmatch(written[at]):
                    written[at] += "0"
    return texts

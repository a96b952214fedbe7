"""Cells that a spreadsheet would run: written after an apostrophe, and read back without it.

Only goldbench's own files lose it. Their mark is a header whose first name, and not the second,
stands in quotes that it does not need. Every reader of CSV takes that for the same header.
"""

import re
from typing import IO

import polars as pl

_FORMULA = r"^ *[=+\-@\t\r]"
_HARMLESS = r"^[+-]*(?:[0-9.]+(?:[eE][+-]?[0-9]+)?)?$"
_MARK = re.compile(rb'"\w+"[,\t][A-Za-z_]')
_ESCAPED = r"^'+ *[=+\-@\t\r]"


def _is_formula(cell: pl.Expr) -> pl.Expr:
    return cell.str.contains(_FORMULA) & ~cell.str.contains(_HARMLESS)


def write_escaped(table: pl.DataFrame, file: IO[bytes], separator: str, ending: str = "\n") -> None:
    """Writes delimited text, with the mark if any cell needed an apostrophe."""
    cell = pl.col(pl.String)
    needs = _is_formula(cell) | cell.str.contains(_ESCAPED)
    safe = table.with_columns(pl.when(needs).then(pl.lit("'") + cell).otherwise(cell).name.keep())
    header = table.clear().write_csv(separator=separator, line_terminator=ending)
    if not safe.equals(table):
        header = re.sub(r"^\w+", r'"\g<0>"', header)
    file.write(header.encode())
    file.flush()
    safe.write_csv(file, include_header=False, separator=separator, line_terminator=ending)


def unescaped(table: pl.DataFrame, data: bytes) -> pl.DataFrame:
    """The cells as they were, if `data`, from which they were read, has the mark."""
    if not _MARK.match(data):
        return table
    cell = pl.col(pl.String)
    was = cell.str.contains(_ESCAPED)
    return table.with_columns(pl.when(was).then(cell.str.slice(1)).otherwise(cell).name.keep())

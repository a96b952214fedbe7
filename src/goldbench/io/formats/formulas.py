"""Cells that a spreadsheet would run: written after an apostrophe, and read back without it."""

import polars as pl

_FORMULA = r"^ *[=+\-@\t\r]"
_HARMLESS = r"^[+-]*(?:[0-9.]+(?:[eE][+-]?[0-9]+)?)?$"
_ESCAPED = r"^'+ *[=+\-@\t\r]"


def _is_formula(cell: pl.Expr) -> pl.Expr:
    return cell.str.contains(_FORMULA) & ~cell.str.contains(_HARMLESS)


def escaped(table: pl.DataFrame) -> pl.DataFrame:
    cell = pl.col(pl.String)
    needs = _is_formula(cell) | cell.str.contains(_ESCAPED)
    return table.with_columns(pl.when(needs).then(pl.lit("'") + cell).otherwise(cell).name.keep())


def unescaped(table: pl.DataFrame) -> pl.DataFrame:
    """Not in a column that also holds bare formulas, since its writer escaped nothing."""
    cell = pl.col(pl.String)
    was = cell.str.contains(_ESCAPED) & ~_is_formula(cell).any()
    return table.with_columns(pl.when(was).then(cell.str.slice(1)).otherwise(cell).name.keep())

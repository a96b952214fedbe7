"""Features as the user typed them, for systems that are sent text and not a frame.

A learner's features are numbers wherever they can be, which would make 1234 of the postcode 01234.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.result_json import plain
from goldbench.experiment.data.features import as_frame
from goldbench.io.columns.cells import SEVERAL, cell_text, is_empty
from goldbench.io.columns.convert import library_of
from goldbench.io.columns.text_column import TextColumn
from goldbench.io.formats.tables import read_table
from goldbench.io.table import Table

Form = Literal["text", "csv", "json"]
"""Cells for a prompt, for a command's file, or as JSON values."""

# Digits that a number would not keep: a zero in front, a telephone's plus, or too many.
_CODE = r"^\s*(0[0-9]+|\+[0-9]{7,}|-?[0-9]{19,})\s*$"
_JSON_VALUES = (bool, int, float, np.bool_, np.number, Mapping, *SEVERAL)


def table_of(features: Any) -> Table:
    """Features that were given in memory, with nothing converted."""
    if isinstance(features, pl.DataFrame):
        return read_table(features.to_dict())
    is_list = isinstance(features, Sequence)
    if hasattr(features, "columns") or (is_list and isinstance(features[0], Mapping)):
        return read_table(features)
    if is_list or getattr(getattr(features, "dtype", None), "kind", "f") in "OU":
        cells = np.asarray(features, dtype=object).reshape(len(features), -1)
        return read_table({f"x{at}": column for at, column in enumerate(cells.T)})
    return read_table(as_frame(features))


def written(table: Table, names: Sequence[str], rows: Ints, form: Form) -> pl.DataFrame:
    """Every column is text. An empty cell is null, except in JSON, which spells it."""
    columns = [_column(table, name, form).gather(rows).alias(name) for name in names]
    frame = pl.DataFrame(columns) if columns else pl.DataFrame(height=len(rows))
    return frame.fill_null("null") if columns and form == "json" else frame


def _column(table: Table, name: str, form: Form) -> pl.Series:
    values = None if table.stored is None else _cells(table.stored(table.column(name).name))
    if values is None:
        values = _from_text(table, name, form)
    if isinstance(values, pl.Series):
        if values.dtype.is_float():
            values = values.set(values.is_infinite(), None) if form == "json" else values
            values = values.fill_nan(None)
        is_text = values.dtype == pl.String
        if values.dtype.is_numeric() or values.dtype == pl.Boolean or (is_text and form != "json"):
            return values.cast(pl.String)
        values = values.to_list()
    return pl.Series([_spelled(value, form) for value in values], dtype=pl.String)


def _cells(stored: Any) -> Any:
    """A Polars series or Python values. None for times, which the table's column spells best."""
    if library_of(stored) == "pyarrow":
        stored = pl.Series(stored)
    if isinstance(stored, pl.Series):
        is_time = stored.dtype.is_temporal() or isinstance(stored.dtype, pl.BaseExtension)
        return None if is_time else stored
    if isinstance(dtype := getattr(stored, "dtype", None), np.dtype):
        if dtype.kind in "mM":
            return None
        if dtype.kind in "biuf" and stored.ndim == 1:
            return pl.Series(np.asarray(stored))
    return stored.tolist() if hasattr(stored, "tolist") else stored


def _from_text(table: Table, name: str, form: Form) -> pl.Series:
    """A CSV file has no types. Its numbers are numbers, unless that would lose digits."""
    column = table.column(name)
    if not isinstance(column, TextColumn):
        return column.series()
    cells = column.cells
    if form == "text" or name in table.nominal or cells.str.contains(_CODE).any():
        return cells
    if (measured := column.measurements()) is None:
        return cells
    numbers = pl.Series(measured, nan_to_null=True)
    cells = cells.str.strip_chars().set(numbers.is_null(), None)
    if column.kind == "boolean":
        return cells if form == "csv" else numbers == 1
    if not cells.cast(pl.Float64, strict=False).equals(numbers):
        # Decimal commas and the like, which only the rest of the file explains.
        whole = numbers.cast(pl.Int64, strict=False)
        return whole if whole.equals(numbers) else numbers
    whole = cells.cast(pl.Int64, strict=False)
    return cells if form == "csv" else whole if whole.count() == numbers.count() else numbers


def _spelled(value: Any, form: Form) -> str | None:
    if is_empty(value):
        return None
    if not isinstance(value, _JSON_VALUES):
        value = cell_text(value)
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    as_it_is = isinstance(value, str) and form != "json"
    text = value if as_it_is else json.dumps(plain(value), ensure_ascii=False)
    # Half of a surrogate pair cannot be sent.
    return str(text.encode(errors="replace").decode())

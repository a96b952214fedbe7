"""Polars series of any type, and Python values that are not all numbers, as columns."""

import json
import os
from collections.abc import Sequence
from typing import Any

import polars as pl

from goldbench.core.origins import Origin
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.columns.cells import SEVERAL, cell_text, is_empty
from goldbench.io.columns.list_column import ListColumn
from goldbench.io.columns.moment_column import MomentColumn
from goldbench.io.columns.text_column import TextColumn

_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}


def allow_offset_zones() -> None:
    """Tells Polars to ignore time zones that it cannot parse.

    Arrow allows a time zone such as +05:30, over which Polars would refuse the whole file.
    """
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def from_series(
    series: pl.Series, name: str, origin: Origin
) -> ArrayColumn | TextColumn | ListColumn:
    """Converts a Polars series of any dtype to a column of numbers, dates, text or lists."""
    dtype = series.dtype
    if isinstance(dtype, pl.BaseExtension):
        stored = series.ext.storage()
        if dtype.ext_name() == "pandas.period":
            stored = _periods(stored, json.loads(dtype.ext_metadata() or "{}").get("freq", ""))
        return from_series(stored, name, origin)
    if dtype.is_float():
        return ArrayColumn(series.to_numpy(), name, origin)
    if dtype == pl.Boolean or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)):
        absent = series.is_null().to_numpy() if series.has_nulls() else None
        filled = series if absent is None else series.fill_null(strategy="zero")
        return ArrayColumn(filled.to_numpy(), name, origin, absent)
    if isinstance(dtype, pl.Array):
        return from_series(series.arr.to_list(), name, origin)
    if isinstance(dtype, pl.List) and (dtype.inner == pl.String or dtype.inner.is_integer()):
        return ListColumn(series.cast(pl.List(pl.String)), name, origin)
    if dtype.is_decimal():
        text = series.cast(pl.String).str.replace(r"\.0*$|(\.[0-9]*[1-9])0+$", "${1}")
        return TextColumn(text, name, origin)
    if isinstance(dtype, pl.Datetime | pl.Date):
        return MomentColumn(series, name, origin)
    if isinstance(dtype, pl.Duration):
        return ArrayColumn(series.dt.total_seconds(fractional=True).to_numpy(), name, origin)
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return from_objects(series.to_list(), name, origin)
    return TextColumn(series.cast(pl.String), name, origin)


def from_struct(series: pl.Series, name: str, origin: Origin) -> TextColumn | ListColumn:
    """Converts a Polars series of structs to a column of JSON text."""
    if not _is_plain(series.dtype):
        return from_objects(series.to_list(), name, origin)
    written = series.struct.json_encode().scatter(series.is_null().arg_true(), None)
    return TextColumn(written, name, origin)


def _is_plain(dtype: Any) -> bool:
    """Whether JSON has all the types within this one, so that Polars can write it."""
    if isinstance(dtype, pl.Struct):
        return bool(dtype.fields) and all(_is_plain(field.dtype) for field in dtype.fields)
    if isinstance(dtype, pl.List):
        return _is_plain(dtype.inner)
    return dtype in (pl.String, pl.Boolean, pl.Null, pl.Int32, pl.Int64, pl.Float32, pl.Float64)


def _periods(ordinals: pl.Series, frequency: str) -> pl.Series:
    """The ISO names of pandas periods, such as 2024-03.

    pandas stores a period as its count from 1970. One with no ISO name stays that count.
    """
    unit = frequency.partition("-")[0]
    if unit == "Q":
        return (1970 + ordinals // 4).cast(pl.String) + "Q" + (ordinals % 4 + 1).cast(pl.String)
    if unit not in _PERIOD_UNITS:
        return ordinals
    distinct = ordinals.drop_nulls().unique()
    names = distinct.to_numpy().astype(f"datetime64[{_PERIOD_UNITS[unit]}]").astype(str)
    return ordinals.replace_strict(distinct, pl.Series(names), default=None, return_dtype=pl.String)


def from_objects(cells: Sequence[Any], name: str, origin: Origin) -> TextColumn | ListColumn:
    """Converts Python values to a column of text, or of lists if any cell holds several values."""
    types, given = set(map(type, cells)), cells
    if origin.is_json and not types.isdisjoint((bool, list)):
        cells = [_as_in_json(cell) for cell in cells]
    if any(issubclass(kind, SEVERAL) for kind in types):
        entries = [_as_list(cell) for cell in cells]
        as_json = None
        if any(map(_holds_records, given)):
            as_json = pl.Series(map(_as_json, given, entries), dtype=pl.String)
        return ListColumn(pl.Series(entries, dtype=pl.List(pl.String)), name, origin, as_json)
    texts = cells if types <= {str, type(None)} else [cell_text(cell) for cell in cells]
    try:
        return TextColumn(pl.Series(texts, dtype=pl.String), name, origin)
    except (UnicodeError, TypeError):
        # Half of a surrogate pair, as when a model's answer was cut off inside an emoji.
        whole = [text and text.encode(errors="replace").decode() for text in texts]
        return TextColumn(pl.Series(whole, dtype=pl.String), name, origin)


def _holds_records(cell: Any) -> bool:
    first = cell[0] if isinstance(cell, list | tuple) and cell else cell
    return isinstance(first, dict) and "answer_start" not in first


def _as_json(cell: Any, entries: list[str | None] | None) -> str | None:
    if entries is None or not isinstance(cell, SEVERAL):
        return entries[0] if entries else None
    if all(isinstance(item, dict) for item in cell):
        return f"[{', '.join(map(str, entries))}]"
    return str(cell_text(cell)).encode(errors="replace").decode()


def _as_in_json(cell: Any) -> Any:
    if isinstance(cell, list):
        return [str(item).lower() if isinstance(item, bool) else item for item in cell]
    return str(cell).lower() if isinstance(cell, bool) else cell


def _as_list(cell: Any) -> list[str | None] | None:
    if is_empty(cell):
        return None
    if isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    texts = [cell_text(item) for item in (cell if isinstance(cell, SEVERAL) else [cell])]
    return [text and text.encode(errors="replace").decode() for text in texts]

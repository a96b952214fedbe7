"""Ids compared as text inside Polars, so that millions never become Python strings."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goldbench.core.arrays import Ints
from goldbench.core.inputs import Column
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.columns.numerals import computed
from goldbench.io.columns.text_column import TextColumn


def fingerprints(ids: Column) -> NDArray[Any]:
    """Numbers that are equal wherever ids are, and almost never elsewhere."""
    if isinstance(ids, TextColumn) and not _digits(ids.cells.head(100)).has_nulls():
        numbers = _digits(ids.cells)
        if not numbers.has_nulls():
            return numbers.to_numpy()
    return computed(_as_text(ids).drop_nulls(), lambda cell: cell.hash()).to_numpy()


def _digits(cells: pl.Series) -> pl.Series:
    return computed(cells, lambda cell: cell.cast(pl.Int64, strict=False))


def exact_repeats(ids: Column) -> Ints:
    cells = _as_text(ids)
    return (~cells.is_first_distinct() & cells.is_not_null()).arg_true().to_numpy().astype(np.int64)


def positions(wanted: Column, among: Column) -> Ints:
    """The row of each wanted id, or -1. Of rows with one id, any may be given."""
    left, right = _as_integers(wanted), _as_integers(among)
    if left is None or right is None:
        left, right = _as_text(wanted), _as_text(among)
    if left.equals(right):
        return np.arange(len(left))
    pairs = (
        left.to_frame("id")
        .lazy()
        .with_row_index("wanted")
        .join(right.to_frame("id").lazy().with_row_index("among"), on="id")
        .select("wanted", "among")
        .collect()
    )
    rows = np.full(len(left), -1, np.int64)
    rows[pairs["wanted"].to_numpy()] = pairs["among"].to_numpy()
    return rows


def _as_integers(ids: Column) -> pl.Series | None:
    if isinstance(ids, ArrayColumn) and ids.values.dtype.kind == "i":
        return ids.series().cast(pl.Int64)
    return None


def _as_text(ids: Column) -> pl.Series:
    if isinstance(ids, TextColumn):
        return ids.clean_cells
    if isinstance(ids, ArrayColumn) and ids.values.dtype.kind in "iu":
        return ids.series().cast(pl.String)
    keys = ids.keys()
    return pl.Series([*keys.names, None], dtype=pl.String).gather(keys.codes.astype(np.int64))

"""Ids, compared as text inside Polars, so that millions never become Python strings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Bools, Ints
from goldbench.core.inputs import Column
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.columns.convert import as_column

if TYPE_CHECKING:
    import polars as pl

KEY_SEPARATOR = " / "


def positions(wanted: Column, among: Column) -> Ints:
    """The row of each wanted id, or -1. `among` should have each id once."""
    arrays = [ids.values for ids in (wanted, among) if isinstance(ids, ArrayColumn)]
    if len(arrays) == 2 and np.array_equal(arrays[0], arrays[1]):
        return np.arange(len(wanted))
    left, right = _as_integers(wanted), _as_integers(among)
    if left is None or right is None:
        left, right = id_texts(wanted), id_texts(among)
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


def is_among(wanted: Column, among: Column) -> Bools:
    """Whether each wanted id is one of these, which may repeat."""
    ours, theirs = id_texts(wanted), id_texts(among)
    # The same ids in another order are the usual case, and their hashes add up alike.
    if not ours.has_nulls() and ours.hash().sum() == theirs.hash().sum():
        return np.ones(len(ours), bool)
    return ours.is_in(theirs.unique().implode()).fill_null(False).to_numpy()


def rows_written_as(ids: Column, rows: Ints) -> Ints:
    """All the rows that have the very cell of one of these, at less cost than `is_among`."""
    cells = _as_written(ids)
    return np.flatnonzero(cells.is_in(cells.gather(rows).implode()).fill_null(False).to_numpy())


def counts_of(ids: Column, rows: Ints) -> Ints:
    """How often the very cell of each of these rows occurs, in no order."""
    cells = _as_written(ids)
    found = cells.filter(cells.is_in(cells.gather(rows).implode()).fill_null(False))
    return found.unique_counts().to_numpy().astype(np.int64)


def _as_written(ids: Column) -> "pl.Series":
    from goldbench.io.columns.text_column import TextColumn

    return ids.cells if isinstance(ids, TextColumn) else ids.series()


def repeated_rows(ids: Column) -> Ints:
    """The rows whose id has occurred further up. Empty cells do not count."""
    keys = ids.values if isinstance(ids, ArrayColumn) and ids.missing() is None else _hashes(ids)
    if (keys[1:] > keys[:-1]).all() or not ((keys := np.sort(keys))[1:] == keys[:-1]).any():
        return np.zeros(0, np.int64)
    cells = id_texts(ids)
    return (~cells.is_first_distinct() & cells.is_not_null()).arg_true().to_numpy().astype(np.int64)


def first_rows(*keys: Column | Ints) -> Ints:
    """For each row, the first one that has the same values in all these columns."""
    import polars as pl

    cells = (key if isinstance(key, np.ndarray) else id_texts(key) for key in keys)
    frame = pl.DataFrame({str(at): values for at, values in enumerate(cells)})
    first = frame.with_row_index().select(pl.col("index").min().over(frame.columns))
    return first.to_series().to_numpy().astype(np.int64)


def count_distinct(*keys: Column | Ints) -> int:
    """How many combinations of values these columns hold."""
    first = first_rows(*keys)
    return int(np.count_nonzero(first == np.arange(len(first))))


def composite(columns: Sequence[Column]) -> Column:
    """One id from several columns, such as `north / 2023Q1`. It is empty where any of them is."""
    if len(columns) == 1:
        return columns[0]
    import polars as pl

    parts = [id_texts(column).alias(str(at)) for at, column in enumerate(columns)]
    cells = pl.select(pl.concat_str(parts, separator=KEY_SEPARATOR)).to_series()
    return as_column(cells, KEY_SEPARATOR.join(one.name for one in columns), columns[0].origin)


def id_texts(ids: Column) -> "pl.Series":
    """The cells as the text by which ids are compared, with null for an empty one."""
    import polars as pl

    from goldbench.io.columns.text_column import TextColumn

    if isinstance(ids, TextColumn):
        return ids.clean_cells
    if isinstance(ids, ArrayColumn) and ids.values.dtype.kind in "iu":
        return ids.series().cast(pl.String)
    if ids.kind == "list":
        return pl.Series(ids.texts(), dtype=pl.String)
    keys = ids.keys()
    return pl.Series([*keys.names, None], dtype=pl.String).gather(keys.codes.astype(np.int64))


def _hashes(ids: Column) -> NDArray[Any]:
    """Numbers that are equal wherever ids are, and almost never elsewhere."""
    from goldbench.io.columns.numerals import computed
    from goldbench.io.columns.text_column import TextColumn

    def as_digits(cells: "pl.Series") -> "pl.Series":
        return computed(cells, lambda cell: cell.cast(int, strict=False))

    if isinstance(ids, TextColumn) and not as_digits(ids.cells.head(100)).has_nulls():
        numbers = as_digits(ids.cells)
        if not numbers.has_nulls():
            return numbers.to_numpy()
    return computed(id_texts(ids).drop_nulls(), lambda cell: cell.hash()).to_numpy()


def _as_integers(ids: Column) -> "pl.Series | None":
    if isinstance(ids, ArrayColumn) and ids.values.dtype.kind == "i":
        return ids.series().cast(int)
    return None

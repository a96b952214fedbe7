"""Text cells as small integers. Only distinct values are cleaned and sorted."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goldbench.core.labels import MISSING, Labels, label_key, label_name
from goldbench.io.columns.array_column import code_type
from goldbench.io.columns.numerals import PADDING, computed

_FEW = 10_000
_MAY_HAVE_OTHER_SPELLINGS = r"^\+|^-0|\.0*$|^(?i:true|false)$|^[01]$"
_NO_BREAK = re.compile("[\xa0\u202f]")


def cleaned(cell: pl.Expr) -> pl.Expr:
    """A text cell trimmed, with accents composed (NFC), and null if nothing is left."""
    return cell.str.strip_chars(PADDING).str.normalize("NFC").replace("", None)


def distinct_cells(cells: pl.Series) -> pl.Series:
    """The unique values of a series, without nulls and in no fixed order."""
    return computed(cells, lambda cell: cell.unique()).drop_nulls()


def as_classes(names: pl.Series) -> pl.Series:
    """Each cleaned name as its class is shown, with one spelling for each `label_key`."""
    names = names.str.replace_all(_NO_BREAK.pattern, " ")
    unsettled = names.filter(names.str.contains(_MAY_HAVE_OTHER_SPELLINGS)).unique().sort()
    shown: dict[str, str] = {}
    chosen = {name: shown.setdefault(label_key(name), label_name(name)) for name in unsettled}
    return names.replace(chosen) if chosen else names


def factorised(cells: pl.Series) -> tuple[pl.Series, NDArray[Any]]:
    """The distinct cells, and each cell's position among them. Nulls get the one after the last."""
    if len(cells) > _FEW:
        # The first rows usually show every class, which saves a pass over the rest.
        distinct = distinct_cells(cells.head(_FEW))
        if 0 < len(distinct) <= _FEW // 10:
            positions = computed(cells, _position_among(distinct)).to_numpy()
            if np.count_nonzero(positions == len(distinct)) == cells.null_count():
                return distinct, positions
    distinct = distinct_cells(cells)
    return distinct, computed(cells, _position_among(distinct)).to_numpy()


def coded(positions: NDArray[Any], names: pl.Series) -> Labels:
    """Encodes cells as integer labels, whose names are in natural order.

    `names` says what the cell at each position is called, if anything.
    """
    number = pl.col("name").cast(pl.Float64, strict=False)
    natural = pl.when(number.is_finite()).then(number)
    ordered = (
        pl.DataFrame({"name": names})
        .with_row_index("distinct")
        .drop_nulls()
        .sort(natural, "name", nulls_last=True)
        .with_columns(code=pl.col("name").rle_id())
    )
    used = ordered.filter(pl.col("code").is_first_distinct())["name"]
    table = np.full(len(names) + 1, MISSING, code_type(len(used)))
    table[ordered["distinct"].to_numpy()] = ordered["code"].to_numpy()
    return Labels(table[positions], tuple(used.to_list()))


def _position_among(distinct: pl.Series) -> Callable[[pl.Expr], pl.Expr]:
    count = len(distinct)
    if count == 2:
        # Two comparisons are quicker than hashing.
        return lambda cell: (
            (other := (cell != distinct[0]).cast(pl.UInt8))
            + other * (cell != distinct[1]).cast(pl.UInt8)
        ).fill_null(count)
    if 0 < count <= _FEW:
        physical = pl.UInt8 if count < 255 else pl.UInt16
        return lambda cell: (
            cell.cast(pl.Enum(distinct), strict=False).to_physical().cast(physical).fill_null(count)
        )
    positions = pl.int_range(count, dtype=pl.UInt32, eager=True)
    return lambda cell: cell.replace_strict(
        distinct, positions, default=count, return_dtype=pl.UInt32
    )

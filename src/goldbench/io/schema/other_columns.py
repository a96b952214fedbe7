"""The columns that serve in no role, of which only a few rows are ever looked at."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError
from goldbench.core.inputs import Column, Levels
from goldbench.core.objects import frozen
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.table import Table

FEWEST_LEVELS = 20
"""So many values must repeat for a column to be like one of ids."""
_GLANCE = 64


@frozen()
class OtherColumns:
    tables: Sequence[tuple[Table, Sequence[str], Ints | None]] = ()
    """Each table, the names that are free in it, and its row for each item if they differ."""
    selections: tuple[Ints, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """Tables do not pickle, and nothing that is stored needs them."""
        return OtherColumns, ()

    def take(self, rows: Ints) -> "OtherColumns":
        return replace(self, selections=(*self.selections, rows))

    def columns(self, rows: Ints) -> Iterator[Column]:
        for selection in reversed(self.selections):
            rows = selection[rows]
        for table, names, paired in self.tables:
            own = rows if paired is None else paired[rows]
            for name in names:
                with suppress(InputError):
                    yield table.sample(name, own)

    def levels(self, rows: Ints) -> Iterator[Levels | None]:
        return map(levels_of, self.columns(rows))


def levels_of(column: Column) -> Levels | None:
    """None for lists and numbers with fractions, and for text that cannot be like ids."""
    if isinstance(column, ArrayColumn):
        return _numbered(column.name, column.numbers()) if column.kind == "integer" else None

    import polars as pl

    from goldbench.io.columns.text_column import TextColumn

    if not isinstance(column, TextColumn):
        return None
    # The cells as they stand: to judge their kind would read the whole of their column.
    cells = column.cells
    hashes = cells.hash().to_numpy()
    if not FEWEST_LEVELS <= len(np.unique(hashes)) <= len(cells) - FEWEST_LEVELS:
        return None
    opening = cells.head(_GLANCE).drop_nulls().str.strip_chars().str.replace(",", ".")
    numbers = opening.cast(pl.Float64, strict=False).drop_nulls()
    if 2 * len(numbers) > len(opening):
        if (numbers.to_numpy() % 1 > 0).any():
            return None
        values = cells.str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
        if not (np.abs(values) >= 2**53).any():
            return _numbered(column.name, values)
    filled = cells.str.len_bytes().fill_null(0).to_numpy() > 0
    return Levels(column.name, _codes(hashes, filled), ordered=False)


def _numbered(name: str, values: Any) -> Levels:
    return Levels(name, _codes(values, np.isfinite(values)), ordered=True)


def _codes(values: Any, filled: Any) -> Ints:
    codes = np.full(len(values), -1)
    codes[filled] = np.unique(values[filled], return_inverse=True)[1]
    return codes

"""Which cells of a column are equal, and what that pattern says of how the rows were drawn."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldbench.core.arrays import Ints, effective_count
from goldbench.core.inputs import Column
from goldbench.io.columns.array_column import ArrayColumn

FEWEST_LEVELS = 20
"""So many values must repeat for a column to be like one of ids."""
_GLANCE = 64
_FEWEST_WORDS = 6
_TELLING_PAIRS = 12
_TOO_EVEN = -3.7
"""A normal score that chance reaches once in ten thousand columns."""
_CODE = re.compile(r"\D{0,12}\d+\D{0,4}|[0-9a-f-]{8,}", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Levels:
    """The distinct values of a column, on some or all of its rows."""

    column: Column
    codes: Ints
    """From 0 without a gap, and -1 for an empty cell."""
    ordered: bool
    """Whether the cells are numbers, and the codes rise with them."""

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0])

    @property
    def count(self) -> int:
        return len(self.sizes)

    @property
    def companions(self) -> float:
        """How many other rows share the value of a row, on average."""
        return float(self.sizes @ (self.sizes - 1.0)) / len(self.codes)

    @property
    def top_share(self) -> float:
        """The share of the rows that are empty or have the commonest value, whichever is more."""
        rows = len(self.codes)
        return max(int(self.sizes.max(initial=0)), rows - int(self.sizes.sum())) / rows

    @property
    def evenness(self) -> float:
        """The effective number of values as a share of their number."""
        return effective_count(self.sizes.astype(np.float64)) / self.count

    @property
    def in_blocks(self) -> bool:
        """Whether the rows of a value lie together, give or take a few."""
        filled = self.codes[self.codes >= 0]
        returns = np.count_nonzero(filled[1:] != filled[:-1]) + 1 - self.count
        return bool(returns <= 0.1 * min(self.count, len(filled) - self.count))

    @property
    def are_codes(self) -> bool:
        """Whether the values are like `S07` or `3fa85f64`, and no words or plain numbers."""
        texts = self.column.take(np.flatnonzero(self.codes >= 0)[:_GLANCE]).texts()
        return not self.ordered and all(_CODE.fullmatch(text or "") for text in texts)

    @property
    def are_passages(self) -> bool:
        """Whether the values are whole sentences, which repeat only where an item does."""
        texts = self.column.take(np.flatnonzero(self.codes >= 0)[:_GLANCE]).texts()
        return bool(np.median([len((text or "").split()) for text in texts]) >= _FEWEST_WORDS)

    def comes_once_with(self, other: "Levels") -> bool:
        """Whether no two rows share both values, though chance would give many that do."""
        by_chance = self.companions * other.companions / 2
        if by_chance < _TELLING_PAIRS or min(self.codes.min(), other.codes.min()) < 0:
            return False
        return len(np.unique(self.codes * other.count + other.codes)) == len(self.codes)

    def lies_within(self, other: "Levels") -> bool:
        """Whether rows that share a value here nearly always share one there."""
        both = (self.codes >= 0) & (other.codes >= 0)
        cells = self.codes[both].astype(np.int64) * other.count + other.codes[both]
        sizes = np.unique(cells, return_counts=True)[1]
        return bool(sizes @ (sizes - 1.0) >= 0.9 * self.companions * len(self.codes))


def dispersion(sizes: Ints) -> float:
    """A normal score for how unequal some counts are, where equally likely values give 0.

    It is Pearson's chi-square, by Wilson and Hilferty's cube root.
    """
    df, mean = len(sizes) - 1, sizes.mean()
    relative = float(np.square(sizes - mean).sum()) / mean / df
    return (math.cbrt(relative) - 1 + 2 / (9 * df)) / math.sqrt(2 / (9 * df))


def too_even(sizes: Ints) -> bool:
    """Whether the counts are more alike than rows that were drawn one by one would make them.

    Values that occur once or twice always look alike, since those that do not occur are unseen.
    """
    few_lone = np.count_nonzero(sizes == 1) < 0.05 * len(sizes)
    return bool(few_lone and dispersion(sizes) < _TOO_EVEN)


def levels_of(column: Column) -> Levels | None:
    """None for lists, flags and numbers with fractions, which name nothing."""
    if isinstance(column, ArrayColumn):
        if column.values.dtype.kind in "iu" and column.missing() is None:
            return _numbered(column, column.values)
        return _numbered(column, column.numbers()) if column.kind == "integer" else None

    import polars as pl

    from goldbench.io.columns.text_column import TextColumn

    if not isinstance(column, TextColumn):
        return None
    # The cells as they stand: to judge their kind would read the whole of their column.
    cells = column.cells
    opening = cells.head(_GLANCE).drop_nulls().str.strip_chars().str.replace(",", ".")
    numbers = opening.cast(pl.Float64, strict=False).drop_nulls()
    if 2 * len(numbers) > len(opening):
        if (numbers.to_numpy() % 1 > 0).any():
            return None
        values = cells.str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
        if not (np.abs(values) >= 2**53).any():
            return _numbered(column, values)
    filled = cells.str.len_bytes().fill_null(0).to_numpy() > 0
    return Levels(column, _codes(cells.hash().to_numpy(), filled), ordered=False)


def _numbered(column: Column, values: np.ndarray) -> Levels:
    return Levels(column, _codes(values, np.isfinite(values)), ordered=True)


def _codes(values: np.ndarray, filled: np.ndarray) -> Ints:
    codes = np.full(len(values), -1)
    codes[filled] = np.unique(values[filled], return_inverse=True)[1]
    return codes

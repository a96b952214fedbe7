"""A column of text, read as numbers, classes, ids or lists on request."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, Place, counted, keyword, quoted
from goldbench.core.inputs import Column, Kind
from goldbench.core.labels import Labels
from goldbench.core.origins import Origin
from goldbench.io.columns.array_column import all_whole
from goldbench.io.columns.cells import MISSING_WORDS
from goldbench.io.columns.coding import as_classes, cleaned, coded, factorised
from goldbench.io.columns.list_text import WRITTEN_LIST, split_cells
from goldbench.io.columns.numerals import (
    NO_CONVENTION,
    NUMERAL,
    PADDING,
    Convention,
    Numerals,
    computed,
    read_numerals,
    tidied,
)

_SAMPLE = 1000
_SPOTLESS = r"^[!-~](?:[ -~]*[!-~])?$"
_BOOLEANS = {"true": 1.0, "false": 0.0}
# Whole numbers with words among them are classes, unless there are this many different ones.
_MANY_BESIDE_MISSING_WORDS = 20
_MANY_BESIDE_OTHER_WORDS = 100
_NON_NUMERIC_SHARE = 0.02


class TextColumn:
    """A column of strings, parsed on request as numbers, class labels, ids or lists."""

    def __init__(
        self, cells: pl.Series, name: str, origin: Origin, convention: Convention = NO_CONVENTION
    ) -> None:
        self.cells = cells
        self.name = name
        self.origin = origin
        self._convention = convention
        self._taken_from: tuple[TextColumn, Ints] | None = None
        self._verbatim = self._nominal = False

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def kind(self) -> Kind:
        # Two numbers are taken for classes anyway, and may have to serve as 0 and 1.
        if self._nominal and len(self.labels().names) > 2:
            return "text"
        filled = self.cells.drop_nulls() if self.cells.has_nulls() else self.cells
        rows = np.arange(0, len(filled), len(filled) // _SAMPLE + 1)
        sample = tidied(filled.gather(rows)).str.to_lowercase()
        sample = sample.filter(~sample.is_in(["", *MISSING_WORDS]))
        if sample.is_empty():
            return "text"
        if sample.str.contains(WRITTEN_LIST).all():
            return "list"
        if sample.is_in(list(_BOOLEANS)).all():
            return "boolean" if len(self.labels().names) <= 2 and not self._has_words() else "text"
        if 2 * sample.str.contains(NUMERAL).sum() < len(sample):
            return "text"
        try:
            return self._kind_of_numerals()
        except InputError:
            return "real"

    def take(self, rows: Ints) -> "TextColumn":
        taken = TextColumn(gathered(self.cells, rows), self.name, self.origin.take(rows))
        # The rows left behind may be the ones that show which mark is the decimal mark.
        taken._taken_from, taken._verbatim = (self, rows), self._verbatim
        taken._nominal = self._nominal
        return taken

    def verbatim(self) -> "TextColumn":
        """The column as free text, in which `1,500` and every space are stored as they are."""
        twin = copy(self)
        twin._verbatim = True
        return twin

    def as_nominal(self) -> "TextColumn":
        """The column as its source declares it: classes, even if they are written as numbers."""
        twin = TextColumn(self.cells, self.name, self.origin, self._convention)
        twin._nominal = True
        return twin

    def place(self, row: int) -> Place:
        return self.origin.place(self.name, row)

    def missing(self, *, numeric: bool = False) -> Bools | None:
        if not numeric:
            return self._empty
        missing: Bools = ~np.isfinite(self._numerals.values)
        return missing if missing.any() else None

    def numbers(self) -> Floats:
        self._refuse(
            self._words, f"Fix those rows, or pass {keyword('missing', 'drop')} to leave them out."
        )
        return self._numerals.values

    def numbers_or_nan(self) -> Floats:
        return self._numerals.values

    def measurements(self) -> Floats | None:
        """The column as a numeric feature, in which `NA` is missing. None if it is text."""
        filled = self.cells.drop_nulls().head(_SAMPLE)
        if self.kind == "list" or (self.kind == "text" and not _may_be_numbers(filled)):
            return None
        non_numeric = self._words[~_are_missing_words(self.cells.gather(self._words))]
        if self.kind == "text" and (len(non_numeric) or np.isnan(self._numerals.values).all()):
            return None
        self._refuse(non_numeric, "Fix those rows, leave the cells empty, or drop the column.")
        return self._numerals.values

    def labels(self) -> Labels:
        return self._labels

    def keys(self) -> Labels:
        return self._keys

    def texts(self) -> Sequence[str | None]:
        return self.clean_cells.to_list()

    def lists(self, *, separators: str = "") -> tuple[Ints, Column]:
        return flattened(split_cells(self.clean_cells, separators), self.name, self.origin)

    def series(self) -> pl.Series:
        if self._verbatim:
            return self.cells.alias(self.name)
        if self.kind in ("integer", "real"):
            with suppress(InputError):
                if not self._numerals.plain and self._needs_its_table():
                    return pl.Series(self.name, self.numbers(), nan_to_null=True)
        return self.clean_cells.alias(self.name)

    @cached_property
    def clean_cells(self) -> pl.Series:
        needless = computed(self.cells, lambda cell: cell.str.contains(_SPOTLESS).all()).item()
        return self.cells if needless else computed(self.cells, cleaned)

    @cached_property
    def _is_repetitive(self) -> bool:
        return len(self) > _SAMPLE and 4 * self.cells.head(_SAMPLE).n_unique() < _SAMPLE

    @cached_property
    def _empty(self) -> Bools | None:
        plain = self._is_repetitive and not are_blank(self._factors[0]).any()
        empty = self.cells.is_null() if plain else are_blank(self.cells)
        return empty.to_numpy() if empty.any() else None

    @cached_property
    def _numerals(self) -> Numerals:
        if self._taken_from is not None:
            whole, rows = self._taken_from
            values = np.append(whole._numerals.values, np.nan)[rows]
            return Numerals(values, whole._numerals.plain)
        if self._is_repetitive and str(self.cells[0]).lower() in _BOOLEANS:
            distinct, positions = self._factors
            meanings = [_BOOLEANS.get(str(cell).lower()) for cell in distinct.head(_SAMPLE)]
            if None not in meanings and not self.cells.has_nulls():
                return Numerals(np.array(meanings)[positions], plain=True)
        numerals = read_numerals(self.cells, self._convention, self.place)
        unread = np.flatnonzero(np.isnan(numerals.values))
        if not len(unread):
            return numerals
        words = tidied(self.cells.gather(unread)).str.to_lowercase()
        values = numerals.values.copy()
        values[unread] = words.replace_strict(_BOOLEANS, default=None).to_numpy()
        return Numerals(values, numerals.plain)

    @cached_property
    def _words(self) -> Ints:
        """The rows that hold something other than a number."""
        unread = np.flatnonzero(np.isnan(self._numerals.values))
        return unread[~are_blank(self.cells.gather(unread)).to_numpy()] if len(unread) else unread

    def _needs_its_table(self) -> bool:
        """Whether the cells alone would be read as other numbers than they are here."""
        try:
            alone = read_numerals(self.cells, NO_CONVENTION, self.place).values
        except InputError:
            return True
        return not np.array_equal(alone, self._numerals.values, equal_nan=True)

    def _has_words(self) -> bool:
        return any(name.lower() not in (*_BOOLEANS, "0", "1") for name in self.labels().names)

    def _kind_of_numerals(self) -> Kind:
        # Codes of classes are known by their few spellings, without making each row a number.
        if self._is_repetitive and self._factors[0].str.contains(r"^-?[0-9]+$").all():
            return "integer"
        values, words = self._numerals.values, self._words
        whole = all_whole(values)
        if not len(words):
            return "integer" if whole else "real"
        non_numeric = int((~_are_missing_words(self.cells.gather(words))).sum())
        if non_numeric > max(1, _NON_NUMERIC_SHARE * len(self)):
            return "text"
        if not whole:
            return "real"
        many = _MANY_BESIDE_OTHER_WORDS if non_numeric else _MANY_BESIDE_MISSING_WORDS
        return "integer" if pl.Series(values).n_unique() > many else "text"

    def _refuse(self, rows: Ints, remedy: str) -> None:
        if len(rows):
            row = int(rows[0])
            raise InputError(
                f"holds {quoted(self.cells[row].strip())}, which is not a number "
                f"({counted(len(rows), 'such row')}).\n{remedy}",
                at=self.place(row),
            )

    @cached_property
    def _labels(self) -> Labels:
        distinct, positions = self._factors
        names = self._whole_numbers_in_digits(computed(distinct, cleaned))
        return coded(positions, as_classes(names))

    @cached_property
    def _keys(self) -> Labels:
        distinct, positions = self._factors
        return coded(positions, computed(distinct, cleaned))

    @cached_property
    def _factors(self) -> tuple[pl.Series, NDArray[Any]]:
        return factorised(self.cells)

    def _whole_numbers_in_digits(self, names: pl.Series) -> pl.Series:
        """`1,0` is the class 1 and `1,500` is 1500, in a column of nothing but whole numbers."""
        odd = names.str.contains(r"[0-9](,0+$|[.,][0-9]{3}$|[eE][+-]?[0-9])").fill_null(False)
        if not odd.any() or not names.str.contains(NUMERAL).all():
            return names
        whole = self
        while whole._taken_from is not None:
            whole = whole._taken_from[0]
        with suppress(InputError):
            values = read_numerals(names, whole._convention, self.place).values
            if all_whole(values) and np.nanmax(np.abs(values)) < 2**53:
                digits = pl.Series(values, nan_to_null=True).cast(pl.Int64).cast(pl.String)
                return digits.alias(names.name)
        return names


def are_blank(cells: pl.Series) -> pl.Series:
    """For each text cell, whether it is null, empty or only whitespace."""
    return computed(cells, lambda cell: (cell.str.strip_chars_start(PADDING) == "").fill_null(True))


def gathered(cells: pl.Series, rows: Ints) -> pl.Series:
    """The cells at these rows, with null for row -1."""
    positions = pl.Series(rows.astype(np.int64, copy=False))
    if len(rows) and rows.min() < 0:
        positions = positions.set(positions < 0, None)
    return cells.gather(positions)


def flattened(lists: pl.Series, name: str, origin: Origin) -> tuple[Ints, TextColumn]:
    """The row of each value in a column of lists of text, and the values. Empty ones go."""
    lengths = lists.list.len().fill_null(0).to_numpy()
    values = lists.explode(empty_as_null=False, keep_nulls=False)
    filled = ~are_blank(values)
    rows = np.repeat(np.arange(len(lists)), lengths)[filled.to_numpy()]
    return rows, TextColumn(values.filter(filled), name, origin.take(rows))


def _are_missing_words(cells: pl.Series) -> Bools:
    return tidied(cells).str.to_lowercase().is_in(MISSING_WORDS).to_numpy()


def _may_be_numbers(cells: pl.Series) -> bool:
    text = tidied(cells).str.to_lowercase()
    return (text.is_in(["", *MISSING_WORDS, *_BOOLEANS]) | text.str.contains(NUMERAL)).all()

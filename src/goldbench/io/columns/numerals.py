"""Numbers as people write them: decimal commas, thousands separators and percent signs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from goldbench.core.arrays import Floats
from goldbench.core.errors import InputError, Place, quoted

PADDING = (
    "\0\t\n\v\f\r\x1a\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006"
    "\u2007\u2008\u2009\u200a\u200b\u2028\u2029\u202f\u205f\u3000\ufeff"
)
"""Characters that cannot be seen at either end of a cell."""

_LOOKALIKES = {"\u2212": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "\u2019": "'"}
_LOOKALIKES |= {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-%"}  # Full width.
_SAMPLE_CELLS = 20_000
_STREAMING_FROM = 100_000


def _grammar(decimal: str, thousands: str) -> str:
    lakhs = r"|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}(([{thousands}][0-9]{{3}})+|([ '][0-9]{{3}})+){lakhs})"
    return rf"^[+-]?({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][+-]?[0-9]+| ?%)?$"


_WITH_POINT = _grammar(".", ",")
_WITH_COMMA = _grammar(",", ".")
NUMERAL = f"{_WITH_POINT}|{_WITH_COMMA}"


def computed(cells: pl.Series, formula: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    """A formula over one column. On long ones the streaming engine uses every core."""
    query = cells.to_frame("cell").lazy().select(formula(pl.col("cell")))
    streaming = len(cells) >= _STREAMING_FROM
    return query.collect(engine="streaming" if streaming else "in-memory").to_series()


def tidied(cells: pl.Series) -> pl.Series:
    """Trims numeric text, and turns Unicode lookalikes of digits, signs and spaces into ASCII."""
    return cells.str.strip_chars(PADDING).str.replace_many(_LOOKALIKES)


@dataclass(frozen=True, eq=False)
class Convention:
    """What the rest of a table says about `1,234` and `1.234`."""

    separator: str = ""
    table: pl.DataFrame | None = None

    @cached_property
    def shown(self) -> str | None:
        """The one decimal mark that the first rows leave no doubt about."""
        if self.table is None or not self.table.width:
            return None
        head = self.table.head(_SAMPLE_CELLS // self.table.width + 1)
        cells = tidied(pl.concat([column.alias("cell") for column in head], rechunk=True))
        point, comma = cells.str.contains(_WITH_POINT), cells.str.contains(_WITH_COMMA)
        points, commas = (point & ~comma).any(), (comma & ~point).any()
        return None if points == commas else "." if points else ","

    def trusts_points(self) -> bool:
        """Whether `1.234` is a fraction even if nothing else in its column says so."""
        if self.separator == ",":
            return True
        return self.shown == "." or (self.shown is None and self.separator != ";")

    def decimal_mark(self, written: str) -> str | None:
        """The decimal mark, for a column whose only mark is `written` before three digits."""
        if written == ".":
            return "." if self.trusts_points() else self.shown if self.separator == ";" else None
        if self.separator == ",":
            return None if self.shown == "," else "."
        return self.shown or ("," if self.separator == ";" else None)


NO_CONVENTION = Convention()


@dataclass(frozen=True)
class Numerals:
    """The numbers parsed from a column of text, and whether they depend on the table's locale."""

    values: Floats
    """NaN where a cell is empty or holds no number."""
    plain: bool
    """Whether the cells mean the same without the rest of their table."""


def read_numerals(
    cells: pl.Series, convention: Convention, place: Callable[[int], Place]
) -> Numerals:
    """Parses text cells as numbers. Raises where the column can be read in two ways."""
    cast = computed(cells, lambda cell: cell.cast(pl.Float64, strict=False))
    failed = cast.null_count() > cells.null_count()
    if failed:
        # Cells such as "n/a" leave the others as they were read.
        failed = cells.filter(cast.is_null()).str.contains(r"(?i)\d|inf").any()
    if not failed and (convention.trusts_points() or not _may_hide_thousands(cells)):
        return Numerals(cast.to_numpy(), plain=True)

    text = tidied(cells)
    point = computed(text, lambda cell: cell.str.contains(_WITH_POINT).fill_null(False))
    comma = computed(text, lambda cell: cell.str.contains(_WITH_COMMA).fill_null(False))
    mark = _decimal_mark(text, (point, comma), convention, place)
    dropped = {" ": "", "'": "", "%": "e-2"}
    respelling = {**dropped, ",": ""} if mark == "." else {**dropped, ".": "", ",": "."}
    respelled = computed(text, lambda cell: cell.str.replace_many(respelling))
    values = respelled.zip_with(point | comma, text).cast(pl.Float64, strict=False).to_numpy()
    _check_percentages(text, values, place)
    return Numerals(values, plain=False)


def _may_hide_thousands(cells: pl.Series) -> bool:
    head = cells.head(1000)
    settled = (head.str.contains(_WITH_POINT) & ~head.str.contains(_WITH_COMMA)).any()
    return not settled and cells.str.contains(".", literal=True).any()


def _decimal_mark(
    text: pl.Series,
    fits: tuple[pl.Series, pl.Series],
    convention: Convention,
    place: Callable[[int], Place],
) -> str:
    point, comma = fits
    points, commas = (point & ~comma).arg_true(), (comma & ~point).arg_true()
    if len(points) and len(commas):
        rare, usual = sorted((commas, points), key=len)
        raise InputError(
            f"holds {quoted(text[rare[0]])}, but also {quoted(text[usual[0]])}, so it mixes "
            "decimal commas and decimal points.\nUse one decimal mark in the column.",
            at=place(rare[0]),
        )
    if len(points) or len(commas):
        return "." if len(points) else ","
    doubtful = text.filter(point).str.extract(r"([.,])").drop_nulls().unique()
    marks = {convention.decimal_mark(written) for written in doubtful} or {"."}
    if len(marks) == 1 and (mark := marks.pop()):
        return mark
    row = (point & text.str.contains("[.,]")).arg_true()[0]
    raise InputError(
        f"holds {quoted(text[row])}, where the mark may be a decimal mark or a thousands "
        "separator.\nSave the numbers without thousands separators, or as a comma-separated file "
        "with decimal points.",
        at=place(row),
    )


def _check_percentages(text: pl.Series, values: Floats, place: Callable[[int], Place]) -> None:
    percent = text.str.ends_with("%").fill_null(False).to_numpy() & ~np.isnan(values)
    if not percent.any():
        return
    bare = np.flatnonzero(~percent & (np.abs(values) > 1))
    if len(bare):
        row, other = int(bare[0]), int(percent.argmax())
        raise InputError(
            f"holds {quoted(text[row])}, but also {quoted(text[other])}, so it is unclear which "
            "cells are percentages.\nWrite the percent sign in every cell or in none.",
            at=place(row),
        )

"""A column of numbers or booleans in a NumPy array. Polars is not needed to read one."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Bools, Floats, Ints, extremes
from goldbench.core.errors import Place
from goldbench.core.inputs import Column, Kind
from goldbench.core.labels import MISSING, Labels
from goldbench.core.origins import Origin
from goldbench.io.columns.cells import cell_text

if TYPE_CHECKING:
    import polars as pl

# Work in blocks of this many rows keeps temporary arrays in the processor's cache.
_BLOCK = 1 << 16
_GLANCE = 2048


class ArrayColumn:
    """A column of numbers or booleans in a NumPy array.

    Empty cells are NaN among floats, and are marked by `absent` among other types.
    """

    def __init__(
        self, values: NDArray[Any], name: str, origin: Origin, absent: Bools | None = None
    ) -> None:
        if absent is not None and not absent.any():
            absent = None
        if absent is not None and values.dtype.kind == "f":
            values, absent = np.where(absent, np.nan, values), None
        self.values = values
        self.name = name
        self.origin = origin
        self._absent = absent

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def kind(self) -> Kind:
        if self.values.dtype.kind != "f":
            return "boolean" if self.values.dtype.kind == "b" else "integer"
        return "integer" if all_whole(self.values) else "real"

    def take(self, rows: Ints) -> "ArrayColumn":
        absent = rows < 0
        if self._absent is not None:
            absent |= self._absent[rows]
        values = self.values[rows] if len(self) else np.zeros(len(rows), self.values.dtype)
        return ArrayColumn(values, self.name, self.origin.take(rows), absent)

    def place(self, row: int) -> Place:
        return self.origin.place(self.name, row)

    def missing(self, *, numeric: bool = False) -> Bools | None:
        if self.values.dtype.kind != "f":
            return self._absent
        if self._finite:
            return None
        missing: Bools = ~np.isfinite(self.values) if numeric else np.isnan(self.values)
        return missing if missing.any() else None

    def numbers(self) -> Floats:
        return self._numbers

    def labels(self) -> Labels:
        return self._labels

    def keys(self) -> Labels:
        return self._labels

    def texts(self) -> Sequence[str | None]:
        texts = _spelled(self.values)
        if self.origin.is_json and self.values.dtype.kind == "b":
            texts = np.where(self.values, "true", "false").tolist()
        if self._absent is None:
            return texts
        return [None if absent else text for text, absent in zip(texts, self._absent, strict=True)]

    def lists(self, *, separators: str = "") -> tuple[Ints, Column]:
        missing = self.missing()
        rows = np.arange(len(self)) if missing is None else np.flatnonzero(~missing)
        return rows, self.take(rows)

    def series(self) -> "pl.Series":
        import polars as pl

        values = self._numbers if self.values.dtype.kind == "f" else self.values
        series = pl.Series(self.name, values, nan_to_null=True)
        if self._absent is None:
            return series
        return series.clone().scatter(np.flatnonzero(self._absent), None)

    @cached_property
    def _finite(self) -> bool:
        return int(np.count_nonzero(np.isfinite(self.values))) == len(self.values)

    @cached_property
    def _numbers(self) -> Floats:
        numbers = self.values.astype(np.float64, copy=False)
        return numbers if self._absent is None else np.where(self._absent, np.nan, numbers)

    @cached_property
    def _labels(self) -> Labels:
        missing = self.missing()
        present = self.values if missing is None else self.values[~missing]
        coded = _counted(present) if len(present) and self.kind != "real" else None
        if coded is None:
            distinct, codes = np.unique(present, return_inverse=True)
            coded = codes.astype(code_type(len(distinct))), distinct
        codes, distinct = coded
        if missing is not None:
            codes, packed = np.full(len(self), MISSING, codes.dtype), codes
            codes[~missing] = packed
        return Labels(codes, tuple(map(str, _spelled(distinct))))


def code_type(count: int) -> type[np.signedinteger[Any]]:
    """The integer dtype for the codes of `count` categories: int8 if they fit, or else int32."""
    return np.int8 if count < 128 else np.int32


def all_whole(values: NDArray[Any]) -> bool:
    """Whether no value has a fraction. Real numbers give themselves away at once."""
    if len(values) and values.item(0) % 1 > 0:
        return False
    blocks = (values[start : start + _BLOCK] for start in range(0, len(values), _BLOCK))
    return not any((np.floor(block) < block).any() for block in blocks)


def _counted(whole: NDArray[Any]) -> tuple[Ints, NDArray[Any]] | None:
    """Codes and distinct values without a sort, where the values lie in a narrow range."""
    shown: type = np.int64
    if whole.dtype.kind == "b":
        whole, shown = whole.view(np.int8), bool
    least, most = extremes(whole)
    if not (-(2**53) < least <= most < 2**53 and most - least < max(len(whole), _BLOCK)):
        return None
    low, span = int(least), int(most - least) + 1
    narrow = code_type(span)
    if low == 0:
        codes = whole.astype(narrow, copy=False)
    else:
        codes = np.empty(len(whole), narrow)
        np.subtract(whole, low, out=codes, dtype=np.int64, casting="unsafe")
    if span <= 2:
        return codes, np.array(range(low, low + span), shown)
    used = np.bincount(codes[:_GLANCE], minlength=span) > 0
    step = max(_BLOCK, span)
    for start in range(_GLANCE, len(codes), step):
        if used.all():
            break
        used[codes[start : start + step].astype(np.intp)] = True
    distinct = np.flatnonzero(used) + low
    if len(distinct) < span:
        codes = (np.cumsum(used) - 1).astype(code_type(len(distinct)))[codes]
    return codes, distinct


def _spelled(values: NDArray[Any]) -> Sequence[str | None]:
    if values.dtype.kind != "f":
        return list(map(str, values.tolist()))
    # A float32 keeps its short spelling only while it is a NumPy value.
    return list(map(cell_text, values.tolist() if values.dtype == np.float64 else values))

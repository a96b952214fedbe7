"""A 64-bit hash of each cell. Stores keep their sums, so it must be the same in every release."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Floats, Ints, occurrences, ranges
from goldbench.core.errors import InputError
from goldbench.core.inputs import Column, numbers_or_nan
from goldbench.core.labels import label_key
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.columns.ids import id_texts

if TYPE_CHECKING:
    import polars as pl

Hashes = NDArray[np.uint64]
Hasher = Callable[[slice], Hashes]
"""Gives the hashes of some rows of a column, so that a long one can be taken in blocks."""
STEP = np.uint64(0x9E3779B97F4A7C15)
"""An odd number whose multiples spread evenly: 2^64 over the golden ratio."""
_GLANCE = 200
_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_TENS = 10.0 ** np.arange(1, 16)
_NO_SINGLE_FRACTIONS = 2.0**23
_MISSING = 5e-324
"""Stands for NaN, whose bits vary. Rounding leaves no such number."""
_TEXTS_AT_ONCE = 1 << 16
_LAST_WORD = np.array([(1 << 8 * size) - 1 for size in range(8)], np.uint64)


def hasher(column: Column) -> Hasher:
    """What a cell means decides: `1`, `1.0` and `True` are alike, as are `0.5` and `5e-1`."""
    if column.kind == "list":
        rows, values = column.lists()
        each = mixed(hasher(values)(slice(None)) + occurrences(rows).astype(np.uint64))
        return mixed(summed(each, rows, len(column))).__getitem__
    first = column.take(np.arange(min(len(column), _GLANCE)))
    if column.kind != "real" and len(column) > _GLANCE and len(set(first.texts())) < _GLANCE / 4:
        labels = column.labels()
        known = np.append(_hash_labels(labels.names), hash_numbers(np.array([np.nan])))
        return lambda block: known[labels.codes[block]]
    if isinstance(column, ArrayColumn):
        return lambda block: hash_numbers(column.numbers()[block])
    return _hash_cells(column).__getitem__


def name_hasher(column: Column) -> Hasher:
    """How a cell is written decides, as for ids and free text: `007` is not `7`."""
    if isinstance(column, ArrayColumn):
        return hasher(column)
    cells = id_texts(column)

    def hashed(block: slice) -> Hashes:
        texts = cells[block]
        numbers = texts.cast(int, strict=False).cast(float).to_numpy()
        digits = np.searchsorted(_TENS, np.abs(numbers), "right") + 1 + (numbers < 0)
        plain = (digits == texts.str.len_bytes().to_numpy()) & (np.abs(numbers) < _TENS[-1])
        return _with_texts(np.where(plain, numbers, np.nan), texts)

    return hashed


def mixed(values: Hashes) -> Hashes:
    """Every bit of a value changes about half the bits of its result (SplitMix64's last step)."""
    values = values + STEP
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    values ^= values >> np.uint64(31)
    return values


def hash_numbers(values: Floats) -> Hashes:
    """Exports disagree in the last digits, so a fraction counts to single precision."""
    with np.errstate(over="ignore"):
        # Adding 0 turns -0 into 0.
        rounded = np.add(values.astype(np.float32), 0.0, dtype=np.float64)
    if len(odd := np.flatnonzero(~(np.abs(values) < _NO_SINGLE_FRACTIONS))):
        rounded[odd] = np.where(np.isnan(values[odd]), _MISSING, values[odd])
    return mixed(rounded.view(np.uint64))


def hash_names(names: Sequence[str]) -> Hashes:
    """As `hash_texts`, for a few texts and without Polars."""
    encoded = [name.encode(errors="replace") for name in names]
    return _hash_bytes(b"".join(encoded), np.array(list(map(len, encoded)), np.int64))


def hash_texts(cells: "pl.Series") -> Hashes:
    """Null counts as the empty text."""
    parts = [np.zeros(0, np.uint64)]
    for start in range(0, len(cells), _TEXTS_AT_ONCE):
        part = cells.slice(start, _TEXTS_AT_ONCE).fill_null("")
        lengths = part.str.len_bytes().to_numpy().astype(np.int64)
        parts.append(_hash_bytes(part.str.join("").item().encode(), lengths))
    return np.concatenate(parts)


def summed(hashes: Hashes, owner: Ints, count: int) -> Hashes:
    """The sum of each owner's hashes, which their order does not change."""
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, owner, hashes)
    return sums


def _hash_labels(names: Sequence[str]) -> Hashes:
    keys = list(map(label_key, names))
    numbers = np.array([float(key) if re.match(_NUMBER, key) else np.nan for key in keys])
    return np.where(np.isnan(numbers), hash_names(keys), hash_numbers(numbers))


def _hash_cells(column: Column) -> Hashes:
    cells, numbers = id_texts(column), None
    if column.kind != "text":
        with suppress(InputError):
            numbers = numbers_or_nan(column)
    if numbers is None:
        digits = cells.str.replace("^(?i:true)$", "1").str.replace("^(?i:false)$", "0")
        numbers = digits.cast(float, strict=False).to_numpy()
    return _with_texts(numbers, cells)


def _with_texts(numbers: Floats, cells: "pl.Series") -> Hashes:
    """Those of the numbers, and of the cells where there is none."""
    if np.isnan(numbers).all() and not cells.has_nulls():
        return hash_texts(cells)
    hashes, rows = hash_numbers(numbers), np.flatnonzero(~np.isfinite(numbers))
    rows = rows[cells.gather(rows).is_not_null().to_numpy()]
    hashes[rows] = hash_texts(cells.gather(rows))
    return hashes


def _hash_bytes(joined: bytes, lengths: Ints) -> Hashes:
    """Each text is cut into words of eight bytes, which are mixed with their places and summed."""
    if not len(lengths):
        return np.zeros(0, np.uint64)
    at_each_byte = np.ndarray(len(joined) + 1, "<u8", joined + bytes(8), strides=(1,))
    sizes = lengths // 8 + 1
    owner, place = ranges(np.zeros(len(lengths), np.int64), sizes)
    words = at_each_byte[(np.cumsum(lengths) - lengths)[owner] + 8 * place]
    ends = np.cumsum(sizes)
    words[ends - 1] &= _LAST_WORD[lengths % 8]
    return np.add.reduceat(mixed(words + place.astype(np.uint64) * STEP), ends - sizes)

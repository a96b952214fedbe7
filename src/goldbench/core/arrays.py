"""Array types, and the arithmetic that keeps undefined apart from zero."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]
Index = Ints | slice
_SHORT = 10_000
"""Below this, the time of a reduction such as `min` goes on calling it."""


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """`top / bottom`, and NaN where `bottom` is zero."""
    if np.count_nonzero(bottom := np.asarray(bottom)) == bottom.size:
        return np.asarray(np.divide(top, bottom))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.equal(bottom, 0), np.nan, np.divide(top, bottom))


def finite_or_nan(values: Any) -> Floats:
    """The values as a float array, with infinities replaced by NaN."""
    array = np.asarray(values, dtype=np.float64)
    infinite = np.isinf(array)
    return np.where(infinite, np.nan, array) if np.count_nonzero(infinite) else array


def extremes(values: NDArray[Any]) -> tuple[Any, Any]:
    """The minimum and maximum of an array, as Python numbers."""
    if values.size > _SHORT:
        return values.min().item(), values.max().item()
    return values.item(values.argmin()), values.item(values.argmax())


def effective_count(weights: Floats) -> float:
    """How many equal weights carry as much information as these (Kish)."""
    total = float(weights.sum())
    return 1 / float(np.square(weights / total).sum()) if total > 0 else 0.0


def ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Ranges laid end to end: which range each position is from, and the positions."""
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(lengths) + lengths)[owner]


def members(ascending: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """The entries that equal a wanted value: that value's position, and their own."""
    starts = np.searchsorted(ascending, wanted)
    return ranges(starts, np.searchsorted(ascending, wanted, "right") - starts)


def split_by(codes: Ints, count: int = 0) -> list[Ints]:
    """The entries with each code from 0 up, in their order."""
    sizes = np.bincount(codes, minlength=count)
    # Two bytes are sorted by radix, in linear time.
    order = np.argsort(codes.astype(np.uint16) if len(sizes) <= 1 << 16 else codes, kind="stable")
    return np.split(order, np.cumsum(sizes)[:-1])


def occurrences(codes: Ints) -> Ints:
    """For each entry, how many equal ones come before it."""
    order = np.argsort(codes, kind="stable")
    found = np.empty(len(codes), np.intp)
    found[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return found


def reaches(scores: Floats, threshold: float) -> Bools:
    """`scores >= threshold`, where a float32 0.7, which is a little less, still reaches 0.7."""
    with np.errstate(over="ignore"):
        single = np.float32(threshold)
    reached: Bools = scores >= threshold
    if float(single) < threshold and float(str(single)) == threshold:
        reached |= scores == float(single)
    return reached

"""Sorting many floats."""

import time
from collections.abc import Callable
from functools import cache

import numpy as np

from goldbench.core.arrays import Floats, Ints

_MANY = 200_000
_INDEX_BITS = 21
_QUICK = 8e-9
"""Seconds for each value, which Polars does not beat, and so need not be imported for."""


def ordered_keys(values: Floats) -> Ints:
    """Integers in the same order as the floats."""
    bits = (values + 0.0).view(np.int64)
    return _flipped(bits) if bits.min(initial=0) < 0 else bits


def _flipped(bits: Ints) -> Ints:
    flips = bits >> 63
    flips &= np.iinfo(np.int64).max
    flips ^= bits
    return np.asarray(flips)


def order_of(values: Floats) -> Ints:
    """`argsort`."""
    if len(values) < _MANY:
        return np.argsort(values)
    if _quicker() is _by_numpy and len(values) <= 1 << _INDEX_BITS:
        return _order_by_leading_bits(values)
    import polars as pl

    return pl.Series(ordered_keys(values)).arg_sort().to_numpy().astype(np.intp)


def _order_by_leading_bits(values: Floats) -> Ints:
    """Each index rides in its value's last bits, since a sort is far quicker than an argsort."""
    keys, mask = ordered_keys(values), (1 << _INDEX_BITS) - 1
    packed = keys & ~mask
    packed |= np.arange(len(keys), dtype=np.int32)
    packed.sort()
    # Only values that share their leading bits can be out of order, and mostly those are few.
    shared = np.zeros(len(keys) + 1, dtype=bool)
    np.less_equal((packed[1:] ^ packed[:-1]).view(np.uint64), mask, out=shared[1:-1])
    packed &= mask
    unsure = packed[places := np.flatnonzero(shared[1:] | shared[:-1])]
    packed[places] = unsure[np.argsort(keys[unsure], kind="stable")]
    return packed


def ascending(values: Floats) -> Floats:
    """The values in order. They must hold no NaN, and the array passed in may be reordered."""
    return (_by_numpy if len(values) < _MANY else _quicker())(values)


@cache
def _quicker() -> Callable[[Floats], Floats]:
    """NumPy's AVX-512 sort is the quicker on most processors, and several times slower on some."""
    trial, seconds = np.random.default_rng(0).random(50_000), {}
    for sort in (_by_numpy, _by_polars) * 2:
        start = time.thread_time()
        sort(trial.copy())
        seconds[sort] = time.thread_time() - start
        if seconds[_by_numpy] < _QUICK * len(trial):
            return _by_numpy
    return min(seconds, key=seconds.__getitem__)


def _by_numpy(values: Floats) -> Floats:
    values.sort()
    return values


def _by_polars(values: Floats) -> Floats:
    import polars as pl

    keys = values.view(np.int64) if (positive := values.min() >= 0) else ordered_keys(values)
    ordered = pl.Series(keys).sort(multithreaded=False).to_numpy()
    return (ordered if positive else _flipped(ordered)).view(np.float64)

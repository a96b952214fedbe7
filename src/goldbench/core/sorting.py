"""Sorting many floats."""

import numpy as np

from goldbench.core.arrays import Floats, Ints

_MANY = 200_000


def ordered_keys(values: Floats) -> Ints:
    """Integers in the same order as the floats."""
    return _flipped((values + 0.0).view(np.int64))


def _flipped(bits: Ints) -> Ints:
    return np.asarray(bits ^ ((bits >> 63) & np.iinfo(np.int64).max))


def order_of(values: Floats) -> Ints:
    """`argsort`."""
    if len(values) < _MANY:
        return np.argsort(values)
    import polars as pl

    return pl.Series(ordered_keys(values)).arg_sort().to_numpy().astype(np.intp)


def ascending(values: Floats) -> Floats:
    """The values in order. They must hold no NaN, and the array passed in may be reordered."""
    if len(values) < _MANY:
        values.sort()
        return values
    # NumPy's AVX-512 sort is several times slower than this on some AMD processors.
    import polars as pl

    if values.min() >= 0:
        return (
            pl.Series(values.view(np.int64)).sort(multithreaded=False).to_numpy().view(np.float64)
        )
    return _flipped(pl.Series(ordered_keys(values)).sort(multithreaded=False).to_numpy()).view(
        np.float64
    )

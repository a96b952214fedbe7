"""Cuts a column of numbers into bins at its quantiles."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import Column
from goldbench.core.labels import Labels

_DEFAULT_BINS = 4
_FEW_NUMBERS = 12
_MOST_CODES = 1000

Edges = tuple[float, ...] | None
"""Where a column of numbers is cut. With None, each value is a slice."""


def edges_of(column: Column, bins: int | None) -> Edges:
    """Where to cut a column that slices or groups the rows, if it is to be cut."""
    return _edges(column, bins) if _binned(column, bins) else None


def is_numeric(column: Column) -> bool:
    """Whether a column holds integers or real numbers."""
    return column.kind in ("integer", "real")


def may_be_binned(distinct: int, bins: int | None) -> bool:
    """Whether a numeric column may be binned: as `bins` says, or else if it has many values."""
    return distinct > _FEW_NUMBERS if bins is None else bins > 0


def _binned(column: Column, bins: int | None) -> bool:
    """Whether to cut a slicing column into bins.

    Numbers are cut, unless they are few, or count up from 0 or 1 as codes do.
    """
    if bins == 0 or not is_numeric(column):
        return False
    if bins is not None:
        return True
    step = max(1, len(column) // 100_000)
    sample = column.take(np.arange(0, len(column), step))
    if (missing := sample.missing(numeric=True)) is not None:
        sample = sample.take(np.flatnonzero(~missing))
    distinct = np.unique(sample.numbers())
    if not may_be_binned(len(distinct), bins):
        return False
    codes = column.kind == "integer" and distinct[0] in (0, 1) and distinct[-1] <= len(distinct)
    return not codes or len(distinct) > min(_MOST_CODES, len(column) / 5)


def _numbers(column: Column) -> tuple[Ints, Floats]:
    """The rows that hold a number, and those numbers."""
    missing = column.missing(numeric=True)
    known = np.arange(len(column)) if missing is None else np.flatnonzero(~missing)
    return known, (column if missing is None else column.take(known)).numbers()


def _edges(column: Column, bins: int | None) -> Edges:
    shares = np.linspace(0, 1, (bins or _DEFAULT_BINS) + 1)
    quantiles = np.quantile(_numbers(column)[1], shares, method="inverted_cdf")
    # Edges are rounded to as few digits as keep them apart, so that a name says what it holds.
    for digits in range(3, 18):
        rounded = np.array([float(f"{edge:.{digits}g}") for edge in quantiles[1:-1]])
        if np.abs(rounded - quantiles[1:-1]).max(initial=0) <= 0.002 * np.ptp(
            quantiles[1:-1].tolist() or [0]
        ):
            break
    return tuple(np.unique(rounded[rounded < quantiles[-1]]).tolist())


def bin_names(edges: Sequence[float]) -> tuple[str, ...]:
    """The names of the bins between these edges, from low to high."""
    shown = [f"{edge:.15g}" for edge in edges]
    between = (f"{low} to {high}" for low, high in pairwise(shown))
    return (f"<= {shown[0]}", *between, f"> {shown[-1]}") if shown else ("all",)


def levels_of(column: Column, edges: Edges) -> Labels:
    """Each row's bin, or with no edges its own value."""
    if edges is None:
        return column.labels()
    known, numbers = _numbers(column)
    codes = np.full(len(column), -1, dtype=np.int16)
    codes[known] = np.searchsorted(edges, numbers)
    return Labels(codes, bin_names(edges))

"""Buckets of whole blocks of row numbers, whose pattern spares most of the counting."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.tally import Buckets
from goldbench.inference.resampling.units import hash_tables


class _Pattern(NamedTuple):
    """The buckets of a block. With 64 rows or more to each on average, none is empty."""

    bucket: Ints
    counts: Floats
    order: Ints
    starts: Ints


@lru_cache(maxsize=4)
def _pattern(seed: int, size: int) -> _Pattern:
    bucket = hash_tables(seed, size)[0]
    counts = np.bincount(bucket, minlength=size)
    order = np.argsort(bucket.astype(np.int16), kind="stable")
    return _Pattern(bucket, counts.astype(np.float64), order, np.cumsum(counts) - counts)


class Blocks(Buckets):
    """Tabulation hashing splits every block alike, and only renumbers its buckets."""

    def __init__(self, seed: int, size: int, blocks: slice, *, in_order: bool = False) -> None:
        self._given, self._in_order = (seed, size, blocks), in_order
        self._pattern, self._flips = _pattern(seed, size), hash_tables(seed, size)[1][blocks, None]
        # Where each bucket lies in a table of blocks by the pattern's buckets.
        self._places = np.arange(len(self._flips) * size).reshape(-1, size) ^ self._flips

    @property
    def size(self) -> int:
        return self._given[1]

    @cached_property
    def index(self) -> Ints:
        bucket = self._pattern.bucket
        return (self._flips ^ (bucket[self._pattern.order] if self._in_order else bucket)).ravel()

    def arranged(self, *columns: Floats) -> tuple[Buckets, Sequence[Floats]]:
        return Blocks(*self._given, in_order=True), [self._ordered(one).ravel() for one in columns]

    def sums(self, values: Floats) -> Floats:
        # Unlike `bincount`, these let other threads run throughout.
        by_block = np.add.reduceat(self._ordered(values), self._pattern.starts, 1, np.float64)
        return np.asarray(by_block.take(self._places).sum(axis=0))

    def total_weight(self, weights: Floats | None, rows: int) -> Floats:
        if weights is not None:
            return self.sums(weights)
        return np.asarray(self._pattern.counts.take(self._places, mode="wrap").sum(axis=0))

    def _ordered(self, values: Floats) -> Floats:
        blocks = values.reshape(len(self._flips), -1)
        return blocks if self._in_order else blocks.take(self._pattern.order, axis=1, mode="wrap")

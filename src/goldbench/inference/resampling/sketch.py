"""Histograms that merge, for metrics that would otherwise need every value in order.

A bin is the floats that share their leading bits. Bits are dropped only as far as is needed to
keep the bins few, so the bins depend on the values alone, not on how they came in parts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, ratio
from goldbench.core.rows import Rows
from goldbench.core.sorting import order_of, ordered_keys
from goldbench.core.tally import Buckets, Tally

MOST_FINE_BINS = 1 << 19
_MOST_COARSE_BINS = 1024
_FEWEST_BINS = 64


def _most_bins(among: int) -> tuple[int, int]:
    """Fine and coarse, for each of so many sketches that share the memory."""
    share = 1 << (among - 1).bit_length()
    fine = min(MOST_FINE_BINS, 4 * MOST_FINE_BINS // share)
    coarse = min(_MOST_COARSE_BINS, 16 * _MOST_COARSE_BINS // share)
    return max(fine, _FEWEST_BINS), max(coarse, _FEWEST_BINS)


def _starts(keys: Ints) -> Ints:
    """Where each run of equal keys begins."""
    return np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))


def _sums(weights: Floats, starts: Ints) -> Floats:
    """`np.add.reduceat` along the last axis, which is slow where most runs are of one or two."""
    count = weights.shape[-1]
    if weights.ndim == 2:
        run = np.repeat(np.arange(len(starts)), np.diff(starts, append=count))
        return np.array([np.bincount(run, own) for own in weights], np.float64)
    if count > 2 * len(starts):
        return np.add.reduceat(weights, starts, axis=-1)
    sums, sizes = weights.take(starts, axis=-1), np.diff(starts, append=count)
    for step in range(1, int(sizes.max())):
        longer = slice(None) if sizes.min() > step else np.flatnonzero(sizes > step)
        sums[..., longer] += weights.take(starts[longer] + step, axis=-1)
    return sums


def _least_shift(keys: Ints, shift: int, most: int) -> int:
    """The fewest bits to drop from ascending keys, `shift` or more, that leave `most` bins."""
    differing = (keys[1:] ^ keys[:-1]).view(np.uint64)
    if len(differing) < most:
        return shift
    return max(shift, int(np.partition(differing, -most)[-most]).bit_length())


def _logit_keys(values: Floats) -> Ints:
    """As fine just below 1 as floats are just above 0, since probabilities crowd at both ends."""
    keys, middle = ordered_keys(values) >> 1, ordered_keys(np.array([0.5])) >> 1
    upper = np.where(values < 1, 2 * middle - (ordered_keys(1 - values) >> 1), keys + (52 << 51))
    return np.where(values > 0.5, upper, keys)


@dataclass(frozen=True, eq=False)
class Histogram:
    """Bins in ascending order, each with the least and the greatest value that fell in it."""

    shift: int
    lowest: Floats
    highest: Floats
    weights: Floats
    """(..., bins)."""
    keys_of: Callable[[Floats], Ints] = ordered_keys

    def gathered(self, shift: int, most: int) -> "Histogram":
        keys = self.keys_of(self.lowest)
        shift = _least_shift(keys, shift, most)
        starts = _starts(keys >> shift)
        return Histogram(
            shift,
            self.lowest[starts],
            self.highest[np.append(starts[1:], 0) - 1]
            if self.highest is self.lowest
            else np.maximum.reduceat(self.highest, starts),
            _sums(self.weights, starts),
            self.keys_of,
        )

    def merged(self, other: "Histogram", most: int) -> "Histogram":
        lowest = np.concatenate([self.lowest, other.lowest])
        order = np.argsort(lowest, kind="stable")
        highest = np.concatenate([self.highest, other.highest])[order]
        weights = np.concatenate([self.weights, other.weights], axis=-1).take(order, axis=-1)
        return Histogram(0, lowest[order], highest, weights, self.keys_of).gathered(
            max(self.shift, other.shift), most
        )


@dataclass(frozen=True, eq=False)
class Sketch:
    """Values on two sides: finely for a metric's value, and coarsely by bucket for its interval."""

    fine: Histogram
    coarse: Histogram
    squared_weights: Floats
    most: tuple[int, int]
    """The limits on fine and coarse bins."""

    @classmethod
    def of(
        cls, values: Floats, side: Bools, weights: Floats | None, buckets: Buckets, among: int
    ) -> "Sketch":
        order, most = order_of(values), _most_bins(among)
        values, side = values[order], side[order]
        weights = np.ones(len(values)) if weights is None else weights[order]
        each = Histogram(0, values, values, np.stack([weights * ~side, weights * side]))
        fine = each.gathered(0, most[0])
        unweighed = Histogram(0, values, values, np.empty((0, len(values))), _logit_keys)
        bins = unweighed.gathered(0, most[1])
        width = len(bins.lowest)
        sizes = np.diff(np.searchsorted(values, bins.highest, "right"), prepend=0)
        cell = np.repeat(np.arange(width), sizes) + side * width
        own = buckets if buckets.index is None else Buckets(buckets.index[order], buckets.size)
        table = own.cells(cell, 2 * width, weights).reshape(-1, 2, width)
        coarse = replace(bins, weights=table)
        return cls(fine, coarse, np.square(each.weights).sum(axis=1), most)

    def among(self, count: int) -> "Sketch":
        """As if it had been one of `count` from the start."""
        if (most := _most_bins(count)) >= self.most:
            return self
        fine, coarse = (
            h.gathered(h.shift, n) for h, n in zip((self.fine, self.coarse), most, strict=True)
        )
        return Sketch(fine, coarse, self.squared_weights, most)

    def __add__(self, other: "Sketch") -> "Sketch":
        most = min(self.most, other.most)
        return Sketch(
            self.fine.merged(other.fine, most[0]),
            self.coarse.merged(other.coarse, most[1]),
            self.squared_weights + other.squared_weights,
            most,
        )

    @property
    def by_bucket(self) -> Floats:
        """(buckets, sides, coarse bins)."""
        return self.coarse.weights

    @property
    def effective(self) -> Floats:
        """The effective number of rows on each side."""
        return ratio(self.fine.weights.sum(axis=1) ** 2, self.squared_weights)


class Restored(NamedTuple):
    rows: Rows
    buckets: Tally
    ends: Sequence[Tally]
    """The totals if the values within each bin fell in the most and the least favourable way."""
    exact: Tally | None = None


class Sketched(Tally):
    """A tally whose frame depends on all the rows, and which is streamed as a Sketch."""

    @classmethod
    def sketched(cls, rows: Any) -> tuple[Floats, Bools]:
        """Each row's value and side."""
        raise NotImplementedError

    @classmethod
    def restored(cls, sketch: Sketch, schema_sample: Any) -> Restored:
        raise NotImplementedError

"""Histograms that merge, for metrics that would otherwise need every value in order.

A bin is the floats that share their leading bits. Bits are dropped only as far as is needed to
keep the bins few, so the bins depend on the values alone, not on how they came in parts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, ratio
from goldbench.core.rows import Rows
from goldbench.core.sorting import order_of, ordered_keys
from goldbench.core.tally import Buckets, Tally

MOST_FINE_BINS = 1 << 19
_MOST_COARSE_BINS = 1024
_FEWEST_BINS = 64
_STRETCH = 64
_NO_WEIGHTS = np.empty(0)


def _most_bins(among: int) -> tuple[int, int]:
    """The limits on fine and coarse bins, for each of so many sketches that share the memory."""
    share = 1 << (among - 1).bit_length()
    fine = min(MOST_FINE_BINS, 4 * MOST_FINE_BINS // share)
    coarse = min(_MOST_COARSE_BINS, 16 * _MOST_COARSE_BINS // share)
    return max(fine, _FEWEST_BINS), max(coarse, _FEWEST_BINS)


def _opens(keys: Ints) -> Bools:
    """Whether each key begins a run of equal ones."""
    return np.concatenate([[True], keys[1:] != keys[:-1]])


def _add_to(sums: Floats, weights: Floats, bins: Ints) -> None:
    """Adds the weights on their last axis, by the ascending numbers of their new bins."""
    if weights.ndim == 2:
        for total, own in zip(sums, weights, strict=True):
            np.add.at(total, bins, own)
        return
    if len(starts := np.flatnonzero(_opens(bins))) < len(bins):
        weights, bins = np.add.reduceat(weights, starts, axis=-1), bins[starts]
    # Most bins follow one another, and a slice is added far quicker than a selection.
    cuts = np.flatnonzero(_opens(bins - np.arange(len(bins)))).tolist()
    for start, stop in pairwise([*cuts, len(bins)]):
        sums[..., bins[start] : bins[stop - 1] + 1] += weights[..., start:stop]


def _least_shift(keys: Ints, shift: int, most: int) -> int:
    """The fewest bits to drop from ascending keys, `shift` or more, that leave `most` bins."""
    differing = (keys[1:] ^ keys[:-1]).view(np.uint64)
    if np.count_nonzero(differing >= 1 << min(shift, 63)) < most:
        return shift
    differing.partition(-most)
    return int(differing[-most]).bit_length()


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

    def gathered(self, most: int) -> "Histogram":
        edges, bins = self.edges(most)
        return edges._filled((self.weights, bins))

    def merged(self, other: "Histogram", most: int) -> "Histogram":
        lowest = np.concatenate([self.lowest, other.lowest])
        order = np.argsort(lowest, kind="stable")
        lowest = lowest.take(order)
        highest = np.concatenate([self.highest, other.highest]).take(order)
        shift = max(self.shift, other.shift)
        edges, bins = replace(self, shift=shift, lowest=lowest, highest=highest).edges(most)
        del lowest, highest
        is_ours = order < len(self.lowest)
        ours, theirs = bins.compress(is_ours), bins.compress(~is_ours)
        return edges._filled((self.weights, ours), (other.weights, theirs))

    def edges(self, most: int) -> tuple["Histogram", Ints]:
        """At most so many bins, without their weights, and the new bin of each old one."""
        keys = self.keys_of(self.lowest)
        shift = _least_shift(keys, self.shift, most)
        keys >>= shift
        lowest = self.lowest.compress(opens := _opens(keys))
        opens[0] = False
        keys[:] = opens
        bins = np.cumsum(keys, out=keys)
        # The bins that fall together may overlap, so the last need not hold the greatest value.
        np.maximum.at(highest := lowest.copy(), bins, self.highest)
        return Histogram(shift, lowest, highest, _NO_WEIGHTS, self.keys_of), bins

    def _filled(self, *parts: tuple[Floats, Ints]) -> "Histogram":
        """With the sum of these weights, each of which comes with its bins here."""
        kind = np.result_type(*(weights for weights, _ in parts))
        sums = np.zeros((*parts[0][0].shape[:-1], len(self.lowest)), kind)
        for weights, bins in parts:
            _add_to(sums, weights, bins)
        return replace(self, weights=sums)


def _coarse_bins(values: Floats, most: int) -> tuple[Histogram, Ints]:
    """As `edges`, from only those stretches of the ascending values that hold an edge."""
    ends = np.append(values[::_STRETCH], values[-1])
    rough, bins = Histogram(0, ends, ends, _NO_WEIGHTS, _logit_keys).edges(most)
    near = np.repeat(bins[1:] != bins[:-1], _STRETCH)[: len(values)]
    near[::_STRETCH] = near[-1] = True
    edges = replace(rough, lowest=values[near], highest=values[near]).edges(most)[0]
    sizes = np.diff(np.searchsorted(values, edges.highest, "right"), prepend=0)
    return edges, np.repeat(np.arange(len(sizes)), sizes)


def _weighed(
    edges: Histogram, bins: Ints, side: Bools, weights: Floats | None, buckets: Buckets
) -> Histogram:
    """The histogram with its weights summed by bucket and side. `bins` is overwritten."""
    width = len(edges.lowest)
    bins += side * np.int32(width)
    return replace(edges, weights=buckets.cells(bins, 2 * width, weights).reshape(-1, 2, width))


@dataclass(frozen=True, eq=False)
class Sketch:
    """A mergeable summary of streamed values, as a fine and a coarse histogram.

    Values on two sides: finely for a metric's value, and coarsely by bucket for its interval.
    """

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
        values, side = values.take(order), side.take(order)
        weights = None if weights is None else weights[order]
        # Two bytes to a row stay in the processor's cache while they are gathered.
        index = None if buckets.index is None else buckets.index.astype(np.int16).take(order)
        del order
        each = Histogram(0, values, values, _NO_WEIGHTS)
        fine = _weighed(*each.edges(most[0]), side, weights, Buckets())
        own = Buckets(index, buckets.size)
        coarse = _weighed(*_coarse_bins(values, most[1]), side, weights, own)
        if weights is None:
            # Half the memory, and exact to 16 million rows in a cell. Weights might overflow it.
            coarse = replace(coarse, weights=coarse.weights.astype(np.float32))
        squares = np.bincount(side, None if weights is None else np.square(weights), 2)
        return cls(replace(fine, weights=fine.weights[0]), coarse, squares.astype(np.float64), most)

    def among(self, count: int) -> "Sketch":
        """As if it had been one of `count` from the start."""
        if (most := _most_bins(count)) >= self.most:
            return self
        fine, coarse = (h.gathered(n) for h, n in zip((self.fine, self.coarse), most, strict=True))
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
        return self.coarse.weights.astype(np.float64, copy=False)

    @property
    def effective(self) -> Floats:
        """The effective number of rows on each side."""
        return ratio(self.fine.weights.sum(axis=1) ** 2, self.squared_weights)


class Restored(NamedTuple):
    """Stand-in rows and tallies rebuilt from a stream, with bounds on any error from binning."""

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

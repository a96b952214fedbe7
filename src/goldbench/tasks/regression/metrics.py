"""Metrics of predicted numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, ratio
from goldbench.core.metric import HIGH, LOW
from goldbench.core.parallel import chunks, in_threads
from goldbench.core.rows import Rows
from goldbench.core.sorting import ascending, order_of
from goldbench.core.tally import Buckets, Tally
from goldbench.inference.sketch import Restored, Sketch, Sketched
from goldbench.tasks.catalogue import Catalogue

CATALOGUE = Catalogue()

_MOST_QUANTILES = 4097
_SAMPLED = 100_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Predicted(Rows):
    truth: Floats
    predicted: Floats

    @property
    def misses(self) -> Floats:
        errors: Floats = self.predicted - self.truth
        return np.abs(errors, out=errors)


class Errors(Tally):
    """Cells: weight, then weighted sums of errors and of the gold less the frame's centre."""

    @classmethod
    def frame_for(cls, rows: Predicted, focus: Callable[..., Any] | None) -> float:
        """One of the gold values, so that a constant gold has a variance of exactly zero."""
        sample = np.sort(rows.truth[:: max(1, len(rows) // 100)])
        return float(sample[len(sample) // 2])

    @classmethod
    def count(cls, rows: Predicted, buckets: Buckets, frame: float) -> Floats:
        with np.errstate(all="ignore"):
            miss, centred = rows.misses, rows.truth - frame
            terms = (miss * miss, miss, miss / np.abs(rows.truth), centred, centred * centred)
            sums = [buckets.sums(t if rows.weights is None else t * rows.weights) for t in terms]
        table = np.stack([buckets.mass(rows.weights, len(miss)), *sums], axis=-1)
        return np.where(np.isinf(table), np.nan, table)

    def reframed(self, frame: float) -> Self:
        shift, sums = self.frame - frame, self.sums.copy()
        sums[..., 5] += shift * (2 * sums[..., 4] + shift * sums[..., 0])
        sums[..., 4] += shift * sums[..., 0]
        return type(self)(sums, frame)

    def _mean(self, cell: int) -> Floats:
        return ratio(self.sums[..., cell], self.sums[..., 0])

    @property
    def squared_error(self) -> Floats:
        return self._mean(1)

    @property
    def absolute_error(self) -> Floats:
        return self._mean(2)

    @property
    def relative_error(self) -> Floats:
        return self._mean(3)

    @property
    def gold_variance(self) -> Floats:
        return self._mean(5) - self._mean(4) ** 2


_error = partial(
    CATALOGUE.metric,
    Errors,
    best=LOW,
    range=(0, np.inf),
    interval="bootstrap-t",
    undefined="the errors are too large for floating point",
)


@_error(power=2, link=(np.square, lambda mse: np.sqrt(np.maximum(mse, 0))))
def rmse(e: Errors) -> Floats:
    """Root of the mean squared error, in the units of the gold."""
    return np.sqrt(e.squared_error)


@_error(outcomes=lambda rows: rows.misses)
def mae(e: Errors) -> Floats:
    """Mean absolute error."""
    return e.absolute_error


@_error(
    best=HIGH,
    range=(-np.inf, 1),
    link=(lambda r2: np.log1p(-r2), lambda log: -np.expm1(log)),
    undefined="the gold is constant, or the errors are too large for floating point",
)
def r2(e: Errors) -> Floats:
    """Share of the gold's variance that is explained: 1 - MSE / variance. Its mean scores 0."""
    return 1 - ratio(e.squared_error, e.gold_variance)


@_error(power=2, outcomes=lambda rows: rows.misses**2)
def mse(e: Errors) -> Floats:
    """Mean squared error."""
    return e.squared_error


@_error(undefined="a gold value is zero", outcomes=lambda rows: rows.misses / abs(rows.truth))
def mape(e: Errors) -> Floats:
    """Mean of |error| / |gold|, as a share: 0.05 is 5%."""
    return e.relative_error


class Quantiles(NamedTuple):
    median: float
    share_within: float
    """The share of the weight at or below the median."""
    levels: Floats
    values: Floats


def _spaced(count: int) -> Ints:
    return np.linspace(0, count - 1, min(count, _MOST_QUANTILES)).round().astype(np.intp)


def _unweighted_quantiles(rows: Predicted) -> Quantiles:
    """Exact around the median. Of many rows only the middle is sorted, and the rest is sampled."""
    count, step = len(rows), len(rows) // _SAMPLED + 1
    sample = ascending(np.abs(rows.predicted[::step] - rows.truth[::step]))
    below, middle = (0, sample) if step == 1 else _middle(rows, sample)
    median = middle[(count - 1) // 2 - below] / 2 + middle[count // 2 - below] / 2
    share = (below + np.searchsorted(middle, median, "right")) / count
    kept, rough = _spaced(len(middle)), _spaced(len(sample))
    exact, sampled = (below + kept + 0.5) / count, (rough + 0.5) / len(sample)
    under, over = sampled < below / count, sampled > (below + len(middle)) / count
    levels = np.concatenate([sampled[under], exact, sampled[over]])
    values = np.concatenate([sample[rough[under]], middle[kept], sample[rough[over]]])
    return Quantiles(median, float(share), levels, np.sort(values))


def _middle(rows: Predicted, sample: Floats) -> tuple[int, Floats]:
    """How many errors lie below a stretch that holds the median, and that stretch in order."""
    low, high = sample[(len(sample) * np.array([0.48, 0.52])).astype(np.intp)]

    def split(chunk: slice) -> tuple[int, Floats]:
        misses = rows.take(chunk).misses
        return int(np.count_nonzero(misses < low)), misses[(misses >= low) & (misses <= high)]

    counts, parts = zip(*in_threads(split, chunks(len(rows))), strict=True)
    below, middle = sum(counts), np.concatenate(parts)
    if below < 0.49 * len(rows) and below + len(middle) > 0.51 * len(rows):
        return below, ascending(middle)
    # Rows that come in a cycle have misled the sample.
    return 0, ascending(rows.misses)


class MedianSplit(Sketched):
    """Cells: the weight of all rows, and of those whose error is at most the median."""

    frame: Quantiles

    @classmethod
    def frame_for(cls, rows: Predicted, focus: Callable[..., Any] | None) -> Quantiles:
        if rows.weights is None:
            return _unweighted_quantiles(rows)
        misses, kept = rows.misses, _spaced(len(rows))
        order = order_of(misses)
        misses, weights = misses[order], rows.weights[order] / rows.weights.sum()
        reached = np.cumsum(weights)
        median = misses[np.searchsorted(reached, [0.5 - 1e-13, 0.5 + 1e-13])].mean()
        share = reached[np.searchsorted(misses, median, "right") - 1]
        return Quantiles(median, float(share), (reached - weights / 2)[kept], misses[kept])

    @classmethod
    def count(cls, rows: Predicted, buckets: Buckets, frame: Quantiles) -> Floats:
        within = (rows.misses <= frame.median).view(np.int8)
        return np.cumsum(buckets.cells(1 - within, 2, rows.weights), axis=1)[:, ::-1]

    @classmethod
    def sketched(cls, rows: Predicted) -> tuple[Floats, Bools]:
        return rows.misses, np.zeros(len(rows), dtype=bool)

    @classmethod
    def restored(cls, sketch: Sketch, witness: Predicted) -> Restored:
        def split_of(misses: Floats) -> "MedianSplit":
            rows = Predicted(truth=0 * misses, predicted=misses, weights=sketch.fine.weights[0])
            frame = cls.frame_for(rows, None)
            # The buckets know only coarse bins, so they are split at the edge nearest the median.
            reached = np.cumsum(sketch.by_bucket[:, 0], axis=-1)
            shares = reached.sum(axis=0) / reached[:, -1].sum()
            edge = int(np.argmin(np.abs(shares - frame.share_within)))
            return cls(reached[:, [-1, edge]], frame._replace(share_within=float(shares[edge])))

        least, most = (split_of(end) for end in (sketch.fine.lowest, sketch.fine.highest))
        middle = split_of(sketch.fine.lowest / 2 + sketch.fine.highest / 2)
        ends = [one.holding(one.sums.sum(axis=0)) for one in (least, most)]
        return Restored(witness, middle, ends)

    def pseudo_rows(self, rng: np.random.Generator, draws: int, count: int | None) -> Floats:
        weight = rng.standard_exponential(draws)
        return np.column_stack([weight, weight * (rng.permutation(draws) % 2)])


@CATALOGUE.metric(MedianSplit, best=LOW, range=(0, np.inf))
def median_ae(split: MedianSplit) -> Floats:
    """Median absolute error, which outliers do not move."""
    # Woodruff: a replicate with more weight below the median has its own that much lower down.
    q = split.frame
    excess = (ratio(split.sums[..., 1], split.sums[..., 0]) - q.share_within).round(12)
    moved = np.interp(0.5 - excess, q.levels, q.values) - np.interp(0.5, q.levels, q.values)
    return np.asarray(q.median + moved)

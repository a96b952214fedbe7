"""A metric on one system's rows, ready to be evaluated again under other weights."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import add
from typing import Any, Literal

import numpy as np

from goldbench.core.arrays import Floats, finite_or_nan
from goldbench.core.metric import Form, Metric
from goldbench.core.parallel import chunks, in_threads
from goldbench.core.progress import tracked
from goldbench.core.rows import Rows
from goldbench.core.tally import Buckets, Tally
from goldbench.inference.resampling import jackknife
from goldbench.inference.resampling.means import Averaged, Mean, Values
from goldbench.inference.resampling.units import REPLICATES, Units

_PSEUDO_STREAM = 3
_ROW_REPLICATES = 1000
_BLOCK_CELLS = 1 << 22
_MOST_BLOCK = 50
_NARROW = 32
_MOST_CACHED = 32
_WIDEST_KEPT = 4000
"""Cells of a tally. The replicates of a wider one are fewer, and are made a block at a time."""
_WIDE_REPLICATES, _WIDE_BLOCK = 1000, 20

_pseudo_cache: dict[tuple[object, ...], Floats] = {}


def tally_rows(kind: type[Tally], rows: Rows, frame: Any, units: Units | None) -> Tally:
    """Tallies the rows in one pass, in chunks that merge. Without `units` there is one bucket."""
    parts = chunks(len(rows), factor=kind.chunk_factor)

    def tally_chunk(chunk: slice) -> Tally:
        buckets = Buckets() if units is None else units.buckets(chunk)
        part = rows if len(parts) == 1 else rows.take(chunk)
        return kind(kind.count(part, buckets, frame), frame)

    if len(parts) == 1:
        return tally_chunk(parts[0]).finished()
    return reduce(add, in_threads(tally_chunk, parts)).finished()


@dataclass(eq=False)
class Tallied:
    """A tally and its re-weightings, each made once for all the metrics that read it."""

    kind: type[Tally]
    rows: Rows
    make_frame: Callable[[], Any]
    units: Units
    bucketed: bool
    _with_prior: dict[Hashable, Tally] = field(default_factory=dict)
    _on: dict[Units, "Tallied"] = field(default_factory=dict)

    def on(self, units: Units) -> "Tallied":
        """The same rows and frame in other buckets."""
        frame = self.buckets.frame
        return self._on.setdefault(units, Tallied(self.kind, self.rows, lambda: frame, units, True))

    @cached_property
    def buckets(self) -> Tally:
        units = self.units if self.bucketed else None
        return tally_rows(self.kind, self.rows, self.make_frame(), units)

    @cached_property
    def total(self) -> Tally:
        sums = self.buckets.sums
        return self.buckets.holding(sums[0] if len(sums) == 1 else sums.sum(axis=0))

    @cached_property
    def exact(self) -> Tally:
        return self.kind.exact(self.rows) or self.total

    @cached_property
    def left_out(self) -> Tally:
        order: Literal["F", "C"] = "F" if self._narrow else "C"
        return self.total.holding(np.subtract(self.total.sums, self.buckets.sums, order=order))

    @cached_property
    def smoothed(self) -> Tally:
        return self.weighted(self.units.smooth_weights())

    @property
    def _narrow(self) -> bool:
        """NumPy is slow along a short axis, so few cells are stored replicate after replicate."""
        return bool(self.total.sums.shape[-1] < _NARROW)

    def weighted(self, weights: Floats) -> Tally:
        sums = self.buckets.sums
        flat = sums.reshape(len(sums), -1)
        product = (flat.T @ weights.T).T if self._narrow else weights @ flat
        return self.total.holding(product.reshape(len(weights), *sums.shape[1:]))

    @property
    def is_wide(self) -> bool:
        return self.total.sums.size > _WIDEST_KEPT

    def in_blocks(self, count: int | None, stream: int) -> Iterator[tuple[Tally, Tally]]:
        """`smoothed` and `with_prior`, for a wide tally."""
        weights, rng = self.units.smooth_weights(), self.units.rng(_PSEUDO_STREAM, stream)
        for start in range(0, _WIDE_REPLICATES, _WIDE_BLOCK):
            tally = self.weighted(np.ascontiguousarray(weights[start : start + _WIDE_BLOCK]))
            pseudo = None if count == 0 else self.total.pseudo_observations(rng, _WIDE_BLOCK, count)
            if pseudo is not None:
                pseudo = pseudo * self._pseudo_weights
            yield tally, tally if pseudo is None else tally.holding(tally.sums + pseudo)

    def with_prior(self, count: int | None, stream: int) -> Tally:
        if (count, stream) not in self._with_prior:
            tally, pseudo = self.smoothed, None if count == 0 else self._pseudo(count, stream)
            if pseudo is not None:
                tally = tally.holding(tally.sums + self._pseudo_weights * pseudo)
            self._with_prior[count, stream] = tally
        return self._with_prior[count, stream]

    @cached_property
    def _pseudo_weights(self) -> Floats | float:
        scale = 1.0 if self.rows.weights is None else self.total.pseudo_scale(self.rows)
        return self.units.pseudo_weight * scale

    def _pseudo(self, count: int | None, stream: int) -> Floats | None:
        shape = self.total.pseudo_key() if self._narrow else None
        key = (self.kind, shape, self.units.seed, count, stream)
        if (kept := _pseudo_cache.get(key)) is not None:
            return kept
        rng = self.units.rng(_PSEUDO_STREAM, stream)
        pseudo = self.total.pseudo_observations(rng, REPLICATES, count)
        if pseudo is not None and self._narrow:
            pseudo = np.moveaxis(np.moveaxis(pseudo, 0, -1).copy(), -1, 0)
            if shape is not None:
                if len(_pseudo_cache) >= _MOST_CACHED:
                    _pseudo_cache.clear()
                _pseudo_cache[key] = pseudo
        return pseudo


class Kept(Tallied):
    """Tallies whose rows are gone."""

    def __init__(self, buckets: Tally, exact: Tally | None, rows: Rows, units: Units) -> None:
        super().__init__(type(buckets), rows, lambda: buckets.frame, units, bucketed=True)
        self.buckets = buckets
        self.exact = exact or self.total


class Sample:
    """A metric on one system's rows, with what every interval method can ask of it."""

    def __init__(self, metric: Metric, rows: Rows, units: Units) -> None:
        self.metric, self.rows, self.units = metric, rows, units

    @cached_property
    def value(self) -> Floats:
        weights = np.ones(len(self.rows)) if self.rows.weights is None else self.rows.weights
        return finite_or_nan(self.metric.function(self.rows, weights[None]))[0, ...]

    @cached_property
    def left_out(self) -> Floats:
        """The metric without each bucket in turn."""
        return self.under(1 - np.eye(self.units.size))

    def left_out_of(self, units: Units) -> Floats:
        """The same for another scheme on these rows."""
        if units is self.units:
            return self.left_out
        return Sample(self.metric, self.rows, units).left_out

    @cached_property
    def memo(self) -> dict[Hashable, Any]:
        """What an interval method has worked out, for the other pairs that this system is in."""
        return {}

    @property
    def by_run(self) -> Floats:
        """The value in each training run."""
        return self.value[None]

    @cached_property
    def resampled(self) -> Floats:
        """The metric in each replicate of an ordinary bootstrap."""
        return self.under(self.units.resample_counts()[:_ROW_REPLICATES].astype(np.float64))

    def under(self, weights: Floats) -> Floats:
        """The metric under each row of `weights[replicates, buckets]`."""
        bucket = self.units.buckets(slice(0, len(self.rows))).index
        own = 1.0 if self.rows.weights is None else self.rows.weights
        step = min(_MOST_BLOCK, max(1, _BLOCK_CELLS // len(self.rows)))
        starts = range(0, len(weights), step)
        blocks = [
            self.metric.function(self.rows, weights[start : start + step, bucket] * own)
            for start in tracked(starts, len(starts), f"Resampling {self.metric.name}")
        ]
        return finite_or_nan(np.concatenate(blocks))


class TallySample(Sample):
    """A metric on one system's tally, which is resampled by bucket without reading the rows."""

    def __init__(
        self, metric: Metric, rows: Rows, tallied: Tallied, function: Callable[[Any], Any]
    ) -> None:
        super().__init__(metric, rows, tallied.units)
        self.tallied, self._function = tallied, function
        self._posteriors: dict[tuple[int | None, int], Floats] = {}

    @cached_property
    def value(self) -> Floats:
        return self.of(self.tallied.exact)

    @cached_property
    def left_out(self) -> Floats:
        return self._near_value(self.tallied.left_out)

    def left_out_of(self, units: Units) -> Floats:
        if units is self.units:
            return self.left_out
        return self._near_value(self.tallied.on(units).left_out)

    def posterior(self, pseudo_observations: int | None, stream: int = 0) -> Floats:
        """Bayesian-bootstrap draws. Each `stream` has pseudo-observations of its own."""
        key = (pseudo_observations, stream)
        if (draws := self._posteriors.get(key)) is not None:
            return draws
        if self.tallied.is_wide:
            draws = self._posterior_in_blocks(*key)
        else:
            draws = self._near_value(self.tallied.with_prior(*key))
        if not self.metric.per_class:
            self._posteriors[key] = draws
        return draws

    def _posterior_in_blocks(self, pseudo_observations: int | None, stream: int) -> Floats:
        """The blocks are slow to make, so the draws with no prior are taken from them too."""
        both = not (self.metric.per_class or (0, 0) in self._posteriors)
        plain, draws = [], []
        for smoothed, with_prior in self.tallied.in_blocks(pseudo_observations, stream):
            draws.append(self._near_value(with_prior))
            if both:
                plain.append(self._near_value(smoothed))
        if both:
            self._posteriors[0, 0] = np.concatenate(plain)
        return np.concatenate(draws)

    @cached_property
    def influence(self) -> Floats:
        """Each bucket's influence on the metric."""
        return jackknife.influence(self.left_out)

    @cached_property
    def resampled(self) -> Floats:
        return self.under(self.units.resample_counts().astype(np.float64))

    def under(self, weights: Floats) -> Floats:
        return self._near_value(self.tallied.weighted(weights))

    @cached_property
    def _binning_error(self) -> Floats:
        if self.tallied.exact is self.tallied.total:
            return np.zeros(())
        return self.of(self.tallied.total) - self.value

    def _near_value(self, tally: Tally) -> Floats:
        return self.of(tally) - self._binning_error

    @np.errstate(all="ignore")
    def of(self, tally: Tally) -> Floats:
        return finite_or_nan(self._function(tally))


class Sampler:
    """Makes the samples of one system, sharing tallies between its metrics."""

    def __init__(self, rows: Rows, units: Units, *, bucketed: bool = True) -> None:
        self.rows, self.units, self._bucketed = rows, units, bucketed
        self._tallies: dict[tuple[type[Tally], object], Tallied] = {}

    def sample(self, metric: Metric) -> Sample:
        form, rows = metric.form, self.rows
        if form is Form.WEIGHTED_ROWS:
            return Sample(metric, rows, self.units)
        if isinstance(form, Form):
            return TallySample(metric, rows, self._mean_of(metric), lambda tally: tally.mean)
        key = (form, metric.focus)
        if key not in self._tallies:
            self._tallies[key] = Tallied(
                form, rows, lambda: form.frame_for(rows, metric.focus), self.units, self._bucketed
            )
        return TallySample(metric, rows, self._tallies[key], metric.function)

    def _mean_of(self, metric: Metric) -> Tallied:
        rows, frame = self.rows, Averaged(metric.function, metric.range)
        if metric.form is Form.PSEUDO_VALUES:
            with np.errstate(all="ignore"):
                rows = Values(values=metric.function(rows), weights=rows.weights)
            frame = Averaged(lambda chunk: chunk.values, (-np.inf, np.inf))
        return Tallied(Mean, rows, lambda: frame, self.units, self._bucketed)

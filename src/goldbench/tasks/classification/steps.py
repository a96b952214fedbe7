"""The tally behind ranking metrics: counts as the threshold steps down through the scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple, Self

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, ratio
from goldbench.core.parallel import chunks
from goldbench.core.rows import Rows
from goldbench.core.tally import Buckets
from goldbench.inference.resampling.sketch import Restored, Sketch, Sketched
from goldbench.tasks.classification.rows import Classified
from goldbench.tasks.classification.sorted_scores import ClassScores, SortedScores

_EXACT_STEPS = 128
_GRID = 1 << 16


class Cuts(NamedTuple):
    edges: Floats
    """Ascending. Each threshold is followed by the next float, which tells ties from higher."""
    prevalence: float | None = None
    lookup: Ints | None = None
    """For many rows: the cell of each stretch of an even grid, or -1 if an edge falls in it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class _Binned(Rows):
    """Stands in for rows of which only the sorted scores are left."""

    ranked: SortedScores


class Steps(Sketched):
    """Cells: as `SortedScores.steps`.

    The value comes from every step. Buckets are tallied on a selection of them, to which each
    positive is rounded down; only the replicates' deviations depend on that.
    """

    frame: Cuts
    chunk_factor = 4

    @classmethod
    def exact(cls, rows: Classified) -> Self:
        return cls(rows.ranked.steps, Cuts(np.zeros(0), rows.prevalence))

    @classmethod
    def frame_for(cls, rows: Classified, focus: Callable[["Steps"], Floats] | None) -> Cuts:
        """`focus` gives a merit to each step; steps near the best one are all kept."""
        count = rows.ranked.steps.shape[1] - 1
        if count <= _EXACT_STEPS:
            kept = np.arange(count)
        elif focus is None:
            kept = _spread_out(rows.ranked)
        else:
            offsets = np.sinh(np.linspace(-1, 1, _EXACT_STEPS) * np.arcsinh(count / 4)) * 4
            kept = np.argmax(np.nan_to_num(focus(cls.exact(rows)))) + offsets.round()
        kept = np.unique(np.clip(kept, 0, count - 1)).astype(np.intp)
        thresholds = rows.ranked.thresholds(kept)[::-1]
        edges = np.stack([thresholds, np.nextafter(thresholds, np.inf)], axis=1).ravel()
        return Cuts(edges, rows.prevalence, _lookup(edges) if len(rows) > _GRID else None)

    @classmethod
    def count(cls, rows: Classified, buckets: Buckets, frame: Cuts) -> Floats:
        assert rows.score is not None
        width = len(frame.edges) + 1
        cell = np.concatenate([_cells(rows.score[part], frame) for part in chunks(len(rows))])
        cell += rows.is_positive * np.int16(width)
        return buckets.cells(cell, 2 * width, rows.weights).reshape(-1, 2, width)

    def finished(self) -> Self:
        """From the rows between each two edges, to those above each threshold."""
        from_top = np.cumsum(self.sums[..., ::-1], axis=-1)
        sums = np.empty((len(from_top), 3, from_top.shape[-1] // 2 + 1))
        sums[:, 0, :-1], sums[:, 0, -1] = from_top[:, 1, 1::2], from_top[:, 1, -1]
        sums[:, 1, :-1], sums[:, 1, -1] = from_top[:, 0, 1::2], from_top[:, 0, -1]
        sums[:, 2] = from_top[:, 0, ::2]
        return self.holding(sums)

    @classmethod
    def sketched(cls, rows: Classified) -> tuple[Floats, Bools]:
        assert rows.score is not None
        return rows.score, rows.is_positive

    @classmethod
    def restored(cls, sketch: Sketch, schema_sample: Classified) -> Restored:
        fine, frame = sketch.fine, Cuts(np.zeros(0), schema_sample.prevalence)

        def side(scores: Floats, positive: int) -> ClassScores:
            used = fine.weights[positive] > 0
            return ClassScores(
                scores[used], fine.weights[positive][used], sketch.effective[positive]
            )

        # Within a bin the positives may tie with the negatives, lead them all, or trail them all.
        tied, *ends = (
            SortedScores(side(positives, 1), side(negatives, 0))
            for positives, negatives in (
                (fine.lowest, fine.lowest),
                (fine.highest, fine.lowest),
                (fine.lowest, fine.highest),
            )
        )
        from_top = sketch.by_bucket[..., ::-1]
        fp, tp = np.moveaxis(np.cumsum(from_top, axis=-1), 1, 0)
        kept = _at_quantiles(tp.sum(axis=0), fp.sum(axis=0))
        sums = np.stack([tp[:, kept], fp[:, kept], fp[:, kept] - from_top[:, 0, kept]], axis=1)
        return Restored(
            _Binned(ranked=tied),
            cls(sums, frame),
            [cls(end.steps, frame) for end in ends],
            cls(tied.steps, frame),
        )

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats:
        """A positive and a negative, each ranked first or last."""
        positive, negative = rng.standard_exponential((2, draws))
        case = rng.permutation(draws) % 4
        weight = np.stack([positive, negative, negative], axis=1)
        first = np.stack([case % 2, case // 2, case // 2], axis=1)
        pseudo = np.repeat((weight * first)[..., None], self.sums.shape[-1], axis=-1)
        pseudo[..., -1] = weight
        return pseudo

    def pseudo_scale(self, rows: Classified) -> Floats:
        return rows.relative_weights(rows.is_positive, 2)[0, [[1], [0], [0]]]

    @property
    def tp(self) -> Floats:
        return self.sums[..., 0, :]

    @cached_property
    def _false_alarms(self) -> Floats:
        counts, prevalence = self.sums[..., 1:, :], self.frame.prevalence
        if prevalence is None:
            return counts
        odds = ratio(self.sums[..., :1, -1:], self.sums[..., 1:2, -1:])
        return counts * (odds * (1 - prevalence) / prevalence)

    @property
    def fp(self) -> Floats:
        return self._false_alarms[..., 0, :]

    @property
    def fp_above(self) -> Floats:
        """The negatives strictly above each threshold."""
        return self._false_alarms[..., 1, :]

    def hits(self, steps: slice = slice(None)) -> Floats:
        """The positives that each of these steps adds."""
        tp = self.tp[..., steps]
        hits = np.empty(tp.shape)
        hits[..., 0] = tp[..., 0] - self.tp[..., steps.start - 1] if steps.start else tp[..., 0]
        np.subtract(tp[..., 1:], tp[..., :-1], out=hits[..., 1:])
        return hits

    def over_positives(self, term: Callable[[Floats, Floats, Floats], Floats]) -> Floats:
        """The sum over the positives of a term in their step's `tp`, `fp` and `fp_above`."""
        tp, fp, fp_above = self.tp, self.fp, self.fp_above

        def of_stretch(part: slice) -> Floats:
            terms = term(tp[..., part], fp[..., part], fp_above[..., part])
            return np.asarray(np.vecdot(self.hits(part), terms))

        # Stretch by stretch, since millions of steps would fill fresh memory several times over.
        return reduce(add, map(of_stretch, chunks(tp.shape[-1])))

    @property
    def positives(self) -> Floats:
        return self.tp[..., -1]

    @property
    def negatives(self) -> Floats:
        return self.fp[..., -1]

    @cached_property
    def tpr(self) -> Floats:
        return ratio(self.tp, self.positives[..., None])

    @cached_property
    def fpr(self) -> Floats:
        return ratio(self.fp, self.negatives[..., None])

    @cached_property
    def precision(self) -> Floats:
        return precision_of(self.tp, self.fp)


def precision_of(tp: Floats, fp: Floats) -> Floats:
    """Zero where nothing is called positive: such a step adds no positives either."""
    called = tp + fp
    return np.divide(tp, called, out=called, where=called > 0)


def _spread_out(ranked: SortedScores) -> Floats:
    """Steps at quantiles of both classes, closer together in the tails, where errors are."""
    count = ranked.steps.shape[1] - 1
    tail = np.geomspace(1, count / 16, 20)
    shares = np.concatenate([np.linspace(0, 1, 24), np.geomspace(1e-6, 0.04, 16)])
    among_negatives = np.searchsorted(ranked.steps[1], shares * ranked.negatives.total)
    steps = [np.linspace(0, count - 1, 56), tail, count - tail, among_negatives]
    return np.asarray(np.concatenate(steps), dtype=np.float64)


def _at_quantiles(tp: Floats, fp: Floats) -> Ints:
    """The same among a sketch's bins, most of which hold few rows. The last is always kept."""
    tail = np.geomspace(1e-6, 0.04, 24)
    shares = np.concatenate([np.linspace(0, 1, 64), tail, 1 - tail])
    reached = np.concatenate([np.searchsorted(side, shares * side[-1]) for side in (tp, fp)])
    # With the bin before each, so that a large bin is a step of its own.
    return np.unique(np.clip([*reached, *(reached - 1), len(tp)], 0, len(tp) - 1))


def _grid_place(scores: Floats, edges: Floats) -> Ints:
    with np.errstate(over="ignore"):
        place = scores - edges[0]
        place *= (_GRID - 2) / (edges[-1] - edges[0])
    place += 1
    return np.asarray(np.clip(place, 0, _GRID, out=place), dtype=np.intp)


def _lookup(edges: Floats) -> Ints | None:
    if len(edges) < 16 or not 1e-290 < edges[-1] / 2 - edges[0] / 2 < 1e290:
        return None
    places = _grid_place(edges, edges)
    lookup = np.searchsorted(places, np.arange(_GRID + 1)).astype(np.int16)
    lookup[places] = -1
    return lookup


def _cells(scores: Floats, frame: Cuts) -> Ints:
    if frame.lookup is None:
        return np.searchsorted(frame.edges, scores, "right")
    cell = frame.lookup.take(_grid_place(scores, frame.edges), mode="wrap")
    unsure = np.flatnonzero(cell < 0)
    cell[unsure] = np.searchsorted(frame.edges, scores[unsure], "right")
    return cell

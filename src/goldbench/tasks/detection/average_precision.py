"""COCO's average precision and recall, as credit that each box earns.

A class's AP is its boxes' total credit over its number of gold boxes. A box's credit is about
what that total loses without the box, so re-weighting the images' sums follows AP to first
order, and no replicate sorts or matches anything again.

On few boxes AP runs high, often by more than its standard error: interpolation keeps the luckiest
precision, and each hit counts towards its own. Half of the replicates are lowered by an estimate of
that optimism, so that the interval holds whether the estimate is right or too large.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, ratio
from goldbench.core.tally import Buckets, Tally
from goldbench.tasks.annotations.outcomes import design_effects
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.detection.matching import FOUND, IGNORED, Fates
from goldbench.tasks.detection.rows import MOST_BOXES, Detected

RECALLS = np.linspace(0, 1, 101)
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Earned:
    """Each box's and class's contribution to AP or recall: the frame of a `Credits`."""

    size: str
    by_box: Floats
    """The credit of each predicted box of the whole ranking."""
    by_class: Floats
    """The credit of each gold box of a class: what interpolation adds to the plain AP."""
    optimism: Floats
    design_effects: Floats


@dataclass(frozen=True)
class ClassRanking:
    """One class's predicted boxes, best first, against its weight in the gold."""

    label: int
    boxes: Ints
    weights: Floats
    fates: Fates
    gold: float

    @cached_property
    def _hit(self) -> Bools:
        return np.asarray(self.fates == FOUND)

    @cached_property
    def _found(self) -> Floats:
        return np.cumsum(self._hit * self.weights, axis=1)

    @cached_property
    def _called(self) -> Floats:
        return np.asarray(
            np.maximum(np.cumsum((self.fates != IGNORED) * self.weights, axis=1), _TINY)
        )

    @cached_property
    def _precision(self) -> Floats:
        return self._found / self._called

    @cached_property
    def _ceiling(self) -> Floats:
        """The best precision from each box down, and 0 after the last."""
        ceiling = np.zeros((len(self.fates), len(self.boxes) + 1))
        ceiling[:, :-1] = np.maximum.accumulate(self._precision[:, ::-1], axis=1)[:, ::-1]
        return ceiling

    def interpolated(self) -> Floats:
        """The best precision at or beyond each of `RECALLS`, for each threshold."""
        # Rounding in a sum of weights must not keep a full recall below 1.
        recall = np.where(self._found > self.gold * (1 - 1e-12), 1.0, self._found / self.gold)
        reached = np.array([np.searchsorted(own, RECALLS) for own in recall])
        return np.take_along_axis(self._ceiling, reached, axis=1)

    def credits(self) -> Floats:
        """Any box dilutes the precision at each hit from itself down; a hit also adds to it."""
        # Dividing by the other boxes gives the change on leaving one out. The derivative, which
        # divides by all, understates the variance of a short ranking.
        one = self.weights.mean() if len(self.weights) else 1.0
        step = self._hit * self.weights / np.maximum(self._called - one, one)
        adds, dilutes = _from_the_end(step), _from_the_end(step * self._precision)
        credit = self._hit * (self._precision + adds) - (self.fates != IGNORED) * dilutes
        return np.asarray(credit.mean(axis=0))

    def opens_with_hit(self) -> Bools:
        first = (self.fates != IGNORED).argmax(axis=1)
        return np.asarray(self.fates[np.arange(len(first)), first] == FOUND)

    def optimism(self, opening: Floats) -> float:
        """How far AP falls if each hit gets the precision of the boxes above it alone.

        Nothing is above the first box, which gets the `opening` precision of its threshold.
        """
        level, box = np.nonzero(self._hit)
        weight, called = self.weights[box], self._called[level, box]
        above = ratio(self._found[level, box] - weight, called - weight)
        fair = np.where(called - weight > 1e-9 * called, above, opening[level])
        lost = weight @ (self._ceiling[level, box] - fair)
        return max(float(lost), 0.0) / self.gold / len(self.fates)


@dataclass(frozen=True)
class View:
    """Which objects and boxes a number looks at, and at which of the IoU thresholds."""

    size: str = "all"
    levels: tuple[int, int] = (0, 10)
    most: int = MOST_BOXES

    def gold_boxes(self, rows: Detected) -> tuple[Ints, Ints]:
        """The row and the class of each gold box that counts."""
        owner, at = rows.gold_boxes
        counts = ~rows.ranking.ignored(self.size)[at]
        return owner[counts], rows.ranking.gold.label[at[counts]]

    def design_effects(self, rows: Detected) -> Floats:
        return np.array(design_effects(*self.gold_boxes(rows), len(rows.classes)))

    def fates(self, rows: Detected) -> Fates:
        return rows.ranking.fates(self.size)[slice(*self.levels)]

    def class_rankings(self, rows: Detected) -> Iterator[ClassRanking]:
        weights, fates = weights_or_ones(rows), self.fates(rows)
        owner, label = self.gold_boxes(rows)
        gold = np.bincount(label, weights[owner], len(rows.classes))
        owner, at = rows.ranked_boxes
        counts = (fates.max(axis=0) != IGNORED)[at]
        owner, at = owner[counts], at[counts]
        ends = np.searchsorted(rows.ranking.predicted.label[at], np.arange(len(gold) + 1))
        for k in np.flatnonzero(gold).tolist():
            own = slice(ends[k], ends[k + 1])
            yield ClassRanking(
                k, at[own], weights[owner[own]], fates.take(at[own], axis=1), gold[k]
            )


class Recall(View):
    """COCO's average recall as credit for each box: the share of IoU thresholds that it hits."""

    def __call__(self, rows: Detected) -> Earned:
        found = (self.fates(rows) == FOUND).mean(axis=0) * (rows.ranking.place < self.most)
        nothing = np.zeros(len(rows.classes))
        return Earned(self.size, found, nothing, nothing, self.design_effects(rows))


class Precision(View):
    """COCO's average precision as credit for each box, with the precision-recall curve."""

    def __call__(self, rows: Detected) -> Earned:
        by_box = np.zeros(len(rows.ranking.place))
        by_class, optimism = np.zeros((2, len(rows.classes)))
        openings = [one.opens_with_hit() for one in self.class_rankings(rows) if len(one.boxes)]
        opening = np.mean(openings, axis=0) if openings else np.ones(0)
        for ranking in self.class_rankings(rows):
            by_box[ranking.boxes] = credits = ranking.credits()
            plain = credits @ ranking.weights / ranking.gold
            by_class[ranking.label] = ranking.interpolated().mean() - plain
            optimism[ranking.label] = ranking.optimism(opening)
        return Earned(self.size, by_box, by_class, optimism, self.design_effects(rows))

    def curve(self, rows: Detected) -> Floats | None:
        """Precision at each of `RECALLS`, averaged over the gold's classes."""
        curves = [one.interpolated() for one in self.class_rankings(rows)]
        return np.mean(curves, axis=(0, 1)) if curves else None


def _from_the_end(values: Floats) -> Floats:
    return np.cumsum(values[:, ::-1], axis=1)[:, ::-1]


class Credits(Tally):
    """Cells by class: the weight of the gold boxes, the credit, and a flag to take off optimism."""

    frame: Earned

    @classmethod
    def frame_for(cls, rows: Detected, focus: Any) -> Any:
        return focus(rows)

    @classmethod
    def count(cls, rows: Detected, buckets: Buckets, frame: Earned) -> Floats:
        k = len(rows.classes)
        owner, label = View(frame.size).gold_boxes(rows)
        own, weights = rows.of_annotations(owner, buckets)
        gold = own.cells(label, k, weights)
        owner, at = rows.ranked_boxes
        own, weights = rows.of_annotations(owner, buckets)
        earned = frame.by_box[at] if weights is None else frame.by_box[at] * weights
        credit = own.cells(rows.ranking.predicted.label[at], k, earned)
        return np.stack([gold, credit + gold * frame.by_class, np.zeros_like(gold)], axis=1)

    def of_classes(self) -> Floats:
        gold, credit, lowered = np.moveaxis(self.sums, -2, 0)
        return np.asarray(np.clip(ratio(credit, gold) - (lowered > 0) * self.frame.optimism, 0, 1))

    def mean(self) -> Floats:
        """Over the classes that the gold has."""
        values = self.of_classes()
        return ratio(np.nansum(values, axis=-1), np.count_nonzero(~np.isnan(values), axis=-1))

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats:
        """Gold boxes that earn full credit or none."""
        present = np.flatnonzero(self.sums[0])
        pseudo, each = np.zeros((draws, *self.sums.shape)), np.arange(draws)
        for _ in range((count or 1) if len(present) else 0):
            weight = rng.standard_exponential(draws)
            box = np.stack([weight, weight * rng.permutation(each % 2)], axis=1)
            if count is None:
                pseudo[:, :2, present] = box[:, :, None]
            else:
                pseudo[each, :2, rng.choice(present, draws)] += box
        pseudo *= self.frame.design_effects
        # The same replicates for every system, so that shared optimism cancels in a difference.
        pseudo[::2, 2] = 1
        return pseudo

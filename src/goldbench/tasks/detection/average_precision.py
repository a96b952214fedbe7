"""COCO's average precision and recall, as credit that each box earns.

A class's AP is its boxes' total credit over its number of gold boxes. A box's credit is the
derivative of that total by the box's weight, so re-weighting the images' sums follows AP to first
order, and no replicate sorts or matches anything again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints, ratio
from goldbench.core.tally import Buckets, Tally
from goldbench.tasks.detection.matching import FOUND, IGNORED, Fates
from goldbench.tasks.detection.rows import MOST_BOXES, Detected
from goldbench.tasks.marks.outcomes import clump
from goldbench.tasks.task import weights_or_ones

RECALLS = np.linspace(0, 1, 101)
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Earned:
    """The frame of a `Credits`."""

    size: str
    by_box: Floats
    """The credit of each predicted box of the whole ranking."""
    by_class: Floats
    """The credit of each gold box of a class: what interpolation adds to the plain AP."""
    clump: float


@dataclass(frozen=True)
class Contest:
    """One class's predicted boxes, best first, against its weight in the gold."""

    label: int
    boxes: Ints
    weights: Floats
    fates: Fates
    gold: float

    def precisions(self) -> tuple[Floats, Floats, Floats]:
        """The weight found and the weight predicted down to each box, and their ratio."""
        found = np.cumsum((self.fates == FOUND) * self.weights, axis=1)
        called = np.maximum(np.cumsum((self.fates != IGNORED) * self.weights, axis=1), _TINY)
        return found, called, found / called

    def interpolated(self, found: Floats, precision: Floats) -> Floats:
        """The best precision at or beyond each of `RECALLS`, for each threshold."""
        ceiling = np.zeros((len(found), found.shape[1] + 1))
        ceiling[:, :-1] = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
        # Rounding in a sum of weights must not keep a full recall below 1.
        recall = np.where(found > self.gold * (1 - 1e-12), 1.0, found / self.gold)
        reached = np.array([np.searchsorted(own, RECALLS) for own in recall])
        return np.take_along_axis(ceiling, reached, axis=1)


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

    def clump(self, rows: Detected) -> float:
        return clump(np.bincount(self.gold_boxes(rows)[0]))

    def fates(self, rows: Detected) -> Fates:
        return rows.ranking.fates(self.size)[slice(*self.levels)]

    def contests(self, rows: Detected) -> Iterator[Contest]:
        weights, fates = weights_or_ones(rows), self.fates(rows)
        owner, label = self.gold_boxes(rows)
        gold = np.bincount(label, weights[owner], len(rows.classes))
        owner, at = rows.ranked_boxes
        counts = (fates.max(axis=0) != IGNORED)[at]
        owner, at = owner[counts], at[counts]
        ends = np.searchsorted(rows.ranking.predicted.label[at], np.arange(len(gold) + 1))
        for k in np.flatnonzero(gold).tolist():
            own = slice(ends[k], ends[k + 1])
            yield Contest(k, at[own], weights[owner[own]], fates.take(at[own], axis=1), gold[k])


class Recall(View):
    def __call__(self, rows: Detected) -> Earned:
        found = (self.fates(rows) == FOUND).mean(axis=0) * (rows.ranking.place < self.most)
        return Earned(self.size, found, np.zeros(len(rows.classes)), self.clump(rows))


class Precision(View):
    def __call__(self, rows: Detected) -> Earned:
        by_box, by_class = np.zeros(len(rows.ranking.place)), np.zeros(len(rows.classes))
        for contest in self.contests(rows):
            found, called, precision = contest.precisions()
            hit = contest.fates == FOUND
            step = hit * contest.weights / called
            # Any box dilutes the precision at each hit from itself down; a hit also adds to it.
            adds, dilutes = _from_the_end(step), _from_the_end(step * precision)
            credit = (hit * (precision + adds) - (contest.fates != IGNORED) * dilutes).mean(axis=0)
            by_box[contest.boxes] = credit
            plain = credit @ contest.weights / contest.gold
            by_class[contest.label] = contest.interpolated(found, precision).mean() - plain
        return Earned(self.size, by_box, by_class, self.clump(rows))

    def curve(self, rows: Detected) -> Floats | None:
        """Precision at each of `RECALLS`, averaged over the gold's classes."""
        curves = [one.interpolated(*one.precisions()[::2]) for one in self.contests(rows)]
        return np.mean(curves, axis=(0, 1)) if curves else None


def _from_the_end(values: Floats) -> Floats:
    return np.cumsum(values[:, ::-1], axis=1)[:, ::-1]


class Credits(Tally):
    """Cells: (the weight of the gold boxes, the credit) by class."""

    frame: Earned

    @classmethod
    def frame_for(cls, rows: Detected, focus: Any) -> Any:
        return focus(rows)

    @classmethod
    def count(cls, rows: Detected, buckets: Buckets, frame: Earned) -> Floats:
        k = len(rows.classes)
        owner, label = View(frame.size).gold_boxes(rows)
        own, weights = rows.spread(owner, buckets)
        gold = own.cells(label, k, weights)
        owner, at = rows.ranked_boxes
        own, weights = rows.spread(owner, buckets)
        earned = frame.by_box[at] if weights is None else frame.by_box[at] * weights
        credit = own.cells(rows.ranking.predicted.label[at], k, earned)
        return np.stack([gold, credit + gold * frame.by_class], axis=1)

    def of_classes(self) -> Floats:
        return np.clip(ratio(self.sums[..., 1, :], self.sums[..., 0, :]), 0, 1)

    def mean(self) -> Floats:
        """Over the classes that the gold has."""
        values = self.of_classes()
        return ratio(np.nansum(values, axis=-1), np.count_nonzero(~np.isnan(values), axis=-1))

    def pseudo_rows(self, rng: np.random.Generator, draws: int, count: int | None) -> Floats:
        """Imagined gold boxes that earn full credit or none."""
        present = np.flatnonzero(self.sums[0])
        imagined, each = np.zeros((draws, *self.sums.shape)), np.arange(draws)
        for _ in range((count or 1) if len(present) else 0):
            weight = self.frame.clump * rng.standard_exponential(draws)
            box = np.stack([weight, weight * rng.permutation(each % 2)], axis=1)
            if count is None:
                imagined[:, :, present] = box[:, :, None]
            else:
                imagined[each, :, rng.choice(present, draws)] += box
        return imagined

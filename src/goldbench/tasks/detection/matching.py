"""COCO's greedy matching of predicted boxes to the gold's, for all images at once.

Within an image and a class, boxes choose in order of score. Other images and classes do not
interfere, so one step serves every group's first box, the next every second box, and so on.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Bools, Floats, Ints, ranges
from goldbench.core.errors import InputError
from goldbench.tasks.annotations.outcomes import places
from goldbench.tasks.detection.boxes import Boxes

IGNORED, SPURIOUS, FOUND = -1, 0, 1
MOST_PAIRS = 500_000_000
MOST_OVERLAPS = 20_000_000
_BLOCK = 1 << 18
_NEARLY_ONE = 1 - 1e-10
"""Rounding can leave a box's overlap with itself just short of 1."""

Fates = NDArray[np.int8]


@dataclass(frozen=True)
class Overlaps:
    """Pairs of a predicted and a gold box, of one image and class."""

    predicted: Ints
    gold: Ints
    iou: Floats


def groups_of(boxes: Boxes) -> Ints:
    """An integer key for each box's image and class. Only boxes with the same key can match."""
    return boxes.item.astype(np.int64) << 32 | boxes.label


def overlaps(gold: Boxes, predicted: Boxes, least: float) -> Overlaps:
    """The pairs of boxes with an IoU of at least `least`. With a crowd, the box is the union."""
    order, starts, lengths = _candidates(gold, predicted, touching=least > 0)
    _check_size(int(lengths.sum()), MOST_PAIRS, "share an image, a class and some of their width")
    cuts = np.searchsorted(np.cumsum(lengths), np.arange(_BLOCK, lengths.sum(), _BLOCK))
    blocks, count = [], 0
    for first, last in pairwise([0, *cuts.tolist(), len(starts)]):
        owner, at = ranges(starts[first:last], lengths[first:last])
        own, other = owner + first, order[at]
        a, b = predicted.corners.take(own, axis=0), gold.corners.take(other, axis=0)
        width, height = (
            np.minimum(a[:, 2 + axis], b[:, 2 + axis]) - np.maximum(a[:, axis], b[:, axis])
            for axis in (0, 1)
        )
        shared = np.maximum(width, 0) * np.maximum(height, 0)
        area = predicted.area[own]
        union = np.where(gold.crowd[other], area, area + gold.area[other] - shared)
        iou = np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)
        close = iou >= min(least, _NEARLY_ONE)
        blocks.append((own[close], other[close], iou[close]))
        count += int(close.sum())
        _check_size(count, MOST_OVERLAPS, "overlap")
    return Overlaps(*(np.concatenate(part) for part in zip(*blocks, strict=True)))


def _candidates(gold: Boxes, predicted: Boxes, *, touching: bool) -> tuple[Ints, Ints, Ints]:
    """An order of the gold, and the stretch of it that each predicted box may overlap.

    It is a sweep from left to right in each image and class, so a crowded image is not quadratic.
    """
    count, corners = len(gold.item), np.concatenate([gold.corners, predicted.corners])
    group = np.unique(np.append(groups_of(gold), groups_of(predicted)), return_inverse=True)[1]
    edges, place = np.unique(corners[:, ::2] * touching, return_inverse=True)
    left, right = (group[:, None] * len(edges) + place.reshape(-1, 2)).T
    order = np.argsort(left[:count], kind="stable")
    starts = np.searchsorted(np.maximum.accumulate(right[order]), left[count:])
    stops = np.searchsorted(left[order], right[count:], "right")
    return order, starts, np.maximum(stops - starts, 0)


def _check_size(count: int, most: int, relation: str) -> None:
    if count > most:
        raise InputError(
            f"More than {most:,} pairs of a predicted and a gold box {relation}, which is the "
            "limit. Check the column of images, or keep only each image's best boxes."
        )


class Matcher:
    """COCO's greedy matching, in which predicted boxes choose in the order given."""

    def __init__(self, gold: Boxes, predicted: Boxes, pairs: Overlaps) -> None:
        self._crowd, self._count = gold.crowd, len(predicted.item)
        choosers, chooser = np.unique(pairs.predicted, return_inverse=True)
        turn = places(groups_of(predicted)[choosers])[chooser]
        # A box prefers its last pair: the largest IoU, and among equals the last in the gold.
        order = np.lexsort((pairs.gold, pairs.iou, pairs.predicted, turn))
        self._pairs = Overlaps(pairs.predicted[order], pairs.gold[order], pairs.iou[order])
        self._turns = np.concatenate([[0], np.cumsum(np.bincount(turn))]).tolist()

    def match(self, thresholds: Floats, ignored: Bools) -> tuple[Fates, Bools]:
        """At each threshold, the fate of each predicted box and whether each gold box is taken.

        An `ignored` gold box is chosen only when no other is left, and its match does not count.
        A crowd is never used up.
        """
        fates = np.full((len(thresholds), self._count), SPURIOUS, dtype=np.int8)
        taken = np.zeros((len(thresholds), len(ignored)), dtype=bool)
        least = np.minimum(thresholds, _NEARLY_ONE)[:, None]
        for start, stop in pairwise(self._turns):
            own, other = self._pairs.predicted[start:stop], self._pairs.gold[start:stop]
            size = stop - start
            appeal = (np.arange(size) + size * ~ignored[other]).astype(np.int32)
            free = (self._pairs.iou[start:stop] >= least) & ~taken[:, other]
            firsts = np.flatnonzero(np.diff(own, prepend=-1))
            best = np.maximum.reduceat(np.where(free, appeal, -1), firsts, axis=1)
            level, chooser = np.nonzero(best >= 0)
            pair = best[level, chooser] % size
            fates[level, own[pair]] = np.where(ignored[other[pair]], IGNORED, FOUND)
            taken[level, other[pair]] = ~self._crowd[other[pair]]
        return fates, taken

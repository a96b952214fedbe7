"""One detector's boxes, matched with the gold's."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, reaches
from goldbench.tasks.annotations.outcomes import Matched, Outcomes, places
from goldbench.tasks.confusion import FN, FP, TP
from goldbench.tasks.detection.boxes import Boxes
from goldbench.tasks.detection.matching import (
    FOUND,
    IGNORED,
    SPURIOUS,
    Fates,
    Matcher,
    groups_of,
    overlaps,
)

SCORES = "scores"
THRESHOLDS = np.linspace(0.5, 0.95, 10)
MOST_BOXES = 100
"""How many boxes of one image and class COCO's numbers look at."""
SIZES = {
    "all": (0, np.inf),
    "small": (0, 32**2),
    "medium": (32**2, 96**2),
    "large": (96**2, np.inf),
}


def _outside(sizes: Floats, size: str) -> Bools:
    least, most = SIZES[size]
    return (sizes < least) | (sizes > most)


@dataclass(frozen=True, eq=False)
class Ranking:
    """A detector's boxes ranked by confidence, with the gold's boxes and their matcher.

    `predicted` is in order of class, then falling score, then image, then row.
    """

    gold: Boxes
    predicted: Boxes
    matcher: Matcher
    _fates: dict[str, Fates] = field(default_factory=dict)

    @classmethod
    def of(cls, gold: Boxes, predicted: Boxes, iou: float) -> "Ranking":
        least, score = min(iou, THRESHOLDS[0]), predicted.score
        if score is None:
            # The closest box chooses first, so that the order of the rows does not decide.
            pairs, score = overlaps(gold, predicted, least), np.zeros(len(predicted.item))
            np.maximum.at(score, pairs.predicted, pairs.iou * ~gold.crowd[pairs.gold])
        ties = predicted.item if predicted.tie_breaker is None else predicted.tie_breaker
        ranked = predicted.take(np.lexsort((ties, -score, predicted.label)))
        return cls(gold, ranked, Matcher(gold, ranked, overlaps(gold, ranked, least)))

    @cached_property
    def place(self) -> Ints:
        """How many boxes of the same image and class rank above each predicted box."""
        return places(groups_of(self.predicted))

    def ignored(self, size: str) -> Bools:
        return self.gold.crowd | _outside(self.gold.size, size)

    def fates(self, size: str) -> Fates:
        """Of each predicted box at each of `THRESHOLDS`, among objects of this size."""
        if size not in self._fates:
            fates, _ = self.matcher.match(THRESHOLDS, self.ignored(size))
            fates[(fates == SPURIOUS) & _outside(self.predicted.size, size)] = IGNORED
            self._fates[size] = fates
        return self._fates[size]


def outcomes_of(ranking: Ranking, iou: float, lowest_score: float | None) -> Outcomes:
    """Matches boxes at one IoU threshold and lowest score, as found, spurious or missed."""
    gold, predicted, matcher = ranking.gold, ranking.predicted, ranking.matcher
    if lowest_score is not None and predicted.score is not None:
        predicted = predicted.take(reaches(predicted.score, lowest_score))
        matcher = Matcher(gold, predicted, overlaps(gold, predicted, iou))
    (fates,), (taken,) = matcher.match(np.array([iou]), gold.crowd)
    counted, missed = fates != IGNORED, ~(taken | gold.crowd)
    kinds = np.where(fates[counted] == FOUND, TP, FP), np.full(missed.sum(), FN)
    return Outcomes(
        item=np.concatenate([predicted.item[counted], gold.item[missed]]),
        label=np.concatenate([predicted.label[counted], gold.label[missed]]),
        kind=np.concatenate(kinds),
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class Detected(Matched):
    """One detector's matched and ranked boxes, with a row for each image."""

    ranking: Ranking

    def lacks(self, need: str) -> str | None:
        predicted = self.ranking.predicted
        if need == SCORES and predicted.score is None and len(predicted.item):
            return "it needs a score for each box"
        return None

    @cached_property
    def gold_boxes(self) -> tuple[Ints, Ints]:
        """The row of each of these images' boxes, and the boxes."""
        return self.ranking.gold.within(self.items)

    @cached_property
    def ranked_boxes(self) -> tuple[Ints, Ints]:
        """The same for the predicted boxes that COCO looks at, in the ranking's order."""
        owner, at = self.ranking.predicted.within(self.items)
        order = np.argsort(at, kind="stable")
        order = order[self.ranking.place[at[order]] < MOST_BOXES]
        return owner[order], at[order]

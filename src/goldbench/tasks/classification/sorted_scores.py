"""The scores of positives and of negatives, each in order: exact counts at any threshold."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, effective_count
from goldbench.core.parallel import CHUNK_ROWS, chunks, in_threads
from goldbench.core.sorting import ascending, order_of

_KEYS = 4096


@dataclass(frozen=True, eq=False)
class ClassScores:
    """One class's scores in ascending order."""

    scores: Floats
    weights: Floats | None
    worth: float | None = None
    """The effective number of rows, where each score stands for many."""

    @classmethod
    def of(cls, score: Floats, chosen: Bools, weights: Floats | None) -> "ClassScores":
        scores, start = np.empty(np.count_nonzero(chosen)), 0
        for part in chunks(len(score)):
            rows = chosen[part].nonzero()[0]
            score[part].take(rows, out=scores[start : start + len(rows)], mode="wrap")
            start += len(rows)
        if weights is None:
            return cls(ascending(scores), None)
        order = order_of(scores)
        return cls(scores[order], np.compress(chosen, weights)[order])

    @cached_property
    def _weight_from(self) -> Floats:
        assert self.weights is not None
        return np.append(np.cumsum(self.weights[::-1])[::-1], 0.0)

    def weight_from(self, position: Ints) -> Floats:
        """The weight of the rows from each position up."""
        if self.weights is None:
            return np.subtract(float(len(self.scores)), position)
        return self._weight_from[position]

    @cached_property
    def total(self) -> float:
        return float(len(self.scores) if self.weights is None else self._weight_from[0])

    @cached_property
    def effective(self) -> float:
        if self.worth is not None:
            return self.worth
        return len(self.scores) if self.weights is None else effective_count(self.weights)

    def at_least(self, thresholds: Floats) -> Floats:
        return self.weight_from(np.searchsorted(self.scores, thresholds))

    def locate(self, keys: Floats, side: Literal["left", "right"]) -> Ints:
        """`searchsorted`, for ascending keys, each few within the stretch that they span."""
        if len(keys) <= _KEYS:
            return self.scores.searchsorted(keys, side)
        found = np.empty(len(keys), np.intp)
        bounds = np.searchsorted(self.scores, np.append(keys[::_KEYS], keys[-1:]), side).tolist()
        for at, (start, stop) in zip(range(0, len(keys), _KEYS), pairwise(bounds), strict=True):
            own = slice(at, at + _KEYS)
            np.add(self.scores[start:stop].searchsorted(keys[own], side), start, out=found[own])
        return found


@dataclass(frozen=True, eq=False)
class SortedScores:
    """The sorted scores of positives and of negatives, for exact counts at any threshold."""

    positives: ClassScores
    negatives: ClassScores

    @classmethod
    def of(cls, score: Floats, is_positive: Bools, weights: Floats | None) -> "SortedScores":
        masks = [is_positive, ~is_positive]
        mapping = map if len(score) < CHUNK_ROWS else in_threads
        return cls(*mapping(lambda chosen: ClassScores.of(score, chosen, weights), masks))

    @cached_property
    def _first_of_ties(self) -> Ints | None:
        """None where no positives tie, which spares millions of positions."""
        scores = self.positives.scores
        first = np.empty(len(scores), dtype=bool)
        first[:1] = True
        np.not_equal(scores[1:], scores[:-1], out=first[1:])
        return None if np.count_nonzero(first) == len(first) else first.nonzero()[0]

    def thresholds(self, steps: Ints) -> Floats:
        """The scores at which these steps are taken."""
        scores, first = self.positives.scores, self._first_of_ties
        return scores[::-1][steps] if first is None else scores[first[::-1][steps]]

    @cached_property
    def steps(self) -> Floats:
        """Positives at or above, negatives at or above, and negatives strictly above a threshold.

        There is a column for each distinct score of a positive, from the highest down, and a
        last one that admits every row.
        """
        first, positives, negatives = self._first_of_ties, self.positives, self.negatives
        count = len(positives.scores if first is None else first)
        table = np.empty((3, count + 1))
        table[:, -1] = positives.total, negatives.total, negatives.total
        upward = table[:, :-1][:, ::-1]

        def fill(part: slice) -> None:
            rows = np.arange(part.start, part.stop) if first is None else first[part]
            scores = positives.scores[part if first is None else rows]
            position = negatives.locate(scores, "left")
            upward[0, part] = positives.weight_from(rows)
            upward[1:, part] = negatives.weight_from(position)
            if len(negatives.scores):
                tied = (negatives.scores.take(position, mode="clip") == scores).nonzero()[0]
                if len(tied):
                    past = negatives.locate(scores[tied], "right")
                    upward[2, part.start + tied] = negatives.weight_from(past)

        list(in_threads(fill, chunks(count)))
        return table

    def distinct(self, most: int) -> Floats:
        """Every distinct score, or about `most` that follow both classes, from the highest down."""
        picks = []
        for scores in (self.positives.scores, self.negatives.scores):
            if len(scores) > most // 2:
                spaced = scores[np.linspace(0, len(scores) - 1, most // 2).astype(np.intp)]
                few = len(scores) < CHUNK_ROWS and len(unique := np.unique(scores)) <= most // 2
                scores = unique if few else spaced
            picks.append(scores)
        return np.unique(np.concatenate(picks))[::-1]

"""Pairs predicted spans with the gold's, each span at most once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Bools, Ints, ranges
from goldbench.core.errors import InputError, keyword
from goldbench.tasks.annotations.outcomes import Annotations, Outcomes, places
from goldbench.tasks.confusion import FN, FP, TP

MOST_OVERLAPS = 20_000_000
FARTHEST = 2**31 - 1


@dataclass(frozen=True, kw_only=True, eq=False)
class Spans(Annotations):
    """Typed spans, from `start` up to but not including `end`, which is at most `FARTHEST`."""

    start: Ints
    end: Ints

    def plain(self, at: Ints, classes: NDArray[Any]) -> list[tuple[int, int, str]]:
        fields = (self.start[at], self.end[at], classes[self.label[at]])
        return sorted(zip(*(own.tolist() for own in fields), strict=True))


@dataclass(frozen=True, kw_only=True, eq=False)
class SpanOutcomes(Outcomes):
    """Spans that were found, missed or spurious, with their offsets."""

    start: Ints
    end: Ints


def outcomes_of(gold: Spans, predicted: Spans, *, overlap: bool) -> SpanOutcomes:
    """Matches predicted spans one to one with gold spans of their type, exactly or by overlap."""
    # Each item and type gets a stretch of one long line, where only its own spans can meet.
    groups = np.concatenate(
        [one.item.astype(np.int64) << 32 | one.label for one in (gold, predicted)]
    )
    origin = np.unique(groups, return_inverse=True)[1].astype(np.int64) << 31
    start = origin + np.concatenate([gold.start, predicted.start])
    end = origin + np.concatenate([gold.end, predicted.end])
    count = len(gold.item)
    matched = (_overlapping if overlap else _equal)(start, end, count)
    is_gold = np.arange(len(start)) < count
    kind = np.where(matched, TP, np.where(is_gold, FN, FP))
    shown = is_gold | ~matched
    names = ("item", "label", "start", "end")
    both = {name: np.concatenate([getattr(gold, name), getattr(predicted, name)]) for name in names}
    return SpanOutcomes(kind=kind[shown], **{name: own[shown] for name, own in both.items()})


def _equal(start: Ints, end: Ints, golds: int) -> Bools:
    """Which spans have an exact match on the other side. The first `golds` are the gold's."""
    opening = np.unique(start, return_inverse=True)[1].astype(np.int64)
    span = np.unique(opening << 31 | end - start, return_inverse=True)[1]
    sides = span[:golds], span[golds:]
    partners = np.minimum(*(np.bincount(side, minlength=len(span)) for side in sides))
    return np.concatenate([places(side) < partners[side] for side in sides])


def _overlapping(start: Ints, end: Ints, golds: int) -> Bools:
    """Which spans have a partner in a maximum matching of overlapping gold and predicted spans."""
    from scipy.sparse import csr_array  # slow to import, and only this option needs it
    from scipy.sparse.csgraph import maximum_bipartite_matching

    # In order of place, so that the order of the rows does not choose among equal pairings.
    gold, predicted = (
        side[np.lexsort((end[side], start[side]))]
        for side in np.split(np.arange(len(start)), [golds])
    )
    early_gold, late_answer = _opening_within(start[gold], end[gold], start[predicted])
    early_answer, late_gold = _opening_within(start[predicted] + 1, end[predicted], start[gold])
    pairs = np.concatenate([early_gold, late_gold]), np.concatenate([late_answer, early_answer])
    graph = csr_array((np.ones(len(pairs[0]), dtype=bool), pairs), shape=(golds, len(predicted)))
    partner = maximum_bipartite_matching(graph, perm_type="column")
    matched = np.zeros(len(start), dtype=bool)
    matched[gold[partner >= 0]] = matched[predicted[partner[partner >= 0]]] = True
    return matched


def _opening_within(start: Ints, end: Ints, openings: Ints) -> tuple[Ints, Ints]:
    first = np.searchsorted(openings, start)
    lengths = np.searchsorted(openings, end) - first
    if lengths.sum() > MOST_OVERLAPS:
        raise InputError(
            f"More than {MOST_OVERLAPS:,} pairs of spans overlap, which is the limit. Check the "
            f"column of documents, or pass {keyword('match', 'exact')}."
        )
    return ranges(first, lengths)

"""One answer for each item from several ratings, by vote or by mean. A tie stays a tie."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from goldbench.core.arrays import Floats, Ints, ratio
from goldbench.core.findings import FindingType
from goldbench.core.labels import MISSING
from goldbench.studies.raters.ratings import Ratings

CONSENSUS_TIED = FindingType(
    "consensus-tied", "warning", "Ties leave some items without a consensus."
)


@dataclass(frozen=True, eq=False)
class Votes:
    """The weight behind each class that has any, by item and then from most to least."""

    item: Ints
    code: Ints
    weight: Floats
    items: int

    @classmethod
    def ranked(cls, item: Ints, code: Ints, weight: Floats, items: int) -> "Votes":
        order = np.lexsort((code, -weight, item))
        return cls(item[order], code[order], weight[order], items)

    @classmethod
    def of(cls, ratings: Ratings) -> "Votes":
        classes = len(ratings.rating.names)
        cell = ratings.item.codes * classes + ratings.rating.codes
        cell, votes = np.unique(cell, return_counts=True)
        item, code = np.divmod(cell, classes)
        return cls.ranked(item, code, votes.astype(np.float64), len(ratings.item.names))

    @cached_property
    def starts(self) -> Ints:
        return np.searchsorted(self.item, np.arange(self.items + 1))

    def place(self, rank: int) -> tuple[Ints, Floats]:
        """Each item's class in this place, counted from 0, and its weight."""
        at = self.starts[:-1] + rank
        at = np.where(at < self.starts[1:], at, -1)
        return np.append(self.code, MISSING)[at], np.append(self.weight, 0.0)[at]

    def winners(self) -> Ints:
        """`MISSING` where the lead is shared."""
        (leader, most), (_, second) = self.place(0), self.place(1)
        return np.where(most > second, leader, MISSING)

    def support(self) -> Floats:
        """The leading class's share of each item's weight."""
        return ratio(self.place(0)[1], np.bincount(self.item, self.weight, self.items))

    def of_item(self, item: int) -> list[tuple[int, float]]:
        own = slice(self.starts[item], self.starts[item + 1])
        return list(zip(self.code[own].tolist(), self.weight[own].tolist(), strict=True))


def majority_of_others(ratings: Ratings) -> Ints:
    """For each rating, the class that leads among the item's other ratings, or `MISSING`."""
    votes, item, own = Votes.of(ratings), ratings.item.codes, ratings.rating.codes
    # Taking one vote away can only reorder the first three places.
    places = [votes.place(rank) for rank in range(3)]
    codes = np.stack([code[item] for code, _ in places], axis=1)
    left = np.stack([weight[item] for _, weight in places], axis=1) - (codes == own[:, None])
    most = left.max(axis=1, keepdims=True)
    alone = (np.count_nonzero(left == most, axis=1) == 1) & (most[:, 0] > 0)
    return np.where(alone, codes[np.arange(len(own)), left.argmax(axis=1)], MISSING)


def means(ratings: Ratings, numbers: Floats) -> Floats:
    """Each item's mean rating, or NaN if it has none. `numbers` holds each class's value."""
    values, sizes = numbers[ratings.rating.codes], ratings.per_item
    return ratio(np.bincount(ratings.item.codes, values, len(sizes)), sizes)


def mean_of_others(ratings: Ratings, numbers: Floats) -> Floats:
    """For each rating, the mean of the item's other ratings, or NaN."""
    item, own = ratings.item.codes, numbers[ratings.rating.codes]
    mean = means(ratings, numbers)[item]
    return mean + ratio(mean - own, ratings.per_item[item] - 1)

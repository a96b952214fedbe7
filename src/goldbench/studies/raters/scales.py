"""Krippendorff's levels of measurement: how far apart two ratings are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from goldbench.core.arrays import Floats, Ints, ratio

ScaleName = Literal["nominal", "ordinal", "interval", "ratio"]

_BLOCK = 1 << 22


@dataclass(frozen=True, eq=False)
class Scale:
    """Distances between classes, which are given by their codes."""

    points: Floats
    kind: Literal["unequal", "linear", "squared", "relative"]

    def between(self, a: Ints, b: Ints) -> Floats:
        return _DISTANCES[self.kind](self.points[a], self.points[b])

    def from_pool(self, shares: Floats) -> Floats:
        """Each class's mean distance from a rating that is drawn with these shares."""
        if self.kind == "unequal":
            return np.asarray(1 - shares)
        if self.kind == "squared":
            squares = np.square(self.points - self.points[shares.argmax()])
            if not shares @ squares:
                return np.asarray(squares)
            squares = np.square(self.points - shares @ self.points)
            return np.asarray(squares + shares @ squares)
        every = np.arange(len(shares))
        blocks = np.array_split(every, len(every) ** 2 // _BLOCK + 1)
        return np.concatenate([self.between(rows[:, None], every) @ shares for rows in blocks])

    def within(self, item: Ints, rating: Ints, sizes: Ints) -> Floats:
        """The sum of the distances over each item's ordered pairs of ratings."""
        if self.kind == "squared":
            # Measured from one of the item's own ratings, agreement is exactly zero.
            anchor = np.zeros(len(sizes))
            anchor[item] = self.points[rating]
            x = self.points[rating] - anchor[item]
            sums, squares = (np.bincount(item, own, len(sizes)) for own in (x, x * x))
            return np.asarray(2 * np.maximum(sizes * squares - sums * sums, 0.0))
        cell, votes = np.unique(item * len(self.points) + rating, return_counts=True)
        item, rating = np.divmod(cell, len(self.points))
        if self.kind == "unequal":
            return np.asarray(np.square(sizes) - np.bincount(item, np.square(votes), len(sizes)))
        total, left = np.zeros(len(sizes)), np.arange(len(cell))
        for step in range(1, len(cell)):
            left = left[left + step < len(cell)]
            left = left[item[left] == item[left + step]]
            if not len(left):
                break
            right = left + step
            apart = votes[left] * votes[right] * self.between(rating[left], rating[right])
            np.add.at(total, item[left], 2 * apart)
        return total


_DISTANCES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "unequal": lambda a, b: np.asarray(a != b, dtype=np.float64),
    "linear": lambda a, b: np.abs(a - b),
    "squared": lambda a, b: np.square(a - b),
    "relative": lambda a, b: np.nan_to_num(np.square(ratio(a - b, a + b))),
}


def nominal(classes: int) -> Scale:
    """The nominal scale, on which any two different classes are a distance of 1 apart."""
    return Scale(np.arange(classes, dtype=np.float64), "unequal")


def ordinal(counts: Ints) -> Scale:
    """Krippendorff's ordinal distance is the squared difference of mid-ranks."""
    return Scale(np.cumsum(counts) - counts / 2, "squared")

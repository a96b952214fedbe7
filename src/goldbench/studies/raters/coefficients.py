"""Agreement coefficients. Each is one minus observed over expected disagreement.

Both are kept as a sum over items. Expected disagreement is a mean over pairs of ratings, so an
item's share of it is its influence: twice its ratings' mean distance from the pool, less the
whole. The shares add up to the coefficient exactly, and resampling them gives its interval.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.studies.raters.ratings import Ratings
from goldbench.studies.raters.scales import Scale, nominal


@dataclass(frozen=True, kw_only=True, eq=False)
class Disagreement:
    """The terms of an agreement coefficient, which is 1 - observed / expected disagreement.

    Per item: how much it counts, and its observed and expected disagreement per unit of that.
    """

    weights: Floats
    observed: Floats
    expected: Floats
    unanimous: Floats
    """For each class, `expected` of an item on which all raters choose it."""
    step: float
    """`observed` of an item whose raters split evenly between two neighbouring classes."""
    graded: bool
    """Whether some disagreements count more than others."""

    @property
    def value(self) -> float:
        by_chance = float(self.weights @ self.expected)
        return 1 - float(self.weights @ self.observed) / by_chance if by_chance > 0 else math.nan


@dataclass(frozen=True, eq=False)
class Panel:
    """The items that have two ratings or more, numbered from 0, with one rating per rater."""

    item: Ints
    rater: Ints
    rating: Ints
    classes: int

    @classmethod
    def of(cls, ratings: Ratings) -> "Panel":
        shared = ratings.per_item >= 2
        kept = shared[ratings.item.codes]
        item = (np.cumsum(shared) - 1)[ratings.item.codes[kept]]
        rater, rating = ratings.rater.codes[kept], ratings.rating.codes[kept]
        return cls(item, rater, rating, len(ratings.rating.names))

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.item)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.rating, minlength=self.classes)

    @property
    def raters(self) -> Ints:
        return np.flatnonzero(np.bincount(self.rater))

    @property
    def is_complete(self) -> bool:
        return len(self.item) == len(self.sizes) * len(self.raters)

    def against_the_rest(self, code: int) -> "Panel":
        return replace(self, rating=(self.rating == code).astype(np.intp), classes=2)


def _pooled(panel: Panel, scale: Scale, weights: Floats) -> Disagreement:
    sizes = panel.sizes
    total_weight = np.bincount(panel.rating, (weights / sizes)[panel.item], panel.classes)
    shares = total_weight / total_weight.sum()
    distance = scale.from_pool(shares)
    unanimous = 2 * distance - shares @ distance
    order = np.argsort(scale.points)
    steps = scale.between(order[:-1], order[1:])
    size = float(sizes.mean())
    return Disagreement(
        weights=weights,
        observed=scale.within(panel.item, panel.rating, sizes) / (sizes * (sizes - 1)),
        expected=np.bincount(panel.item, unanimous[panel.rating]) / sizes,
        unanimous=unanimous,
        step=(float(np.median(steps)) if len(steps) else 1.0) * size / 2 / (size - 1),
        graded=scale.kind != "unequal",
    )


def fleiss(panel: Panel) -> Disagreement:
    """Fleiss' (1971) kappa. Every item counts the same, however many ratings it has."""
    return _pooled(panel, nominal(panel.classes), np.ones(len(panel.sizes)))


def percent(panel: Panel) -> Disagreement:
    """Percent agreement: the mean share of an item's pairs of ratings that are the same."""
    parts = fleiss(panel)
    return replace(parts, expected=np.ones_like(parts.expected), unanimous=np.ones(1))


def krippendorff(panel: Panel, scale: Scale) -> Disagreement:
    """Krippendorff's alpha: every rating counts the same, and chance pairs are not replaced."""
    parts = _pooled(panel, scale, panel.sizes.astype(np.float64))
    factor = len(panel.item) / (len(panel.item) - 1)
    return replace(parts, expected=parts.expected * factor, unanimous=parts.unanimous * factor)


def cohen(panel: Panel, scale: Scale) -> Disagreement:
    """Cohen's (1960) kappa, or Conger's (1980) for more raters, on each rater's own marginals."""
    raters, items = panel.raters, len(panel.sizes)
    rater = np.searchsorted(raters, panel.rater)
    cells = np.bincount(rater * panel.classes + panel.rating, None, len(raters) * panel.classes)
    marginals = cells.reshape(len(raters), -1) / items
    own = np.stack([scale.from_pool(shares) for shares in marginals])
    from_others = (own.sum(axis=0) - own) / (len(raters) - 1)
    influence = 2 * from_others - np.vecdot(marginals, from_others).mean()
    return replace(
        _pooled(panel, scale, np.ones(items)),
        expected=np.bincount(panel.item, influence[rater, panel.rating]) / len(raters),
        unanimous=influence.mean(axis=0),
    )


def fleiss_z(panel: Panel) -> float:
    """Fleiss' kappa over its standard error under pure chance, for items rated equally often."""
    sizes, p = panel.sizes, panel.counts / len(panel.item)
    gini = float(p @ (1 - p))
    if np.ptp(sizes) or not gini:
        return math.nan
    variance = 2 * (1 - float((p * (1 - p)) @ (1 - 2 * p)) / gini**2) / (sizes @ (sizes - 1))
    return fleiss(panel).value / math.sqrt(variance)

"""Weighted kappa and MAE, for classes that have an order."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.labels import natural_order
from goldbench.core.metric import HIGH, LOW, Form
from goldbench.core.tally import Buckets, Tally
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.tasks.classification.rows import CATALOGUE, Classified

ORDERED_LABELS = "labels in an order"


class Distances(Tally):
    """Cells: rows by gold class, by predicted class, and by how many classes apart those are."""

    @classmethod
    def frame_for(cls, rows: Classified, focus: Callable[..., Any] | None) -> tuple[str, ...]:
        return rows.classes

    @classmethod
    def count(cls, rows: Classified, buckets: Buckets, frame: tuple[str, ...]) -> Floats:
        assert rows.predicted is not None
        k, truth = len(frame), rows.truth.astype(np.intp)
        farthest = np.where(2 * truth < k, k - 1, 0)
        predicted = np.where(rows.predicted < 0, farthest, rows.predicted)
        codes = (truth, predicted, np.abs(truth - predicted))
        return np.stack([buckets.cells(code, k, rows.weights) for code in codes], axis=1)

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats:
        k, each = len(self.frame), np.arange(draws)
        pseudo = np.zeros((draws, 3, k))
        for _ in range(count or 0):
            gold, other = rng.integers(k, size=draws), rng.integers(1, max(k, 2), size=draws)
            call = (gold + other * rng.permutation(each % 2)) % k
            weight = rng.standard_exponential(draws)
            for row, code in enumerate((gold, call, np.abs(gold - call))):
                pseudo[each, row, code] += weight
        return pseudo

    def agreement(self, power: int) -> Floats:
        gold, predicted, apart = np.moveaxis(self.sums, -2, 0)
        place = np.arange(len(self.frame), dtype=np.float64)
        by_chance = np.vecdot(gold @ np.abs(place[:, None] - place) ** power, predicted)
        return 1 - ratio(apart @ place**power * gold.sum(axis=-1), by_chance)


_ordinal = partial(
    CATALOGUE.metric,
    Distances,
    best=HIGH,
    range=(-1, 1),
    needs=ORDERED_LABELS,
    undefined="gold and predictions all name the same one class",
)


@_ordinal()
def kappa_linear(d: Distances) -> Floats:
    """Kappa in which an error counts by how many classes it is off."""
    return d.agreement(1)


@_ordinal()
def kappa_quadratic(d: Distances) -> Floats:
    """Kappa in which an error counts by the square of how many classes it is off."""
    return d.agreement(2)


# A good sample may hold no error, and the commonest is that of one class.
@CATALOGUE.metric(
    Form.PER_UNIT,
    best=LOW,
    range=(0, np.inf),
    needs=ORDERED_LABELS,
    interval=BootstrapT(unseen_loss=lambda mean: 1 + mean),
)
def mae(rows: Classified) -> Floats:
    """Mean absolute error over ordered classes: by their values if numbers, or else in steps."""
    assert rows.predicted is not None
    numeric = all(natural_order(name)[0] == 0 for name in rows.classes)
    values = np.array(rows.classes if numeric else range(len(rows.classes)), dtype=np.float64)
    truth = values[rows.truth]
    farthest = np.maximum(truth - values.min(), values.max() - truth)
    return np.where(rows.predicted < 0, farthest, np.abs(values[rows.predicted] - truth))

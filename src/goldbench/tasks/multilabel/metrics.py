"""Metrics of the sets of labels that a system gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from goldbench.core.arrays import Bools, Floats, ratio
from goldbench.core.metric import HIGH, LOW, Form
from goldbench.core.rows import Rows
from goldbench.core.tally import Buckets
from goldbench.tasks.base import (
    weights_or_ones,
)
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.confusion import Classes, Confusion
from goldbench.tasks.rates import add_rates

CATALOGUE = Catalogue()
SCORES = "a score per label"


@dataclass(frozen=True, kw_only=True, eq=False)
class Labelled(Rows):
    """Every array but the weights is (rows, classes)."""

    truth: Bools
    predicted: Bools
    classes: Classes
    labels: int
    """How many labels the gold and this system know of, whatever other systems add."""
    gold_labels: int
    scores: Floats | None = None
    unmeasured: Bools | None = None
    """The cells that the gold leaves empty. Neither side has the label there."""

    def lacks(self, need: str) -> str | None:
        return (
            "there is no score for each label" if need == SCORES and self.scores is None else None
        )


class LabelSets(Confusion):
    @classmethod
    def frame_for(cls, rows: Labelled, focus: Callable[..., Any] | None) -> Classes:
        return rows.classes

    @classmethod
    def count(cls, rows: Labelled, buckets: Buckets, frame: Classes) -> Floats:
        row, label = np.nonzero(rows.truth | rows.predicted)
        k = len(frame.names)
        kind = ~rows.truth[row, label] + 2 * ~rows.predicted[row, label]
        own = buckets if buckets.index is None else Buckets(buckets.index[row], buckets.size)
        weights = None if rows.weights is None else rows.weights[row]
        counts = own.cells(kind * k + label, 3 * k, weights).reshape(-1, 3, k)
        total = buckets.total_weight(rows.weights, len(rows))[:, None, None]
        if rows.unmeasured is not None:
            measured = ~rows.unmeasured.T * weights_or_ones(rows)
            total = np.stack([buckets.sums(own) for own in measured], axis=-1)[:, None]
        return np.concatenate([counts, total - counts.sum(axis=1, keepdims=True)], axis=1)


_per_row = partial(CATALOGUE.metric, Form.PER_UNIT, best=HIGH, range=(0, 1))


@_per_row()
def subset_accuracy(rows: Labelled) -> Floats:
    """Share of rows whose set of labels is exactly right."""
    return np.asarray((rows.truth == rows.predicted).all(axis=1), dtype=np.float64)


@_per_row(best=LOW, in_comparisons=lambda rows: replace(rows, labels=rows.gold_labels))
def hamming_loss(rows: Labelled) -> Floats:
    """Share of all (row, label) decisions that are wrong."""
    decisions = rows.labels - (0 if rows.unmeasured is None else rows.unmeasured.sum(axis=1))
    return np.asarray(np.minimum((rows.truth != rows.predicted).sum(axis=1) / decisions, 1))


def _hits_over(rows: Labelled, size: Any) -> Floats:
    return np.nan_to_num(ratio((rows.truth & rows.predicted).sum(axis=1), size))


@_per_row()
def precision_samples(rows: Labelled) -> Floats:
    """Precision within each row, averaged. A row with no predicted label counts 0."""
    return _hits_over(rows, rows.predicted.sum(axis=1))


@_per_row()
def recall_samples(rows: Labelled) -> Floats:
    """Recall within each row, averaged. A row with no gold label counts 0."""
    return _hits_over(rows, rows.truth.sum(axis=1))


@_per_row()
def f1_samples(rows: Labelled) -> Floats:
    """F1 within each row, averaged. A row with no label on either side counts 0."""
    return _hits_over(rows, (rows.truth.sum(axis=1) + rows.predicted.sum(axis=1)) / 2)


add_rates(CATALOGUE, LabelSets)

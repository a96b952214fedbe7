"""Metrics of predicted probabilities."""

from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.metric import HIGH, LOW, Form, Parameter
from goldbench.core.parallel import chunks
from goldbench.core.tally import Buckets, Tally
from goldbench.inference.intervals.norm_bound import NormBound
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.tasks.classification.rows import CATALOGUE, CLASS_SCORES, PROBABILITIES, Classified
from goldbench.tasks.classification.scores import likeliest
from goldbench.tasks.classification.sorted_scores import SortedScores

DEFAULT_BINS = 10
_ON_EDGE = 1e-9
"""A probability on an edge belongs to the bin below, however the product rounds."""

_loss = partial(CATALOGUE.metric, Form.PER_UNIT, best=LOW, needs=PROBABILITIES)


def chance_of_truth(rows: Classified) -> Floats:
    """The probability, or score, that each row gives to its gold class."""
    if rows.class_scores is not None:
        return rows.class_scores[np.arange(len(rows)), rows.truth]
    assert rows.score is not None
    chance: Floats = rows.score - ~rows.is_positive
    return np.abs(chance, out=chance)


def _surprise(log_loss: float) -> float:
    """The loss of a row whose gold class gets the probability that a typical row leaves over."""
    return max(1.5, -float(np.log(-np.expm1(-max(log_loss, 1e-15)))))


@_loss(
    range=(0, np.inf),
    interval=BootstrapT(unseen_loss=_surprise),
    undefined="a row gives its gold class probability 0, so it is infinite",
)
def log_loss(rows: Classified) -> Floats:
    """Mean of -ln(probability of the gold class), also called cross-entropy."""
    chance = chance_of_truth(rows)
    return np.negative(np.log(chance, out=chance), out=chance)


@_loss(range=(0, 2), interval=BootstrapT(unseen_loss=lambda _: 0.7))
def brier(rows: Classified) -> Floats:
    """Mean squared error of the probability; with over two classes, summed over the classes."""
    if rows.class_scores is None:
        assert rows.score is not None
        miss: Floats = rows.score - rows.is_positive
        return np.square(miss, out=miss)
    squares = np.empty(len(rows))
    for part in chunks(*rows.class_scores.shape):
        errors = rows.class_scores[part].copy(order="K")
        errors[np.arange(len(errors)), rows.truth[part]] -= 1
        squares[part] = np.einsum("ij,ij->i", errors, errors)
    return squares / 2 if rows.two_classes else squares


@CATALOGUE.metric(
    Form.PER_UNIT,
    best=HIGH,
    range=(0, 1),
    needs=CLASS_SCORES,
    parameter=Parameter("K", 1, np.inf, example="5", whole=True),
)
def top_k_accuracy(rows: Classified, k: int) -> Floats:
    """Share of rows whose gold class is among the K highest. A tie at the cut shares the credit."""
    assert rows.class_scores is not None
    own = chance_of_truth(rows)[:, None]
    higher, tied = (rows.class_scores > own).sum(axis=1), (rows.class_scores == own).sum(axis=1)
    return np.asarray(np.clip((k - higher) / tied, 0, 1))


class Calibration(Tally):
    """Cells: weight, stated probability and outcome, in bins of equal width."""

    @classmethod
    def frame_for(cls, rows: Classified, focus: Callable[[], int] | None) -> int:
        return DEFAULT_BINS if focus is None else focus()

    @classmethod
    def count(cls, rows: Classified, buckets: Buckets, frame: int) -> Floats:
        if rows.score is not None:
            stated, happened = rows.score, rows.is_positive
        else:
            assert rows.class_scores is not None
            stated = rows.class_scores.max(axis=1)
            happened = likeliest(rows.class_scores) == rows.truth
        cell = (stated * frame - _ON_EDGE).astype(np.intp)
        weights = rows.weights
        by_outcome = buckets.cells(cell + happened * frame, 2 * frame, weights)
        no, yes = by_outcome[:, :frame], by_outcome[:, frame:]
        said = buckets.cells(cell, frame, stated if weights is None else stated * weights)
        return np.stack([no + yes, said, yes], axis=1)

    @classmethod
    def of_sorted(cls, ranked: SortedScores, bins: int) -> Self:
        """One bucket, from scores that are in order already, so that each bin is a stretch."""
        sums = np.zeros((3, bins))
        for side, cells in ((ranked.negatives, [0]), (ranked.positives, [0, 2])):
            starts = np.searchsorted(side.scores, (np.arange(1, bins) + _ON_EDGE) / bins)
            sums[cells] -= np.diff(side.weight_from(np.r_[0, starts, len(side.scores)]))
            said = side.scores if side.weights is None else side.scores * side.weights
            sums[1] += [stretch.sum() for stretch in np.split(said, starts)]
        return cls(sums[None], bins)


@CATALOGUE.metric(
    Calibration,
    best=LOW,
    range=(0, 1),
    needs=PROBABILITIES,
    interval=NormBound(
        parts=lambda c: ratio(
            c.sums[..., 1, :] - c.sums[..., 2, :], c.sums[..., :1, :].sum(axis=-1)
        )
    ),
    parameter=Parameter("BINS", 1, 1000, example="15", whole=True, optional=True),
    focus=lambda bins: bins or DEFAULT_BINS,
)
def ece(c: Calibration, bins: int | None) -> Floats:
    """Expected calibration error: how far the stated probability lies from the observed rate.

    It uses 10 bins of equal width, of the positive class's probability or else of the largest.
    """
    weight, stated, observed = np.moveaxis(c.sums, -2, 0)
    return ratio(np.abs(stated - observed).sum(axis=-1), weight.sum(axis=-1))

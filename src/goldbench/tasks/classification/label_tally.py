"""Counts a classifier's predicted labels against the gold."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.tally import Buckets
from goldbench.tasks.classification.rows import Classified
from goldbench.tasks.confusion import Classes, Confusion

_WHOLE_MATRIX_CLASSES = 10


class LabelConfusion(Confusion):
    """One-vs-rest confusion counts (TP, FP, FN, TN) of a classifier's predicted labels."""

    @classmethod
    def frame_for(cls, rows: Classified, focus: Callable[..., Any] | None) -> Classes:
        if rows.prevalence is None:
            return Classes(rows.classes)
        mix = (1 - rows.prevalence, rows.prevalence)
        return Classes(rows.classes, mix if rows.positive == 1 else mix[::-1])

    @classmethod
    def count(cls, rows: Classified, buckets: Buckets, frame: Classes) -> Floats:
        assert rows.predicted is not None
        k = len(frame.names)
        if k <= _WHOLE_MATRIX_CLASSES:
            return (
                buckets.cells(pair_codes(rows), k * (k + 1), rows.weights) @ _outcomes(k)
            ).reshape(-1, 4, k)
        missed = rows.truth != rows.predicted
        by_truth = buckets.cells(rows.truth + missed * k, 2 * k, rows.weights)
        tp, fn = by_truth[:, :k], by_truth[:, k:]
        alarms = (rows.predicted.astype(np.intp) + 1) * missed
        fp = buckets.cells(alarms, k + 1, rows.weights)[:, 1:]
        total = (tp + fn).sum(axis=1, keepdims=True)
        tn = total - (tp + fn) - fp
        # What subtraction leaves of nothing must be nothing, or 0/0 would get a value.
        tn[tn < 1e-14 * total] = 0
        return np.stack([tp, fp, fn, tn], axis=1)

    def pseudo_scale(self, rows: Classified) -> Floats:
        return rows.relative_weights(rows.truth, len(self.frame.names))[[0, 1, 0, 1]]


@cache
def _outcomes(k: int) -> Floats:
    """What each cell of the matrix is to each class: (cells, TP FP FN TN by class)."""
    is_gold, is_called = np.eye(k, dtype=bool)[:, None, :], np.eye(k + 1, k, -1, dtype=bool)
    outcomes = [
        is_gold & is_called,
        ~is_gold & is_called,
        is_gold & ~is_called,
        ~is_gold & ~is_called,
    ]
    return np.stack(outcomes, axis=2).reshape(k * (k + 1), 4 * k).astype(np.float64)


def pair_codes(rows: Classified) -> Ints:
    """Each row's cell in a matrix of gold classes by (no answer, then predicted classes)."""
    assert rows.predicted is not None
    k = len(rows.classes)
    codes: Ints = np.multiply(rows.truth, k + 1, dtype=np.int8 if k <= 10 else np.int32)
    codes += rows.predicted
    codes += 1
    return codes

"""A classifier's likely gold, from scores that are calibrated on labelled rows.

It is confidence-based performance estimation, as in NannyML's CBPE.
"""

from dataclasses import replace

import numpy as np
import scipy

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.classification.rows import Classified

_LIKELIEST = 3
"""Of many classes, so many are tried for each row."""


def expected(reference: Classified, rows: Classified) -> tuple[Classified, Ints] | None:
    """The rows under each likely class, weighted by its chance, and the origin of each."""
    if rows.classes != reference.classes or rows.costs is not None:
        return None
    if reference.two_classes and reference.score is not None and rows.score is not None:
        assert rows.positive is not None
        positive = _calibrated(reference.score, reference.is_positive, reference, rows.score)
        negative = np.bincount(reference.truth[~reference.is_positive]).argmax()
        classes = np.tile([rows.positive, negative], (len(rows), 1))
        chances = np.column_stack([positive, 1 - positive])
    elif reference.class_scores is not None and rows.class_scores is not None:
        classes, chances = _of_many(reference, reference.class_scores, rows.class_scores)
    else:
        return None
    origins = np.repeat(np.arange(len(rows)), classes.shape[1])
    weights = (chances * weights_or_ones(rows)[:, None]).ravel()
    return replace(rows.take(origins), truth=classes.ravel(), weights=weights), origins


def _of_many(reference: Classified, known: Floats, scores: Floats) -> tuple[Ints, Floats]:
    """The top class has its calibrated chance, and the next ones share the rest by their scores."""
    right = known.argmax(axis=1) == reference.truth
    top = _calibrated(known.max(axis=1), right, reference, scores.max(axis=1))[:, None]
    classes = np.argsort(-scores, axis=1)[:, :_LIKELIEST]
    others = np.take_along_axis(scores, classes[:, 1:], axis=1).clip(1e-12)
    return classes, np.hstack([top, (1 - top) * others / others.sum(axis=1, keepdims=True)])


def _calibrated(known: Floats, outcomes: Bools, reference: Classified, scores: Floats) -> Floats:
    """The chance of the outcome at these scores, by isotonic regression on the known ones."""
    levels, place = np.unique(known, return_inverse=True)
    weights = np.bincount(place, weights_or_ones(reference))
    shares = np.bincount(place, outcomes * weights_or_ones(reference)) / weights
    return np.interp(scores, levels, scipy.optimize.isotonic_regression(shares, weights=weights).x)

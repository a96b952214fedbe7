"""Ranking within folds, since each fold's scores come from a model of its own.

Leaving out a site with many positives lowers that model's scores, so pooled scores rank the
sites backwards (Parker et al. 2007). A score's placement among the negatives of its own fold
has no such lean, and pooled placements give the adjusted ROC curve (Janes and Pepe 2009).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from goldbench.core.arrays import Bools, Floats, Ints, effective_count
from goldbench.core.metric import Form, Metric
from goldbench.core.rows import Rows
from goldbench.inference.tests.dependence import centred_ranks, within
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.classification.rows import CLASS_SCORES, Classified
from goldbench.tasks.classification.steps import Steps
from goldbench.tasks.fold_scale import FoldScale

_ALPHA = 0.01
_MOST_FOLDS = 20
"""With more, the models share nearly all their training rows, and the lean is slight."""
_GROUPS_PER_FOLD = 3
_CLASSES_TESTED = 3
_TIE_BREAK = 1e-9
_CURVES = ("roc", "roc_hull", "precision_recall", "gain", "lift")


def fold_scale(
    systems: Sequence[Classified], folds: Sequence[Ints], first_pass: int, groups: Ints | None
) -> FoldScale | None:
    """None where the folds are alike, or where most of them hold one class and so rank nothing."""
    scored = [rows for rows in systems if rows.score is not None or rows.class_scores is not None]
    if not scored or first_pass < 2:
        return None
    weights, truth = weights_or_ones(scored[0]), scored[0].truth
    if effective_count(np.array([weights[own].sum() for own in folds[:first_pass]])) > _MOST_FOLDS:
        return None
    if not _differ(scored, folds[:first_pass], groups):
        return None
    side = truth if scored[0].positive is None else scored[0].is_positive.astype(np.intp)
    unit_weights = np.array([np.bincount(side[own], weights[own], side.max() + 1) for own in folds])
    sizes, pairs = unit_weights.sum(axis=1), _pairs(np.asarray(unit_weights, np.float64))
    if 2 * sizes[pairs > 0].sum() < sizes.sum():
        return None
    # An AUC's variance goes as rows over pairs, and pairs across folds are given up.
    ratio = (pairs @ sizes) / pairs.sum() ** 2 * _pairs(unit_weights.sum(axis=0)) / sizes.sum()
    return FoldScale(
        ranks=_ranks,
        curves=_CURVES,
        rescale=partial(_rescaled, folds),
        weights=pairs,
        widening=math.sqrt(max(ratio, 1)),
    )


def _ranks(metric: Metric) -> bool:
    over_classes = metric.needs == CLASS_SCORES and metric.form is Form.PSEUDO_VALUES
    return metric.form is Steps or over_classes


def _pairs(unit_weights: Floats) -> Floats:
    """Of rows that differ in class."""
    return np.asarray(
        (unit_weights * (unit_weights.sum(axis=-1, keepdims=True) - unit_weights)).sum(axis=-1) / 2
    )


def _differ(systems: Sequence[Classified], folds: Sequence[Ints], groups: Ints | None) -> bool:
    """In their mix of classes, or in a system's scores for rows of one class (Kruskal-Wallis)."""
    items = np.concatenate(folds)
    fold = np.repeat(np.arange(len(folds)), [len(own) for own in folds])
    truth, unit = systems[0].truth[items].astype(np.int64), np.arange(len(items))
    if groups is None and _stratified(fold, truth):
        return False
    # Groups that were dealt into folds differ by themselves, so each counts once in each class.
    if groups is not None and len(np.unique(groups[items])) >= _GROUPS_PER_FOLD * len(folds):
        unit = (groups[items].astype(np.int64) * len(folds) + fold) * (truth.max() + 1) + truth
    _, first, unit = np.unique(unit, return_index=True, return_inverse=True)
    fold, truth = fold[first], truth[first]
    commonest = np.argsort(-np.bincount(truth))[:_CLASSES_TESTED]
    series = [(truth == code) - np.mean(truth == code) for code in commonest]
    for scores in _columns(systems, commonest):
        means = np.bincount(unit, scores[items]) / np.bincount(unit)
        series.append(within(centred_ranks(means), truth))
    between = [
        (np.bincount(fold, one) ** 2 / np.bincount(fold)).sum() / one.var()
        for one in series
        if one.var() > 1e-12
    ]
    return bool(
        between and scipy.special.chdtrc(len(folds) - 1, max(between)) < _ALPHA / len(between)
    )


def _stratified(fold: Ints, truth: Ints) -> bool:
    """Each class was dealt evenly, so the folds are alike by design."""
    classes = int(truth.max()) + 1
    counts = np.bincount(fold * classes + truth, minlength=(fold.max() + 1) * classes)
    return bool(np.ptp(counts.reshape(-1, classes), axis=0).max() <= 1)


def _columns(systems: Sequence[Classified], classes: Ints) -> Iterator[Floats]:
    for rows in systems:
        if rows.score is not None:
            yield rows.score
        elif rows.class_scores is not None:
            yield from (rows.class_scores[:, code] for code in classes)


def _rescaled(folds: Sequence[Ints], rows: Rows) -> Classified:
    assert isinstance(rows, Classified)
    place = partial(_placements, folds, weights_or_ones(rows))
    score, matrix = rows.score, rows.class_scores
    if score is not None:
        score = place(score, ~rows.is_positive)
    if matrix is not None:
        matrix = np.column_stack([place(own, rows.truth != at) for at, own in enumerate(matrix.T)])
    return replace(rows, score=score, class_scores=matrix)


def _placements(folds: Sequence[Ints], weights: Floats, scores: Floats, negative: Bools) -> Floats:
    """The share of its fold's negatives that each score beats, a tie counting one half."""
    placed = np.empty(len(scores))
    for own in folds:
        level = np.unique(scores[own], return_inverse=True)[1]
        # Rows between the same two negatives keep their order.
        placed[own] = _TIE_BREAK * _share_below(np.bincount(level))[level]
        if negative[own].any():
            placed[own] += _share_below(np.bincount(level, weights[own] * negative[own]))[level]
        else:
            others = np.sort(scores[negative])
            ends = sum(np.searchsorted(others, scores[own], side) for side in ("left", "right"))
            placed[own] += ends / max(2 * len(others), 1)
    return placed / (1 + _TIE_BREAK)


def _share_below(histogram: Floats | Ints) -> Floats:
    totals = np.cumsum(histogram)
    return np.asarray((totals - histogram / 2) / totals[-1])

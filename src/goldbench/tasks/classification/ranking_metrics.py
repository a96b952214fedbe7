"""Metrics of how well a score puts positives above negatives."""

from functools import partial

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.metric import HIGH, Parameter, Textbook
from goldbench.inference.intervals.dirichlet import DirichletMaximum
from goldbench.inference.intervals.wilson import WilsonJackknife
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.classification.rows import CATALOGUE, SCORES, Classified
from goldbench.tasks.classification.steps import Steps, precision_of

_ranking = partial(
    CATALOGUE.metric,
    Steps,
    best=HIGH,
    range=(0, 1),
    needs=SCORES,
    undefined="the gold does not hold both positives and negatives",
)
_SHARE = Parameter("X", 1e-9, 1, example="0.1")
_SLACK = 1e-12
"""So that 3 of 30 counts as at most 0.1, whichever way the division rounds."""


def _pair_trials(rows: Classified) -> float:
    """Effective number of trials of an AUC, from its variance (Hanley and McNeil 1982)."""
    return 3 / (1 / rows.ranked.positives.effective + 1 / rows.ranked.negatives.effective)


def _placements(rows: Classified) -> tuple[Floats, Floats]:
    assert rows.score is not None

    def share_below(own: Floats, others: Floats) -> Floats:
        below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        return below / (2 * len(others))

    return (
        share_below(rows.score[rows.is_positive], rows.ranked.negatives.scores),
        1 - share_below(rows.score[~rows.is_positive], rows.ranked.positives.scores),
    )


def _influences(rows: Classified) -> Floats:
    """DeLong's components of the AUC, weighted and centred."""
    assert rows.score is not None
    weights, positive = weights_or_ones(rows), rows.is_positive
    place = np.unique(rows.score, return_inverse=True)[1]
    influences = np.empty(len(rows))
    for sign, own in ((1, positive), (-1, ~positive)):
        others = np.bincount(place, weights * ~own) / weights[~own].sum()
        below, share = (
            (np.cumsum(others) - others / 2)[place[own]],
            weights[own] / weights[own].sum(),
        )
        influences[own] = sign * share * (below - share @ below) / np.sqrt(1 - share).clip(0.5)
    return influences


_PAIRWISE = WilsonJackknife(trials=_pair_trials)


@_ranking(interval=_PAIRWISE, textbook=Textbook(placements=_placements), row_influences=_influences)
def roc_auc(s: Steps) -> Floats:
    """Chance that a positive scores above a negative, a tie counting one half."""
    out_of_order = s.over_positives(lambda tp, fp, fp_above: fp + fp_above) / 2
    return 1 - ratio(out_of_order, s.positives * s.negatives)


@_ranking(interval=_PAIRWISE)
def roc_auc_strict(s: Steps) -> Floats:
    """Share of positive-negative pairs in which the positive scores strictly higher."""
    return 1 - ratio(s.over_positives(lambda tp, fp, _: fp), s.positives * s.negatives)


@_ranking(interval=_PAIRWISE, range=(-1, 1), row_influences=lambda rows: 2 * _influences(rows))
def gini(s: Steps) -> Floats:
    """ROC AUC rescaled so that chance is 0: 2 AUC - 1."""
    return 2 * roc_auc(s) - 1


@_ranking(
    interval=WilsonJackknife(trials=lambda rows: rows.ranked.positives.effective),
    inflated_on_few=True,
    undefined="the gold has no positives",
)
def average_precision(s: Steps) -> Floats:
    """Precision at each positive, averaged: the step sum under the precision-recall curve."""
    return ratio(s.over_positives(lambda tp, fp, _: precision_of(tp, fp)), s.positives)


def _within_fpr(s: Steps, limit: float) -> Floats:
    return np.where(s.fpr > limit + _SLACK, 0.0, s.tpr + 0 * s.fpr)


@_ranking(parameter=Parameter("X", 0, 1, example="0.1"), focus=_within_fpr)
def tpr_at_fpr(s: Steps, limit: float) -> Floats:
    """Highest recall of any threshold whose false-positive rate is at most X."""
    return np.asarray(_within_fpr(s, limit).max(axis=-1))


@_ranking(parameter=_SHARE, focus=_within_fpr)
def partial_auc(s: Steps, limit: float) -> Floats:
    """Area under the ROC curve up to a false-positive rate of X. At best it is X."""
    start = ratio(s.fp_above, s.negatives[..., None])
    room, left = np.maximum(limit - start, 0), np.maximum(limit - s.fpr, 0)
    # Tied scores climb diagonally, and only part of the climb may come before the limit.
    inside = np.where(s.fpr > start, ratio(room - left, s.fpr - start), 1.0)
    return ratio(np.vecdot(s.hits(), inside * (room + left) / 2), s.positives)


@_ranking(parameter=_SHARE, focus=_within_fpr, range=(-np.inf, 1))
def partial_auc_standardized(s: Steps, limit: float) -> Floats:
    """`partial_auc` rescaled so that chance is 0.5 and the best is 1 (McClish)."""
    chance = limit**2 / 2
    return (1 + (partial_auc(s, limit) - chance) / (limit - chance)) / 2


def _separation(s: Steps) -> Floats:
    before = ratio(s.fp_above, s.negatives[..., None]) - ratio(
        s.tp - s.hits(), s.positives[..., None]
    )
    return np.maximum(s.tpr - s.fpr, before)


@_ranking(interval=DirichletMaximum(), focus=_separation)
def ks(s: Steps) -> Floats:
    """Largest gap between the two classes' score distributions (Kolmogorov-Smirnov)."""
    return np.asarray(_separation(s).max(axis=-1))


def _within_top(s: Steps, share: float) -> Floats:
    rows = (s.positives + s.negatives)[..., None]
    return s.tpr * (s.tp + s.fp <= (share + _SLACK) * rows)


@_ranking(parameter=_SHARE, focus=_within_top, undefined="the gold has no positives")
def gain(s: Steps, share: float) -> Floats:
    """Share of positives found in the top-scored share X of rows. A tie is never split."""
    return np.asarray(_within_top(s, share).max(axis=-1))


@_ranking(
    parameter=_SHARE, focus=_within_top, range=(0, np.inf), undefined="the gold has no positives"
)
def lift(s: Steps, share: float) -> Floats:
    """How many times more positives the top share X holds than chance would: gain / X."""
    return gain(s, share) / share


def _with_recall(s: Steps, least: float) -> Floats:
    return np.where(s.tpr < least - _SLACK, 0.0, s.precision + 0 * s.tpr)


@_ranking(parameter=_SHARE, focus=_with_recall, undefined="the gold has no positives")
def precision_at_recall(s: Steps, least: float) -> Floats:
    """Highest precision of any threshold whose recall is at least X."""
    return np.asarray(_with_recall(s, least).max(axis=-1))


def _with_precision(s: Steps, least: float) -> Floats:
    return s.tpr * (s.precision >= least - _SLACK)


@_ranking(parameter=_SHARE, focus=_with_precision, undefined="the gold has no positives")
def recall_at_precision(s: Steps, least: float) -> Floats:
    """Highest recall of any threshold whose precision is at least X, or 0 if none is."""
    return np.asarray(_with_precision(s, least).max(axis=-1))

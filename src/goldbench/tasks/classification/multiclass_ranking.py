"""ROC AUC and average precision over many classes.

A tally of every class's steps would grow as classes times steps times buckets. Each metric
instead gives every row's influence on it, which costs one sort of each class's own rows.
"""

from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np

from goldbench.core.arrays import Floats, effective_count, split_by
from goldbench.core.metric import HIGH, Form, Metric
from goldbench.core.parallel import in_threads
from goldbench.inference.assumptions import Violation
from goldbench.inference.intervals.wilson import WilsonJackknife
from goldbench.inference.resampling.samples import TallySample
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.classification.rows import CATALOGUE, CLASS_SCORES, Classified
from goldbench.tasks.one_vs_rest import OneVsRest, share_below
from goldbench.tasks.rare_classes import rare_classes

_ROWS_PER_THREAD = 20_000


def _each_class(rows: Classified) -> Iterator[tuple[int, OneVsRest]]:
    members = split_by(rows.truth)

    def ranking(label: int) -> tuple[int, OneVsRest]:
        assert rows.class_scores is not None
        return label, OneVsRest.of(rows.class_scores[:, label], members[label])

    present = [label for label, own in enumerate(members) if len(own)]
    return in_threads(ranking, present, most=1 + len(rows) // _ROWS_PER_THREAD)


def _class_shares(rows: Classified) -> tuple[Floats, Floats]:
    """Each row's share of the weight, and each class's."""
    weights = weights_or_ones(rows)
    weights = weights / weights.sum()
    return weights, np.bincount(rows.truth, weights).astype(np.float64)


def _one_vs_rest(rows: Classified, *, by_share: bool) -> Floats:
    weights, shares = _class_shares(rows)
    present = np.count_nonzero(shares)
    if present < 2:
        return np.full(len(rows), np.nan)
    pseudo = np.zeros(len(rows))
    for label, ranking in _each_class(rows):
        auc, slopes = ranking.roc_auc(weights)
        if by_share:
            # A member also adds to its own class's part in the average.
            pseudo += shares[label] * slopes
            pseudo[ranking.members] += auc
        else:
            pseudo += (auc + slopes) / present
    return pseudo


def _member_trials(rows: Classified) -> float:
    """Effective number of trials (Kish 1965) of an average over classes of equal weight."""
    weights, shares = _class_shares(rows)
    return effective_count(weights / shares[rows.truth])


def _pair_trials(rows: Classified) -> float:
    """As for two classes, a member is worth about three trials where the others are many."""
    return 3 * _member_trials(rows) * (1 - 1 / len(rows.classes))


def _rare_in_gold(sample: TallySample) -> Violation | None:
    rows, groups = cast(Classified, sample.rows), sample.units.groups
    if groups is None:
        return rare_classes(np.bincount(rows.truth))
    classes = len(rows.classes)
    cells = np.unique(groups.astype(np.int64) * classes + rows.truth)
    return rare_classes(np.bincount(cells % classes))


_many = partial(
    CATALOGUE.metric,
    Form.PSEUDO_VALUES,
    best=HIGH,
    range=(0, 1),
    needs=CLASS_SCORES,
    interval=WilsonJackknife(trials=_pair_trials, check=_rare_in_gold),
    class_average=True,
    undefined="the gold holds only one class",
)


@_many()
def roc_auc_ovr(rows: Classified) -> Floats:
    """ROC AUC of each gold class against the rest, averaged with equal weights."""
    return _one_vs_rest(rows, by_share=False)


@_many(interval=WilsonJackknife(trials=_pair_trials))
def roc_auc_ovr_weighted(rows: Classified) -> Floats:
    """ROC AUC of each gold class against the rest, averaged by its share of the gold."""
    return _one_vs_rest(rows, by_share=True)


@_many()
def roc_auc_ovo(rows: Classified) -> Floats:
    """ROC AUC of each pair of gold classes, averaged (Hand and Till). Blind to the class mix."""
    weights, shares = _class_shares(rows)
    present = np.count_nonzero(shares)
    if present < 2:
        return np.full(len(rows), np.nan)
    # With every class given the same weight, the rest stands for the mean over rival classes.
    within = weights / shares[rows.truth]
    placements = np.zeros(len(rows))
    for _, ranking in _each_class(rows):
        own, rest = ranking.histograms(within)
        terms = ((1 - share_below(own)) / (present - 1))[ranking.cell]
        terms[ranking.members] = share_below(rest)[ranking.cell[ranking.members]]
        placements += terms / present
    means = np.bincount(rows.truth, within * placements)
    # Each pair of rows was counted from both of its ends.
    return np.asarray(means.sum() / 2 + (placements - means[rows.truth]) / shares[rows.truth])


@_many(
    inflated_on_few=True,
    interval=WilsonJackknife(trials=_member_trials, check=_rare_in_gold),
    undefined=Metric.undefined,
)
def average_precision_macro(rows: Classified) -> Floats:
    """Average precision of each gold class against the rest, averaged with equal weights."""
    weights, shares = _class_shares(rows)
    pseudo = np.zeros(len(rows))
    for _, ranking in _each_class(rows):
        average, slopes = ranking.average_precision(weights)
        pseudo += average + slopes
    return pseudo / np.count_nonzero(shares)

"""ROC AUC and average precision over many labels, as each row's influence on them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import cast

import numpy as np

from goldbench.core.arrays import Bools, Floats, effective_count
from goldbench.core.errors import listed
from goldbench.core.findings import FindingType
from goldbench.core.metric import HIGH, Form, Metric
from goldbench.core.result import Finding
from goldbench.inference.assumptions import Violation
from goldbench.inference.intervals.wilson import WilsonJackknife
from goldbench.inference.resampling.means import Mean
from goldbench.inference.resampling.samples import TallySample
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.multilabel.metrics import CATALOGUE, SCORES, Labelled
from goldbench.tasks.one_vs_rest import OneVsRest
from goldbench.tasks.rare_classes import rare_classes

LABEL_NOT_RANKED = FindingType(
    "label-not-ranked",
    "warning",
    "A label that no row has, or that every row has, is left out of a macro AUC or precision.",
)

Statistic = Callable[[OneVsRest, Floats], tuple[float, Floats]]


def _measured(rows: Labelled) -> Bools:
    return np.ones_like(rows.truth) if rows.unmeasured is None else ~rows.unmeasured


def _rankable(rows: Labelled) -> Bools:
    """The labels that some rows have and others lack."""
    return np.asarray(rows.truth.any(axis=0) & (_measured(rows) & ~rows.truth).any(axis=0))


def _pseudo_values(rows: Labelled, labels: slice, statistic: Statistic) -> Floats:
    """A statistic of the measured cells of these labels, plus each row's influence on it."""
    assert rows.scores is not None
    weights = weights_or_ones(rows)
    measured = (
        np.ones_like(rows.truth[:, labels])
        if rows.unmeasured is None
        else ~rows.unmeasured[:, labels]
    )
    row, truth = np.nonzero(measured)[0], rows.truth[:, labels][measured]
    if truth.all() or not truth.any():
        return np.full(len(rows), np.nan)
    ranking = OneVsRest.of(rows.scores[:, labels][measured], np.flatnonzero(truth))
    value, slopes = statistic(ranking, weights[row] / weights.sum())
    return np.asarray(value + np.bincount(row, slopes, len(rows)))


def _macro(rows: Labelled, statistic: Statistic) -> Floats:
    labels = np.flatnonzero(_rankable(rows))
    each = (_pseudo_values(rows, slice(at, at + 1), statistic) for at in labels)
    return sum(each, np.zeros(len(rows))) / len(labels)


def _macro_trials(rows: Labelled) -> float:
    """Effective number of trials (Kish 1965) among the positives, with labels of equal weight."""
    positives = rows.truth[:, _rankable(rows)] * weights_or_ones(rows)[:, None]
    return effective_count((positives / positives.sum(axis=0)).sum(axis=1))


def _micro_trials(rows: Labelled) -> float:
    return effective_count(rows.truth.sum(axis=1) * weights_or_ones(rows))


def _overstated(rows: Labelled, total: Mean) -> float:
    """Each positive counts itself in its own precision, which flatters a label that has few."""
    return float((1 - total.mean) * np.mean(1 / rows.truth.sum(axis=0)[_rankable(rows)]))


def _rare_in_gold(sample: TallySample) -> Violation | None:
    return rare_classes(cast(Labelled, sample.rows).truth.sum(axis=0))


_ranking = partial(
    CATALOGUE.metric,
    Form.PSEUDO_VALUES,
    best=HIGH,
    range=(0, 1),
    needs=SCORES,
    interval=WilsonJackknife(trials=_micro_trials),
    undefined="no label is on some rows of the gold and off others",
)
_macro_ranking = partial(
    _ranking,
    class_average=True,
    interval=WilsonJackknife(trials=_macro_trials, check=_rare_in_gold),
)


@_macro_ranking()
def roc_auc_macro(rows: Labelled) -> Floats:
    """ROC AUC of each label, averaged with equal weights."""
    return _macro(rows, OneVsRest.roc_auc)


@_ranking()
def roc_auc_micro(rows: Labelled) -> Floats:
    """ROC AUC of all (row, label) cells together."""
    return _pseudo_values(rows, slice(None), OneVsRest.roc_auc)


@_macro_ranking(
    inflated_on_few=True,
    interval=WilsonJackknife(trials=_macro_trials, overstated=_overstated, check=_rare_in_gold),
)
def average_precision_macro(rows: Labelled) -> Floats:
    """Average precision of each label, averaged with equal weights."""
    return _macro(rows, OneVsRest.average_precision)


@_ranking(inflated_on_few=True)
def average_precision_micro(rows: Labelled) -> Floats:
    """Average precision of all (row, label) cells together."""
    return _pseudo_values(rows, slice(None), OneVsRest.average_precision)


def labels_not_ranked(rows: Labelled, metrics: Sequence[Metric]) -> Iterator[Finding]:
    """Warns of the labels that these metrics' macro averages leave out."""
    names = [one.name for one in metrics if one.needs == SCORES and one.class_average]
    if names and (left := np.array(rows.classes.names)[~_rankable(rows)].tolist()):
        yield LABEL_NOT_RANKED.doubt(
            f"The gold is the same on every row for {listed(left)}, so there is nothing to rank. "
            "The macro average is over the other labels.",
            evidence={"labels": left},
            note=f"{listed(left)} left out of the average",
            estimates=[(None, name) for name in names],
        )

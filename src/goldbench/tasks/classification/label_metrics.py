"""Metrics of predicted labels."""

from functools import partial

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.metric import HIGH, LOW, Textbook
from goldbench.inference.intervals.dirichlet import Dirichlet
from goldbench.tasks.catalogue import declared
from goldbench.tasks.classification.label_tally import LabelConfusion
from goldbench.tasks.classification.rows import CATALOGUE, Classified
from goldbench.tasks.confusion import EVEN_AVERAGE, Confusion, averages, class_sum, mean_over
from goldbench.tasks.rates import add_rates, recall

_overall = partial(CATALOGUE.metric, LabelConfusion, best=HIGH, range=(0, 1))
_per_class = partial(_overall, per_class=True, interval=Dirichlet(pseudo_observations=None))
_NO_NEGATIVES = "the gold has no negatives"


def _right(rows: Classified) -> Floats:
    return np.asarray(rows.truth == rows.predicted, dtype=np.float64)


@_overall(
    interval=Dirichlet(pseudo_observations=1),
    textbook=Textbook(
        outcomes=_right, proportion=lambda c: (class_sum(c.tp), class_sum(c.support))
    ),
)
def accuracy(c: Confusion) -> Floats:
    """Share of rows whose prediction is right."""
    return ratio(class_sum(c.tp), class_sum(c.support))


@_overall(
    best=LOW,
    interval=Dirichlet(pseudo_observations=1),
    textbook=Textbook(
        outcomes=lambda rows: 1 - _right(rows),
        proportion=lambda c: (class_sum(c.fn), class_sum(c.support)),
    ),
)
def error_rate(c: Confusion) -> Floats:
    """Share of rows whose prediction is wrong."""
    return ratio(class_sum(c.fn), class_sum(c.support))


@_overall(interval=EVEN_AVERAGE, class_average=True)
def balanced_accuracy(c: Confusion) -> Floats:
    """Recall of each gold class, averaged with equal weights."""
    return mean_over(recall(c), c.support > 0)


@_overall(best=LOW, interval=EVEN_AVERAGE, class_average=True)
def balanced_error(c: Confusion) -> Floats:
    """Miss rate of each gold class, averaged with equal weights: 1 - `balanced_accuracy`."""
    return mean_over(fnr(c), c.support > 0)


def _covariance(c: Confusion) -> Floats:
    return class_sum(c.tp * c.tn - c.fp * c.fn)


@_overall(range=(-1, 1), undefined="the gold or the predictions hold only one class")
def mcc(c: Confusion) -> Floats:
    """Correlation between predictions and gold (Matthews). Chance is 0."""
    gold = class_sum(c.support * (c.fp + c.tn))
    # Rows with no answer are a predicted class of their own. The bound keeps rounding out.
    answered, blank = class_sum(c.tp + c.fp), class_sum(c.fn - c.fp)
    predicted = class_sum((c.tp + c.fp) * (c.fn + c.tn))
    predicted += answered * blank * (blank > 1e-12 * answered)
    return ratio(_covariance(c), np.sqrt(gold * predicted))


@_overall(range=(-1, 1), undefined="gold and predictions all name the same one class")
def kappa(c: Confusion) -> Floats:
    """Agreement beyond chance, as a share of what is possible (Cohen)."""
    return ratio(_covariance(c), class_sum(c.support * (c.fn + c.tn)))


add_rates(CATALOGUE, LabelConfusion)


@_per_class(undefined=_NO_NEGATIVES, textbook=Textbook(proportion=lambda c: (c.tn, c.tn + c.fp)))
def specificity(c: Confusion) -> Floats:
    """Share of negatives that are left alone: TN / (TN + FP)."""
    return ratio(c.tn, c.tn + c.fp)


@_per_class(
    undefined="nothing was predicted negative",
    textbook=Textbook(proportion=lambda c: (c.tn, c.tn + c.fn)),
)
def npv(c: Confusion) -> Floats:
    """Share of predicted negatives that are negative: TN / (TN + FN)."""
    return ratio(c.tn, c.tn + c.fn)


@_per_class(
    best=LOW, undefined=_NO_NEGATIVES, textbook=Textbook(proportion=lambda c: (c.fp, c.tn + c.fp))
)
def fpr(c: Confusion) -> Floats:
    """Share of negatives that raise a false alarm: FP / (FP + TN)."""
    return ratio(c.fp, c.fp + c.tn)


@_per_class(
    best=LOW,
    undefined="the gold has no positives",
    textbook=Textbook(proportion=lambda c: (c.fn, c.support)),
)
def fnr(c: Confusion) -> Floats:
    """Share of positives that are missed: FN / (FN + TP)."""
    return ratio(c.fn, c.support)


@_per_class(
    best="neither", textbook=Textbook(proportion=lambda c: (c.tp + c.fp, c.support + c.fp + c.tn))
)
def selection_rate(c: Confusion) -> Floats:
    """Share of rows that are called positive, rightly or not."""
    return ratio(c.tp + c.fp, c.support + c.fp + c.tn)


@_per_class(range=(-1, 1), undefined="the gold does not hold both positives and negatives")
def youden(c: Confusion) -> Floats:
    """Recall + specificity - 1 (Youden's J). Chance is 0."""
    return recall(c) - fpr(c)


@_per_class(range=(0, np.inf), undefined="there is no false positive, or only one gold class")
def lr_positive(c: Confusion) -> Floats:
    """How much a positive prediction multiplies the odds: recall / `fpr`."""
    return ratio(recall(c), fpr(c))


@_per_class(
    best=LOW, range=(0, np.inf), undefined="there is no true negative, or only one gold class"
)
def lr_negative(c: Confusion) -> Floats:
    """How much a negative prediction multiplies the odds: `fnr` / specificity."""
    return ratio(fnr(c), specificity(c))


def error(c: Confusion) -> Floats:
    """The error rate of each class against the rest."""
    return ratio(c.fp + c.fn, c.support + c.fp + c.tn)


for _rate in (
    *(m for m in CATALOGUE if m.function in (specificity, npv, fpr, fnr, youden)),
    declared(error, LabelConfusion, best=LOW, range=(0, 1)),
):
    for _average in averages(_rate):
        CATALOGUE.add(_average)

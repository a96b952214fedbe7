"""Rates of finding things, shared by every task that counts hits, false alarms and misses."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from goldbench.core.arrays import Bools, Floats, ratio
from goldbench.core.errors import listed
from goldbench.core.findings import FindingType
from goldbench.core.metric import HIGH, Metric, Parameter, Textbook
from goldbench.core.result import Finding
from goldbench.inference.intervals.dirichlet import Dirichlet
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.confusion import Confusion, averages

CLASS_NEVER_PREDICTED = FindingType(
    "class-never-predicted",
    "warning",
    "A system never predicts a class, so its precision is undefined.",
)

CLASS_NOT_IN_GOLD = FindingType(
    "class-not-in-gold",
    "warning",
    "A system predicts, or is judged on, a class that the gold lacks.",
)

_RATES = Catalogue()
_rate = partial(
    _RATES.metric,
    Confusion,
    best=HIGH,
    range=(0, 1),
    per_class=True,
    interval=Dirichlet(pseudo_observations=None),
)

_ABSENT = "the class is neither in the gold nor predicted"


@_rate(
    undefined="nothing was predicted positive",
    textbook=Textbook(proportion=lambda c: (c.tp, c.tp + c.fp)),
)
def precision(c: Confusion) -> Floats:
    """Share of predicted positives that are positive: TP / (TP + FP)."""
    return ratio(c.tp, c.tp + c.fp)


@_rate(
    undefined="the gold has no positives", textbook=Textbook(proportion=lambda c: (c.tp, c.support))
)
def recall(c: Confusion) -> Floats:
    """Share of positives that are found, also called sensitivity: TP / (TP + FN)."""
    return ratio(c.tp, c.support)


@_rate(undefined=_ABSENT)
def f1(c: Confusion) -> Floats:
    """Harmonic mean of precision and recall: 2 TP / (2 TP + FP + FN)."""
    return ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn)


@_rate(undefined=_ABSENT, parameter=Parameter("B", 0, 1e6, example="2"))
def f_beta(c: Confusion, beta: float) -> Floats:
    """Like F1, with recall counting B times as much as precision."""
    return ratio((1 + beta**2) * c.tp, (1 + beta**2) * c.tp + c.fp + beta**2 * c.fn)


@_rate(undefined=_ABSENT, textbook=Textbook(proportion=lambda c: (c.tp, c.support + c.fp)))
def jaccard(c: Confusion) -> Floats:
    """Intersection over union (IoU) of predicted and gold positives: TP / (TP + FP + FN)."""
    return ratio(c.tp, c.support + c.fp)


def add_rates(catalogue: Catalogue, form: type[Confusion], only: Container[str] = ()) -> None:
    """Gives a task these rates, or `only` some, on its own tally, per class and averaged."""
    for rate in (rate for rate in _RATES if not only or rate.name in only):
        own = replace(rate, form=form)
        for metric in (own, *averages(own)):
            catalogue.add(metric)


def undefined_classes(system: str, c: Confusion, metrics: Sequence[Metric]) -> list[Finding]:
    """Names the classes of which a rate is undefined, and says what averages do with them."""
    counted = c.on_gold_classes.present
    findings = []
    for kind, count, what, rate in (
        (CLASS_NEVER_PREDICTED, c.tp + c.fp, "never predicts", "Precision"),
        (CLASS_NOT_IN_GOLD, c.support, "is judged on a gold that has no", "Recall"),
    ):
        if names := _names(c, counted & (count == 0)):
            message = (
                f"{system} {what} {listed(names)}. {rate} is undefined there, "
                "and counts 0 in averages over classes."
            )
            findings.append(kind(message, evidence={"classes": names[:100]}))
    if unknown := _names(c, c.present & ~counted):
        findings.append(_unknown_classes(system, unknown, c, metrics))
    return findings


def _names(c: Confusion, chosen: Bools) -> list[str]:
    return [c.frame.names[i] for i in np.flatnonzero(chosen)]


def _unknown_classes(
    system: str, names: list[str], c: Confusion, metrics: Sequence[Metric]
) -> Finding:
    evidence = {"classes": names[:100]}
    message = f"{system} predicts {listed(names)}, which the gold lacks."
    moved = [one for one in metrics if one.class_average and one.in_comparisons]
    if not moved:
        message += " Such answers are wrong, and averages run over the gold's classes."
        return CLASS_NOT_IN_GOLD(message, evidence=evidence)
    with np.errstate(all="ignore"):
        now, other = (one.function(c) for one in (moved[0], moved[0].for_comparisons()))
    return CLASS_NOT_IN_GOLD.doubt(
        f"{message} Each such label is one more class in a macro average: {moved[0].name} is "
        f"{now:.4g}, and over the gold's classes, as comparisons take it, {other:.4g}.",
        evidence=evidence,
        note="the average includes predicted labels that the gold lacks",
        estimates=[(system, one.name) for one in moved],
    )

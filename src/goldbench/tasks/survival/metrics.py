"""Metrics of a risk: how well it puts early events first, and how near it is to what happened."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from goldbench.core.arrays import Bools, Floats
from goldbench.core.metric import HIGH, LOW, Form, Metric, Parameter
from goldbench.core.rows import Rows
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.inference.intervals.wilson import WilsonJackknife
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.survival.pairs import Concordance, Pairs, Ranks
from goldbench.tasks.survival.timeline import Timeline

CATALOGUE = Catalogue()
RISKS, PROBABILITIES = "risks", "probabilities"
_NO_PAIR = "no pair is comparable, since no row is known to outlast an event"


@dataclass(frozen=True, kw_only=True, eq=False)
class SurvivalData(Rows):
    """Right-censored durations and event indicators, with one system's risk scores."""

    duration: Floats
    event: Bools
    """False where the row was censored: it had no event for as long as it was followed."""
    risk: Floats

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(self.duration, self.event, weights_or_ones(self))

    @cached_property
    def ranks(self) -> Ranks:
        return Ranks.of(self.risk[self.timeline.order])

    @cached_property
    def harrell(self) -> Concordance:
        return Concordance(Pairs.of(self.timeline, power=0), self.ranks)

    def lacks(self, need: str) -> str | None:
        if need == PROBABILITIES:
            return (
                None
                if 0 <= self.risk.min() <= self.risk.max() <= 1
                else "the risks are not from 0 to 1"
            )
        if not self.event.any():
            return "there is no event: every row is censored"
        return None if self.harrell.pairs.total else _NO_PAIR


def _uno_pairs(rows: SurvivalData, before: float | None) -> Pairs:
    return Pairs.of(rows.timeline, power=2, before=np.inf if before is None else before)


def pairs_across(rows: SurvivalData, time: float | None) -> Pairs:
    """The case-control pairs of a time-dependent AUC, weighted for censoring (IPCW).

    Each is an event by `time` and a row that outlasts `time`.
    """
    return Pairs.of(rows.timeline, power=1, horizon=time)


_TIME = Parameter("T", 0, np.inf, example="365")
_concordance = partial(
    CATALOGUE.metric,
    Form.PSEUDO_VALUES,
    best=HIGH,
    range=(0, 1),
    needs=RISKS,
    interval=WilsonJackknife(trials=lambda rows: rows.harrell.pairs.trials()),
)


@_concordance(undefined=_NO_PAIR)
def c_index(rows: SurvivalData) -> Floats:
    """Share of comparable pairs in which the earlier event has the higher risk (Harrell's C)."""
    return rows.harrell.pseudo_values()


@_concordance(
    parameter=replace(_TIME, optional=True),
    undefined="the censoring weight is zero, since an event and a censoring share the last time "
    "(c_index_uno@T stops before T)",
)
def c_index_uno(rows: SurvivalData, before: float | None) -> Floats:
    """The C index, weighted for the pairs that censoring hid (Uno). With T, of events before T."""
    return Concordance(_uno_pairs(rows, before), rows.ranks).pseudo_values()


@_concordance(
    parameter=_TIME,
    undefined="T is outside the follow-up: there must be an event by then, and a row beyond it",
)
def auc_at(rows: SurvivalData, time: float) -> Floats:
    """ROC AUC of events by time T against rows that outlast T, weighted for censoring."""
    return Concordance(pairs_across(rows, time), rows.ranks).pseudo_values()


@CATALOGUE.metric(
    Form.PSEUDO_VALUES,
    best=LOW,
    range=(0, 1),
    needs=PROBABILITIES,
    parameter=_TIME,
    interval=BootstrapT(unseen_loss=lambda _: 0.7),
    undefined="T is outside the follow-up: there must be a row beyond it",
)
def brier(rows: SurvivalData, time: float) -> Floats:
    """Mean squared error of the risk of an event by time T, weighted for censoring (Graf)."""
    line = rows.timeline
    ended = int(np.searchsorted(line.duration, time, "right"))
    if ended == len(rows):
        return np.full(len(rows), np.nan)
    # An event is weighted as at its own time, and a row that outlasts T as at T.
    position = np.arange(len(rows))
    weighed_at = np.minimum(position + 1, ended)
    failed, known = position < ended, line.event | (position >= ended)
    errors = known * (failed - rows.risk[line.order]) ** 2
    losses = errors / np.append(1.0, line.still_followed)[weighed_at]
    slopes = -np.bincount(weighed_at, line.weights * losses, len(rows) + 1)[1:].astype(np.float64)
    values = np.empty(len(rows))
    values[line.order] = losses + line.through_censoring(slopes)
    return values


_PAIRS: dict[str, Callable[[SurvivalData, float | None], Pairs]] = {
    "c_index_uno": _uno_pairs,
    "auc_at": pairs_across,
}


def at_its_time(metric: Metric) -> Metric:
    """The metric with an interval that expects as many trials as its own pairs are worth."""
    name, _, text = metric.name.partition("@")
    if metric.needs != RISKS or name not in _PAIRS:
        return metric
    pairs, time = _PAIRS[name], float(text) if text else None
    if name == "c_index_uno" and text:
        metric = replace(metric, undefined=f"no event comes before T, or {metric.undefined}")
    return replace(metric, interval=WilsonJackknife(trials=lambda rows: pairs(rows, time).trials()))

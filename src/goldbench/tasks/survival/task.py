"""The task `survival`: how its inputs are prepared, and what it declares to the registry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import Gold, Inputs, Predictions, refuse
from goldbench.core.labels import label_name
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.roles import SCORE, TRUTH
from goldbench.inference.resampling.units import Units
from goldbench.tasks.base import Learning, Task, weights_of
from goldbench.tasks.chance import Answered
from goldbench.tasks.options import NA, POSITIVE
from goldbench.tasks.placeholders import refuse_placeholders
from goldbench.tasks.problem import Details, Problem, Sampling
from goldbench.tasks.survival.curve import auc_over_time
from goldbench.tasks.survival.events import EVENT, read_events
from goldbench.tasks.survival.findings import (
    events_at_the_end,
    false_ties,
    reversed_risk,
    risk_is_event,
)
from goldbench.tasks.survival.metrics import CATALOGUE, PROBABILITIES, SurvivalData, at_its_time

DURATION = replace(
    TRUTH,
    usual=(("truth",), ("duration", "survival_time", "time_to_event"), ("time", "y_true")),
    numeric=True,
)
RISK = replace(SCORE, usual=(("score",), ("risk", "risk_score", "y_score")))


@dataclass(frozen=True, kw_only=True, eq=False)
class Survival(Problem[SurvivalData]):
    def fit(self, metric: Metric) -> Metric:
        if metric.needs == PROBABILITIES and all(
            reasons := [rows.lacks(PROBABILITIES) for rows in self.systems.values()]
        ):
            raise InputError(
                f"{metric.name} cannot be measured: {reasons[0]}. Give each row's probability of "
                f"an event by that time in {keyword('score')}: 1 less its chance of survival."
            )
        return at_its_time(metric)

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        drawn = self.systems if options.intervals else {}
        curves = [auc_over_time(name, rows, units, options.level) for name, rows in drawn.items()]
        return Details([curve for own in curves for curve in own])

    def losses(self, rows: SurvivalData) -> Floats:
        return rows.harrell.discordant()

    def pairs(self, rows: SurvivalData) -> Answered:
        """Of the rows whose fate at the median time is known: an event by then, and a high risk."""
        middle = np.median(rows.duration)
        early, known = rows.duration <= middle, rows.event | (rows.duration > middle)
        high = rows.risk[known] > np.median(rows.risk)
        return Answered(early[known] * 1, high * 1, ("late", "early"), renamable=False)

    def describe(self, rows: SurvivalData, items: Ints) -> Mapping[str, Sequence[Any]]:
        return {
            "truth": rows.duration[items].tolist(),
            "outcome": np.where(rows.event[items], "event", "censored").tolist(),
            "score": rows.risk[items].tolist(),
        }

    def arguments(self, rows: SurvivalData, needs: str) -> tuple[Any, Any]:
        return _outcomes(rows.duration, rows.event), rows.risk


def prepare(inputs: Inputs, options: Options) -> Survival:
    gold, positive = inputs.gold, options[POSITIVE]
    event, findings = read_events(gold, options)
    duration, weights = _durations(gold), weights_of(gold)
    systems = {
        one.system: SurvivalData(duration=duration, event=event, risk=_risks(one), weights=weights)
        for one in inputs.systems
    }
    if positive is None:
        findings += events_at_the_end(gold.columns[EVENT.name].name, duration, event)
    for name, rows in systems.items():
        findings += [
            *reversed_risk(name, rows, gold),
            *false_ties(name, rows),
            *risk_is_event(name, rows),
        ]
    return Survival(
        systems=systems,
        items=gold,
        defaults=("c_index", "c_index_uno"),
        positive=None if positive is None else label_name(positive),
        findings=findings,
        # A risk has no fixed origin: each fold's Cox model, for one, puts it somewhere else.
        sampling=Sampling(poolable=False),
    )


def _durations(gold: Gold) -> Floats:
    if (column := gold.columns.get("truth")) is None:
        raise InputError(
            f"For survival, {keyword('truth')} is one column of durations. Give the events in "
            f"{keyword(EVENT.name)}."
        )
    duration = column.numbers()
    remedy = f"Give the time that each row was followed, and mark censoring in {keyword('event')}."
    refuse(column, duration < 0, "holds {}, which is a negative duration", remedy)
    return duration


def _risks(system: Predictions) -> Floats:
    if "score" not in system.columns:
        raise InputError(
            f"{quoted(system.system)} has no risks. Give one for each row in {keyword('score')}, "
            "higher where the event should come sooner. Negate predicted durations or chances of "
            "survival."
        )
    return system.columns["score"].numbers()


def _outcomes(duration: Floats, event: Bools) -> NDArray[Any]:
    """A structured array, as scikit-survival takes it."""
    outcomes = np.empty(len(event), [("event", bool), ("time", float)])
    outcomes["event"], outcomes["time"] = event, duration
    return outcomes


SURVIVAL = Task(
    name="survival",
    catalogue=CATALOGUE,
    prepare=prepare,
    recognises=lambda inputs: EVENT.name in inputs.gold.columns,
    options=(POSITIVE, NA),
    checks=(refuse_placeholders,),
    roles=(DURATION, EVENT, RISK),
    learning=Learning(
        kind="scores",
        target=lambda gold, options: _outcomes(_durations(gold), read_events(gold, options)[0]),
        strata=lambda target: target["event"].astype(np.intp),
    ),
)

"""A log and its reference, to a Result."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints, effective_count
from goldbench.core.best import in_words
from goldbench.core.digits import number
from goldbench.core.inputs import Inputs
from goldbench.core.options import Options
from goldbench.core.result import Axis, Curve, Drawing, Estimate, Listing, Note, Result, noted
from goldbench.scoring.breakdown import cells, ends_of, heights
from goldbench.scoring.estimates import estimates_of
from goldbench.scoring.explaining.found_slices import Search
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.setup import Setup
from goldbench.studies.monitoring import drift
from goldbench.studies.monitoring.estimated import Estimator, assumption
from goldbench.studies.monitoring.findings import (
    new_classes,
    on_the_periods,
    on_the_reference,
    swings_allowed_for,
    without_slices,
)
from goldbench.studies.monitoring.periods import Period, Periods
from goldbench.studies.monitoring.setup import as_in, labelled_rows, reference_scope, watch_of
from goldbench.studies.monitoring.verdict import Verdict, statuses, verdict_of
from goldbench.studies.monitoring.watch import MonitoredMetric, Watch
from goldbench.tasks.base import Task
from goldbench.tasks.problem import Details
from goldbench.tasks.registry import choose_task

REFERENCE = "reference"
_MOST_EMPTY_LISTED = 500
_UNLABELLED = Note("undefined", "no monitored row has a label yet")


def monitor(
    live: Inputs, reference: Inputs, unit: Period, features: Sequence[str], options: Options
) -> tuple[Result, Setup | None]:
    """The result, and the setup of the labelled rows if there are any.

    `features` are among both sides' slices, and are only watched for drift.
    """
    periods = Periods.of(live.gold.columns["time"], unit)
    (system,) = (one.system for one in live.systems)
    name = REFERENCE if system != REFERENCE else f"{REFERENCE} (past)"
    reference = replace(reference, systems=(replace(reference.systems[0], system=name),))
    drifts = _drifts(live, reference, periods, features, choose_task(reference, options.task))
    live, reference = (without_slices(side, features) for side in (live, reference))
    base = reference_scope(reference, options)
    options = as_in(base.setup)
    watch = watch_of(base, live, periods, options)
    labelled = np.bincount(periods.codes[labelled_rows(live, options)], minlength=len(periods))
    states = statuses(watch, labelled.tolist())
    unjudged = Verdict(f"There is no verdict yet: no {unit} has labels, so none was judged.")
    verdict = verdict_of(watch, states) if watch else unjudged
    findings = [
        *filter(None, [verdict.alarm]),
        *swings_allowed_for(base),
        *on_the_reference(base, reference, unit),
        *periods.findings,
        *on_the_periods(
            periods,
            labelled,
            np.bincount(watch.codes, minlength=len(periods)) if watch else labelled,
        ),
        *(new_classes(base.setup, watch) if watch else ()),
        *(watch.findings if watch else live.findings),
        *drift.findings(drifts, periods, options.level),
    ]
    before = estimates_of(base, base.setup.metrics)
    now = (
        estimates_of(RowScope(watch.live, se_inflation=base.se_inflation), watch.live.metrics)
        + watch.estimates
        if watch
        else [
            noted(Estimate(system=system, metric=one.metric, value=math.nan), _UNLABELLED)
            for one in before
        ]
    )
    estimated: dict[str, dict[str, float]] = {}
    if not labelled.all() and (estimator := Estimator.of(base.setup, live, options)):
        estimated = estimator.by_period(
            periods, np.flatnonzero(labelled == 0), [*base.setup.metrics]
        )
        if estimated:
            findings += [*(estimator.checked(watch) if watch else ()), assumption(estimated, unit)]
    tables = {"periods": _periods_table(periods, labelled, states, watch, base.setup, estimated)}
    if watch and verdict.worst_slice:
        tables["alarm_slice"] = _slice_table(watch, verdict.worst_slice)
    if drifts:
        reading = (
            f"by_chance is the PSI that {options.level:.0%} of periods with no drift stay under."
        )
        rows = drift.table(drifts, periods, options.level)
        tables["drift"] = Listing(
            "Drift", rows, in_summary=not labelled.all(), kind="sequence", reading=reading
        )
    if watch and live.gold.searched is not None:
        found = _weak_slices(watch, verdict)
        tables, findings = tables | dict(found.tables), [*findings, *found.findings]
    result = (watch.live if watch else base.setup).result(
        "monitor",
        len(live.gold),
        headline=verdict.headline,
        estimates=[*now, *before],
        findings=findings,
        curves=[*_curves(watch, verdict), *drift.curves(drifts, periods, options.level)],
        tables=tables,
        about={
            "columns": _columns(live, features),
            "inferred": ["group"] * ("group" in live.schema.guessed),
            "tabulated": ["period"],
            "reference_rows": base.size,
            "task_inferred": "task" in live.schema.guessed,
        },
    )
    unique = {finding.message: finding for finding in result.findings}
    return replace(
        result, systems=[system, name], findings=list(unique.values())
    ), watch.live if watch else None


def _weak_slices(watch: Watch, verdict: Verdict) -> Details:
    """Where the system is worst: since the change began, or with no alarm in the whole log."""
    items = np.flatnonzero(watch.codes >= (verdict.began or 0))
    found = Search(watch.live, items, (verdict.track or watch.tracks[0]).metric).details()
    if verdict.began is None:
        return found
    since = f", since {watch.periods.names[verdict.began]}"
    return replace(
        found, tables={k: replace(v, title=v.title + since) for k, v in found.tables.items()}
    )


def _columns(live: Inputs, features: Sequence[str]) -> dict[str, str]:
    named = {
        **live.schema.shown(),
        "by": ", ".join(live.gold.by),
        "feature": ", ".join(map(str.strip, features)),
    }
    return {role: names for role, names in named.items() if names and live.schema.columns}


def _periods_table(
    periods: Periods,
    labelled: Ints,
    states: Sequence[str],
    watch: Watch | None,
    setup: Setup,
    estimated: Mapping[str, Mapping[str, float]],
) -> Listing:
    names = [metric.name for metric in setup.metrics]
    found: dict[str, dict[str, Estimate]] = {}
    for one in watch.estimates if watch else ():
        found.setdefault((one.slice or {})["period"], {})[one.metric] = one
    blank = dict.fromkeys(key for name in names for key in (name, *ends_of(name)))
    blank |= dict.fromkeys(next(iter(estimated.values()), ()))

    def row(period: str, size: int, known: int, status: str) -> Mapping[str, Any]:
        measured = {**blank, **cells(found.get(period, {})), **estimated.get(period, {})}
        return {"period": period, "rows": size, "labelled": known, **measured, "status": status}

    sizes = (len(own) for own in periods.rows)
    rows = list(map(row, periods.names, sizes, labelled.tolist(), states))
    if len(periods.empty) <= _MOST_EMPTY_LISTED:
        rows += [row(name, 0, 0, "no rows") for name in periods.named(periods.empty)]
    return Listing(
        f"Each {periods.unit}",
        sorted(rows, key=lambda one: one["period"]),
        in_summary=True,
        kind="sequence",
        reading="An alarm weighs the latest periods together, and allows for all the looks.",
        intervals={name: ends_of(name) for name in names},
    )


def _slice_table(watch: Watch, track: MonitoredMetric) -> Listing:
    """The metric of the slice behind an alarm, in each period."""
    name = track.metric.name
    return Listing(
        f"Each {watch.periods.unit}{track.place}",
        [{**(one.slice or {}), **cells({name: one})} for one in watch.by_period(track)],
        in_summary=True,
        kind="sequence",
        reading=f"In the reference, this slice has {number(track.reference.value, 3)}.",
        intervals={name: ends_of(name)},
    )


def _curves(watch: Watch | None, verdict: Verdict) -> Iterator[Curve]:
    """The track that rang comes first."""
    if watch is None:
        return
    periods, (system,) = watch.periods, watch.live.problem.systems
    seconds = dict(zip(periods.names, periods.seconds.tolist(), strict=True))
    tracks = [track for track in watch.tracks if track.slice is None]
    alarmed = [*filter(None, [verdict.track, verdict.worst_slice])]
    for at, track in enumerate(dict.fromkeys([*alarmed, *tracks])):
        name = track.metric.name
        own = [one for one in watch.by_period(track) if not math.isnan(one.value)]
        rang = verdict.began if track in alarmed else None
        drawing = Drawing(
            f"{name} by {periods.unit}{track.place}",
            "The level line is the reference's value."
            + " The upright one is where the change probably began." * (rang is not None),
            Axis("", "date"),
            Axis(f"{name} ({in_words(track.metric.best)} is better)"),
            "points",
            level=track.reference.value,
            upright=None if rang is None else float(periods.seconds[rang]),
        )
        x = [seconds[(one.slice or {})["period"]] for one in own]
        kind = "over_time" + f"_{at + 1}" * (at > 0)
        yield Curve(kind=kind, system=system, x=x, **heights(own), drawing=drawing)


def _drifts(
    live: Inputs, reference: Inputs, periods: Periods, features: Sequence[str], task: Task
) -> list[drift.Drift]:
    before, now = (
        {} if task.children or task.cells != "values" else drift.answers_of(side.systems[0])
        for side in (reference, live)
    )
    pairs = {name: (before[name], now[name]) for name in before if name in now}
    pairs |= {name.strip(): (reference.gold.by[name], live.gold.by[name]) for name in features}
    units = (
        float(_units(reference, [np.arange(len(reference.gold))])[0]),
        _units(live, periods.rows),
    )
    return [drift.Drift.of(name, *pair, periods, units) for name, pair in pairs.items()]


def _units(inputs: Inputs, parts: Sequence[Ints]) -> Floats:
    """A group's rows may all be alike, so it counts once."""
    if (column := inputs.gold.columns.get("group")) is None:
        return np.array([len(rows) for rows in parts], dtype=np.float64)
    codes = column.keys().codes
    return np.array(
        [effective_count(np.bincount(codes[rows] + 1).astype(np.float64)) for rows in parts]
    )

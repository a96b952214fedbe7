"""A log and its reference, to a Result."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints, effective_count, ratio
from goldbench.core.best import in_words
from goldbench.core.doubts import Doubt
from goldbench.core.errors import InputError, counted, listed
from goldbench.core.inputs import Inputs
from goldbench.core.labels import label_key
from goldbench.core.options import Options
from goldbench.core.result import Axis, Curve, Drawing, Estimate, Finding, Listing, Result
from goldbench.scoring.breakdown import cells, ends_of, heights
from goldbench.scoring.estimates import estimates_of
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.setup import Setup
from goldbench.studies.monitoring import drift
from goldbench.studies.monitoring.periods import Period, Periods
from goldbench.studies.monitoring.setup import as_in, labelled_rows, reference_scope, watch_of
from goldbench.studies.monitoring.verdict import Verdict, statuses, unsteady, verdict_of
from goldbench.studies.monitoring.watch import Watch
from goldbench.tasks.base import Task
from goldbench.tasks.registry import choose_task

REFERENCE = "reference"
_MOST_EMPTY_LISTED = 500
_LABELS_LAG = 0.8
_RARE_CLASS = 0.03
_FOR_SWINGS = (
    "Periods then swing by more than chance, and the alarm rings too often. Pass --margin for the "
    "swings that do not matter."
)


def monitor(
    live: Inputs, reference: Inputs, unit: Period, features: Sequence[str], options: Options
) -> Result:
    """`features` are among both sides' slices, and are only watched for drift."""
    periods = Periods.of(live.gold.columns["time"], unit)
    (system,) = (one.system for one in live.systems)
    name = REFERENCE if system != REFERENCE else f"{REFERENCE} (past)"
    reference = replace(reference, systems=(replace(reference.systems[0], system=name),))
    drifts = _drifts(live, reference, periods, features, choose_task(reference, options.task))
    live, reference = (_without(side, features) for side in (live, reference))
    base = reference_scope(reference, options)
    options = as_in(base.setup)
    watch = watch_of(base, live, periods, options)
    labelled = np.bincount(periods.codes[labelled_rows(live, options)], minlength=len(periods))
    verdict = (
        verdict_of(watch) if watch else Verdict(f"There is no verdict yet: no {unit} has labels.")
    )
    findings = [
        *filter(None, [verdict.alarm]),
        *_on_the_reference(base, reference, unit),
        *periods.findings,
        *_on_the_periods(
            periods,
            labelled,
            np.bincount(watch.codes, minlength=len(periods)) if watch else labelled,
        ),
        *(_new_classes(base.setup, watch) if watch else ()),
        *(watch.findings if watch else live.findings),
        *drift.findings(drifts, periods, options.level),
    ]
    before = estimates_of(base, base.setup.metrics)
    now = estimates_of(RowScope(watch.live), watch.live.metrics) + watch.estimates if watch else []
    tables = {"periods": _periods_table(periods, labelled, watch, base.setup)}
    if drifts:
        reading = (
            f"by_chance is the PSI that {options.level:.0%} of periods with no drift stay under."
        )
        rows = drift.table(drifts, periods, options.level)
        tables["drift"] = Listing(
            "Drift", rows, in_summary=not labelled.all(), kind="sequence", reading=reading
        )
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
            "tabulated": ["period"],
            "task_inferred": "task" in live.guessed,
        },
    )
    unique = {finding.message: finding for finding in result.findings}
    return replace(
        result, systems=[system, name] if watch else [name], findings=list(unique.values())
    )


def _columns(live: Inputs, features: Sequence[str]) -> dict[str, str]:
    named = {
        **live.used,
        "by": ", ".join(live.gold.by),
        "feature": ", ".join(map(str.strip, features)),
    }
    return {role: names for role, names in named.items() if names and live.used}


def _without(inputs: Inputs, features: Sequence[str]) -> Inputs:
    by = {name: one for name, one in inputs.gold.by.items() if name not in features}
    return replace(inputs, gold=replace(inputs.gold, by=by))


def _on_the_reference(base: RowScope, inputs: Inputs, unit: Period) -> list[Finding]:
    swings: list[Finding] = []
    if (time := inputs.gold.columns.get("time")) is not None:
        # The reference needs no times, so it is not held to any.
        with suppress(InputError):
            periods, options = Periods.of(time, unit), as_in(base.setup)
            plain = _without(inputs, list(inputs.gold.by))
            options = options.changed(metrics=options.metrics[:1], bins=None)
            own = watch_of(reference_scope(plain, options), plain, periods, options)
            swings = unsteady(own) if own else []
    found = [*base.setup.findings, *swings]
    for doubt in base.dependence():
        column = (doubt.evidence or {}).get("column")
        if column is None and swings:
            continue
        remedy = doubt.remedy if column else _FOR_SWINGS
        found.append(
            Finding(
                doubt.code,
                doubt.severity,
                f"In the reference: {doubt.message}",
                remedy,
                doubt.evidence,
            )
        )
    return found


def _new_classes(reference: Setup, watch: Watch) -> Iterator[Finding]:
    """A log often marks a label that has not arrived with a word such as "pending"."""
    if reference.task.learning != "classes" or reference.task.cells != "values":
        return
    known, now = (
        side.cleaned.inputs.gold.columns["truth"].labels() for side in (reference, watch.live)
    )
    new = [
        at
        for at, name in enumerate(now.names)
        if label_key(name) not in map(label_key, known.names)
    ]
    if not new:
        return
    rows = np.isin(now.codes, new)
    shares = ratio(np.bincount(watch.codes, rows), np.bincount(watch.codes))
    # A rare class that the reference happened to miss is no news.
    if np.nanmax(shares) > _RARE_CLASS:
        names = [now.names[at] for at in new]
        yield Doubt(
            "labels-not-in-reference",
            "warning",
            f"The truth is {listed(names)} in {counted(int(rows.sum()), 'row')}, and never so in "
            "the reference. Those rows were scored.",
            "If it means that the label has not arrived, leave those cells empty.",
            {"labels": names, "rows": int(rows.sum())},
            note=f"{listed(names)} was scored as a class",
            system=next(iter(watch.live.problem.systems)),
        )


def _on_the_periods(periods: Periods, labelled: Ints, scored: Ints) -> Iterator[Finding]:
    unit, names = periods.unit, np.array(periods.names)
    if len(empty := periods.empty):
        first = periods.named(empty[:6])
        message = f"{counted(len(empty), unit)} had no rows, first that of {first[0]}."
        yield Finding("periods-empty", "info", message, None, {"count": len(empty), "first": first})
    if periods.last_is_open:
        message = (
            f"The {unit} of {names[-1]} seems not to be over. Until it is, only a much clearer "
            "change rings in it."
        )
        yield Finding("period-open", "info", message, None, {"period": str(names[-1])})
    share = labelled / np.array([len(rows) for rows in periods.rows])
    if len(lost := names[(scored < _LABELS_LAG * labelled)]):
        message = (
            f"Many labelled rows were left out for a gap in {listed(lost.tolist())}. If "
            "the system gave no answer there, no alarm can show that."
        )
        yield Finding("periods-unscored", "warning", message, None, {"periods": lost.tolist()})
    if share.any() and len(waiting := names[share == 0]):
        message = (
            f"{counted(len(waiting), unit)} had no labels to judge: {listed(waiting.tolist())}."
        )
        yield Finding("periods-unlabelled", "info", message, None, {"periods": waiting.tolist()})
    if len(partly := names[(share > 0) & (share < _LABELS_LAG * share.max())]):
        yield Finding(
            "labels-incomplete",
            "warning",
            f"A smaller share of the rows has labels in {counted(len(partly), unit)} than in the "
            f"others: {listed(partly.tolist())}. If some outcomes are known sooner, those rows "
            "are no random sample, and their verdict may change.",
            "Leave a period's labels empty until all are in.",
            {"periods": partly.tolist()},
        )


def _periods_table(periods: Periods, labelled: Ints, watch: Watch | None, setup: Setup) -> Listing:
    names = [metric.name for metric in setup.metrics]
    found: dict[str, dict[str, Estimate]] = {}
    for one in watch.estimates if watch else ():
        found.setdefault((one.slice or {})["period"], {})[one.metric] = one
    blank = dict.fromkeys(key for name in names for key in (name, *ends_of(name)))

    def row(period: str, size: int, known: int, status: str) -> Mapping[str, Any]:
        measured = blank | cells(found.get(period, {}))
        return {"period": period, "rows": size, "labelled": known, **measured, "status": status}

    sizes = (len(own) for own in periods.rows)
    rows = list(
        map(row, periods.names, sizes, labelled.tolist(), statuses(watch, labelled.tolist()))
    )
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


def _curves(watch: Watch | None, verdict: Verdict) -> Iterator[Curve]:
    """The track that rang comes first."""
    if watch is None:
        return
    periods, (system,) = watch.periods, watch.live.problem.systems
    seconds = dict(zip(periods.names, periods.seconds.tolist(), strict=True))
    tracks = [track for track in watch.tracks if track.slice is None]
    for at, track in enumerate(dict.fromkeys([*filter(None, [verdict.track]), *tracks])):
        name = track.metric.name
        own = [one for one in watch.by_period(track) if not math.isnan(one.value)]
        rang = verdict.began if track is verdict.track else None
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
        {} if task.format or task.cells != "values" else drift.answers_of(side.systems[0])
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

"""The records of a store, and one metric's course through them, as results."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

from goldbench.core.best import merit
from goldbench.core.digits import with_interval
from goldbench.core.errors import InputError, counted, keyword, listed, quoted, suggestion
from goldbench.core.findings import FindingType
from goldbench.core.result import (
    ENDS,
    Axis,
    Best,
    Comparison,
    Curve,
    Drawing,
    Finding,
    Listing,
    Result,
)
from goldbench.history.movement import change, from_the_best, threshold_of
from goldbench.history.reuse import reuse_findings
from goldbench.history.selection import Selection
from goldbench.history.store import Record, Store

SETTINGS_CHANGED = FindingType(
    "settings-changed", "warning", "The options changed between the records of a trend."
)
GOLD_CHANGED = FindingType(
    "gold-changed", "warning", "The gold standard changed between the records of a trend."
)
METRIC_NOT_RECORDED = FindingType(
    "metric-not-recorded", "info", "Records that lack the metric were left out of a trend."
)
LEVELS_DIFFER = FindingType(
    "levels-differ", "info", "The intervals of a trend have different confidence levels."
)

_SHORT = 8
_MOST_TESTED = 4
TREND = Drawing(
    "Trend over time", "A dot is one record.", Axis("Time (UTC)", "date"), Axis(None), "points"
)


@dataclass(frozen=True)
class _Point:
    record: Record
    metric: str
    system: str
    best: Best
    value: float
    low: float
    high: float

    def row(self) -> dict[str, Any]:
        return {
            "record": self.record.reference,
            "time": self.record.time[: len("2026-01-31T14:00")].replace("T", " "),
            "system": self.system,
            "metric": self.metric,
            "value": self.value,
            "low": self.low,
            "high": self.high,
            "commit": self.record.git_commit and self.record.git_commit[:_SHORT],
            "gold": self.record.gold[:_SHORT],
        }


def list_records(store: Store, selection: Selection, metric: str | None) -> Result:
    """The listing of a store's selected records: a row for each, with its leading system."""
    records, total = store.select(selection), store.count(selection)
    rows = []
    for record, points in zip(records, _points(store, records, metric), strict=True):
        blank = _Point(record, metric or record.metric, "", "high", math.nan, math.nan, math.nan)
        defined = [one for one in points if not math.isnan(one.value)] or points
        leader = max(defined, key=lambda p: merit(p.value, p.best), default=blank)
        rows.append(leader.row())
    headline = f"{counted(total, 'record')} in {store.folder}"
    if selection.where()[1]:
        headline += " matches" if total == 1 else " match"
    if len(records) < total:
        headline += f"; these are the newest {len(records):,}. Pass {keyword('limit', 0)} for all"
    return Result(
        command="history",
        rows=total,
        unit="record",
        headline=f"{headline}.",
        tables={"records": _listing("Records", rows)},
        findings=reuse_findings(store, (record.gold for record in records)),
        about={"records": [record.about() for record in records]},
    )


def trend(store: Store, selection: Selection, metric: str | None) -> Result:
    """One metric over time through the selected records, with a curve for each name or system."""
    records = store.select(selection)[::-1]
    if not records:
        if selection.name and not store.count(Selection(name=selection.name)):
            raise store.absent(selection.name)
        raise InputError(f"No record in {store.folder} matches. `goldbench history` lists them.")
    found = _points(store, records, metric or records[-1].metric)
    lines = _lines(found)
    if not lines:
        raise InputError(
            f"{records[-1].metric} has a value for each class, so it has no trend. Pass "
            f"{keyword('metrics')}."
        )
    rows = [
        point.row() | {"gold_changed": bool(i) and point.record.gold != line[i - 1].record.gold}
        for line in lines.values()
        for i, point in enumerate(line)
    ]
    numbers = [point.record.id for line in lines.values() for point in line]
    rows = [rows[i] for i in sorted(range(len(rows)), key=lambda i: -numbers[i])]
    changes = list(dict.fromkeys(str(row["record"]) for row in rows if row["gold_changed"]))
    newest = [points for points in found if points][-1][0]
    kept = [record for record, points in zip(records, found, strict=True) if points]
    tested = _tested(store, lines)
    return Result(
        command="history",
        rows=len(kept),
        unit="record",
        systems=list(lines),
        metrics={newest.metric: newest.best},
        level=newest.record.level,
        headline="\n".join([*_movement(lines, len(kept), tested), *_thresholds(store, lines)]),
        comparisons=[one for own in tested.values() for one in own if one],
        curves=[_curve(name, line) for name, line in lines.items()],
        tables={"trend": _listing(newest.metric, rows)},
        findings=[
            *_doubts(changes, len(records) - len(kept), kept),
            *_changed_settings(lines),
            *reuse_findings(store, (record.gold for record in reversed(kept))),
        ],
        about={
            "records": [record.about() for record in reversed(kept)],
            "gold_changes": [_seconds(record) for record in kept if record.reference in changes],
        },
    )


def _listing(what: str, rows: Sequence[dict[str, Any]]) -> Listing:
    return Listing(f"{what}, newest first (UTC)", rows, in_summary=True, intervals={"value": ENDS})


def _points(store: Store, records: Sequence[Record], metric: str | None) -> list[list[_Point]]:
    """Each record's estimates of the metric, or of its own deciding metric."""
    query = (
        "SELECT record, estimates.metric, system, best, value, low, high FROM records "
        "CROSS JOIN estimates ON record = id AND estimates.metric = coalesce(?, records.metric) "
        "WHERE id BETWEEN ? AND ? ORDER BY id, estimates.rowid"
    )
    place = {record.id: at for at, record in enumerate(records)}
    found: list[list[_Point]] = [[] for _ in records]
    with store.reading() as database:
        ends = min(place, default=0), max(place, default=0)
        for number, name, system, best, *numbers in database.execute(
            query, [metric or None, *ends]
        ):
            if (at := place.get(number)) is not None:
                value, low, high = [math.nan if x is None else x for x in numbers]
                found[at].append(_Point(records[at], name, system, best, value, low, high))
        if metric and records and not any(found):
            rows = database.execute("SELECT metric FROM estimates WHERE record = ?", ends[1:])
            known = list(dict.fromkeys(row["metric"] for row in rows))
            raise InputError(
                f"None of these records has {quoted(metric)}.{suggestion(metric, known)} "
                f"The newest has {listed(known, most=20) or 'only values for each class'}."
            )
    return found


def _lines(found: Sequence[Sequence[_Point]]) -> dict[str, list[_Point]]:
    """The points of each line of a trend, by the line's name.

    Records of one system follow their name, whatever the system's file was called.
    """
    several = {points[0].record.name for points in found if len(points) > 1}
    lines = defaultdict(list)
    for points in found:
        for point in points:
            name = point.record.name
            lines[f"{name}: {point.system}" if name in several else name].append(point)
    return lines


def _seconds(record: Record) -> float:
    return datetime.fromisoformat(record.time).timestamp()


def _curve(name: str, line: Sequence[_Point]) -> Curve:
    line = [point for point in line if not math.isnan(point.value)]
    banded = any(not math.isnan(point.low) for point in line)
    return Curve(
        kind="trend",
        system=name,
        x=[_seconds(point.record) for point in line],
        y=[point.value for point in line],
        low=[p.value if math.isnan(p.low) else p.low for p in line] if banded else None,
        high=[p.value if math.isnan(p.high) else p.high for p in line] if banded else None,
        drawing=TREND,
    )


def _start(line: Sequence[_Point]) -> int:
    """The position from which the points of a line are comparable.

    Only values with the newest gold standard and settings are set side by side.
    """
    last = line[-1].record
    unlike = (p.record.gold != last.gold or p.record.options_unlike(last) for p in line)
    return max((i + 1 for i, differs in enumerate(unlike) if differs), default=0)


class _Changes(NamedTuple):
    """The paired tests of a line's newest record. Each is None where it was not made."""

    from_first: Comparison | None = None
    from_best: Comparison | None = None
    """Only where a record after the first has a better value than both."""


def _ends(line: Sequence[_Point]) -> tuple[_Point, _Point, _Point]:
    """The first, the best and the newest of a line's comparable points."""
    first, last = line[_start(line)], line[-1]
    if last.best == "neither":
        return first, last, last
    # The newest wins a tie.
    defined = [point for point in (last, *line[_start(line) :]) if not math.isnan(point.value)]
    return first, max(defined, key=lambda p: merit(p.value, p.best), default=last), last


def _moved(lines: dict[str, list[_Point]]) -> dict[str, list[_Point]]:
    """The lines that have two comparable points, unless they are too many to test."""
    moved = {name: line for name, line in lines.items() if _start(line) < len(line) - 1}
    return moved if len(moved) <= _MOST_TESTED else {}


def _tested(store: Store, lines: dict[str, list[_Point]]) -> dict[str, _Changes]:
    def since(name: str, then: _Point, now: _Point) -> Comparison | None:
        system = None if name == now.record.name else now.system
        found = change(store, then.record, now.record, now.metric, system)
        return found if found and not math.isnan(found.p_value) else None

    tested = {}
    for name, line in _moved(lines).items():
        first, best, last = _ends(line)
        drop = None if best is first or best is last else since(name, best, last)
        earlier = len(line) - _start(line) - 1
        drop = drop and from_the_best(drop, earlier, last.record.level)
        tested[name] = _Changes(since(name, first, last), drop)
    return tested


def _in_words(one: Comparison) -> str:
    state = f"is {one.verdict}" if one.winner else "may be chance"
    value, adjusted = (
        (one.p_adjusted, "adjusted ") if "selected" in one.reasons else (one.p_value, "")
    )
    p = "p < 0.001" if value < 0.001 else f"p = {value:.2g}"
    return f"{with_interval(one.difference, one.low, one.high)}, which {state} ({adjusted}{p})"


def _movement(
    lines: dict[str, list[_Point]], records: int, tested: dict[str, _Changes]
) -> list[str]:
    """The headline's sentences. A fall from the best record comes before a gain on the first."""
    drops = []
    for name, line in lines.items():
        if drop := tested.get(name, _Changes()).from_best:
            _, best, last = _ends(line)
            drops.append(
                f"{last.metric} of {name} is {last.value:.4g}, against its best of "
                f"{best.value:.4g} in {drop.against}: a change of {_in_words(drop)}."
            )
    changes = {name: own.from_first for name, own in tested.items() if own.from_first}
    name, line = next(iter(lines.items()))
    first, _, last = _ends(line)
    if len(lines) > 1:
        each = [f"For {name} the change is {_in_words(c)}." for name, c in changes.items()]
        whole = f"{last.metric} of {len(lines):,} systems over {counted(records, 'record')}."
        return [whole, *drops, *each]
    if first is last or math.isnan(first.value + last.value):
        value = "undefined" if math.isnan(last.value) else f"{last.value:.4g}"
        return drops or [f"{last.metric} of {name} is {value} in {last.record.reference}."]
    start = _start(line)
    changed = "settings" if line[start - 1].record.gold == last.record.gold else "gold standard"
    since = f" since the {changed} changed" if start else ""
    test = f": a change of {_in_words(changes[name])}" if changes else ", which was not tested"
    return [
        *drops,
        f"{'It' if drops else f'{last.metric} of {name}'} went from {first.value:.4g} to "
        f"{last.value:.4g} over {counted(len(line) - start, 'record')}{since}{test}.",
    ]


def _thresholds(store: Store, lines: dict[str, list[_Point]]) -> Iterator[str]:
    """A sentence for each line whose newest record cuts its scores elsewhere than earlier ones."""
    for name, line in _moved(lines).items():
        first, best, last = _ends(line)
        if (now := threshold_of(store, last.record, last.system)) is None:
            continue
        for then in dict.fromkeys([line[-2], best, first]):
            if (cut := threshold_of(store, then.record, then.system)) not in (None, now):
                yield (
                    f"The threshold of {name} changed, from {cut} in {then.record.reference} to "
                    f"{now}. That alone moves a metric of labels."
                )
                break


def _changed_settings(lines: dict[str, list[_Point]]) -> list[Finding]:
    flags: set[str] = set()
    places: dict[str, None] = {}
    for earlier, later in (pair for line in lines.values() for pair in pairwise(line)):
        if changed := earlier.record.options_unlike(later.record):
            flags |= changed
            places[later.record.reference] = None
    message = (
        f"What was given for {' and '.join(sorted(flags))} changed at {listed(list(places))}. "
        "Values from before and after may not mean the same."
    )
    found = SETTINGS_CHANGED(message, evidence={"records": list(places)})
    return [found] if places else []


def _doubts(changes: Sequence[str], skipped: int, kept: Sequence[Record]) -> list[Finding]:
    findings = []
    if changes:
        message = (
            f"The gold standard changed at {listed(changes)}. Values from before and after a "
            "change cannot be compared."
        )
        findings.append(GOLD_CHANGED(message, evidence={"records": changes}))
    if skipped:
        message = f"Left out: {counted(skipped, 'record')} without this metric."
        findings.append(METRIC_NOT_RECORDED(message, evidence={"records": skipped}))
    if len(levels := sorted({record.level for record in kept})) > 1:
        message = f"These intervals were recorded at different levels: {listed(levels)}."
        findings.append(LEVELS_DIFFER(message, evidence={"levels": levels}))
    return findings

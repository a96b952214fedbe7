"""Each system's scores, and the differences between systems."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from goldbench.core.result import BASELINE, Comparison
from goldbench.report import verdict
from goldbench.report.charts.style import GREY, INK
from goldbench.report.charts.whiskers import Dot, whiskers
from goldbench.report.document.parts import Cell, Exhibit, Table, measured, most_rows
from goldbench.report.document.view import HUMAN, View
from goldbench.report.text import and_list, p_text

_ALL_PAIRS = 4
_MOST_DOTS = 30
_MOST_NOTES = 6
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"))


def opening(view: View) -> Exhibit | None:
    """The systems on the deciding metric; a lone system on all that share its scale."""
    found = verdict.overall(view.whole, view.metric)
    published = _published(view, view.metric)
    reading = "The dot is the score."
    if any(not math.isnan(one.low) for one in found.values()):
        reading = f"The dot is the score, and the line its {view.interval}."
    if len(view.order) == 1 and not published:
        metrics, system = _on_one_scale(view), view.order[0]
        dots = [
            Dot(one.metric, one.value, one.low, one.high, view.colour(system))
            for one in view.whole.estimates
            if one.metric in metrics
        ]
        lower = [dot.name for dot in dots if view.result.metrics[dot.name] == "low"]
        reading += f" Lower is better for {and_list(lower)}." if lower else ""
        drawn = whiskers(dots[:8], "")
        return (drawn and Exhibit("scores", f"Scores of {system}", reading, drawn)) or None
    shown = [s for i, s in enumerate(view.order) if i < _MOST_DOTS or s in (BASELINE, HUMAN)]
    dots = [
        Dot(s, one.value, one.low, one.high, view.colour(s), ruled=s in (BASELINE, HUMAN))
        for s in shown
        if (one := found.get(s))
    ]
    dots += [
        Dot(f"({name})", value, colour=INK, hollow=True, ruled=True)
        for name, value in published.items()
    ]
    if not dots or not (drawn := whiskers(dots, view.axis(view.metric))):
        return None
    if published:
        reading += " A hollow dot is a published figure, which was not tested against."
    if len(view.rivals) > 1 and any(not math.isnan(c.low) for c in view.whole.comparisons):
        reading += " Lines can overlap though a gap is real: see the differences."
    title = "Scores" if len(shown) == len(view.order) else f"Scores of the best {_MOST_DOTS}"
    return Exhibit("scores", title, reading, drawn)


def _published(view: View, metric: str) -> dict[str, float]:
    return {
        name: value
        for name, figures in (view.result.about.get("references") or {}).items()
        for known, value in figures.items()
        if known.casefold() == metric.casefold() and value is not None
    }


def _on_one_scale(view: View) -> list[str]:
    """The deciding metric, and if it lies between -1 and 1, the others that do."""
    wide = {e.metric for e in view.whole.estimates if abs(e.value) > 1}
    return (
        [view.metric] if view.metric in wide else [m for m in view.result.metrics if m not in wide]
    )


def all_scores(view: View) -> Iterator[Exhibit]:
    metrics = [m for m in view.result.metrics if verdict.overall(view.whole, m)]
    if not metrics:
        return
    references = list(view.result.about.get("references") or {})
    columns = [_score_column(view, metric, references) for metric in metrics]
    names = [*map(view.named, view.order), *(Cell(f"({name})") for name in references)]
    titles = [f"{m} ↓" if view.result.metrics[m] == "low" else m for m in metrics]
    cells = [one for column in columns for one in column]
    notes = [
        any(one.aside for one in cells) and f"Brackets hold the {view.interval}.",
        any(one.strong for one in cells) and "The best value is bold.",
        any(one.mark for one in cells) and "† marks a score significantly worse than the best.",
        titles != metrics and "↓ means that lower is better.",
        *_remarks(view),
    ]
    note = " ".join(text for text in notes if text)
    if len(metrics) > max(len(names), 4) or len(names) == 1:
        rows = [[Cell(title), *column] for title, column in zip(titles, columns, strict=True)]
        table = Table(["metric", *(name.text for name in names)], rows, note)
    else:
        table = Table(["system", *titles], list(zip(names, *columns, strict=True)), note)
    yield Exhibit("metrics", "All metrics", table=table)


def _score_column(view: View, metric: str, references: list[str]) -> list[Cell]:
    found = verdict.overall(view.whole, metric)
    values = {system: one.value for system, one in found.items() if not math.isnan(one.value)}
    pick = min if view.result.metrics[metric] == "low" else max
    best = pick(values, key=values.__getitem__) if len(values) > 1 else None
    cells = []
    for system in view.order:
        one = found.get(system)
        shown = measured(one.value, one.low, one.high) if one else Cell("")
        if best is not None:
            gap = verdict.between(view.whole, metric, system, best)
            mark = "†" if gap and gap.verdict == "worse" else ""
            shown = replace(shown, strong=values.get(system) == values[best], mark=mark)
        cells.append(shown)
    published = _published(view, metric)
    return cells + [measured(published[r]) if r in published else Cell("") for r in references]


def _remarks(view: View) -> list[str]:
    about: dict[str, dict[str, None]] = defaultdict(dict)
    for one in view.whole.estimates:
        if one.note and one.system != BASELINE:
            about[one.note][one.metric] = None
    return [f"{and_list(list(own))}: {note}." for note, own in about.items()][:_MOST_NOTES]


def differences(view: View) -> Iterator[Exhibit]:
    def compared(systems: list[str], metrics: list[str]) -> list[Comparison]:
        few = len(systems) <= _ALL_PAIRS
        pairs = list(combinations(systems, 2)) if few else [(systems[0], s) for s in systems[1:]]
        found = (verdict.between(view.whole, m, *pair) for m in metrics for pair in pairs)
        return [one for one in found if one]

    systems = view.rivals if len(view.rivals) > 1 else view.order
    one_pair = len(systems) == 2
    listed = compared(systems, list(view.result.metrics))
    if not listed:
        return
    charted = _on_one_scale(view) if one_pair else [view.metric]
    dots = [
        Dot(
            one.metric if one_pair else f"{one.system} − {one.against}",
            *(one.difference, one.low, one.high),
            colour=view.colour(winner) if (winner := _winner(one)) else GREY,
            hollow=winner is None,
        )
        for one in listed
        if one.metric in charted
    ]
    pair = " − ".join(systems)
    axis = pair if one_pair else f"Difference in {view.axis(view.metric)}"
    reading = (
        f"Each gap with its {view.interval}. A filled dot has the colour of the system that is "
        "better; a hollow dot names no winner."
    )
    if not one_pair:
        listed = [*(c for c in listed if c.metric == view.metric)]
    if BASELINE not in systems:
        against = (verdict.between(view.whole, view.metric, s, BASELINE) for s in systems)
        listed += [one for one in against if one]
    title = "Differences" if len(systems) <= _ALL_PAIRS else f"Differences from {systems[0]}"
    drawn = whiskers(dots[:_MOST_DOTS], axis, through=0)
    yield Exhibit("differences", title, reading if drawn else "", drawn, _tests(view, listed))


def _winner(one: Comparison) -> str | None:
    return {"better": one.system, "worse": one.against}.get(one.verdict)


def _tests(view: View, listed: list[Comparison]) -> Table:
    rows = []
    for one in listed:
        p = one.p_adjusted
        stars = next((mark for bar, mark in _STARS if p < bar), "")
        rows.append(
            [
                Cell(f"{one.system} − {one.against}"),
                Cell(one.metric),
                replace(measured(one.difference, one.low, one.high), mark=stars),
                Cell("") if math.isnan(p) else Cell(p_text(p)[2:].removeprefix("= "), p),
                Cell(one.verdict, strong=_winner(one) is not None),
            ]
        )
    remarks: dict[str, dict[str, None]] = defaultdict(dict)
    for one in listed:
        if one.note:
            pair = f"{one.system} − {one.against}"
            remarks[one.note][pair if one.metric == view.metric else one.metric] = None
    notes = [f"{and_list(list(own))}: {note}." for note, own in remarks.items()][:_MOST_NOTES]
    if any(row[2].mark for row in rows):
        notes.insert(0, "Adjusted p: * below 0.05, ** below 0.01, *** below 0.001.")
    header = ["systems", "metric", "difference", "adjusted p", "verdict"]
    return Table(header, rows, " ".join(notes), keys=2).cut(most_rows(len(header)))

"""The differences between systems, with their tests."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations, product

from goldbench.core.result import Comparison
from goldbench.report import verdict
from goldbench.report.charts.style import GREY
from goldbench.report.charts.whiskers import Dot, around_zero
from goldbench.report.document.parts import Cell, Exhibit, Table, measured
from goldbench.report.document.view import View, span
from goldbench.report.names import pair_namer, told_apart
from goldbench.report.text import and_list, p_text

_ALL_PAIRS = 4
_MOST_DOTS = 30
_MOST_NOTES = 6
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"))

Namer = Callable[[Comparison], str]


def differences(view: View) -> Iterator[Exhibit]:
    """Two systems on every metric; a few pair by pair; many against the best."""
    systems = view.rivals if len(view.rivals) > 1 else view.order
    if len(systems) < 2:
        return
    first, metrics, axis = systems[0], [view.metric], f"Difference in {view.axis(view.metric)}"
    pairs = list(combinations(systems, 2))
    name: Namer = "{0.system} − {0.against}".format
    heads, baseline = ("systems", view.metric), list(filter(None, [view.result.baseline]))
    if len(systems) == 2:
        metrics, axis = list(view.result.metrics), pair_namer(systems, " − ", 44)(*systems)
        name, heads = lambda one: one.metric, ("metric", axis)
    elif len(systems) <= _ALL_PAIRS:
        pairs += product(systems, baseline)
    else:
        pairs = [(first, other) for other in [*systems[1:], *baseline]]
        leader = told_apart(view.order, 24)[first]
        axis = f"{leader} minus each, in {view.metric}"
        name, heads = lambda one: one.against, (f"{first} minus", view.metric)
    listed = verdict.compared(view.whole, metrics, pairs)
    if not listed:
        return
    scale = view.on_one_scale()
    dots = [
        _dot(view, name(one), one)
        for one in listed
        if one.metric in scale and one.against in systems
    ]
    drawn = around_zero(dots[:_MOST_DOTS], axis)
    reading = (
        f"Each gap with its {view.interval}. A filled dot has the colour of the system that is "
        "better; a hollow dot names no winner."
    )
    title = "Differences" if len(systems) <= _ALL_PAIRS else f"{first} against each of the others"
    table = tests_table(listed, name, heads)
    yield Exhibit("differences", title, reading if drawn else "", drawn, table)


def changes(view: View) -> Iterator[Exhibit]:
    """What a gate checked: new minus past, with the gate's own intervals."""
    checks = [check for check in view.gate["checks"] if check["against"]] if view.gate else []
    dots = [
        Dot(
            check["name"],
            *span(check, "value"),
            colour=view.colour(check["system"]),
            hollow=check["outcome"] != "failed",
        )
        for check in checks[:_MOST_DOTS]
    ]
    if drawn := around_zero(dots, "New minus past"):
        reading = "Each change with the interval that the gate judged. A filled dot failed."
        yield Exhibit("changes", "Changes", reading, drawn)


def _dot(view: View, name: str, one: Comparison) -> Dot:
    colour = GREY if one.winner is None else view.colour(one.winner)
    return Dot(name, one.difference, one.low, one.high, colour, hollow=one.winner is None)


def tests_table(listed: list[Comparison], name: Namer, heads: tuple[str, str]) -> Table:
    """A row for each comparison: its name, verdict, difference and adjusted p-value."""
    rows = []
    remarks: dict[str, list[str]] = defaultdict(list)
    for one in listed:
        p = one.p_adjusted
        stars = next((mark for bar, mark in _STARS if p < bar), "")
        rows.append(
            [
                Cell(name(one)),
                Cell(one.verdict, strong=one.winner is not None),
                replace(measured(one.difference, one.low, one.high), mark=stars),
                Cell(p_text(p)[2:].removeprefix("= "), None if math.isnan(p) else p),
            ]
        )
        if one.note:
            remarks[one.note].append(name(one))
    notes = [
        f"{'All' if len(own) == len(listed) > 2 else and_list(own)}: {note}."
        for note, own in remarks.items()
    ][:_MOST_NOTES]
    if any(row[2].mark for row in rows):
        notes.insert(0, "Adjusted p: * below 0.05, ** below 0.01, *** below 0.001.")
    return Table([heads[0], "verdict", heads[1], "adjusted p"], rows, " ".join(notes))

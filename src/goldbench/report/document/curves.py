"""A chart for each kind of curve, as its `Drawing` says."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

from goldbench.core.result import Curve, Drawing
from goldbench.report.charts.lines import lines, with_bands
from goldbench.report.charts.style import COLOURS, GREY, INK
from goldbench.report.document.parts import Exhibit
from goldbench.report.document.view import MOST_PICKED, View

_MOST_BY_CLASS = 4


def _kinds(view: View) -> Iterator[tuple[str, Drawing, list[Curve]]]:
    """The result's curves by kind, for the kinds that have a chart of their own."""
    found: dict[str, list[Curve]] = defaultdict(list)
    for curve in sorted(view.result.curves, key=lambda c: c.drawing.order if c.drawing else 9):
        found[curve.kind].append(_from_the_axis(curve))
    for kind, own in found.items():
        drawing = own[0].drawing or Drawing(kind.replace("_", " ").capitalize(), "")
        if drawing.y.title is None:
            title = view.axis(view.metric) if view.metric else "Score"
            drawing = replace(drawing, y=replace(drawing.y, title=title))
        if drawing.joins is None:
            yield kind, replace(drawing, reading=_reading(view, drawing)), own


def _reading(view: View, drawing: Drawing) -> str:
    return drawing.reading.replace("{interval}", view.interval)


def _joining(view: View, kind: str, system: str) -> tuple[dict[str, Curve], str]:
    """The system's curve that is drawn in the chart of this kind, if any, and how to read it."""
    for curve in view.result.curves:
        if curve.drawing and (curve.drawing.joins, curve.system) == (kind, system) and curve.x:
            return {system: curve}, f" {_reading(view, curve.drawing)}"
    return {}, ""


def curves(view: View) -> Iterator[Exhibit]:
    """Line charts of the curves, such as ROC, except scatter plots and those over time."""
    for kind, drawing, found in _kinds(view):
        if drawing.marks == "cloud" or drawing.x.scale == "date":
            continue
        if whole := {curve.system: curve for curve in found if curve.class_ is None}:
            yield _overlaid(view, kind, drawing, whole)
        else:
            yield from _of_classes(view, kind, drawing, found)


def _overlaid(view: View, kind: str, drawing: Drawing, known: dict[str, Curve]) -> Exhibit:
    # The baseline is the dashed line that a chart already has, unless it draws a table.
    tabled = (
        kind in view.result.tables
        and view.result.tables[kind].kind == "sequence"
        and bool(view.take(kind))
    )
    names = [
        s
        for s in dict.fromkeys([*view.order, *known])
        if s in known and (tabled or s != view.result.baseline)
    ]
    shown = {system: known[system] for system in (names or list(known))[: len(COLOURS)]}
    reading = drawing.reading + _bands(view, shown)
    if len(shown) < len(names):
        reading += f" These are the best {len(shown)} of {len(names)} systems."
    faint, more = _joining(view, kind, *shown) if len(shown) == 1 else ({}, "")
    drawn = lines(shown, _colours(view, shown), drawing, faint=faint)
    table, reading = view.table(kind) if tabled else None, (reading + more).strip()
    return Exhibit(kind, drawing.title, reading, drawn, table, folded=tabled, half=not tabled)


def _colours(view: View, shown: dict[str, Curve]) -> dict[str, str]:
    """A colour for each line. One that is no system, such as treating all, takes no system's."""
    spare = cycle((INK, GREY))
    return {name: view.colours.get(name) or next(spare) for name in shown}


def _of_classes(view: View, kind: str, drawing: Drawing, found: list[Curve]) -> Iterator[Exhibit]:
    systems = [s for s in view.rivals if any(curve.system == s for curve in found)]
    for system in systems[:_MOST_BY_CLASS]:
        shown = {str(curve.class_): curve for curve in found if curve.system == system}
        reading = f"{drawing.reading} Each line is one class against the rest"
        many = len(shown) < len(view.result.classes)
        reading += f", for the {len(shown)} commonest." if many else "."
        # With seven colours and four dashes, no two of twelve lines look alike.
        drawn = lines(shown, dict(zip(shown, cycle(COLOURS[:7]))), drawing)
        reading += _bands(view, shown)
        yield Exhibit(kind, drawing.title, reading, drawn, system=view.owner(system), half=True)


def _bands(view: View, shown: dict[str, Curve]) -> str:
    banded = list(with_bands(shown))
    whose = f" of {banded[0]}" if len(banded) == 1 < len(shown) else ""
    return f" Shading is the {view.interval}{whose} at each point." if banded else ""


def _from_the_axis(curve: Curve) -> Curve:
    """Extends a curve whose steps come before their points to x = 0, so that its area is whole."""
    if not (curve.x and curve.drawing and curve.drawing.marks == "steps-before"):
        return curve
    low, high = (side and [side[0], *side] for side in (curve.low, curve.high))
    return replace(curve, x=[0, *curve.x], y=[curve.y[0], *curve.y], low=low, high=high)


def over_time(view: View) -> Iterator[Exhibit]:
    """Line charts of the curves whose x axis is a date, with changes of the gold marked."""
    changes = view.result.about.get("gold_changes", ())
    for kind, drawing, own in _kinds(view):
        if drawing.x.scale == "date" and (found := [curve for curve in own if curve.x]):
            shown = {curve.system: curve for curve in found[: len(COLOURS)]}
            reading = drawing.reading + _bands(view, shown)
            if changes:
                reading += (
                    " The gold changed at each dashed line, so scores across it do not compare."
                )
            if len(shown) < len(found):
                reading += f" These are the first {len(shown)} of {len(found)} systems."
            drawn = lines(shown, _colours(view, shown), drawing, breaks=changes)
            yield Exhibit(kind, drawing.title, reading, drawn)


def clouds(view: View) -> Iterator[Exhibit]:
    """A scatter plot for each system, of each kind of curve that is drawn as a cloud of points."""
    for kind, drawing, own in _kinds(view):
        found = {curve.system: curve for curve in own if drawing.marks == "cloud"}
        for system in [s for s in view.rivals[:MOST_PICKED] if s in found]:
            line, more = _joining(view, kind, system)
            if len(found[system].x) < view.result.rows:
                more += f" The dots are a sample of {len(found[system].x):,}."
            drawn = lines(
                line, {system: view.colour(system)}, drawing, cloud={system: found[system]}
            )
            yield Exhibit(
                kind, drawing.title, drawing.reading + more, drawn, system=view.owner(system)
            )

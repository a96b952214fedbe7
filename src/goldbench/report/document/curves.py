"""A chart for each kind of curve."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle

from goldbench.core.result import BASELINE, Curve
from goldbench.report.charts.lines import Axes, lines, with_bands
from goldbench.report.charts.style import COLOURS
from goldbench.report.document.parts import Exhibit
from goldbench.report.document.view import MOST_PICKED, View

_UNIT = {"domain": [0, 1]}
_PERCENT = {"format": "%"}
_CALLED = "Share of rows, from the highest score down"
_MOST_BY_CLASS = 4


@dataclass(frozen=True)
class _Kind:
    title: str
    reading: str
    axes: Axes


_KINDS = {
    "roc": _Kind(
        "ROC curve",
        "Nearer the top left is better; the diagonal is guessing.",
        Axes("False-positive rate", "True-positive rate", _UNIT, _UNIT, diagonal=True),
    ),
    "precision_recall": _Kind(
        "Precision and recall",
        "Nearer the top right is better: it shows what finding more positives costs in precision.",
        Axes("Recall", "Precision", _UNIT, _UNIT, interpolate="step-before"),
    ),
    "calibration": _Kind(
        "Calibration",
        "On the diagonal, probabilities mean what they say; below it, they are too high.",
        Axes("Stated probability", "Observed rate", _UNIT, _UNIT, diagonal=True, points=True),
    ),
    "gain": _Kind(
        "Cumulative gain",
        "The share of positives found by taking the top rows; the diagonal is picking at random.",
        Axes(_CALLED, "Share of positives found", _UNIT, _UNIT, _PERCENT, diagonal=True),
    ),
    "lift": _Kind(
        "Lift",
        "How many times richer in positives the top rows are than rows picked at random.",
        Axes(_CALLED, "Lift", _UNIT, {"zero": True}, _PERCENT, level=1),
    ),
    "ks": _Kind(
        "Kolmogorov-Smirnov",
        "The peak is the K-S statistic, at the threshold that best parts the classes.",
        Axes("Threshold", "True- minus false-positive rate", y_scale={"zero": True}),
    ),
    "interpolated_precision": _Kind(
        "Interpolated precision",
        "Higher is better: the best precision at or past each recall, averaged over queries.",
        Axes("Recall", "Precision", _UNIT, _UNIT, points=True),
    ),
    "pr": _Kind(
        "Precision and recall",
        "Nearer the top right is better: the mean over classes, at an overlap (IoU) of 0.5.",
        Axes("Recall", "Precision", _UNIT, _UNIT),
    ),
    "learning": _Kind(
        "Learning curve",
        "If the held-out score still improves at the right edge, more data would help.",
        Axes("Training rows", "", points=True),
    ),
}
_RESIDUALS = Axes("Prediction", "Gold minus prediction", level=0)
_DRAWN_ELSEWHERE = ("roc_hull", "residuals", "residual_trend", "trend")


def curves(view: View) -> Iterator[Exhibit]:
    found: dict[str, list[Curve]] = defaultdict(list)
    for curve in view.result.curves:
        found[curve.kind].append(_from_the_axis(curve))
    for name in dict.fromkeys([*_KINDS, *found]):
        if name in found and name not in _DRAWN_ELSEWHERE:
            kind = _KINDS.get(name) or _Kind(name.replace("_", " ").capitalize(), "", Axes("", ""))
            if whole := [curve for curve in found[name] if curve.class_ is None]:
                yield _overlaid(view, name, kind, whole)
            else:
                yield from _of_classes(view, name, kind, found[name])


def _overlaid(view: View, name: str, kind: _Kind, found: list[Curve]) -> Exhibit:
    known = {curve.system: curve for curve in found}
    # The baseline is the dashed line that the chart already has.
    names = [s for s in dict.fromkeys([*view.order, *known]) if s in known and s != BASELINE]
    shown = {system: known[system] for system in (names or list(known))[: len(COLOURS)]}
    spare = cycle(COLOURS)
    colours = {system: view.colours.get(system) or next(spare) for system in shown}
    reading = kind.reading + _bands(view, shown)
    if len(shown) < len(names):
        reading += f" These are the best {len(shown)} of {len(names)} systems."
    hulls = {
        curve.system: curve
        for curve in view.result.curves
        if curve.kind == f"{name}_hull" and len(shown) == 1 and curve.system in shown
    }
    reading += " The thin line is the convex hull." if hulls else ""
    axes = kind.axes
    if name == "learning":
        axes = replace(axes, y=view.axis(view.metric) if view.metric else "Score")
    drawn = lines(shown, colours, axes, faint=hulls)
    return Exhibit(name, kind.title, reading.strip(), drawn, half=True)


def _of_classes(view: View, name: str, kind: _Kind, found: list[Curve]) -> Iterator[Exhibit]:
    systems = [s for s in view.rivals if any(curve.system == s for curve in found)]
    for system in systems[:_MOST_BY_CLASS]:
        shown = {str(curve.class_): curve for curve in found if curve.system == system}
        reading = f"{kind.reading} Each line is one class against the rest"
        many = len(shown) < len(view.result.classes)
        reading += f", for the {len(shown)} commonest." if many else "."
        # With seven colours and four dashes, no two of twelve lines look alike.
        colours = dict(zip(shown, cycle(COLOURS[:7])))
        drawn = lines(shown, colours, kind.axes)
        reading += _bands(view, shown)
        yield Exhibit(name, kind.title, reading, drawn, system=view.owner(system), half=True)


def _bands(view: View, shown: dict[str, Curve]) -> str:
    banded = list(with_bands(shown))
    whose = f" of {banded[0]}" if len(banded) == 1 < len(shown) else ""
    return f" Shading is the {view.interval}{whose} at each point." if banded else ""


def _from_the_axis(curve: Curve) -> Curve:
    """The first step of precision reaches back to a recall of 0, as average precision counts it."""
    if curve.kind != "precision_recall" or not curve.x:
        return curve
    low, high = (side and [side[0], *side] for side in (curve.low, curve.high))
    return replace(curve, x=[0, *curve.x], y=[curve.y[0], *curve.y], low=low, high=high)


def trend(view: View) -> Iterator[Exhibit]:
    found = [curve for curve in view.result.curves if curve.kind == "trend" and curve.x]
    if not found:
        return
    shown = {c.system: replace(c, x=[1000 * x for x in c.x]) for c in found[: len(COLOURS)]}
    changes = [1000 * x for x in view.result.about.get("gold_changes", ())]
    axes = Axes("Time (UTC)", view.axis(view.metric), points=True, in_time=True, breaks=changes)
    reading = f"A dot is one record.{_bands(view, shown)}"
    if changes:
        reading += " The gold changed at each dashed line, so scores across it do not compare."
    if len(shown) < len(found):
        reading += f" These are the first {len(shown)} of {len(found)} systems."
    drawn = lines(shown, {system: view.colour(system) for system in shown}, axes)
    yield Exhibit("trend", "Trend over time", reading, drawn)


def residuals(view: View) -> Iterator[Exhibit]:
    found = {(curve.kind, curve.system): curve for curve in view.result.curves}
    for system in view.rivals[:MOST_PICKED]:
        if points := found.get(("residuals", system)):
            mean = found.get(("residual_trend", system)) or replace(points, x=(), y=())
            colours = {system: view.colour(system)}
            drawn = lines({system: mean}, colours, _RESIDUALS, cloud={system: points})
            reading = "Errors should lie evenly around zero: a bend is bias, a fan is uneven noise."
            if mean.x:
                reading += f" The line is their mean, with its {view.interval}."
            if len(points.x) < view.result.rows:
                reading += f" The dots are a sample of {len(points.x):,}."
            yield Exhibit("residuals", "Residuals", reading, drawn, system=view.owner(system))

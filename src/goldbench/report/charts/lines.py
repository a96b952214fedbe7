"""Curves with their bands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle

from goldbench.core.result import Curve
from goldbench.report.charts.style import DASHES, INK, Spec, chart, guide, keyed, layer, quantity
from goldbench.report.text import harmless

MOST_BANDS = 3
_SOLID_LINES = 2


@dataclass(frozen=True)
class Axes:
    x: str
    y: str
    x_scale: Spec = field(default_factory=dict)
    y_scale: Spec = field(default_factory=dict)
    x_axis: Spec = field(default_factory=dict)
    diagonal: bool = False
    level: float | None = None
    """The height of a dashed line to compare with."""
    points: bool = False
    interpolate: str = "linear"


def lines(
    curves: Mapping[str, Curve],
    colours: Mapping[str, str],
    axes: Axes,
    *,
    faint: Mapping[str, Curve] | None = None,
    cloud: Mapping[str, Curve] | None = None,
) -> Spec:
    """`curves` by the name that the legend gives them, over `faint` lines and a `cloud` of dots."""
    x = quantity("x", axes.x, axes.x_axis, **axes.x_scale)
    y = quantity("y", axes.y, **axes.y_scale)
    place = {"x": x, "y": y, "color": keyed("name", colours)}
    path = place | {"order": {"field": "step", "type": "quantitative"}}
    look: Spec = {"interpolate": axes.interpolate, "strokeJoin": "round"}
    layers = []
    if axes.diagonal:
        ends = [{"x": 0, "y": 0}, {"x": 1, "y": 1}]
        dashed = {"color": INK, "opacity": 0.5, "strokeDash": [4, 4], "strokeWidth": 1}
        layers.append(layer("line", {"x": x, "y": y}, ends, **dashed))
    if cloud:
        layers.append(_unpacked(layer("circle", place, _packed(cloud), size=22, opacity=0.3)))
    if len(curves) <= MOST_BANDS and any(curve.low for curve in curves.values()):
        band = place | {"y": y | {"field": "low", "stack": None}, "y2": {"field": "high"}}
        layers.append(_unpacked(layer("area", band, opacity=0.16, **look), "low", "high"))
    if axes.level is not None:
        layers.append(guide("y", axes.level))
    if faint:
        layers.append(_unpacked(layer("line", path, _packed(faint), strokeWidth=1, opacity=0.5)))
    if len(colours) > _SOLID_LINES:
        path["strokeDash"] = keyed("name", dict(zip(colours, cycle(DASHES))))
    layers.append(_unpacked(layer("line", path, strokeWidth=2, **look)))
    tips = [
        {"field": "name", "title": "line"},
        *({"field": f, "type": "quantitative", "format": ".4~r"} for f in "xy"),
    ]
    dots = layer("circle", place | {"tooltip": tips}, size=45, opacity=int(axes.points))
    spec = chart(_packed(curves), [*layers, _unpacked(dots)])
    spec["config"]["legend"] |= {"symbolType": "stroke", "symbolSize": 400, "symbolStrokeWidth": 3}
    return spec


def _packed(curves: Mapping[str, Curve]) -> list[Spec]:
    """A row of lists for each curve, which is a third of the size of a row for each point."""
    rows = []
    for name, curve in curves.items():
        row = {"name": harmless(name), "x": _short(curve.x), "y": _short(curve.y)}
        banded = len(curves) <= MOST_BANDS
        ends = {"low": curve.low, "high": curve.high}
        rows.append(row | {end: _short(own if banded and own else ()) for end, own in ends.items()})
    return rows


def _unpacked(drawn: Spec, *more: str) -> Spec:
    steps = [{"flatten": ["x", "y", *more]}, {"window": [{"op": "row_number", "as": "step"}]}]
    return drawn | {"transform": steps}


def _short(values: Sequence[float | None]) -> list[float | None]:
    """Rounded to well below a pixel, wherever the values lie."""
    known = [value for value in values if value is not None]
    if not known or max(known) == min(known):
        return list(values)
    offset = max(map(abs, known)) / (max(known) - min(known))
    digits = 3 + len(str(int(offset)))
    return [None if value is None else float(f"{value:.{digits}g}") for value in values]

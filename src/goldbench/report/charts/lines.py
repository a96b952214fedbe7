"""Curves with their bands."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle

from goldbench.core.result import Curve, Drawing
from goldbench.report.charts.style import DASHES, INK, Spec, chart, guide, keyed, layer, quantity
from goldbench.report.text import harmless

_MOST_BANDS = 3
_SOLID_LINES = 2
_UNIT = {"domain": [0, 1]}
_SCALES: dict[str, Spec] = {"from-zero": {"zero": True}, "unit": _UNIT, "percent": _UNIT}
_STEPS = {"steps-before": "step-before", "steps-after": "step-after"}


def lines(
    curves: Mapping[str, Curve],
    colours: Mapping[str, str],
    drawing: Drawing,
    *,
    faint: Mapping[str, Curve] | None = None,
    cloud: Mapping[str, Curve] | None = None,
    breaks: Sequence[float] = (),
) -> Spec:
    """`curves` by the name that the legend gives them, over `faint` lines and a `cloud` of dots."""
    x, y = (
        quantity(
            name,
            axis.title,
            {"format": "%"} if axis.scale == "percent" else {},
            **_SCALES.get(axis.scale, {}),
        )
        for name, axis in (("x", drawing.x), ("y", drawing.y))
    )
    breaks = [*breaks, *([] if drawing.upright is None else [drawing.upright])]
    in_time, points = drawing.x.scale == "date", drawing.marks == "points"
    if in_time:
        curves = {name: replace(c, x=[1000 * at for at in c.x]) for name, c in curves.items()}
        breaks = [1000 * at for at in breaks]
        x |= _in_time([at for curve in curves.values() for at in curve.x])
    place = {"x": x, "y": y, "color": keyed("name", colours)}
    path = place | {"order": {"field": "step", "type": "quantitative"}}
    look: Spec = {"interpolate": _STEPS.get(drawing.marks, "linear"), "strokeJoin": "round"}
    layers = []
    if drawing.diagonal:
        ends = [{"x": 0, "y": 0}, {"x": 1, "y": 1}]
        dashed = {"color": INK, "opacity": 0.5, "strokeDash": [4, 4], "strokeWidth": 1}
        layers.append(layer("line", {"x": x, "y": y}, ends, **dashed))
    if cloud:
        layers.append(_unpacked(layer("circle", place, _packed(cloud), size=22, opacity=0.3)))
    if bands := with_bands(curves):
        band = place | {"y": y | {"field": "low", "stack": None}, "y2": {"field": "high"}}
        area = layer("area", band, _packed(bands, "low", "high"), opacity=0.16, **look)
        # A band around one point has no width to fill.
        lone = {name: curve for name, curve in bands.items() if len(curve.x) == 1}
        whisker = layer("rule", band, _packed(lone, "low", "high"), strokeWidth=6, opacity=0.3)
        layers += [_unpacked(one, "low", "high") for one in (area, whisker)]
    upright = [{"x": at} for at in breaks]
    layers.append(layer("rule", {"x": x}, upright, color=INK, opacity=0.6, strokeDash=[4, 4]))
    if drawing.level is not None:
        layers.append(guide("y", drawing.level))
    if faint:
        thin = layer("line", path | {"color": {"value": INK}}, _packed(faint), strokeWidth=0.75)
        layers.append(_unpacked(thin))
    if len(colours) > _SOLID_LINES:
        path["strokeDash"] = keyed("name", dict(zip(colours, cycle(DASHES))))
    if any(curve.x for curve in curves.values()):
        layers.append(_unpacked(layer("line", path, strokeWidth=2, **look)))
    figures = ({"field": f, "type": "quantitative", "format": ".4~r"} for f in "xy"[in_time:])
    tips = [{"field": "name", "title": "line"}, *figures]
    dots = _unpacked(layer("circle", place | {"tooltip": tips}, size=45, opacity=int(points)))
    if not points:
        # These dots are only there to be pointed at, and thousands of them slow the page.
        dots["transform"].append({"filter": "datum.step % 5 == 1"})
    spec = chart(_packed(curves), [*layers, dots] if any(c.x for c in curves.values()) else layers)
    spec["config"]["legend"] |= {"symbolType": "stroke", "symbolSize": 400, "symbolStrokeWidth": 3}
    return spec


def _in_time(moments: Sequence[float]) -> Spec:
    days = (max(moments) - min(moments)) / 86_400_000
    form = "%-d %b %Y" if days > 4 else "%-d %b %H:%M" if days > 0.005 else "%H:%M:%S"
    axis = {"format": form, "tickCount": 4, "labelSeparation": 12}
    return {"type": "temporal", "scale": {"type": "utc", "padding": 12}, "axis": axis}


def with_bands(curves: Mapping[str, Curve]) -> dict[str, Curve]:
    """Many bands would hide the lines, so then only the first line has its own."""
    first = list(curves)[: _MOST_BANDS if len(curves) <= _MOST_BANDS else 1]
    return {name: curves[name] for name in first if curves[name].low}


def _packed(curves: Mapping[str, Curve], *more: str) -> list[Spec]:
    """A row of lists for each curve, which is a third of the size of a row for each point."""
    return [
        {"name": harmless(name)} | {key: _short(getattr(curve, key)) for key in ("x", "y", *more)}
        for name, curve in curves.items()
    ]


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

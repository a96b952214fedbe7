"""Values with their intervals, one to a row."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from goldbench.core.digits import with_interval
from goldbench.report.charts.style import (
    GREY,
    INK,
    Spec,
    category,
    chart,
    guide,
    keyed,
    layer,
    literal,
    quantity,
)
from goldbench.report.text import harmless

_MOST_LABELLED = 10
# A label turns inwards near an end of the axis, and steps aside from its own dashed line.
_AT = "scale('x', datum.value)"
_HALF = "3 * length(datum.shown)"
_ALIGN = (
    f"datum.ruled ? ({_AT} < width / 2 ? 'left' : 'right') : "
    f"{_AT} < {_HALF} ? 'left' : {_AT} > width - {_HALF} ? 'right' : 'center'"
)
_NUDGE = f"datum.ruled ? ({_AT} < width / 2 ? 5 : -5) : 0"


@dataclass(frozen=True)
class Dot:
    """One point of a dot-and-whisker chart: a named value, its interval and its look."""

    name: str
    value: float
    low: float = math.nan
    high: float = math.nan
    colour: str = GREY
    series: str = ""
    """Which of several dots on a row this is."""
    hollow: bool = False
    ruled: bool = False
    """Whether a line through the dot crosses all rows, as a mark to beat."""


def whiskers(dots: Sequence[Dot], title: str, *, from_zero: bool = False) -> Spec | None:
    """A dot-and-whisker chart, with each value written above its dot where there is room."""
    rows = _rows(dots)
    if not rows:
        return None
    labelled = len(rows) <= _MOST_LABELLED
    x = quantity("value", title, padding=28 if labelled else 12, nice=False)
    if from_zero and min(row["low"] for row in rows) >= 0:
        x["scale"] = {"domain": [0, max(row["high"] for row in rows) or 1], "nice": True}
    y = category("name", [row["name"] for row in rows], labelFontSize=13)
    colour = {"color": literal("colour")}
    marks = [row for row in rows if row["ruled"]]
    layers = [
        layer("rule", {"x": x, **colour}, marks, strokeDash=[4, 4], opacity=0.6),
        *_dots({"x": x, "y": y, **colour}, size=110 if labelled else 60),
    ]
    if labelled:
        text = {"x": x, "y": y, "text": {"field": "shown"}}
        layers.append(layer("text", text, dy=-14, align={"expr": _ALIGN}, dx={"expr": _NUDGE}))
    return chart(rows, layers, len(rows) * (46 if labelled else 22))


def around_zero(dots: Sequence[Dot], title: str) -> Spec | None:
    """A forest plot of differences and their intervals, around a line at zero."""
    rows = _rows(dots)
    if not rows:
        return None
    encoding = {
        "x": quantity("value", title, padding=12, nice=False),
        "y": category("name", [row["name"] for row in rows], labelFontSize=13),
        "color": literal("colour"),
    }
    return chart(rows, [guide("x", 0), *_dots(encoding, size=80)], len(rows) * 33)


def grouped(dots: Sequence[Dot], title: str, colours: Mapping[str, str]) -> Spec | None:
    """A dot-and-whisker chart with several systems on each row."""
    rows = _rows(dots)
    if not rows:
        return None
    y = category("name", [row["name"] for row in rows], grid=True, tickBand="extent")
    y["axis"]["gridOpacity"] = 0.4
    y["scale"] |= {"type": "band", "paddingInner": 0, "paddingOuter": 0}
    series = [harmless(name) for name in colours]
    encoding = {
        "x": quantity("value", title, padding=12, nice=False),
        "y": y,
        "yOffset": {
            "field": "series",
            "type": "nominal",
            "scale": {"domain": series, "padding": 1},
        },
        "color": keyed("series", colours),
    }
    height = len(y["scale"]["domain"]) * (18 + 11 * len(colours))
    return chart(rows, _dots(encoding, size=55), height)


def strips(dots: Sequence[Dot], title: str) -> Spec | None:
    """A strip plot: many values on each row, with a tick at their mean."""
    rows = _rows(dots)
    if not rows:
        return None
    x, y = quantity("value", title, padding=12), category("name", [row["name"] for row in rows])
    each = {"x": x, "y": y, "color": literal("colour"), "tooltip": {"field": "tip"}}
    layers = [
        layer("circle", each, size=70, opacity=0.55),
        layer("tick", {"x": x | {"aggregate": "mean"}, "y": y}, color=INK, size=22, thickness=2),
    ]
    return chart(rows, layers, len(y["scale"]["domain"]) * 32)


def _dots(encoding: Spec, size: int) -> list[Spec]:
    span = encoding | {"x": encoding["x"] | {"field": "low"}, "x2": {"field": "high"}}
    fill = {"fillOpacity": {"field": "solid", "type": "quantitative", "scale": None}}
    dot = encoding | fill | {"stroke": literal("colour"), "tooltip": {"field": "tip"}}
    return [
        layer("rule", span, strokeWidth=2.5, strokeCap="round"),
        layer("point", dot, filled=True, size=size, opacity=1, strokeWidth=2),
    ]


def _rows(dots: Sequence[Dot]) -> list[Spec]:
    rows = []
    for dot in (dot for dot in dots if not math.isnan(dot.value)):
        shown, bare = with_interval(dot.value, dot.low, dot.high), math.isnan(dot.high - dot.low)
        rows.append(
            {
                "name": harmless(dot.name),
                "series": harmless(dot.series),
                "value": dot.value,
                "low": dot.value if bare else dot.low,
                "high": dot.value if bare else dot.high,
                "colour": dot.colour,
                "solid": 0 if dot.hollow else 1,
                "ruled": dot.ruled,
                "shown": shown,
                "tip": harmless(f"{dot.name}{dot.series and ', '}{dot.series}: {shown}"),
            }
        )
    return rows


def against(dots: Sequence[Dot], costs: Mapping[str, float], axes: tuple[str, str]) -> Spec | None:
    """A chart of each system's score and interval against its cost, which is on a log scale."""
    rows = [row | {"cost": costs[dot.name]} for dot in dots for row in _rows([dot])]
    if not rows:
        return None
    ends = [min(costs.values()) / 3, max(costs.values()) * 3]
    decades = [10.0**power for power in range(-9, 9) if ends[0] <= 10.0**power <= ends[1]]
    ticks = {"format": "~g", **({"values": decades} if len(decades) > 1 else {})}
    place = {
        "x": quantity("cost", axes[0], ticks, type="log", domain=ends, nice=False),
        "y": quantity("value", axes[1], padding=12),
        "color": keyed("name", {dot.name: dot.colour for dot in dots}),
    }
    del place["x"]["scale"]["zero"]
    span = place | {"y": place["y"] | {"field": "low"}, "y2": {"field": "high"}}
    layers = [
        layer("rule", span, strokeWidth=2),
        layer("circle", place | {"tooltip": {"field": "tip"}}, size=110, opacity=1),
    ]
    return chart(rows, layers)

"""What all charts share: colours, type, and the small words of Vega-Lite."""

from collections.abc import Mapping, Sequence
from typing import Any

from goldbench.report.text import harmless

Spec = dict[str, Any]

# Hues after Okabe and Ito, then Tol, at a lightness that shows on white and on near-black.
COLOURS = ("#1f7fc4", "#d98400", "#009e73", "#cc6fa6", "#56b4e9", "#d1501f", "#8873d8", "#999933")
DASHES = ([1, 0], [7, 3], [2, 2], [9, 3, 2, 3])
GREY = "#8a8f98"
# Follows the text around the chart, so that one drawing serves light, dark and print.
INK = "currentColor"
_SLATE = "#6b7f99"
_WIDTH = 480
# A tick with a long run of zeros takes an exponent.
_TICK = (
    "datum.value == 0 ? '0' : inrange(abs(datum.value), [1e-5, 1e9]) ? datum.label : "
    "format(datum.value, '.6~e')"
)


def palette(listed: Sequence[str], standing: Sequence[str], baseline: str | None) -> dict[str, str]:
    """A colour for each system, in the order listed. Past eight, only the best keep their own."""
    best = [system for system in standing if system != baseline][: len(COLOURS)]
    own = dict(zip((system for system in listed if system in best), COLOURS, strict=False))
    return {s: own.get(s, GREY if s == baseline else _SLATE) for s in listed}


def quantity(field: str, title: str | None, axis: Spec | None = None, **scale: Any) -> Spec:
    """The Vega-Lite encoding of a numeric field on an axis, which need not start at zero."""
    return {
        "field": field,
        "type": "quantitative",
        "title": title and harmless(title),
        "scale": {"zero": False, **scale},
        "axis": {"labelExpr": _TICK, **(axis or {})},
    }


def category(field: str, names: Sequence[str], title: str | None = None, **axis: Any) -> Spec:
    """The Vega-Lite encoding of a nominal field on an axis, in the order of `names`."""
    return {
        "field": field,
        "type": "nominal",
        "title": title,
        "scale": {"domain": list(dict.fromkeys(names))},
        "axis": {"ticks": False, "domain": False, "labelPadding": 8, "labelOpacity": 1, **axis},
    }


def keyed(field: str, looks: Mapping[str, Any], *, legend: bool = True) -> Spec:
    """The Vega-Lite encoding that gives each name its colour or dash, with an optional legend."""
    return {
        "field": field,
        "type": "nominal",
        "scale": {"domain": [harmless(name) for name in looks], "range": list(looks.values())},
        "legend": {"title": None} if legend and len(looks) > 1 else None,
    }


def literal(field: str) -> Spec:
    """The Vega-Lite encoding of a field that holds the colour or the shape itself."""
    return {"field": field, "type": "nominal", "scale": None}


def layer(mark: str, encoding: Spec, rows: Sequence[Spec] | None = None, **look: Any) -> Spec:
    """One Vega-Lite layer: a mark and its encoding, on its own `rows` or else the chart's."""
    data = {} if rows is None else {"data": {"values": list(rows)}}
    return {**data, "mark": {"type": mark, **look}, "encoding": encoding}


def guide(channel: str, value: float) -> Spec:
    """A dashed line across the chart."""
    at = {channel: {"datum": value, "type": "quantitative"}}
    return layer("rule", at, [{}], color=INK, opacity=0.5, strokeDash=[4, 4])


def chart(rows: Sequence[Spec], layers: Sequence[Spec], height: float = 260) -> Spec:
    """A whole layered Vega-Lite specification, with its data, size and the shared theme."""
    text = {"labelColor": INK, "titleColor": INK, "labelFontSize": 12, "titleFontSize": 12}
    lines = {"gridColor": GREY, "gridOpacity": 0.2, "domainColor": GREY, "tickColor": GREY}
    return {
        "data": {"values": list(rows)},
        "layer": [one for one in layers if one.get("data") != {"values": []}],
        "width": _WIDTH,
        "height": height,
        "config": {
            "font": "Helvetica, Arial, sans-serif",
            "aria": False,
            "view": {"stroke": None},
            "axis": text
            | lines
            | {"labelOpacity": 0.75, "titleFontWeight": 400, "titlePadding": 8},
            "axisQuantitative": {"tickCount": 5, "labelSeparation": 6},
            "legend": text | {"orient": "top", "columns": 4, "symbolOpacity": 1, "offset": 10},
            "text": {"color": INK, "fontSize": 12},
        },
    }

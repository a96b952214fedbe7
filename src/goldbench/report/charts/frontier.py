"""Systems placed by their score and their cost, with the frontier that the best of them form."""

from collections.abc import Mapping, Sequence

from goldbench.core.digits import number
from goldbench.report.charts.style import GREY, INK, Spec, chart, layer, literal, quantity
from goldbench.report.charts.whiskers import Dot
from goldbench.report.names import told_apart
from goldbench.report.text import harmless

_WIDE_RANGE = 20
_LONGEST_LABEL = 22
_ALIGN = "scale('x', datum.cost) < width / 3 ? 'left' : 'right'"


def frontier(
    dots: Sequence[Dot], costs: Mapping[str, float], best: Sequence[str], axes: tuple[str, str]
) -> Spec:
    """A dot for each system. Those in `best` are filled, named and joined by a line."""
    short = told_apart(best, _LONGEST_LABEL)
    rows = [
        {
            "value": dot.value,
            "cost": costs[dot.name],
            "colour": dot.colour,
            "label": harmless(short.get(dot.name, "")),
            "tip": harmless(f"{dot.name}: {number(dot.value)} at {number(costs[dot.name])}"),
        }
        for dot in dots
    ]
    least, most = min(costs.values()), max(costs.values())
    x = quantity("cost", axes[0], padding=12)
    if most > _WIDE_RANGE * least > 0:
        x["scale"] = {"type": "log", "nice": False, "padding": 12}
    place = {"x": x, "y": quantity("value", axes[1], padding=20)}
    each = place | {"color": literal("colour"), "tooltip": {"field": "tip"}}
    on = [row for row, dot in zip(rows, dots, strict=True) if dot.name in short]
    named = place | {"text": {"field": "label"}}
    layers = [
        layer("line", place, on, color=GREY),
        layer("point", each, size=60, opacity=1),
        layer("circle", each, on, size=110, opacity=1),
        layer("text", named, on, dy=-11, align={"expr": _ALIGN}, color=INK, fontSize=11),
    ]
    return chart(rows, layers, 300)

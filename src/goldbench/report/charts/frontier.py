"""Systems placed by their score and their cost, with the frontier that the best of them form."""

from collections.abc import Mapping, Sequence
from itertools import cycle

from goldbench.core.digits import number
from goldbench.report.charts.style import COLOURS, GREY, Spec, chart, keyed, layer, quantity
from goldbench.report.charts.whiskers import Dot
from goldbench.report.text import harmless

_WIDE_RANGE = 20


def frontier(
    dots: Sequence[Dot], costs: Mapping[str, float], best: Sequence[str], axes: tuple[str, str]
) -> Spec:
    """A dot for each system. Those in `best` are filled, named and joined by a line."""
    rows = [
        {
            "name": harmless(dot.name),
            "value": dot.value,
            "cost": costs[dot.name],
            "tip": harmless(f"{dot.name}: {number(dot.value)} at {number(costs[dot.name])}"),
        }
        for dot in dots
    ]
    own = {dot.name: dot.colour for dot in dots if dot.name in best}
    # A system far down the board has no colour of its own in the other charts.
    spare = cycle([colour for colour in COLOURS if colour not in own.values()] or [GREY])
    colours = {name: colour if colour in COLOURS else next(spare) for name, colour in own.items()}
    x = quantity("cost", axes[0], padding=12)
    if max(costs.values()) > _WIDE_RANGE * min(costs.values()) > 0:
        x["scale"] = {"type": "log", "nice": False, "padding": 12}
    place = {"x": x, "y": quantity("value", axes[1], padding=12)}
    each = place | {"tooltip": {"field": "tip"}}
    named = keyed("name", colours) | {"legend": {"title": None, "columns": 2}}
    on = [row for row, dot in zip(rows, dots, strict=True) if dot.name in own]
    layers = [
        layer("line", place, on, color=GREY),
        layer("point", each, size=60, color=GREY),
        layer("circle", each | {"color": named}, on, size=130, opacity=1),
    ]
    return chart(rows, layers, 300)

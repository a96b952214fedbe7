"""Bars and matrices."""

from collections.abc import Mapping, Sequence

from goldbench.report.charts.style import Spec, category, chart, keyed, layer, literal, quantity
from goldbench.report.text import cell, harmless


def bars(counts: Mapping[str, float], title: str, colour: str) -> Spec:
    """A horizontal bar chart of counts, each labelled with its value."""
    rows = [{"name": harmless(name), "n": n, "shown": cell(n)} for name, n in counts.items()]
    whole = {"tickMinStep": 1} if all(float(n).is_integer() for n in counts.values()) else {}
    place = {
        "x": quantity("n", title, whole, zero=True),
        "y": category("name", [harmless(name) for name in counts]),
    }
    layers = [
        layer("bar", place | {"tooltip": {"field": "name"}}, color=colour, height=14),
        layer("text", place | {"text": {"field": "shown"}}, align="left", dx=4),
    ]
    return chart(rows, layers, 24 * len(rows))


def shares(counts: Mapping[str, Mapping[str, float]], colours: Mapping[str, str]) -> Spec:
    """A full bar for each name, split into the parts that `colours` lists."""
    rows = [
        {"name": harmless(name), "part": part, "n": own[part], "place": place}
        | {"tip": f"{part}: {cell(own[part])}"}
        for name, own in counts.items()
        for place, part in enumerate(colours)
    ]
    encoding = {
        "x": quantity("n", "Share", {"format": "%"}, zero=True) | {"stack": "normalize"},
        "y": category("name", [harmless(name) for name in counts]),
        "color": keyed("part", colours),
        "order": {"field": "place", "type": "quantitative"},
        "tooltip": {"field": "tip"},
    }
    return chart(rows, [layer("bar", encoding, height=20)], 32 * len(counts))


def thin_bars(values: Sequence[tuple[str, float, str]], axes: tuple[str, str]) -> Spec:
    """A thin bar for each (name, value, colour), in the order given."""
    rows = [
        {"from": i, "to": i + 1, "value": value, "colour": colour}
        | {"tip": f"{harmless(name)}: {cell(value)}"}
        for i, (name, value, colour) in enumerate(values)
    ]
    encoding = {
        "x": quantity(
            "from", axes[0], {"labels": False, "ticks": False, "grid": False}, nice=False
        ),
        "x2": {"field": "to"},
        "y": quantity("value", axes[1], zero=True),
        "y2": {"datum": 0},
        "color": literal("colour"),
        "tooltip": {"field": "tip"},
    }
    return chart(rows, [layer("rect", encoding)])


def matrix(cells: Sequence[tuple[str, str, float, float]], colour: str) -> Spec:
    """A confusion matrix as a heat map.

    `cells` has (gold, answer, count, share of that gold) for every cell, row by row.
    """
    rows = [
        {"gold": harmless(gold), "answer": harmless(answer), "share": share}
        | {"count": cell(count) if count else "", "rate": f"{share:.0%}" if count else ""}
        for gold, answer, count, share in cells
    ]
    place = {
        "x": category("answer", [harmless(one[1]) for one in cells], "Predicted", orient="top"),
        "y": category("gold", [harmless(one[0]) for one in cells], "Gold"),
    }
    answers = place["x"]["scale"]["domain"]
    place["x"]["axis"]["labelAngle"] = 0 if max(map(len, answers)) * len(answers) < 64 else -45
    shade = {"domain": [0, 1], "range": [0.04, 0.7]}
    fill = {"field": "share", "type": "quantitative", "scale": shade, "legend": None}
    layers = [
        layer("rect", place | {"opacity": fill}, color=colour),
        layer("text", place | {"text": {"field": "count"}}, dy=-7),
        layer("text", place | {"text": {"field": "rate"}}, dy=8, fontSize=10, opacity=0.75),
    ]
    return chart(rows, layers, max(160, 38 * len(place["y"]["scale"]["domain"])))

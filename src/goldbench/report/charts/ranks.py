"""The critical-difference diagram."""

from collections.abc import Mapping, Sequence

from goldbench.report.charts.style import INK, Spec, category, chart, layer, literal, quantity
from goldbench.report.text import harmless

_RULER = "critical difference "


def critical_difference(
    ranks: Mapping[str, float],
    groups: Sequence[Sequence[str]],
    critical: float | None,
    colours: Mapping[str, str],
) -> Spec:
    """A row for each system, which stays legible on a phone and with many systems."""
    rows = [
        {"name": harmless(system), "rank": rank, "shown": f"{rank:.2f}", "colour": colours[system]}
        for system, rank in ranks.items()
    ]
    ruler = [] if critical is None else [{"name": _RULER, "rank": 1, "to": 1 + critical}]
    spans = [[ranks[system] for system in group] for group in groups]
    # Each group has a row of its own, told apart by a name that shows as blank.
    ties = [
        {"name": " " * (i + 1) if i else "not told apart ", "rank": min(own), "to": max(own)}
        for i, own in enumerate(spans)
    ]
    drops = [
        {"name": harmless(system), "rank": ranks[system], "to": tie["name"]}
        for tie, group in zip(ties, groups, strict=True)
        for system in group
    ]
    top = max(len(ranks), 1 + (critical or 0))
    ticks = list(range(1, int(top) + 1, 1 + int(top) // 12))
    axis = {"orient": "top", "values": ticks, "format": "d"}
    names = [str(row["name"]) for part in (ruler, rows, ties) for row in part]
    place = {
        "x": quantity("rank", "Average rank (1 is best)", axis, domain=[1, top], nice=False),
        "y": category("name", names, labelFontSize=13),
    }
    span = place | {"x2": {"field": "to"}}
    layers = [
        layer("rule", place | {"y2": {"field": "to"}}, drops, color=INK, opacity=0.15),
        layer("rule", span, ruler, color=INK, strokeWidth=1.5),
        layer("rule", span, ties, color=INK, strokeWidth=5, strokeCap="round"),
        layer("circle", place | {"color": literal("colour")}, size=110, opacity=1),
        layer("text", place | {"text": {"field": "shown"}}, align="left", dx=10),
    ]
    return chart(rows, layers, 26 * len(names))

"""The last step before a chart is drawn: its names are marked, and cut to fit."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from rich.cells import cell_len

from goldbench.report.charts.style import Spec
from goldbench.report.names import told_apart

_ROOM = (20, 40)
"""Letters for a name on a phone, and elsewhere."""
_TWO_LINES = 38
"""Pixels for a row whose name has two lines."""
_PAIR = re.compile("( [−→] |, (?!.* [−→] ))")
_SHORT_NAME = "cuts[room][indexof(names, datum.value)]"


def labelled(chart: Spec, marked: Callable[[str], str]) -> Spec:
    """A copy of a chart with its texts `marked`, and long names cut for axes and legends.

    Vega's own cut would keep only the start that the names share.
    """
    spec: Spec = _with_texts(chart, marked)
    names: dict[str, None] = {}
    for channel in (own for one in spec["layer"] for own in one["encoding"].values()):
        if isinstance(channel, dict) and channel.get("type") == "nominal" and channel.get("scale"):
            own = [name for name in channel["scale"].get("domain", ()) if isinstance(name, str)]
            guide = channel.get("axis") or channel.get("legend")
            if guide and any(cell_len(name) > _ROOM[0] for name in own):
                names |= dict.fromkeys(own)
                guide |= {"labelExpr": _SHORT_NAME, "labelLimit": 0}
    if not names:
        return spec
    cuts = [_labels(list(names), width) for width in _ROOM]
    if any(isinstance(label, list) for label in cuts[0]):
        places = (one["encoding"].get("y", {}).get("scale", {}) for one in spec["layer"])
        rows = max(len(scale.get("domain", ())) for scale in places)
        spec["height"] = max(spec["height"], rows * _TWO_LINES)
    values = {"names": list(names), "cuts": cuts, "room": 1}
    return spec | {"params": [{"name": name, "value": value} for name, value in values.items()]}


def _with_texts(value: Any, changed: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(inner, changed) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_texts(inner, changed) for inner in value]
    return changed(value) if isinstance(value, str) else value


def _labels(names: Sequence[str], width: int) -> list[str | list[str]]:
    """A pair such as "a − b" or "a, b" that is too long gets a line for each side."""
    parts = [[name] if cell_len(name) <= width else _PAIR.split(name, 1) for name in names]
    short = told_apart((side for own in parts for side in own[::2]), width)
    return [
        short[own[0]] if len(own) == 1 else [short[own[0]], own[1].lstrip(", ") + short[own[2]]]
        for own in parts
    ]

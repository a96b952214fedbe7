"""The catalogue of metrics, as the terminal shows it."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from goldbench.core.best import in_words
from goldbench.report.grid import WIDTH, wrapped

Traits = dict[str, Any]

_AVERAGE = re.compile(r"(.+)_(macro|micro|weighted)(@.*)?")
_NAME_WIDTH = 27


def families(metrics: Sequence[Traits]) -> Iterator[tuple[str, list[tuple[Traits, bool]]]]:
    """By task, each metric with whether it has the three averages, which are not listed apart."""
    for task, group in groupby(metrics, key=lambda traits: traits["task"]):
        own = {traits["name"]: traits for traits in sorted(group, key=_in_order)}
        parents = {
            name: parent
            for name in own
            if (match := _AVERAGE.fullmatch(name))
            and (parent := match[1] + (match[3] or "")) in own
            and own[parent]["per_class"]
        }
        yield task, [(own[name], name in parents.values()) for name in own if name not in parents]


def _in_order(traits: Traits) -> str:
    return str(traits["name"]).casefold()


def listed_by_task(metrics: Sequence[Traits]) -> str:
    """The list that `goldbench metrics` prints: each metric's name and summary, by task."""
    lines = []
    for task, own in families(metrics):
        lines.append(task)
        for traits, averaged in own:
            name = f"  {traits['name']}{' *' * averaged} ".ljust(_NAME_WIDTH)
            summary = traits["summary"].replace("`", "")
            lines += textwrap.wrap(
                summary, WIDTH, initial_indent=name, subsequent_indent=" " * _NAME_WIDTH
            )
        lines.append("")
    lines.append("* also averaged over classes, with _macro, _micro or _weighted.")
    return "\n".join([*lines, "`goldbench metrics NAME` says more about one."])


def range_text(traits: Traits) -> str:
    low, high = traits["range"]
    if low is None:
        return "any" if high is None else f"up to {high:g}"
    return f"{low:g} and up" if high is None else f"{low:g} to {high:g}"


def explained(metrics: Sequence[Traits]) -> str:
    """Help text for each metric: its meaning, direction, range, needs and interval method."""
    blocks = []
    for traits in metrics:
        lines = [
            f"{traits['name']} ({traits['task']})",
            traits["summary"].replace("`", ""),
            f"{in_words(traits['best']).capitalize()} is better. Range: {range_text(traits)}.",
            f"Needs {traits['needs']}. Interval: {traits['interval']}.",
            traits["per_class"] and "Given for the positive class, or else for each class.",
            traits["undefined"] and f"Undefined when {traits['undefined']}.",
        ]
        blocks.append("\n".join(part for line in lines if line for part in wrapped(line)))
    return "\n\n".join(blocks)

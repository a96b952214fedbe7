"""Scores the slices that a task itself asks for, as a table and perhaps a curve."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from goldbench.core.result import Curve, Estimate, Listing
from goldbench.scoring.estimates import mean_estimate
from goldbench.scoring.row_scope import RowScope
from goldbench.tasks.hooks import Breakdown


def broken_down(whole: RowScope, asked: Breakdown) -> tuple[list[Estimate], Listing, list[Curve]]:
    """Scores the slices that a task asks for, giving estimates, a table and any curves.

    A system is a column where the slices lie on an axis, and otherwise a row of each slice.
    """
    estimates, rows = [], []
    for name, items in asked.slices:
        scope = whole.within(items, name)
        scopes, about = [scope, *scope.repeats], {**name, "size": scope.size}
        found = {s: [mean_estimate(scopes, s, m)[0] for m in asked.metrics] for s in scope.systems}
        estimates += [one for own in found.values() for one in own]
        if asked.drawing:
            rows.append(about | cells({system: own[0] for system, own in found.items()}))
        else:
            shown = {s: {e.metric: e for e in own[: asked.shown]} for s, own in found.items()}
            rows += [{"system": system, **about, **cells(own)} for system, own in shown.items()]
    names = whole.systems if asked.drawing else [m.name for m in asked.metrics[: asked.shown]]
    listing = Listing(
        asked.title,
        rows,
        in_summary=True,
        kind="sequence" if asked.drawing else "breakdown",
        intervals={name: ends_of(name) for name in names},
    )
    return estimates, listing, list(_curves(asked, estimates))


def ends_of(column: str) -> tuple[str, str]:
    """The names of the two columns that hold the ends of a column's confidence interval."""
    return f"{column}_low", f"{column}_high"


def cells(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    """Estimates as the cells of a table row: one for each value, and two for its interval."""
    return {
        key: value
        for name, one in estimates.items()
        for key, value in zip((name, *ends_of(name)), (one.value, one.low, one.high), strict=True)
    }


def _curves(asked: Breakdown, estimates: Sequence[Estimate]) -> Iterator[Curve]:
    place = {str(name): x for (name, _), x in zip(asked.slices, asked.places, strict=False)}
    drawn = [e for e in estimates if e.metric == asked.metrics[0].name and not math.isnan(e.value)]
    for system in dict.fromkeys(one.system for one in drawn if asked.drawing):
        own = [one for one in drawn if one.system == system]
        yield Curve(
            kind=asked.name,
            system=system,
            x=[place[str(one.slice)] for one in own],
            **heights(own),
            drawing=asked.drawing,
        )


def heights(estimates: Sequence[Estimate]) -> dict[str, Any]:
    """A curve's `y` and band, which closes on a point that has no interval."""
    y = [one.value for one in estimates]
    if all(math.isnan(one.low) for one in estimates):
        return {"y": y}
    return {
        "y": y,
        "low": [one.value if math.isnan(one.low) else one.low for one in estimates],
        "high": [one.value if math.isnan(one.high) else one.high for one in estimates],
    }

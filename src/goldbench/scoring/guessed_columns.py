"""Groups that were taken from a column's name. No data can refute such a guess."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from goldbench.core.doubts import Doubt
from goldbench.core.errors import InputError, quoted
from goldbench.core.metric import Metric
from goldbench.core.result import Estimate
from goldbench.scoring.estimates import estimate_of
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.scope import Scope
from goldbench.scoring.setup import set_up

_MOST_SYSTEMS = 3


def guessed_columns(scope: Scope, metric: Metric, *, remeasure: bool) -> Iterator[Doubt]:
    """With `remeasure`, it gives what the metric is without that column."""
    inputs, units = scope.setup.inputs, scope.units
    column = inputs.gold.columns.get("group")
    matters = column and (scope.setup.cleaned.kept is not None or units.count < units.rows)
    if column and matters and "group" in inputs.schema.guessed:
        yield guessed_group(column.name, _both_ways(scope, metric) if remeasure else [])


def guessed_group(name: str, pairs: Sequence[tuple[Estimate, Estimate]]) -> Doubt:
    """Each pair is an estimate with the column, and without."""
    shown = "; ".join(
        f"{now.system} has {now.metric} {_shown(now)} with it and {_shown(other)} without"
        for now, other in pairs
    )
    return Doubt(
        "group-guessed",
        "warning",
        f"Column {quoted(name)} was taken for groups by its name alone{': ' * bool(shown)}{shown}.",
        f"Pass --no-group if it is something else, or --group {quoted(name)} to confirm it.",
        {
            "column": name,
            "without": {one.system: [one.value, one.low, one.high] for _, one in pairs},
        },
        note=f"column {quoted(name)} was taken for groups unasked",
    )


def _both_ways(scope: Scope, metric: Metric) -> list[tuple[Estimate, Estimate]]:
    setup = scope.setup
    try:
        plain = set_up(setup.inputs.without("group"), replace(setup.options, interval=None))
    except InputError:
        # Rows that had no group were not looked at, and may be unusable.
        return []
    other = RowScope(plain, stretch=scope.stretch)
    twin = next(one for one in plain.metrics if one.name == metric.name)
    return [
        (estimate_of(scope, name, metric)[0], estimate_of(other, name, twin)[0])
        for name in list(setup.problem.rivals)[:_MOST_SYSTEMS]
        if not metric.per_class
    ]


def _shown(one: Estimate) -> str:
    if math.isnan(one.value):
        return "undefined"
    ends = "[no interval]" if math.isnan(one.low) else f"[{one.low:.3g}, {one.high:.3g}]"
    return f"{one.value:.3g} {ends}"

"""What preferences and usage logs have in common: a mean as an estimate, and their checks."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.doubts import with_doubts_noted
from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.inputs import Column
from goldbench.core.options import Options
from goldbench.core.result import Estimate, Note, Result, noted
from goldbench.inference.few import too_few
from goldbench.inference.intervals.average import Average
from goldbench.io.names import folded
from goldbench.io.schema.other_columns import unread_of
from goldbench.io.schema.units import as_units, find_units
from goldbench.io.table import Table
from goldbench.scoring.fingerprint import fingerprinted

_ALWAYS = ("level", "seed", "intervals", "margin")
_ROUGH_BELOW = 20


def check_options(options: Options, also: Collection[str], what: str) -> None:
    """Refuses options that do not apply to this kind of study, and a margin without intervals."""
    usual = Options().by_name()
    for name, given in options.by_name().items():
        if name not in (*_ALWAYS, *also) and (name not in usual or given not in (usual[name], [])):
            raise InputError(f"{keyword(name)} does not apply to {what}. Leave it out.")
    if options.margin is not None and not options.intervals:
        raise InputError(
            f"{keyword('margin')} and {keyword('intervals', False)} contradict each other. Pass "
            "one."
        )


def too_few_in(average: Average, row: str = "row") -> Note | None:
    """The note for a mean of too few rows or groups for an interval, if it is one."""
    grouped = average.groups is not None
    return too_few(average.units, "group" if grouped else row, grouped=grouped)


def estimate(system: str, metric: str, average: Average, options: Options) -> Estimate:
    """A mean as an estimate with its confidence interval, or with a note on why it has none."""
    bare = Estimate(system=system, metric=metric, value=average.value)
    if not options.intervals:
        return bare
    units = counted(average.units, "row" if average.groups is None else "group")
    if few := too_few_in(average):
        return noted(bare, few)
    if average.ends[0] == average.ends[1]:
        return noted(bare, Note("no-variance", "no interval: every row gives the same value"))
    low, high = average.bounds(options.level)
    exact = average.groups is None and average.ends == (0, 1)
    rough = not exact and average.effective < _ROUGH_BELOW
    note = Note("rough-interval", f"only {units}: the interval is rough") if rough else None
    return noted(replace(bare, low=low, high=high, method=average.method), note)


def _groups_in(table: Table, given: Any, used: Collection[str]) -> Sequence[Column | None]:
    """The column that the user named for groups, or else each kind of unit in those not `used`."""
    if given is not None:
        return [table.column(given) if given else None]
    free = [name for name in table.names if folded(name) not in map(folded, used)]
    found = find_units(unread_of(table, free), len(table))
    return [as_units(one.read(None)) for one in found] or [None]


def with_widest_grouping(
    measured: Callable[[Column | None], Result], table: Table, group: Any, roles: Collection[str]
) -> Result:
    """The result under the grouping that gives the widest intervals for the differences.

    There is a choice where two kinds of unit repeat, such as questions and judges.
    """
    results = map(measured, _groups_in(table, group, roles))
    result = max(results, key=lambda one: np.nansum([c.high - c.low for c in one.comparisons]))
    used = result.about["columns"]
    inferred = ["group"] * (group is None and "group" in used)
    result = replace(result, about={**result.about, "inferred": inferred})
    result = fingerprinted(result, (table.column(name).series() for name in used.values()))
    return with_doubts_noted(replace(result, findings=[*table.findings, *result.findings]), {})

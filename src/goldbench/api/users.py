"""Evaluation with users: the arms of a usage log for `compare`, and preferences for `rank`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from goldbench.core.doubts import with_doubts_noted
from goldbench.core.errors import InputError, keyword
from goldbench.core.options import Options
from goldbench.core.result import Best, Result
from goldbench.io.formats.tables import read_table
from goldbench.io.table import Table
from goldbench.scoring.fingerprint import fingerprinted
from goldbench.scoring.guessed_columns import guessed_group
from goldbench.studies.ab_tests import arms
from goldbench.studies.ab_tests.usage_log import read_log
from goldbench.studies.common import check_options, ungrouped
from goldbench.studies.preferences import ranking
from goldbench.studies.preferences.reading import read_preferences, side_names


def compare_arms(
    data: Any, arm: Any, outcome: Any, group: Any, options: Options, best: Best = "high"
) -> Result:
    """`arm`, `outcome` and `group` name columns of `data` or, without `data`, are arrays."""
    check_options(options, ("positive", "missing"), "the arms of a usage log")
    if arm is None or outcome is None:
        raise InputError(
            f"A usage log needs both {keyword('arm')} and {keyword('outcome')}. Name a column for "
            "each."
        )
    names = {"arm": arm, "outcome": outcome, "group": group}
    given = {
        role: value for role, value in names.items() if value is not None and value is not False
    }
    if any(isinstance(value, str) == (data is None) for value in given.values()):
        raise InputError(
            "Give arm, outcome and group as names of columns in data, or as arrays with no data."
        )
    if data is None:
        data, names = given, {role: role for role in given}
    table = data if isinstance(data, Table) else read_table(data)

    def measured(**changed: Any) -> Result:
        return arms.compare(read_log(table, names | changed, options), options, best)

    return _with_findings(measured, table, guessed=group is None)


def holds_preferences(table: Table) -> bool:
    return side_names(table) is not None


def rank_preferences(table: Table, options: Options, group: Any = None) -> Result:
    check_options(options, (), "pairwise preferences")

    def measured(group: Any = group) -> Result:
        return ranking.rank(read_preferences(table, group), options)

    return _with_findings(measured, table, guessed=group is None)


def _with_findings(measured: Callable[..., Result], table: Table, *, guessed: bool) -> Result:
    result = measured()
    used = result.about["columns"]
    doubts = [] if "group" in used else list(ungrouped(table, used.values()))
    if guessed and "group" in used:
        pair = result.estimates[0], measured(group=False).estimates[0]
        doubts.append(guessed_group(used["group"], [pair]))
    result = fingerprinted(result, (table.column(name).series() for name in used.values()))
    return with_doubts_noted(
        replace(result, findings=[*table.findings, *result.findings, *doubts]), {}
    )

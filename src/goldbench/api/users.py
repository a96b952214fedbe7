"""Evaluation with users: the arms of a usage log for `compare`, and preferences for `rank`."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.doubts import with_doubts_noted
from goldbench.core.errors import InputError, keyword
from goldbench.core.inputs import Column
from goldbench.core.options import Options
from goldbench.core.result import Best, Result
from goldbench.io.formats.tables import read_table
from goldbench.io.table import Table
from goldbench.scoring.fingerprint import fingerprinted
from goldbench.studies.ab_tests import arms
from goldbench.studies.ab_tests.usage_log import read_log
from goldbench.studies.common import check_options, groups_in
from goldbench.studies.preferences import ranking
from goldbench.studies.preferences.reading import read_preferences, side_names


def compare_arms(
    data: Any, arm: Any, outcome: Any, group: Any, options: Options, best: Best = "high"
) -> Result:
    """Analyses an A/B test: compares the outcome between the arms of a usage log.

    `arm`, `outcome` and `group` name columns of `data` or, without `data`, are arrays.
    """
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
        data, names = given, {"group": False} | {role: role for role in given}
    table = data if isinstance(data, Table) else read_table(data)
    roles = names["arm"], names["outcome"]

    def measured(groups: Column | None) -> Result:
        return arms.compare(read_log(table, *roles, groups, options), options, best)

    return _widest(measured, table, names["group"], roles)


def holds_preferences(table: Table) -> bool:
    """Whether a table has the columns of pairwise preferences: two systems and a winner."""
    return side_names(table) is not None


def rank_preferences(table: Table, options: Options, group: Any = None) -> Result:
    """Ranks the systems in a table of pairwise preferences by Bradley-Terry strength."""
    check_options(options, (), "pairwise preferences")

    def measured(groups: Column | None) -> Result:
        return ranking.rank(read_preferences(table, groups), options)

    return _widest(measured, table, group, [*(side_names(table) or ()), "winner"])


def _widest(
    measured: Callable[[Column | None], Result], table: Table, group: Any, roles: Collection[str]
) -> Result:
    """The result under the grouping that gives the widest intervals for the differences.

    There is a choice where two kinds of unit repeat, such as questions and judges.
    """
    results = map(measured, groups_in(table, group, roles))
    result = max(results, key=lambda one: np.nansum([c.high - c.low for c in one.comparisons]))
    used = result.about["columns"]
    inferred = ["group"] * (group is None and "group" in used)
    result = replace(result, about={**result.about, "inferred": inferred})
    result = fingerprinted(result, (table.column(name).series() for name in used.values()))
    return with_doubts_noted(replace(result, findings=[*table.findings, *result.findings]), {})

"""From a usage log as the user gave it, as a table or as arrays, to the comparison of its arms."""

from collections.abc import Mapping
from typing import Any

from goldbench.core.errors import InputError, inapplicable, keyword
from goldbench.core.inputs import Column
from goldbench.core.options import Options
from goldbench.core.result import Best, Result
from goldbench.io.align.missing import without_values
from goldbench.io.formats.tables import read_table
from goldbench.io.names import are_names
from goldbench.io.schema.counts import expanded
from goldbench.io.schema.roles import as_list
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.studies.ab_tests import arms
from goldbench.studies.ab_tests.usage_log import read_log
from goldbench.studies.common import check_options, with_widest_grouping
from goldbench.tasks.options import NA


def compare_log(
    sources: Sources, arm: Any, outcomes: list[Any], options: Options, best: Best
) -> Result:
    """Reads the usage log in `sources`, with its counts and missing values, and compares it."""
    log = sources.data
    outcome = _one_outcome(outcomes, log)
    if isinstance(log, list) and log and not isinstance(log[0], Mapping):
        raise InputError("A usage log is one table with a column for the arm. Give one file.")
    if log is not None:
        log = read_table(log, sources.hints)
        if options[NA] and isinstance(outcome, str):
            grades = without_values(log.column(outcome), options[NA] or ())
            log, options = log.with_columns({grades.name: grades}), options.changed(na=None)
        log = log if sources.count is None else expanded(log, sources.count)
    elif sources.count is not None:
        raise inapplicable("count", "arrays of a usage log")
    return compare_arms(log, arm, outcome, sources.group, options, best)


def _one_outcome(given: list[Any], log: Any) -> Any:
    """Without a log, a list is the outcomes themselves."""
    if log is not None and all(isinstance(one, str) or are_names(one) for one in given):
        given = list(dict.fromkeys(name for one in given for name in as_list(one)))
    if len(given) > 1:
        raise InputError(f"With {keyword('arm')} there is one outcome. Compare them one by one.")
    return given[0] if given else None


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

    return with_widest_grouping(measured, table, names["group"], roles)

"""A named test's statistic and degrees of freedom, as a textbook reports them."""

import math
from collections.abc import Iterator
from dataclasses import replace

from goldbench.core.digits import number
from goldbench.core.result import Comparison, Result
from goldbench.report.document.methods import TEST_NAMES
from goldbench.report.text import p_text
from goldbench.report.verdict import standing

_MOST_PAIRS = 10
_SYMBOLS = {"delong": "z", "wald": "z", "newcombe": "z", "wilcoxon": "W"}
_COUNTING = ("mcnemar", "sign")
_UNSIGNED = (*_COUNTING, "wilcoxon")


def named_tests(result: Result) -> Iterator[str]:
    """A sentence for each pair that the named test was run on, by the deciding metric."""
    name, metric = result.about.get("test"), next(iter(result.metrics), None)
    pairs = [
        one
        for one in result.comparisons
        if name and (one.test, one.metric, one.slice) == (name, metric, None)
    ]
    rivals = [one for one in pairs if result.baseline not in (one.system, one.against)]
    order = standing(result) if pairs else []
    for one in (rivals or pairs)[:_MOST_PAIRS]:
        if one.test not in _UNSIGNED and order.index(one.system) > order.index(one.against):
            # As in the summary's table, the better system comes first.
            one = replace(one, system=one.against, against=one.system, statistic=-one.statistic)
        if figures := ", ".join(filter(None, [_statistic(one), p_text(one.p_value)])):
            test = TEST_NAMES.get(str(name), f"the {name} test")
            yield f"{one.system} - {one.against} in {metric}, by {test}: {figures}."


def _statistic(one: Comparison) -> str:
    if math.isnan(one.statistic):
        return ""
    if one.test in _COUNTING:
        return f"{one.system} is higher on {one.statistic:,.0f} of those that differ"
    if math.isnan(one.df):
        value = f"{one.statistic:.10g}" if one.test == "wilcoxon" else number(one.statistic)
        return f"{_SYMBOLS.get(str(one.test), 'statistic')} = {value}"
    return f"t = {number(one.statistic)}, df = {round(one.df, 1):.10g}"

"""A gate's judgment in words and tables."""

import math
from dataclasses import replace
from typing import Any

from goldbench.core.about import GateVerdict, JudgedCheck
from goldbench.core.digits import number, with_interval
from goldbench.core.errors import counted, keyword
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding, Listing, Result
from goldbench.core.result_json import plain
from goldbench.history.checks import Check
from goldbench.history.gate import Judgment
from goldbench.history.regressions import MOST_LISTED
from goldbench.report.text import and_list, slice_name
from goldbench.report.verdict import window

LOSS_NOT_RULED_OUT = FindingType(
    "loss-not-ruled-out",
    "warning",
    "A gate passed, but its interval leaves room for a loss beyond the margin.",
    "Look at the items that got worse, and gate on more items, or pass "
    f"{keyword('strict', True)} to fail on such doubts.",
)

REQUIREMENT_MISSED = FindingType(
    "requirement-missed", "error", "A system does not meet a limit that the gate requires."
)

_OUTCOMES = ("failed", "skipped", "passed")
_MOST_RESERVATIONS = 3


def gate_result(judgment: Judgment) -> Result:
    """A gate's judgment as a result, with a headline and tables of checks and regressions."""
    result = judgment.result
    checks = sorted(
        judgment.checks, key=lambda check: (not _is_missed(check), _OUTCOMES.index(check.outcome))
    )
    several = len({check.system for check in checks}) > 1
    described: list[JudgedCheck] = [
        plain(check)
        | {"name": _name(check, several=several), "message": _said(check, result.level)}
        for check in checks
    ]
    rows = [
        {
            "check": words["name"],
            "outcome": check.outcome,
            "found": with_interval(check.value, check.low, check.high),
            "needs": _rule(check),
        }
        for check, words in zip(checks, described, strict=True)
    ]
    title = "Checks"
    if (highest := max((check.level for check in checks), default=0)) > result.level:
        title += f", with changes at up to {highest * 100:.4g}% to allow for their number"
    tables = {"checks": Listing(title, rows, in_summary=True)}
    if judgment.regressions:
        tables["regressions"] = _regressions(judgment)
    gate: GateVerdict = {
        "passed": judgment.passed,
        "strict": judgment.strict,
        "level": judgment.level,
        "checks": described,
        "items": {
            system: {"worse": one.worse, "better": one.better}
            for system, one in judgment.regressions.items()
        },
    }
    return replace(
        result,
        headline="\n".join([_headline(judgment, checks), *window(result)]),
        findings=[*_requirements(checks), *_reservations(judgment), *result.findings],
        tables={**tables, **result.tables},
        about={**result.about, "gate": gate},
    )


def _is_missed(check: Check) -> bool:
    """Whether it is a requirement that failed. No margin or other reference can mend that."""
    return check.against is None and check.outcome == "failed"


def _requirements(checks: list[Check]) -> list[Finding]:
    """A finding that names the requirements that were missed, with the remedy for the first."""
    if not (missed := list(filter(_is_missed, checks))):
        return []
    first = missed[0]
    step = "Improve the system"
    if first.note:
        step = "Gate on items where it can be judged"
    elif first.strict and (first.value > first.limit) == first.relation.startswith(">"):
        step = "Only its interval misses the limit, so gate on more items"
    rules = list(dict.fromkeys(f"{c.metric} {c.relation} {c.limit:.12g}" for c in missed))
    return [
        REQUIREMENT_MISSED(
            f"Required, and not met: {and_list(rules)}.",
            f"{step}, or change the requirement.",
            {"requirements": rules},
        )
    ]


def _headline(judgment: Judgment, checks: list[Check]) -> str:
    if judgment.crashes:
        return f"Gate failed: {judgment.crashes[0].message}"
    level = judgment.result.level
    if failed := sum(check.outcome == "failed" for check in checks):
        count = f"\n{failed} of {len(checks)} checks failed." if len(checks) > 1 else ""
        # The first of each kind: a missed requirement, and a loss against the reference.
        firsts = {_is_missed(check): check for check in reversed(checks[:failed])}
        said = "\nAlso, ".join(_said(firsts[kind], level) for kind in sorted(firsts, reverse=True))
        return f"Gate failed: {said}{count}"
    passed = [check for check in checks if check.outcome == "passed"]
    if doubtful := [check for check in passed if check.unproven_loss]:
        return f"Gate passed, but only for want of evidence: {_said(doubtful[0], level)}"
    if unjudged := len(checks) - len(passed):
        opening = f"Gate passed, but {unjudged} of {len(checks)} checks could not be made"
        return f"{opening}: {_said(passed[0], level)}"
    count = f"\nAll {len(passed)} checks passed." if len(passed) > 1 else ""
    return f"Gate passed: {_said(passed[0], level)}{count}"


def _reservations(judgment: Judgment) -> list[Finding]:
    return [
        LOSS_NOT_RULED_OUT(_said(check, judgment.result.level))
        for check in judgment.checks
        if check.unproven_loss == "large"
    ][:_MOST_RESERVATIONS]


def _rule(check: Check) -> str:
    bar = f"{check.relation} {check.limit:.12g}"
    if check.unproven_loss == "extreme":
        return "no loss far outside the reference's own interval"
    if check.against is None and not check.strict:
        return bar
    end = "low" if check.relation.startswith(">") == check.strict else "high"
    return f"{end} end of interval {bar}"


def _name(check: Check, *, several: bool) -> str:
    name = check.metric if check.against is None else f"{check.metric} change"
    if check.slice or check.class_:
        name += f", {slice_name(check.slice or {'class': str(check.class_)})}"
    return f"{check.system}: {name}" if several else name


def _said(check: Check, usual_level: float) -> str:
    where = f" where {slice_name(check.slice)}" if check.slice else ""
    what = check.metric + (f" of class {check.class_}" if check.class_ else where)
    if check.note:
        return f"{check.system} cannot be judged on {what}: {check.note}."
    shown, failed = with_interval(check.value, check.low, check.high), check.outcome == "failed"
    if check.against is None:
        meets = "meets" if not failed else "is not shown to meet" if check.strict else "misses"
        if failed and not check.strict:
            # Rounded to its interval, a near miss would look like the floor itself.
            shown = number(
                check.value, 6 if math.isclose(check.value, check.limit, rel_tol=1e-3) else 4
            )
        return (
            f"{check.system} has {what} {shown}, which {meets} {check.relation} {check.limit:.12g}."
        )
    rising = check.relation == ">="
    beyond = f" by more than {abs(check.limit):.12g}" if check.limit else ""
    if (check.low > 0) if rising else (check.high < 0):
        standing, beyond = "is better than", ""
    elif check.unproven_loss:
        standing, beyond = "is far behind" if failed else "may be far worse than", ""
    elif check.strict:
        standing = "may be worse than" if failed else "is shown to be no worse than"
    else:
        standing = "is worse than" if failed else "is not shown to be worse than"
    if check.level != usual_level:
        shown += f" at {check.level * 100:.4g}%"
    return f"{check.system} {standing} {check.against} on {what}{beyond}; the change is {shown}."


def _regressions(judgment: Judgment) -> Listing:
    found, unit = judgment.regressions, judgment.result.unit
    rows: list[dict[str, Any]] = [
        row | ({"system": system} if len(found) > 1 else {})
        for system, one in found.items()
        for row in one.rows
    ]
    keys = dict.fromkeys(key for row in rows for key in row)
    worse, better = sum(f.worse for f in found.values()), sum(f.better for f in found.values())
    fate = "got worse" if any(f.graded for f in found.values()) else "went from right to wrong"
    title = f"{counted(worse, unit)} {fate}, and {better:,} the other way"
    if len(rows) < worse:
        title += f" (the worst {MOST_LISTED:,} are kept)"
    return Listing(title, [keys | row for row in rows], in_summary=True)

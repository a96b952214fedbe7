"""The state of a gate, a monitor, a trend or a plan, the test behind it, and what to do next."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from goldbench.core.about import GateVerdict, JudgedCheck
from goldbench.core.errors import keyword, with_flags
from goldbench.core.result import Result


class Status(NamedTuple):
    """The state of a result that calls for action: its tone, label, test and next step."""

    tone: Literal["good", "bad", "unclear"]
    label: str
    test: str
    next_step: str


def status_of(result: Result) -> Status | None:
    """The status of a gate, monitor, trend or plan, and None for any other result."""
    found = _status(result)
    # A saved result gives the same page whether Python or the command writes it.
    return found and found._replace(next_step=with_flags(found.next_step))


def _status(result: Result) -> Status | None:
    if gate := result.about.get("gate"):
        return _of_gate(result, gate)
    if plan := result.about.get("plan"):
        return _of_plan(plan)
    if result.command == "monitor":
        return _of_monitor(result)
    return _of_trend(result) if "trend" in result.tables else None


def _of_gate(result: Result, gate: GateVerdict) -> Status:
    checks = gate["checks"]
    tests = []
    if any(check["against"] for check in checks):
        rule = "passes only if it rules out" if gate["strict"] else "fails if it shows"
        tests.append(
            "New and past were paired on the same items. A change's "
            f"{gate['level'] * 100:.4g}% bootstrap interval {rule} a loss beyond the margin."
        )
    if not all(check["against"] for check in checks):
        judged = "the worse end of the interval" if gate["strict"] else "the value"
        tests.append(f"Each requirement is held against {judged}.")
    test = " ".join(tests) or "A system gave no answers, so nothing was tested."
    failed = [check for check in checks if check["outcome"] == "failed"]
    if not gate["passed"]:
        return Status("bad", "Failed", test, _after_failing(result, failed))
    doubted = any(one.code == "loss-not-ruled-out" for one in result.findings)
    if doubted or any(check["outcome"] == "skipped" for check in checks):
        step = (
            f"Read the warnings before you go on. More items, or {keyword('strict', True)}, would "
            "settle them."
        )
        return Status("unclear", "Passed, with doubts", test, step)
    step = "Go ahead. Once it is in use, record it as the past of the next gate."
    return Status("good", "Passed", test, step)


def _after_failing(result: Result, failed: Sequence[JudgedCheck]) -> str:
    """The next step for each kind of check that failed."""
    steps = []
    if not all(check["against"] for check in failed):
        remedies = (one.remedy for one in result.findings if one.code == "requirement-missed")
        steps.append(next(remedies, None) or "Improve the system, or change the requirement.")
    if any(check["against"] and check["value"] is not None for check in failed):
        steps.append(
            "Look at the items that got worse. If the loss is acceptable, set "
            f"{keyword('margin')}, or record this system as the new past."
            + " That leaves the requirement unmet."
            * bool(steps)
        )
    return " ".join(steps) or "Mend the system that failed, and run the gate again."


def _of_plan(plan: Mapping[str, float | None]) -> Status:
    test = "Nothing was tested. The figures forecast what the labels will show."
    if plan.get("labels") is None:
        goals = f"{keyword('gap')}, {keyword('precision')} or {keyword('labels')}"
        return Status("unclear", "No sheet yet", test, f"Plan again with {goals}.")
    if not plan["labels"]:
        return Status("good", "No more labels", test, "Score the labels that you have.")
    step = (
        f"Fill in the truth on the sheet that {keyword('save_items')} writes, and then score with "
        f"it as {keyword('gold')}."
    )
    return Status("unclear", "Labels needed", test, step)


def _of_monitor(result: Result) -> Status:
    test = (
        "The latest periods are tested against the reference, so that at most "
        f"{(1 - result.level) * 100:.3g}% of stable systems get any alarm in 52 periods."
    )
    states = [row["status"] for row in result.tables["periods"].rows if row["rows"]]
    if "alarm" in states:
        return Status("bad", "Alarm", test, "Find what changed when the drop began.")
    step = "Run it again once more labels have arrived."
    if not (judged := states.count("no alarm")):
        return Status("unclear", "No verdict", "No period could be tested.", step)
    if states[-1] != "no alarm":
        return Status("unclear", "Latest period not judged", test, step)
    some = f" in {judged} of {len(states)} periods" * (judged < len(states))
    return Status("good", f"No alarm{some}", test, "Run it again after the next period.")


def _of_trend(result: Result) -> Status:
    gate = f"`gate` and {keyword('against', 'RECORD')}"
    if not (tested := result.comparisons):
        test = "No two of these records could be paired item by item, so nothing was tested."
        return Status("unclear", "Not tested", test, f"Test a new system with {gate}.")
    test = (
        "The newest record was paired with the oldest on the same gold and settings, item by "
        f"item, and tested at {result.level * 100:g}%."
    )
    if best := [one for one in tested if "selected" in one.reasons]:
        test += " It was also tested against the best before it, allowing for that choice."
    if worse := [one for one in tested if one.verdict == "worse"]:
        step = f"Find the items that got worse with {gate}, where RECORD is {worse[-1].against}."
        return Status("bad", "Worse", test, step)
    if better := [one for one in tested if one.verdict == "better"]:
        if best:
            step = f"Gate against {best[0].against}, which has the best value."
            return Status("unclear", "Better than at first, but not the best", test, step)
        return Status("good", "Better", test, f"Hold the gain: gate against {better[0].system}.")
    step = "Keep recording. A larger gold standard would show smaller changes."
    return Status("unclear", "No change shown", test, step)

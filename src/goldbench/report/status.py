"""The state of a gate, a monitor or a trend, the test behind it, and what to do next."""

from typing import Literal, NamedTuple

from goldbench.core.about import GateVerdict
from goldbench.core.errors import keyword, with_flags
from goldbench.core.result import Result


class Status(NamedTuple):
    """The state of a gate, monitor or trend: its tone, label, the test used and the next step."""

    tone: Literal["good", "bad", "unclear"]
    label: str
    test: str
    next_step: str


def status_of(result: Result) -> Status | None:
    """The status of a gate, monitor or trend, and None for any other result."""
    found = _status(result)
    # A saved result gives the same page whether Python or the command writes it.
    return found and found._replace(next_step=with_flags(found.next_step))


def _status(result: Result) -> Status | None:
    if gate := result.about.get("gate"):
        return _of_gate(result, gate)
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
        step = f"Improve the system until it meets the requirement, or change {keyword('require')}."
        if not failed:
            step = "Mend the system that failed, and run the gate again."
        elif failed[0]["against"]:
            step = (
                "Look at the items that got worse. If the loss is acceptable, set "
                f"{keyword('margin')}, or record this system as the new past."
            )
        return Status("bad", "Failed", test, step)
    doubted = any(one.code == "loss-not-ruled-out" for one in result.findings)
    if doubted or any(check["outcome"] == "skipped" for check in checks):
        step = (
            f"Read the warnings before you go on. More items, or {keyword('strict', True)}, would "
            "settle them."
        )
        return Status("unclear", "Passed, with doubts", test, step)
    step = "Go ahead. Once it is in use, record it as the past of the next gate."
    return Status("good", "Passed", test, step)


def _of_monitor(result: Result) -> Status:
    test = (
        "The latest periods are tested against the reference, so that at most "
        f"{(1 - result.level) * 100:.3g}% of stable systems get any alarm in 52 periods."
    )
    states = {row["status"] for row in result.tables["periods"].rows}
    if "alarm" in states:
        return Status("bad", "Alarm", test, "Find what changed when the drop began.")
    if "no alarm" in states:
        return Status("good", "No alarm", test, "Run it again after the next period.")
    return Status("unclear", "No verdict", test, "Run it again once more labels have arrived.")


def _of_trend(result: Result) -> Status:
    gate = f"`gate` and {keyword('against', 'RECORD')}"
    if not (tested := result.comparisons):
        test = "No two of these records could be paired item by item, so nothing was tested."
        return Status("unclear", "Not tested", test, f"Test a new system with {gate}.")
    test = (
        "The newest record was paired with the oldest on the same gold and settings, item by "
        f"item, and tested at {result.level * 100:g}%."
    )
    if worse := [one for one in tested if one.verdict == "worse"]:
        step = f"Find the items that got worse with {gate}, where RECORD is {worse[0].against}."
        return Status("bad", "Worse", test, step)
    if better := [one for one in tested if one.verdict == "better"]:
        return Status("good", "Better", test, f"Hold the gain: gate against {better[0].system}.")
    step = "Keep recording. A larger gold standard would show smaller changes."
    return Status("unclear", "No change shown", test, step)

"""A gate on a run that asks for only some of the items."""

from collections.abc import Sequence
from dataclasses import replace

from goldbench.history.checks import Check
from goldbench.history.evaluation import Evaluation
from goldbench.io.columns.ids import positions


def on_items_of(new: Evaluation, reference: Evaluation) -> Evaluation:
    """The reference on the items that were asked. If it lacks some, pairing will say so."""
    ours, theirs = (side.inputs.gold.columns.get("id") for side in (new, reference))
    if ours is None or theirs is None or (rows := positions(ours, theirs)).min() < 0:
        return reference
    return replace(reference, inputs=reference.inputs.take(rows))


def is_settled(checks: Sequence[Check]) -> bool:
    """Whether one check's interval lies wholly on the wrong side, or all lie on the right one."""

    def sides(check: Check) -> tuple[float, float]:
        """By how much the worse end and the better end clear the limit."""
        if check.relation.startswith(">"):
            return check.low - check.limit, check.high - check.limit
        return check.limit - check.high, check.limit - check.low

    failed = any(check.outcome == "failed" and sides(check)[1] < 0 for check in checks)
    return failed or all(sides(check)[0] > 0 for check in checks)

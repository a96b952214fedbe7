"""Which items count towards an outcome that not every answer has."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from goldbench.core.arrays import Bools
from goldbench.core.errors import counted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Predictions, numbers_or_nan
from goldbench.core.result import Finding
from goldbench.core.roles import Role
from goldbench.io.names import folded
from goldbench.tasks.graded.roles import APPLIES, COVERS, held

OUTCOME_PARTIAL = FindingType(
    "outcome-partial",
    "warning",
    "Some items have no grade for an outcome, and are left out of that outcome alone.",
)


def is_partial(systems: Sequence[Predictions], outcome: str) -> bool:
    """Whether some task does not report the outcome, or it does not apply to some answer."""
    masks = (name for one in systems for _, name, _ in held(one.columns, COVERS, APPLIES))
    return folded(outcome) in map(folded, masks)


def reported(systems: Sequence[Predictions], outcome: str) -> Bools:
    """Mask of the items whose task reports the outcome, for every system."""
    return np.asarray(np.all([_mask(one, COVERS, outcome) for one in systems], axis=0))


def applying(answers: Predictions, outcome: str) -> Bools:
    """Mask of one system's answers to which the outcome applies."""
    return _mask(answers, APPLIES, outcome)


def _mask(answers: Predictions, role: Role, outcome: str) -> Bools:
    for _, name, column in held(answers.columns, role):
        if folded(name) == folded(outcome):
            # An absent answer is NaN, and counts.
            return np.asarray(numbers_or_nan(column) != 0)
    return np.ones(len(next(iter(answers.columns.values()))), dtype=bool)


def partial_findings(outcome: str, tasks: Bools, graded: Mapping[str, Bools]) -> Iterator[Finding]:
    """Says how many items an outcome rests on, given those of its tasks that each system has."""
    first, *others = graded.values()
    if all(own[tasks].all() for own in graded.values()):
        return
    counts = {system: int(own.sum()) for system, own in graded.items()}
    each = ", ".join(f"{count:,} for {system}" for system, count in counts.items())
    message = (
        f"{outcome} is a mean over the items that have it: of {counted(int(tasks.sum()), 'item')}, "
        f"{each}. The rest still count for the other outcomes."
    )
    evidence = {"outcome": outcome, "items": counts}
    if all(np.array_equal(first, own) for own in others):
        yield OUTCOME_PARTIAL(message, evidence=evidence, severity="info")
    else:
        yield OUTCOME_PARTIAL.doubt(
            message,
            evidence=evidence,
            note="the systems have it for different items",
            estimates=[(system, outcome) for system in graded],
        )

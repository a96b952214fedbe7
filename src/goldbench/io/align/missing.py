"""Rows with an empty cell or a weight of zero, dealt with before a task sees them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Bools, Ints
from goldbench.core.errors import InputError, NoRowsError, counted, keyword
from goldbench.core.inputs import Column, Gold, Inputs, Repeats, refuse_missing
from goldbench.core.objects import frozen
from goldbench.core.options import Missing
from goldbench.core.result import Finding
from goldbench.core.roles import role_of
from goldbench.tasks.base import Task, weighty_rows


@frozen()
class Complete:
    inputs: Inputs
    kept: Ints | None = None
    """The rows that remain, if any were left out."""
    dropped: int = 0
    counted_wrong: int = 0

    @property
    def findings(self) -> list[Finding]:
        outcomes = (
            ("missing-dropped", self.dropped, "left out, for every system"),
            ("missing-counted-wrong", self.counted_wrong, "counted as wrong"),
        )
        return [
            Finding(
                code,
                "warning",
                f"{counted(rows, 'row')} with a gap {'was' if rows == 1 else 'were'} {fate}.",
                evidence={"rows": rows},
            )
            for code, rows, fate in outcomes
            if rows
        ]


def complete(inputs: Inputs, task: Task, policy: Missing) -> Complete:
    size = len(inputs.gold)
    if size == 0:
        raise InputError("The gold standard has no rows. Give at least one.")
    weight = inputs.gold.columns.get("weight")
    usable = weight is not None and weight.missing(numeric=True) is None
    if usable and (weighty := weighty_rows(inputs.gold)) is not None:
        # These rows are as if absent, and so are their gaps.
        rest = complete(inputs.take(weighty), task, policy)
        return replace(rest, kept=weighty if rest.kept is None else weighty[rest.kept])
    drop: Bools | None = None
    wrong: Bools | None = None
    for role, column, numeric, answered in _columns(inputs, task):
        if (missing := _gaps(task, role, column, numeric)) is None:
            continue
        can_be_wrong = answered and not numeric
        if policy == "error" or (policy == "wrong" and answered and numeric):
            refuse_missing(
                column, role, _remedy(policy, can_be_wrong=can_be_wrong), numeric=numeric
            )
        if policy == "wrong" and can_be_wrong:
            wrong = missing if wrong is None else wrong | missing
        else:
            drop = missing if drop is None else drop | missing
    kept = None if drop is None else np.flatnonzero(~drop)
    if kept is not None:
        if not len(kept):
            raise NoRowsError("Every row has a gap, so none is left. Check the columns.", size)
        inputs = inputs.take(kept)
    dropped = 0 if kept is None else size - len(kept)
    if not usable and (weighty := weighty_rows(inputs.gold)) is not None:
        inputs, kept = inputs.take(weighty), weighty if kept is None else kept[weighty]
    counted_wrong = 0 if wrong is None else int((wrong if kept is None else wrong[kept]).sum())
    return Complete(inputs, kept, dropped, counted_wrong)


def whole_answers(repeats: Repeats, task: Task, policy: Missing) -> tuple[Repeats, Ints]:
    """For samples that a task pools: those that count, and the item of each with a gap."""
    gaps = np.zeros(len(repeats.item), dtype=bool)
    for role, column, numeric, _ in _columns(Inputs(Gold({}), (repeats.answers,)), task):
        if (missing := _gaps(task, role, column, numeric)) is not None:
            if policy == "error":
                refuse_missing(column, role, _remedy(policy, can_be_wrong=True))
            gaps |= missing
    drop = policy == "drop" and gaps.any()
    return repeats.rows(np.flatnonzero(~gaps)) if drop else repeats, repeats.item[gaps]


def _gaps(task: Task, role: str, column: Column, numeric: bool) -> Bools | None:
    may_be_empty = role in task.role and task.role[role].may_be_empty
    return None if may_be_empty else column.missing(numeric=numeric)


def _columns(inputs: Inputs, task: Task) -> Iterator[tuple[str, Column, bool, bool]]:
    """Each column's role, whether it must hold numbers, and whether it is a system's answer."""
    numeric = task.numeric
    for key, column in inputs.gold.columns.items():
        if (role := role_of(key)) != "id":
            yield role, column, role in numeric, False
    for column in inputs.gold.indicators.values():
        yield "indicator", column, False, False
    for system in inputs.systems:
        for key, column in system.columns.items():
            role = role_of(key)
            yield role, column, role in numeric, True
        for column in system.probabilities.values():
            yield "probability", column, True, True
        for column in system.indicators.values():
            yield "indicator", column, True, True


def _remedy(policy: Missing, *, can_be_wrong: bool) -> str:
    remedy = f"Fix those rows, or pass {keyword('missing', 'drop')} to leave them out"
    if can_be_wrong:
        remedy += f", or {keyword('missing', 'wrong')} to count them as errors"
    if policy == "wrong":
        remedy += ": a missing number cannot be counted as wrong"
    return f"{remedy}."

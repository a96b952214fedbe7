"""Where every guess meets the data: a column's role, and the task.

A guess that the data contradicts is dropped. Where two readings remain, a check stops or warns.
Each task brings the checks that only it can make, in its own `checks.py`.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from goldbench.core.errors import keyword, quoted
from goldbench.core.inputs import Inputs, refuse_missing, sample_rows
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.tasks.base import Task
from goldbench.tasks.chance import against_chance
from goldbench.tasks.direction import SCORES_REVERSED
from goldbench.tasks.guesses import GUESS_DROPPED
from goldbench.tasks.problem import Problem

_ITEMS_CHECKED = 2000


def checked(inputs: Inputs, task: Task, options: Options) -> Inputs:
    """The inputs after the checks on weights and the task's own, which may drop a wrong guess."""
    for check in (_can_be_weights, _guessed_weights_are_whole, *task.checks):
        inputs = check(inputs, options)
    return inputs


def _can_be_weights(inputs: Inputs, options: Options) -> Inputs:
    column = inputs.gold.columns.get("weight")
    if (
        column is None
        or "weight" not in inputs.schema.guessed
        or column.kind not in ("text", "list")
    ):
        return inputs
    message = f"Column {quoted(column.name)} holds no numbers, so it was not taken for weights."
    return inputs.without("weight").with_findings(GUESS_DROPPED(message))


def _guessed_weights_are_whole(inputs: Inputs, options: Options) -> Inputs:
    """Raises InputError if a column that was guessed to be weights has missing values.

    Nobody asked for this column, so leaving rows out is not the first remedy.
    """
    column = inputs.gold.columns.get("weight")
    if column is not None and "weight" in inputs.schema.guessed and options.missing == "error":
        remedy = (
            f"It was taken for weights by its name alone. Pass {keyword('weight', False)} if it "
            f"is something else, or {keyword('missing', 'drop')} to leave those rows out."
        )
        refuse_missing(column, "weight", remedy, numeric=True)
    return inputs


def chance_findings(
    problem: Problem[Any], inputs: Inputs, known: Sequence[Finding]
) -> Iterator[Finding]:
    """Findings from checking each system against chance level, on a sample of the items."""
    reversals = (one.evidence or {} for one in SCORES_REVERSED.among(known))
    explained = {evidence.get("system") for evidence in reversals}
    items = sample_rows(len(problem.items), _ITEMS_CHECKED)
    for system, rows in problem.rivals.items():
        pairs = problem.pairs(rows if len(items) == len(rows) else rows.take(items))
        # Of two classes, the wrong way round and swapped are one thing.
        if pairs is not None and (system not in explained or len(pairs.classes or ()) > 2):
            yield from against_chance(system, pairs, inputs, items)

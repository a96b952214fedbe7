"""What is kept of the rows seen so far: the one state behind memory, streams and accumulators."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from goldbench.core.errors import InputError, NeedsAllRowsError, NoRowsError
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs
from goldbench.core.options import Options
from goldbench.core.result import Result
from goldbench.scoring.result import evaluate_scope
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.scope import Scope
from goldbench.scoring.setup import Setup, set_up

if TYPE_CHECKING:
    from goldbench.scoring.streaming.summary import Plan, Summary

FOLDS_POOLED = FindingType(
    "folds-pooled", "info", "The rows come from several folds, and the intervals allow for that."
)

_LOOSE_BATCHES = 256


class State:
    """Holds rows until they fill `most_cells`, and then tallies them away, if that can be done.

    With `most_cells` 0 it is a stream, which holds nothing and refuses what needs all the rows.
    """

    def __init__(
        self, options: Options, most_cells: float, first_row: int = 0, plan: "Plan | None" = None
    ) -> None:
        self.options, self._most_cells, self.plan = options, most_cells, plan
        self.summary: Summary | None = None
        self._next_row, self.dropped = first_row, 0
        """Rows dropped in parts that had no other."""
        self._held: list[Inputs] = []
        self._cells = self._sealed = 0

    def update(self, inputs: Inputs) -> Self:
        self._held.append(inputs)
        if self._most_cells < math.inf:
            self._cells += _cells(inputs)
        if self._cells >= self._most_cells:
            try:
                self._tally_held()
            except NeedsAllRowsError:
                if self.summary is not None or not self._most_cells:
                    raise
                self._most_cells = math.inf
        if len(self._held) - self._sealed >= _LOOSE_BATCHES:
            self._held[self._sealed :] = [_joined(self._held[self._sealed :])]
            self._sealed += 1
        return self

    def merge(self, other: "State") -> Self:
        """Adds the other's rows after these, and leaves it as it was."""
        held, theirs = list(other._held), other.summary
        if theirs is not None:
            self.plan = self.plan or other.plan
            self._tally_held()
            self.summary = theirs if self.summary is None else self.summary + theirs
            self._next_row += theirs.whole.rows + theirs.dropped
        self.dropped += other.dropped
        for inputs in held:
            self.update(inputs)
        return self

    def compute(self) -> Result:
        return evaluate_scope(self.scope())

    def scope(self) -> Scope:
        if (inputs := self.rows()) is not None:
            return _scope_of_rows(inputs, self.options)
        from goldbench.scoring.streaming.scope import scope_of

        # A copy is tallied, so that asking for a result does not change the later ones.
        (whole := State(self.options, self._most_cells)).merge(self)._tally_held()
        if whole.summary is None:
            raise InputError(
                "Every row has a gap or no weight, so none is left. Check the columns."
            )
        dropped = whole.summary.dropped + whole.dropped
        return scope_of(replace(whole.summary, dropped=dropped), self.options)

    def rows(self) -> Inputs | None:
        """All the rows, unless some are gone."""
        if self.summary is not None or self.dropped or not self._held:
            return None
        self._held, self._sealed = [_joined(self._held)], 1
        return self._held[0]

    def tally(self, setup: Setup, first_row: int) -> None:
        """Adds rows that are already set up."""
        from goldbench.scoring.streaming.summary import Summary

        part = Summary.of(setup, first_row, self.plan)
        self.summary = part if self.summary is None else self.summary + part
        self.plan = part.plan

    def _tally_held(self) -> None:
        from goldbench.scoring.streaming.summary import for_a_part

        if not self._held:
            return
        inputs = _joined(self._held)
        options = replace(self.options, task=self.plan.task) if self.plan else self.options
        options = for_a_part(inputs, options)
        try:
            self.tally(set_up(replace(inputs, partial=True), options), self._next_row)
        except NoRowsError as error:
            self.dropped += error.dropped
        self._next_row += len(inputs.gold)
        self._held, self._cells, self._sealed = [], 0, 0


def _scope_of_rows(inputs: Inputs, options: Options) -> RowScope:
    # A textbook interval is left as the textbook has it.
    if inputs.folds < 2 or options.interval not in (None, "percentile"):
        return RowScope(set_up(inputs, options))
    message = (
        f"The rows come from {inputs.folds} folds, so intervals also allow for how a model varies "
        "with its training set."
    )
    pooled = inputs.with_findings(FOLDS_POOLED(message))
    # Nadeau and Bengio's correction, as for the pooled rows of a benchmark.
    se_inflation = math.sqrt(1 + inputs.folds / (inputs.folds - 1))
    return RowScope(set_up(pooled, options), se_inflation=se_inflation)


def _cells(inputs: Inputs) -> int:
    columns = sum(len(one.columns) + len(one.probabilities) for one in inputs.systems)
    nested = (side.children for side in (inputs.gold, *inputs.systems))
    return len(inputs.gold) * (1 + columns) + sum(len(own.item) for own in nested if own)


def _joined(parts: list[Inputs]) -> Inputs:
    if len(parts) == 1:
        return parts[0]
    from goldbench.io.concat import concat

    return concat(parts)

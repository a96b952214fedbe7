"""Puts a new system beside its past on the same items, or says why that cannot be done."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, listed, quoted, suggestion
from goldbench.core.inputs import Gold, Inputs, Predictions
from goldbench.core.options import Options
from goldbench.core.result import Finding, Result
from goldbench.history.evaluation import Evaluation
from goldbench.scoring.evaluate import evaluate_scope
from goldbench.scoring.folds import score_folds
from goldbench.scoring.scope import Scope
from goldbench.scoring.setup import Setup, set_up

CUT_OPTIONS = ("threshold", "best_threshold")
"""These belong to a system, and the other options to the test."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One new system, after its past if it has one."""

    new: Evaluation
    inputs: Inputs
    options: Options
    past_cut: Mapping[str, Any] = field(default_factory=dict)
    """The past's own threshold, where it differs."""

    @property
    def system(self) -> str:
        return self.inputs.systems[-1].system

    @property
    def past(self) -> str | None:
        return self.inputs.systems[0].system if len(self.inputs.systems) > 1 else None

    @cached_property
    def setup(self) -> Setup:
        setup = set_up(self.inputs, self.options)
        if self.past is None or not self.past_cut:
            return setup
        then = set_up(self.inputs, replace(self.options, **self.past_cut)).problem
        if then.classes != setup.problem.classes:
            raise _cut_differs(self.past)
        systems = {**setup.problem.systems, self.past: then.systems[self.past]}
        return replace(setup, problem=replace(setup.problem, systems=systems))

    @cached_property
    def result(self) -> Result:
        return self._scored(self.setup)

    def deciding_at(self, level: float) -> Result:
        """The deciding metric alone, with intervals at another level."""
        if level == self.options.level:
            return self.result
        options = replace(self.options, level=level, metrics=self.options.metrics[:1])
        return self._scored(replace(self.setup, options=options, metrics=self.setup.metrics[:1]))

    def _scored(self, setup: Setup) -> Result:
        if self.new.folds:
            return score_folds(self.inputs, self.new.folds, setup.options)
        return evaluate_scope(Scope(setup))


def trials(
    new: Evaluation, past: Evaluation | None, options: Options, system: str | None
) -> tuple[list[Trial], list[Finding]]:
    """A trial for each new system, and findings on those that have no counterpart."""
    _check_choice(system, [side for side in (new, past) if side is not None])
    fresh = _chosen(new, system)
    alone = {
        name: Trial(new, replace(new.inputs, systems=(one,)), replace(options, margin=None))
        for name, one in fresh.items()
    }
    if past is None:
        return list(alone.values()), []
    rows, older = _past_rows(new, past), _chosen(past, system)
    names = {name: name for name in fresh if name in older}
    if len(fresh) == len(older) == 1:
        names = {next(iter(fresh)): next(iter(older))}
    if not names:
        raise InputError(
            f"{new.label} has {listed(list(fresh))} and {past.label} has {listed(list(older))}, "
            "so it is not clear which to compare. Choose one with --system."
        )
    cut = {name: getattr(past.options, name) for name in CUT_OPTIONS}
    if all(getattr(options, name) == value for name, value in cut.items()):
        cut = {}
    elif new.folds:
        raise _cut_differs(past.label)
    gold, paired = _with_groups(new, past, rows), {}
    for name, then in names.items():
        called = past.label if len(past.rivals) == 1 else f"{then} of {past.label}"
        before = older[then] if rows is None else older[then].take(rows)
        before = replace(before, system=f"{called} (past)" if called == name else called)
        inputs = replace(new.inputs, gold=gold, systems=(before, fresh[name]))
        paired[name] = Trial(new, inputs, options, cut)
    lone = [name for name in fresh if name not in names]
    gone = [name for name in older if name not in names.values()] if len(fresh) > 1 else []
    findings = [
        Finding("system-not-compared", "warning", f"{side.label} has no {listed(own)} to compare.")
        for side, own in ((past, lone), (new, gone))
        if own
    ]
    return [*paired.values(), *(alone[name] for name in lone)], findings


def _check_choice(system: str | None, sides: list[Evaluation]) -> None:
    known = list(dict.fromkeys(name for side in sides for name in side.rivals))
    if system is not None and system not in known:
        raise InputError(
            f"There is no system {quoted(system)}.{suggestion(str(system), known)} "
            f"Choose one of {listed(known, most=20)}."
        )


def _chosen(side: Evaluation, system: str | None) -> dict[str, Predictions]:
    if not side.rivals:
        raise InputError(f"{side.label} has no system but the baseline. Add one.")
    if system in side.rivals:
        return {system: side.rivals[system]}
    # A benchmark's systems keep their names, and a lone file is named after anything.
    if system is not None and (len(side.rivals) > 1 or side.folds):
        raise InputError(
            f"{side.label} has no system {quoted(system)}. "
            f"Choose one of {listed(list(side.rivals))}."
        )
    return side.rivals


def _cut_differs(past: str) -> InputError:
    return InputError(
        f"{past} has another threshold, and here both must have the same. Pass the one it was "
        "recorded with, or record it again."
    )


def _with_groups(new: Evaluation, past: Evaluation, rows: Ints | None) -> Gold:
    """Rows that were not independent when they were recorded still are not."""
    gold, groups = new.inputs.gold, past.inputs.gold.columns.get("group")
    if groups is None or "group" in gold.columns:
        return gold
    if rows is None:
        raise InputError(f"{past.label} has groups. Pass --group {groups.name} here too.")
    return replace(gold, columns={**gold.columns, "group": groups.take(rows)})


def _past_rows(new: Evaluation, past: Evaluation) -> Ints | None:
    """The past's row for each new row, or None where the task matches items itself."""
    if bool(new.folds) != bool(past.folds):
        run, other = (new, past) if new.folds else (past, new)
        raise InputError(
            f"{run.label} is a benchmark and {other.label} is one set of predictions, so they "
            "cannot be paired. Gate a benchmark against a record of `goldbench run`."
        )
    if new.task is not past.task:
        raise InputError(
            f"The task is {new.task.name} in {new.label} and {past.task.name} in {past.label}. "
            "Gate against the same task."
        )
    if new.gold.fingerprint != past.gold.fingerprint:
        raise InputError(
            f"The gold standard of {new.label} differs from that of {past.label}: "
            f"{_difference(new, past)}.\nA paired test needs the same gold. Score the old system "
            "on the new gold, and gate against that."
        )
    if not new.task.aligned:
        return None
    ours, theirs = new.gold, past.gold
    if (
        ours.splits is not None
        and theirs.splits is not None
        and not (
            np.array_equal(ours.splits[ours.order], theirs.splits[theirs.order])
            and ours.cells["id"].gather(ours.order).equals(theirs.cells["id"].gather(theirs.order))
        )
    ):
        raise InputError(
            f"The folds of {new.label} differ from those of {past.label}, so they cannot be "
            "paired. Use the same protocol and seed, or record the old systems again."
        )
    rows = np.empty_like(ours.order)
    rows[ours.order] = theirs.order
    return rows


def _difference(new: Evaluation, past: Evaluation) -> str:
    ours, theirs = new.gold, past.gold
    for role in sorted(ours.cells.keys() ^ theirs.cells.keys()):
        return f"only {(new if role in ours.cells else past).label} has a column for {role}"
    if new.task.aligned and "id" in ours.cells:
        for side, other in ((new, past), (past, new)):
            ids = side.gold.cells["id"]
            ids = ids.filter(~ids.is_in(other.gold.cells["id"].implode())).unique().sort()
            if len(ids):
                return f"only {side.label} has {counted(len(ids), 'id')}, such as {quoted(ids[0])}"
    if len(ours.gold) != len(theirs.gold):
        return f"it has {counted(len(ours.gold), 'row')}, not {len(theirs.gold):,}"
    if new.task.aligned and not new.folds:
        for role, cells in ours.cells.items():
            unlike = cells.gather(ours.order).ne_missing(theirs.cells[role].gather(theirs.order))
            if unlike.any():
                row = int(ours.order[unlike.arg_true()[0]])
                named = "id" in ours.cells
                first = f"id {quoted(ours.cells['id'][row])}" if named else f"row {row + 1}"
                hint = "" if named else " (with no ids, the rows must keep their order)"
                count = counted(int(unlike.sum()), "row")
                return f"the {role} differs in {count}, first at {first}{hint}"
    return "some of its entries have changed"

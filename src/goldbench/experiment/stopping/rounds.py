"""Asks systems and judges for one round of items after another, and scores them at each look."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from goldbench.core.about import Stopped
from goldbench.core.arrays import Ints
from goldbench.core.digits import number
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.progress import tell
from goldbench.core.result import Finding, Listing, Result
from goldbench.experiment.dataset_run import DatasetRun
from goldbench.experiment.entries import Entry
from goldbench.experiment.plan import Plan
from goldbench.experiment.runner import Outcome, Runner
from goldbench.experiment.splitting.splits import Split
from goldbench.experiment.stopping.schedule import Schedule
from goldbench.experiment.stopping.verdicts import as_stopped, losers, settled_by
from goldbench.experiment.systems.answers import stacked
from goldbench.experiment.usage import Usage

Rule = Callable[[Outcome], Any]
"""Says why a run may stop at a look, or gives None."""


def run_in_rounds(plan: Plan, settled: Rule | None = None) -> Outcome:
    """Runs until a look is `settled`, the budget is spent, or every item has been asked.

    By default a look is settled by a winner or by equivalence, and clear losers are dropped. The
    outcome is at the level of its look, which `verdicts.as_stopped` puts into words.
    """
    _check(plan, own_rule=settled is None)
    runner = Runner.of(plan)
    (whole,) = runner.dataset_runs
    if not whole.splits.fixed:
        raise _refusal(
            plan, "one test set, and these data are split into folds. Leave out what splits"
        )
    options = whole.options
    schedule = Schedule.of(
        whole.data, whole.splits.tested(), options.seed, options.level, looks=plan.until_settled
    )
    so_far = _SoFar(runner, whole, [one.name for one in plan.systems])
    done, dropped = 0, list[tuple[str, Result]]()
    while True:
        left = None if plan.budget is None else plan.budget - so_far.spent
        stop = schedule.next_stop(done, so_far.per_row, left)
        broke = stop == done
        if not broke:
            so_far.ask(schedule.rows(done, done := stop))
            so_far.show_progress(len(schedule.order))
        if not (broke or so_far.failed or done in schedule.looks):
            continue
        # A run that ends between looks has the last look's level, which leaves room for all others.
        level = schedule.looks[schedule.units if broke or so_far.failed else done]
        outcome = so_far.scored(level)
        own = settled(outcome) if settled else settled_by(outcome.result)
        reason = (
            "failure"
            if so_far.failed
            else "budget"
            if broke
            else own
            if plan.until_settled
            else None
        )
        if reason or done == schedule.units:
            tell("Asking", len(schedule.order), len(schedule.order))
            stopped: Stopped = {
                "asked": len(so_far.rows),
                "of": len(schedule.order),
                "reason": reason or "all asked",
            }
            stopped |= {"cost": so_far.spent} if so_far.priced else {}
            return replace(
                outcome, result=as_stopped(outcome.result, stopped, dropped, options.level)
            )
        if settled is None and not any(judge.compares for judge in plan.judges):
            for name in losers(outcome.result):
                dropped.append((name, outcome.result))
                so_far.drop(name)


def _check(plan: Plan, *, own_rule: bool) -> None:
    if learners := [one.name for one in plan.systems if one.learns]:
        raise _refusal(
            plan, f"systems that do not train, and {quoted(learners[0])} does. Leave it out"
        )
    if len(plan.data) > 1:
        raise _refusal(plan, "one data set. Run each by itself")
    if plan.until_settled and not plan.data[0][1].intervals:
        raise _refusal(plan, f"intervals. Leave out {keyword('intervals', False)}")
    if plan.until_settled and own_rule and len(plan.systems) < 2:
        raise _refusal(
            plan, f"two systems, or a gate. For a quick look at one, pass {keyword('limit')}"
        )
    prices = {one.name: one.is_priced for one in plan.systems if one.saves_answers}
    prices |= {judge.name: judge.model.price is not None for judge in plan.judges}
    if plan.budget is not None and not (prices and all(prices.values())):
        unpriced = next(
            (quoted(name) for name, known in prices.items() if not known), "a chat model"
        )
        raise InputError(f"{keyword('budget')} is in the units of price. Give {unpriced} a price.")


def _refusal(plan: Plan, needs: str) -> InputError:
    return InputError(
        f"{keyword('until_settled' if plan.until_settled else 'budget')} needs {needs}."
    )


@dataclass
class _SoFar:
    """The answers of all the rounds so far."""

    runner: Runner
    whole: DatasetRun
    alive: list[str]
    rows: Ints = field(default_factory=lambda: np.zeros(0, np.intp))
    rounds: list[Sequence[Entry]] = field(default_factory=list)
    tables: Mapping[str, Listing] = field(default_factory=dict)
    """The judges' own, of the largest round."""
    _largest: int = 0

    def _on(self, rows: Ints) -> DatasetRun:
        return replace(
            self.whole,
            splits=replace(
                self.whole.splits, each=[Split(1, 1, rows, self.whole.splits.each[0].train)]
            ),
        )

    def ask(self, rows: Ints) -> None:
        [(entries, tables)] = self.runner.answered([self._on(rows)], self.alive)
        if len(rows) >= self._largest:
            self._largest, self.tables = len(rows), tables
        self.rows = np.concatenate([self.rows, rows])
        self.rounds.append(entries)
        if self.runner.plan.budget is not None and not self.failed and not self.priced:
            raise InputError(
                f"The server reports no tokens, so {keyword('budget')} cannot be kept. Use "
                f"{keyword('limit')} in its place."
            )

    def drop(self, name: str) -> None:
        self.alive.remove(name)

    def _usages(self) -> Iterator[tuple[str, Usage]]:
        return (
            (e.name, usage) for entries in self.rounds for e in entries for _, usage in e.usages
        )

    @property
    def failed(self) -> bool:
        return any(entry.failure for entry in self.rounds[-1])

    @property
    def priced(self) -> bool:
        return any(usage.cost is not None for _, usage in self._usages())

    @property
    def spent(self) -> float:
        """By this run. Answers that an earlier one saved cost nothing now."""
        return float(sum(usage.spent or 0 for _, usage in self._usages()))

    @property
    def per_row(self) -> float | None:
        """What a row costs, for the systems that are still asked and the judges."""
        if not self.rounds:
            return None
        asked = {entry.name for entry in self.rounds[-1]}
        return float(sum(u.cost or 0 for name, u in self._usages() if name in asked)) / len(
            self.rows
        )

    def show_progress(self, total: int) -> None:
        whole = self.spent + (self.per_row or 0) * (total - len(self.rows))
        detail = f"cost {number(self.spent, 3)}, and {number(whole, 2)} for all" * self.priced
        tell("Asking", len(self.rows), total, detail)

    def scored(self, level: float) -> Outcome:
        """Of the systems that are left. One that was dropped still counts for what it cost."""
        names = dict.fromkeys(entry.name for entries in self.rounds for entry in entries)
        last = {entry.name: entry for entry in self.rounds[-1]}
        entries = []
        for name in names:
            own = [entry for entries in self.rounds for entry in entries if entry.name == name]
            answered = name in self.alive and last[name].table is not None
            table = (
                stacked([one.table for one in own if one.table is not None]) if answered else None
            )
            usages = _with_one_finding_of_a_kind([pair for one in own for pair in one.usages])
            entries.append(replace(own[-1], table=table, usages=usages))
        run = self._on(self.rows)
        run = replace(run, options=replace(run.options, level=level))
        return self.runner.outcome([(run, entries, self.tables)])


def _with_one_finding_of_a_kind(usages: Sequence[tuple[Split, Usage]]) -> list[tuple[Split, Usage]]:
    """A finding that several rounds gave is given once, with its counts added up."""
    kinds: dict[str, list[Finding]] = {}
    for finding in (finding for _, usage in usages for finding in usage.findings):
        kinds.setdefault(finding.code, []).append(finding)
    merged = []
    for first, *others in kinds.values():
        counts = {
            key: sum((one.evidence or {}).get(key, 0) for one in (first, *others))
            for key, value in (first.evidence or {}).items()
            if isinstance(value, int)
        }
        more = f" That was in one round, and {len(others):,} more had the like." * bool(others)
        evidence = first.evidence and {**first.evidence, **counts}
        merged.append(replace(first, message=first.message + more, evidence=evidence))
    return [
        (split, replace(usage, findings=() if at else merged))
        for at, (split, usage) in enumerate(usages)
    ]

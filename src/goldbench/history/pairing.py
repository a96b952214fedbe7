"""Puts each new system beside its reference, to be scored together."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, keyword, listed, quoted, suggestion
from goldbench.core.inputs import Inputs, Predictions
from goldbench.core.labels import label_key
from goldbench.core.options import Options
from goldbench.core.result import Comparison, Estimate, Result
from goldbench.history.common_gold import common_gold
from goldbench.history.evaluation import Evaluation
from goldbench.io.schema.context import with_reference_context
from goldbench.scoring.comparisons import comparisons_of
from goldbench.scoring.folds import score_folds
from goldbench.scoring.result import evaluate_scope
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.scope import Scope
from goldbench.scoring.setup import Setup, set_up


@dataclass(frozen=True, eq=False)
class PairedComparison:
    """One new system and its reference, if it has one, to be scored together on the same items."""

    new: Evaluation
    inputs: Inputs
    options: Options
    reference_cut: Mapping[str, Any] = field(default_factory=dict)
    """The reference's own threshold, where it differs."""
    reference_name: str | None = None
    """What the reference's own result calls it."""

    @property
    def system(self) -> str:
        return self.inputs.systems[-1].system

    @property
    def reference(self) -> str | None:
        return self.inputs.systems[0].system if len(self.inputs.systems) > 1 else None

    @cached_property
    def setup(self) -> Setup:
        setup = set_up(self.inputs, self.options)
        if self.reference is None or not self.reference_cut:
            return setup
        before, now = self.inputs.systems
        inputs = self.inputs if has_scores(now) else replace(self.inputs, systems=(before,))
        earlier = set_up(inputs, self.options.changed(**self.reference_cut))
        then = earlier.problem
        if then.classes != setup.problem.classes or len(then.items) != len(setup.problem.items):
            raise _cut_differs(self.reference)
        systems = {**setup.problem.systems, self.reference: then.systems[self.reference]}
        further = {
            **setup.further_runs,
            self.reference: earlier.further_runs.get(self.reference, ()),
        }
        return replace(setup, problem=replace(setup.problem, systems=systems), further_runs=further)

    def options_for(self, systems: Sequence[Predictions]) -> Options:
        """Those under which these alone can be set up, with no metric that they may lack."""
        options = replace(self.options, metrics=(), margin=None)
        return (
            options.changed(**self.reference_cut)
            if systems[-1].system == self.reference
            else options
        )

    @cached_property
    def scope(self) -> Scope:
        return RowScope(self.setup)

    @cached_property
    def result(self) -> Result:
        if self.new.folds:
            return score_folds(self.inputs, self.new.folds, self.setup.options)
        return evaluate_scope(self.scope)

    @property
    def deciding(self) -> str:
        return next(iter(self.result.metrics))

    def range(self, metric: str) -> tuple[float, float]:
        return next(one.range for one in self.setup.metrics if one.name == metric)

    def estimate(
        self, system: str, metric: str, slice: Mapping[str, str] | None = None
    ) -> Estimate:
        undefined = Estimate(system=system, metric=metric, value=math.nan)
        return self._estimates.get((system, metric, str(slice)), undefined)

    @cached_property
    def _estimates(self) -> dict[tuple[str, str, str], Estimate]:
        whole = (one for one in self.result.estimates if one.class_ is None)
        return {(one.system, one.metric, str(one.slice)): one for one in whole}

    def comparisons_at(self, level: float, metrics: Collection[str]) -> list[Comparison]:
        """Overall and in each slice, with intervals at another level and not adjusted."""
        options = replace(self.setup.options, level=level)
        if not metrics or (level == self.options.level and not self.inputs.gold.by):
            found = self.result.comparisons
        elif self.new.folds:
            found = score_folds(self.inputs, self.new.folds, options, adjusts=False).comparisons
        else:
            whole = replace(self.scope, setup=replace(self.setup, options=options))
            scopes = [whole, *(whole.slices() if self.setup.problem.items.by else ())]
            wanted = [one for one in self.setup.metrics if one.name in metrics]
            found = [one for scope in scopes for one in comparisons_of(scope, wanted)]
        return [one for one in found if one.metric in metrics]


def pairings(
    new: Evaluation,
    reference: Evaluation | None,
    options: Options,
    system: str | None,
    share: Callable[[Evaluation, Evaluation], tuple[Inputs, Ints]] = common_gold,
) -> tuple[list[PairedComparison], list[str]]:
    """A paired comparison for each new system, and the reference's systems without a successor."""
    _check_choice(system, [side for side in (new, reference) if side is not None])
    fresh = _chosen(new, system)
    alone = {
        name: PairedComparison(
            new, replace(new.inputs, systems=(one,)), replace(options, margin=None)
        )
        for name, one in fresh.items()
    }
    if reference is None:
        return list(alone.values()), []
    (shared, rows), older = share(new, reference), _chosen(reference, system)
    now = {one.system: one for one in shared.systems}
    names = {name: name for name in fresh if name in older}
    if len(fresh) == len(older) == len(names) + 1:
        # One name has gone and one has come, so a system was renamed or replaced.
        (added,), (removed,) = fresh.keys() - names, older.keys() - names
        names[added] = removed
    if not names:
        raise InputError(
            f"{new.label} has {listed(list(fresh))} and {reference.label} has "
            f"{listed(list(older))}, "
            f"so it is not clear which to compare. Choose one with {keyword('system')}."
        )
    cut = {
        one.name: reference.options[one] for one in new.task.options if one.belongs_to == "system"
    }
    if all(options.settings.get(name) == value for name, value in cut.items()):
        cut = {}
    elif new.folds:
        raise _cut_differs(reference.label)
    paired, bins = {}, reference.options.bins if options.bins is None else options.bins
    for name, then in names.items():
        called = reference.label if len(reference.rivals) == 1 else f"{then} of {reference.label}"
        before = older[then].take(rows)
        before = replace(before, system=f"{called} (past)" if called == name else called)
        inputs = replace(shared, systems=(before, now[name]))
        inputs = with_reference_context(inputs, reference.inputs, then, rows)
        paired[name] = PairedComparison(new, inputs, replace(options, bins=bins), cut, then)
    lone = [name for name in fresh if name not in names]
    gone = [name for name in older if name not in names.values()]
    if len(fresh) == 1 and not (new.is_benchmark or _lists_its_systems(new, reference)):
        gone = []
    return [*paired.values(), *(alone[name] for name in lone)], gone


def _lists_its_systems(new: Evaluation, reference: Evaluation) -> bool:
    """Whether it is the reference's kind of table of several, and not one system's own file."""
    ours, theirs = new.inputs.schema, reference.inputs.schema
    if "system" in ours.columns:
        return True
    shared = {*ours.columns.get("prediction", ())} & {*theirs.columns.get("prediction", ())}
    return "prediction" in ours.guessed and not shared.isdisjoint(new.rivals)


def has_scores(system: Predictions) -> bool:
    """Whether a system gives scores or probabilities, and not only hard predictions."""
    return "score" in (system.children or system).columns or bool(system.probabilities)


def check_positive(pairing: PairedComparison, reference: Evaluation | None) -> None:
    """Refuses a reference whose scores are for another positive class than the new ones.

    A bare score does not say which class it is for, so it would be read backwards.
    """
    if reference is None or reference.result is None or (then := reference.result.positive) is None:
        return
    if pairing.reference is None or "score" not in pairing.inputs.systems[0].columns:
        return
    if label_key(now := pairing.setup.problem.positive) != label_key(then):
        raise InputError(
            f"The scores of {reference.label} are for the class {quoted(then)}, and the new ones "
            "are "
            f"for {quoted(now)}. Give scores for the same class, or record the old system again."
        )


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
    if system is not None and (len(side.rivals) > 1 or side.is_benchmark):
        raise InputError(
            f"{side.label} has no system {quoted(system)}. "
            f"Choose one of {listed(list(side.rivals))}."
        )
    return side.rivals


def _cut_differs(reference: str) -> InputError:
    return InputError(
        f"{reference} has another threshold, and here both must have the same. Pass the one it was "
        "recorded with, or record it again."
    )

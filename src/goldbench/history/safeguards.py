"""Adds to a paired comparison the metrics that its reference vouches for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from goldbench.core.metric import Metric
from goldbench.history.evaluation import Evaluation
from goldbench.history.pairing import PairedComparison, has_scores
from goldbench.scoring.setup import set_up


def safeguarded(
    pairing: PairedComparison,
    reference: Evaluation | None,
    named: Sequence[Any],
    possible: Callable[[Metric], bool] = lambda metric: True,
) -> PairedComparison:
    """With one for each kind of answer that the reference gave, and that no `named` metric sees."""
    if reference is None or pairing.reference is None:
        return pairing
    if pairing.new.task.gates_defaults:
        every = set_up(pairing.inputs, replace(pairing.options, metrics=())).metrics
        metrics = [*pairing.options.metrics, *(metric.name for metric in every)]
        return replace(pairing, options=replace(pairing.options, metrics=metrics))
    before, now = pairing.inputs.systems
    if named and "prediction" not in before.columns and not has_scores(now):
        # Such a reference was measured only by the labels that its scores gave.
        return pairing
    options = replace(pairing.options_for([before]), metrics=named)
    alone = set_up(replace(pairing.inputs, systems=(before,)), options)
    own = alone.problem.safeguards(
        alone.problem.systems[pairing.reference], alone.metrics if named else ()
    )
    metrics = [*pairing.options.metrics, *filter(possible, own)]
    return replace(pairing, options=replace(pairing.options, metrics=metrics))

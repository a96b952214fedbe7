"""Adds to a trial the metrics that its past vouches for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from goldbench.core.metric import Metric
from goldbench.history.evaluation import Evaluation
from goldbench.history.pairing import PairedComparison, has_scores
from goldbench.scoring.setup import set_up


def safeguarded(
    trial: PairedComparison,
    past: Evaluation | None,
    named: Sequence[Any],
    possible: Callable[[Metric], bool] = lambda metric: True,
) -> PairedComparison:
    """With one for each kind of answer that the past gave, and that no `named` metric sees."""
    if past is None or trial.past is None:
        return trial
    if trial.new.task.gates_defaults:
        every = set_up(trial.inputs, replace(trial.options, metrics=())).metrics
        metrics = [*trial.options.metrics, *(metric.name for metric in every)]
        return replace(trial, options=replace(trial.options, metrics=metrics))
    before, now = trial.inputs.systems
    if named and "prediction" not in before.columns and not has_scores(now):
        # Such a past was measured only by the labels that its scores gave.
        return trial
    options = replace(trial.options_for([before]), metrics=named)
    alone = set_up(replace(trial.inputs, systems=(before,)), options)
    own = alone.problem.safeguards(
        alone.problem.systems[trial.past], alone.metrics if named else ()
    )
    metrics = [*trial.options.metrics, *filter(possible, own)]
    return replace(trial, options=replace(trial.options, metrics=metrics))

"""The task `classification`: how its inputs are prepared, and what it declares to the registry."""

from collections.abc import Iterable
from typing import Any

from goldbench.core.inputs import Inputs
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.core.roles import Role
from goldbench.tasks.base import Learning, Streaming, Task
from goldbench.tasks.classification import (  # noqa: F401 - each declares its metrics
    costs,
    fairness,
    label_metrics,
    multiclass_ranking,
    ordinal_metrics,
    probability_metrics,
    ranking_metrics,
    risk_metrics,
)
from goldbench.tasks.classification.checks import (
    classes_are_real,
    doubts,
    labels_in_common,
    lines_are_labels,
    recognises,
    scores_agree_with_labels,
)
from goldbench.tasks.classification.costs import OUTCOMES
from goldbench.tasks.classification.label_sets import gives_sets, prepare_sets
from goldbench.tasks.classification.label_tally import LabelConfusion
from goldbench.tasks.classification.options import BEST_THRESHOLD, COST, FAVOURABLE, PREVALENCE
from goldbench.tasks.classification.prepare import prepare
from goldbench.tasks.classification.problem import Classification
from goldbench.tasks.classification.rows import CATALOGUE
from goldbench.tasks.options import CLASSES, NA, NOMINAL, POSITIVE, THRESHOLD
from goldbench.tasks.problem import Problem
from goldbench.tasks.protected import PROTECTED


def _prepare(inputs: Inputs, options: Options) -> Problem[Any]:
    return (prepare_sets if gives_sets(inputs, options) else prepare)(inputs, options)


def _doubts(problem: Problem[Any], inputs: Inputs) -> Iterable[Finding]:
    return doubts(problem, inputs) if isinstance(problem, Classification) else ()


CLASSIFICATION = Task(
    name="classification",
    topic="Classes, costs and fairness",
    catalogue=CATALOGUE,
    prepare=_prepare,
    recognises=recognises,
    options=(
        POSITIVE,
        CLASSES,
        THRESHOLD,
        BEST_THRESHOLD,
        COST,
        PREVALENCE,
        FAVOURABLE,
        NOMINAL,
        NA,
    ),
    roles=(
        PROTECTED,
        *(Role(name, numeric=True) for name in ("cost", *(f"cost_{o}" for o in OUTCOMES))),
    ),
    checks=(lines_are_labels, classes_are_real, labels_in_common, scores_agree_with_labels),
    doubts=_doubts,
    learning=Learning(kind="classes"),
    streaming=Streaming(),
    tally=LabelConfusion,
)

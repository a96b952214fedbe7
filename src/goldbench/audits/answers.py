"""The predictions and probabilities that came with the data, checked as `score` checks them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.errors import InputError, keyword
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Gold, Inputs, Predictions
from goldbench.core.labels import Labels, label_key
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.io.schema.roles import ColumnResolver
from goldbench.scoring.setup import set_up
from goldbench.tasks.base import Task
from goldbench.tasks.classification.rows import PROBABILITIES, Classified

PREDICTIONS_UNUSED = FindingType(
    "predictions-unused",
    "info",
    "The audit was given predictions that this task's checks do not use.",
)


@dataclass(frozen=True)
class System:
    """The probabilities that the user gave to an audit, with their classes and the positive one."""

    probabilities: Any = None
    """Names of columns, a mapping from class to a name or an array, or an (n, k) array."""
    classes: Sequence[Any] | None = None
    positive: Any = None

    @property
    def names(self) -> list[str]:
        given = self.probabilities
        values = list(given.values()) if isinstance(given, Mapping) else given
        if isinstance(values, list | tuple):
            return [value for value in values if isinstance(value, str)]
        return [values] if isinstance(values, str) else []


@dataclass(frozen=True)
class Answers:
    probabilities: Floats | None
    predictions: Floats | None
    findings: Sequence[Finding]


def system_columns(
    system: System, resolver: ColumnResolver, truth: Column | None
) -> dict[str, Column]:
    """Each class's column of probabilities, if this table has them."""
    if system.classes is not None and (system.probabilities is None or system.names):
        raise InputError("classes names the columns of an array of probabilities. Leave it out.")
    if system.probabilities is None:
        found = resolver.prefixed("probabilities")
    elif system.names and not any(map(resolver.has, system.names)):
        return {}
    else:
        found = resolver.per_class(system.probabilities, "probabilities", system.classes)
    if not found or truth is None or truth.kind in ("real", "list"):
        return {} if system.probabilities is None else found
    known = {label_key(name).casefold() for name in truth.labels().names}
    if known.isdisjoint(label_key(name).casefold() for name in found):
        if system.probabilities is None:
            return {}
        return {re.sub("^p_?(?=.)", "", name): column for name, column in found.items()}
    return found


def read_answers(
    files: Sequence[tuple[int, Column | None, Predictions]],
    task: Task,
    classes: Labels | None,
    system: System,
) -> Answers:
    """The given predictions and probabilities, checked and stacked over the audited files.

    Each file is its number of rows, its gold and its system.
    """
    total, start = sum(rows for rows, _, _ in files), 0
    probabilities, predictions, findings = None, None, list[Finding]()
    used_positive = False
    for rows, truth, one in files:
        start += rows
        if truth is None or not (one.columns or one.probabilities):
            continue
        if (missing := truth.missing()) is not None and missing.all():
            continue
        if task.learning.kind not in ("classes", "numbers"):
            message = f"The audit of {task.name} data makes no use of predictions."
            return Answers(None, None, [PREDICTIONS_UNUSED(message)])
        if task.learning.kind == "numbers" and (one.probabilities or "score" in one.columns):
            raise InputError(
                "Scores and probabilities are for classes, and the labels are numbers. Pass "
                f"{keyword('prediction')} in their place, or {keyword('task', 'classification')}."
            )
        options = Options(task=task.name, missing="drop").changed(positive=system.positive)
        setup = set_up(Inputs(Gold({"truth": truth}), (one,)), options)
        findings += [found for found in setup.problem.findings if found.severity != "info"]
        answered, used_positive = setup.problem.systems[one.system], True
        at = start - rows + (np.arange(rows) if setup.kept is None else setup.kept)
        codes = None if classes is None else _codes(answered, classes)
        if "prediction" in one.columns and answered.predicted is not None:
            predictions = np.full(total, np.nan) if predictions is None else predictions
            predictions[at] = answered.predicted if codes is None else codes[answered.predicted]
        if (
            classes is not None
            and codes is not None
            and ("score" in one.columns or one.probabilities)
        ):
            if probabilities is None:
                probabilities = np.full((total, len(classes.names)), np.nan)
            probabilities[at] = 0
            for code, column in zip(codes, _probabilities(answered, one.system).T, strict=True):
                if code >= 0:
                    probabilities[at, code] = column
    if system.positive is not None and not used_positive:
        raise InputError(
            f"{keyword('positive')} names the class of {keyword('score')}, and there is none. "
            "Leave it out."
        )
    return Answers(probabilities, predictions, findings)


def _codes(answered: Classified, classes: Labels) -> np.ndarray[Any, Any]:
    """The audit's code for each of the system's classes, or -1 if no row has that class."""
    known = {label_key(name): code for code, name in enumerate(classes.names)}
    return np.array([known.get(label_key(name), -1) for name in answered.classes])


def _probabilities(answered: Classified, label: str) -> Floats:
    reason = answered.lacks(PROBABILITIES)
    if reason is None and answered.class_scores is not None:
        return answered.class_scores
    if reason is None and answered.score is not None and len(answered.classes) == 2:
        both = np.column_stack([1 - answered.score, answered.score])
        return both if answered.positive == 1 else both[:, ::-1]
    raise InputError(
        f"{label}: label errors cannot be ranked, as {reason or 'only one class has a score'}. "
        f"Give a probability for every class, or leave the columns out with {keyword('drop')}."
    )

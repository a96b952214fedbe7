"""The predictions and probabilities that came with the data, checked as `score` checks them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.errors import InputError, counted
from goldbench.core.inputs import Column, Gold, Inputs, Predictions
from goldbench.core.labels import Labels, label_key
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.readers.columns import as_array, as_column
from goldbench.readers.table import Table
from goldbench.scoring.setup import set_up
from goldbench.tasks.classification.rows import PROBABILITIES, Classified
from goldbench.tasks.task import Task

_PREFIX = re.compile(r"(?i)(probability|proba|prob|\.pred|p)[_ .]?")


@dataclass(frozen=True)
class System:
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

    @property
    def has_arrays(self) -> bool:
        return self.probabilities is not None and not self.names


@dataclass(frozen=True)
class Answers:
    probabilities: Floats | None
    predictions: Floats | None
    findings: Sequence[Finding]


def system_columns(system: System, table: Table, truth: Column) -> dict[str, Column]:
    """Each class's column of probabilities, if this table has them."""
    given = system.probabilities
    if system.classes is not None and (not system.has_arrays or isinstance(given, Mapping)):
        raise InputError("classes names the columns of an array of probabilities. Leave it out.")
    if system.names and not any(name in table for name in system.names):
        return {}
    if isinstance(given, Mapping):
        return {
            str(name): table.column(one) if isinstance(one, str) else as_column(one, f"prob_{name}")
            for name, one in given.items()
        }
    if system.has_arrays:
        return _from_matrix(system, truth)
    names = system.names or [name for name in table.names if name.casefold().startswith("prob_")]
    if not names or (given is None and truth.kind == "real"):
        return {}
    known = {label_key(name).casefold() for name in truth.labels().names}
    classes = [name if label_key(name).casefold() in known else _bare(name) for name in names]
    if given is None and known.isdisjoint(label_key(name).casefold() for name in classes):
        return {}
    return dict(zip(classes, map(table.column, names), strict=True))


def _bare(name: str) -> str:
    prefix = _PREFIX.match(name)
    return name[prefix.end() :] or name if prefix else name


def _from_matrix(system: System, truth: Column) -> dict[str, Column]:
    matrix, names = as_array(system.probabilities, "probabilities"), system.classes
    if matrix.ndim != 2:
        raise InputError(
            f"probabilities has the shape {matrix.shape}. Give a column for each class, or pass "
            "one class's probability as score."
        )
    if names is None:
        numbered = [str(at) for at in range(matrix.shape[1])]
        fits = {label_key(name) for name in truth.labels().names} <= set(numbered)
        names = getattr(system.probabilities, "columns", numbered if fits else None)
    if names is None or len(names) != matrix.shape[1]:
        raise InputError(
            f"probabilities has {counted(matrix.shape[1], 'column')}. Name the class of each, "
            "as in classes=model.classes_."
        )
    return {str(name): as_column(matrix[:, at], f"prob_{name}") for at, name in enumerate(names)}


def read_answers(
    files: Sequence[tuple[int, Column | None, Predictions]],
    task: Task,
    classes: Labels | None,
    system: System,
) -> Answers:
    """Each file is its number of rows, its gold and its system."""
    total, start = sum(rows for rows, _, _ in files), 0
    probabilities, predictions, findings = None, None, list[Finding]()
    used_positive = False
    for rows, truth, one in files:
        start += rows
        if truth is None or not (one.columns or one.probabilities):
            continue
        if (gaps := truth.gaps()) is not None and gaps.all():
            continue
        if task.learning not in ("classes", "numbers"):
            message = f"The audit of {task.name} data makes no use of predictions."
            return Answers(None, None, [Finding("predictions-unused", "info", message)])
        options = Options(task=task.name, positive=system.positive, missing="drop")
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
        raise InputError("--positive names the class of --score, and there is none. Leave it out.")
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
        "Give a probability for every class, or leave the columns out with --drop."
    )

"""Writes a first benchmark file for a table."""

import json
import os
from pathlib import Path

import numpy as np

from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import Column, Gold, Inputs
from goldbench.core.labels import Labels
from goldbench.core.roles import COMMON
from goldbench.io.names import is_id_like
from goldbench.io.schema.other_columns import unread_of
from goldbench.io.schema.timing import find_time
from goldbench.io.schema.units import find_units
from goldbench.io.table import Table
from goldbench.tasks.registry import choose_task

_LEARNERS: dict[str | None, dict[str, tuple[str, str | None, str]]] = {
    "classes": {
        "logistic": (
            "linear_model.LogisticRegression",
            "params = { max_iter = 1000 }",
            "C = [0.1, 1, 10]",
        ),
        "forest": ("ensemble.RandomForestClassifier", None, "min_samples_leaf = [1, 5, 20]"),
        "neighbours": ("neighbors.KNeighborsClassifier", None, "n_neighbors = [5, 15, 45]"),
    },
    "numbers": {
        "ridge": ("linear_model.Ridge", None, "alpha = [0.1, 1, 10]"),
        "forest": ("ensemble.RandomForestRegressor", None, "min_samples_leaf = [1, 5, 20]"),
        "neighbours": ("neighbors.KNeighborsRegressor", None, "n_neighbors = [5, 15, 45]"),
    },
}
_USUAL_FOLDS = 10


def starter(table: Table, source: str, given: dict[str, str | None]) -> str:
    """`given` has the user's `truth`, `task` and `positive`, and the keys for reading the file."""
    truth = _truth(table, given["truth"])
    task = choose_task(Inputs(Gold({"truth": truth}), ()), given["task"])
    if task.learning.kind not in _LEARNERS:
        raise InputError(
            f"init writes a file for classification or regression, and this is {task.name}. Pass "
            f"{keyword('task')}, or start from an example in the manual."
        )
    labels = truth.labels() if task.learning.kind == "classes" else None
    data = {**given, "source": source, "truth": truth.name, "task": task.name}
    folds = min(_USUAL_FOLDS, max(len(table) // 5, 2))
    metrics = _metrics(labels, given["positive"])
    lines = [
        "# Run it with: goldbench run THIS_FILE -o report.html",
        "# A benchmark file runs the code that it names.",
        "",
        "[data]",
        *(f"{key} = {_text(data[key])}" for key in dict.fromkeys(("source", *data)) if data[key]),
        *_hints(table, truth, labels, positive=given["positive"]),
        "",
        "[protocol]",
        f'folds = {folds}  # or: holdout = 0.3, or test_data = "test.csv"',
        f"metrics = {_text(metrics)}  # the first decides; see `goldbench metrics`",
    ]
    for name, (estimator, params, grid) in _LEARNERS[task.learning.kind].items():
        lines += [
            "",
            f"[systems.{name}]",
            f'estimator = "sklearn.{estimator}"',
            *filter(None, [params]),
        ]
        lines.append(f"# tune = {{ {grid} }}  # chosen inside each training fold")
    return "\n".join(lines) + "\n"


def source_from(data: str, folder: Path) -> str:
    """The data's path as the benchmark file in `folder` must spell it, on any system."""
    try:
        return Path(os.path.relpath(data, folder)).as_posix()
    except ValueError:
        # On Windows there is no relative path to another drive.
        return Path(data).resolve().as_posix()


def _truth(table: Table, name: str | None) -> Column:
    if name is not None:
        return table.column(name)
    standard, usual, last_resort = COMMON["truth"].usual
    column = table.find(*standard, *usual) or table.find(*standard, *last_resort)
    if column is None:
        raise InputError(
            f"Nothing says which column of {table.label} is to be predicted. {table.contents()}\n"
            f"Name it with {keyword('truth')}."
        )
    return column


def _hints(table: Table, truth: Column, labels: Labels | None, positive: str | None) -> list[str]:
    lines = []
    if labels is not None and len(labels.names) == 2 and positive is None:
        lines.append(f"# positive = {_text(labels.names[-1])}  # the class that recall is about")
    if truth.missing(numeric=labels is None) is not None:
        lines.append(
            f'missing = "drop"  # some rows have no {quoted(" ".join(truth.name.split()))}'
        )
    ids = [name for name in table.names if is_id_like(name) and name != truth.name]
    unique = [name for name in ids if len(table.column(name).keys().names) == len(table)]
    others = unread_of(table, [name for name in table.names if name != truth.name])
    units = find_units(others, len(table), [truth], by_name_only=True)
    if (named := table.find("group")) is not None and len(named.keys().names) < _USUAL_FOLDS:
        lines.append('group = false  # the column "group" is an ordinary feature')
    elif units:
        lines.append(
            f"# group = false  # by default, the rows of a {_text(units[0].name)} stay together"
        )
    else:
        lines.append('# group = "customer"  # rows that must stay on one side of a split')
    if dates := find_time(others, len(table), dates_only=True):
        lines.append(
            f"# time = false  # by default, folds follow {_text(dates.name)} if the gold does"
        )
    unique += [name for name in table.names if name not in ids and _counts_rows(table.column(name))]
    unique = sorted(set(unique) - {truth.name}, key=lambda name: (name.casefold() != "id", name))
    if unique:
        lines.append(f"id = {_text(unique[0])}  # it names the rows, and no system sees it")
    repeated = [one.name for one in units if one.name in ids]
    dropped = [*repeated, *unique[1:]]
    lines.append(f"drop = {_text(dropped)}  # columns that no system may see")
    return [*lines, '# by = ["region"]  # columns to slice the scores by']


def _counts_rows(column: Column) -> bool:
    """A running number gives away the gold of a sorted file."""
    if column.kind != "integer" or column.missing(numeric=True) is not None:
        return False
    return bool((np.diff(column.numbers()) == 1).all())


def _metrics(labels: Labels | None, positive: str | None) -> list[str]:
    if labels is None:
        return ["mae", "rmse", "r2"]
    if positive is not None:
        return ["roc_auc", "f1"]
    return ["roc_auc_ovr" if len(labels.names) == 2 else "f1_macro", "accuracy"]


def _text(value: object) -> str:
    """JSON's strings and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False)

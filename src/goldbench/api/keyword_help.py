"""What each keyword of the verbs means, for `help`. Tasks declare their own with their roles."""

import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from goldbench.tasks.registry import ADDED_ROLES, OPTIONS

F = TypeVar("F", bound=Callable[..., Any])

_OPENING = """
    Parameters
    ----------
    A *column* is an array with a value for each row, or the name of a column of the data.
"""
_DATA = {
    "truth": "Column of right answers. With no `data`, also a task's whole gold, such as qrels.",
    "prediction": "Column of predicted labels, numbers or texts.",
    "score": "Column of scores, where higher means the positive class.",
    "probabilities": "A column for each class, by class; or an (n, k) array in `classes`' order.",
    "data": "A path, a frame or a dict that holds the columns.",
    "gold": "A path or a frame of right answers, joined with `data` by id.",
    "id": "Column that names each item, or several that do so together. False pairs by position.",
    "system_column": "Name of the column that says which system each row is of.",
    "question": "Column of what was asked, which must agree between tables. False checks none.",
    "weight": "Column of how much each row matters. False ignores one called `sample_weight`.",
    "count": "Column of how many items each row stands for.",
    "group": "Column of groups whose rows are not independent. Found unasked, unless False.",
    "time": "Column of dates or steps, for errors that are serial. Found unasked, unless False.",
    "sample": "Column that numbers a system's several answers to one item.",
    "run": "Column of training runs or seeds, over which values are averaged.",
    "by": "Column to slice the results by, or a list or dict of several.",
    "find_slices": "True looks for weak slices in the other columns. Or a frame of features.",
    "show": "Name of a column to show beside the items, or a list of them.",
    "save_items": "Path of a table for every item, as `report.per_item()` gives them.",
    "bins": "Into how many bins a numeric `by` or `protected` is cut (4). With 0, into none.",
    "raters": "A path or a frame of annotators' ratings, to score humans as a system.",
    "sheet": "Sheet of a workbook.",
    "encoding": "Encoding of a text file, if the detected one is wrong.",
    "records": "Path to the records inside a JSON file, such as `results.items`.",
    "date_format": "How dates are written, as for `strptime`, where they can be read in two ways.",
    "missing": 'For gaps and absent answers: "error" (the default), "drop" or "wrong".',
}
_MEASURING = {
    "task": "Kind of task. Inferred if left out.",
    "metrics": "A name, a function, or a list of them. The first decides the verdict.",
    "level": "Confidence level of intervals and tests (0.95).",
    "seed": "Seed of all randomness (0).",
    "intervals": "False gives bare values, with no intervals or tests.",
    "interval": "A textbook interval by name, to match a paper.",
    "test": "A textbook test by name, in place of the default.",
    "margin": "The largest difference that does not matter.",
    "stream": "True reads files in parts, and False whole. By default, large ones are in parts.",
    "scheduler": "Address of a Dask scheduler on which to do the work.",
    "record": "A name under which the store keeps the result and the predictions.",
    "store": "Folder of the records (.goldbench).",
}
_TRAINING = {
    "systems": "Each system by its name.",
    "X": "The features, or a table that also holds the gold.",
    "y": "Column of right answers.",
    "file": "Path of a benchmark file.",
    "drop": "Names of columns that are no features.",
    "test_data": "A fixed test set: a path, a frame, or `(X_test, y_test)`.",
    "folds": "A number of folds (10), a scikit-learn splitter, or (train, test) pairs.",
    "holdout": "Share of the rows for one test set, in place of folds.",
    "leave_one_out": "True tests each row, or each group, alone.",
    "fold_column": "Column of folds of your own.",
    "repeats": "How many times to split afresh (1).",
    "gap": "How many distinct times to leave out before each test set.",
    "horizon": "How many times each test set has, from a rolling origin.",
    "stratify": "False lets the folds differ in their mix of the gold.",
    "allow_overlap": "True lets an id or a group be on both sides of a split, with a warning.",
    "tune_folds": "Number of inner folds for tuning (5).",
    "references": "Published values to show beside the results, by name and metric.",
    "judge": "A chat model that grades the answers, with the keys of a file's `[judge]`.",
    "judges": "Several such judges by name. The first decides.",
    "limit": "How many random items to run, for a quick try.",
    "until_settled": "True asks for items in a random order, and stops at a verdict.",
    "budget": "The most to spend, in the units of the prices, judges included.",
    "jobs": "How many folds to run at once (1), or -1 for one on each core.",
    "fresh": "True ignores the folds and answers that earlier runs saved.",
    "resume": "True also reuses the saved answers of chat models and endpoints.",
    "audit": "True audits the data in full, and not only with the cheap checks.",
    "save_model": "Path at which joblib saves the leader, refitted on all rows.",
    "save_predictions": "Path of a CSV, TSV or Parquet file for the out-of-fold predictions.",
}
SPLITTING = {
    "group": "Column of groups that stay on one side of a split. Found unasked, unless False.",
    "time": "Column of times, so that folds train on the past. Found unasked, unless False.",
}
"""The meanings that these take in verbs that split data."""


def explained(**own: str) -> Callable[[F], F]:
    """Adds each keyword's meaning to a verb's docstring. `own` has those particular to the verb."""

    def decorate(verb: F) -> F:
        meanings = {**_of_tasks(), **_DATA, **_MEASURING, **_TRAINING, **own}
        code = verb.__code__
        names = [*code.co_varnames[: code.co_argcount + code.co_kwonlyargcount], *own]
        entries = (
            f"{name}\n    {meanings[name]}" for name in dict.fromkeys(names) if name != "self"
        )
        text = textwrap.indent("\n".join(entries), "    ")
        verb.__doc__ = f"{(verb.__doc__ or '').rstrip()}\n{_OPENING}\n{text}\n"
        return verb

    return decorate


def _of_tasks() -> Mapping[str, str]:
    helps = {name: role.help or "" for name, role in ADDED_ROLES.items()}
    helps |= {name: option.help for name, option in OPTIONS.items()}
    return {name: text.replace(" Repeatable.", " Or a list.") for name, text in helps.items()} | {
        "classes": "The classes, in order.",
        "cost": 'Prices such as {"fp": 1, "fn": 5}, a matrix of them, or a column.',
        "positive": "The class that scores and recall are about.",
        "na": "A value that means missing, or a list of them. False for none.",
    }

"""Reads predictions that have no gold yet, or one for only some of their items."""

import os
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from goldbench.core.inputs import Inputs, sample_rows
from goldbench.core.options import Options
from goldbench.io.align.label_sheet import answered
from goldbench.io.names import are_names
from goldbench.io.sources import Sources
from goldbench.tasks.base import Task
from goldbench.tasks.reading import read_inputs
from goldbench.tasks.registry import TASKS, task_named, tasks_with_all

_MOST_CLASSES = 30


def read_pool(sources: Sources, options: Options) -> tuple[Inputs, Task]:
    """The pool with an empty truth where it has no label, and the task that its answers suggest."""
    given = (sources.data, sources.prediction, sources.score, sources.extras.get("outcome"))
    listed = (one for one in given if isinstance(one, Mapping) or are_names(one))
    several = any(not _is_table(one, sources) for one in listed) or _are_tables(sources.data)
    sources = replace(sources, several=several, labels_come_late=True)
    if sources.data is None and sources.gold is None and "outcome" not in sources.extras:
        sources = replace(sources, truth=np.full(answered(sources), np.nan))
    pool = read_inputs(sources)
    task = task_named(str(pool.task))
    if options.task or not task.has_gold or len(tasks_with_all(options.metrics)) == 1:
        return pool, task
    kind = "numbers" if _are_amounts(pool) else "classes"
    task = next(one for one in TASKS.values() if one.learning.kind == kind)
    return replace(pool, task=task.name), task


def _is_table(given: object, sources: Sources) -> bool:
    """A dict of lists is one table's columns, where it is the data."""
    if given is not sources.data or not isinstance(given, Mapping):
        return False
    return not _are_tables(list(given.values()))


def _are_tables(given: object) -> bool:
    def is_one(source: object) -> bool:
        return isinstance(source, str | os.PathLike) or hasattr(source, "columns")

    return isinstance(given, list | tuple) and len(given) > 1 and all(map(is_one, given))


def _are_amounts(pool: Inputs) -> bool:
    answers = pool.systems[0].columns.get("prediction")
    if answers is None or answers.kind not in ("integer", "real"):
        return False
    some = answers.take(sample_rows(len(answers), 2000))
    return answers.kind == "real" or len(some.labels().names) > _MOST_CLASSES

"""Reads the gold and the predictions of any task."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from goldbench.core.errors import InputError, inapplicable
from goldbench.core.inputs import Inputs, Predictions
from goldbench.core.options import Options
from goldbench.io.columns.convert import as_written, is_flat_array
from goldbench.io.nested_reading import Part
from goldbench.io.reading import read_rows
from goldbench.io.schema.design import with_design
from goldbench.io.schema.tables import gold_files, open_tables
from goldbench.io.sources import Sources
from goldbench.tasks.base import Task
from goldbench.tasks.registry import (
    ADDED_ROLES,
    TASKS,
    choose_task,
    task_adding,
    task_named,
    tasks_with_all,
    text_task_implied,
)


def read_inputs(sources: Sources) -> Inputs:
    """The task is the one named, or else the one that the flags, the files or the data point to."""
    if len(golds := gold_files(sources)) == 1:
        sources = replace(sources, gold=golds[0])
    if (task := _task_of(sources)) is not None:
        try:
            inputs = _read(sources, task)
        except InputError:
            _refuse_roles_beside_sets(sources, task)
            raise
        if not (sources.task or task.format or [task] == tasks_with_all(sources.metrics)):
            # A column in one of its roles does not make numbers into classes.
            task = choose_task(inputs, None, sources.metrics, sources.settings)
        elif not sources.task and task is text_task_implied(sources.metrics):
            # The tasks of texts read alike, and share some metrics.
            task = choose_task(inputs, None, sources.metrics)
        return _finished(inputs, sources, task)
    tables = open_tables(sources)
    inputs = read_rows(sources, tables)
    task = choose_task(inputs, None, sources.metrics, sources.settings)
    if task.cells == "texts" and not tables.all and all(map(_is_one_column, inputs.systems)):
        # Arrays leave no column to find anew, and records are costly to convert twice.
        systems = tuple(one.changed(as_written) for one in inputs.systems)
        inputs = replace(inputs, gold=as_written(inputs.gold), systems=systems)
    elif task.cells == "texts":
        # Texts stay as they are written, which tables that are already open allow too.
        inputs = read_rows(_for_task(sources, task), tables)
    return _finished(inputs, sources, task)


def _refuse_roles_beside_sets(sources: Sources, implied: Task) -> None:
    """Blames the role, where it implied a task that cannot read a gold with several labels."""
    if sources.task is not None or implied is not task_adding(sources.extras):
        return
    try:
        plain = read_rows(replace(sources, extras={}))
    except InputError:
        return
    if plain.gold.indicators:
        _for_task(sources, choose_task(plain, None))


def _is_one_column(system: Predictions) -> bool:
    return not (system.probabilities or system.indicators)


def own_parts(sources: Sources) -> list[Part] | None:
    """Those into which a task cuts its own kind of source, if this is of such a kind."""
    task = _task_of(sources)
    if task is None or task.children is None or task.children.in_parts is None:
        return None
    sides, system_columns = task.children.sides(_for_task(sources, task))
    return [
        Part(part.first_row, partial(_nested, part.read, task.name, sources))
        for part in (() if system_columns else task.children.in_parts(sides))
    ]


def settled(options: Options, inputs: Inputs) -> Options:
    """With the files' own way with gaps, where the user chose none."""
    drops = inputs.drops_gaps and options.missing == "error"
    return options.changed(missing="drop") if drops else options


def _task_of(sources: Sources) -> Task | None:
    """The task, if it shows before any table is read."""
    if sources.task is not None:
        return task_named(sources.task)
    if sources.extras and (implied := task_adding(sources.extras)) is not None:
        return implied
    having = tasks_with_all(sources.metrics)
    if not (is_flat_array(sources.truth) and sources.data is None and sources.gold is None):
        for task in reversed(TASKS.values()):
            # Grades have whatever names their columns have.
            possible = not having or any(task is one for one in having) or not task.has_gold
            if possible and task.format and task.format.recognises(sources):
                return task
    return having[0] if len(having) == 1 else text_task_implied(sources.metrics)


def _for_task(sources: Sources, task: Task) -> Sources:
    for name in sources.extras.keys() & ADDED_ROLES.keys() - task.role.keys():
        raise inapplicable(name, task.name)
    if task.children is not None:
        for name in sources.extras.keys() - task.role.keys():
            raise inapplicable(name, task.name)
        for name in {"probabilities", "question", "count"} - {*task.children.nesting.of_items}:
            if getattr(sources, name) is not None:
                raise inapplicable(name, task.name)
    return replace(sources, roles=task.role, cells=task.cells, has_gold=task.has_gold)


def _read(sources: Sources, task: Task) -> Inputs:
    return (read_rows if task.format is None else task.format.read)(_for_task(sources, task))


def _nested(read: Callable[[], Inputs], name: str, sources: Sources) -> Inputs:
    task = task_named(name)
    return _finished(task.nested(read()), sources, task)


def _finished(inputs: Inputs, sources: Sources, task: Task) -> Inputs:
    """With its task, its unit and time, and what was guessed in its schema."""
    guessable = ("task", "prediction", "score", "weight")
    guessed = {name for name in guessable if getattr(sources, name) is None}
    if len(tasks_with_all(sources.metrics)) == 1 or text_task_implied(sources.metrics):
        guessed.discard("task")
    schema = replace(inputs.schema, guessed=frozenset(guessed))
    inputs = task.further_answers(replace(inputs, task=task.name, schema=schema), sources)
    # A task that is backtested has read its times already, together with its history's.
    timed = task.learning.backtest is None
    inputs = with_design(inputs, sources, timed=timed)
    if sources.show is None and sources.find_slices is None:
        return inputs
    from goldbench.io.schema.context import with_context

    return with_context(inputs, sources.show, sources.find_slices)

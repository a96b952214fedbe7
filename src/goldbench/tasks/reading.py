"""Reads the gold and the predictions of any task."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from goldbench.core.errors import InputError, inapplicable, keyword
from goldbench.core.inputs import Inputs
from goldbench.core.options import Options
from goldbench.io.columns.convert import is_flat_array
from goldbench.io.formats.text import is_path
from goldbench.io.repeated import read_rows
from goldbench.io.sources import Sources
from goldbench.tasks.base import Part, Task
from goldbench.tasks.registry import ADDED_ROLES, GOLD_ROLES, TASKS, task_adding, task_named

_GUESSABLE = ("task", "prediction", "score", "weight", "group")


def read_inputs(sources: Sources) -> Inputs:
    return _with_guesses(_read(_with_one_gold(sources)), sources)


def own_parts(sources: Sources) -> list[Part] | None:
    """Those into which a task cuts its own kind of source, if this is of such a kind."""
    for task in [task_named(sources.task)] if sources.task else TASKS.values():
        own = task.format
        if own and own.in_parts and (sources.task or own.recognises(sources)):
            _check_roles(sources, task)
            return [
                Part(part.first_row, partial(_nested, part.read, task.name, sources))
                for part in own.in_parts(sources)
            ]
    return None


def _nested(read: Callable[[], Inputs], task: str, sources: Sources) -> Inputs:
    return _with_guesses(task_named(task).nested(replace(read(), task=task)), sources)


def _with_guesses(inputs: Inputs, sources: Sources) -> Inputs:
    found = {"task", "prediction", "score", *inputs.gold.columns}
    guessed = [name for name in _GUESSABLE if name in found and getattr(sources, name) is None]
    return replace(inputs, guessed=frozenset(guessed))


def settled(options: Options, inputs: Inputs) -> Options:
    """With the files' own way with gaps, where the user chose none."""
    drops = inputs.drops_gaps and options.missing == "error"
    return options.changed(missing="drop") if drops else options


def _with_one_gold(sources: Sources) -> Sources:
    """Several files of gold are several references."""
    files = sources.gold
    if not (isinstance(files, list | tuple) and files and all(map(is_path, files))):
        return sources
    # A list of texts may also be the gold itself.
    if not os.path.isfile(files[0]):  # noqa: PTH113
        return sources
    if len(files) == 1:
        return replace(sources, gold=files[0])
    task = task_named(sources.task) if sources.task else None
    if task is not None and task.format is not None:
        return sources
    if task is None or task.cells != "texts":
        raise InputError(
            f"Several files of {keyword('gold')} are several references of a text. Pass "
            f"{keyword('task', 'text')}, or give one file."
        )
    from goldbench.io.align.references import merged_gold

    return replace(sources, gold=merged_gold(files, replace(sources, cells=task.cells)))


def _is_lone_column(sources: Sources) -> bool:
    """A flat array of numbers as the truth, with no file or table, is in no task's own format."""
    return is_flat_array(sources.truth) and sources.data is None and sources.gold is None


def _read(sources: Sources) -> Inputs:
    if sources.task is not None:
        task = task_named(sources.task)
    elif sources.extras and (implied := task_adding(sources.extras)) is not None:
        task = implied
    elif _is_lone_column(sources):
        return read_rows(sources)
    else:
        readers = (
            (one, one.reader or one.format or one.layout) for one in reversed(TASKS.values())
        )
        fitting = (one for one, reader in readers if reader and reader.recognises(sources))
        if (found := next(fitting, None)) is None:
            return read_rows(sources)
        task = found
    if task.reader is not None:
        return replace(task.reader.read(sources), task=task.name)
    if task.layout is not None:
        own = replace(sources, task=task.name, roles=task.role, cells=task.cells)
        return replace(task.layout.read(own), task=task.name)
    _check_roles(sources, task)
    if task.format is None:
        return read_rows(replace(sources, roles=task.role, cells=task.cells))
    if sources.repeats:
        from goldbench.io.repeated_children import read_repeated_children

        return read_repeated_children(replace(sources, task=task.name), read_inputs)
    return task.nested(replace(task.format.read(sources), task=task.name))


def _check_roles(sources: Sources, task: Task) -> None:
    for name in sources.extras.keys() & ADDED_ROLES.keys() - GOLD_ROLES.keys():
        raise inapplicable(name, task.name)
    if task.format is not None and (sources.probabilities is not None or sources.extras):
        raise inapplicable(next(iter(sources.extras), "probabilities"), task.name)

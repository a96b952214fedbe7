"""`monitor`: a system in use, period by period against a reference."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from goldbench.api.keywords import sort_keywords
from goldbench.api.reference import inherited_options, known_reference
from goldbench.api.request import Request
from goldbench.core.errors import InputError, keyword, listed, quoted, stop_once
from goldbench.core.inputs import Inputs
from goldbench.core.options import choice
from goldbench.core.roles import columns_in
from goldbench.core.schema import Schema
from goldbench.history.evaluation import Evaluation
from goldbench.history.store import Store
from goldbench.io.names import are_names
from goldbench.io.schema.roles import as_list, slicers
from goldbench.io.sources import Sources
from goldbench.report.report import Report
from goldbench.scoring.explaining.items import first_pass
from goldbench.studies.monitoring import result as monitoring
from goldbench.studies.monitoring.periods import Period
from goldbench.tasks.base import Task
from goldbench.tasks.reading import read_inputs, settled
from goldbench.tasks.registry import ADDED_ROLES, OPTIONS, task_adding, task_named

_NEEDED = {
    "time": "the column that says when each row happened",
    "period": f"one of {listed(get_args(Period))}",
    "against": "a file, a frame or a record of rows from when the system was sound",
}


def monitor(request: Request) -> Report:
    """The body of `gb.monitor`."""
    lacking = (name for name in _NEEDED if name not in request.passed)
    stop_once([InputError(f"Monitoring needs {keyword(n)}: {_NEEDED[n]}.") for n in lacking])
    unit: Any = choice(*get_args(Period))("period", request.period)
    given, against, feature = request.given, request.against, request.feature
    reference = known_reference(against, Store(request.store), in_parts=False)
    inherited, expanded = ({}, {}) if reference is None else inherited_options(reference, given)
    if reference is not None and reference.options.metrics and "metrics" not in reference.unstored:
        inherited["metrics"] = reference.options.metrics
    for role in (one for one in ADDED_ROLES.values() if one.several and not one.of_children):
        if reference is not None and (
            names := list(columns_in(reference.inputs.gold.columns, role))
        ):
            inherited[role.name] = names
    sources, options = sort_keywords({**inherited, **given})
    if any(OPTIONS[name].fitted for name in options.settings):
        raise InputError(
            "The reference chose its threshold from its own rows. Pass the one in use as "
            f"{keyword('threshold')}."
        )
    slices, features = (
        _named(own, role) for own, role in ((sources.by, "by"), (feature, "feature"))
    )
    # A column may be both, and the space keeps the two apart.
    watched = {name + " " * (name in slices): own for name, own in features.items()}
    sources = replace(sources, by=slices | watched)
    sound = _from_table(against, sources) if reference is None else _from_record(reference, sources)
    live = _one_system(
        read_inputs(replace(sources, recalled=sound.schema, labels_come_late=_is_plain(sources)))
    )
    options = settled(options.changed(**expanded), live)
    result, setup = monitoring.monitor(live, sound, unit, list(watched), options)
    return Report(result, setups=[(setup, first_pass(setup, ()))] if setup else ())


def _named(columns: Any, role: str) -> dict[str, Any]:
    if isinstance(columns, str) or (are_names(columns) and len(columns) == len(set(columns))):
        return {name: name for name in as_list(columns)}
    return slicers(columns, 0, role=role)


def _is_plain(sources: Sources) -> bool:
    """Whether the sources are tables with a truth and an answer in each row."""
    task = _meant(sources)
    return sources.data is not None and not (task and (task.children or task.learning.backtest))


def _one_system(inputs: Inputs) -> Inputs:
    if len(inputs.systems) > 1:
        raise InputError(
            f"The table holds {listed([one.system for one in inputs.systems])}. Give the rows of "
            "the system in use alone."
        )
    return inputs


def _meant(sources: Sources) -> Task | None:
    return task_named(sources.task) if sources.task else task_adding(sources.extras)


def _from_table(source: Any, sources: Sources) -> Inputs:
    if sources.data is None:
        raise InputError(
            f"With arrays, give {keyword('against')} as the report that gb.score returns for the "
            "reference."
        )
    sources, task = replace(sources, data=source, show=None, find_slices=None), _meant(sources)
    if task is None or task.learning.backtest is None:
        # The reference may have times, and needs none.
        times = Schema().naming({"time": sources.time if isinstance(sources.time, str) else None})
        sources = replace(sources, time=None, recalled=times if _is_plain(sources) else None)
    return _one_system(read_inputs(replace(sources, labels_come_late=_is_plain(sources))))


def _from_record(reference: Evaluation, sources: Sources) -> Inputs:
    if len(reference.rivals) != 1:
        raise InputError(
            f"{reference.label} holds {listed(list(reference.rivals))}. Record the system in use "
            "alone, or "
            "give a file of its predictions."
        )
    inputs = replace(
        reference.inputs, systems=tuple(reference.rivals.values()), task=reference.task.name
    )
    if reference.folds:
        first = [fold.rows for fold in reference.folds if fold.repeat == reference.folds[0].repeat]
        inputs = inputs.take(np.concatenate(first))
    by = {}
    for name, column in sources.by.items():
        own = name if name in inputs.gold.by or not isinstance(column, str) else column
        if own not in inputs.gold.by:
            raise InputError(
                f"{reference.label} does not hold {quoted(own)}. Score it again with "
                f"{keyword('by', own)}, or give the reference as a file."
            )
        by[name] = inputs.gold.by[own]
    return replace(inputs, gold=replace(inputs.gold, by=by), findings=())

"""`monitor`: a system in use, period by period against a reference."""

from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np

from goldbench.api.keywords import sort_keywords
from goldbench.api.past import inherited_options, known_past
from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.inputs import Inputs, cell
from goldbench.core.options import choice
from goldbench.core.result import Finding
from goldbench.core.roles import ID, TRUTH, columns_in
from goldbench.history.evaluation import Evaluation
from goldbench.history.store import Store
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import positions
from goldbench.io.formats.tables import read_table
from goldbench.io.joins import refuse_repeats
from goldbench.io.schema.roles import ColumnResolver, are_names, as_list, slicers
from goldbench.io.schema.systems import system_names
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.report.report import Report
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


def monitor(given: dict[str, Any]) -> Report:
    for name in (name for name in _NEEDED if name not in given):
        raise InputError(f"Monitoring needs {keyword(name)}: {_NEEDED[name]}.")
    unit: Any = choice(*get_args(Period))("period", given.pop("period"))
    against, feature = given.pop("against"), given.pop("feature", None)
    past = known_past(against, Store(given.pop("store", None)), in_parts=False)
    inherited, expanded = ({}, {}) if past is None else inherited_options(past, given)
    if past is not None and past.options.metrics and "metrics" not in past.unstored:
        inherited["metrics"] = past.options.metrics
    for role in (one for one in ADDED_ROLES.values() if one.several):
        if past is not None and (names := list(columns_in(past.inputs.gold.columns, role))):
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
    reference = _from_table(against, sources) if past is None else _from_record(past, sources)
    live = _log(sources, reference)
    options = settled(options.changed(**expanded), live)
    return Report(monitoring.monitor(live, reference, unit, list(watched), options))


def _named(columns: Any, role: str) -> dict[str, Any]:
    if isinstance(columns, str) or (are_names(columns) and len(columns) == len(set(columns))):
        return {name: name for name in as_list(columns)}
    return slicers(columns, 0, role=role)


def _is_plain(sources: Sources) -> bool:
    """Whether the sources are tables with a truth and an answer in each row."""
    task = _meant(sources)
    return sources.data is not None and not (task and (task.format or task.reader or task.layout))


def _meant(sources: Sources) -> Task | None:
    return task_named(sources.task) if sources.task else task_adding(sources.extras)


def _from_table(source: Any, sources: Sources) -> Inputs:
    if sources.data is None:
        raise InputError(
            f"With arrays, give {keyword('against')} as the report that gb.score returns for the "
            "reference."
        )
    sources = replace(sources, data=source)
    if not _is_plain(sources):
        task = _meant(sources)
        return read_inputs(sources if task and task.backtest else replace(sources, time=None))
    table = _with_labels(
        read_table(source, sheet=sources.sheet, encoding=sources.encoding, label="against"), sources
    )
    time = sources.time if ColumnResolver(table).has(sources.time) else None
    return read_inputs(replace(sources, data=table, gold=None, time=time))


def _from_record(past: Evaluation, sources: Sources) -> Inputs:
    if len(past.rivals) != 1:
        raise InputError(
            f"{past.label} holds {listed(list(past.rivals))}. Record the system in use alone, or "
            "give a file of its predictions."
        )
    inputs = replace(past.inputs, systems=tuple(past.rivals.values()), task=past.task.name)
    if past.folds:
        first = [fold.rows for fold in past.folds if fold.repeat == past.folds[0].repeat]
        inputs = inputs.take(np.concatenate(first))
    by = {}
    for name, column in sources.by.items():
        own = name if name in inputs.gold.by or not isinstance(column, str) else column
        if own not in inputs.gold.by:
            raise InputError(
                f"{past.label} does not hold {quoted(own)}. Score it again with "
                f"{keyword('by', own)}, or give the reference as a file."
            )
        by[name] = inputs.gold.by[own]
    return replace(inputs, gold=replace(inputs.gold, by=by), findings=())


def _log(sources: Sources, reference: Inputs) -> Inputs:
    """Its answers are in the columns that held the reference's, where it has them."""
    if not _is_plain(sources):
        return read_inputs(sources)
    (name,) = system_names([sources.data])
    table = _with_labels(
        read_table(sources.data, sheet=sources.sheet, encoding=sources.encoding), sources
    )
    columns = {**reference.gold.columns, **reference.systems[0].columns}
    alike: dict[str, Any] = {
        role: columns[role].name
        for role in ("truth", "prediction", "score", "group", "weight")
        if getattr(sources, role) is None and role in columns and columns[role].name in table
    }
    sources = replace(sources, **alike)
    truth = sources.truth or TRUTH.name
    if isinstance(truth, str) and "truth" in columns and _truth_in(table, sources) is None:
        table = table.beside({truth: partial(as_column, np.full(len(table), np.nan), truth)})
    inputs = read_inputs(replace(sources, data=table, gold=None))
    return replace(inputs, systems=(replace(inputs.systems[0], system=name),))


def _truth_in(table: Table, sources: Sources) -> Any:
    resolver = ColumnResolver(table)
    if sources.truth is None:
        return resolver.found(TRUTH)
    return table.column(sources.truth) if resolver.has(sources.truth) else None


def _with_labels(table: Table, sources: Sources) -> Table:
    """Labels that arrive later are in a file of their own, which has only some of the ids."""
    if sources.gold is None or _truth_in(table, sources) is not None:
        return table
    gold = read_table(sources.gold, label="gold")
    ours, theirs = (
        one.column(sources.id) if sources.id else ColumnResolver(one).found(ID)
        for one in (table, gold)
    )
    truth = _truth_in(gold, sources)
    if ours is None or theirs is None or truth is None:
        raise InputError(
            f"Labels are looked up in {gold.label} by id. Name the column that it shares with "
            f"{table.label} in {keyword('id')}, and its labels in {keyword('truth')}."
        )
    refuse_repeats(theirs)
    rows = positions(ours, theirs)
    table = table.beside({truth.name: partial(truth.take, rows)})
    unused = np.setdiff1d(np.arange(len(gold)), rows)
    # Labels of other rows, such as the reference's, are no sign of a fault while all here have one.
    if not len(unused) or (rows >= 0).all():
        return table
    message = (
        f"{counted(len(unused), 'label')} in {gold.label} matched no row of {table.label}, such as "
        f"that of {cell(theirs, int(unused[-1]))}, while {cell(ours, int(np.argmax(rows < 0)))} "
        "and others have none."
    )
    remedy = "Check that both files spell their ids alike."
    found = Finding("labels-unmatched", "warning", message, remedy, {"labels": len(unused)})
    return replace(table, findings=(*table.findings, found))

"""The user's files, frames or arrays as the `Data` of an audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from goldbench.audits.answers import System, read_answers, system_columns
from goldbench.audits.data import Data
from goldbench.audits.stacking import File, stacked_features, stacked_gold, stacked_labels
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.inputs import Column, Gold, Inputs
from goldbench.core.result import Finding
from goldbench.readers.columns import as_array, as_column
from goldbench.readers.names import USUAL
from goldbench.readers.table import Table
from goldbench.readers.tables import read_table
from goldbench.tasks.registry import choose_task


@dataclass(frozen=True, kw_only=True)
class Request:
    """Each role is a column's name, an array, or None to look under its usual names."""

    data: Any
    test_data: Any = None
    roles: Mapping[str, Any]
    """`truth`, `id`, `group`, `prediction` and `score`."""
    system: System = field(default_factory=System)
    drop: Sequence[str] = ()
    task: str | None = None
    sheet: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Reading:
    data: Data
    task: str
    used: Mapping[str, str]
    findings: Sequence[Finding]


def read(request: Request) -> Reading:
    files = [_first_file(request)]
    if request.test_data is not None:
        files.append(_second_file(request, files[0]))
    _check_named(request, files)
    first, truth = files[0], files[0].columns["truth"]
    hints = (first.system(),) if first.probabilities else ()
    task = choose_task(Inputs(Gold({"truth": truth}), hints), request.task)
    if request.task is None and truth.name in first.table.nominal:
        task = choose_task(Inputs(Gold({"truth": truth}), ()), "classification")
    gold = stacked_gold(files, task.learning)
    taken = {
        column.name
        for file in files
        for column in (*file.columns.values(), *file.probabilities.values())
    } | {first.table.column(name).name for name in request.drop}
    features, unshared = stacked_features(
        files, [name for name in first.table.names if name not in taken]
    )
    parts = [(len(file.table), file.columns.get("truth"), file.system()) for file in files]
    answers = read_answers(parts, task, gold.get("classes"), request.system)
    data = Data(
        rows=sum(len(file.table) for file in files),
        features=features,
        ids=stacked_labels(files, "id"),
        id_column=first.columns["id"].name if "id" in first.columns else "id",
        groups=stacked_labels(files, "group"),
        training_rows=len(first.table) if len(files) > 1 else None,
        unshared=unshared,
        probabilities=answers.probabilities,
        predictions=answers.predictions,
        **gold,
    )
    if not data.labelled[data.training].any():
        raise InputError(
            f"{truth.place(0)} is empty, as is the rest. Name the labels with --truth."
        )
    used = {
        role: column.name
        for file in files
        for role, column in file.columns.items()
        if column.name in file.table
    }
    findings = [*(one for file in files for one in file.table.findings), *answers.findings]
    return Reading(data, task.name, used, findings)


def _table(source: Any, request: Request, name: str) -> Table:
    """An array's columns are called x0, x1 and so on."""
    listed = isinstance(source, list | tuple) and not (source and isinstance(source[0], Mapping))
    if listed and all(isinstance(cell, str | None) for cell in source):
        source = {"x0": source}
    elif listed or (hasattr(source, "shape") and not hasattr(source, "columns")):
        array = as_array(source, name)
        if not array.size or not array.ndim:
            raise InputError(f"{name} has the shape {array.shape}. Give one row for each example.")
        source = {f"x{at}": values for at, values in enumerate(array.reshape(len(array), -1).T)}
    table = read_table(source, sheet=request.sheet, encoding=request.encoding)
    if not len(table):
        raise InputError(f"{table.label} has no rows. Give at least one.")
    return table


def _column(values: Any, role: str, table: Table) -> Column:
    column = as_column(values, role)
    if len(column) != len(table):
        raise InputError(
            f"{role} has {counted(len(column), 'value')} and {table.label} has "
            f"{counted(len(table), 'row')}. Give one value for each row."
        )
    return column


def _first_file(request: Request) -> File:
    source, truth = request.data, request.roles["truth"]
    if source is None:
        if truth is None or isinstance(truth, str):
            raise InputError('There is no data. For example: gb.audit("data.csv", truth="label").')
        source = {"truth": truth}
    table = _table(source, request, "data")
    columns = _roles(request, table)
    for role, value in request.roles.items():
        if value is not None and not isinstance(value, str):
            columns[role] = _column(value, role, table)
    if "truth" not in columns:
        if truth is None:
            raise InputError(
                f"{table.label} has no column of labels under a usual name. Name it with --truth. "
                f"{table.contents()}"
            )
        table.column(truth)
    probabilities = _probabilities(request, table, columns["truth"])
    checked = {name: _column(one, "probabilities", table) for name, one in probabilities.items()}
    return File(table, columns, checked)


def _roles(request: Request, table: Table) -> dict[str, Column]:
    """A score is taken only when named, as many an input is called that."""
    named = {table.column(name).name for name in request.roles.values() if _is_in(name, table)}
    named |= {table.column(name).name for name in request.drop if name in table}
    columns = {}
    for role, value in request.roles.items():
        if _is_in(value, table):
            columns[role] = table.column(value)
        elif value is None and role != "score":
            tiers = USUAL[role] if role == "truth" else USUAL[role][:2]
            for names in (sum(tiers[:2], ()), *tiers[2:]):
                free = [n for n in names if n not in table or table.column(n).name not in named]
                if free and role not in columns and (found := table.find(*free)) is not None:
                    columns[role] = found
    return columns


def _is_in(name: object, table: Table) -> bool:
    return isinstance(name, str) and name in table


def _second_file(request: Request, first: File) -> File:
    source, truth = request.test_data, None
    if isinstance(source, tuple) and len(source) == 2:
        source, truth = source
    table = _table(source, request, "test_data")
    columns = {role: one for role, one in _roles(request, table).items() if role != "truth"}
    if truth is not None:
        columns["truth"] = _column(truth, "test_data's truth", table)
    elif (name := first.columns["truth"].name) in table:
        columns["truth"] = table.column(name)
    if "group" in first.columns and "group" not in columns:
        raise InputError(
            f"The training data has the groups {quoted(first.columns['group'].name)}, and "
            f"{table.label} has no such column. Add it there, or leave it out with --drop."
        )
    if "truth" not in columns or request.system.has_arrays:
        return File(table, columns)
    return File(table, columns, _probabilities(request, table, first.columns["truth"]))


def _probabilities(request: Request, table: Table, truth: Column) -> dict[str, Column]:
    dropped = {table.column(name).name for name in request.drop if name in table}
    found = system_columns(request.system, table, truth)
    return {name: column for name, column in found.items() if column.name not in dropped}


def _check_named(request: Request, files: Sequence[File]) -> None:
    """A system's columns may be in either file. An id or a group must be in the first."""
    wanted = [(name, files) for name in request.system.names]
    for role, name in request.roles.items():
        if isinstance(name, str):
            wanted.append((name, files if role in ("prediction", "score") else files[:1]))
    for name, homes in wanted:
        if not any(name in file.table for file in homes):
            files[0].table.column(name)

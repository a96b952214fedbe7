"""The user's files, frames or arrays as the `Data` of an audit."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from scipy import sparse

from goldbench.audits.answers import System, read_answers, system_columns
from goldbench.audits.data import Data
from goldbench.audits.stacking import File, stacked_features, stacked_gold, stacked_labels
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import Gold, Inputs
from goldbench.core.result import Finding
from goldbench.core.roles import COMMON
from goldbench.io.align.missing import without_values
from goldbench.io.columns.convert import as_array
from goldbench.io.formats.datasets import is_standard, read_standard
from goldbench.io.formats.hints import NO_HINTS, Hints
from goldbench.io.formats.tables import read_tables
from goldbench.io.names import names_among
from goldbench.io.schema.keys import keyed
from goldbench.io.schema.other_columns import unread_of
from goldbench.io.schema.roles import ColumnResolver, sized
from goldbench.io.schema.units import find_units
from goldbench.io.table import Table
from goldbench.tasks.registry import choose_task

_MOST_SPARSE_CELLS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Request:
    """The data that the user asked to audit, and the roles of its columns.

    Each role is a column's name, an array, or None to look under its usual names.
    """

    data: Any
    test_data: Any = None
    roles: Mapping[str, Any]
    """`truth`, `id`, `group`, `prediction` and `score`."""
    system: System = field(default_factory=System)
    drop: Sequence[str] = ()
    task: str | None = None
    hints: Hints = NO_HINTS
    na: Collection[str] = ()
    """Labels that mean that there is none."""


@dataclass(frozen=True)
class Reading:
    data: Data
    task: str
    used: Mapping[str, str]
    findings: Sequence[Finding]


def read(request: Request) -> Reading:
    """Reads the data of an audit: finds the columns' roles and the task, and stacks the files."""
    files = _files(request)
    first, truth = files[0], files[0].columns["truth"]
    hints = (first.system(),) if first.probabilities and truth.kind != "real" else ()
    task = choose_task(Inputs(Gold({"truth": truth}), hints), request.task)
    if request.task is None and truth.name in first.table.nominal:
        task = choose_task(Inputs(Gold({"truth": truth}), ()), "classification")
    gold = stacked_gold(files, task.learning.kind)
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
    unit = (
        None
        if request.roles.get("group") is False or "group" in first.columns
        else _unit(files, taken)
    )
    grouped = (
        [replace(f, columns={"group": f.table.column(unit)}) for f in files] if unit else files
    )
    data = Data(
        rows=sum(len(file.table) for file in files),
        features=features,
        ids=stacked_labels(files, "id"),
        id_column=first.columns["id"].name if "id" in first.columns else "id",
        groups=stacked_labels(grouped, "group"),
        groups_inferred=unit is not None,
        training_rows=len(first.table) if len(files) > 1 else None,
        unshared=unshared,
        probabilities=answers.probabilities,
        predictions=answers.predictions,
        **gold,
    )
    if not data.labelled[data.training].any():
        raise InputError(
            f"is empty, as is the rest. Name the labels with {keyword('truth')}.", at=truth.place(0)
        )
    used = {
        role: column.name
        for file in files
        for role, column in file.columns.items()
        if column.name in file.table
    }
    used |= {"group": unit} if unit else {}
    findings = [*(one for file in files for one in file.table.findings), *answers.findings]
    return Reading(data, task.name, used, findings)


def _unit(files: Sequence[File], taken: Collection[str]) -> str | None:
    """The column of units that every file has. It stays a feature."""
    table = files[0].table
    names = [n for n in table.names if n not in taken and all(n in file.table for file in files)]
    found = find_units(
        unread_of(table, names), len(table), [files[0].columns["truth"]], by_name_only=True
    )
    whole = [
        one.name for one in found if all(f.table.column(one.name).missing() is None for f in files)
    ]
    return whole[0] if whole else None


def _files(request: Request) -> list[File]:
    data, test, roles = request.data, request.test_data, dict(request.roles)
    test_truth = None
    if isinstance(test, tuple) and len(test) == 2:
        test, test_truth = test
    if data is None:
        if isinstance(roles["truth"], str | None):
            raise InputError('There is no data. For example: gb.audit("data.csv", truth="label").')
        data, roles["truth"] = {"truth": roles["truth"]}, "truth"
    elif is_standard(data):
        data, usual = read_standard(data)
        roles["truth"] = usual if roles["truth"] is None else roles["truth"]
    given = (("data", data), ("test_data", test))
    sources = [(name, _named(one, name)) for name, one in given if one is not None]
    tables = read_tables(sources, request.hints)
    # A system's columns may be in either file, and all others must be in the first.
    in_either = [roles.get("prediction"), roles.get("score"), *request.system.names]
    for name in (*roles.values(), *request.system.names, *request.drop):
        if isinstance(name, str) and not (name in tables[-1] and _is_among(name, in_either)):
            tables[0].column(name)
    if roles.get("id") is None and len(tables) > 1:
        # The two files have other items, so only the name of the training rows' key carries over.
        (training,) = keyed(tables[:1], None, names_among(*roles.values(), request.drop))
        roles["id"] = next((one.name for one in training.key if one.name in tables[1]), None)
    first = _file(request, tables[0], roles, request.system)
    if "truth" not in first.columns:
        raise InputError(
            f"{first.table.label} has no column of labels under a usual name. Name it with "
            f"{keyword('truth')}. {first.table.contents()}"
        )
    if test is None:
        return [first]
    # Arrays go with the first file alone.
    roles = {role: one for role, one in roles.items() if isinstance(one, str | None)}
    roles["truth"] = first.columns["truth"].name if test_truth is None else test_truth
    second = _file(request, tables[1], roles, request.system if request.system.names else System())
    if "group" in first.columns and "group" not in second.columns:
        raise InputError(
            f"The training data has the groups {quoted(first.columns['group'].name)}, and "
            f"{second.table.label} has no such column. Add it there, or leave it out with "
            f"{keyword('drop')}."
        )
    return [first, second]


def _is_among(name: str, values: Sequence[object]) -> bool:
    return any(isinstance(value, str) and value == name for value in values)


def _named(source: Any, name: str) -> Any:
    """The source with names for its columns. An array's are called x0, x1 and so on."""
    listed = isinstance(source, list | tuple) and source and not isinstance(source[0], Mapping)
    if listed and all(isinstance(cell, str | None) for cell in source):
        return {"x0": source}
    if not listed and (hasattr(source, "columns") or not hasattr(source, "shape")):
        return source
    if math.prod(getattr(source, "shape", ())) > _MOST_SPARSE_CELLS and sparse.issparse(source):
        raise InputError(
            f"{name} is a sparse matrix of over {_MOST_SPARSE_CELLS:,} cells, which is the limit. "
            "Give the text that it was made from, or fewer columns."
        )
    array = as_array(source, name)
    if not array.size or not array.ndim:
        raise InputError(f"{name} has the shape {array.shape}. Give one row for each example.")
    return {f"x{at}": values for at, values in enumerate(array.reshape(len(array), -1).T)}


def _file(request: Request, table: Table, roles: Mapping[str, Any], system: System) -> File:
    named = [name for name in request.roles.values() if isinstance(name, str)]
    resolver, columns = ColumnResolver(table, [*named, *request.drop]), {}
    for role, value in roles.items():
        if value is False:
            continue
        if value is not None and (resolver.has(value) or not isinstance(value, str)):
            columns[role] = resolver.given(value, role)
        # A score is taken only when named, as many an input is called that.
        elif value is None and role != "score":
            found = resolver.found(COMMON[role], tiers=3 if role == "truth" else 2)
            columns |= {} if found is None else {role: found}
    if request.na and "truth" in columns:
        columns["truth"] = without_values(columns["truth"], request.na)
    probabilities = system_columns(system, resolver, columns.get("truth"))
    for column in (*columns.values(), *probabilities.values()):
        sized(table, column, column.name)
    return File(table, columns, probabilities)

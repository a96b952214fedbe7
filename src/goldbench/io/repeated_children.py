"""Runs and samples of systems whose answer to an item is several rows, such as a ranking.

Each is read as a system of its own, and so answers every item: with no rows, it found nothing.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.inputs import Inputs, Predictions, Repeats, refuse_missing
from goldbench.core.result import Finding
from goldbench.io.columns.convert import as_column
from goldbench.io.concat import joined
from goldbench.io.table import Table
from goldbench.io.formats.tables import read_unchecked
from goldbench.io.repetition import NoRepeatsError
from goldbench.io.schema.roles import are_names
from goldbench.io.schema.systems import named_sources, rows_by_system
from goldbench.io.sources import Sources

_MOST_PARTS = 1000


def read_repeated_children(sources: Sources, read: Callable[[Sources], Inputs]) -> Inputs:
    """`read` gives nested inputs."""
    tables, named = _tables(sources), sources.repeats
    for role, name in named.items():
        if not any(name in table for table in tables.values()):
            raise NoRepeatsError(role, name, next(iter(tables.values())))
    parts = {
        system: {_name(system, keys): (keys, part) for keys, part in _parts(table, sources)}
        for system, table in tables.items()
    }
    data = {name: part for own in parts.values() for name, (_, part) in own.items()}
    one_column = {
        role: value[0]
        for role in ("prediction", "score")
        if are_names(value := getattr(sources, role))
    }
    inputs = read(replace(sources, several=True, data=data, run=None, sample=None, **one_column))
    answers, count, systems = {one.system: one for one in inputs.systems}, len(inputs.gold), []
    for system, own in parts.items():
        each, keys = [answers[name] for name in own], [keys for keys, _ in own.values()]
        part = np.arange(len(each)).repeat(count)
        columns = {r: as_column([k[r] for k in keys], named[r]).take(part) for r in keys[0]}
        stacked: Predictions = joined(each, [count] * len(each))
        repeats = Repeats(np.tile(np.arange(count), len(each)), stacked, columns)
        systems.append(replace(each[0], system=system, repeats=repeats))
    inputs = replace(inputs, systems=tuple(systems), used={**inputs.used, **named})
    return inputs.with_findings(*(one for system in systems for one in _empty_samples(system)))


def _empty_samples(system: Predictions) -> Iterator[Finding]:
    """The table cannot tell a sample that found nothing from one that was never drawn."""
    repeats = system.repeats
    if repeats and "sample" in repeats.columns and (children := repeats.answers.children):
        filled = np.bincount(children.item, minlength=len(repeats.item)) > 0
        if empty := int((~filled & np.isin(repeats.item, repeats.item[filled])).sum()):
            yield Finding(
                "samples-empty",
                "warning",
                f"{system.system} has no row for {counted(empty, 'sample')} of items that it "
                "answers in others. They count as finding nothing.",
                f"If they were never drawn, give every {children.key} the same samples.",
                {"samples": empty},
            )


def _tables(sources: Sources) -> dict[str, Table]:
    role = next(iter(sources.repeats))
    columns = [getattr(sources, answer) for answer in ("prediction", "score")]
    one_each = all(isinstance(c, str | None) or (are_names(c) and len(c) == 1) for c in columns)
    if sources.data is None or not one_each or not are_names(list(sources.repeats.values())):
        raise InputError(
            f"For this task, {keyword(role)} names a column of each system's table. Give one "
            'table to a system, or one with a column "system".'
        )
    tables = {
        name: read_unchecked(source, name, sources.sheet, sources.encoding)
        for name, source in named_sources(sources)
    }
    first = next(iter(tables.values()))
    if sources.several and len(tables) == 1 and (stacked := rows_by_system(first)):
        return {name: first.take(rows) for name, rows in stacked.items()}
    return tables


def _parts(table: Table, sources: Sources) -> Iterator[tuple[dict[str, str], Table]]:
    """Each run and sample, with its rows."""
    columns = {role: table.column(name) for role, name in sources.repeats.items() if name in table}
    if not columns or not len(table):
        yield {}, table
        return
    for role, column in columns.items():
        refuse_missing(column, role)
    keys = {role: column.keys() for role, column in columns.items()}
    found, part = np.unique([own.codes for own in keys.values()], axis=1, return_inverse=True)
    if found.shape[1] > _MOST_PARTS:
        raise InputError(
            f"{table.label} has {found.shape[1]:,} values of {' and '.join(keys)}, and the limit "
            f"is {_MOST_PARTS:,}. Number each item's answers from 1."
        )
    rest = [name for name in table.names if name not in {one.name for one in columns.values()}]
    for at, codes in enumerate(found.T):
        names = {
            role: own.names[code] for (role, own), code in zip(keys.items(), codes, strict=True)
        }
        yield names, table.select(rest).take(np.flatnonzero(part.ravel() == at))


def _name(system: str, keys: dict[str, str]) -> str:
    return f"{system} ({', '.join(map(' '.join, keys.items()))})" if keys else system

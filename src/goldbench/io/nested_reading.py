"""Reads the sources of a task whose items have children, such as a query's documents."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from goldbench.core.errors import InputError, counted, keyword, stop_once
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs, Predictions, Repeats, refuse_missing
from goldbench.core.labels import natural_order
from goldbench.core.result import Finding
from goldbench.core.roles import ID, Role
from goldbench.io.align.nesting import Nesting, nested
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import first_rows, positions
from goldbench.io.formats.glance import column_names
from goldbench.io.formats.tables import stem_of
from goldbench.io.formats.text import is_path
from goldbench.io.names import are_names, is_id_like, names_among
from goldbench.io.schema.keys import free_names, keyed
from goldbench.io.schema.meanings import meaning_of
from goldbench.io.schema.other_columns import OtherColumns
from goldbench.io.schema.roles import first_of
from goldbench.io.schema.stacking import parts_of
from goldbench.io.schema.systems import LONE_SYSTEM, named_files
from goldbench.io.schema.tables import Tables, unknown_columns, unstacked, with_recalled
from goldbench.io.sources import Sources
from goldbench.io.table import Table

SAMPLES_EMPTY = FindingType(
    "samples-empty",
    "warning",
    "A sample has no row for some items, and counts as finding nothing there.",
)


@dataclass(frozen=True)
class Given:
    """The gold or one system: a file, a table or a list, with the columns that the user named."""

    name: str
    source: Any
    answer: str | None = None
    score: str | None = None


class Sides(NamedTuple):
    """What a format is given to read. Where `sources.gold` is None, the systems carry the gold."""

    gold: Given | None
    systems: list[Given]
    sources: Sources


class Part(NamedTuple):
    """Some of a stream's items, which can be read alone, on any machine."""

    first_row: int
    read: Callable[[], Inputs]


@dataclass(frozen=True, kw_only=True)
class NestedFormat:
    """A task's own kinds of file, which it turns into flat tables with a row for each child."""

    recognises: Callable[[Sources], bool]
    """Whether sources that name no task can only be for this one, from at most a file's opening."""
    nesting: Nesting
    ids: tuple[str, ...]
    """The usual names of the column of items, the surest first."""
    names: tuple[str, ...]
    """Those of the other columns that it reads, none of which names a system."""
    open: Callable[[Given, Sources], Any]
    """Gives a `Table` for a plain one with named columns. `flatten` gets all else as it is."""
    flatten: Callable[[Sides], Inputs]
    restated: Callable[[Sources], Sources] = lambda sources: sources
    """Turns forms that only this task has, such as a matrix of scores, into tables."""
    children: tuple[str, ...] = ()
    """The usual names of a column that tells an item's rows apart in the gold."""
    gold_names: tuple[str, ...] = ()
    """Columns that may hold the gold, which a benchmark therefore gives to no system."""
    in_parts: Callable[[Sides], Sequence[Part]] | None = None
    """Cuts sources that are no tables of items, for a stream. A part is read as flat tables."""

    def read(self, sources: Sources) -> Inputs:
        """The items, each with its children."""
        sides, system_columns = self.sides(sources)
        repeats = {given.name: list(_repeats_of(given, sides.sources)) for given in sides.systems}
        each = [given for own in repeats.values() for _, given in own]
        inputs = nested(self.flatten(sides._replace(systems=each)), self.nesting, sources.missing)
        schema = inputs.schema.naming({"system": system_columns, **sides.sources.repeats})
        inputs = replace(inputs, schema=schema, others=self._others(sides, inputs, sources))
        return _with_repeats(inputs, repeats, sides.sources) if sides.sources.repeats else inputs

    def read_flat(self, sources: Sources) -> Inputs:
        """As flat tables."""
        return self.flatten(self.sides(sources)[0])

    def sides(self, sources: Sources) -> tuple[Sides, tuple[str, ...]]:
        """With each plain table opened, keyed and split by system. Also the columns that split."""
        sources = sources if sources.gold_only else _in_place(self.restated(sources))
        files = {} if sources.gold_only else _files(sources, self.ids)
        files = {name: self.open(Given(name, source), sources) for name, source in files.items()}
        gold = None if sources.gold is None else self.open(Given("gold", sources.gold), sources)
        plain = {name: table for name, table in files.items() if isinstance(table, Table)}
        tables = Tables(plain, gold if isinstance(gold, Table) else None)
        if len(tables.all) == len(files) + (sources.gold is not None):
            sources = with_recalled(sources, tables.all, self.nesting.keys)
        if sources.repeats:
            _check_repeats(tables, sources)
        whole = tables = tables.changed(self._keyed(tables.all, sources))
        tables, sources = unstacked(tables, sources, self.names, nested=True)
        if tables.system_columns and len(files) > len(whole.systems):
            raise InputError("One table holds several systems. Give a file for each, or it alone.")
        files = dict(tables.systems) if tables.system_columns else {**files, **tables.systems}
        truth = gold if tables.gold is None else tables.gold
        if truth is None and (tables.system_columns or sources.repeats):
            truth = self._gold_within(
                whole.all[0], [*tables.system_columns, *sources.repeats.values()]
            )
        given = None if truth is None else Given("gold", truth, _one_name("truth", sources.truth))
        return Sides(given, _systems(files, sources), sources), tables.system_columns

    def _others(self, sides: Sides, inputs: Inputs, sources: Sources) -> OtherColumns | None:
        """The columns that are alike in an item's rows. Unasked, only those of a unit or time."""
        table = (sides.gold or sides.systems[0]).source if sides.gold or sides.systems else None
        if not isinstance(table, Table) or table.ids is None:
            return None
        key = (column.name for column in table.key)
        used = {*self.names, *self.children, *key, *chain(*inputs.schema.columns.values())}
        names = free_names(table, used)
        if sources.show is None and sources.find_slices is None:
            names = [n for n in names if meaning_of(n) in ("id", "entity", "thing", "time")]
        if not names:
            return None
        firsts = first_rows(table.ids)
        names = [n for n in names if np.array_equal(first_rows(firsts, table.column(n)), firsts)]
        heads = np.unique(firsts)
        rows = positions(inputs.gold.columns["id"], table.ids.take(heads))
        return OtherColumns([(table, names, np.where(rows < 0, -1, heads[rows]))])

    def _keyed(self, tables: Sequence[Table], sources: Sources) -> list[Table]:
        filled = [table for table in tables if len(table)]
        if not filled or not (sources.id is None or names_among(sources.id)):
            return list(tables)
        reserved = [name for name in (*sources.named, *self.names) if name not in self.ids]
        role = Role("id", tuple((name,) for name in (*self.ids, *ID.names)))
        found = keyed(filled, sources.id, reserved, role)
        if len(found) == 1 and not found[0].key:
            spare = list(filter(is_id_like, free_names(found[0], [*reserved, *sources.shared])))
            found = [found[0].with_key(list(map(found[0].column, spare * (len(spare) == 1))))]
        return [found[filled.index(table)] if len(table) else table for table in tables]

    def _gold_within(self, table: Table, parted_by: Sequence[str]) -> Table:
        """Of a table that has the gold once for each system or run: each item's first copy."""
        part = first_rows(*(table.column(name) for name in parted_by if name in table))
        child = first_of(table, self.children)
        key = [*table.key, *([] if child is None else [child])]
        return table.take(np.flatnonzero(part == (part[first_rows(*key)] if key else 0)))


def first_sources(sources: Sources) -> tuple[Any, Any]:
    """The gold, if it is given apart, and the first system, to tell the task by."""
    sources = _in_place(sources)
    return sources.gold, next(
        iter(_files(sources, ()).values())
    ) if sources.data is not None else None


def _in_place(sources: Sources) -> Sources:
    """Restates `score(gold, answers)` as `score(gold=gold, data=answers)`."""
    is_name = isinstance(sources.truth, str) and sources.data is not None
    if sources.gold is None and sources.truth is not None and not is_name:
        sources = replace(sources, gold=sources.truth, truth=None)
    if sources.data is None:
        sources = replace(sources, data=sources.prediction, prediction=None)
    return sources


def _files(sources: Sources, ids: Sequence[str]) -> dict[str, Any]:
    """The sources of predictions, each under the name that its system would have."""
    data = sources.data
    if data is None:
        raise InputError("There are no predictions. Give them after the gold, or as data=.")
    if sources.several and isinstance(data, Mapping) and data:
        named = names_among(sources.prediction, sources.score, sources.id, sources.system_column)
        if column_names(data).isdisjoint([*ids, *named]):
            return {str(name): source for name, source in data.items()}
    if sources.several and isinstance(data, list | tuple) and data and all(map(is_path, data)):
        return named_files(data, stem_of)
    return {stem_of(data) if is_path(data) else LONE_SYSTEM: data}


def _systems(files: Mapping[str, Any], sources: Sources) -> list[Given]:
    """One for each file, or for each of the columns that were named in the only one."""
    columns = {"answer": sources.prediction, "score": sources.score}
    for role, named in columns.items():
        if sources.several and (are_names(named) or isinstance(named, Mapping)):
            each = dict(named) if isinstance(named, Mapping) else {name: name for name in named}
            if len(files) > 1 and len(each) > 1:
                raise InputError("Give several files or several columns of answers, not both.")
            if len(files) == 1:
                (source,) = files.values()
                return [_given(str(k), source, columns | {role: one}) for k, one in each.items()]
            columns[role] = next(iter(each.values()))
    return [_given(name, source, columns) for name, source in files.items()]


def _given(name: str, source: Any, columns: Mapping[str, Any]) -> Given:
    answer, score = _one_name("prediction", columns["answer"]), _one_name("score", columns["score"])
    return Given(name, source, answer, score)


def _one_name(role: str, column: Any) -> str | None:
    if not isinstance(column, str | None):
        raise InputError(
            f"For this task, {keyword(role)} is the name of one column. Give each system its own "
            "table."
        )
    return column


def _check_repeats(tables: Tables, sources: Sources) -> None:
    if not tables.systems or not are_names(list(sources.repeats.values())):
        raise InputError(
            f"For this task, {keyword(next(iter(sources.repeats)))} names a column of each "
            'system\'s table. Give one table to a system, or one with a column "system".'
        )
    only = Sources(**sources.repeats)
    stop_once(list(unknown_columns(list(tables.systems.values()), only)))


def _repeats_of(system: Given, sources: Sources) -> Iterator[tuple[dict[str, str], Given]]:
    """Each run and sample as a system of its own. With no rows for an item, it found nothing."""
    table = system.source
    has = isinstance(table, Table) and len(table) > 0
    columns = {role: name for role, name in sources.repeats.items() if has and name in table}
    if not columns:
        yield {}, system
        return
    for role, name in columns.items():
        refuse_missing(table.column(name), role)
    parts = parts_of(table, list(columns.values()))
    for values, part in sorted(parts, key=lambda one: list(map(natural_order, one[0]))):
        keys = dict(zip(columns, values, strict=True))
        name = f"{system.name} ({', '.join(map(' '.join, keys.items()))})"
        yield keys, replace(system, name=name, source=part)


def _with_repeats(
    inputs: Inputs, repeats: Mapping[str, Sequence[tuple[dict[str, str], Given]]], sources: Sources
) -> Inputs:
    from goldbench.io.concat import joined

    answers, count, systems = {one.system: one for one in inputs.systems}, len(inputs.gold), []
    for system, own in repeats.items():
        each, keys = [answers[given.name] for _, given in own], [keys for keys, _ in own]
        part, named = np.arange(len(each)).repeat(count), sources.repeats
        columns = {r: as_column([k[r] for k in keys], named[r]).take(part) for r in keys[0]}
        stacked = joined(each, [count] * len(each))
        whole = Repeats(np.tile(np.arange(count), len(each)), stacked, columns)
        systems.append(replace(each[0], system=system, repeats=whole))
    findings = (one for system in systems for one in _empty_samples(system))
    return replace(inputs, systems=tuple(systems)).with_findings(*findings)


def _empty_samples(system: Predictions) -> Iterator[Finding]:
    """The table cannot tell a sample that found nothing from one that was never drawn."""
    repeats = system.repeats
    if repeats and "sample" in repeats.columns and (children := repeats.answers.children):
        filled = np.bincount(children.item, minlength=len(repeats.item)) > 0
        if empty := int((~filled & np.isin(repeats.item, repeats.item[filled])).sum()):
            yield SAMPLES_EMPTY(
                f"{system.system} has no row for {counted(empty, 'sample')} of items that it "
                "answers in others. They count as finding nothing.",
                f"If they were never drawn, give every {children.key} the same samples.",
                {"samples": empty},
            )

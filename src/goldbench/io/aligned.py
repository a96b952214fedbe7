"""The gold and each system's predictions, row for row, for tasks with one answer to a row."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.inputs import Column, Gold, Inputs, Predictions
from goldbench.core.result import Finding
from goldbench.core.roles import role_of
from goldbench.io import input_checks
from goldbench.io.schema import one_hot
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.columns.convert import as_written, is_column, is_flat_array, library_of
from goldbench.io.columns.origins import IN_MEMORY
from goldbench.io.table import Table
from goldbench.io.formats.tables import read_tables
from goldbench.io.joins import rows_for_each
from goldbench.io.names import folded
from goldbench.io.pairing import Pairing, are_groups, order_findings, own_ids, pair_rows
from goldbench.io.schema.answers import find_predictions, find_truth
from goldbench.io.schema.other_columns import OtherColumns
from goldbench.io.schema.roles import MOST_NAMES, ColumnResolver, are_names, one_by_one, slicers
from goldbench.io.schema.systems import (
    LONE_SYSTEM,
    Entry,
    entries_of,
    named_sources,
    part_of,
    stacked_systems,
)
from goldbench.io.sources import Sources

_BESIDE_TRUTH = ("weight", "group", "time", "run", "sample", "by")
_ANSWERS = ("truth", "prediction", "score")
_NO_COLUMNS = {
    "several",
    "gold_only",
    "classes",
    "extras",
    "settings",
    "task",
    "missing",
    "roles",
    "cells",
}
"""The fields of `Sources` that bring no data. Any other that is given needs a full reading."""


def read_aligned(sources: Sources) -> Inputs:
    return _lone_arrays(sources) or Reading(sources).inputs()


def _lone_arrays(sources: Sources) -> Inputs | None:
    """Flat arrays of one system, as a training loop gives them, leave nothing to find or pair."""
    truth = sources.truth
    if not is_flat_array(truth) or sources.several or sources.extras or sources.cells == "texts":
        return None
    columns: dict[str, Column] = {}
    for name, value in vars(sources).items():
        if value is None or name in _NO_COLUMNS:
            continue
        if not (name in _ANSWERS and is_flat_array(value) and 0 < len(value) == len(truth)):
            return None
        columns[name] = ArrayColumn(value, name, IN_MEMORY)
    if len(columns) < 2:
        return None
    gold, systems = Gold({"truth": columns.pop("truth")}), (Predictions(LONE_SYSTEM, columns),)
    return Inputs(gold, systems, findings=tuple(input_checks.on_answers(gold, systems)))


class Reading:
    """The gold's table is `home`. Every other table is paired with it."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        named = named_sources(sources)
        wanted = [("data" if name == LONE_SYSTEM else name, source) for name, source in named]
        wanted += [] if sources.gold is None else [("gold", sources.gold)]
        columns = _names_among([sources.truth, sources.prediction, sources.id, sources.by])
        self.tables = read_tables(
            wanted,
            sheet=sources.sheet,
            encoding=sources.encoding,
            text_columns=columns if sources.cells == "texts" else None,
        )
        if isinstance(sources.truth, list | tuple) or getattr(sources.truth, "ndim", 0) > 0:
            self.tables = [table.lengthened(len(sources.truth)) for table in self.tables]
        by_system = {name: table for (name, _), table in zip(named, self.tables, strict=False)}
        self.findings = [finding for table in self.tables for finding in table.findings]
        if len(by_system) == 1 and "system" not in map(folded, _names_among([sources.by])):
            by_system = self._unstacked(self.tables[0]) or by_system
        self.entries = entries_of(sources, by_system)
        self.resolvers = {table: self._picker(table) for table in (None, *self.tables)}
        self.pairings: dict[Table | None, Pairing] = {}
        self.home, self.gold = self._find_gold()
        if sources.gold is not None and (table := self._gold_for_each_answer()) is not None:
            self.tables = [*self.tables[:-1], table]
            self.resolvers[table] = self._picker(table)
            self.home, self.gold = self._find_gold()

    def inputs(self) -> Inputs:
        self._pair_tables()
        beside = self._roles_beside_truth()
        systems = tuple(self._system(entry) for entry in self.entries)
        gold = replace(self.gold, columns={**self.gold.columns, **beside}, by=self._slices())
        cells = self.sources.cells
        softmax = cells is None and all(one_hot.is_softmax_of(gold, one) for one in systems)
        if softmax or cells not in (None, "sets"):
            gold = one_hot.as_labels(gold, "truth")
            as_labels = partial(one_hot.as_labels, role="prediction")
            systems = tuple(one.changed(as_labels) for one in systems)
        for table, pairing in self.pairings.items():
            self._check_own_truth(self.resolvers[table], pairing)
            if pairing.ids is None and pairing.rows is None:
                self.findings += order_findings(self.home, self.resolvers[table])
        self.findings += input_checks.indexes_differ(dict(self._indexes()))
        self.findings += input_checks.on_answers(gold, systems)
        if not any(pairing.ids is not None for pairing in self.pairings.values()):
            self.findings += input_checks.repeated_ids(gold)
        used = _used(gold, systems) if self.tables else {}
        if cells == "texts":
            gold, systems = as_written(gold), tuple(one.changed(as_written) for one in systems)
        return Inputs(
            gold, systems, used=used, findings=tuple(self.findings), others=self._others()
        )

    def _others(self) -> OtherColumns | None:
        tables = [
            (table, names, self.pairings.get(table, Pairing()).rows)
            for table in self.tables
            if (names := self.resolvers[table].free_names())
        ]
        return OtherColumns(tables) if tables else None

    def _unstacked(self, table: Table) -> dict[str, Table]:
        """A table such as `run` saves, with a line for each system and row."""
        if not (stacked := stacked_systems(table, self.sources)):
            return {}
        sources = self.sources
        if not sources.several or any(
            are_names(own) and len(own) > 1 for own in (sources.prediction, sources.score)
        ):
            if sources.repeats:
                raise InputError(f"{table.label} holds {listed(list(stacked))}. Use `compare`.")
            message = f"{table.label} holds the rows of {listed(list(stacked))}, scored as one."
            remedy = "Use `compare`, or pass --by system."
            self.findings.append(Finding("systems-mixed", "warning", message, remedy))
            return {}
        if "fold" in table:
            message = "Pooled rows hide how much a model varies with its training set."
            remedy = "For cross-validated learners, trust the verdict of `run`."
            self.findings.append(Finding("folds-pooled", "warning", message, remedy))
        parts = {name: part_of(table, name, rows) for name, rows in stacked.items()}
        self.tables = [*parts.values(), *self.tables[1:]]
        return parts

    def _picker(self, table: Table | None) -> ColumnResolver:
        if table is None:
            return ColumnResolver(None)
        sources = self.sources
        values = [sources.id, sources.weight, *sources.repeats.values(), *sources.extras.values()]
        if sources.gold is None or table is self.tables[-1]:
            values.append(sources.truth)
        values += [
            v for entry in self.entries if entry.table is table for v in entry.given.values()
        ]
        return ColumnResolver(
            table, _names_among(values), _names_among([sources.group, sources.time, sources.by])
        )

    def _find_gold(self) -> tuple[ColumnResolver, Gold]:
        sources = self.sources
        tables: list[Any] = self.tables[-1:] if sources.gold is not None else self.tables or [None]
        if isinstance(sources.truth, str):
            tables = [
                table for table in tables if self.resolvers[table].has(sources.truth)
            ] or tables
        for table in tables:
            gold = find_truth(self.resolvers[table], sources)
            if gold is None:
                continue
            if not len(gold):
                raise InputError("truth is empty. Give at least one row.")
            for column in (*gold.columns.values(), *gold.indicators.values()):
                _check_length(column, len(gold) if table is None else len(table), table)
            return self.resolvers[table], gold
        if tables[0] is None:
            raise InputError("There is no truth. Pass it first, or pass a file or frame as data=.")
        elsewhere = "" if sources.gold is not None else f", or give its file with {keyword('gold')}"
        elsewhere += f". For judgments, pass {keyword('task', 'retrieval')}" * (
            "relevance" in tables[0]
        )
        if sources.task is None and tables[0].label.endswith(".txt"):
            elsewhere += f". For a line of text to each item, pass {keyword('task', 'text')}"
        elif sources.task is None and sources.gold is None:
            elsewhere += f". If the items are already graded, pass {keyword('outcome')}"
        raise InputError(
            f"{tables[0].label} has no column of truth. {tables[0].contents()}\nName the column "
            f"with {keyword('truth')}{elsewhere}."
        )

    def _gold_for_each_answer(self) -> Table | None:
        """Where the ids are the groups, a row of the gold serves every answer with its id."""
        sources, home = self.sources, self.home.table
        if home is None or len(self.tables) < 2 or not isinstance(sources.group, str):
            return None
        ours, theirs = (own_ids(self.resolvers[t].copy(), sources) for t in (home, self.tables[0]))
        if ours is None or theirs is None or not are_groups(sources, ours, theirs):
            return None
        rows = rows_for_each(ours, theirs)
        return None if len(rows) == len(home) else home.take(rows)

    def _pair_tables(self) -> None:
        given = self.sources.id
        others = [table for table in self.tables if table is not self.home.table]
        if given is None or (isinstance(given, str) and others):
            ids = own_ids(self.home, self.sources)
            if given is not None and not any(
                resolver.has(given) for resolver in self.resolvers.values()
            ):
                self.home.given(given, "id")
        else:
            ids = self._sized(self.home.given(given, "id"))
        for table in others:
            gold = self.gold if ids is None else Gold({**self.gold.columns, "id": ids})
            pairing = self._pairing(gold, table)
            self.pairings[table] = pairing
            self.findings += pairing.findings
        joined = (pairing.ids for pairing in self.pairings.values() if pairing.ids is not None)
        ids = next(joined, None) if ids is None else ids
        if ids is not None:
            self.gold = replace(self.gold, columns={**self.gold.columns, "id": ids})

    def _pairing(self, gold: Gold, table: Table) -> Pairing:
        return pair_rows(gold, self.home, self.resolvers[table], self.sources)

    def _roles_beside_truth(self) -> dict[str, Column]:
        sources = self.sources
        added = {name: None for name, role in sources.roles.items() if role.help}
        given = {"weight": sources.weight, "group": sources.group, "time": sources.time, **added}
        given |= {role: value for role, value in sources.extras.items() if value is not None}
        columns = {
            role: self._beside_truth(value, role)
            for role, value in one_by_one(given, sources.roles, len(self.gold), self.tables).items()
            if value is not False
        }
        return {role: column for role, column in columns.items() if column is not None}

    def _beside_truth(self, value: Any, role: str) -> Column | None:
        """A column that describes the examples, from whichever table has it."""
        if value is not None and not isinstance(value, str):
            return self._sized(self.home.given(value, role))
        for resolver in (self.home, *(self.resolvers[table] for table in self.pairings)):
            if value is None and resolver.table is not None:
                column = resolver.found(self.sources.roles[role])
            else:
                column = resolver.given(value, role) if resolver.has(value) else None
            if column is not None:
                return self._beside(column, resolver.table, role)
        return None if value is None else self.home.given(value, role)

    def _beside(self, column: Column, table: Table | None, role: str) -> Column:
        """In the gold's order."""
        return self.pairings.get(table, Pairing()).apply(column)

    def _slices(self) -> dict[str, Column]:
        named = slicers(self.sources.by, len(self.gold), self.tables).items()
        columns = {name: self._beside_truth(value, name) for name, value in named}
        return {name: column for name, column in columns.items() if column is not None}

    def _system(self, entry: Entry) -> Predictions:
        system, table = self._answers(entry)
        rows = self.pairings.get(table, Pairing()).rows
        return system if rows is None else system.take(rows)

    def _answers(self, entry: Entry) -> tuple[Predictions, Table | None]:
        """In the order of the table that they are from."""
        table = entry.table
        if table is None and _names_among(list(entry.given.values()), lists=False):
            table = self.home.table
        system = find_predictions(entry, self.resolvers[table], self.gold, self.sources)
        for column in _columns_of(system):
            _check_length(column, len(self.gold) if table is None else len(table), table)
        return system, table

    def _sized(self, column: Column) -> Column:
        _check_length(column, len(self.gold), None)
        return column

    def _check_own_truth(self, resolver: ColumnResolver, pairing: Pairing) -> None:
        """A table of predictions that carries the truth too must agree with the gold."""
        separate = self.sources.gold is not None
        truth = self.gold.columns.get("truth")
        if truth is None:
            pairs = [(c, c.name) for c in self.gold.indicators.values() if resolver.has(c.name)]
        elif separate:
            pairs = [(truth, "truth")] if resolver.is_free("truth") else []
        else:
            name = truth.name if resolver.has(truth.name) else "truth"
            pairs = [(truth, name)] if resolver.has(name) else []
        for ours, name in pairs:
            theirs = pairing.apply(resolver.given(name, "truth"))
            unequal, missing = input_checks.differing(ours, theirs), theirs.missing()
            rows = np.flatnonzero(unequal if missing is None else unequal & ~missing)
            if not len(rows):
                continue
            cells = [quoted(column.take(rows[:1]).texts()[0] or "") for column in (theirs, ours)]
            message = (
                f"{theirs.place(int(rows[0]))} holds {cells[0]}, but {ours.place(int(rows[0]))} "
                f"holds {cells[1]} ({counted(len(rows), 'such row')})."
            )
            if not separate:
                raise InputError(
                    f"{message}\nThe files must agree on the truth. Give them the same rows in "
                    "the same order or a column of ids, or name the right truth with "
                    f"{keyword('gold')}."
                )
            remedy = "The gold's truth was used. Check that the files belong together."
            self.findings.append(Finding("truth-differs", "warning", message, remedy))

    def _indexes(self) -> Iterator[tuple[str, Any]]:
        """The row names of everything that is paired with the gold by position."""
        sources = self.sources
        for table in self.tables:
            if table.index is not None and self.pairings.get(table, Pairing()).ids is None:
                yield table.label, table.index
        given = [(role, getattr(sources, role)) for role in ("truth", *_BESIDE_TRUTH)]
        given += sources.extras.items()
        for entry in self.entries:
            if self.pairings.get(entry.table, Pairing()).ids is None:
                given += [(entry.name if sources.several else r, v) for r, v in entry.given.items()]
        for name, value in given:
            for cells in value.values() if isinstance(value, dict) else (value,):
                if hasattr(cells, "iloc") and library_of(cells) == "pandas":
                    yield name, cells.index


def _names_among(values: list[Any], *, lists: bool = True) -> list[str]:
    names = []
    for value in values:
        if isinstance(value, str):
            names.append(value)
        elif isinstance(value, Mapping):
            names += [name for name in value.values() if isinstance(name, str)]
        elif lists and isinstance(value, list | tuple) and len(value) <= MOST_NAMES:
            names += value if are_names(value) else []
    return names


def _check_length(column: Column, wanted: int, table: Table | None) -> None:
    if len(column) != wanted:
        raise InputError(
            f"{column.name} has {counted(len(column), 'row')} and "
            f"{'truth' if table is None else table.label} has {wanted:,}. "
            "Give them the same length, with the rows in the same order."
        )


def _columns_of(system: Predictions) -> list[Column]:
    return [*system.columns.values(), *system.probabilities.values(), *system.indicators.values()]


def _used(gold: Gold, systems: tuple[Predictions, ...]) -> dict[str, str]:
    roles = [("truth", column) for column in gold.indicators.values()]
    roles += [(role, column) for role, column in gold.columns.items() if role == "truth"]
    for system in systems:
        roles += system.columns.items()
        roles += [("prediction", column) for column in system.indicators.values()]
        roles += [("probabilities", column) for column in system.probabilities.values()]
    roles += [*gold.columns.items(), *(("by", column) for column in gold.by.values())]
    return columns_used(roles)


def columns_used(roles: list[tuple[str, Column]]) -> dict[str, str]:
    """The names of the columns that came from tables, by role."""
    names: dict[str, dict[str, None]] = {}
    for key, column in roles:
        if is_column(column) and getattr(column, "origin").label is not None:  # noqa: B009
            names.setdefault(role_of(key), {})[column.name] = None
    return {role: _shortened(list(columns)) for role, columns in names.items()}


def _shortened(names: list[str]) -> str:
    return ", ".join(names if len(names) <= 6 else [*names[:3], f"and {len(names) - 3:,} more"])

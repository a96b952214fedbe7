"""Reads tables and arrays that have a row for each item, or for each answer to one.

source → Table → Schema → align → Inputs
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from goldbench.core.arrays import occurrences
from goldbench.core.errors import InputError, stop_once
from goldbench.core.inputs import ROW_NUMBERS, Column, Gold, Inputs, Predictions
from goldbench.core.result import Finding
from goldbench.core.schema import Schema
from goldbench.io import input_checks
from goldbench.io.align.items import Items, Source
from goldbench.io.align.join import Keyed, refuse_repeats
from goldbench.io.align.label_sheet import is_sheet, with_sheet
from goldbench.io.align.late_labels import with_late_labels
from goldbench.io.align.questions import find_question
from goldbench.io.align.repeats import Repetition
from goldbench.io.columns.convert import as_column, as_written, is_column, library_of
from goldbench.io.columns.ids import first_rows, repeated_rows
from goldbench.io.names import folded, names_among
from goldbench.io.schema import one_hot
from goldbench.io.schema.answers import NoAnswersError, find_predictions
from goldbench.io.schema.counts import refuse_unnamed_counts
from goldbench.io.schema.families import refuse_copied_labels
from goldbench.io.schema.other_columns import OtherColumns, dates_aside
from goldbench.io.schema.roles import ColumnResolver, checked_length, one_by_one, slicers
from goldbench.io.schema.systems import Entry, entries_of
from goldbench.io.schema.tables import Tables, are_groups, laid_out, open_tables, with_recalled
from goldbench.io.schema.truth import find_truth, no_truth
from goldbench.io.sources import Sources
from goldbench.io.table import Table

Entries = Callable[[Sources, Mapping[str, Table]], list[Entry]]
_OF_ITEMS = ("weight", "count", "group", "time")


def read_rows(
    sources: Sources, tables: Tables | None = None, entries: Entries = entries_of
) -> Inputs:
    """A task may bring `tables` that it has opened itself, and its own way to list the systems."""
    tables = open_tables(sources) if tables is None else tables
    if tables.all:
        from goldbench.io.schema.records import with_whole_records

        tables, sources = with_whole_records(tables, sources)
    tables, sources = laid_out(tables, with_recalled(sources, tables.all))
    unlabelled = None
    if is_sheet(tables.gold):
        tables, sources = with_sheet(tables, sources)
    elif sources.labels_come_late and tables.systems and sources.has_gold:
        tables, sources, unlabelled = with_late_labels(tables, sources)
    inputs = _Reading(tables, sources, entries(sources, tables.systems)).inputs()
    return (
        inputs
        if unlabelled is None
        else replace(inputs, gold=replace(inputs.gold, absent=unlabelled))
    )


class _Reading:
    """`gold_table` is the first source that has the gold. Arrays are in the order of its rows."""

    def __init__(self, tables: Tables, sources: Sources, entries: Sequence[Entry]) -> None:
        self.tables, self.given, self.entries = tables, sources, entries
        every: Sequence[Table | None] = tables.all or (None,)
        self.resolvers = {table: self._resolver(table) for table in every}
        self.gold_table, self.gold = self._find_gold()
        self.answers = [self._find_answers(entry) for entry in entries]
        self.sources = {table: self._source(table) for table in self.resolvers}
        golden = [self.sources[table] for table in self.resolvers if self._is_golden(table)]
        golden.sort(key=lambda source: source is not self.sources[self.gold_table])
        others = [source for source in self.sources.values() if source not in golden]
        ids = [source.rows.ids for source in self.sources.values() if source.rows.ids is not None]
        grouped = sources.has_gold and are_groups(sources, *ids)
        self.items = Items(golden, others, sources, grouped=grouped)

    def inputs(self) -> Inputs:
        gold, cells = self._gold_of_items(), self.given.cells
        systems = tuple(self.sources[table].answers(system) for system, table in self.answers)
        schema = self._schema(gold, systems)
        softmax = cells is None and all(one_hot.is_softmax_of(gold, one) for one in systems)
        if softmax or cells not in (None, "sets"):
            gold = one_hot.as_labels(gold, "truth")
            as_labels = partial(one_hot.as_labels, role="prediction")
            systems = tuple(one.changed(as_labels) for one in systems)
        findings = (*self.tables.findings, *self.items.findings, *self._findings(gold, systems))
        if cells == "texts":
            gold, systems = as_written(gold), tuple(one.changed(as_written) for one in systems)
        free = [
            (table, names, self.sources[table].alignment.rows)
            for table in self.tables.all
            if (names := self.resolvers[table].free_names() + dates_aside(table))
        ]
        held = Counter(table for _, table in self.answers)
        owners = {
            table: one.system
            for one, table in self.answers
            if table is not None and held[table] == 1
        }
        others = OtherColumns(free, owners=owners) if free else None
        if any(table.beside for table in self.tables.all):
            gold = replace(gold, shown=self._beside(self.tables.all[0], "item"))
            tables = (table for _, table in self.answers)
            shown = (self._beside(table, "answer") for table in tables)
            systems = tuple(replace(a, shown=b) for a, b in zip(systems, shown, strict=True))
        return Inputs(
            gold, systems, schema=schema, findings=findings, others=others, folds=self._folds()
        )

    def _beside(self, table: Table | None, about: str) -> dict[str, Column]:
        if table is None:
            return {}
        names = [name for name, kind in table.beside.items() if kind == about]
        columns = OtherColumns([(table, names, self.sources[table].alignment.rows)])
        return {one.name: one.read(None) for one in columns.unread()}

    def _folds(self) -> int:
        """How many folds a table of several learners' out-of-fold predictions has, or 0."""
        stacked = (
            self.gold_table is not None and self.tables.system_columns and "fold" in self.gold_table
        )
        return (
            len(self.gold_table.column("fold").keys().names) if stacked and self.gold_table else 0
        )

    def _resolver(self, table: Table | None) -> ColumnResolver:
        if table is None:
            return ColumnResolver(None)
        given, key = self.given, [column.name for column in table.key]
        named = [given.weight, given.count, *given.repeats.values(), *given.extras.values()]
        if self.tables.gold in (None, table):
            named.append(given.truth)
        for entry in (entry for entry in self.entries if entry.table is table):
            named += [own.name if is_column(own) else own for own in entry.given.values()]
            named += entry.beside.values()
        # A column that is only a part of the key still describes the item.
        taken, parts = (key, []) if len(key) == 1 else ([], key)
        return ColumnResolver(table, [*names_among(*named), *taken], [*given.shared, *parts])

    def _find_gold(self) -> tuple[Table | None, Gold]:
        given = self.given
        tables = [self.tables.gold] if self.tables.gold is not None else list(self.resolvers)
        if not given.has_gold:
            return tables[0], Gold({})
        if isinstance(given.truth, str):
            tables = [table for table in tables if self.resolvers[table].has(given.truth)] or tables
        answering = [table for table in self.tables.all if table is not self.tables.gold]
        try:
            for table in tables:
                if (gold := find_truth(self.resolvers[table], given, answering)) is not None:
                    return table, gold
            fault = no_truth(tables[0], given)
        except InputError as error:
            fault = error
        self.gold_table, self.gold = tables[0], Gold({})
        try:
            if self.entries[0].table is not None:
                self._find_answers(self.entries[0])
        except InputError as error:
            if isinstance(error, NoAnswersError) and self.entries[0].table is tables[0]:
                error = InputError(f"It has no column of predictions. {error.remedy}")
            stop_once([fault, error])
        raise fault

    def _find_answers(self, entry: Entry) -> tuple[Predictions, Table | None]:
        """In the order of the table that they are from, which for arrays is the gold's."""
        table = self.gold_table if entry.table is None else entry.table
        names_columns = entry.table is not None or any(
            isinstance(one, str) or (isinstance(one, Mapping) and names_among(one))
            for one in (*entry.given.values(), *entry.beside.values())
        )
        resolver = self.resolvers[table] if names_columns else ColumnResolver(None)
        return find_predictions(entry, resolver, self.gold, self.given), table

    def _is_golden(self, table: Table | None) -> bool:
        """Whether it carries the gold, so that an item which it has is one."""
        if table is self.gold_table or not self.given.has_gold:
            return True
        truth = next(iter(_columns_of(self.gold)))
        return self.tables.gold is None and self._copy_of(truth, table) is not None

    def _copy_of(self, truth: Column, table: Table | None) -> Column | None:
        """The truth as a table of predictions has it too."""
        resolver = self.resolvers[table]
        if truth in self.gold.indicators.values():
            names = [truth.name] * (self.tables.gold is None or resolver.is_free(truth.name))
        elif self.tables.gold is None:
            names = [truth.name, "truth"]
        else:
            names = ["truth"] * resolver.is_free("truth")
        return next((resolver.take(name) for name in names if resolver.has(name)), None)

    def _source(self, table: Table | None) -> Source:
        given, resolver = self.given, self.resolvers[table]
        columns = _columns_of(self.gold) if table is self.gold_table else []
        answering = [system for system, own in self.answers if own is table]
        columns += [column for system in answering for column in _columns_of(system)]
        if table is not None:
            rows = Keyed.of(table)
        else:
            ids = None if given.id is None or given.id is False else resolver.given(given.id, "id")
            rows = Keyed("truth" if given.has_gold else "the first outcome", len(columns[0]), ids)
        if not rows.size:
            raise InputError(f"{rows.label} is empty. Give at least one row.")
        repeats = {
            role: resolver.given(value, role)
            for role, value in given.repeats.items()
            if (resolver.has(value) or table is None if isinstance(value, str) else answering)
        }
        for column in (*columns, *repeats.values(), *([] if rows.ids is None else [rows.ids])):
            checked_length(column, rows.size, rows.label)
        if (ids := rows.ids) is not None and not given.has_gold:
            unnumbered = "sample" in repeats and repeats["sample"].name == ids.name
            if unnumbered or (are_groups(given, ids) and len(repeated_rows(ids))):
                # Samples that no column numbers are told apart by their order.
                repeats["sample"] = as_column(occurrences(first_rows(ids)), ids.name)
            elif not repeats:
                refuse_repeats(ids)
        return Source(resolver, rows, Repetition.of(ids, repeats) if repeats else None)

    def _gold_of_items(self) -> Gold:
        given, gold_table, items = self.given, self.sources[self.gold_table], self.items

        def truth(column: Column) -> Column:
            copies = (
                (source, self._copy_of(column, source.resolver.table))
                for source in items.sources[1:]
            )
            found = [(source, copy) for source, copy in copies if copy is not None]
            return items.column([(gold_table, column), *found], "truth")

        columns = {role: truth(column) for role, column in self.gold.columns.items()}
        indicators = {name: truth(column) for name, column in self.gold.indicators.items()}
        if items.ids is not None:
            columns["id"] = items.ids
        elif not given.has_gold:
            columns["id"] = as_column(np.arange(1, items.size + 1), ROW_NUMBERS)
        roles = {role: getattr(given, role) for role in _OF_ITEMS}
        roles |= {name: None for name, role in given.roles.items() if role.help}
        roles |= given.extras
        for key, value in one_by_one(
            roles, given.roles, gold_table.rows.size, self.tables.all
        ).items():
            role = given.roles.get(key)
            if value is not False and not (role and (role.of_systems or role.is_file)):
                columns |= self._described(key, value, key)
        by: dict[str, Column] = {}
        for name, value in slicers(given.by, gold_table.rows.size, self.tables.all).items():
            by |= self._described(name, value, "slice")
        return Gold(columns | self._question(), by, indicators)

    def _described(self, key: str, value: Any, role: str) -> dict[str, Column]:
        """A column that describes the items, under its key, from whichever tables have it."""
        gold_table, found = self.sources[self.gold_table], []
        for source in self.items.sources if isinstance(value, str | None) else ():
            if value is None and source.resolver.table is not None:
                column = source.resolver.found(self.given.roles[role])
            else:
                column = source.resolver.given(value, key) if source.resolver.has(value) else None
            found += [] if column is None else [(source, column)]
        if value is not None and not found:
            column = gold_table.resolver.given(value, key)
            found = [
                (gold_table, checked_length(column, gold_table.rows.size, gold_table.rows.label))
            ]
        return {key: self.items.column(found, role)} if found else {}

    def _question(self) -> dict[str, Column]:
        if (named := self.given.question) is not None:
            return {} if named is False else self._described("question", named, "question")
        answers = [column for system, _ in self.answers for column in _columns_of(system)]
        used = [one.name for one in (*answers, *_columns_of(self.gold))]
        reply = not self.given.has_gold or self.given.cells == "texts"
        each = (
            (source, find_question(table, used, may_be_reply=reply))
            for source in self.items.sources
            if (table := source.resolver.table) is not None
        )
        found = [(source, column) for source, column in each if column is not None]
        alike = [pair for pair in found if folded(pair[1].name) == folded(found[0][1].name)]
        return {"question": self.items.column(alike, "question")} if alike else {}

    def _schema(self, gold: Gold, systems: Sequence[Predictions]) -> Schema:
        roles = [("truth", column) for column in _columns_of(self.gold)]
        for system in systems:
            roles += system.columns.items()
            roles += [("prediction", column) for column in system.indicators.values()]
            roles += [("probabilities", column) for column in system.probabilities.values()]
        roles += [
            ("id", column) for column in (() if self.gold_table is None else self.gold_table.key)
        ]
        roles += [(role, column) for role, column in gold.columns.items() if role != "id"]
        roles += [("by", column) for column in gold.by.values()]
        repeats = {role: name for role, name in self.given.repeats.items() if isinstance(name, str)}
        return Schema.of(roles).naming({"system": self.tables.system_columns, **repeats})

    def _findings(self, gold: Gold, systems: Sequence[Predictions]) -> Iterator[Finding]:
        gold_table, *others = self.items.sources
        if gold_table.resolver.table is not None and self.given.count is None:
            refuse_unnamed_counts(gold_table.resolver, gold, self.tables.system_columns)
        for system in systems if self.given.truth is None else ():
            refuse_copied_labels(gold, system)
        by_position = [source for source in others if not source.alignment.by_id]
        for source in by_position:
            yield from input_checks.paired_by_position(
                gold_table.rows, source.rows, self.given.has_gold
            )
            if gold_table.repetition is None and source.repetition is None:
                yield from input_checks.other_order(gold_table.resolver, source.resolver)
        unjoined = [source.resolver.table for source in (gold_table, *by_position)]
        yield from input_checks.indexes_differ(dict(self._indexes(unjoined)))
        yield from input_checks.on_answers(gold, systems)
        if (
            len(by_position) == len(others)
            and gold_table.repetition is None
            and self.given.has_gold
        ):
            yield from input_checks.repeated_ids(gold)

    def _indexes(self, tables: Sequence[Table | None]) -> Iterator[tuple[str, Any]]:
        """The row names of everything that is paired with the gold by position."""
        given = self.given
        yield from ((t.label, t.index) for t in tables if t is not None and t.index is not None)
        arrays = [(role, getattr(given, role)) for role in ("truth", *_OF_ITEMS, "by")]
        arrays += [*given.repeats.items(), *given.extras.items()]
        for entry in (one for one in self.entries if one.table is None or one.table in tables):
            arrays += [(entry.name if given.several else r, v) for r, v in entry.given.items()]
        for name, value in arrays:
            for cells in value.values() if isinstance(value, dict) else (value,):
                if hasattr(cells, "iloc") and library_of(cells) == "pandas":
                    yield name, cells.index


def _columns_of(side: Gold | Predictions) -> list[Column]:
    return [column for part in side.parts().values() for column in part.values()]

"""Aligned tables and arrays in which a system answers each item several times."""

from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, keyword
from goldbench.core.inputs import Column, Gold, Inputs, Predictions, Repeats
from goldbench.io.aligned import Reading, read_aligned
from goldbench.io.pairing import Pairing, own_ids, pair_rows
from goldbench.io.repetition import NoRepeatsError, Repetition
from goldbench.io.schema.roles import ColumnResolver, checked_length
from goldbench.io.schema.systems import Entry
from goldbench.io.sources import Sources
from goldbench.io.table import Table


def read_repeated(sources: Sources) -> Inputs:
    return _RepeatedReading(sources).inputs()


class _RepeatedReading(Reading):
    """Tables are paired by each item's first row, and the gold is cut to those rows at the end."""

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self.repetitions: dict[Table | None, Repetition] = {}
        self.gold_rows: dict[Table | None, Ints] = {}
        """For each row of a table, the gold's first row of the same item."""
        answering = [
            self.home.table if entry.table is None else entry.table for entry in self.entries
        ]
        self.answering = answering
        for role, value in sources.repeats.items():
            if isinstance(value, str) and not any(self.resolvers[t].has(value) for t in answering):
                if answering[0] is None:
                    self.home.given(value, role)
                assert answering[0] is not None
                raise NoRepeatsError(role, value, answering[0])

    def inputs(self) -> Inputs:
        inputs = super().inputs()
        own = self._home()
        for part, columns in inputs.gold.parts().items():
            for role, column in columns.items():
                own.refuse_changes(column, {"by": "slice", "indicators": "truth"}.get(part, role))
        named = {role: name for role, name in self.sources.repeats.items() if isinstance(name, str)}
        findings = tuple(one for one in inputs.findings if one.code != "repeated-ids")
        return replace(inputs.take(own.first), used={**inputs.used, **named}, findings=findings)

    def _home(self) -> Repetition:
        table = self.home.table
        if table not in self.repetitions:
            own = self._repetition(table, self.gold.columns.get("id"))
            self.gold_rows[table] = own.first[own.item]
        return self.repetitions[table]

    def _repetition(self, table: Table | None, ids: Column | None) -> Repetition:
        resolver, rows = self.resolvers[table], len(self.gold) if table is None else len(table)

        def has(value: Any) -> bool:
            return resolver.has(value) if isinstance(value, str) else table in self.answering

        columns = {
            role: checked_length(resolver.given(value, role), rows, "the predictions")
            for role, value in self.sources.repeats.items()
            if has(value)
        }
        self.repetitions[table] = Repetition.of(ids, columns, rows)
        return self.repetitions[table]

    def _pairing(self, gold: Gold, table: Table) -> Pairing:
        ids, resolver = gold.columns.get("id"), self.resolvers[table]
        if self.home.table not in self.repetitions:
            own = self._repetition(self.home.table, ids)
            self.gold_rows[self.home.table] = own.first[own.item]
        own, their_ids = self._home(), own_ids(resolver.copy(), self.sources)
        theirs = self._repetition(table, their_ids)
        pairing = pair_rows(
            gold.take(own.first), self.home.on(own.first), resolver.on(theirs.first), self.sources
        )
        if pairing.ids is not None and (ids is None or their_ids is None):
            raise InputError(
                f"{table.label} seems to name its items in a column. Name that with "
                f"{keyword('id', pairing.ids.name)}, so that each answer is matched by it."
            )
        rows = np.arange(len(own.first)) if pairing.rows is None else pairing.rows
        gold_rows = np.full(len(theirs.first), -1)
        gold_rows[rows[rows >= 0]] = own.first[rows >= 0]
        self.gold_rows[table] = gold_rows[theirs.item]
        long = np.where(rows < 0, -1, theirs.first[rows])[own.item]
        return replace(pairing, ids=None if pairing.ids is None else ids, rows=long)

    def _check_own_truth(self, resolver: ColumnResolver, pairing: Pairing) -> None:
        truth = self.gold.columns.get("truth")
        for name in () if truth is None else {"truth", truth.name}:
            if resolver.is_free(name) or (self.sources.gold is None and resolver.has(name)):
                self.repetitions[resolver.table].refuse_changes(resolver.given(name, name), "truth")
        super()._check_own_truth(resolver, pairing)

    def _beside(self, column: Column, table: Table | None, role: str) -> Column:
        if table is not self.home.table:
            self.repetitions[table].refuse_changes(column, role)
        return super()._beside(column, table, role)

    def _system(self, entry: Entry) -> Predictions:
        answers, table = self._answers(entry)
        self._home()
        home = self.home.table if table is None else table
        rows = self.pairings.get(home, Pairing()).rows
        system, own = answers if rows is None else answers.take(rows), self.repetitions[home]
        repeats = Repeats(self.gold_rows[home], answers, own.columns)
        return replace(system, repeats=repeats.rows(np.flatnonzero(repeats.item >= 0)))


def read_rows(sources: Sources) -> Inputs:
    """Tables with a row for each item, or for each of a system's answers to it."""
    return read_repeated(sources) if sources.repeats else read_aligned(sources)

"""Keeps nested records whole where they are the answers. Elsewhere each field is a column."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from goldbench.core.errors import InputError
from goldbench.core.inputs import Column, Gold, sample_rows
from goldbench.core.roles import PREDICTION, TRUTH
from goldbench.io.columns.records import are_records
from goldbench.io.names import folded, names_among, words_of
from goldbench.io.schema.roles import ColumnResolver
from goldbench.io.schema.tables import Tables
from goldbench.io.schema.truth import find_truth
from goldbench.io.sources import Sources
from goldbench.io.table import Table

_GLANCE = 50


def with_whole_records(tables: Tables, sources: Sources) -> tuple[Tables, Sources]:
    """Where the gold is records, it and the answers are each one column, and are read as text."""
    if sources.cells not in (None, "texts") or not sources.has_gold:
        return tables, sources
    if isinstance(sources.truth, Iterator):
        return tables, sources
    gold_table, answering = tables.all[0], list(tables.systems.values())
    if sources.truth is None and sources.recalled is not None:
        recalled = sources.recalled.columns.get("truth", ("",))[0]
        if recalled in gold_table.records or ("." in recalled and recalled in gold_table):
            sources = replace(sources, truth=recalled)
    whole = with_whole_truth(gold_table, sources, answering)
    truth = _truth_of(whole, sources, answering).columns.get("truth")
    if truth is None or not are_records(truth):
        return tables, sources
    named = {*map(folded, (truth.name, *names_among(sources.prediction), *PREDICTION.names))}
    if sources.recalled is not None:
        named |= {*map(folded, sources.recalled.columns.get("prediction", ()))}

    def answers(table: Table) -> list[str]:
        worded = (name for name in table.records if {*words_of(name)} & {*PREDICTION.words})
        found = [name for name in table.records if folded(name) in named]
        return found + [name for name in worded if "." not in name and name not in found]

    changed = [table.with_whole(answers(table)) for table in (whole, *tables.all[1:])]
    return tables.changed(changed), replace(sources, cells="texts")


def with_whole_truth(table: Table, sources: Sources, answering: Sequence[Table] = ()) -> Table:
    """The table with its gold as one column, if that is a nested record."""
    if not table.records or not isinstance(sources.truth, str | None):
        return table
    records = {folded(name): name for name in table.records}
    wanted = TRUTH.names if sources.truth is None else [folded(sources.truth)]
    first = next((name for name in wanted if name in records or name in table), None)
    if first not in records or first in table:
        return table
    name = records[first]
    if sources.truth is None:
        as_fields = _truth_of(table, sources, answering)
        if not _is_meant_whole(name, table, as_fields, answering, sources):
            return table
    return table.with_whole([name])


def _is_meant_whole(
    name: str, table: Table, as_fields: Gold, answering: Sequence[Table], sources: Sources
) -> bool:
    """A record may also wrap a label, or hold a 0 or 1 for each. The answers show which."""
    if f"{name}.answer_start" in table:
        return False
    if not (as_fields.columns or as_fields.indicators) or not answering:
        return True
    if any(are_records(column) for one in answering for column in _answers_in(one)):
        return True
    if as_fields.indicators:
        return sources.cells == "texts"
    answered = (
        _fields(one, record)
        for one in answering
        for record in one.records
        if not (one is table and record == name)
    )
    fewest = 1 if sources.task is not None else 2
    return any(len(_fields(table, name) & fields) >= fewest for fields in answered)


def _fields(table: Table, record: str) -> set[str]:
    return {name.removeprefix(record) for name in table.names if name.startswith(f"{record}.")}


def _answers_in(table: Table) -> list[Column]:
    rows = sample_rows(len(table), _GLANCE)
    return [table.sample(name, rows) for name in PREDICTION.names if len(rows) and name in table]


def _truth_of(table: Table, sources: Sources, answering: Sequence[Table]) -> Gold:
    # A truth that is absent or ambiguous is reported together with the other roles.
    with suppress(InputError):
        return find_truth(ColumnResolver(table), sources, answering) or Gold({})
    return Gold({})

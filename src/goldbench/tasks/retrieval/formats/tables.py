"""Judgments or a run, in any of their forms, as a table."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, Place, quoted
from goldbench.core.inputs import Column
from goldbench.core.origins import Origin
from goldbench.io.columns.convert import as_column
from goldbench.io.formats import glance
from goldbench.io.formats.tables import read_table
from goldbench.io.formats.text import as_utf8, is_path, label_of, read_bytes
from goldbench.io.limits import check_nesting
from goldbench.io.names import names_among
from goldbench.io.nested_reading import Given
from goldbench.io.schema.systems import LONE_SYSTEM
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.retrieval.formats import sniffing as formats
from goldbench.tasks.retrieval.formats.msmarco import is_msmarco_run, read_msmarco_run
from goldbench.tasks.retrieval.formats.trec import QRELS, Layout, read_trec


@dataclass(frozen=True)
class RankingTable:
    """Relevance judgments or one run, read into a table from any of their formats."""

    table: Table
    format: str | None = None
    """The name of a format that fixes the columns."""
    unanswered: Column | None = None
    """The queries that it lists with no result."""


def opened(given: Given, sources: Sources) -> Any:
    """Opens judgments or a run as a table, if the source is one.

    TREC's bare fields and nested dicts stay as they are, until their side is known.
    """
    source = given.source
    if formats.is_keyed(source) and not any(n in source for n in _named(sources)):
        return source
    if not is_path(source):
        return read_table(source, label="run" if given.name == LONE_SYSTEM else given.name)
    text = glance.opening(source, pipes=True)
    keyed = formats.is_keyed_json(text) and sources.records is None
    # A named pipe can be read only once, so it is taken to be in TREC's format.
    is_table = text and formats.is_table(text) and not keyed
    return read_table(source, sources.hints) if is_table else source


def read_ranking_table(source: Any, label: str, layout: Layout, sources: Sources) -> RankingTable:
    """Reads judgments or a run in any format. `label` is what to call a source that is no file."""
    if isinstance(source, Table):
        return RankingTable(source)
    if not is_path(source):
        return _from_mapping(source, label, layout, "nested dict")
    label = label_of(source)
    data = read_bytes(source)
    data, findings = as_utf8(data, label, sources.encoding) if data else (data, ())
    if formats.is_keyed_json(glance.as_opening(data)):
        side = _from_mapping(_parsed(data, label), label, layout, "nested JSON")
    elif layout is not QRELS and is_msmarco_run(glance.as_opening(data)):
        side = RankingTable(read_msmarco_run(data, label), "MS MARCO run")
    else:
        side = RankingTable(read_trec(data, label, layout), f"TREC {layout.name}")
    return replace(side, table=replace(side.table, findings=(*findings, *side.table.findings)))


def _named(sources: Sources) -> list[str]:
    return names_among(sources.id, sources.truth)


def _parsed(data: bytes, label: str) -> Any:
    def unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries = dict(pairs)
        if len(entries) < len(pairs):
            repeated = next(key for key, _ in pairs if entries.pop(key, entries) is entries)
            raise InputError(
                f"{label} has the key {quoted(repeated)} twice in one object. Keep one."
            )
        return entries

    check_nesting(data, label)
    try:
        return json.loads(data, object_pairs_hook=unrepeated)
    except json.JSONDecodeError as error:
        raise InputError(
            f'is not valid JSON: {error.msg}. Write one object, as in {{"q1": {{"d7": 2}}}}.',
            at=Place(label, error.lineno),
        ) from error


def _from_mapping(
    by_query: Mapping[Any, Any], label: str, layout: Layout, form: str
) -> RankingTable:
    """Reads `{query: {document: number}}` into a table.

    A list in place of a dict holds the relevant documents, or the results in rank order.
    """
    number = layout.numeric[-1]
    if layout is QRELS:
        by_query = {
            q: [one] if isinstance(one, str | Integral) else one for q, one in by_query.items()
        }
    numbers = [_numbers(query, entry, label, layout) for query, entry in by_query.items()]
    sizes = np.array([len(entry) for entry in by_query.values()], dtype=np.intp)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    queries = as_column(list(by_query), "query", Origin(label, "key", 1))
    origin = _Keyed(label, queries=queries, owner=owner)
    columns = {
        "query": queries.take(owner),
        "document": as_column(list(chain.from_iterable(by_query.values())), "document", origin),
        number: as_column(list(chain.from_iterable(numbers)), number, origin),
    }
    read = list(columns.values()).__getitem__
    table = Table(label=label, names=tuple(columns), height=len(owner), read=read)
    return RankingTable(table, form, queries.take(np.flatnonzero(sizes == 0)))


def _numbers(query: Any, entry: Any, label: str, layout: Layout) -> Iterable[Any]:
    if isinstance(entry, Mapping):
        return entry.values()
    ordered = isinstance(entry, list | tuple) or np.ndim(entry) == 1
    if not (ordered or (layout is QRELS and isinstance(entry, set | frozenset))):
        raise InputError(
            f"{label}: query {quoted(query)} holds {quoted(entry)}. "
            f"Give a dict from document to {layout.numeric[-1]}, or a list of documents."
        )
    if isinstance(next(iter(entry), None), Mapping | list | tuple):
        raise InputError(
            f"{label}: query {quoted(query)} lists pairs or records. "
            f"Give a dict from document to {layout.numeric[-1]}, or a list of document ids."
        )
    return [1] * len(entry) if layout is QRELS else range(len(entry), 0, -1)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Keyed(Origin):
    """Names an entry of a nested dict by its query."""

    queries: Column
    owner: Ints

    def take(self, rows: Ints) -> "_Keyed":
        return replace(self, owner=self.owner[rows])

    def place(self, name: str | None, row: int) -> Place:
        return Place(self.label, unit=f"query {quoted(self.queries.texts()[self.owner[row]])}")

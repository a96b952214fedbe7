"""Several gold files, each with one more reference for every item."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.inputs import Column
from goldbench.io.columns.list_column import ListColumn
from goldbench.io.columns.origins import Origin
from goldbench.io.columns.verbatim import raw, typed_lists
from goldbench.io.formats.tables import read_tables
from goldbench.io.joins import join_rows
from goldbench.io.pairing import own_ids
from goldbench.io.schema.answers import find_truth
from goldbench.io.schema.roles import ColumnResolver
from goldbench.io.sources import Sources
from goldbench.io.table import Table


def merged_gold(files: Sequence[Any], sources: Sources) -> Table:
    """The first file, with each item's references as a list in its column of truth."""
    named = [name for name in (sources.truth, sources.id) if isinstance(name, str)]
    labelled = [("gold", file) for file in files]
    first, *others = read_tables(labelled, encoding=sources.encoding, text_columns=named)
    truth, ids = _columns(first, sources)
    lists, findings = [typed_lists(truth)], [*first.findings]
    for table in others:
        column, own = _columns(table, sources)
        if ids is not None and own is not None:
            column = column.take(join_rows(ids, own, allow_missing=True))
        elif len(table) != len(first):
            raise InputError(
                f"{table.label} has {counted(len(table), 'line')} and {first.label} has "
                f"{len(first):,}. Give each item a line in each file."
            )
        # As in sacreBLEU, an empty line is an empty reference, and only a null is none.
        own_lists = typed_lists(column)
        lists.append(own_lists.zip_with(raw(column).is_not_null(), own_lists.list.head(0)))
        findings += table.findings
    cells = pl.select(pl.concat_list(lists)).to_series()
    merged = ListColumn(cells, truth.name, getattr(truth, "origin", Origin(first.label)))
    place, read = first.names.index(truth.name), first.read
    return replace(
        first,
        read=lambda at: merged if at == place else read(at),
        untrimmed=None,
        findings=tuple(findings),
    )


def _columns(table: Table, sources: Sources) -> tuple[Column, Column | None]:
    resolver = ColumnResolver(table)
    ids = own_ids(resolver, sources)
    gold = find_truth(resolver, sources)
    if gold is None or "truth" not in gold.columns:
        raise InputError(
            f"{table.label} has no column of truth. {table.contents()} Name it with "
            f"{keyword('truth')}."
        )
    return gold.columns["truth"], ids

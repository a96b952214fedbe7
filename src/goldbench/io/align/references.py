"""Several gold files, each with one more reference for every item."""

from collections.abc import Sequence

import polars as pl

from goldbench.core.errors import InputError, keyword
from goldbench.core.inputs import Column
from goldbench.io.align.join import Keyed, align
from goldbench.io.columns.list_column import ListColumn
from goldbench.io.columns.verbatim import raw, typed_lists
from goldbench.io.schema.keys import completed, keyed
from goldbench.io.schema.roles import ColumnResolver
from goldbench.io.schema.truth import find_truth
from goldbench.io.sources import Sources
from goldbench.io.table import Table


def with_references(tables: Sequence[Table], sources: Sources) -> Table:
    """The first table, with each item's references as a list in its column of truth."""
    if sources.cells != "texts":
        raise InputError(
            f"Several files of {keyword('gold')} are several references of a text. Pass "
            f"{keyword('task', 'text')}, or give one file."
        )
    own = keyed(tables, sources.id, sources.named)
    first, *others = own if own[0].key else completed(own, sources.named) or own
    truth = _truth_of(first, sources)
    lists = [typed_lists(truth)]
    for table in others:
        column = align(Keyed.of(first), Keyed.of(table), "drop").of_items(_truth_of(table, sources))
        # As in sacreBLEU, an empty line is an empty reference, and only a null is none.
        listed = typed_lists(column)
        lists.append(listed.zip_with(raw(column).is_not_null(), listed.list.head(0)))
    cells = pl.select(pl.concat_list(lists)).to_series()
    return tables[0].with_columns({truth.name: ListColumn(cells, truth.name, truth.origin)})


def _truth_of(table: Table, sources: Sources) -> Column:
    gold = find_truth(ColumnResolver(table, (column.name for column in table.key)), sources)
    if gold is None or "truth" not in gold.columns:
        raise InputError(
            f"{table.label} has no column of truth. {table.contents()} Name it with "
            f"{keyword('truth')}."
        )
    return gold.columns["truth"]

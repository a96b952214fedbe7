"""A log whose labels come later: its rows are the items, and the gold may have only some."""

from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Bools, Ints
from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.findings import FindingType
from goldbench.core.inputs import cell
from goldbench.core.result import Finding
from goldbench.io.align.join import Keyed, align
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import is_among
from goldbench.io.schema.roles import ColumnResolver
from goldbench.io.schema.tables import Tables
from goldbench.io.schema.truth import find_truth
from goldbench.io.sources import Sources
from goldbench.io.table import Table

LABELS_UNMATCHED = FindingType(
    "labels-unmatched",
    "warning",
    "Labels matched no row of the live data, while other rows have none.",
    "Check that both files spell their ids alike.",
)


def with_late_labels(tables: Tables, sources: Sources) -> tuple[Tables, Sources, Bools | None]:
    """With a gold that has a row for each of the log's. Also which of them have no label yet."""
    (log, *_), gold = tables.systems.values(), tables.gold
    alone = replace(sources, gold=None)
    if _has_truth(log, alone) or not isinstance(sources.truth, str | list | None):
        return replace(tables, gold=None), alone, None
    if gold is None:
        name = sources.truth if isinstance(sources.truth, str) else "truth"
        empty = {name: as_column(np.full(len(log), np.nan), name)}
        logs = [table.with_columns(empty) for table in tables.all]
        return tables.changed(logs), replace(sources, truth=name), np.ones(len(log), bool)
    if gold.ids is None or log.ids is None:
        raise InputError(
            f"Labels are looked up in {gold.label} by id. Name the column that it shares with "
            f"{log.label} in {keyword('id')}."
        )
    rows = np.full(len(log), -1)
    if is_among(log.ids, gold.ids).any():
        item = align(Keyed.of(gold), Keyed.of(log), "drop", many=True).item
        rows = np.arange(len(log)) if item is None else item
    found = replace(tables, findings=(*tables.findings, *_unmatched(log, gold, rows)))
    keyless = [table.with_key(()) for table in (gold.take(rows), *tables.systems.values())]
    return found.changed(keyless), replace(sources, id=False), rows < 0


def _has_truth(log: Table, sources: Sources) -> bool:
    if isinstance(sources.truth, str):
        return sources.truth in log
    return find_truth(ColumnResolver(log), sources) is not None


def _unmatched(log: Table, gold: Table, rows: Ints) -> list[Finding]:
    """Labels of other rows, such as the reference's, are no fault while all here have one."""
    assert log.ids is not None and gold.ids is not None
    unused = np.setdiff1d(np.arange(len(gold)), rows)
    if not len(unused) or (rows >= 0).all():
        return []
    message = (
        f"{counted(len(unused), 'label')} in {gold.label} matched no row of {log.label}, such as "
        f"that of {cell(gold.ids, int(unused[-1]))}, while {cell(log.ids, int(rows.argmin()))} and "
        "others have none."
    )
    return [LABELS_UNMATCHED(message, evidence={"labels": len(unused)})]

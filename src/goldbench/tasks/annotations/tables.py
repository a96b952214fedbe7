"""Tables with a row for each box or span, and the images or documents that they belong to."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.inputs import Column, Gold, Inputs, Predictions, refuse, refuse_missing
from goldbench.core.objects import frozen
from goldbench.core.result import Finding
from goldbench.io.align.nesting import refuse_strays, with_empty_items
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import positions
from goldbench.io.columns.origins import Origin
from goldbench.io.formats.tables import read_unchecked
from goldbench.io.schema.roles import first_of, item_columns, sized
from goldbench.io.sources import Sources
from goldbench.io.table import Table


@frozen()
class Side:
    """The gold or one system. `columns` is keyed by role, and has the rows of `table`."""

    table: Table
    columns: Mapping[str, Column]
    items: Table | None = None
    """A row for each item, where the source lists them apart."""
    ids: Column | None = None
    """The ids of `items`. Without them, items are numbered from 1."""


def table_of(source: Any, name: str, sources: Sources) -> Table:
    """It may have no rows: finding nothing is an answer."""
    return read_unchecked(source, name, sources.sheet, sources.encoding)


def lazy_table(label: str, height: int, columns: Mapping[str, Callable[[], Column]]) -> Table:
    makers = list(columns.values())
    return Table(label=label, names=tuple(columns), height=height, read=lambda at: makers[at]())


def fields_of(records: Sequence[Any], origin: Origin) -> dict[str, Callable[[], Column]]:
    """A maker of a column for each key that any record has."""
    if not all(issubclass(kind, Mapping) for kind in set(map(type, records))):
        row = next(row for row, one in enumerate(records) if not isinstance(one, Mapping))
        raise InputError(
            f"is {quoted(records[row])}, which has no named fields. Give an object or a dict.",
            at=origin.place(None, row),
        )

    def maker(key: Any) -> Callable[[], Column]:
        return lambda: as_column([record.get(key) for record in records], str(key), origin)

    return {str(key): maker(key) for key in sorted(set().union(*records), key=str)}


def id_column(table: Table, sources: Sources, usual: Sequence[str], role: str) -> Column:
    column = first_of(table, usual, sources.id if isinstance(sources.id, str) else None)
    if column is None:
        raise InputError(
            f'{table.label} has no column of {role}s. {table.contents()}\nCall it "{role}", or '
            f"name it with {keyword('id')}."
        )
    return column


def numbered(count: int) -> Column:
    return as_column(np.arange(1, count + 1), "")


def item_ids(table: Table, sources: Sources, usual: Sequence[str]) -> Column | None:
    """The ids in a table that has a row for each item, if it has any."""
    if isinstance(sources.id, str | None):
        ids = first_of(table, usual, sources.id)
    else:
        ids = sized(table, sources.id, "id")
    if ids is not None:
        refuse(ids, ids.missing(), "is empty", "Give each its id.")
        repeated = np.ones(len(ids), dtype=bool)
        repeated[np.unique(ids.keys().codes, return_index=True)[1]] = False
        refuse(ids, repeated, "repeats the id {}", "Give each an id of its own.")
    return ids


def inputs_of(role: str, gold: Side, systems: Mapping[str, Side], sources: Sources) -> Inputs:
    """Gives the gold a row without an annotation for each listed item, so that none is lost."""
    if gold.items is None and not isinstance(sources.id, str | None):
        raise InputError(f"Here id is the name of the column of {role}s. Give a name.")
    _check_counts(role, gold, systems)
    own, whole = gold.columns[role], Gold(gold.columns)
    refuse_missing(own, role)
    if gold.items is None:
        extras = item_columns(gold.table, sources, own)
    else:
        ids = numbered(len(gold.items)) if gold.ids is None else gold.ids
        names = [str(name) for name in ids.texts()]
        for side in (gold, *systems.values()):
            refuse_strays(side.columns[role], names, role)
        whole = with_empty_items(whole, role, names)
        rows = positions(whole.columns[role], ids)
        extras = item_columns(gold.items, sources, whole.columns[role], rows)
    findings = [one for side in (gold, *systems.values()) for one in side.table.findings]
    findings += _unused_classes(gold, extras)
    used = {
        name: column.name
        for side in (*list(systems.values())[:1], gold)
        for name, column in (*side.columns.items(), *extras.columns.items())
        if name in (role, "truth", "prediction", "score", "weight", "group", "time") and column.name
    }
    return Inputs(
        Gold({**whole.columns, **extras.columns}, extras.by),
        tuple(Predictions(name, side.columns) for name, side in systems.items()),
        used=used,
        findings=tuple(findings),
    )


def _unused_classes(gold: Side, extras: Gold) -> list[Finding]:
    """With no column of classes, an annotation of the wrong class would count as right."""
    if "truth" in gold.columns:
        return []
    used = {
        one.name for one in (*gold.columns.values(), *extras.columns.values(), *extras.by.values())
    }
    spare = [name for name in gold.table.names if name not in used]
    spare = [name for name in spare if gold.table.column(name).kind in ("text", "integer")]
    message = (
        f"No column of {gold.table.label} was taken for classes, so only places were compared. "
        f"It also has {listed(spare)}."
    )
    remedy = "If one holds the class, name it with --truth and --prediction."
    return [Finding("classes-not-used", "warning", message, remedy)] if spare else []


def _check_counts(role: str, gold: Side, systems: Mapping[str, Side]) -> None:
    """Items without ids are paired by position."""
    for name, side in systems.items():
        if side.items is not None and side.ids is None and len(side.items):
            if gold.items is None or gold.ids is not None:
                raise InputError(f"The gold names each {role}, and {name} does not. Add the ids.")
            if len(side.items) != len(gold.items):
                raise InputError(
                    f"The gold has {counted(len(gold.items), role)}, and {name} has "
                    f"{len(side.items):,}. Give both an entry for each {role}, even an empty one."
                )


def check_file_options(sources: Sources, tables: Sequence[Table]) -> None:
    for option, form in (("sheet", "workbook"), ("encoding", "text")):
        if getattr(sources, option) is not None and all(table.form != form for table in tables):
            raise InputError(f"{keyword(option)} applies only to a {form} file. Leave it out.")

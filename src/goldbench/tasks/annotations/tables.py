"""Tables with a row for each box or span, and the images or documents that they belong to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Gold, Inputs, Predictions, refuse, refuse_missing
from goldbench.core.origins import Origin
from goldbench.core.result import Finding
from goldbench.core.roles import COMMON
from goldbench.core.schema import Schema
from goldbench.io.align.join import Keyed, align, refuse_repeats
from goldbench.io.align.nesting import refuse_strays, with_empty_items
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import positions
from goldbench.io.formats.tables import read_unchecked
from goldbench.io.names import names_among
from goldbench.io.nested_reading import Given
from goldbench.io.schema.keys import ids_in
from goldbench.io.schema.roles import item_columns
from goldbench.io.sources import Sources
from goldbench.io.table import Table

CLASSES_NOT_USED = FindingType(
    "classes-not-used",
    "warning",
    "No column was taken for the classes of boxes or spans.",
    f"If one holds the class, name it with {keyword('truth')} and {keyword('prediction')}.",
)


@dataclass(frozen=True)
class AnnotationTable:
    """The annotation table of the gold or one system. `columns` is by role, with `table`'s rows."""

    table: Table
    columns: Mapping[str, Column]
    items: Table | None = None
    """A row for each item, where the source lists them apart."""
    ids: Column | None = None
    """The ids of `items`. Without them, items are numbered from 1."""


def table_of(given: Given, sources: Sources) -> Table:
    """Reads a source as a table, which may have no rows: finding nothing is an answer."""
    return read_unchecked(given.source, sources.hints, given.name)


def lazy_table(label: str, height: int, columns: Mapping[str, Callable[[], Column]]) -> Table:
    """A table whose columns are built on demand, each by its own function."""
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
    """The column that names each annotation's image or document. Its absence is an error."""
    column = ids_in(table, sources.id if names_among(sources.id) else None, usual)
    if column is None:
        raise InputError(
            f'{table.label} has no column of {role}s. {table.contents()}\nCall it "{role}", or '
            f"name it with {keyword('id')}."
        )
    return column


def numbered(count: int) -> Column:
    """A column of ids from 1 to `count`, for items that have none."""
    return as_column(np.arange(1, count + 1), "")


def item_ids(table: Table, sources: Sources, usual: Sequence[str]) -> Column | None:
    """The ids in a table that has a row for each item, if it has any."""
    if (ids := ids_in(table, sources.id, usual)) is not None:
        refuse(ids, ids.missing(), "is empty", "Give each its id.")
        refuse_repeats(ids)
    return ids


def inputs_of(
    role: str, gold: AnnotationTable, systems: Mapping[str, AnnotationTable], sources: Sources
) -> Inputs:
    """Joins the gold's and the systems' annotation tables into the inputs of a task.

    Gives the gold a row without an annotation for each listed item, so that none is lost.
    """
    if gold.items is None and sources.id is not None and not names_among(sources.id):
        raise InputError(f"Here id is the name of the column of {role}s. Give a name.")
    own, whole = gold.columns[role], Gold(gold.columns)
    refuse_missing(own, role)
    if gold.items is None:
        extras = item_columns(gold.table, sources, own)
    else:
        ids = gold.ids or numbered(len(gold.items))
        for side in (gold, *(systems.values() if sources.missing == "error" else ())):
            refuse_strays(side.columns[role], ids)
        whole = with_empty_items(whole, role, ids)
        rows = positions(whole.columns[role], ids)
        extras = item_columns(gold.items, sources, whole.columns[role], rows)
    findings = [one for side in (gold, *systems.values()) for one in side.table.findings]
    findings += _unused_classes(gold, extras)
    shown = (role, *COMMON)
    each = [*(side.columns for side in (*systems.values(), gold)), extras.columns]
    named = [pair for columns in each for pair in columns.items()]
    return Inputs(
        Gold({**whole.columns, **extras.columns}, extras.by),
        tuple(_answers(name, side, gold, role, sources) for name, side in systems.items()),
        schema=Schema.of(pair for pair in named if pair[0] in shown),
        findings=tuple(findings),
    )


def _answers(
    name: str, side: AnnotationTable, gold: AnnotationTable, role: str, sources: Sources
) -> Predictions:
    """A system that lists its items shows which of them it answered with nothing."""
    system = Predictions(name, side.columns)
    if side.items is None or not len(side.items):
        return system
    if side.ids is None and (gold.items is None or gold.ids is not None):
        raise InputError(f"The gold names each {role}, and {name} does not. Add the ids.")
    if gold.items is not None:
        listed = Keyed(name, len(side.items), side.ids)
        align(Keyed("the gold", len(gold.items), gold.ids), listed, sources.missing)
    return with_empty_items(system, role, side.ids or numbered(len(side.items)))


def _unused_classes(gold: AnnotationTable, extras: Gold) -> list[Finding]:
    """Reports spare columns of the gold that might hold classes, when none was taken for them.

    With no column of classes, an annotation of the wrong class would count as right.
    """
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
    return [CLASSES_NOT_USED(message)] if spare else []

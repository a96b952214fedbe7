"""The columns that serve in no role, of which mostly only a few rows are ever looked at."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError
from goldbench.core.inputs import Column, Unread
from goldbench.io.schema.meanings import meaning_of
from goldbench.io.table import Table


@dataclass(frozen=True)
class OtherColumns:
    """The input columns that serve in no role, aligned with the items and read only on request."""

    tables: Sequence[tuple[Table, Sequence[str], Ints | None]] = ()
    """Each table, the names that are free in it, and its row for each item if they differ."""
    selections: tuple[Ints, ...] = ()
    owners: Mapping[Table, str] = field(default_factory=dict)
    """The system of each table that holds the answers of just one."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Tables do not pickle, and nothing that is stored needs them."""
        return OtherColumns, ()

    def take(self, rows: Ints) -> "OtherColumns":
        return replace(self, selections=(*self.selections, rows))

    def unread(self) -> list[Unread]:
        return [
            Unread(name, partial(self._read, table, name, paired), self.owners.get(table))
            for table, names, paired in self.tables
            for name in names
        ]

    def columns(self, rows: Ints) -> Iterator[Column]:
        for one in self.unread():
            with suppress(InputError):
                yield one.read(rows)

    def _read(self, table: Table, name: str, paired: Ints | None, rows: Ints | None) -> Column:
        for selection in (*reversed(self.selections), paired):
            if selection is not None:
                rows = selection if rows is None else selection[rows]
        return table.column(name) if rows is None else table.sample(name, rows)


def dates_aside(table: Table) -> list[str]:
    """The names of a table's times that are not among its columns, such as a frame's date index."""
    return [name for name in table.aside if meaning_of(name) == "time"]


def unread_of(table: Table, names: Sequence[str]) -> list[Unread]:
    """These columns of a table that has a row for each item."""
    return OtherColumns([(table, names, None)]).unread()

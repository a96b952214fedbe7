"""A column whose cells are lists."""

from collections.abc import Sequence
from typing import NoReturn

import polars as pl

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, Place, keyword, quoted
from goldbench.core.inputs import Column, Kind
from goldbench.core.labels import Labels
from goldbench.core.origins import Origin
from goldbench.io.columns.cells import cell_text
from goldbench.io.columns.text_column import flattened, gathered


class ListColumn:
    """A column of lists of text. An empty list is an answer: only a null cell is missing."""

    kind: Kind = "list"

    def __init__(
        self, cells: pl.Series, name: str, origin: Origin, as_json: pl.Series | None = None
    ) -> None:
        self.cells = cells
        self.as_json = as_json
        """Each cell as JSON, where some hold records, whose form a list of text would lose."""
        self.name = name
        self.origin = origin

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: Ints) -> "ListColumn":
        as_json = None if self.as_json is None else gathered(self.as_json, rows)
        return ListColumn(gathered(self.cells, rows), self.name, self.origin.take(rows), as_json)

    def place(self, row: int) -> Place:
        return self.origin.place(self.name, row)

    def missing(self, *, numeric: bool = False) -> Bools | None:
        if numeric:
            self._refuse("number")
        return self.cells.is_null().to_numpy() if self.cells.has_nulls() else None

    def numbers(self) -> Floats:
        self._refuse("number")

    def labels(self) -> Labels:
        self._refuse("label")

    def keys(self) -> Labels:
        self._refuse("value")

    def texts(self) -> Sequence[str | None]:
        return [cell_text(cell) for cell in self.cells.to_list()]

    def lists(self, *, separators: str = "") -> tuple[Ints, Column]:
        return flattened(self.cells, self.name, self.origin)

    def series(self) -> pl.Series:
        return self.cells.alias(self.name)

    def _refuse(self, wanted: str) -> NoReturn:
        if not len(self):
            raise InputError(f"{self.name} holds lists, where one {wanted} to a row is needed.")
        row = self.cells.is_not_null().arg_max() or 0
        cell = cell_text(self.cells.slice(row, 1).to_list()[0])
        raise InputError(
            f"holds the list {quoted(cell)}, where one {wanted} is needed. Give one to a row, or "
            f"pass {keyword('task', 'multilabel')} if rows have several classes.",
            at=self.place(row),
        )

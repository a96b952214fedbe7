"""How the rows of one table repeat its items: in training runs, as samples, or both."""

from typing import Self

import numpy as np

from goldbench.core.arrays import Ints, occurrences
from goldbench.core.errors import InputError, counted, keyword, quoted, suggestion
from goldbench.core.inputs import Column, refuse, refuse_missing
from goldbench.core.objects import frozen
from goldbench.io.input_checks import differing
from goldbench.io.table import Table


class NoRepeatsError(InputError):
    """No table of predictions has the column that was named for `role`."""

    def __init__(self, role: str, name: str, table: Table) -> None:
        super().__init__(
            f"{table.label} has no column {quoted(name)}.{suggestion(name, table.names)} "
            f"{table.contents()}\nName a column of the predictions with {keyword(role)}."
        )
        self.role = role


@frozen()
class Repetition:
    item: Ints
    """Of each row, counted in the order in which items first occur."""
    first: Ints
    """Each item's first row."""
    columns: dict[str, Column]
    """`run` and `sample`, where the table has them."""

    @classmethod
    def of(cls, ids: Column | None, columns: dict[str, Column], rows: int) -> Self:
        for role, column in columns.items():
            refuse_missing(column, role)
        if ids is not None:
            refuse_missing(ids, "id")
        keys = _places(columns, rows) if ids is None else ids.keys().codes
        _, first, item = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(first)
        if ids is not None:
            _refuse_copies(ids, item, columns)
        return cls(np.argsort(order)[item], first[order], columns)

    def refuse_changes(self, column: Column, role: str) -> None:
        """What describes an item must be the same in all of its rows."""
        if len(self.first) < len(self.item):
            firsts, gaps = self.first[self.item], column.missing()
            changed = differing(column, column.take(firsts))
            refuse(
                column,
                changed if gaps is None else changed & ~(gaps & gaps[firsts]),
                "holds {}, unlike an earlier row of the same item",
                f"Give each item one {role}, or name the column of items with {keyword('id')}.",
            )


def _places(columns: dict[str, Column], rows: int) -> Ints:
    """With no ids, each run lists the items in one order."""
    if "sample" in columns:
        raise InputError(
            f"{keyword('sample')} needs to know which answers are to one item. Name the column "
            f"of items with {keyword('id')}."
        )
    if "run" not in columns:
        return np.arange(rows)
    runs = columns["run"].keys()
    sizes = np.bincount(runs.codes)
    if sizes.min() < sizes.max():
        least, most = (quoted(runs.names[at]) for at in (sizes.argmin(), sizes.argmax()))
        raise InputError(
            f"Run {least} has {counted(int(sizes.min()), 'row')} and run {most} has "
            f"{sizes.max():,}. Give every run the same items, or name their column with "
            f"{keyword('id')}."
        )
    return occurrences(runs.codes)


def _refuse_copies(ids: Column, item: Ints, columns: dict[str, Column]) -> None:
    keys = item.astype(np.int64)
    for labels in (column.keys() for column in columns.values()):
        keys = np.unique(keys * len(labels.names) + labels.codes, return_inverse=True)[1]
    remedy = "Keep one row for each"
    if absent := [role for role in ("sample", "run") if role not in columns]:
        remedy += f", or name the column that tells them apart with {keyword(absent[0])}"
    within = f" with the same {' and '.join(columns)}" if columns else ""
    refuse(ids, occurrences(keys) > 0, f"repeats the id {{}}{within}", f"{remedy}.")

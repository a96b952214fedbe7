"""How the rows of one table repeat its items: in training runs, as samples, or both."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from goldbench.core.arrays import Ints, occurrences
from goldbench.core.errors import InputError, counted, keyword, quoted
from goldbench.core.inputs import Column, refuse, refuse_missing
from goldbench.io.align.agreement import differing
from goldbench.io.align.join import Alignment
from goldbench.io.columns.ids import first_rows


@dataclass(frozen=True)
class Repetition:
    """Rows that are several answers to each of a table's own items."""

    item: Ints
    """Of each row, counted in the order in which items first occur."""
    first: Ints
    """Each item's first row."""
    columns: dict[str, Column]
    """`run` and `sample`, where the table has them."""

    @classmethod
    def of(cls, ids: Column | None, columns: dict[str, Column]) -> Self:
        for role, column in columns.items():
            refuse_missing(column, role)
        if ids is None:
            firsts = first_rows(_places(columns))
        else:
            refuse_missing(ids, "id", "Give every row an id, so that it can be matched.")
            _refuse_copies(ids, firsts := first_rows(ids), columns)
        first, item = np.unique(firsts, return_inverse=True)
        return cls(item, first, columns)

    def spread(self, of_firsts: Alignment) -> Alignment:
        """From the alignment of each item's first row, that of all the rows."""
        rows, item = of_firsts.rows, of_firsts.item
        return Alignment(
            self.first if rows is None else np.where(rows < 0, -1, self.first[rows]),
            self.item if item is None else item[self.item],
            of_firsts.by_id,
        )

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


def _places(columns: dict[str, Column]) -> Ints:
    """With no ids, each run lists the items in one order."""
    if "sample" in columns:
        raise InputError(
            f"{keyword('sample')} needs to know which answers are to one item. Name the column "
            f"of items with {keyword('id')}."
        )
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
    copies = first_rows(item, *columns.values()) != np.arange(len(item))
    remedy = "Keep one row for each"
    if absent := [role for role in ("sample", "run") if role not in columns]:
        remedy += f", or name the column that tells them apart with {keyword(absent[0])}"
    refuse(ids, copies, f"repeats the id {{}} with the same {' and '.join(columns)}", f"{remedy}.")

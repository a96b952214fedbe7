"""The gold of a retrieval task: a grade for some documents of each query."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.inputs import Children, Column, cell, refuse_missing
from goldbench.io.align.nesting import ids_of
from goldbench.tasks.retrieval.pairs import PairIndex

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, kw_only=True, eq=False)
class Judgments:
    """Relevance judgments (qrels), by query and from the best grade down: the ideal ranking."""

    names: "pl.Series"
    """The judged queries. `query` holds positions in it."""
    query: Ints
    document: "pl.Series"
    grade: Floats
    level: int

    def sums(self, values: Floats | None, query: Ints) -> Floats:
        """The total of the values of each query, or without values their number."""
        return np.bincount(query, values, len(self.names)).astype(np.float64, copy=False)

    @cached_property
    def relevant(self) -> Floats:
        return self.sums(None, self.query[self.grade >= self.level])

    @cached_property
    def irrelevant(self) -> Floats:
        """As in trec_eval, a negative grade marks a document that was pooled but not judged."""
        return self.sums(None, self.query[(self.grade >= 0) & (self.grade < self.level)])

    @cached_property
    def ideal_rank(self) -> Ints:
        return counted_within(self.query)


def counted_within(query: Ints) -> Ints:
    """1, 2, 3 ... for the entries of each query, which must be in ascending order."""
    sizes = np.bincount(query)
    return np.arange(1, len(query) + 1) - (np.cumsum(sizes) - sizes)[query]


def read_judgments(ids: Column, gold: Children, level: int | None) -> Judgments:
    """Checks and sorts relevance judgments. Repeats are dropped, and conflicting grades raise."""
    grades = gold.columns["truth"]
    refuse_missing(grades, "grade", numeric=True)
    query, grade = gold.item.astype(np.int32), grades.numbers()
    document = ids_of(gold.columns["document"], "document")
    repeats, first = PairIndex(query, document).repeats()
    # A judgment may be given twice, but not with two grades.
    if len(conflicts := np.flatnonzero(grade[repeats] != grade[first])):
        row, earlier = int(repeats[conflicts[0]]), first[conflicts[0]]
        raise InputError(
            f"gives document {quoted(document[row])} the grade {grade[row]:g} for query "
            f"{cell(ids, query[row])}, and an earlier row gives it {grade[earlier]:g} "
            f"({counted(len(conflicts), 'such conflict')}).\nKeep one judgment for each query and "
            "document.",
            at=grades.place(row),
        )
    order = np.lexsort((-grade, query))
    order = order[~np.isin(order, repeats)] if len(repeats) else order
    return Judgments(
        names=ids_of(ids, "query"),
        query=query[order],
        document=document.gather(order),
        grade=grade[order],
        level=int(level or 1),
    )

"""What a system produced, beside every answer that the gold accepts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.rows import Rows
from goldbench.tasks.text.cells import Cells
from goldbench.tasks.text.generation.corpus import Corpus
from goldbench.tasks.text.memo import Memo

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class Answers(Memo):
    """One system's text answers, beside every answer that the gold accepts for each item."""

    gold: Cells
    given: Cells

    def __len__(self) -> int:
        return len(self.gold.texts)

    @cached_property
    def pairs(self) -> "pl.DataFrame":
        """`item`, `expected` and `produced`, once for each acceptable answer.

        An empty list stands for "no answer", and is compared as empty text. A list that was
        produced is one answer, and may match the gold's list as a whole.
        """
        import polars as pl

        def whole(rows: Bools, texts: "pl.Series") -> "pl.DataFrame":
            items = pl.Series("item", np.flatnonzero(rows), dtype=pl.Int64)
            return pl.DataFrame([items, texts.gather(items)])

        gold, given = self.gold, self.given
        expected, produced = (
            side.texts.clone().scatter(np.flatnonzero(side.is_empty_list), "")
            for side in (gold, given)
        )
        as_a_whole = gold.is_empty_list | (gold.is_list & given.is_list)
        accepted = pl.concat([gold.entries, whole(as_a_whole, expected)]).rename(
            {"text": "expected"}
        )
        return accepted.with_columns(produced=produced.gather(accepted["item"])).drop_nulls()

    def best(self, values: Any, items: "pl.Series | None" = None) -> Floats:
        """For each item, the highest of the values of its pairs. A missing answer has 0."""
        best = np.zeros(len(self))
        owners = self.pairs["item"] if items is None else items
        np.maximum.at(best, owners.to_numpy(), np.asarray(values, dtype=np.float64))
        return best


@dataclass(frozen=True, kw_only=True, eq=False)
class Items(Rows):
    """Some of a system's answers."""

    positions: Ints
    answers: Answers
    match: Callable[["Items"], Floats]
    corpus: Corpus
    system: int
    """Its place among the corpus's outputs."""
    tries: Floats | None = None
    passes: Floats | None = None
    """With `tries`, the samples of each row's item, if pass@K is asked for."""

    def counts(self, count: Callable[..., Floats], *settings: Any) -> Floats:
        return np.asarray(self.corpus.counts(count, *settings)[self.system][self.positions])

    def attempts(self) -> tuple[Floats, Floats]:
        assert self.tries is not None and self.passes is not None
        return self.tries, self.passes

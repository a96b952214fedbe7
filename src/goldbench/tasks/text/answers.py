"""What a system produced, beside every answer that the gold accepts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.inputs import Column
from goldbench.core.rows import Rows

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")

_JSON_TEXT = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'


@dataclass(frozen=True, eq=False)
class Cells:
    """A column of answers, read both as text and as lists."""

    column: Column

    @cached_property
    def texts(self) -> "pl.Series":
        import polars as pl

        return pl.Series("text", self.column.texts(), dtype=pl.String)

    @cached_property
    def entries(self) -> "pl.DataFrame":
        """The `item` and `text` of each entry of a list, and of each cell that is no list."""
        import polars as pl

        rows, values = self.column.lists()
        schema = {"item": pl.Int64, "text": pl.String}
        entries = pl.DataFrame({"item": rows, "text": values.texts()}, schema=schema)
        text = pl.col("text")
        squad = text.str.starts_with("{") & text.str.contains('"answer_start":', literal=True)
        if not entries.select(squad.any()).item():
            return entries
        # SQuAD's answers are {"text": [...], "answer_start": [...]}, or a list of such objects.
        inner = text.str.extract(rf'"text":\s*(\[(?:\s*{_JSON_TEXT},?)*\s*\]|{_JSON_TEXT})')
        listed = pl.when(squad).then(inner.str.replace(r'(?s)^(".*)$', "[${1}]"))
        answers = pl.coalesce(listed.str.json_decode(pl.List(pl.String)), pl.concat_list(text))
        flat = entries.select("item", text=answers).explode("text", empty_as_null=False)
        return flat.with_columns(text.str.strip_chars())

    @cached_property
    def is_list(self) -> Bools:
        own = self.entries["text"] == self.texts.gather(self.entries["item"])
        is_list: Bools = self.texts.is_not_null().to_numpy(writable=True)
        is_list[self.entries["item"].filter(own).to_numpy()] = False
        return is_list

    @cached_property
    def is_empty_list(self) -> Bools:
        sizes = np.bincount(self.entries["item"].to_numpy(), minlength=len(self.texts))
        return np.asarray(self.is_list & (sizes == 0))


@dataclass(frozen=True, eq=False)
class Answers:
    gold: Cells
    given: Cells
    _known: dict[Any, Any] = field(default_factory=dict)
    _lock: Any = field(default_factory=RLock)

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

    def once(self, work: Callable[..., T], *parameter: float | None) -> T:
        """`work(self)`, computed once however many metrics, chunks, slices and tests ask."""
        with self._lock:
            if (work, parameter) not in self._known:
                self._known[work, parameter] = work(self, *parameter)
            result: T = self._known[work, parameter]
        return result


@dataclass(frozen=True, kw_only=True, eq=False)
class Items(Rows):
    """Some of a system's answers."""

    positions: Ints
    answers: Answers
    match: Callable[["Items"], Floats]

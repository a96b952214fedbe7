"""A column of answers, read both as text and as lists."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from goldbench.core.arrays import Bools
from goldbench.core.inputs import Column

if TYPE_CHECKING:
    import polars as pl

_JSON_TEXT = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'


@dataclass(frozen=True, eq=False)
class Cells:
    """A column of answers, read both as text and as lists, including SQuAD's answer objects."""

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
    def is_record(self) -> Bools:
        """The cells that open as a JSON object or a list of them, other than SQuAD's."""
        from goldbench.io.columns.records import RECORD_OPENING, SQUAD_KEY

        contains = self.texts.str.contains
        return (contains(RECORD_OPENING) & ~contains(SQUAD_KEY)).fill_null(False).to_numpy()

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

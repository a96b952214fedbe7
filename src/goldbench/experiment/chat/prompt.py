"""What a chat model is asked: templates filled from an item's cells, or its conversation."""

import ast
import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl

from goldbench.core.errors import InputError, listed, quoted, suggestion
from goldbench.experiment.chat.template import Template

Message = dict[str, Any]


@dataclass(frozen=True)
class Prompt:
    """The messages of a request: any `system`, then the conversation so far or a `user` one."""

    system: Template | None
    user: Template | None
    conversation: str | None = None
    """The column that holds it."""

    @property
    def templates(self) -> list[Template]:
        return [one for one in (self.system, self.user) if one is not None]

    @property
    def fields(self) -> set[str]:
        """The columns that it reads."""
        own = {name for template in self.templates for name in template.fields}
        return own if self.conversation is None else {*own, self.conversation}

    def check(self, columns: Collection[str]) -> None:
        """Refuses a prompt that reads any other column."""
        for template in self.templates:
            template.check(columns)
        if self.conversation is not None and self.conversation not in columns:
            raise InputError(
                f"messages is {quoted(self.conversation)}, which is no column that it may see."
                f"{suggestion(self.conversation, columns)} Choose among "
                f"{listed(list(columns), 12)}."
            )

    def messages(self, cells: pl.DataFrame) -> list[list[Message]]:
        """For each row."""

        def turns(role: str, template: Template | None) -> list[list[Message]]:
            if template is None:
                return [[] for _ in range(len(cells))]
            return [[{"role": role, "content": text}] for text in template.filled(cells)]

        said = turns("user", self.user) if self.conversation is None else self._said(cells)
        return [a + b for a, b in zip(turns("system", self.system), said, strict=True)]

    def _said(self, cells: pl.DataFrame) -> list[list[Message]]:
        column = cells[str(self.conversation)]
        found = list(map(conversation_in, column))
        if None in found:
            row = found.index(None)
            raise InputError(
                f"row {row + 1:,} of the column {quoted(column.name)} holds {quoted(column[row])}, "
                'which is no conversation. Give a list such as [{"role": "user", "content": "Hi"}].'
            )
        return [one for one in found if one is not None]


def conversation_in(cell: str | None) -> list[Message] | None:
    """The messages in a cell, as JSON or as Python prints them. None if it holds anything else."""
    for parse in (json.loads, ast.literal_eval) if cell and cell.lstrip()[:1] == "[" else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            turns = parse(str(cell))
            if turns and all(isinstance(turn, dict) and "role" in turn for turn in turns):
                return list(map(_without_nulls, turns))
    return None


def _without_nulls(value: Any) -> Any:
    """A columnar file gives every message the keys of all, and servers refuse those."""
    if isinstance(value, dict):
        return {key: _without_nulls(own) for key, own in value.items() if own is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value

"""A prompt with `{column}` fields. What a field is filled with is never looked into."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import polars as pl

from goldbench.core.errors import InputError, listed, quoted, suggestion

_TOKEN = re.compile(r"(\{\{|\}\}|\{[^{}]*\}|[{}])")


@dataclass(frozen=True)
class Template:
    """A prompt template, parsed into literal text and `{column}` fields."""

    key: str
    """What a message calls it."""
    text: str
    pieces: tuple[tuple[str, bool], ...]
    """Each with whether it is a field."""

    @classmethod
    def of(cls, text: str, key: str) -> Self:
        pieces = []
        for at, piece in enumerate(_TOKEN.split(text)):
            if at % 2 and len(piece) == 1:
                raise InputError(f"{key} has a lone {piece}. Write {piece * 2} for a brace.")
            is_field = at % 2 == 1 and piece not in ("{{", "}}")
            pieces.append((piece[1:-1] if is_field else piece[: 1 if at % 2 else None], is_field))
        return cls(key, text, tuple(pieces))

    @property
    def fields(self) -> list[str]:
        return [piece for piece, is_field in self.pieces if is_field]

    def check(self, columns: Collection[str]) -> None:
        for name in (name for name in self.fields if name not in columns):
            raise InputError(
                f"{self.key} has {quoted('{' + name + '}')}, which is no column that it may see."
                f"{suggestion(name, columns)} Choose among {listed(list(columns), 12)}, or write "
                "{{ and }} for braces."
            )

    def filled(self, cells: pl.DataFrame) -> list[str]:
        parts = [
            pl.lit(cells[piece]).fill_null("") if is_field else pl.lit(piece, pl.String)
            for piece, is_field in self.pieces
        ]
        return cells.with_columns(pl.concat_str(parts).alias("\0"))["\0"].to_list()

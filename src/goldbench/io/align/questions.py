"""Text that describes an item, such as its question. One id must have the same in every table."""

import re
from collections.abc import Collection
from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np

from goldbench.core.arrays import Bools
from goldbench.core.errors import InputError, keyword
from goldbench.core.inputs import Column
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.hashing import Hashes, hash_texts
from goldbench.io.columns.ids import id_texts
from goldbench.io.names import folded
from goldbench.io.table import Table

if TYPE_CHECKING:
    import polars as pl

_NAMES = (
    "question|instruction|problem|problem_statement|premise|sentence|source_sentence|src",
    "input|query|user_input|user_message|utterance|description",
    "prompt|user_prompt",
)
"""The surest first. A prompt comes last, since it often holds a system's own template too."""
_BESIDE_A_GOLD = "text|review|tweet|title"
"""Where the items are graded, these may be the reply."""
_SHORTEST_BODY = 12
_HALF = np.uint64(32)


def is_question(name: str, usual: str = "|".join(_NAMES)) -> bool:
    """Whether a column's name is one of the usual ones for a question."""
    return bool(re.fullmatch(rf"(.*\.)?({usual})s?(_text)?", folded(name)))


def find_question(table: Table, reserved: Collection[str], *, may_be_reply: bool) -> Column | None:
    """The column of text with the surest such name. It may be nested, as `doc.question` is."""
    taken = set(map(folded, reserved))
    names = {folded(name): name for name in table.names if folded(name) not in taken}
    for usual in _NAMES if may_be_reply else (*_NAMES, _BESIDE_A_GOLD):
        for name in (names[key] for key in names if is_question(key, usual)):
            first = table.first_cell(name) or "a"
            if re.search(r"[^\d.,+-]", first) and table.column(name).kind in ("text", "list"):
                return table.column(name)
    return None


def other_questions(ours: Column, theirs: Column) -> Bools:
    """The rows whose texts differ. Either column may be one of `digests`.

    Case, spaces and punctuation do not count, nor a template around every text, nor a cut end.
    """
    first, second = _packed(ours), _packed(theirs)
    apart = first ^ second
    unlike: Bools = (apart >> _HALF > 0) & (apart << _HALF > 0) & (first > 0) & (second > 0)
    if unlike.any() and not (_is_digest(ours) or _is_digest(theirs)):
        rows = np.flatnonzero(unlike)
        left, right = (_letters(column.take(rows)) for column in (ours, theirs))
        within = _holds(left, right) | _holds(right, left)
        long = (left.str.len_chars() >= _SHORTEST_BODY) & (right.str.len_chars() >= _SHORTEST_BODY)
        unlike[rows] = ~(within & long).to_numpy()
    return unlike


def questions_differ(conflict: str) -> InputError:
    """The stop for ids that name other items in one table than in another."""
    return InputError(
        f"{conflict}\nThe same ids name other items, so they cannot be paired. Run the systems on "
        f"one version of the data. If only the wording differs, pass {keyword('question', False)}."
    )


def digests(column: Column) -> Column:
    """What a record keeps of the texts: enough to compare them, and nothing to read."""
    return column if _is_digest(column) else as_column(_packed(column), column.name, column.origin)


def whole_digests(column: Column) -> Hashes:
    """Of each text as it stands, whatever rows are around it."""
    return _packed(column) >> _HALF


def _is_digest(column: Column) -> bool:
    return getattr(getattr(column, "values", None), "dtype", None) == np.uint64


def _packed(column: Column) -> Hashes:
    """32 bits of the whole text, then 32 of what is left without its template. 0 for a gap."""
    if _is_digest(column):
        return np.asarray(column.series().fill_null(0).to_numpy())
    texts = _letters(column)
    whole = hash_texts(texts)
    body = whole if (own := _without_template(texts)) is texts else hash_texts(own)
    packed = (whole >> _HALF << _HALF) | (body >> _HALF)
    return np.where(texts.is_null().to_numpy(), np.uint64(0), packed)


def _holds(texts: "pl.Series", parts: "pl.Series") -> "pl.Series":
    import polars as pl

    return pl.select(pl.lit(texts).str.contains(pl.lit(parts), literal=True)).to_series()


def _letters(column: Column) -> "pl.Series":
    return id_texts(column).str.to_lowercase().str.replace_all(r"[\s\p{P}]+", "")


def _without_template(texts: "pl.Series") -> "pl.Series":
    """Without what all start and end with, unless that is most of what they say."""

    def shared(cells: "pl.Series") -> int:
        pairs = zip(str(cells.min()), str(cells.max()), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

    start, end = shared(texts), shared(texts.str.reverse())
    body = texts.str.slice(start)
    body = body.str.head(-end) if end else body
    long = (body.str.len_chars() >= _SHORTEST_BODY).sum() > len(body) / 2
    return body if long and (start or end) else texts

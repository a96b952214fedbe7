"""Opens arrays, lists and files of any tags, for the reader that spans have too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, Place, keyword
from goldbench.core.inputs import Column, Inputs
from goldbench.core.origins import Origin
from goldbench.io.columns.convert import as_array, as_column, library_of
from goldbench.io.formats.glance import header, opening
from goldbench.io.formats.text import is_path
from goldbench.io.names import folded
from goldbench.io.nested_reading import Given, Sides
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.annotations.names import MARKUP, PREDICTION, SENTENCE, TRUTH
from goldbench.tasks.annotations.sources import names_in
from goldbench.tasks.annotations.tables import lazy_table, table_of
from goldbench.tasks.spans.formats.conll import read_conll
from goldbench.tasks.spans.formats.roles import CONLL_ENDINGS, Opened, read_tags
from goldbench.tasks.spans.formats.sniffing import is_conll, is_conllu
from goldbench.tasks.tokens.arrays import ARGMAX, is_npy, read_npy

_FRAMES = ("pandas", "polars", "pyarrow")
_COLUMNS = (*TRUTH, *PREDICTION, *MARKUP, *SENTENCE, "id")
"""A dict with none of these keys has the tags of each id."""


def read_tagging(sides: Sides) -> Inputs:
    """A row for each token."""
    return read_tags(sides, "tagging")


def opened(given: Given, sources: Sources) -> Table | Opened:
    """A plain table, unless it is a CoNLL file, an array or a bare list."""
    source, name = given.source, given.name
    if is_npy(source):
        return _array(read_npy(source), str(source))
    if is_path(source) and _is_conll(source):
        alone = sources.gold is None and sources.prediction is None
        if alone and is_conllu(opening(source, pipes=True)):
            raise InputError(
                f"{source} is CoNLL-U, which has one set of tags. Pass {keyword('gold')}."
            )
        return Opened(*read_conll(source, sources.encoding, any_tags=True))
    if isinstance(source, Mapping) and names_in(source).isdisjoint(
        [*_COLUMNS, *map(folded, sources.named)]
    ):
        source = {"id": list(source), "tags": list(source.values())}
    if is_path(source) or names_in(source):
        return table_of(Given(name, source), sources)
    if library_of(source) in _FRAMES:
        source = source.to_pylist() if hasattr(source, "to_pylist") else source.to_numpy()
    if hasattr(source, "__array__"):
        return _array(source if np.ma.isMaskedArray(source) else as_array(source, name), name)
    return _lists(source, name)


def _is_conll(path: Any) -> bool:
    """Whatever the tags, blank lines part the sentences."""
    text = opening(path, pipes=True).strip()
    if str(path).endswith(CONLL_ENDINGS) or is_conll(text):
        return True
    is_table = text.startswith(("{", "[")) or str(path).endswith((".csv", ".parquet", ".xlsx"))
    parted = "" in map(str.strip, text.splitlines())
    return parted and not is_table and header(text).isdisjoint(SENTENCE)


def _array(array: Any, name: str) -> Opened:
    if array.ndim == 1:
        return _lists(array, name)
    if array.ndim != 2:
        raise _shape_error(name, array.shape)
    return _sentences(array.ravel(), np.full(len(array), array.shape[1]), name)


def _lists(rows: Any, name: str) -> Opened:
    if not isinstance(rows, Sequence | np.ndarray):
        rows = list(rows) if hasattr(rows, "__iter__") else as_column(rows, name)
    kinds = set(map(type, rows))
    if kinds and kinds <= {list, tuple}:
        tags: Any = list(chain.from_iterable(rows))
    elif kinds and all(hasattr(kind, "__array__") and hasattr(kind, "__len__") for kind in kinds):
        if kinds == {np.str_}:
            return Opened.lone(as_column(rows, name), name)
        rows = [as_array(row, name) for row in rows]
        for shape in {row.shape for row in rows if row.ndim != 1}:
            raise _shape_error(name, (len(rows), *shape))
        tags = np.concatenate([row for row in rows if len(row)] or [[]])
    else:
        return Opened.lone(as_column(rows, name), name)
    return _sentences(tags, np.fromiter(map(len, rows), np.intp, len(rows)), name)


def _sentences(tags: Any, lengths: Ints, name: str) -> Opened:
    rows = np.repeat(np.arange(len(lengths)), lengths)
    column: Column = as_column(tags, name, _InSentence(sentence=rows))
    if column.kind == "list":
        raise InputError(f"holds a list where one tag is needed. {ARGMAX}", at=column.place(0))
    return Opened(lazy_table(name, len(lengths), {}), lists=(rows, column))


def _shape_error(name: str, shape: tuple[int, ...]) -> InputError:
    return InputError(
        f"{name} has the shape {shape}. Give a row of tags for each sentence. {ARGMAX}"
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class _InSentence(Origin):
    """Names a token by its sentence, counted from 1 as their ids are."""

    sentence: Ints

    def place(self, name: str | None, row: int) -> Place:
        token = super().place(name, row).line
        return Place(
            None, None if token is None else int(self.sentence[token]) + 1, name, "sentence"
        )

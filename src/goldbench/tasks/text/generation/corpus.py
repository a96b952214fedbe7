"""The references and every system's outputs, as they were written."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import Column, refuse
from goldbench.core.parallel import in_threads
from goldbench.tasks.text.cells import Cells
from goldbench.tasks.text.memo import Memo

if TYPE_CHECKING:
    import polars as pl

_BLOCK_BYTES = 1 << 19
"""Keeps the sorts in cache, and memory flat."""


@dataclass(frozen=True)
class Block:
    """A batch of a corpus's items, with their references and outputs.

    Some items. Arrays about it run over the systems, and then its items or its references.
    """

    texts: "pl.Series"
    """The references, and then the outputs of one system after another."""
    item: Ints
    """Of each reference, ascending from 0. Every item has one or more."""
    tokenize: str | None

    @property
    def size(self) -> int:
        return int(self.item[-1]) + 1

    def sides(self, of_texts: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Values for each text, as those of the references, and of the output beside each."""
        references, outputs = np.split(of_texts, [len(self.item)])
        outputs = outputs.reshape(-1, self.size, *outputs.shape[1:])[:, self.item]
        return np.broadcast_to(references, outputs.shape), outputs

    def best(self, values: NDArray[Any], merit: NDArray[Any]) -> NDArray[Any]:
        """Of values for each reference, those of each item's first one of the highest merit."""
        if len(self.item) == self.size:
            return values
        starts = np.searchsorted(self.item, np.arange(self.size))
        top = np.maximum.reduceat(merit, starts, axis=1)[:, self.item]
        candidates = np.where(merit == top, np.arange(len(self.item)), len(self.item))
        chosen = np.minimum.reduceat(candidates, starts, axis=1)
        return values[np.arange(len(values))[:, None], chosen]


@dataclass(frozen=True, eq=False)
class Corpus(Memo):
    """The references and every system's generated texts, with their statistics computed once."""

    gold: Cells
    answers: Sequence[Column]
    tokenize: str | None

    @cached_property
    def lists(self) -> "pl.Series":
        """Each item's references. None at all is one that is empty."""
        import polars as pl

        from goldbench.io.columns.verbatim import typed_lists

        lists = typed_lists(self.gold.column)
        if lists.list.first().str.contains(r'^\{.*"answer_start":').any():
            entries = self.gold.entries.group_by("item").agg("text")
            items = pl.int_range(len(lists), eager=True).to_frame("item")
            lists = items.join(entries, on="item", how="left", maintain_order="left")["text"]
        empty = pl.Series([[""]]).new_from_index(0, len(lists))
        return lists.zip_with(lists.list.len().fill_null(0) > 0, empty)

    @cached_property
    def references(self) -> "pl.Series":
        return self.lists.explode(empty_as_null=False)

    @cached_property
    def starts(self) -> Ints:
        """Where each item's references start, and where the last end."""
        return np.append(0, self.lists.list.len().to_numpy().cumsum(dtype=np.int64))

    @cached_property
    def item(self) -> Ints:
        """Of each reference."""
        return np.repeat(np.arange(len(self.lists)), np.diff(self.starts))

    @cached_property
    def outputs(self) -> list["pl.Series"]:
        """By system. A missing answer that counts as wrong is an empty one."""
        return [_output(column).fill_null("") for column in self.answers]

    def counts(self, count: Callable[..., Floats], *settings: Any) -> Floats:
        """`count(block, *settings)` of all the items, made once for all the systems."""
        return self.once(_counted, count, *settings)

    def block(self, start: int, stop: int) -> Block:
        import polars as pl

        first, last = int(self.starts[start]), int(self.starts[stop])
        texts = [self.references[first:last], *(own[start:stop] for own in self.outputs)]
        return Block(pl.concat(texts), self.item[first:last] - start, self.tokenize)

    def spans(self) -> Iterator[tuple[int, int]]:
        def sizes(texts: "pl.Series") -> Ints:
            return texts.str.len_bytes().to_numpy().astype(np.int64) + 1

        size = np.add.reduceat(sizes(self.references), self.starts[:-1])
        size += sum(map(sizes, self.outputs))
        cuts = np.flatnonzero(np.diff(size.cumsum() // _BLOCK_BYTES)) + 1
        return zip([0, *cuts.tolist()], [*cuts.tolist(), len(size)], strict=True)


def _counted(corpus: Corpus, count: Callable[..., Floats], *settings: Any) -> Floats:
    blocks = [corpus.block(*span) for span in corpus.spans()]
    parts = in_threads(lambda block: count(block, *settings), blocks)
    return np.concatenate(list(parts), axis=1, dtype=np.float64)


def _output(column: Column) -> "pl.Series":
    from goldbench.io.columns.verbatim import typed

    texts = typed(column)
    if not texts.dtype.is_nested():
        return texts
    several = (texts.list.len() > 1).fill_null(False).to_numpy()
    remedy = "Give one text for each item, with its tokens joined by spaces."
    refuse(column, several, "holds the list {}", remedy)
    return texts.list.first()

"""Word and character error rates, as jiwer computes them by default."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.result import Note
from goldbench.inference.assumptions import heavy_tails
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.inference.resampling.samples import TallySample
from goldbench.tasks.text.generation import alignment
from goldbench.tasks.text.generation.corpus import Block
from goldbench.tasks.text.generation.tokenizers import (
    SPACE,
    Tokens,
    between_blanks,
    characters,
    stripped,
)

if TYPE_CHECKING:
    import polars as pl

Splitter = Callable[["pl.Series"], Tokens]

_RUNAWAY = 3
"""An item with more errors than this many average items have tokens."""


def by_word(texts: "pl.Series") -> Tokens:
    """Splits texts into words for WER. As in jiwer, a lone tab or no-break space parts no words."""
    return between_blanks(stripped(texts).str.replace_all(f"{SPACE}{{2,}}", " "))


def by_character(texts: "pl.Series") -> Tokens:
    """Splits texts into characters for CER, without the white space at either end."""
    return characters(stripped(texts))


def counts(block: Block, split: Splitter) -> Floats:
    """The errors, the reference's length, and which reference that is among its item's.

    Of several that are not empty, the one with the fewest errors counts, and of those the longest.
    """
    from rapidfuzz.distance import Levenshtein

    tokens = split(block.texts)
    errors = alignment.compared(block, tokens, Levenshtein.distance)
    lengths = block.sides(tokens.lengths)[0]
    place = np.arange(len(block.item)) - np.searchsorted(block.item, block.item)
    found = np.stack(np.broadcast_arrays(errors, lengths, place), axis=-1)
    return block.best(found, np.where(lengths > 0, lengths - errors * (lengths.max() + 1), -np.inf))


def score(sums: Floats) -> Floats:
    """The word or character error rate from summed counts: edits over the reference's length."""
    return ratio(sums[..., 0], sums[..., 1])


def counts_normalised(block: Block, split: Splitter) -> Floats:
    """The edit counts of `counts`, on texts in lower case and without punctuation."""
    bare = block.texts.str.to_lowercase().str.replace_all(r"\p{P}+", "")
    return counts(replace(block, texts=bare.str.replace_all(" {2,}", " ")), split)


def operations(block: Block, split: Splitter) -> Floats:
    """The substitutions, deletions and insertions, and the reference's length."""
    errors, expected, place = np.moveaxis(counts(block, split), -1, 0)
    tokens, references = split(block.texts), len(block.item)
    strings = alignment.as_strings(tokens)
    chosen = strings[np.searchsorted(block.item, np.arange(block.size)) + place]
    substituted = alignment.substitutions(chosen, strings[references:])
    surplus = tokens.lengths[references:].reshape(expected.shape) - expected
    deleted = (errors - substituted - surplus) / 2
    return np.stack([substituted, deleted, deleted + surplus, expected], axis=-1)


@dataclass(frozen=True, kw_only=True)
class ErrorRateInterval(BootstrapT):
    """The bootstrap-t interval of a word or character error rate.

    Few items with errors are no heavy tail, since the interval allows for an unseen one.

    Items that run away, as when a recogniser repeats itself, are.
    """

    unseen_loss: Callable[[float], float] | None = lambda rate: rate + 0.5

    def tail_note(self, sample: TallySample) -> Note | None:
        if sample.influence.max() * sample.units.size < _RUNAWAY:
            return None
        return heavy_tails(sample, sample.of, squared=False)

"""chrF (Popović 2015) and chrF++ (Popović 2017), as sacreBLEU computes them by default."""

from typing import TYPE_CHECKING

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.tasks.text.generation import ngrams
from goldbench.tasks.text.generation.corpus import Block
from goldbench.tasks.text.generation.tokenizers import (
    Tokens,
    between_blanks,
    characters,
    with_blanks,
    without_spaces,
)

if TYPE_CHECKING:
    import polars as pl

_CHARACTER_ORDERS = 6
_BETA = 2


def counts(block: Block, word_orders: int) -> Floats:
    """For each order: the n-grams of the output, of its best reference, and of both."""
    found = _of(block, characters(without_spaces(block.texts)), _CHARACTER_ORDERS)
    if word_orders:
        found = np.concatenate([found, _of(block, _words(block.texts), word_orders)], axis=-1)
    return block.best(found, score(found))


def _of(block: Block, tokens: Tokens, orders: int) -> Floats:
    expected, produced = block.sides(ngrams.totals(tokens, orders))
    # An order for which the reference is too short is not held against the output.
    each = [produced * (expected > 0), expected, ngrams.shared(block, tokens, orders)]
    return np.stack(each, axis=-1).reshape(*expected.shape[:2], -1)


def _words(texts: "pl.Series") -> Tokens:
    """Splits words for chrF++: a word loses a mark at its end or, failing that, at its start."""
    padded = " " + with_blanks(texts).str.replace_all(" ", "  ", literal=True) + " "
    at_start = r" ([[:punct:]])([^ ]*[^ [:punct:]]) "
    parted = padded.str.replace_all(at_start, " ${1} ${2} ")
    return between_blanks(parted.str.replace_all("[[:punct:]] ", " ${0}"))


def score(sums: Floats) -> Floats:
    """chrF, from 0 to 100: the F-score (beta 2) of mean n-gram precision and recall."""
    produced, expected, both = sums[..., 0::3], sums[..., 1::3], sums[..., 2::3]
    present = (produced > 0) & (expected > 0)

    def mean_share(total: Floats) -> Floats:
        # Added in order, since the last bit decides between references that tie.
        shares = np.where(present, ratio(both, total), 0).cumsum(axis=-1)[..., -1]
        return ratio(shares, present.sum(axis=-1))

    precision, recall = mean_share(produced), mean_share(expected)
    f = ratio((1 + _BETA**2) * precision * recall, _BETA**2 * precision + recall)
    return 100 * np.nan_to_num(f)

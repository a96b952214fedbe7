"""BLEU (Papineni et al. 2002), as sacreBLEU computes it by default."""

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.tasks.text.generation import ngrams
from goldbench.tasks.text.generation.corpus import Block
from goldbench.tasks.text.generation.tokenizers import DEFAULT, tokenized, words

ORDERS = 4


def counts(block: Block) -> Floats:
    """The output's n-grams of each order, those that match, and the closest reference's length."""
    tokens = words(tokenized(block.texts, block.tokenize or DEFAULT))
    expected, produced = block.sides(tokens.lengths)
    # Of two references that are as close, the shorter counts.
    closest = block.best(expected, -2 * np.abs(expected - produced) - (expected > produced))
    totals = ngrams.totals(tokens, ORDERS)[len(block.item) :].reshape(-1, block.size, ORDERS)
    return np.concatenate([totals, ngrams.clipped(block, tokens, ORDERS), closest[..., None]], -1)


def parts(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """Splits BLEU's statistics into n-gram totals, n-gram matches and the reference length."""
    return sums[..., :ORDERS], sums[..., ORDERS:-1], sums[..., -1]


def brevity_penalty(sums: Floats) -> Floats:
    """BLEU's penalty for short output: exp(1 - reference length / output length), at most 1."""
    totals, _, expected = parts(sums)
    return np.nan_to_num(np.exp(np.minimum(1 - ratio(expected, totals[..., 0]), 0)))


def score(sums: Floats, *, effective_order: bool = False) -> Floats:
    """BLEU, from 0 to 100, from summed n-gram statistics.

    With `effective_order`, as for one sentence, an order that the output lacks is left out.
    """
    totals, matches, _ = parts(sums)
    present, unmatched = totals > 0, matches <= 0
    # Chen and Cherry's (2014) third smoothing: the kth order with no match gets 1 / 2^k of one.
    precisions = ratio(np.where(unmatched, 0.5 ** unmatched.cumsum(axis=-1), matches), totals)
    logs = np.log(np.where(present, precisions, 1)).sum(axis=-1)
    mean = np.exp(logs / np.maximum(present.sum(axis=-1), 1))
    scored = ~unmatched[..., 0] & (present[..., -1] | effective_order)
    return np.where(scored, 100 * brevity_penalty(sums) * mean, 0)

"""ROUGE (Lin 2004), as rouge-score computes it without stemming."""

import numpy as np

from goldbench.core.arrays import Floats, Ints, ratio
from goldbench.tasks.text.generation import ngrams
from goldbench.tasks.text.generation.alignment import compared
from goldbench.tasks.text.generation.corpus import Block
from goldbench.tasks.text.generation.tokenizers import Tokens, between_blanks, tokenized


def of_ngrams(block: Block, order: int) -> Floats:
    """ROUGE-N: the F-measure of each output's n-gram overlap with its best reference."""
    tokens = _tokens(block)
    both = ngrams.shared(block, tokens, order)[..., -1]
    return _best_f(block, both, ngrams.totals(tokens, order)[:, -1])


def of_subsequence(block: Block) -> Floats:
    """ROUGE-L: each output's F-measure of longest common subsequence with its best reference."""
    from rapidfuzz.distance import LCSseq

    tokens = _tokens(block)
    return _best_f(block, compared(block, tokens, LCSseq.similarity), tokens.lengths)


def _tokens(block: Block) -> Tokens:
    """Splits texts into lower-case tokens for ROUGE.

    rouge-score keeps only a to z and 0 to 9. With a tokenizer named, every script is kept.
    """
    if block.tokenize is None:
        texts, others = block.texts, "[^a-z0-9 ]+"
    else:
        texts, others = tokenized(block.texts, block.tokenize), r"[^\p{L}\p{M}\p{N} ]+"
    return between_blanks(texts.str.to_lowercase().str.replace_all(others, " "))


def _best_f(block: Block, both: Floats | Ints, totals: Ints) -> Floats:
    f = np.nan_to_num(ratio(2 * both, np.add(*block.sides(totals))))
    return block.best(f, f)

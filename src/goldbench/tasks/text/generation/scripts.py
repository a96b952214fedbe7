"""Which texts are in a script that a tokenizer is not made for."""

from typing import TYPE_CHECKING

import numpy as np

from goldbench.core.arrays import Bools, Ints

if TYPE_CHECKING:
    import polars as pl

_HAN, _KANA = r"\p{Han}", r"\p{Hiragana}\p{Katakana}"
_OTHERS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_UNSPACED = _HAN + _KANA + _OTHERS
_LEFT_WHOLE = {
    **dict.fromkeys((None, "13a", "intl", "none", "ko-mecab"), _UNSPACED),
    "zh": _KANA + _OTHERS,
    "ja-mecab": _OTHERS,
}
"""By tokenizer, where None cuts at spaces. The others split every script."""
_MUCH = 0.3
"""Of an item's letters. A name or a quoted word is less."""
_LONGEST_WORDS = 7
"""On average, in characters. Words are shorter in all of these scripts, and phrases longer."""
_LONGEST_CJK_WORDS = 3
_ACCENTED = 0.01
"""Of all the letters. French, German and Spanish have more, and English with its names less."""


def _letters(texts: "pl.Series", others: str) -> Ints:
    """How many characters are not of this class."""
    kept = texts.str.replace_all(f"[{others}]+", "")
    return kept.str.len_chars().to_numpy().astype(np.int64)


def _much_of(texts: "pl.Series", script: str) -> tuple[Bools, Ints]:
    """Whether a class makes much of each text's letters, and how many it makes."""
    rows = texts.str.contains(f"[{script}]").to_numpy()
    own, much = np.zeros(len(texts), np.int64), rows.copy()
    if rows.any():
        some = texts.filter(rows)
        own[rows] = _letters(some, f"^{script}")
        much[rows] = own[rows] >= _MUCH * _letters(some, r"^\p{L}\p{M}\p{N}")
    return much, own


def without_spaces(texts: "pl.Series", tokenizer: str | None) -> Bools:
    """The texts in a script that has no spaces between words, which this tokenizer needs."""
    if tokenizer not in _LEFT_WHOLE:
        return np.zeros(len(texts), bool)
    return _much_of(texts, _LEFT_WHOLE[tokenizer])[0]


def are_segmented(texts: "pl.Series") -> bool:
    """Whether spaces were put between the words of texts in such a script."""
    words = _letters(texts, f"^{_HAN}{_KANA}").sum() / _LONGEST_CJK_WORDS
    words += _letters(texts, f"^{_OTHERS}").sum() / _LONGEST_WORDS
    spaces = texts.str.count_matches(rf"[{_UNSPACED}]\s+\S").sum()
    return bool(spaces and spaces + len(texts) >= words)


def tokenizer_for(texts: "pl.Series") -> str:
    """The sacreBLEU tokenizer that suits the texts' script: char, ja-mecab, zh, or else intl."""
    for script, tokenizer in ((_OTHERS, "char"), (_KANA, "ja-mecab"), (_HAN, "zh")):
        if _much_of(texts, script)[0].mean() > _MUCH:
            return tokenizer
    return "intl"


def beyond_ascii(texts: "pl.Series") -> Bools:
    """The texts that lose much without their other letters, or lose any where all lose many."""
    much, own = _much_of(texts, r"[[\p{L}\p{M}\p{N}]--[a-zA-Z0-9]]")
    many = own.any() and own.sum() > _ACCENTED * _letters(texts, r"^\p{L}\p{M}\p{N}").sum()
    # One accent is much of a short word.
    return own > 0 if many else much & (own > 1)


def decomposed(texts: "pl.Series") -> float:
    """The share of the texts that are not in Unicode's form NFC."""
    return int((texts.str.normalize("NFC") != texts).sum()) / len(texts)

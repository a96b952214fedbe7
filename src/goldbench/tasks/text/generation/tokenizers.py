"""Texts as integer tokens, cut where sacreBLEU, rouge-score and jiwer cut them."""

import string
from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, keyword
from goldbench.core.options import Option, choice

if TYPE_CHECKING:
    import polars as pl

DEFAULT = "13a"
SPACE = r"[\s\x1c-\x1f]"
"""What Python splits and strips at. Polars' own class lacks the last four."""

_ENTITIES = {"&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ALWAYS_APART = [mark for mark in string.punctuation if mark not in "',-."]
# sacreBLEU means to list two blocks beyond U+FFFF, and in effect lists U+2001 to U+2A6D.
_CHINESE = (
    "[\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5\u4e00-\u9fbb"
    "\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef]"
)
_BORROWED = {
    "ja-mecab": '"sacrebleu[ja]"',
    "ko-mecab": '"sacrebleu[ko]"',
    **dict.fromkeys(("flores101", "flores200", "spm", "spbleu-1k"), "sacrebleu sentencepiece"),
}
"""These rest on a dictionary or a model, so only sacreBLEU's own agree. With what to install."""
_ONE_AT_A_TIME = Lock()


class Tokens(NamedTuple):
    """Tokenized texts as one flat array of integer codes, with each text's token count."""

    codes: Ints
    """Of one text after another, from 1. Equal tokens have equal codes."""
    lengths: Ints


def _around_punctuation(texts: "pl.Series") -> "pl.Series":
    """Puts spaces around punctuation.

    A point or comma stays between digits, and a hyphen stays unless it follows a digit.
    """
    return (
        texts.str.replace_many({mark: f" {mark} " for mark in _ALWAYS_APART})
        .str.replace_all("([^0-9])([.,])", "${1} ${2} ")
        .str.replace_all("([.,])([^0-9])", " ${1} ${2}")
        .str.replace_all("([0-9])-", "${1} - ")
    )


def _mteval_13a(texts: "pl.Series") -> "pl.Series":
    for markup, plain in {"<skipped>": "", "-\n": "", **_ENTITIES}.items():
        texts = texts.str.replace_all(markup, plain, literal=True)
    return _around_punctuation(" " + texts + " ")


def _chinese(texts: "pl.Series") -> "pl.Series":
    return _around_punctuation(stripped(texts).str.replace_all(_CHINESE, " ${0} "))


def _international(texts: "pl.Series") -> "pl.Series":
    return (
        texts.str.replace_all(r"(\P{N})(\p{P})", "${1} ${2} ")
        .str.replace_all(r"(\p{P})(\P{N})", " ${1} ${2}")
        .str.replace_all(r"\p{S}", " ${0} ")
    )


_OWN: dict[str, Callable[["pl.Series"], "pl.Series"]] = {
    DEFAULT: _mteval_13a,
    "intl": _international,
    "zh": _chinese,
    "char": lambda texts: texts.str.split("").list.join(" "),
    "none": lambda texts: texts,
}

TOKENIZE = Option[str](
    "tokenize",
    str,
    "Text: sacreBLEU's tokenizer: 13a, intl, zh, char...",
    choice(*_OWN, *_BORROWED),
)


@cache
def _sacrebleu(name: str) -> Any:
    try:
        from sacrebleu.metrics.bleu import BLEU

        return BLEU(tokenize=next(one for one in BLEU.TOKENIZERS if one.casefold() == name))
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"{keyword('tokenize', name)} is sacreBLEU's own, and is not installed. Run "
            f"`pip install {_BORROWED[name]}`, or pass {keyword('tokenize', 'char')}."
        ) from error
    except OSError as error:
        raise InputError(
            f"sacreBLEU could not get the model of {keyword('tokenize', name)}: {error}. Copy it "
            f"into ~/.sacrebleu/models, or pass {keyword('tokenize', 'char')}."
        ) from error


def signature_of(name: str) -> str:
    """A tokenizer's name as it appears in a sacreBLEU signature."""
    return name if name in _OWN else str(_sacrebleu(name).tokenizer_signature)


def stripped(texts: "pl.Series") -> "pl.Series":
    """The texts without white space at either end, as Python's `str.strip` defines it."""
    return texts.str.strip_chars(_spaces())


@cache
def _spaces() -> str:
    return "".join(filter(str.isspace, map(chr, range(0x3001))))


def tokenized(texts: "pl.Series", name: str) -> "pl.Series":
    """The texts after the named tokenizer has put white space between their tokens."""
    import polars as pl

    texts = texts.str.strip_chars_end(_spaces())
    if name in _OWN:
        return _OWN[name](texts)
    with _ONE_AT_A_TIME:
        return pl.Series(list(map(_sacrebleu(name).tokenizer, texts)), dtype=pl.String)


def words(texts: "pl.Series") -> Tokens:
    """Splits texts into tokens at any white space."""
    return between_blanks(with_blanks(texts))


def between_blanks(texts: "pl.Series") -> Tokens:
    """Splits texts into tokens at the space U+0020 alone."""
    from goldbench.io.columns.coding import factorised

    lists = texts.str.split(" ")
    pieces = lists.explode(empty_as_null=False)
    filled = pieces != ""
    owner = np.repeat(np.arange(len(texts)), lists.list.len().to_numpy())[filled.to_numpy()]
    codes = factorised(pieces.filter(filled))[1] if len(owner) else owner
    return Tokens(codes.astype(np.int64) + 1, np.bincount(owner, minlength=len(texts)))


def characters(texts: "pl.Series") -> Tokens:
    """Splits texts into a token for each Unicode code point."""
    points = np.frombuffer(texts.str.join("").item().encode("utf-32-le"), "<u4")
    return Tokens(points.astype(np.int64) + 1, texts.str.len_chars().to_numpy().astype(np.int64))


def without_spaces(texts: "pl.Series") -> "pl.Series":
    """The texts with all white space removed."""
    return with_blanks(texts).str.replace_all(" ", "", literal=True)


def with_blanks(texts: "pl.Series") -> "pl.Series":
    """The texts with the space U+0020 for each other kind of white space."""
    return texts.str.replace_all(f"[{SPACE}--[ ]]", " ")

"""Coded text values, and the rule for when two spellings are one class."""

import math
import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Index, Ints

MISSING = -1

_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(\.0*)?")
_BOOLEANS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Labels:
    """A column of text as one small integer per row: `names[codes[row]]`, or `MISSING`."""

    codes: Ints
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Index) -> "Labels":
        """These rows, under the same names, some of which may then be unused."""
        return Labels(self.codes[rows], self.names)

    def recoded(self, new_codes: list[int]) -> Ints:
        """The rows under other codes, given in the order of `names`. `MISSING` is kept."""
        if new_codes == list(range(len(new_codes))):
            return self.codes
        return np.array([*new_codes, MISSING], dtype=np.int32)[self.codes]


def label_name(value: object) -> str:
    """How a class is shown: trimmed, accents composed, and `1.0` as `1`."""
    text = str(value).strip()
    if text.isascii() and text.isalnum():
        return text
    text = unicodedata.normalize("NFC", text)
    whole = _WHOLE_NUMBER.fullmatch(text)
    if whole is None:
        return text
    return "0" if whole[1] == "-0" else whole[1]


def label_key(value: object) -> str:
    """Equal for every spelling of one class: `1`, `1.0`, `"1"` and `True`."""
    name = label_name(value)
    return _BOOLEANS.get(name.casefold(), name)


def natural_order(name: str) -> tuple[int, float, str]:
    """A sort key that puts numbers first and by size, so that 2 comes before 10."""
    try:
        number = float(name)
    except ValueError:
        return (1, 0.0, name)
    return (0, number, name) if math.isfinite(number) else (1, 0.0, name)

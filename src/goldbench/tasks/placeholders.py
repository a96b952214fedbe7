"""Values that tools write for "none": padding, void, and the codes of survey software."""

from collections.abc import Collection

import numpy as np

from goldbench.core.arrays import Floats, extremes
from goldbench.io.columns.cells import MISSING_WORDS

_CODES = frozenset(
    {-1, -9, 99, -99, -100, 255, 999, -999, 9999, -9999, 99999, -99999, -32768, 65535}
)
_WORDS = frozenset({*MISSING_WORDS, "*", "<pad>", "[pad]", "pad", "padding", "ignore"}) - {"none"}
_FAR = 20
"""In interquartile ranges."""


def placeholder_classes(names: Collection[str]) -> list[str]:
    """Such words, and such codes where they stand apart from classes that count up from 0 or 1."""
    if {*names} <= {"0", "1"}:
        return []
    numbers = {name: int(name) for name in names if name.removeprefix("-").isdecimal()}
    usual = [number for number in numbers.values() if number not in _CODES]
    counting = len(usual) > 1 and min(usual) >= 0
    return [
        name
        for name in names
        if (name.casefold() in _WORDS and (len(names) > 2 or name != "-"))
        or (counting and numbers.get(name) in _CODES and not -1 < numbers[name] <= 2 * max(usual))
    ]


def placeholder_number(values: Floats, sample: Floats, *, any_code: bool) -> float | None:
    """Such a code at an end of the values, far from all the others.

    With `any_code`, so is any number but 0 that recurs there, as measurements do not.
    """
    for end in dict.fromkeys(extremes(values)):
        recurs = any_code and end != 0 and np.count_nonzero(sample == end) > 2
        if not (recurs or end in _CODES):
            continue
        # Codes for kinds of gap lie side by side, such as -998 and -999.
        rest = sample[np.abs(sample - end) > 0.02 * abs(end)]
        if len(rest) < 4:
            continue
        low, high = np.quantile(rest, [0.25, 0.75]) if np.ptp(rest) else (0.0, 0.0)
        if not (high > low or end in _CODES):
            continue
        distance, span = np.abs(rest - end).min(), max(np.ptp(rest), 10)
        # Among values that are never negative, a negative code need not be far.
        apart = end < 0 <= rest.min() and distance > (high - low if end < -1 else span)
        if apart or distance > max(_FAR * (high - low), span):
            return float(end)
    return None

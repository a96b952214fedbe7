"""Values that tools write for "none": padding, void, and the codes of survey software."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from goldbench.core.arrays import Bools, Floats, extremes
from goldbench.core.errors import InputError, counted, keyword, quoted
from goldbench.core.inputs import Column, Gold, Inputs, Predictions, numbers_or_nan, sample_rows
from goldbench.core.options import Options
from goldbench.io.align.missing import without_values
from goldbench.io.columns.array_column import all_whole
from goldbench.io.columns.cells import MISSING_WORDS
from goldbench.tasks.options import NA

_CODES = frozenset(
    {-1, -9, 99, -99, -100, 255, 999, -999, 9999, -9999, 99999, -99999, -32768, 65535}
)
_WORDS = frozenset({*MISSING_WORDS, "*", "<pad>", "[pad]", "pad", "padding", "ignore"}) - {"none"}
_OF_GOLD = ("truth", "event")
S = TypeVar("S", Gold, Predictions)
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
        if (
            apart
            or (end == -1 and _is_spike(sample, rest))
            or distance > max(_FAR * (high - low), span)
        ):
            return float(end)
    return None


def _is_spike(sample: Floats, rest: Floats) -> bool:
    """Whether -1 recurs below values that stop at 0 or above, and is no step of their scale."""
    count = len(sample) - len(rest)
    if count < 2 or rest.min() < 0 or len(np.unique(rest)) < 3:
        return False
    zeros = int(np.count_nonzero(rest == 0))
    return not (all_whole(rest) and zeros) or count > 2 * zeros + 2


def without_placeholders(inputs: Inputs, values: Collection[str]) -> Inputs:
    """With an empty cell wherever the gold or an answer holds one of these."""

    if not values:
        return inputs
    blanked = partial(without_values, values=values)

    def changed(side: S) -> S:
        parts: dict[str, Any] = {
            part: {k: blanked(one) if _is_value(side, part, k) else one for k, one in own.items()}
            for part, own in side.parts().items()
        }
        return replace(side, **parts)

    systems = tuple(one.changed(changed) for one in inputs.systems)
    return replace(inputs, gold=changed(inputs.gold), systems=systems)


def refuse_placeholders(inputs: Inputs, options: Options) -> Inputs:
    """Stops at a code for "none" among the gold's numbers or a system's."""
    for side in inputs.sides if options[NA] != [] else ():
        answers = side.repeats.answers if isinstance(side, Predictions) and side.repeats else side
        for key, column in answers.columns.items():
            if _is_value(side, "columns", key) and column.kind in ("integer", "real"):
                _refuse_number(column, options)
    return inputs


def placeholder_error(
    column: Column, value: str, rows: Bools, sign: str, missing: str
) -> InputError:
    """The stop for a value that can be read as data or as a gap."""
    drop = f" {keyword('missing', 'drop')}" * (missing == "error")
    return InputError(
        f"holds {quoted(value)} ({counted(int(rows.sum()), 'such row')}), which {sign} and looks "
        f"like a code for a missing value.\nPass {keyword('na', value)}{drop} to leave those rows "
        f"out, or {keyword('na', False)} if it is a real value.",
        at=column.place(int(rows.argmax())),
    )


def _is_value(side: Gold | Predictions, part: str, key: str) -> bool:
    """Ids, slices and the like are names, whatever they look like."""
    return part != "by" and (isinstance(side, Predictions) or part != "columns" or key in _OF_GOLD)


def _refuse_number(column: Column, options: Options) -> None:
    values = numbers_or_nan(column)
    known = values if column.missing(numeric=True) is None else values[~np.isnan(values)]
    if len(known) and _CODES.intersection(extremes(known)):
        code = placeholder_number(known, known[sample_rows(len(known), 5000)], any_code=False)
        if code is not None:
            sign = "lies apart from all other values"
            raise placeholder_error(column, f"{code:g}", values == code, sign, options.missing)

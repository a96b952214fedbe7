"""Single values as text, by one rule for every format."""

import datetime
import json
import math
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from goldbench.core.errors import InputError

MISSING_WORDS = ("na", "n/a", "nan", "-nan", "?", "null", "none", "<na>", "#n/a", "\\n", ".", "-")
"""What exports write for a missing number, in lower case. As labels, these are names."""

_PASSES = "1 pass passed yes y correct c right success succeeded successful resolved solved ok"
_FAILS = "0 fail failed failure no n incorrect i wrong unsuccessful unresolved unsolved"
GRADE_WORDS = dict.fromkeys(_PASSES.split(), 1.0) | dict.fromkeys(_FAILS.split(), 0.0)

SEVERAL = (list, tuple, set, frozenset, np.ndarray)
_EXACT_WHOLE_NUMBERS = 2**53


def cell_text(value: Any) -> str | None:
    """None for an empty cell, `8` for 8.0, ISO for dates and JSON for nested values."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return None
        whole = value.is_integer() and abs(float(value)) <= _EXACT_WHOLE_NUMBERS
        return str(int(value)) if whole else str(value)
    if is_empty(value):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, (Mapping, *SEVERAL)):
        try:
            return _encode(value)
        except (RecursionError, ValueError) as error:
            raise InputError("A cell is nested too deeply to be read. Flatten it.") from error
    return str(value)


def is_empty(value: object) -> bool:
    """Whether a value is missing: None, NaN, or pandas' NA or NaT."""
    if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
        return True
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encode = json.JSONEncoder(ensure_ascii=False, default=_plain, skipkeys=True).encode

"""Paths into nested records, such as `response.choices[0].text` or `response.choices.0.text`.

A path may also pick from a list by a field: `metrics[name=Faithfulness].score`.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import islice, pairwise
from sys import intern
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, quoted
from goldbench.core.labels import label_key

_INDEX = re.compile(r"\[-?\d+\]|\[[^\]]+=|\.-?\d+(?:[.\[]|$)")
_STEP = re.compile(r"\[[^\]=]+=[^\]]*\]|[^.\[\]]+")
_WHOLE = re.compile(r"-?\d{1,9}")
_LONGEST_KEPT = 80
_DEEPEST_KEPT = 3
_MOST_KEPT = 24


def indexes_a_list(path: str) -> bool:
    """Whether a path into a nested record picks from a list, as `choices[0].text` does."""
    return _INDEX.search(path) is not None


@lru_cache(maxsize=256)
def _steps(path: str) -> list[str]:
    return _STEP.findall(path)


def dig(value: Any, path: str) -> Any:
    """The value at a path in a nested record, or None where the path leads nowhere."""
    if isinstance(value, Mapping) and path in value:
        return value[path]
    for step, after in pairwise([*_steps(path), ""]):
        if step.startswith("["):
            value = _picked(value, step, path, narrowing=after.startswith("["))
        elif isinstance(value, Mapping):
            value = value.get(step)
        elif isinstance(value, list | tuple | np.ndarray) and _WHOLE.fullmatch(step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            return None
    return value


def _picked(records: Any, step: str, path: str, *, narrowing: bool) -> Any:
    """The one record whose field has the value, or all of them if a further condition follows."""
    field, _, wanted = (part.strip(" '\"") for part in step[1:-1].partition("="))
    listing = records if isinstance(records, list | tuple | np.ndarray) else ()
    found = [one for one in listing if label_key(dig(one, field)) == label_key(wanted)]
    if not narrowing and any(one != found[0] for one in found[1:]):
        raise InputError(
            f"In {quoted(path)}, {len(found)} records of one row fit {step}. Add a condition that "
            f"tells them apart, as in {step}[split=test]."
        )
    return found if narrowing else next(iter(found), None)


def slim(
    record: Mapping[str, Any], paths: Collection[str], within: Collection[str] = ()
) -> dict[str, Any]:
    """A record flattened, without transcripts: the `paths`, and the first fields that are short.

    Those are looked for only `within` these fields, if any are given.
    """
    part = {key: record.get(key) for key in within} or record
    kept = dict(islice(_short_fields(part, "", _DEEPEST_KEPT), _MOST_KEPT))
    return kept | {path: own for path in paths if (own := dig(record, path)) is not None}


def _short_fields(record: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, int | float) or (type(value) is str and len(value) <= _LONGEST_KEPT):
            yield intern(prefix + key), value
    for key, value in record.items() if depth > 1 else ():
        if type(value) is dict:
            yield from _short_fields(value, f"{prefix}{key}.", depth - 1)

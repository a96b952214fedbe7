"""Where the records lie inside a JSON object that also holds settings and summaries."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.inputs import ROW_NUMBERS
from goldbench.io.paths import dig

_DEEPEST, _GLANCE = 6, 100
_MANY_KEYS = 5
"""With fewer, the keys of an object are names of its parts, such as train and test, and no ids."""


def only_place(document: dict[str, Any], label: str) -> str | None:
    """The path to its records. None if it has none inside it, or if it is keyed by ids itself."""
    if _is_keyed_by_ids(document):
        return None
    places = dict(_places(document, "", _DEEPEST))
    longest = max(places.values(), default=0)
    # Beside hundreds of records, a list of three is of settings.
    paths = [path for path, size in places.items() if size >= _MANY_KEYS or longest < 4 * size]
    if len(paths) > 1:
        raise InputError(
            f"{label} has records under {listed(paths)}. Say which to read, as in "
            f"{keyword('records', max(paths, key=places.__getitem__))}."
        )
    return next(iter(paths), None)


def of_each_system(document: dict[str, Any]) -> list[dict[str, Any]]:
    """From an object with a list of as many like records under each system's name. Else none."""
    lists = {name: own for name, own in document.items() if _are_records(own)}
    shapes = {(len(own), frozenset(own[0])) for own in lists.values()}
    if len(lists) < 2 or len(shapes) > 1 or min(shapes)[0] < len(lists):
        return []
    numbered = ((name, *row) for name, own in lists.items() for row in enumerate(own, 1))
    return [{"system": name, **one, ROW_NUMBERS: at} for name, at, one in numbered]


def records_at(document: dict[str, Any], path: str, label: str) -> list[Any]:
    """Those at a path. The keys of an object of records are their ids."""
    found = dig(document, path)
    if isinstance(found, list):
        return found
    if isinstance(found, dict):
        return as_records(found)
    paths = [own for own, _ in _places(document, "", _DEEPEST)]
    known = (
        f"It has records under {listed(paths)}" if paths else f"Its keys are {listed([*document])}"
    )
    raise InputError(
        f"{label} has no records at {quoted(path)}. {known}. Check {keyword('records')}."
    )


def as_records(by_id: dict[str, Any]) -> list[dict[str, Any]]:
    """From an object that has a record, a list of records or a bare value under each id."""
    return [
        {"id": key, **(one if isinstance(one, dict) else {"value": one})}
        for key, own in by_id.items()
        for one in (own if _are_records(own) else [own])
    ]


def _places(value: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, int]]:
    """Each path to records, with their number."""
    for key, own in value.items():
        if _are_records(own) or (isinstance(own, dict) and _are_alike(own, fewest=2)):
            yield prefix + key, len(own)
        elif isinstance(own, dict) and depth:
            yield from _places(own, f"{prefix}{key}.", depth - 1)


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _are_alike(value: dict[str, Any], *, fewest: int) -> bool:
    """Whether each key has a record, or a list of records, with some of the same fields."""
    first = list(islice(value.values(), _GLANCE))
    records = [one[0] if _are_records(one) else one for one in first]
    if len(records) < (_MANY_KEYS if any(map(_are_records, first)) else fewest):
        return False
    return all(isinstance(one, dict) for one in records) and bool(
        set.intersection(*map(set, records))
    )


def _is_keyed_by_ids(document: dict[str, Any]) -> bool:
    lists = all(isinstance(one, list) for one in document.values())
    return (lists and len(document) >= _MANY_KEYS) or _are_alike(document, fewest=2)

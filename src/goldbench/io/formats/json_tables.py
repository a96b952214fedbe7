"""JSON Lines, and the ways in which a table is written as one JSON value."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any, NoReturn

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, Place, keyword, listed, quoted
from goldbench.core.inputs import ROW_NUMBERS
from goldbench.core.origins import Origin
from goldbench.io.columns.convert import as_column
from goldbench.io.formats.batch_output import is_batch, read_batch
from goldbench.io.formats.frames import from_columns, from_polars, from_records
from goldbench.io.formats.hints import NO_HINTS, Hints
from goldbench.io.limits import check_columns, check_lines, check_nesting
from goldbench.io.names import is_id_like, is_usual
from goldbench.io.paths import dig
from goldbench.io.table import LONE_COLUMN, Table

_WORTH_POLARS = 1 << 20
_DEEPEST, _GLANCE = 6, 100
_MANY_KEYS = 5
"""With fewer, the keys of an object are names of its parts, such as train and test, and no ids."""
_FIRST_OF_SEVERAL = re.compile(rb"\s*+([^\n]*+)\n\s*+\S")


def read_json(data: bytes, label: str, hints: Hints = NO_HINTS) -> Table:
    """Reads a table from JSON or JSON Lines in UTF-8."""
    first = _FIRST_OF_SEVERAL.match(data)
    if first is None or not _is_whole_value(first[1]):
        check_nesting(data, label)
        return _from_document(_loaded(data.decode(), label, 1), label, hints)
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    # One brace to a line, and each at its start, leaves no room for nesting.
    is_flat = b"[" not in data and data.count(b"}\n{") + 1 == lines == data.count(b"{")
    is_flat = is_flat or check_nesting(data, label) == 1
    check_lines(data, label)
    flat = _flat_lines(data, label, lines) if is_flat and len(data) > _WORTH_POLARS else None
    return flat or _from_lines(data.decode(), label)


def _is_whole_value(line: bytes) -> bool:
    try:
        json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _flat_lines(data: bytes, label: str, lines: int) -> Table | None:
    """None unless every line is a record that Polars can read."""
    head = data[: data.find(b"\n", _WORTH_POLARS) + 1 or None]
    try:
        names = pl.read_ndjson(head, infer_schema_length=None).columns
        check_columns(len(names), label)
        frame = pl.read_ndjson(data, schema=dict.fromkeys(names, pl.String))
    except pl.exceptions.PolarsError:
        return None
    # Every field has a colon after its name, so a field first seen further down shows as a surplus.
    surplus = data.count(b":") - lines * sum(name.count(":") + 1 for name in names)
    inside = pl.sum_horizontal(pl.all().str.count_matches(":", literal=True)).sum()
    every_line_has = all(
        not cells.has_nulls() or data.count(json.dumps(cells.name).encode()) >= lines
        for cells in frame
    )
    if (
        frame.height != lines
        or not every_line_has
        or (surplus and surplus != frame.select(inside).item())
    ):
        return None
    # Every field was read as text, so whoever needs its type pays for the slow way.
    records = cache(lambda: _from_lines(data.decode(), label).stored)
    table = from_polars(frame, Origin(label, "line", 1))
    return replace(table, stored=lambda name: (stored := records()) and stored(name))


def _from_lines(text: str, label: str) -> Table:
    numbered = [(at, line) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    values = [_loaded(line, label, at) for at, line in numbered]
    return _from_rows(
        values, Origin(label, "line", np.array([at for at, _ in numbered]), is_json=True)
    )


_decode = json.JSONDecoder(strict=False).decode


def _loaded(text: str, label: str, first_line: int) -> Any:
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        _refuse(label, first_line + error.lineno - 1, error)
    except (ValueError, RecursionError) as error:
        raise InputError(
            "holds a number too long or a value too deep to read. Write it as text, in quotes.",
            at=Place(label, first_line),
        ) from error


def _refuse(label: str, line: int, error: json.JSONDecodeError) -> NoReturn:
    found = error.doc[error.pos : error.pos + 30].partition("\n")[0].strip()
    before = error.doc[: error.pos].rstrip()
    if found.startswith("```"):
        remedy = "Delete the code fence around the data."
    elif found.startswith(("//", "/*", "#")):
        remedy = "Delete the comment: JSON has none."
    elif found == "," or (found[:1] in ",]}" and "," in (found[:1], before[-1:])):
        remedy = "Delete the comma that follows the last item."
    else:
        remedy = "Fix it there. If the file was cut short, save it again."
    raise InputError(
        f", character {error.colno} is not valid JSON: {error.msg.lower()}, at "
        f"{quoted(found) if found else 'the end of the line'}.\n{remedy}",
        at=Place(label, line),
    ) from error


def _from_rows(values: Sequence[Any], origin: Origin) -> Table:
    if not values or any(isinstance(value, dict) for value in values[:2]):
        return read_batch(values, origin) if is_batch(values) else from_records(values, origin)
    return from_records([{LONE_COLUMN: value} for value in values], origin)


def _from_document(value: Any, label: str, hints: Hints) -> Table:
    origin = Origin(label, "record", 1, is_json=True)
    # A gold that is a plain list goes with predictions that lie deeper.
    if hints.records is not None and isinstance(value, dict):
        return _from_rows(_records_at(value, hints.records, label), origin)
    if not isinstance(value, dict):
        return _from_rows(value if isinstance(value, list) else [value], origin)
    if hints.several and (stacked := _records_by_system(value)):
        return _from_rows(stacked, origin)
    lists = {key: cells for key, cells in value.items() if isinstance(cells, list)}
    records = [cells for cells in lists.values() if cells and isinstance(cells[0], dict)]
    known = any(map(is_usual, value))
    if len(records) == 1 and len(lists) == 1:
        known = False
    if not known and (place := _path_to_records(value, label)) is not None:
        return _from_rows(_records_at(value, place, label), origin)
    if {"columns", "data"} <= lists.keys() and all(
        isinstance(row, list) and len(row) == len(lists["columns"]) for row in lists["data"]
    ):
        names = list(map(str, lists["columns"]))
        by_row = [dict(zip(names, row, strict=True)) for row in lists["data"]]
        return _keyed(by_row, lists.get("index", ()), origin)
    if len(lists) == len(value) and (known or _are_long_and_equal(list(lists.values()))):
        return from_columns(value, Origin(label, is_json=True))
    if value and all(isinstance(cells, dict) for cells in value.values()):
        if known or all(key.isdecimal() for key in next(iter(value.values()))):
            rows = dict.fromkeys(key for cells in value.values() for key in cells)
            by_row = [{name: cells.get(row) for name, cells in value.items()} for row in rows]
            return _keyed(by_row, list(rows), origin)
        return from_records(_records_by_id(value), origin)
    if known:
        return from_records([value], origin)
    return from_records([{"id": key, LONE_COLUMN: cell} for key, cell in value.items()], origin)


def _keyed(records: list[dict[str, Any]], keys: Sequence[Any], origin: Origin) -> Table:
    """pandas' index: names serve as ids, and row numbers only to notice another order."""
    table, names = from_records(records, origin), list(map(str, keys))
    if len(names) != len(records) or any(map(is_id_like, table.names)):
        return table
    if all(map(str.isdecimal, names)):
        return replace(table, index=as_column(names, "index", origin))
    return from_records(
        [{"id": key, **one} for key, one in zip(names, records, strict=True)], origin
    )


def _are_long_and_equal(lists: list[list[Any]]) -> bool:
    """Columns, as against a list of answers for each id."""
    return len({len(cells) for cells in lists}) == 1 and len(lists[0]) > len(lists)


def _path_to_records(document: dict[str, Any], label: str) -> str | None:
    """The path to the records in an object that also holds settings and summaries.

    None if it has none inside it, or if it is keyed by ids itself.
    """
    if _is_keyed_by_ids(document):
        return None
    places = dict(_record_paths(document, "", _DEEPEST))
    longest = max(places.values(), default=0)
    # Beside hundreds of records, a list of three is of settings.
    paths = [path for path, size in places.items() if size >= _MANY_KEYS or longest < 4 * size]
    if len(paths) > 1:
        raise InputError(
            f"{label} has records under {listed(paths)}. Say which to read, as in "
            f"{keyword('records', max(paths, key=places.__getitem__))}."
        )
    return next(iter(paths), None)


def _records_by_system(document: dict[str, Any]) -> list[dict[str, Any]]:
    """The records of an object that has as many like ones under each system's name. Else none."""
    lists = {name: value for name, value in document.items() if _are_records(value)}
    shapes = {(len(records), frozenset(records[0])) for records in lists.values()}
    if len(lists) < 2 or len(shapes) > 1 or min(shapes)[0] < len(lists):
        return []
    numbered = ((name, *row) for name, records in lists.items() for row in enumerate(records, 1))
    return [{"system": name, **record, ROW_NUMBERS: at} for name, at, record in numbered]


def _records_at(document: dict[str, Any], path: str, label: str) -> list[Any]:
    """The records at a path. The keys of an object of records are their ids."""
    found = dig(document, path)
    if isinstance(found, list):
        return found
    if isinstance(found, dict):
        return _records_by_id(found)
    paths = [place for place, _ in _record_paths(document, "", _DEEPEST)]
    known = (
        f"It has records under {listed(paths)}" if paths else f"Its keys are {listed([*document])}"
    )
    raise InputError(
        f"{label} has no records at {quoted(path)}. {known}. Check {keyword('records')}."
    )


def _records_by_id(by_id: dict[str, Any]) -> list[dict[str, Any]]:
    """The records of an object with a record, a list of them or a bare value under each id."""
    return [
        {"id": key, **(record if isinstance(record, dict) else {"value": record})}
        for key, value in by_id.items()
        for record in (value if _are_records(value) else [value])
    ]


def _record_paths(value: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, int]]:
    """Each path to records, with their number."""
    for key, member in value.items():
        if _are_records(member) or (isinstance(member, dict) and _are_alike(member, fewest=2)):
            yield prefix + key, len(member)
        elif isinstance(member, dict) and depth:
            yield from _record_paths(member, f"{prefix}{key}.", depth - 1)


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

"""JSON Lines, and the ways in which a table is written as one JSON value."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NoReturn

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, Place, quoted
from goldbench.core.origins import Origin
from goldbench.io.columns.convert import as_column
from goldbench.io.formats.batch_output import is_batch, read_batch
from goldbench.io.formats.frames import from_columns, from_polars, from_records
from goldbench.io.formats.hints import NO_HINTS, Hints
from goldbench.io.formats.json_records import as_records, of_each_system, only_place, records_at
from goldbench.io.limits import check_columns, check_lines, check_nesting
from goldbench.io.names import is_id_like, is_usual
from goldbench.io.table import LONE_COLUMN, Table

_WORTH_POLARS = 1 << 20
_FIRST_OF_SEVERAL = re.compile(rb"\s*+([^\n]*+)\n\s*+\S")


def read_json(data: bytes, label: str, hints: Hints = NO_HINTS) -> Table:
    """`data` is UTF-8."""
    first = _FIRST_OF_SEVERAL.match(data)
    if first is None or not _is_whole_value(first[1]):
        check_nesting(data, label)
        return _from_document(_loaded(data.decode(), label, 1), label, hints)
    lines = _count(data, "\n") + (not data.endswith(b"\n"))
    # One brace to a line, and each at its start, leaves no room for nesting.
    is_flat = b"[" not in data and data.count(b"}\n{") + 1 == lines == _count(data, "{")
    is_flat = is_flat or check_nesting(data, label) == 1
    check_lines(data, label)
    flat = _flat_lines(data, label, lines) if is_flat and len(data) > _WORTH_POLARS else None
    return flat or _from_lines(data.decode(), label)


def _count(data: bytes, mark: str) -> int:
    """Several times as fast as `bytes.count`, where the mark is common."""
    array, code = np.frombuffer(data, np.uint8), ord(mark)
    steps = range(0, len(array), _WORTH_POLARS)
    return sum(int(np.count_nonzero(array[at : at + _WORTH_POLARS] == code)) for at in steps)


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
    surplus = _count(data, ":") - lines * sum(name.count(":") + 1 for name in names)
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
        return _from_rows(records_at(value, hints.records, label), origin)
    if not isinstance(value, dict):
        return _from_rows(value if isinstance(value, list) else [value], origin)
    if hints.several and (stacked := of_each_system(value)):
        return _from_rows(stacked, origin)
    lists = {key: cells for key, cells in value.items() if isinstance(cells, list)}
    records = [cells for cells in lists.values() if cells and isinstance(cells[0], dict)]
    known = any(map(is_usual, value))
    if len(records) == 1 and len(lists) == 1:
        known = False
    if not known and (place := only_place(value, label)) is not None:
        return _from_rows(records_at(value, place, label), origin)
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
        return from_records(as_records(value), origin)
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

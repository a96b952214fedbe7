"""ARFF, the format of Weka and OpenML, with dense or sparse rows, as Weka's loader reads it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, Place, counted, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column
from goldbench.core.origins import Origin
from goldbench.io.columns.list_text import QUOTED
from goldbench.io.columns.text_column import TextColumn
from goldbench.io.formats.frames import from_polars
from goldbench.io.formats.grid import text_frame
from goldbench.io.limits import MOST_SHEET_CELLS, check_columns, check_lines
from goldbench.io.names import folded, shown
from goldbench.io.table import Table

INSTANCE_WEIGHTS = FindingType(
    "instance-weights", "warning", "The weights of an ARFF file were read as a column."
)

_ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_NOMINAL = re.compile(rf"\{{((?:{QUOTED}|[^}}])*+)")
_TOKEN = re.compile(rf"{QUOTED}|%.*|[^\s,%]+")
_CELL = re.compile(rf"(?:^|,)\s*((?:[0-9]+\s+)?(?:{QUOTED})(?=\s*(?:,|$))|[^,]*)")
_SPACED_COMMENT = re.compile(rf"({QUOTED})|\s+%.*")
_SPARSE = re.compile(rf"\{{((?:{QUOTED}|[^}}])*+)\}}\s*(?:%.*)?")
_WEIGHT = re.compile(r"(.+?)[\s,]*\{\s*([0-9][0-9.eE+-]*|\.[0-9]+)\s*\}\s*(?:%.*)?")
_NOT_PLAIN = re.compile(r"""["\\%{\t]|, | ,|'\?'""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}

Row = list[str | None]


@dataclass(frozen=True)
class _Attribute:
    name: str
    classes: frozenset[str] | None
    """What a nominal attribute declares."""
    unlisted: str | None
    """Its value where a sparse row leaves it out."""

    def allows(self, value: str | None) -> bool:
        return not value or self.classes is None or value in self.classes


def read_arff(data: bytes, label: str) -> Table:
    """Reads an ARFF file (Weka, OpenML), with dense or sparse rows, as a table."""
    check_lines(data, label)
    stripped = enumerate(map(str.strip, data.decode().split("\n")), 1)
    lines = [(at, line) for at, line in stripped if line and not line.startswith("%")]
    start = next((n for n, (_, line) in enumerate(lines) if line.lower().startswith("@data")), None)
    if start is None:
        raise InputError(f'{label} has no line "@data". Add it above the rows.')
    attributes = [
        _attribute(line, Place(label, at))
        for at, line in lines[:start]
        if not line.lower().startswith("@relation")
    ]
    check_columns(len(attributes), label)
    names = [attribute.name for attribute in attributes]
    if not names or len(set(names)) < len(names):
        raise InputError(f"{label} needs one @attribute line, with its own name, for each column.")
    body = lines[start + 1 :]
    origin = Origin(label, "line", np.array([at for at, _ in body]))
    texts, weights = _without_weights([line for _, line in body])
    frame = _plain(texts, len(names))
    if frame is None:
        if len(attributes) * len(body) > MOST_SHEET_CELLS:
            raise InputError(f"{label} has over {MOST_SHEET_CELLS:,} cells. Save it as Parquet.")
        rows = [_row(text, attributes, origin.place(None, row)) for row, text in enumerate(texts)]
        frame = text_frame(rows, len(names))
    frame.columns = names
    for attribute, cells in zip(attributes, frame, strict=True):
        _check_declared(attribute, cells, origin)
    table = _table(frame, attributes, origin)
    return table if weights is None else _weighted(table, weights, origin)


def _attribute(line: str, place: Place) -> _Attribute:
    declared = _ATTRIBUTE.match(line)
    if declared is None or declared[2].lower().startswith("relational"):
        raise InputError(
            f"holds {quoted(line)}. Write @attribute, a name, and numeric, string, date or a list "
            "of classes in braces.",
            at=place,
        )
    name, nominal = _value(declared[1]) or "?", _NOMINAL.match(declared[2])
    if nominal is None:
        return _Attribute(name, None, "0")
    cells = _CELL.findall(nominal[1])
    tokens = _tokens(nominal[1])
    classes = [*map(_value, cells if len(cells) > 1 else [*tokens, *cells])]
    return _Attribute(name, frozenset(filter(None, classes)), classes[0])


def _without_weights(lines: list[str]) -> tuple[list[str], list[str] | None]:
    """Splits ARFF rows from their instance weights, which are None if no row has one.

    A row may end in its weight, as in `1,yes,{2.5}`. Without one it weighs 1.
    """
    found = [_WEIGHT.fullmatch(line) if line.find("{", 1) > 0 else None for line in lines]
    # In a comment, braces are no weight.
    found = [one if one and not _has_comment(one[1]) else None for one in found]
    if not any(found):
        return lines, None
    rows = [one[1] if one else line for one, line in zip(found, lines, strict=True)]
    return rows, [one[2] if one else "1" for one in found]


def _has_comment(text: str) -> bool:
    return "%" in text and _TOKEN.findall(text)[-1].startswith("%")


def _plain(lines: Sequence[str], width: int) -> pl.DataFrame | None:
    """Parses ARFF rows as CSV with single quotes, as programs write them. None if they are not."""
    text = "\n".join(lines)
    if text and not _NOT_PLAIN.search(text):
        schema = dict.fromkeys(map(str, range(width)), pl.String)
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(text.encode(), has_header=False, quote_char="'", schema=schema)
            if frame.height == len(lines) and not any(cells.has_nulls() for cells in frame):
                return frame.select(pl.all().replace(["?", ""], None))
    return None


def _tokens(text: str) -> list[str]:
    """Splits ARFF text into values at commas, tabs and spaces. % starts a comment."""
    return [token for token in _TOKEN.findall(text) if not token.startswith("%")]


def _row(line: str, attributes: Sequence[_Attribute], place: Place) -> Row:
    if sparse := _SPARSE.fullmatch(line):
        return _sparse_row(sparse[1], attributes, place)
    row = list(map(_value, _tokens(line)))
    if len(row) == len(attributes) and all(map(_Attribute.allows, attributes, row)):
        return row
    # Writers other than Weka leave spaces and % unquoted, and a missing value empty.
    cells = list(map(_value, _CELL.findall(_SPACED_COMMENT.sub(r"\1", line))))
    if len(attributes) not in (len(cells), len(row)):
        count = len(cells if len(cells) > 1 else row)
        raise InputError(
            f"has {counted(count, 'cell')} for {counted(len(attributes), 'attribute')}: "
            f"{quoted(line)}. Write ? for a missing value.",
            at=place,
        )
    return cells if len(cells) == len(attributes) else row


def _sparse_row(inside: str, attributes: Sequence[_Attribute], place: Place) -> Row:
    row = [attribute.unlisted for attribute in attributes]
    for cell in filter(str.strip, _CELL.findall(inside)):
        position, *value = cell.split(None, 1)
        if not (value and re.fullmatch("[0-9]{1,9}", position) and int(position) < len(row)):
            raise InputError(
                f"holds {quoted(cell)}. In a sparse row, write the position of an attribute, "
                f"from 0 to {len(row) - 1}, and then its value.",
                at=place,
            )
        row[int(position)] = _value(value[0])
    return row


def _value(cell: str) -> str | None:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
    return None if cell == "?" else cell


def _check_declared(attribute: _Attribute, cells: pl.Series, origin: Origin) -> None:
    if attribute.classes is None:
        return
    undeclared = (~cells.is_in(list(attribute.classes))).arg_true()
    if len(undeclared):
        raise InputError(
            f"holds {quoted(cells[undeclared[0]])}, which its @attribute line does not declare "
            f"({counted(len(undeclared), 'such row')}).\nWrite one of "
            f"{listed(sorted(attribute.classes))}, or add it to that line.",
            at=origin.place(attribute.name, undeclared[0]),
        )


def _table(frame: pl.DataFrame, attributes: Sequence[_Attribute], origin: Origin) -> Table:
    table = from_polars(frame, origin)
    nominal = frozenset(shown(one.name) for one in attributes if one.classes is not None)

    def column(at: int) -> Column:
        read = table.read(at)
        return read.as_nominal() if isinstance(read, TextColumn) and read.name in nominal else read

    return replace(table, read=column, stored=None, nominal=nominal)


def _weighted(table: Table, weights: Sequence[str], origin: Origin) -> Table:
    taken = "weight" in map(folded, table.names)
    name = "instance_weight" if taken else "weight"
    finding = INSTANCE_WEIGHTS(
        f"{table.label}: the weights in braces were read as the column {quoted(name)}.",
        f"Name it with {keyword('weight')}, or in a benchmark file with weight = {quoted(name)}.",
        severity="warning" if taken else "info",
    )
    column = TextColumn(pl.Series(weights), name, origin)
    # The format says that these are weights, so they are used unasked.
    aside = dict.fromkeys([name] if taken else [name, "sample_weight"], lambda: column)
    return replace(table, aside=aside, findings=(finding,))

"""How a text table is written: its separator, its quotes and where its header is."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from goldbench.io.formats.grid import HEAD_ROWS, filled, header_position, is_numeral
from goldbench.io.limits import LONGEST_LINE
from goldbench.io.names import is_usual

_SEPARATORS = "\t;,| "
_HEAD_BYTES = 1 << 18
_BLOCK = 1 << 20
_EXCEL_HINT = re.compile(rb'"?sep=([^\s"]|\t)"?[ ,;\t]*\r?\n', re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    """The detected layout of a delimited text file: its separator, header and first rows."""

    separator: str
    above: list[list[str]]
    """The rows above the header."""
    header: list[str]
    header_end: int
    """The line on which the header ends."""
    agreement: float
    """The share of the first rows that have as many cells as the header."""
    rows: list[list[str]]
    """The first rows below the header."""


def rows_of(text: str, separator: str, *, strict: bool = False, quotes: bool = True) -> Any:
    """A `csv.reader` that takes cells as long as our own limit."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    return csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    )


def find_dialect(data: bytes, *, tabular: bool) -> Dialect | None:
    """Detects the separator and header of delimited text, such as CSV or TSV.

    None for one value to a line. `tabular` says that the file's name promises a table.
    """
    end = data.find(b"\n", max(_HEAD_BYTES, data.find(b"\n") + 1))
    head = data[: end if end > 0 else len(data)].decode()
    hint = _EXCEL_HINT.match(data)
    if hint:
        head = "\n" + head.partition("\n")[2]
    separators = hint[1].decode() if hint else _SEPARATORS
    found = [_under(head, separator) for separator in separators if separator in head]
    fitting = [dialect for dialect in found if dialect and _is_plausible(dialect, tabular)]
    return max(fitting, key=_merit, default=None)


def _under(head: str, separator: str) -> Dialect | None:
    rows, ends = [], []
    reader = rows_of(head, separator)
    try:
        for row in islice(reader, HEAD_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        return None
    at = header_position(rows)
    below = [row for row in rows[at + 1 :] if filled(row)]
    widths = Counter(map(len, below))
    width = len(rows[at])
    agreement = max(widths[width], 0.9 * widths[width + 1]) / len(below) if below else 1.0
    return Dialect(separator, rows[:at], rows[at], ends[at], agreement, below)


def _known_names(dialect: Dialect) -> int:
    return sum(map(is_usual, dialect.header))


def _is_plausible(dialect: Dialect, tabular: bool) -> bool:
    header, titles = filled(dialect.header), [row for row in dialect.above if filled(row)]
    if len(dialect.header) < 2:
        return False
    if dialect.separator == " ":
        return _known_names(dialect) >= 2 and dialect.agreement > 0.8 and not titles
    # "score" above "0,5" is one column with decimal commas, and above "a;b" one of lists.
    if titles and len(titles[0]) == 1 and not _known_names(dialect):
        if is_usual(titles[0][0]) or all(map(is_numeral, header)):
            return False
        if dialect.agreement < 0.9 or not dialect.rows:
            return False
    if len(titles) > len(dialect.rows) + 5 or (titles and dialect.agreement < 0.5):
        return _known_names(dialect) > 1
    if _known_names(dialect) and not titles:
        return tabular or dialect.agreement > 0.5 or _known_names(dialect) > 1
    if tabular:
        return True
    numbers = dialect.separator == "," and len(header) == 2 and all(map(is_numeral, header))
    return dialect.agreement >= 0.9 and not numbers


def _merit(dialect: Dialect) -> tuple[bool, int, float, int]:
    named = not any(map(is_numeral, dialect.header))
    regular = dialect.agreement > 0.5 or not dialect.above
    return (regular, _known_names(dialect), dialect.agreement + named, -dialect.header_end)


def quotes_are_regular(data: bytes, separator: str) -> bool:
    """Whether every quote opens a cell, closes one or is doubled, as RFC 4180 has it."""
    buffer = np.frombuffer(data, np.uint8)
    may_touch = np.zeros(256, bool)
    may_touch[list(f'{separator}\r\n"'.encode())] = True
    seen = 0
    for quotes in _positions(buffer, ord('"')):
        # Beyond either end of the data, "clip" gives the quote itself, which passes.
        before = buffer.take(quotes[seen % 2 :: 2] - 1, mode="clip")
        after = buffer.take(quotes[1 - seen % 2 :: 2] + 1, mode="clip")
        if not (may_touch.take(before).all() and may_touch.take(after).all()):
            return False
        seen += len(quotes)
    return seen % 2 == 0


def _positions(buffer: Any, byte: int) -> Iterator[Any]:
    for start in range(0, len(buffer), _BLOCK):
        yield np.flatnonzero(buffer[start : start + _BLOCK] == byte) + start

"""The table that holds ratings, which often comes with no header."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, keyword, listed
from goldbench.io.formats.grid import FIRST_LINE_GUESSED, is_numeral
from goldbench.io.formats.hints import Hints
from goldbench.io.formats.tables import read_table
from goldbench.io.formats.text import is_path
from goldbench.io.table import Table


def rating_table(source: Any, named: Sequence[str], wide: bool, hints: Hints) -> Table:
    """The columns of a text file may be named by number, from 1, and it then needs no header."""
    if isinstance(source, np.ndarray) and source.ndim == 2:
        source = {f"rater {place}": own for place, own in enumerate(source.T, start=1)}

    def read(*, numbered: bool) -> Table:
        return read_table(source, replace(hints, numbered=numbered))

    if not is_path(source):
        return read(numbered=False)
    if not named or not all(name.isdecimal() and int(name) for name in named):
        return _with_header_checked(read(numbered=False))
    with suppress(InputError):
        table = read(numbered=False)
        names = table.names
        in_order = tuple(dict.fromkeys(names) if wide else sorted(set(names)))
        if set(named) <= set(names) and names == in_order:
            return _with_header_checked(table)
        is_data = any(_recurs(table)) or any(map(is_numeral, names)) or len(names) == 1
        if table.form != "text" or not is_data:
            return replace(table, names=tuple(str(at + 1) for at in range(len(names))))
    return read(numbered=True)


def _recurs(table: Table) -> list[bool]:
    """For each column, whether its header is also one of its values."""
    columns = map(table.read, range(len(table.names)))
    return [one.kind != "list" and one.name in one.keys().names for one in columns]


def _with_header_checked(table: Table) -> Table:
    """A first line of ratings makes a poor header, and would be lost."""
    if table.form != "text" or len(table.names) < 2:
        return table
    if 2 * sum(_recurs(table)) <= len(table.names):
        return table
    message = (
        f"{table.label}: the first line, {listed(table.names)}, was read as the header, though "
        "those values recur below it."
    )
    remedy = (
        "If it holds ratings, add a header line, or name the columns by number: "
        f"{keyword('rater', 1)}."
    )
    numbered = table.names == tuple(sorted(set(table.names)))
    finding = FIRST_LINE_GUESSED(message, remedy, severity="info" if numbered else "warning")
    return replace(table, findings=(*table.findings, finding))

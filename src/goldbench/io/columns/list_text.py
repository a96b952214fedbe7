"""Several values written in one cell: `["a", "b"]`, `['a' 'b']`, `{a,b}` or `a|b`."""

import ast
import json
import re
import warnings
from contextlib import suppress

import polars as pl

from goldbench.io.columns.cells import cell_text

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = rf"(?:{QUOTED}|-?[0-9]+(?:\.[0-9]*)?)"
WRITTEN_LIST = rf"^\[\s*(?:{_ITEM}(?:[,\s]+{_ITEM})*,?\s*)?\]$"

_BRACKETS = ("[]", "()", "{}")


def split_cells(cells: pl.Series, separators: str) -> pl.Series:
    """Each cell as a list of text."""
    if separators:
        first = separators[0]
        lists = cells.str.replace_many(dict.fromkeys(separators, first)).str.split(first)
    else:
        lists = cells.to_frame("cell").select(pl.concat_list("cell")).to_series()
    bracketed = cells.str.contains(r"(?s)^[\[({].*[\])}]$").fill_null(False)
    written = {cell: _items(cell, separators) for cell in cells.filter(bracketed).unique()}
    written = {cell: items for cell, items in written.items() if items is not None}
    if not written:
        return lists
    keys = pl.Series(list(written))
    positions = cells.replace_strict(keys, pl.int_range(len(keys), eager=True), default=None)
    parsed = pl.Series(list(written.values()), dtype=pl.List(pl.String)).gather(positions)
    return parsed.zip_with(positions.is_not_null(), lists)


def _items(cell: str, separators: str) -> list[str | None] | None:
    if cell[0] + cell[-1] not in _BRACKETS:
        return None
    if cell[0] == "[":
        with suppress(ValueError, RecursionError):
            return [cell_text(item) for item in json.loads(cell)]
    # Free text may well be in brackets. There, only what a program wrote counts as a list.
    if cell[0] != "[" and not separators:
        return None
    inside = cell[1:-1]
    if re.match(WRITTEN_LIST, f"[{inside}]"):
        return [_unquoted(item) for item in re.findall(_ITEM, inside)]
    if not separators or cell[0] in inside:
        return None
    return [item.strip().strip('"') for item in re.split(f"[,{re.escape(separators)}]", inside)]


def _unquoted(item: str) -> str:
    if item[0] not in "'\"":
        return item
    if "\\" in item:
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(item))
    return item[1:-1]

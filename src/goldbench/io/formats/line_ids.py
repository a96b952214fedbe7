"""Lines of text that start or end with an id, as Kaldi's and NIST's transcripts do."""

from dataclasses import replace

import numpy as np
import polars as pl

from goldbench.core.inputs import Column
from goldbench.io.columns.ids import positions
from goldbench.io.columns.numerals import NUMERAL
from goldbench.io.columns.text_column import TextColumn
from goldbench.io.names import is_key_like
from goldbench.io.table import LONE_COLUMN, Table

_ID = r"(?<id>[\w.:/#-]*(?:\d|\w_\w)[\w.:/#-]*)"
_PLACES = (
    rf"^\s*{_ID}(?:\s*\|\s*|\s+|$)(?<text>.*)$",
    rf"^(?<text>.*?)\s*\({_ID}(?:\s+-?[\d.]+)?\)\s*$",
    rf"^(?<text>.*?)(?:^|\s+){_ID}\s*$",
)
_FEWEST_LINES, _GLANCE = 3, 200


def with_ids_apart(tables: list[Table]) -> list[Table]:
    """What looks like ids is text, unless every table has ids that could join it to the others."""
    parted = [_apart(table) if table.form == "text" else table for table in tables]
    if not all(any(map(is_key_like, table.names)) for table in parted):
        return tables
    ids = [new.column("id") for new, old in zip(parted, tables, strict=True) if new is not old]
    return tables if any(_are_answers(ids[0], other) for other in ids[1:]) else parted


def _are_answers(ours: Column, theirs: Column) -> bool:
    """Files in one order that differ in some, as number plates would where one was misread."""
    if len(ours) != len(theirs):
        return False
    rows = positions(theirs, ours)
    return bool((rows < 0).any() and (rows == np.arange(len(rows)))[rows >= 0].all())


def _apart(lines: Table) -> Table:
    """With the columns `id` and the text, if every line has an id of its own in one place."""
    column = lines.column(LONE_COLUMN) if lines.names == (LONE_COLUMN,) else None
    if not isinstance(column, TextColumn):
        return lines
    rows = np.flatnonzero((column.cells.str.strip_chars() != "").fill_null(False).to_numpy())
    cells = column.cells.gather(rows)
    for place in _PLACES if len(rows) >= _FEWEST_LINES else ():
        if _has_ids(_parted(cells.head(_GLANCE), place), place) and _has_ids(
            parts := _parted(cells, place), place
        ):
            origin, names = column.origin.take(rows), ("id", LONE_COLUMN)
            columns = [
                TextColumn(parts["id"], "id", origin),
                TextColumn(parts["text"], LONE_COLUMN, origin),
            ]
            return replace(
                lines, names=names, height=len(rows), read=columns.__getitem__, untrimmed=None
            )
    return lines


def _parted(cells: pl.Series, place: str) -> pl.DataFrame:
    return cells.str.extract_groups(place).struct.unnest()


def _has_ids(parted: pl.DataFrame, place: str) -> bool:
    ids, texts = parted["id"], parted["text"]
    if ids.has_nulls() or not ids.is_unique().all() or (texts == "").sum() > len(ids) / 2:
        return False
    # Where the next word is like an id too, all the words may be.
    if texts.str.contains(place).sum() > len(ids) / 2:
        return False
    if not ids.str.contains(NUMERAL).any():
        return True
    # A bare number is an id only if the numbers count the lines, or are padded with zeros.
    numbers = ids.cast(pl.Int64, strict=False).sort()
    counting = not numbers.has_nulls() and (numbers.diff() == 1).all() and len(ids) >= 10
    padded = ids.str.len_bytes().n_unique() == 1 and ids.str.contains(r"^0\d\d").any()
    return bool(counting or padded)

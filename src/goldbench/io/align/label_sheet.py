"""A sheet of sampled items with their labels, as the gold of the whole pool of predictions."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, counted, keyword
from goldbench.core.inputs import Column, refuse
from goldbench.core.roles import INCLUSION, TRUTH
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import positions, repeated_rows
from goldbench.io.schema.tables import Tables
from goldbench.io.sources import Sources
from goldbench.io.table import Table

CHECK, ANSWER_OF = "check", "answer_of"
DIGITS = 4
"""Of a probability in a sheet: few enough that a spreadsheet saves it as it was."""
_AS_WRITTEN = "Restore it from the sheet that `plan` wrote, and fill in only the truth."
_LETTERS = str.maketrans("0123456789", "ghjkmnpqrs")


def mark_of(text: str) -> str:
    """A short name that gives nothing away. It has no digit for a spreadsheet to convert."""
    return hashlib.sha256(text.encode()).hexdigest()[:6].translate(_LETTERS)


def checks_of(ids: Sequence[str | None], chances: Floats) -> list[str]:
    """A mark for each row, by which an edit shows."""
    return [mark_of(f"{a}\0{b:.{DIGITS}g}") for a, b in zip(ids, chances, strict=True)]


def is_sheet(table: Table | None) -> bool:
    """Whether a table says with what chance each of its items was drawn."""
    return table is not None and INCLUSION.name in table


def chances_in(sheet: Table) -> Column:
    """A sheet's inclusion probabilities, once they are found to be as they were written."""
    column = sheet.column(INCLUSION.name)
    refuse(column, column.missing(numeric=True), "holds no probability", _AS_WRITTEN)
    chances = column.numbers()
    refuse(column, (chances <= 0) | (chances > 1), "holds {}, which is no probability", _AS_WRITTEN)
    if CHECK in sheet and "id" in sheet:
        marks = checks_of(sheet.column("id").texts(), chances)
        edited = np.array(marks) != np.array(sheet.column(CHECK).texts(), dtype=object)
        refuse(column, edited, "holds {}, and that or the row's id was edited", _AS_WRITTEN)
    return column


def rows_in_pool(sheet: Table, pool: Column) -> Ints:
    """The position of each of a sheet's items among these ids."""
    if (ids := sheet.ids if "id" not in sheet else sheet.column("id")) is None:
        raise InputError(f"{sheet.label} has no column id, so its items cannot be found. Add it.")
    rows = positions(ids, pool)
    remedy = "Give the predictions that it was planned for. Ids are text, so 007 is not 7."
    refuse(ids, rows < 0, "holds {}, which the predictions lack", remedy)
    return rows


def with_sheet(tables: Tables, sources: Sources) -> tuple[Tables, Sources]:
    """With a gold that has a row for every item of the pool, empty where it was not drawn."""
    sheet, log = tables.gold, next(iter(tables.systems.values()), None)
    assert sheet is not None
    keyed = log is not None and log.ids is not None
    count = answered(sources) if log is None else len(log)
    pool = log.ids if log is not None and log.ids is not None else as_column(np.arange(count), "id")
    drawn, chances = rows_in_pool(sheet, pool), chances_in(sheet)
    if len(twice := repeated_rows(pool.take(drawn))):
        raise InputError(
            f"repeats an item ({counted(len(twice), 'such row')}). Keep one row for each.",
            at=chances.place(int(twice[0])),
        )
    _check_pool(chances.numbers(), count, sheet.label)
    rows = np.full(count, -1)
    rows[drawn] = np.arange(len(drawn))
    truth = sheet.column(sources.truth) if isinstance(sources.truth, str) else None
    truth = truth or sheet.find(*TRUTH.names) or sheet.column(TRUTH.name)
    gold = sheet.select([truth.name, chances.name]).take(rows).with_key(log.key if log else ())
    extras = {**sources.extras, INCLUSION.name: chances.name}
    sources = replace(sources, truth=truth.name, extras=extras, id=sources.id if keyed else False)
    return replace(tables, gold=gold), sources


def answered(sources: Sources) -> int:
    """The number of items, where the answers are arrays."""
    given = (sources.prediction, sources.score, sources.probabilities)
    first: Any = next((one for one in given if one is not None), None)
    while isinstance(first, Mapping):
        first = next(iter(first.values()))
    if first is None:
        raise InputError(f"There are no predictions. Give them as {keyword('data')}.")
    return len(first)


def _check_pool(chances: Floats, count: int, label: str) -> None:
    """The inverses of the probabilities add up to about the size of the pool."""
    weights = 1 / chances
    slack = 4 * np.sqrt(weights @ (weights - 1)) + 0.002 * count
    if abs(weights.sum() - count) > slack:
        raise InputError(
            f"The probabilities in {label} stand for about {weights.sum():,.0f} items, and the "
            f"predictions have {count:,}. Give all the predictions that it was planned for, and "
            "the sheet as it was written: a row with no label stays, with an empty truth."
        )

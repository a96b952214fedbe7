"""Finds the column that says when each row happened."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError
from goldbench.core.inputs import Column, Unread, sample_rows
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import count_distinct
from goldbench.io.columns.times import (
    are_dates,
    dates_in,
    is_epoch,
    may_be_digits_of_dates,
    moments,
)
from goldbench.io.names import words_of
from goldbench.io.schema.levels import levels_of
from goldbench.io.schema.meanings import TIME_WORDS, meaning_of

NO_TIME = 0
"""The moment that stands in where a whole part of a stream has no date."""
_FEWEST_TIMES = 5
_MOST_COLUMNS = 200
_GLANCE = 300
_MOST_GAPS = 0.5
_WITH_A_YEAR = re.compile(r".{0,16}(?<!\d)[12]\d{3}(?!\d).{0,32}")
_OF_A_LOG = {"date", "day", "week", "period"}
"""Whole numbers under these names count the steps of a calendar, wherever they stand."""


def find_time(
    columns: Sequence[Unread],
    size: int,
    unit: Column | None = None,
    date_format: str | None = None,
    *,
    dates_only: bool = False,
) -> Column | None:
    """A column of dates, or else one that counts the steps of a series or a panel.

    Of several, one that is called just `date` or the like is taken, or else one in order.
    """
    rows = sample_rows(size, _GLANCE)
    usable = [one for one in columns if meaning_of(one.name) in (None, "time")]
    usable.sort(key=lambda one: meaning_of(one.name) is None)
    dated = list(_dated(usable[:_MOST_COLUMNS], rows, date_format))
    dated.sort(
        key=lambda pair: (TIME_WORDS.issuperset(words_of(pair[0].name)), pair[1]), reverse=True
    )
    for one, _ in dated:
        if (found := _whole(one, date_format)) is not None:
            return found
    counters = (one for one in usable if meaning_of(one.name) == "time" and not dates_only)
    if {"month", "day"} <= {word for one in usable for word in words_of(one.name)}:
        # Neither a day of the month nor a month is a place in time.
        return None
    return next((own for one in counters if (own := _steps(one, rows, unit))), None)


def as_time(column: Column, date_format: str | None = None) -> Column:
    """With its dates read. A row with no time takes that of the row before it."""
    column = _read(column, date_format)
    if (gaps := column.missing(numeric=not are_dates(column))) is None:
        return column
    if gaps.all():
        return as_column(np.full(len(gaps), NO_TIME, "datetime64[us]"), column.name, column.origin)
    known = np.where(gaps, int(gaps.argmin()), np.arange(len(gaps)))
    return column.take(np.maximum.accumulate(known))


def _read(column: Column, date_format: str | None) -> Column:
    """With a gap for each cell that is no time. Plain numbers stay as they are."""
    if column.kind == "text" or date_format or may_be_digits_of_dates(column):
        return dates_in(column, date_format)
    return column


def _dated(
    columns: Sequence[Unread], rows: Ints, date_format: str | None
) -> Iterator[tuple[Unread, bool]]:
    """Those that seem to hold dates, and whether each is in order."""
    for one in columns:
        with suppress(InputError):
            named = meaning_of(one.name) == "time"
            first = next(filter(None, one.read(rows[:: max(len(rows) // 8, 1)]).texts()), "")
            # Without a name or a year, "1-2" and "1.2.10" are more likely ranges and versions.
            if not (named or (_WITH_A_YEAR.fullmatch(first) and not _is_number(first))):
                continue
            if (dates := _dates(one.read(rows), date_format)) is not None:
                steps = np.diff(moments(dates))
                yield one, bool(min(np.mean(steps < 0), np.mean(steps > 0)) < 0.1)


def _is_number(text: str) -> bool:
    return re.fullmatch(r"[-+]?[\d,]*[.,]?\d*(e[-+]?\d+)?", text, re.IGNORECASE) is not None


def _dates(column: Column, date_format: str | None) -> Column | None:
    """The column as times, if most of its cells are dates or Unix times."""
    if column.kind in ("list", "boolean"):
        return None
    column = _read(column, date_format)
    gaps = column.missing(numeric=not are_dates(column))
    if gaps is not None and gaps.mean() > _MOST_GAPS:
        return None
    return column if are_dates(column) or is_epoch(column) else None


def _whole(one: Unread, date_format: str | None) -> Column | None:
    with suppress(InputError):
        if (dates := _dates(one.read(None), date_format)) is not None:
            return as_time(dates)
    return None


def _steps(one: Unread, rows: Ints, unit: Column | None) -> Column | None:
    """A year or an hour is an ordinary feature, unless each unit has one row for each."""
    with suppress(InputError):
        levels = levels_of(one.read(rows))
        if levels is None or not levels.ordered or levels.count < _FEWEST_TIMES:
            return None
        column = one.read(None)
        if column.kind != "integer" or column.missing(numeric=True) is not None:
            return None
        if _OF_A_LOG.issuperset(words_of(one.name)[:1]) and levels.count >= 2 * _FEWEST_TIMES:
            return column
        times = len(np.unique(column.numbers()))
        units = 1 if unit is None else len(unit.keys().names)
        regular = np.ptp(column.numbers()) < 2 * times
        if regular and 2 * len(column) > times * units >= len(column):
            return column if unit is None or count_distinct(unit, column) == len(column) else None
    return None

"""Finds the column that says when each row happened."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError
from goldbench.core.inputs import Column, Unread, sample_rows
from goldbench.io.columns.ids import count_distinct
from goldbench.io.columns.times import dates_in, is_epoch, moments
from goldbench.io.names import words_of
from goldbench.io.schema.levels import levels_of
from goldbench.io.schema.meanings import meaning_of

_FEWEST_TIMES = 5
_MOST_COLUMNS = 200
_GLANCE = 300
_MOST_GAPS = 0.1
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

    Of several, the one that the rows follow is taken, and then one that is named like a time.
    """
    rows = sample_rows(size, _GLANCE)
    usable = [one for one in columns if meaning_of(one.name) in (None, "time")]
    usable.sort(key=lambda one: meaning_of(one.name) is None)
    dated = list(_dated(usable[:_MOST_COLUMNS], rows, date_format))
    for one, _ in sorted(dated, key=lambda pair: -pair[1]):
        if (found := _whole(one, date_format)) is not None:
            return found
    counters = (one for one in usable if meaning_of(one.name) == "time" and not dates_only)
    return next((own for one in counters if (own := _steps(one, rows, unit))), None)


def as_time(column: Column, date_format: str | None = None) -> Column:
    """With its dates read. A row with no time takes that of the row before it."""
    column = dates_in(column, date_format) or column
    if (gaps := column.missing(numeric=column.kind != "text")) is None:
        return column
    known = np.where(gaps, int(gaps.argmin()), np.arange(len(gaps)))
    return column.take(np.maximum.accumulate(known))


def _dated(
    columns: Sequence[Unread], rows: Ints, date_format: str | None
) -> Iterator[tuple[Unread, bool]]:
    """Those that seem to hold dates, and whether each is in order."""
    for one in columns:
        with suppress(InputError):
            named = meaning_of(one.name) == "time"
            first = next(filter(None, one.read(rows[:3]).texts()), "")
            # Without a name or a year, "1-2" and "1.2.10" are more likely ranges and versions.
            if not (named or (_WITH_A_YEAR.fullmatch(first) and not _is_number(first))):
                continue
            if (dates := _dates(one.read(rows), date_format)) is not None:
                steps = np.diff(moments(dates))
                yield one, bool(min(np.mean(steps < 0), np.mean(steps > 0)) < 0.1)


def _is_number(text: str) -> bool:
    return re.fullmatch(r"[-+]?[\d,]*[.,]?\d*(e[-+]?\d+)?", text, re.IGNORECASE) is not None


def _dates(column: Column, date_format: str | None) -> Column | None:
    gaps = column.missing()
    if gaps is not None and gaps.mean() > _MOST_GAPS:
        return None
    return dates_in(column, date_format) or (column if is_epoch(column) else None)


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

"""Columns of times: dates, each column in one reading, or else plain numbers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, cell, numbers_or_nan, refuse, sample_rows
from goldbench.core.result import Finding

if TYPE_CHECKING:
    import polars as pl

    from goldbench.io.columns.dates import Dates

PERIODS_IN_UTC = FindingType("periods-in-utc", "info", "Times were converted to UTC.")

SECOND = 1_000_000
_DAY = 86_400 * SECOND
_YEARS_IN_DIGITS = (1900, 2100)
_EPOCHS = {
    "seconds since 1970": (SECOND, 0),
    "milliseconds since 1970": (1e3, 0),
    "microseconds since 1970": (1, 0),
    "nanoseconds since 1970": (1e-3, 0),
    "a spreadsheet's days since 1900": (_DAY, -25_569 * _DAY),
}
"""The microseconds in a unit, and where the count starts."""
_RECENT = (6.3e8 * SECOND, 4.1e9 * SECOND)
"""From 1990 to 2100, a count shows its own unit."""


class Clock(NamedTuple):
    """Timestamps in UTC and local time, as microseconds since 1970, with NaN in an empty cell."""

    utc: Floats
    local: Floats
    """As a clock in each cell's own zone shows it."""


def as_times(columns: Sequence[Column], date_format: str | None = None) -> list[Column]:
    """The columns with their dates read. Numbers stay, unless all are dates such as 20210521.

    The columns are of one evaluation, so one that has a single reading settles it for the others.
    """
    numeric = [one for one in columns if one.kind != "text"]
    if date_format is None and not all(map(may_be_digits_of_dates, numeric)):
        dated = iter(as_times([one for one in columns if one.kind == "text"]))
        return [next(dated) if one.kind == "text" else one for one in columns]
    return _dated(columns, date_format) if columns else []


def dates_in(column: Column, date_format: str | None = None) -> Column:
    """The column with its dates read, and any other cell missing, where only their order counts.

    Of two readings, that is taken under which the rows least often go back in time.
    """
    from goldbench.io.columns.moment_column import MomentColumn

    if isinstance(column, MomentColumn):
        return column
    dates = min(
        _readings(column, date_format).values(),
        key=lambda dates: (dates.local.null_count(), (dates.local.to_physical().diff() < 0).sum()),
    )
    return MomentColumn(dates.local, column.name, column.origin, dates.offsets)


def is_epoch(column: Column) -> bool:
    """Whether it holds Unix times, in seconds or a finer unit."""
    if column.kind not in ("integer", "real"):
        return False
    numbers = numbers_or_nan(column)
    least, most = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    units = (size for size, start in _EPOCHS.values() if not start)
    return any(_RECENT[0] <= least * size and most * size <= _RECENT[1] for size in units)


def time_steps(column: Column) -> Ints:
    """Each row's rank among the distinct times."""
    return np.unique(moments(column), return_inverse=True)[1]


def are_dates(column: Column) -> bool:
    """Whether a column that `as_times` gave holds dates, and not numbers."""
    return column.kind == "text"


def moments(column: Column) -> Floats:
    """A column of times as floats: numbers as they are, and dates in microseconds."""
    return clock(column).utc if are_dates(column) else column.numbers()


def clock(column: Column) -> Clock:
    """The dates of a column, as numbers."""
    from goldbench.io.columns.moment_column import MomentColumn

    (dates,) = _dated([column], None)
    assert isinstance(dates, MomentColumn)
    utc = _microseconds(dates.utc)
    return Clock(utc, utc if dates.local is dates.utc else _microseconds(dates.local))


def on_a_calendar(column: Column) -> tuple[Clock, tuple[Finding, ...]]:
    """As `clock`, where numbers must be dates too: Unix times, or the days of a spreadsheet."""
    if are_dates(column):
        return clock(column), ()
    numbers = column.numbers()
    least, most = numbers.min(), numbers.max()
    for unit, (size, start) in _EPOCHS.items():
        if _RECENT[0] <= least * size + start and most * size + start <= _RECENT[1]:
            message = f"Column {quoted(column.name)} was read as {unit}, in UTC."
            utc = numbers * size + start
            return Clock(utc, utc), (PERIODS_IN_UTC(message),)
    raise InputError(
        f"holds numbers from {least:g} to {most:g}, which have no calendar. Give dates such as "
        f"2026-03-02 14:00, or Unix times, or say how to read them with {keyword('date_format')}.",
        at=column.place(0),
    )


def _microseconds(moments: "pl.Series") -> Floats:
    return np.array(moments.dt.epoch("us").to_numpy(), dtype=np.float64)


def may_be_digits_of_dates(column: Column) -> bool:
    """Whether a column's integers can all be read as compact dates, such as 20210521."""
    if column.kind != "integer":
        return False
    # The shortest, 190001, is a year and a month.
    if not np.nanmin(numbers_or_nan(column), initial=np.inf) > 190_000:
        return False
    for part in (column.take(sample_rows(len(column), 100)), column):
        years = [dates.local.dt.year() for dates in _fitting(part, None).values()]
        if not any(year.is_between(*_YEARS_IN_DIGITS).all() for year in years):
            return False
    return True


def _dated(columns: Sequence[Column], date_format: str | None) -> list[Column]:
    from goldbench.io.columns.moment_column import MomentColumn

    unread = [one for one in columns if not isinstance(one, MomentColumn)]
    found = [_fitting(one, date_format) for one in unread]
    if date_format is not None and any(found):
        # Another file may write its dates in a way that needs no format.
        found = [fits or _fitting(one, None) for one, fits in zip(unread, found, strict=True)]
    settled = {name for fits in found for name in fits if all(name in o or not o for o in found)}
    settled = settled or {next(iter(fits)) for fits in found if len(fits) == 1}
    read = iter(
        _moment_column(one, {k: v for k, v in fits.items() if k in settled} or fits, date_format)
        for one, fits in zip(unread, found, strict=True)
    )
    return [one if isinstance(one, MomentColumn) else next(read) for one in columns]


def _readings(column: Column, date_format: str | None) -> "dict[str, Dates]":
    import polars as pl

    from goldbench.io.columns import dates
    from goldbench.io.columns.coding import factorised
    from goldbench.io.columns.ids import id_texts

    cells = id_texts(column)
    try:
        if date_format is None and (quick := dates.iso_dates(cells)):
            return dict.fromkeys(dates.READINGS, quick)
        distinct, positions = factorised(cells)
        found = dates.readings_of(distinct, date_format)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{keyword('date_format', date_format)} is no format of dates. Write one such as "
            "%d/%m/%Y or %m/%d/%y %H:%M."
        ) from error
    rows = pl.Series(positions).cast(pl.Int64).set(cells.is_null(), None)
    return {name: reading.gather(rows) for name, reading in found.items()}


def _fitting(column: Column, date_format: str | None) -> "dict[str, Dates]":
    """The readings under which every cell is a date."""
    n_missing = 0 if (missing := column.missing()) is None else int(missing.sum())
    found = _readings(column, date_format)
    return {name: dates for name, dates in found.items() if dates.local.null_count() == n_missing}


def _moment_column(column: Column, fitting: "dict[str, Dates]", date_format: str | None) -> Column:
    from goldbench.io.columns.dates import WEEKS
    from goldbench.io.columns.moment_column import MomentColumn

    if not fitting:
        readings = _readings(column, date_format).values()
        best = min(readings, key=lambda dates: dates.local.null_count())
        unread = best.local.is_null().to_numpy() & (column.keys().codes >= 0)
        if date_format is not None:
            fault = f"holds {{}}, which does not fit {keyword('date_format', date_format)}"
            refuse(column, unread, fault, "Correct the format or those rows.")
        remedy = "Give numbers, or dates that are all written one way, such as 2024-03-31 14:00."
        refuse(column, unread, "holds {}, which is no time", remedy)
    (first, dates), *others = fitting.items()
    for name, other in others:
        # Six digits are weeks only where they cannot be months.
        if name != WEEKS and other is not dates and (unlike := dates.local != other.local).any():
            row = int(unlike.arg_true()[0])
            formats = (
                keyword("date_format", _format_of(column, row, reading))
                for reading in (first, name)
            )
            raise InputError(
                f"holds {cell(column, row)}, and its dates can all be read with the {first} or "
                f"with the {name}.\nSay which with {' or '.join(formats)}.",
                at=column.place(row),
            )
    return MomentColumn(dates.local, column.name, column.origin, dates.offsets)


def _format_of(column: Column, row: int, reading: str) -> str:
    """The format that a cell such as 03/04/2024 has under this reading."""
    from goldbench.io.columns.dates import DAY_FIRST, YEAR_FIRST

    text = (column.take(np.array([row])).texts()[0] or "").split()[0]
    mark = next((letter for letter in text if not letter.isdigit()), "")
    year = "%y" if mark and len(text.split(mark)[-1]) == 2 else "%Y"
    if reading == YEAR_FIRST:
        return mark.join([year, "%m", "%d"])
    return mark.join(["%d", "%m", year] if reading == DAY_FIRST else ["%m", "%d", year])

"""Cuts a log into hours, days, weeks or months, by the clock of its own time zone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from goldbench.core.arrays import Floats, Ints, split_by
from goldbench.core.errors import InputError, counted, keyword, quoted
from goldbench.core.inputs import Column, refuse
from goldbench.core.result import Finding
from goldbench.io.columns.times import PERIODS_IN_UTC, SECOND, on_a_calendar

Period = Literal["hour", "day", "week", "month"]
MOST_PERIODS = 10_000
_HOUR = 3600 * SECOND
_LENGTHS = {"hour": _HOUR, "day": 24 * _HOUR, "week": 168 * _HOUR}
_TO_MONDAY = 72 * _HOUR
"""1970 began on a Thursday."""
_WHOLE = 0.9
_FARTHEST = 50 * 365 * 24 * _HOUR


@dataclass(frozen=True)
class Periods:
    """Those that have rows, in order."""

    unit: Period
    numbers: Ints
    """Counted from the one in which 1970 began."""
    codes: Ints
    """Each row's place among them."""
    times: Ints
    """Each row's local time, in microseconds."""
    findings: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, column: Column, unit: Period) -> "Periods":
        refuse(column, column.missing(), "has no time", "Fill it in, or remove those rows.")
        local, findings = _local(column)
        times = local.astype(np.int64)
        _refuse_strays(column, times)
        number = _numbered(times, unit)
        first = number.min()
        number -= first
        present = np.bincount(number) > 0
        if (count := int(present.sum())) > MOST_PERIODS:
            raise InputError(
                f"The times span {counted(count, unit)}, and the limit is {MOST_PERIODS:,}. Choose "
                f"a longer {keyword('period')}, or give the latest rows."
            )
        codes = (np.cumsum(present) - 1).astype(np.int16)[number]
        return cls(unit, np.flatnonzero(present) + first, codes, times, findings)

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def rows(self) -> list[Ints]:
        return split_by(self.codes)

    def starts(self, numbers: Ints) -> Ints:
        if self.unit == "month":
            return numbers.astype("datetime64[M]").astype("datetime64[us]").astype(np.int64)
        return numbers * _LENGTHS[self.unit] - _TO_MONDAY * (self.unit == "week")

    def named(self, numbers: Ints) -> list[str]:
        moments = self.starts(numbers).astype("datetime64[us]")
        return list(map(str, np.datetime_as_string(moments, "m" if self.unit == "hour" else "D")))

    @cached_property
    def names(self) -> list[str]:
        return self.named(self.numbers)

    @cached_property
    def seconds(self) -> Floats:
        return self.starts(self.numbers) / SECOND

    @property
    def empty(self) -> Ints:
        """The numbers of those between the first and the last that have no row."""
        return np.setdiff1d(np.arange(self.numbers[0], self.numbers[-1]), self.numbers)

    @cached_property
    def last_is_open(self) -> bool:
        """Whether it has fewer rows, and stops sooner, than those before it do."""
        if len(self) < 2:
            return False
        numbers, rows = self.numbers[-9:], self.rows[-9:]
        starts, ends = self.starts(numbers), self.starts(numbers + 1)
        reach = ([self.times[own].max() for own in rows] - starts) / (ends - starts)
        sizes = np.array([len(own) for own in rows])
        return all(own[-1] < _WHOLE * np.median(own[:-1]) for own in (reach, sizes))


def _refuse_strays(column: Column, times: Ints) -> None:
    """One date of 9999 or 1900 would put thousands of empty periods between it and the rest."""
    if np.ptp(times) > _FARTHEST:
        far = np.abs(times - np.median(times)) > _FARTHEST
        fault = "holds {}, which is over 50 years from the middle of the log"
        refuse(column, far, fault, "If it stands for an unknown date, remove those rows.")


def _numbered(times: Ints, unit: Period) -> Ints:
    if unit != "month":
        return (times + _TO_MONDAY * (unit == "week")) // _LENGTHS[unit]
    days = times // _LENGTHS["day"]
    every = np.arange(days.min(), days.max() + 1).astype("datetime64[D]")
    return np.asarray(every.astype("datetime64[M]").astype(np.int64)[days - days.min()])


def _local(column: Column) -> tuple[Floats, tuple[Finding, ...]]:
    (utc, local), findings = on_a_calendar(column)
    # Summer time moves a zone's clock by an hour.
    if local is utc or np.ptp(local - utc) <= _HOUR:
        return local, findings
    message = f"Column {quoted(column.name)} mixes time zones, so periods follow UTC."
    return utc, (PERIODS_IN_UTC(message, "For another zone, convert it first."),)

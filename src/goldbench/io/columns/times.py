"""A column of times, as numbers.

Text must start with the year: `03/04/2024` could be either month.
"""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import Column, refuse

if TYPE_CHECKING:
    import polars as pl

SECOND = 1_000_000
_FORMATS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f")
_YEAR_1000 = -3.06e16


class Clock(NamedTuple):
    """Microseconds since 1970, and NaN in an empty cell."""

    utc: Floats
    local: Floats
    """As a clock in each cell's own zone shows it."""


def time_steps(column: Column) -> Ints:
    """Each row's rank among the distinct times."""
    return np.unique(moments(column), return_inverse=True)[1]


def are_dates(column: Column) -> bool:
    return column.kind == "text"


def moments(column: Column) -> Floats:
    """Numbers as they are, and dates in microseconds."""
    return clock(column).utc if are_dates(column) else column.numbers()


def clock(column: Column) -> Clock:
    from goldbench.io.columns.moment_column import MomentColumn

    if isinstance(column, MomentColumn):
        utc = _microseconds(column.utc)
        return Clock(utc, utc if column.local is column.utc else _microseconds(column.local))
    found = _in_one_format(column.series())
    if len(rows := np.flatnonzero(~(found.utc > _YEAR_1000))):
        rest = column.take(rows)
        labels = rest.keys()
        known = np.array([*map(_moment, labels.names), (np.nan, np.nan)])[labels.codes]
        remedy = "Give numbers, or dates that start with the year, such as 2024-03-31 14:00."
        refuse(
            rest, np.isnan(known[:, 0]) & (labels.codes >= 0), "holds {}, which is no time", remedy
        )
        found.utc[rows], found.local[rows] = known.T
    return found


def _in_one_format(cells: "pl.Series") -> Clock:
    """The cells that are written as the first is, if that is a usual way. It is only for speed."""
    for form in _FORMATS:
        for zone in ("", "%#z"):
            if not np.isnan(_parsed(cells.drop_nulls().head(1), form + zone)).all():
                utc = _parsed(cells, form + zone)
                local = _parsed(cells.str.head(19), form) + utc % SECOND if zone else utc.copy()
                return Clock(utc, local)
    return Clock(*np.full((2, len(cells)), np.nan))


def _parsed(cells: "pl.Series", form: str) -> Floats:
    return _microseconds(cells.cast(str).str.to_datetime(form, time_unit="us", strict=False))


def _microseconds(moments: "pl.Series") -> Floats:
    return np.array(moments.dt.epoch("us").to_numpy(), dtype=np.float64)


def _moment(text: str) -> tuple[float, float]:
    text = text.strip().replace("/", "-").removesuffix(" UTC")
    try:
        moment = datetime.fromisoformat(f"{text}-01" if len(text) == 7 else text)
    except ValueError:
        return np.nan, np.nan
    utc, local = (moment.replace(tzinfo=zone).timestamp() for zone in (moment.tzinfo or UTC, UTC))
    return round(utc * SECOND), round(local * SECOND)

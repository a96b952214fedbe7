"""The bucket of each row of a part, such that parts agree without knowing of each other."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import Column, is_numbering
from goldbench.core.tally import Buckets
from goldbench.inference.resampling.bucketed import STRETCHES
from goldbench.inference.resampling.independent import Independent
from goldbench.inference.resampling.units import MOST_BUCKETS, hashed
from goldbench.io.columns.hashing import Hashes, hash_numbers, mixed, name_hasher
from goldbench.io.columns.ids import positions
from goldbench.io.columns.times import are_dates, moments
from goldbench.io.concat import end_to_end
from goldbench.io.schema.timing import NO_TIME
from goldbench.scoring.setup import Setup
from goldbench.scoring.streaming.census import Census

_LAST_ROW = (1 << 32) - 1


class Timeline(NamedTuple):
    """Stretches of equal length, in time or in rows. What lies beyond the last wraps round."""

    start: float
    length: float

    @classmethod
    def of(cls, setup: Setup) -> Self | None:
        """From a stream's first part. None where time does not matter."""
        if setup.times is None:
            return None
        extent, column = setup.inputs.extent, setup.problem.items.columns.get("time")
        if column is None:
            return cls(0, (len(setup.inputs.gold) if extent is None else extent.rows) / STRETCHES)
        when = moments(column)
        first, last = (extent and extent.times) or (when.min(), when.max())
        return cls(first, (last - first) * (1 + 1e-9) / STRETCHES or 1.0)

    def stretch_of(self, times: Floats | Ints) -> Ints:
        return np.floor((times - self.start) / self.length).astype(np.intp) % STRETCHES


@dataclass(frozen=True, eq=False)
class Dependence:
    """What the parts so far show of their units and their times."""

    units: Census | None
    timeline: Timeline | None
    times: Census | None
    """None where the order of the rows is the time."""
    ends: Column | None
    """The first time and the last."""

    def __add__(self, other: Self) -> "Dependence":
        units = self.units + other.units if self.units and other.units else None
        times = self.times + other.times if self.times and other.times else None
        ends = _ends(end_to_end([self.ends, other.ends])) if self.ends and other.ends else None
        return Dependence(units, self.timeline or other.timeline, times, ends)


def bucketed(setup: Setup, first_row: int, timeline: Timeline | None) -> tuple[Buckets, Dependence]:
    """A row's bucket follows from its place in the whole, and a unit's from its name.

    With a timeline the buckets are a grid, of which one side is the stretches of time.
    """
    items, seed, units, times, ends = setup.problem.items, setup.options.seed, None, None, None
    if (column := unit_column(setup)) is not None:
        names = _names(column)
        units = Census.of(names, next(iter(setup.problem.systems.values())).weights)
        buckets = hashed((names & np.uint64(_LAST_ROW)).astype(np.intp), seed, MOST_BUCKETS)
    elif len(items) == len(setup.inputs.gold) and first_row + len(items) <= _LAST_ROW:
        buckets = Independent(_LAST_ROW, seed).buckets(slice(first_row, first_row + len(items)))
    else:
        buckets = hashed(_numbers(setup, first_row) & _LAST_ROW, seed, MOST_BUCKETS)
    if timeline is not None:
        assert buckets.index is not None
        if (dates := items.columns.get("time")) is None:
            stretch = timeline.stretch_of(_numbers(setup, first_row))
        else:
            stretch = timeline.stretch_of(when := moments(dates))
            times, ends = Census.of(mixed(hash_numbers(when))), _ends(dates)
        buckets = Buckets(buckets.index // STRETCHES * STRETCHES + stretch, MOST_BUCKETS)
    return buckets, Dependence(units, timeline, times, ends)


def unit_column(setup: Setup) -> Column | None:
    """The groups, or else a file's ids: a later part may repeat those of an earlier one."""
    columns, inputs = setup.problem.items.columns, setup.inputs
    ids = columns.get("id")
    unsure = inputs.extent and not inputs.gold.children and "group" not in inputs.schema.declined
    return columns.get("group") or (ids if unsure and ids and not is_numbering(ids) else None)


def places(setup: Setup) -> Ints:
    """Of the problem's items among the complete ones, since a task may leave out empty items."""
    items, gold = setup.problem.items, setup.cleaned.inputs.gold
    if len(items) == len(gold):
        return np.arange(len(items))
    return positions(items.columns["id"], gold.columns["id"])


def _numbers(setup: Setup, first_row: int) -> Ints:
    """Each item's place in the whole stream."""
    return first_row + (places(setup) if setup.kept is None else setup.kept[places(setup)])


def _names(column: Column) -> Hashes:
    return mixed(name_hasher(column)(slice(None)))


def _ends(times: Column) -> Column:
    """A copy, so that the part can be let go."""
    when = np.ma.masked_equal(moments(times), NO_TIME if are_dates(times) else np.nan)
    return end_to_end([times.take(np.array([when.argmin(), when.argmax()]))])

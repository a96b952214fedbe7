"""When a run looks at its answers, and how many items it can afford before that."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.splitting.limit import random_order
from goldbench.inference.tests.group_sequential import levels_of

_FRACTIONS = (0.0125, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8)
_FEWEST_UNITS = 30
_RESERVE = 2
"""So many units' cost stays unspent, since some cost more than the mean."""


@dataclass(frozen=True)
class Schedule:
    """The test rows in a random order, a unit at a time. A unit is a whole group, or else a row."""

    order: Ints
    ends: Ints
    """How many rows there are in the first so many units, from none to all."""
    looks: dict[int, float]
    """The confidence level of a look after so many units."""

    @classmethod
    def of(cls, data: Dataset, rows: Ints, seed: int, level: float, *, looks: bool) -> Self:
        order = random_order(data, rows, seed)
        units = np.arange(len(order)) if data.groups is None else data.groups.codes[order]
        ends = np.concatenate([[0], np.flatnonzero(np.diff(units)) + 1, [len(order)]])
        count = len(ends) - 1
        early = {math.ceil(share * count) for share in _FRACTIONS if looks}
        at = [*sorted(units for units in early if _FEWEST_UNITS <= units < count), count]
        return cls(
            order, ends, dict(zip(at, levels_of([n / count for n in at], level), strict=True))
        )

    @property
    def units(self) -> int:
        return len(self.ends) - 1

    def rows(self, start: int, stop: int) -> Ints:
        """Those of some units, in the order of the data."""
        return np.sort(self.order[self.ends[start] : self.ends[stop]])

    def next_stop(self, done: int, per_row: float | None, left: float | None) -> int:
        """Up to which unit to ask now: the next look, or as far as is safe with the money `left`.

        The cost of a row is known only from those so far. So a round at most doubles them, and
        spends at most half of what is left. It is `done` once nothing more can be afforded.
        """
        look = min(at for at in self.looks if at > done)
        if left is None:
            return look
        if per_row is None:
            return done + 1
        affordable = left / per_row if per_row else math.inf
        spare = affordable - _RESERVE * self.ends[done] / done
        within_half = int(np.searchsorted(self.ends, self.ends[done] + affordable / 2, "right")) - 1
        if self.ends[done + 1] - self.ends[done] > spare:
            return done
        return min(look, 2 * done, max(within_half, done + 1))

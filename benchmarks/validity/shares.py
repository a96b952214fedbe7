"""What happened in a job's trials, as counts that later trials add to."""

import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.validity.route import is_warned
from goldbench import Comparison, Estimate


def generator(name: str, seed: int, trial: int | None = None) -> np.random.Generator:
    """Each trial has its own, so a run that was resumed equals one that was not."""
    return np.random.default_rng(
        [seed, zlib.crc32(name.encode()), 0 if trial is None else trial + 1]
    )


@dataclass
class Shares:
    """For each cell and each quantity, its sum and the number of trials that define it."""

    sums: dict[str, dict[str, list[float]]] = field(default_factory=dict)

    def add(self, cell: str, **seen: float) -> None:
        own = self.sums.setdefault(cell, {})
        for name, value in seen.items():
            if not np.isnan(value):
                total, count = own.get(name, (0, 0))
                own[name] = [total + float(value), count + 1]

    def estimate(self, cell: str, one: Estimate, true: float) -> None:
        """A missing interval is a miss."""
        covered = one.low <= true <= one.high
        self.add(cell, coverage=covered, warned=is_warned(one), width=one.high - one.low)

    def difference(self, cell: str, pair: Comparison, gap: float) -> None:
        self.add(cell, difference_coverage=pair.low <= gap <= pair.high)
        if gap:
            self.add(cell, power=pair.p_value < 0.05 and pair.difference * gap > 0)

    def means(self) -> dict[str, "Means"]:
        return {
            cell: Means({name: total / count for name, (total, count) in own.items()})
            for cell, own in self.sums.items()
        }


class Means(dict[str, Any]):
    def __missing__(self, name: str) -> float:
        return np.nan

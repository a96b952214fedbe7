"""How many distinct values a stream has and how they repeat, in flat memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from goldbench.core.arrays import Floats, effective_count
from goldbench.core.tally import Buckets
from goldbench.io.columns.hashing import Hashes

_KEPT = 4096


@dataclass(frozen=True, eq=False)
class Census:
    """The values with the least hashes, which are a random sample of them (Beyer et al. 2007).

    Every part picks the same ones, so their rows are counted wherever they lie.
    """

    hashes: Hashes
    rows: Floats
    unit_weights: Floats

    @classmethod
    def of(cls, hashes: Hashes, weights: Floats | None = None) -> Self:
        ones = np.ones(len(hashes))
        return cls._least(hashes, ones, ones if weights is None else weights)

    def __add__(self, other: Self) -> Self:
        return self._least(*map(np.append, vars(self).values(), vars(other).values()))

    @classmethod
    def _least(cls, hashes: Hashes, rows: Floats, unit_weights: Floats) -> Self:
        ordered = np.sort(hashes)
        least = ordered[np.append(True, ordered[1:] != ordered[:-1])][:_KEPT]
        kept = np.flatnonzero(hashes <= least[-1])
        place = np.searchsorted(least, hashes[kept])
        buckets = Buckets(place, len(least))
        return cls(least, buckets.sums(rows[kept]), buckets.sums(unit_weights[kept]))

    @property
    def count(self) -> int:
        """Exact up to 4,095, and within a few percent beyond."""
        if len(self.hashes) < _KEPT:
            return len(self.hashes)
        return round((_KEPT - 1) * 2.0**64 / float(self.hashes[-1]))

    @property
    def effective(self) -> float:
        return self.count * effective_count(self.unit_weights) / len(self.unit_weights)

    @property
    def companions(self) -> float:
        """How many other rows share the value of a row, on average."""
        return float(self.rows @ (self.rows - 1) / self.rows.sum())

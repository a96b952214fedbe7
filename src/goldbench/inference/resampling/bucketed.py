"""Units whose rows are gone, known by the weight that fell in each bucket."""

import numpy as np

from goldbench.core.arrays import Floats, effective_count
from goldbench.core.objects import cached_property, frozen
from goldbench.core.tally import Buckets
from goldbench.inference.resampling.units import Units, freedom_of_groups


@frozen(kw_only=True, eq=False)
class Bucketed(Units):
    masses: Floats
    """Of every bucket. The empty ones are not resampled."""
    squared_weights: float

    @property
    def count(self) -> int:
        """Groups that share a bucket cannot be told apart, and count as one."""
        return self.known_count or self.size

    @property
    def known_count(self) -> int | None:
        return None if self.noun else self.rows

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.masses))

    @cached_property
    def mass(self) -> float:
        return float(self.masses.sum())

    @cached_property
    def effective_rows(self) -> float:
        return self.mass**2 / self.squared_weights

    @cached_property
    def effective(self) -> float:
        return effective_count(self.masses) if self.noun else self.effective_rows

    @cached_property
    def freedom(self) -> float:
        return freedom_of_groups(self.masses) if self.noun else self.effective - 1

    def buckets(self, chunk: slice) -> Buckets:
        raise TypeError("rows that are gone cannot be tallied again")

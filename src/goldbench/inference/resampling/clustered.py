"""The rows of a group are resampled together: the cluster bootstrap."""

from dataclasses import field

import numpy as np

from goldbench.core.about import About
from goldbench.core.arrays import Floats, Ints, effective_count
from goldbench.core.objects import cached_property, frozen
from goldbench.core.tally import Buckets
from goldbench.inference.resampling.units import Units, freedom_of_groups, hashed


@frozen(kw_only=True, eq=False)
class Clustered(Units):
    groups: Ints = field()
    """A code from 0 up for each row, none skipped."""
    noun: str = "group"

    @cached_property
    def count(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def effective(self) -> float:
        return effective_count(self._masses)

    @cached_property
    def freedom(self) -> float:
        return freedom_of_groups(self._masses)

    @cached_property
    def _masses(self) -> Floats:
        return np.bincount(self.groups, self.weights).astype(np.float64)

    @property
    def about(self) -> About:
        return {"groups": self.count}

    def buckets(self, chunk: slice) -> Buckets:
        own = self.groups[chunk].astype(np.intp, copy=False)
        few = self.count <= self.most_buckets
        return Buckets(own, self.size) if few else hashed(own, self.seed, self.size)

"""The rows of a group are resampled together: the cluster bootstrap."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from goldbench.core.about import About
from goldbench.core.arrays import Floats, Ints, effective_count
from goldbench.core.tally import Buckets
from goldbench.inference.resampling.units import (
    Influences,
    Units,
    Variance,
    cluster_df,
    hashed,
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Clustered(Units):
    """Resampling units of the cluster bootstrap: the rows of a group are drawn together."""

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
    def df(self) -> float:
        return cluster_df(self._masses)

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


@dataclass(frozen=True, kw_only=True, eq=False)
class Crossed(Clustered):
    """Groups of two kinds that cut across each other, as questions and raters do."""

    across: Ints
    """The second kind, coded as `groups` is."""

    @property
    def dependent(self) -> bool:
        return True

    def variance(self, influence_on: Influences) -> Variance:
        second, cells = self._parts
        shared = cells.variance(influence_on).value
        return super().variance(influence_on).plus(second.variance(influence_on), shared)

    @cached_property
    def _parts(self) -> tuple[Clustered, Clustered]:
        return regrouped(self, self.across), regrouped(self, cells_of(self.groups, self.across))


def regrouped(units: Units, groups: Ints) -> Clustered:
    """Clustered resampling units for the same rows, in other groups."""
    shared = units.rows, units.seed, units.weights, units.most_buckets, units.compound
    return Clustered(*shared, groups=groups)


def cells_of(first: Ints, second: Ints) -> Ints:
    """A code for each combination that occurs."""
    return np.unique(first.astype(np.int64) * (second.max() + 1) + second, return_inverse=True)[1]

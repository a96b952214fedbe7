"""The independent units of a sample, their buckets, and the weights that all systems share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from goldbench.core.about import About
from goldbench.core.arrays import Floats, Ints, effective_count, ratio
from goldbench.core.tally import Buckets

MOST_BUCKETS = 1024
REPLICATES = 2000
LOW_BITS = 16
_HANDFUL = 10


class Variance(NamedTuple):
    """A variance for each value of a metric, with its degrees of freedom."""

    value: Floats
    df: Floats

    def plus(self, other: "Variance", shared: Floats) -> "Variance":
        """Two-way clustering (Cameron, Gelbach and Miller 2011): what both count is taken off.

        The degrees of freedom are Satterthwaite's.
        """
        own = np.maximum(other.value - shared, 0)
        value = self.value + own
        doubt = self.value**2 / self.df + own**2 / other.df
        return Variance(value, np.fmax(np.nan_to_num(ratio(value**2, doubt), nan=np.inf), 1))


Influences = Callable[["Units"], Floats]
"""Gives a metric's influences on the buckets of any scheme: (buckets, values)."""


@dataclass(frozen=True, eq=False)
class Units(ABC):
    """A resampling scheme: which rows vary together, and the buckets that they fall in."""

    rows: int
    seed: int = 0
    weights: Floats | None = None
    most_buckets: int = MOST_BUCKETS
    compound: bool = False
    """Whether a row holds many outcomes."""
    groups: Ints | None = field(default=None, init=False)
    """Each row's unit, where that is more than the row."""
    noun: str | None = field(default=None, kw_only=True)
    """What a unit is called, where it is more than a row."""

    @property
    @abstractmethod
    def count(self) -> int: ...

    @property
    @abstractmethod
    def effective(self) -> float:
        """The number of units, discounted for their unequal weights or sizes."""

    @property
    def df(self) -> float:
        """The degrees of freedom of a variance between the units."""
        return self.effective - 1

    @abstractmethod
    def buckets(self, chunk: slice) -> Buckets: ...

    @property
    def about(self) -> About:
        """What a result should state."""
        return {}

    @property
    def blocks(self) -> "Units":
        """Units that are about independent, for the bands of curves."""
        return self

    @property
    def dependent(self) -> bool:
        """Whether the units hang together in a way that resampling them cannot show."""
        return False

    def variance(self, influence_on: Influences) -> Variance:
        """That of a metric, with any dependence between the units allowed for."""
        value = np.square(influence_on(self)).sum(axis=0)
        return Variance(value, np.full(len(value), max(self.df, 1)))

    @property
    def size(self) -> int:
        """The number of buckets."""
        return min(self.count, self.most_buckets)

    @cached_property
    def total_weight(self) -> float:
        return self.rows if self.weights is None else float(self.weights.sum())

    @cached_property
    def effective_rows(self) -> float:
        return self.rows if self.weights is None else effective_count(self.weights)

    @property
    def plain(self) -> bool:
        """Whether every row is a unit and counts the same, as textbook formulas assume."""
        return self.count == self.rows and abs(self.effective_rows - self.rows) < 1e-6

    @cached_property
    def design_effect(self) -> float:
        """How many rows are assumed to go wrong together, where the sample cannot tell.

        It lies between one row and a whole group; the geometric mean hedges between them.
        """
        return float(np.sqrt(max(1.0, self.effective_rows / self.effective)))

    @cached_property
    def heaviest(self) -> float:
        return 1.0 if self.weights is None else float(self.weights.max())

    @cached_property
    def pseudo_weight(self) -> float:
        """The weight of a pseudo-observation: a typical row's, raised towards the heaviest."""
        typical = self.total_weight / self.effective_rows
        return typical * math.cbrt(self.heaviest / typical) * self.design_effect

    @property
    def weight_skew(self) -> float:
        """From 0 for equal weights towards 1, where a few rows carry them all."""
        return 1 - self.effective_rows / self.rows

    def rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])

    def smooth_weights(self) -> Floats:
        """Bayesian-bootstrap weights, (replicates, buckets). No unit ever drops out."""
        return _exponentials(self.seed, _rounded_up(self.size))[: self.size].T

    def resample_counts(self) -> NDArray[np.float32]:
        """How often each bucket is drawn in an ordinary bootstrap, (replicates, buckets)."""
        return _counts(self.seed, self.size)


def cluster_df(unit_weights: Floats) -> float:
    """Degrees of freedom of a cluster-robust variance, from each cluster's total weight.

    It is one less than the geometric mean of Kish's effective number of clusters and of
    Satterthwaite's, which holds where a cluster's rows err together. A handful of clusters is
    widened enough without the latter.
    """
    effective = effective_count(unit_weights)
    hedged = float(
        np.sqrt(effective * effective_count(np.square(unit_weights / unit_weights.max())))
    )
    return max(hedged, min(effective, _HANDFUL)) - 1


def hashed(numbers: Ints, seed: int, size: int) -> Buckets:
    """The bucket of each unit's number, which is below 2^32."""
    low, high = hash_tables(seed, size)
    return Buckets(low[numbers & (len(low) - 1)] ^ high[numbers >> LOW_BITS], size)


def _rounded_up(size: int) -> int:
    return 1 << (size - 1).bit_length()


@lru_cache(maxsize=4)
def hash_tables(seed: int, size: int) -> tuple[Ints, Ints]:
    """Tabulation hashing: one lookup for each half of a unit's number. `size` is a power of 2."""
    low, high = np.random.default_rng([seed, 0]).integers(size, size=(2, 1 << LOW_BITS))
    return low, high


@lru_cache(maxsize=8)
def _exponentials(seed: int, size: int) -> Floats:
    return np.random.default_rng([seed, 1]).standard_exponential((size, REPLICATES))


@lru_cache(maxsize=4)
def _counts(seed: int, size: int) -> NDArray[np.float32]:
    picks = np.random.default_rng([seed, 2]).integers(size, size=(REPLICATES, size))
    picks += np.arange(REPLICATES)[:, None] * size
    counts = np.bincount(picks.ravel(), minlength=picks.size)
    return counts.reshape(picks.shape).astype(np.float32)

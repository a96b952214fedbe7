"""Items that were drawn from a pool with unequal chances, within strata of known size.

The replicates are a Bayesian bootstrap of the labelled items in each stratum, scaled to one of the
strata's sizes in the pool. So what the pool shows without labels costs no labels to know.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.tally import Buckets
from goldbench.inference.resampling.few_units import student_factor
from goldbench.inference.resampling.samples import Sample
from goldbench.inference.resampling.units import MOST_BUCKETS, REPLICATES, Units

_STEP = 1e-4


def survey_widening(units: int, strata: int) -> float:
    """The factor on a survey's intervals, since a Bayesian bootstrap of few units is too narrow."""
    count = max(units / strata**0.5, 3)
    return student_factor(count - 1) * float(np.sqrt((count + 1) / (count - 1)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Cells(Units):
    """Rows whose buckets are given."""

    index: Ints
    cells: int

    @property
    def count(self) -> int:
        return self.cells

    @property
    def effective(self) -> float:
        return self.cells

    @property
    def size(self) -> int:
        return self.cells

    def buckets(self, chunk: slice) -> Buckets:
        return Buckets(self.index[chunk], self.cells)


@dataclass(frozen=True, kw_only=True, eq=False)
class Survey:
    """The design of a sample. Its rows are the labelled items, then some pseudo-observations."""

    strata: Ints
    """Of each row."""
    weights: Floats
    """Of each row. Those of a stratum's labelled items add up to its size in the pool."""
    units: Ints
    """Of each labelled item: its group, or itself, in the numbering of `pool`."""
    priors: Floats
    """How many observations each pseudo-observation counts as."""
    pool: Floats
    """The pool's total weight by stratum and unit."""
    seed: int = 0

    @staticmethod
    def folded(units: Ints, seed: int) -> Ints:
        """Units in at most `MOST_BUCKETS` random sets."""
        order = np.random.default_rng(seed).permutation(units.max() + 1)
        return np.asarray(order[units] % MOST_BUCKETS)

    @cached_property
    def _buckets(self) -> tuple[Ints, Ints]:
        """The first row of each bucket, and each row's bucket. A pseudo-observation has its own."""
        count, width = len(self.units), self.pool.shape[1]
        own = len(self.pool) * width + np.arange(len(self.priors))
        keys = np.concatenate([self.strata[:count] * width + self.units, own])
        return np.unique(keys, return_index=True, return_inverse=True)[1:]

    def cells(self, rows: Ints) -> Cells:
        """The buckets of these rows."""
        first, index = self._buckets
        return Cells(len(rows), self.seed, self.weights[rows], index=index[rows], cells=len(first))

    @cached_property
    def observed(self) -> Floats:
        """The multiplier of each bucket in the sample itself, which has no pseudo-observation."""
        return (self._buckets[0] < len(self.units)).astype(np.float64)

    @cached_property
    def replicates(self) -> Floats:
        """The multiplier of each bucket in each replicate."""
        (first, index), rng = self._buckets, np.random.default_rng([self.seed, 1])
        shared = rng.standard_exponential((REPLICATES, self.pool.shape[1]))
        real = first[first < len(self.units)]
        pseudo = rng.standard_gamma(self.priors, (REPLICATES, len(self.priors)))
        draws = np.hstack([shared[:, self.units[real]], pseudo])
        strata = self.strata[first]
        members = np.eye(len(self.pool))[strata] * np.bincount(index, self.weights)[:, None]
        return np.asarray(draws * ((shared @ self.pool.T) / (draws @ members))[:, strata])

    @cached_property
    def widening(self) -> float:
        return survey_widening(len(np.unique(self.units)), len(self.pool))

    def variances(self, sample: Sample, against: Sample | None = None) -> tuple[Floats, float]:
        """Of a metric's influence values, or a difference's: within each stratum, and overall.

        One over the number of labels times these is the variance of the metric.
        """
        first, index = self._buckets
        real = np.flatnonzero(self.observed)
        masses = np.bincount(index, self.weights)[real]
        nudged = self.observed + _STEP * np.eye(len(first))[real]
        sides = [one.under(np.vstack([self.observed, nudged])) for one in (sample, against) if one]
        values = sides[0] - sides[1] if against else sides[0]
        influence = np.nan_to_num(values[1:] - values[0]) / _STEP * masses.sum() / masses
        strata, rows = self.strata[first[real]], np.bincount(index)[real]
        totals = np.bincount(strata, masses)
        means = np.bincount(strata, masses * influence) / totals
        # A bucket of several rows holds their mean.
        within = np.bincount(strata, masses * rows * (influence - means[strata]) ** 2) / totals
        counts = np.bincount(strata)
        within *= counts / np.maximum(counts - 1, 1)
        between = np.cov(means, aweights=totals, ddof=0) if len(means) > 1 else 0
        return within, float(totals @ within / totals.sum() + between)


@dataclass(frozen=True)
class SurveyBootstrap:
    """The interval method of every metric on such a sample."""

    name: str = "survey-bootstrap"

    def draws(self, sample: "SurveySample", /) -> Floats:
        return sample.draws

    def difference(self, first: "SurveySample", second: "SurveySample", /) -> Floats:
        return first.draws - second.draws


class SurveySample(Sample):
    """A metric on the labelled items, with draws that follow the design."""

    def __init__(self, labelled: Sample, with_priors: Sample, survey: Survey) -> None:
        metric = replace(labelled.metric, interval=SurveyBootstrap())
        super().__init__(metric, labelled.rows, labelled.units)
        self._labelled, self.with_priors, self._survey = labelled, with_priors, survey
        self.value = labelled.value

    def left_out_of(self, units: Units) -> Any:
        return self._labelled.left_out_of(units)

    @cached_property
    def left_out(self) -> Floats:
        return self._labelled.left_out

    @cached_property
    def draws(self) -> Floats:
        survey = self._survey
        every = self.with_priors.under(np.vstack([survey.observed, survey.replicates]))
        return np.asarray(self.value + survey.widening * (every[1:] - every[0]))

"""Measures a metric in each period, and what chance would make of a period of that size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.best import target_of
from goldbench.core.metric import Metric
from goldbench.inference.resampling import jackknife
from goldbench.inference.resampling.clustered import Clustered
from goldbench.inference.resampling.samples import Sample
from goldbench.inference.tests.sequential import ControlChart, Moments
from goldbench.scoring.row_scope import RowScope

GROUP_BUCKETS = 256
_REPLICATES = 600
_FEWEST_DRAWN = 4


class Measured(NamedTuple):
    """A metric in one period: its value, effective size and moments, as one entry of `Moments`."""

    size: float = 0.0
    value: float = np.nan
    variance: float = 0.0
    third: float = 0.0
    df: float = 0.0
    by_group: Floats | None = None


def sample_of(scope: RowScope, metric: Metric) -> Sample | None:
    """The metric's sample for resampling, on the scope's one system. None if it is undefined."""
    (system,) = scope.systems
    return None if np.isnan(scope.value(system, metric)) else scope.sample(system, metric)


def measured(scope: RowScope, metric: Metric, buckets: Ints | None = None) -> Measured:
    """A metric's value on these rows, with its jackknife variance and third moment.

    `buckets` holds each row's group in a bucket that it keeps from period to period.
    """
    if (sample := sample_of(scope, metric)) is None:
        return Measured()
    units, by_group = sample.units, None
    if buckets is None:
        influence = jackknife.influence(sample.left_out)
    else:
        present, codes = np.unique(buckets, return_inverse=True)
        groups = Clustered(units.rows, units.seed, units.weights, groups=codes)
        influence, by_group = (
            jackknife.influence(sample.left_out_of(groups)),
            np.zeros(GROUP_BUCKETS),
        )
        by_group[present] = influence
    size = units.effective_rows
    variance, third = size * (influence**2).sum(), size**2 * (influence**3).sum()
    # Rows that swing together in time are worth fewer.
    return Measured(
        size / scope.se_inflation**2, float(sample.value), variance, third, units.df, by_group
    )


def moments_of(each: Sequence[Measured], sign: int) -> Moments:
    size, value, variance, third, df = np.array([one[:5] for one in each]).T
    by_group = None
    if any(one.by_group is not None for one in each):
        none = np.zeros(GROUP_BUCKETS)
        by_group = np.array([none if one.by_group is None else one.by_group for one in each])
    return Moments(
        size=size,
        value=sign * value,
        variance=variance,
        third=sign * third,
        df=df,
        by_group=by_group,
    )


@dataclass(frozen=True, eq=False)
class Reference:
    """A metric on the reference's rows, or on a slice of them."""

    sample: Sample
    measured: Measured

    def charts(self, periods: Sequence[Measured], margin: float) -> list[ControlChart]:
        """One for each way in which the metric can get worse."""
        best, value = self.sample.metric.best, self.measured.value
        target = target_of(best)
        steps = [self._step(one.size) for one in periods]
        bias, inflation = np.array([self._at_size(step) for step in steps]).T
        charts = []
        for sign in {"high": [-1], "low": [1]}.get(best, [1, -1]):
            # On the far side of a target, a value is no worse until it lies as far out.
            across = 0.0 if target is None else max(0.0, 2 * sign * (target - value))
            harm = np.maximum(sign * bias, sign * (bias - self._at_size(0)[0])).clip(0)
            charts.append(
                ControlChart(
                    reference=replace(moments_of([self.measured], sign), by_group=None),
                    periods=moments_of(periods, sign),
                    allowance=margin + across + harm,
                    inflation=inflation,
                )
            )
        return charts

    def _step(self, size: float) -> int:
        """A period's size over the reference's, in half powers of 2."""
        least = _FEWEST_DRAWN / self.sample.units.size
        return int(np.floor(2 * np.log2(np.clip(size / self.measured.size or 1, least, 16)) + 0.25))

    @cached_property
    def _known(self) -> dict[int, tuple[float, float]]:
        return {}

    def _at_size(self, step: int) -> tuple[float, float]:
        """The metric's bias, and its variance over that of a mean, on so much of the reference.

        What a mean would do with the same draws is taken off, which takes most of their noise too.
        """
        if step not in self._known:
            sample = self.sample
            weights = _draws(step, sample.units.size, sample.units.seed)
            with np.errstate(all="ignore"):
                moved = sample.under(weights) - sample.value
            linear = (weights / weights.mean(axis=1, keepdims=True) - 1) @ jackknife.influence(
                sample.left_out
            )
            moved, linear = moved[~np.isnan(moved)], linear[~np.isnan(moved)]
            self._known[step] = 0.0, 1.0
            if len(moved) > 1 and linear.var() > 0:
                # A rate of a few positives has a longer tail than its variance tells.
                tails = np.sqrt(np.mean((moved - moved.mean()) ** 4) / np.mean(linear**4))
                inflation = max(1.0, moved.var() / linear.var(), tails)
                self._known[step] = (moved - linear).mean(), inflation
        return self._known[step]


@lru_cache(maxsize=8)
def _draws(step: int, buckets: int, seed: int) -> Floats:
    """Poisson bootstrap weights for a sample of another size. Empty draws are left out."""
    counts = np.random.default_rng([seed, 9]).poisson(2 ** (step / 2), (_REPLICATES, buckets))
    return counts[counts.any(axis=1)].astype(np.float64)

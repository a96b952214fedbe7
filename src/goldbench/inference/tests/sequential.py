"""A test for repeated looks: has a run of the latest periods moved away from a reference?

Each look tests windows of 1, 2, 4... periods. The critical value allows for all the windows of 52
looks, which share the reference's noise. Nothing that a look uses comes from a later period.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import gammaincc, ndtr, ndtri, stdtr

from goldbench.core.arrays import Floats, Ints, ratio

LOOKS = 52
WINDOWS = np.array([1, 2, 4, 8, 16, 32])
_HANDICAPS = np.array([0.8, 0.5, 0, 0.15, 0.15, 0.15])
"""Added to the critical value, to favour the window of 4. Short ones are many and unrelated, and
would use up the false alarms that are allowed."""
_DRAWS = 3000
_SURE = 37.0


@dataclass(frozen=True, kw_only=True)
class Moments:
    """A metric in each period, as if it were a mean of `size` values with these moments."""

    size: Floats
    """0 where the metric is undefined."""
    value: Floats
    variance: Floats
    third: Floats
    df: Floats
    """Of the variance."""
    by_group: Floats | None = None
    """(periods, buckets): the influence of groups, which may come back in later periods."""


@dataclass(frozen=True, kw_only=True)
class ControlChart:
    """Periods beside their reference, signed so that more is worse."""

    reference: Moments
    periods: Moments
    allowance: Floats
    """By how much each period may exceed the reference: a margin, and the bias of few rows."""
    inflation: Floats
    """Each period's variance over what its size alone would give."""

    def scores(self, ends: Ints, lengths: Ints) -> Floats:
        """The normal score of each window, which ends before `ends`. It is -inf if it is empty.

        It is the lesser of two. The pooled one holds where errors are rare or skewed, and Welch's
        where a period's own variance is unlike the reference's.
        """
        own, base = self.periods, self.reference
        starts, change = np.maximum(ends - lengths, 0), np.nan_to_num(own.value - base.value)

        def total(values: Floats) -> Floats:
            sums = np.cumsum((values.T * own.size).T, axis=0)
            sums = np.concatenate([np.zeros_like(sums[:1]), sums])
            return np.asarray(sums[ends] - sums[starts])

        size = total(np.ones(len(own.size)))
        both = size + base.size
        mean = total(change) / both
        square = (total(own.variance + change**2) + base.size * base.variance) / both
        cube = total(own.third + 3 * change * own.variance + change**3) + base.size * base.third
        third = cube / both - 3 * mean * square + 2 * mean**3
        with np.errstate(all="ignore"):
            excess = total(change - self.allowance) / size
            variance, inflation = square - mean**2, total(self.inflation) / size
            pooled = variance * (inflation / size + 1 / base.size)
            # An inflated variance is that of so many times fewer values, which are more skewed too.
            skew = third * ((inflation / size) ** 2 - 1 / base.size**2) / pooled**1.5
            z = _less_skew(excess / np.sqrt(pooled), skew)
            spread, df = total(own.variance), np.array([np.inf])
            if own.by_group is not None:
                spread = np.maximum(spread, np.square(total(own.by_group)).sum(axis=-1))
                df = np.maximum(np.minimum(base.df, total(own.df) / size * 2), 1)
            welch = excess / np.sqrt(spread / size**2 + base.variance / base.size)
            z = np.minimum(z, -ndtri(stdtr(df, -welch)))
        return np.where((size > 0) & (excess > 0), np.clip(np.nan_to_num(z), 0, _SURE), -np.inf)

    def over_the_line(self, alpha: Floats) -> Floats:
        """How far each look's worst window lies beyond its critical value. Above 0 rings."""
        size = self.periods.size
        ends = np.arange(1, len(size) + 1)
        worst = (self.scores(ends[:, None], WINDOWS[None]) - _HANDICAPS).max(axis=1)
        return np.where(size > 0, worst - self.critical_values(alpha), -np.inf)

    def critical_values(self, alpha: Floats) -> Floats:
        """Each doubling of the looks past 52 gets half the false alarms of the one before."""
        size = self.periods.size
        looks = np.maximum(np.cumsum(size > 0), 1)
        alpha = alpha / 4 ** np.ceil(np.log2(np.maximum(looks / LOOKS, 1)))
        lengths = np.nan_to_num(ratio(self.reference.size * looks, np.cumsum(size)), nan=1)
        steps = np.clip(np.ceil(2 * np.log2(lengths) - 0.25), -4, 14)
        pairs, pair = np.unique(np.column_stack([alpha, steps]), axis=0, return_inverse=True)
        return np.array([critical_value(own, 2 ** (step / 2)) for own, step in pairs])[pair]

    def likeliest_start(self, look: int) -> int:
        """The period from which a lasting change best explains what this look saw."""
        own = self.periods
        size, change = (
            own.size[: look + 1],
            np.nan_to_num(own.value[: look + 1] - self.reference.value),
        )
        after, gone = np.cumsum(size[::-1])[::-1], np.cumsum((size * change)[::-1])[::-1]
        before = self.reference.size + after[0] - after
        step = ratio(gone, after) - (gone[0] - gone) / before
        return int(np.nanargmax(np.where(size > 0, step * np.sqrt(after * before), np.nan)))


def _less_skew(z: Floats, skew: Floats) -> Floats:
    """By the gamma distribution with this skewness, where that has the longer tail."""
    shape = 4 / np.maximum(np.nan_to_num(skew), 1e-3) ** 2
    tail = gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0))
    return np.asarray(np.minimum(z, -ndtri(tail)))


@lru_cache(maxsize=256)
def critical_value(alpha: float, reference_periods: float) -> float:
    """That which some window of 52 stable periods passes with probability `alpha`.

    The probability is integrated by sampling paths that pass it at least once (Owen, Maximov and
    Chertkov 2019), which is as exact far out in the tail as near its start.
    """
    ends, lengths = (grid.ravel() for grid in np.meshgrid(np.arange(1, LOOKS + 1), WINDOWS))
    handicaps, period = np.repeat(_HANDICAPS, LOOKS), np.arange(LOOKS)
    inside = (period < ends[:, None]) & (period >= (ends - lengths)[:, None])
    shared = np.full(len(ends), -(reference_periods**-0.5))
    windows = np.column_stack([inside / inside.sum(axis=1, keepdims=True), shared])
    windows /= np.linalg.norm(windows, axis=1, keepdims=True)
    rng = np.random.default_rng(0)
    paths, depth = rng.standard_normal((_DRAWS, LOOKS + 1)), rng.random(_DRAWS)
    cut = -float(ndtri(alpha / LOOKS))
    for _ in range(4):
        each = ndtr(-cut - handicaps)
        which = np.searchsorted(np.cumsum(each), (np.arange(_DRAWS) + 0.5) / _DRAWS * each.sum())
        along = -ndtri(depth * each[which]) - np.einsum("ij,ij->i", paths, windows[which])
        passed = (paths + along[:, None] * windows[which]) @ windows.T > cut + handicaps
        chance = each.sum() * np.mean(1 / np.maximum(passed.sum(axis=1), 1))
        cut += float(np.log(chance / alpha) / cut)
    return cut

"""Widens any method's confidence distribution for what resampling the units cannot see."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.inference.distribution import ConfidenceDistribution
from goldbench.inference.resampling import jackknife
from goldbench.inference.resampling.few_units import student_scores
from goldbench.inference.resampling.samples import Sample
from goldbench.inference.resampling.units import Units, Variance

_RUN_STREAM = 8


def allowing(
    distributions: Sequence[ConfidenceDistribution], first: Sample, second: Sample | None = None
) -> list[ConfidenceDistribution]:
    """Those of `first`, one for each class, or that of `first` minus `second`."""
    units, samples = first.units, [first] if second is None else [first, second]

    variance = dependent_variance(first, second)
    runs = [one.by_run.reshape(len(one.by_run), -1) for one in samples if len(one.by_run) > 1]
    if variance is None and not runs:
        return list(distributions)
    allowed = []
    for at, one in enumerate(distributions):
        df = max(units.df, 1)
        if variance is not None:
            own, df = df, min(df, variance.df[at])
            one = _rescaled(one, np.sqrt(variance.value[at]), df, own)
        if runs:
            one = _with_runs(one, df, [values[:, at] for values in runs], units)
        allowed.append(one)
    return allowed


def dependent_variance(first: Sample, second: Sample | None = None) -> Variance | None:
    """As a multiple of the variance that resampling shows. None where that is all there is."""
    if not (units := first.units).dependent:
        return None

    def influence_on(other: Units) -> Floats:
        left_out = first.left_out_of(other) - (0 if second is None else second.left_out_of(other))
        return jackknife.influence(left_out.reshape(len(left_out), -1))

    value, df = units.variance(influence_on)
    return Variance(np.nan_to_num(ratio(value, np.square(influence_on(units)).sum(axis=0))), df)


def _with_runs(
    one: ConfidenceDistribution, df: float, runs: Sequence[Floats], units: Units
) -> ConfidenceDistribution:
    """Adds the variance of each mean over runs, with Satterthwaite's (1946) degrees of freedom.

    With one such mean, runs that agree by luck would make those far too many. Its own Student's
    distribution is then added instead, as in Behrens and Fisher's problem.
    """
    between = np.array([values.var(ddof=1) / len(values) for values in runs])
    items = ((one.at(1) - one.at(-1)) / 2) ** 2
    if not (between.sum() > 0 and np.isfinite(items)):
        return one
    scores = student_scores(len(one.draws), len(runs[0]) - 1 if len(runs) == 1 else 1e9)
    noise = units.rng(_RUN_STREAM).permutation(scores) * np.sqrt(between.sum())
    # Each draw takes the noise both ways, so that a chance correlation between them cancels.
    draws = np.concatenate([one.draws + noise, one.draws - noise])
    summed = replace(one, draws=draws, exact_on_counts=False)
    if len(runs) == 1:
        return summed
    shares = np.append(between, items) / (between.sum() + items)
    joint = 1 / (shares**2 / [*(len(values) - 1 for values in runs), df]).sum()
    return _rescaled(summed, 1.0, joint, df / max(shares[-1] ** 2, 1e-9))


def _rescaled(
    one: ConfidenceDistribution, scale: float, df: float, own_df: float
) -> ConfidenceDistribution:
    """With a standard error `scale` times its own and other Student's tails, but no narrower."""
    known = int(np.count_nonzero(~np.isnan(one.draws)))
    order, factors = np.argsort(one.draws)[:known], np.ones(len(one.draws))
    if known:
        tails = student_scores(known, df) / student_scores(known, own_df)
        factors[order] = np.fmax(scale * np.where(np.isfinite(tails), tails, 1), 1)
    draws = one.draws + (factors - 1) * (one.draws - one.value)
    return replace(one, draws=draws, exact_on_counts=False)

"""Intervals that a user asks for by name, on the rows of one test set."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np
import scipy

from goldbench.core.arrays import Floats
from goldbench.inference.distribution import ConfidenceDistribution
from goldbench.inference.intervals import methods, wilson
from goldbench.inference.resampling.samples import Sample, TallySample
from goldbench.inference.tests import paired

F = TypeVar("F")
Ends = tuple[Floats, Floats]


@dataclass(frozen=True)
class Named(Generic[F]):
    """An interval or a test, and the metrics and rows that it holds for."""

    compute: F
    needs: str = "any metric"
    suits: Callable[[Sample], bool] = lambda sample: True
    takes_weights: bool = False
    """Whether it holds for weighted or grouped rows."""
    difference: Callable[[Sample, Sample], ConfidenceDistribution] = methods.difference
    """What comparisons are read from, once this is asked for."""


def right_or_wrong(sample: Sample) -> bool:
    """Whether the metric is a mean of zeros and ones."""
    return sample.metric.range == (0, 1) and methods.all_or_nothing(sample)


def has_placements(sample: Sample) -> bool:
    """Whether the metric gives the placement values that DeLong's method needs, as AUC does."""
    return sample.metric.textbook.placements is not None


def _percentile(sample: Sample, level: float) -> Ends:
    draws, tail = np.ma.masked_invalid(sample.resampled), (1 - level) / 2
    usable = np.where(draws.count(axis=0) > 0, draws.filled(np.nan), 0.0)
    low, high = np.nanquantile(usable, [tail, 1 - tail], axis=0)
    return low, high


def _percentile_difference(first: Sample, second: Sample) -> ConfidenceDistribution:
    draws = first.resampled - second.resampled
    return ConfidenceDistribution(float(first.value - second.value), draws, "percentile")


def _delong(sample: Sample, level: float) -> Ends:
    placements = sample.metric.textbook.placements
    assert placements is not None
    low, high = paired.delong(*placements(sample.rows), level).bounds or (math.nan, math.nan)
    return np.asarray(low), np.asarray(high)


def _wilson(hits: Floats, trials: Floats, tail: float) -> Ends:
    z = float(scipy.special.ndtri(tail))
    return wilson.bound(hits / trials, trials, z), wilson.bound(hits / trials, trials, -z)


def _wald(hits: Floats, trials: Floats, tail: float) -> Ends:
    share = hits / trials
    half_width = -float(scipy.special.ndtri(tail)) * np.sqrt(share * (1 - share) / trials)
    return share - half_width, share + half_width


def _clopper_pearson(hits: Floats, trials: Floats, tail: float) -> Ends:
    low = scipy.special.betaincinv(hits, trials - hits + 1, tail)
    high = scipy.special.betaincinv(hits + 1, trials - hits, 1 - tail)
    return np.asarray(low), np.asarray(high)


def _binomial(ends: Callable[[Floats, Floats, float], Ends], sample: Sample, level: float) -> Ends:
    assert isinstance(sample, TallySample)
    total, proportion = sample.tallied.total, sample.metric.textbook.proportion
    counts = np.array(proportion(total) if proportion else total.sums[[1, 0]])
    hits, trials = np.round(counts * sample.units.rows / sample.units.total_weight)
    with np.errstate(all="ignore"):
        low, high = ends(hits, trials, (1 - level) / 2)
    return np.where(hits == 0, 0.0, low), np.where(hits == trials, 1.0, high)


def _is_proportion(sample: Sample) -> bool:
    return sample.metric.textbook.proportion is not None or right_or_wrong(sample)


_PROPORTION = "a proportion, such as accuracy, precision or recall"
INTERVALS: dict[str, Named[Callable[[Sample, float], Ends]]] = {
    "wilson": Named(partial(_binomial, _wilson), _PROPORTION, _is_proportion),
    "wald": Named(partial(_binomial, _wald), _PROPORTION, _is_proportion),
    "exact": Named(partial(_binomial, _clopper_pearson), _PROPORTION, _is_proportion),
    "delong": Named(_delong, "roc_auc", has_placements),
    "percentile": Named(_percentile, takes_weights=True, difference=_percentile_difference),
}

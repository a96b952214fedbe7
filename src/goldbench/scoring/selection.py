"""Intervals that allow for having been picked: the winner's curse.

The best of many is flattered by its luck, and the worst maligned. On that side its interval is
the one that holds for all its rivals at once, so it holds for whichever was picked.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from goldbench.core.arrays import Floats
from goldbench.core.best import improving, merit
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import Best, Comparison, Estimate, Note, noted
from goldbench.inference.distribution import ConfidenceDistribution, critical_value, normal_quantile
from goldbench.inference.resampling.independent import Independent
from goldbench.inference.resampling.samples import TallySample
from goldbench.inference.resampling.units import Units
from goldbench.scoring.scope import Scope

_FEWEST_RIVALS = 4
"""The best of three equals still lies in its plain 95% interval 93% of the time."""


def with_leader_picked(
    estimates: Sequence[Estimate], comparisons: Sequence[Comparison], scope: Scope, metric: Metric
) -> list[Estimate]:
    """The estimates, with the leader's interval widened for selection bias (winner's curse)."""
    options = scope.setup.options
    own = [
        one
        for one in _candidates(estimates, metric, scope.setup.problem.baseline)
        if one.slice is None
    ]
    if len(own) < _FEWEST_RIVALS or options.interval or scope.too_few:
        return list(estimates)
    leader = max(own, key=lambda one: merit(one.value, metric.best))
    rivals = _rivals(leader, own, [one for one in comparisons if one.metric == metric.name])
    if len(rivals) < _FEWEST_RIVALS or any(math.isnan(scope.value(s, metric)) for s in rivals):
        return list(estimates)
    samples = [scope.sample(system, metric) for system in rivals]
    if len(tallied := [one for one in samples if isinstance(one, TallySample)]) == len(samples):
        z = _max_t(np.array([one.influence for one in tallied]), tallied[0].units, options.level)
    else:
        z = _bonferroni(len(rivals), options.level)
    distribution = scope.distributions(leader.system, metric)[0]
    z *= -improving(leader.value, metric.best)
    picked = _stretched(leader, metric, distribution, z, options.level)
    picked = noted(picked, _note(f"the best of {len(rivals)} close systems"))
    return [picked if one is leader else one for one in estimates]


def with_mean_picked(
    means: Sequence[Estimate],
    values: Mapping[str, Floats],
    best: Best,
    comparisons: Sequence[Comparison],
    options: Options,
) -> list[Estimate]:
    """The means of `values`, with the best system's Student interval widened for selection bias."""
    leader = max(means, key=lambda one: merit(one.value, best))
    rivals = _rivals(leader, means, comparisons)
    if len(rivals) < _FEWEST_RIVALS or math.isnan(leader.low):
        return list(means)
    centred = np.array([values[system] - values[system].mean() for system in rivals])
    units = Independent(centred.shape[1], options.seed)
    influence = np.array([units.buckets(slice(0, units.rows)).sums(own) for own in centred])
    z = _max_t(influence, units, options.level)
    usual, wider = scipy.special.stdtrit(units.df, [0.5 + options.level / 2, scipy.special.ndtr(z)])
    step = -improving(leader.value, best) * (leader.high - leader.low) / 2 * (wider / usual - 1)
    picked = replace(leader, low=leader.low + min(step, 0), high=leader.high + max(step, 0))
    picked = noted(picked, _note(f"the best of {len(rivals)} close systems"))
    return [picked if one is leader else one for one in means]


def _rivals(
    leader: Estimate, every: Sequence[Estimate], comparisons: Sequence[Comparison]
) -> list[str]:
    """The leader, and the systems that it is not shown to beat."""
    beaten = {
        name
        for one in comparisons
        if (one.slice, one.winner) == (None, leader.system)
        for name in (one.system, one.against)
    }
    return [one.system for one in every if one is leader or one.system not in beaten]


@dataclass(frozen=True)
class Sliced:
    """One system's estimate on a slice."""

    estimate: Estimate
    distribution: ConfidenceDistribution


def with_worst_slices_picked(
    estimates: Sequence[Estimate], sliced: Sequence[Sliced], metric: Metric, level: float
) -> list[Estimate]:
    """The estimates, with the intervals of the worst slices widened for selection bias.

    That is a system's worst slice of each column. Its rivals are the slices its interval meets.
    """
    picked = {}
    by_system: dict[str, list[Sliced]] = {}
    for one in sliced:
        if _candidates([one.estimate], metric, None):
            by_system.setdefault(one.estimate.system, []).append(one)
    for own in by_system.values():
        best_first = sorted(own, key=lambda one: -merit(one.estimate.value, metric.best))
        for worst in {tuple(one.estimate.slice or ()): one for one in best_first}.values():
            low, high = worst.estimate.low, worst.estimate.high
            rivals = sum(one.estimate.low <= high and low <= one.estimate.high for one in own)
            if rivals >= _FEWEST_RIVALS:
                z = improving(worst.estimate.value, metric.best) * _bonferroni(rivals, level)
                picked[id(worst.estimate)] = noted(
                    _stretched(worst.estimate, metric, worst.distribution, z, level),
                    _note(f"the worst of {rivals} close slices"),
                )
    return [picked.get(id(one), one) for one in estimates]


def _candidates(
    estimates: Sequence[Estimate], metric: Metric, baseline: str | None
) -> list[Estimate]:
    return [
        one
        for one in estimates
        if (one.metric, one.class_) == (metric.name, None)
        and metric.best != "neither"
        and one.system != baseline
        and not math.isnan(one.low)
    ]


def _note(what: str) -> Note:
    return Note("selected", f"{what}, so its interval allows for having been picked")


def _bonferroni(count: int, level: float) -> float:
    return -normal_quantile((1 - level) / 2 / count)


def _max_t(influence: Floats, units: Units, level: float) -> float:
    """The critical value of the largest error, by the multiplier bootstrap.

    Systems that err on the same units count for less than so many independent ones.
    """
    most = _bonferroni(len(influence), level)
    if not influence.any(axis=1).all():
        return most
    errors = (units.smooth_weights() - 1) @ influence.T
    errors /= np.linalg.norm(influence, axis=1)
    largest = np.concatenate([errors.max(axis=1), -errors.min(axis=1)])
    return float(np.clip(np.quantile(largest, 0.5 + level / 2), critical_value(level), most))


def _stretched(
    one: Estimate, metric: Metric, distribution: ConfidenceDistribution, z: float, level: float
) -> Estimate:
    """The estimate with one end moved out as far as the limit moves from its usual score to `z`."""
    step = distribution.at(z) - distribution.at(math.copysign(critical_value(level), z))
    if math.isnan(step):
        return one
    least, most = metric.range
    return replace(
        one, low=max(one.low + min(step, 0), least), high=min(one.high + max(step, 0), most)
    )

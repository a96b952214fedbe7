"""Which pairs of systems are compared, and how their p-values are adjusted together."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np
import scipy

from goldbench.core.arrays import Floats, ratio
from goldbench.core.best import merit, target_of
from goldbench.core.metric import Metric
from goldbench.core.result import Comparison, Estimate
from goldbench.inference.resampling.samples import TallySample
from goldbench.inference.tests.adjust import romano_wolf
from goldbench.inference.tests.named import DEFAULT_TEST
from goldbench.scoring.scope import Scope

_MOST_FOR_ALL_PAIRS = 10
_FEWEST_UNITS = 50
"""Fewer say too little about how the errors of many systems go together."""
_MULTIPLIER_STREAM = 11


def pairs(systems: Iterable[str], including: str | None = None) -> list[tuple[str, str]]:
    """Every pair of systems as (system, against), where `against` is the one listed earlier."""
    every = ((later, earlier) for earlier, later in combinations(systems, 2))
    return [pair for pair in every if including is None or including in pair]


def leader_of_many(
    estimates: Sequence[Estimate], deciding: Metric, baseline: str | None
) -> str | None:
    """The leader, where there are so many systems that only the deciding metric has all pairs.

    On the other metrics, and in slices, each system is then compared with this one alone.
    """
    own = [
        one
        for one in estimates
        if (one.metric, one.slice, one.class_) == (deciding.name, None, None)
        and one.system != baseline
        and not math.isnan(one.value)
    ]
    if len(own) <= _MOST_FOR_ALL_PAIRS:
        return None
    return max(own, key=lambda one: merit(one.value, deciding.best)).system


def jointly_adjusted(
    comparisons: Sequence[Comparison], scope: Scope, metric: Metric
) -> Mapping[str, Floats]:
    """This metric's p-values, adjusted by the errors that the systems share, where those are known.

    A named test keeps Holm's method, to be held against another tool's.
    """
    own = [one for one in comparisons if one.metric == metric.name]
    options = scope.setup.options
    if (
        len(own) < 2
        or options.interval
        or target_of(metric.best) is not None
        or any(one.test != DEFAULT_TEST for one in own)
        or any(scope.setup.further_runs.values())
        or min(scope.units.effective, scope.units.size) < _FEWEST_UNITS
    ):
        return {}
    samples = [scope.sample(system, metric) for system in scope.systems]
    influence = [one.influence for one in samples if isinstance(one, TallySample)]
    if len(influence) < len(samples):
        return {}
    place = {system: at for at, system in enumerate(scope.systems)}
    tested = np.array([(place[one.system], place[one.against]) for one in own])
    stacked = np.array(influence)
    errors = np.linalg.norm(stacked[tested[:, 0]] - stacked[tested[:, 1]], axis=1)
    t = ratio(np.abs([one.difference for one in own]), errors)
    # Far in the tail a bootstrap's p-value is noisy, and the least of many is then too small.
    student = 2 * scipy.special.stdtr(scope.units.df, -t)
    p_values = np.fmax([one.p_value for one in own], student)
    rng = scope.units.rng(_MULTIPLIER_STREAM)
    return {metric.name: romano_wolf(p_values, tested, stacked, rng)}

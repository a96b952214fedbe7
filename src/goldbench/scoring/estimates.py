"""Each system's metrics with their intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from goldbench.core.errors import InputError, listed, quoted, suggestion
from goldbench.core.metric import Metric
from goldbench.core.result import Estimate
from goldbench.inference import named
from goldbench.scoring.scope import Scope


def estimates_of(scope: Scope, metrics: Sequence[Metric]) -> list[Estimate]:
    return [
        estimate
        for system in scope.systems
        for metric in metrics
        for estimate in estimate_of(scope, system, metric)
    ]


def estimate_of(scope: Scope, system: str, metric: Metric) -> list[Estimate]:
    """One estimate, or one for each class."""
    blank = Estimate(system=system, metric=metric.name, slice=scope.slice, value=math.nan)
    if reason := scope.systems[system].lacks(metric.needs):
        return [replace(blank, note=reason)]
    values = np.clip(np.atleast_1d(scope.sample(system, metric).value), *metric.range).tolist()
    classes = scope.setup.problem.classes if metric.per_class else (None,)
    bare = [
        replace(blank, class_=label, value=value, note=metric.undefined if value != value else None)
        for label, value in zip(classes, values, strict=True)
    ]
    if not scope.wants_intervals or all(one.note for one in bare):
        return bare
    name = scope.setup.options.interval
    if name and named.suits(name, scope.sample(system, metric)):
        ends = named.interval(name, scope.sample(system, metric), scope.setup.options.level)
        lows, highs = np.atleast_1d(*ends)
        bounds = [(name, (float(low), float(high))) for low, high in zip(lows, highs, strict=True)]
    elif scope.too_few:
        return [replace(one, note=one.note or scope.too_few) for one in bare]
    else:
        level = scope.setup.options.level
        bounds = [(one.method, one.bounds(level)) for one in scope.spreads(system, metric)]
    return [
        one if one.note else bounded(replace(one, method=method), ends, metric, scope)
        for one, (method, ends) in zip(bare, bounds, strict=True)
    ]


def bounded(
    estimate: Estimate, ends: tuple[float, float], metric: Metric, scope: Scope
) -> Estimate:
    """The estimate with this interval, held to the metric's range, or with why it has none."""
    least, most = metric.range
    low, high = max(least, min(ends[0], estimate.value)), min(most, max(ends[1], estimate.value))
    if not math.isfinite(ends[1] - ends[0]):
        note = f"no interval: it rests on too few of the {scope.unit} values to be resampled"
        return replace(estimate, method=None, note=note)
    if high - low <= 1e-13 * abs(estimate.value):
        note = f"no interval: every {scope.unit} gives the same value, which shows no spread"
        return replace(estimate, method=None, note=note)
    return replace(estimate, low=low, high=high, note=scope.caution(estimate.method or ""))


def metrics_for(flag: str, needs: Mapping[str, str], scope: Scope) -> list[Metric]:
    """The metrics that the named interval or test suits. The others keep their default."""
    name = getattr(scope.setup.options, flag)
    if name not in needs:
        raise InputError(
            f"There is no {flag} {quoted(name)} here.{suggestion(str(name), needs)} "
            f"Choose one of {listed(list(needs), most=len(needs))}."
        )
    if not (scope.units.plain or named.takes_weights(name)):
        raise InputError(
            f"--{flag} {name} assumes independent rows of equal weight, and these have groups "
            f"or weights. Leave --{flag} out: the default allows for them."
        )
    suited = [
        metric
        for metric in scope.setup.metrics
        if all(
            not rows.lacks(metric.needs) and named.suits(name, scope.sample(system, metric))
            for system, rows in scope.systems.items()
        )
    ]
    if not suited:
        raise InputError(f"--{flag} {name} needs {needs[name]}. Choose one with -m.")
    return suited

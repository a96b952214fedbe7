"""Each system's metrics with their intervals."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, keyword, listed, quoted, suggestion
from goldbench.core.metric import Metric
from goldbench.core.result import Estimate, Note, noted, unnoted
from goldbench.inference.intervals.named import INTERVALS, Named
from goldbench.inference.tests.named import DEFAULT_TEST
from goldbench.scoring.scope import Scope
from goldbench.scoring.violations import caveats


def estimates_of(scope: Scope, metrics: Sequence[Metric]) -> list[Estimate]:
    """Every system's estimate of each metric on a scope, with intervals if they are wanted."""
    return [
        estimate
        for system in scope.systems
        for metric in metrics
        for estimate in estimate_of(scope, system, metric)
    ]


def estimate_of(scope: Scope, system: str, metric: Metric) -> list[Estimate]:
    """A system's estimate of a metric with its interval, or one such estimate for each class."""
    name, slice_ = metric.name, scope.slice
    if reason := scope.lacks(system, metric.needs):
        return [
            undefined(Estimate(system=system, metric=name, slice=slice_, value=math.nan), reason)
        ]
    least, most = metric.range
    values = [min(max(v, least), most) for v in scope.sample(system, metric).value.ravel().tolist()]
    classes = scope.setup.problem.classes if metric.per_class else (None,)
    bare = [
        Estimate(system=system, metric=name, slice=slice_, class_=c, value=value)
        for c, value in zip(classes, values, strict=True)
    ]
    remark = scope.approximation(system, metric)
    if not scope.wants_intervals:
        return [
            noted(undefined(one, metric.undefined) if math.isnan(one.value) else one, remark)
            for one in bare
        ]
    doubts = caveats(scope, [system], metric)
    return [noted(one, remark, *doubts) for one in _with_intervals(scope, system, metric, bare)]


def undefined(estimate: Estimate, cause: str | None) -> Estimate:
    """The estimate with a note on why it is undefined, if a cause is given."""
    return noted(estimate, Note("undefined", cause)) if cause else estimate


def mean_estimate(scopes: Sequence[Scope], system: str, metric: Metric) -> list[Estimate]:
    """The first scope's interval, around the mean of the scopes that define the metric."""
    each = [estimate_of(scope, system, metric) for scope in scopes]
    if len(each) == 1:
        return each[0]
    values = np.ma.masked_invalid([[one.value for one in own] for own in each])
    means = values.mean(axis=0).filled(np.nan).tolist()
    found = []
    for one, mean, count in zip(each[0], means, values.count(axis=0), strict=True):
        partly = f"the mean of the {count} of {len(each)} repeats that define it"
        if 0 < count < len(each):
            one = noted(unnoted(one), Note("some-repeats", partly))
        found.append(moved(one, mean, metric))
    return found


def moved(one: Estimate, value: float, metric: Metric) -> Estimate:
    """The estimate shifted to another value, with its interval, within the metric's range."""
    low, high = np.clip(np.array([one.low, one.high]) + value - one.value, *metric.range).tolist()
    return replace(one, value=value, low=low, high=high)


def _with_intervals(
    scope: Scope, system: str, metric: Metric, bare: Sequence[Estimate]
) -> Iterator[Estimate]:
    sample, options = scope.sample(system, metric), scope.setup.options
    ends, distributions = None, None
    named = INTERVALS.get(options.interval or "")
    if named and named.suits(sample):
        ends = np.column_stack(named.compute(sample, options.level)).tolist()
    for position, one in enumerate(bare):
        if math.isnan(one.value):
            yield undefined(one, metric.undefined)
        elif ends is not None and options.interval:
            yield bounded(one, ends[position], options.interval, metric, scope)
        elif scope.too_few:
            yield noted(one, scope.too_few)
        else:
            distributions = distributions or scope.distributions(system, metric)
            own = distributions[position]
            yield bounded(
                one, own.bounds(options.level), own.method, metric, scope, own.exact_on_counts
            )


def bounded(
    one: Estimate,
    ends: Sequence[float],
    method: str,
    metric: Metric,
    scope: Scope,
    exact_on_counts: bool = False,
) -> Estimate:
    """The estimate with its interval, clipped to the metric's range, or with why it has none."""
    least, most = metric.range
    low, high = max(least, min(ends[0], one.value)), min(most, max(ends[1], one.value))
    if not math.isfinite(ends[1] - ends[0]):
        text = f"no interval: too few of the {scope.unit} values define it"
        return noted(one, Note("too-few-units", text))
    if high - low <= 1e-13 * abs(one.value):
        text = f"no interval: every {scope.unit} gives the same value, so none shows spread"
        return noted(one, Note("no-variance", text))
    return noted(replace(one, low=low, high=high, method=method), scope.caution(exact_on_counts))


def metrics_for(flag: str, choices: Mapping[str, Named[Any]], scope: Scope) -> list[Metric]:
    """The metrics that the named interval or test suits. The others keep their default."""
    name = getattr(scope.setup.options, flag)
    if name not in choices:
        raise InputError(
            f"There is no {flag} {quoted(name)} here.{suggestion(str(name), choices)} "
            f"Choose one of {listed(list(choices), most=len(choices))}."
        )
    named = choices[name]
    if name != DEFAULT_TEST and (role := scope.setup.beyond_resampling):
        raise InputError(
            f"{keyword(flag, name)} cannot allow for {keyword(role)}. Leave {keyword(flag)} out: "
            "the default does."
        )
    units, setup = scope.units, scope.setup
    grouped = units.count < units.rows and setup.is_stated("group")
    if (grouped or abs(units.effective_rows - units.rows) > 1e-6) and not named.takes_weights:
        raise InputError(
            f"{keyword(flag, name)} assumes independent rows of equal weight, and these have "
            f"groups or weights. Leave {keyword(flag)} out: the default allows for them."
        )
    suited = [
        metric
        for metric in scope.setup.metrics
        if all(
            not scope.lacks(system, metric.needs) and named.suits(scope.sample(system, metric))
            for system in scope.systems
        )
    ]
    if not suited:
        raise InputError(
            f"{keyword(flag, name)} needs {named.needs}. Choose one with {keyword('metrics')}."
        )
    return suited

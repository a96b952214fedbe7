"""Confidence distributions, by the interval method that a metric declares."""

from typing import cast

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.metric import IntervalMethod
from goldbench.core.result import Note
from goldbench.inference.assumptions import Violation, uneven_groups
from goldbench.inference.distribution import ConfidenceDistribution
from goldbench.inference.intervals.dependence import allowing
from goldbench.inference.intervals.dirichlet import Dirichlet
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.inference.resampling.means import Mean
from goldbench.inference.resampling.samples import Sample, TallySample


@np.errstate(all="ignore")
def distributions(sample: Sample) -> list[ConfidenceDistribution]:
    """The metric's, or one for each class."""
    method = _method(sample)
    draws = method.draws(sample)
    columns = np.ascontiguousarray(draws.reshape(len(draws), -1).T)
    each = [
        _distribution(value, own, method)
        for value, own in zip(np.atleast_1d(sample.value), columns, strict=True)
    ]
    return allowing(each, sample)


@np.errstate(all="ignore")
def difference(first: Sample, second: Sample) -> ConfidenceDistribution:
    """That of `first` minus `second`, which share their units."""
    method = _method(first, second)
    own = _distribution(first.value - second.value, method.difference(first, second), method)
    return allowing([own], first, second)[0]


@np.errstate(all="ignore")
def violation(sample: Sample) -> Violation | None:
    """Why the metric's interval may miss on this sample, for a method that has a `check`."""
    check = getattr(sample.metric.interval, "check", None)
    own = check(sample) if check and isinstance(sample, TallySample) else None
    return own or uneven_groups(sample.units)


@np.errstate(all="ignore")
def tail_note(sample: Sample) -> Note | None:
    """For a metric that an unseen extreme would move."""
    method = sample.metric.interval
    if not (isinstance(method, BootstrapT) and isinstance(sample, TallySample)):
        return None
    if tail_note not in sample.memo:
        sample.memo[tail_note] = method.tail_note(sample)
    return cast("Note | None", sample.memo[tail_note])


def all_or_nothing(sample: Sample) -> bool:
    """Whether the metric is a mean of values at the ends of its range, and so a proportion."""
    total = sample.tallied.total if isinstance(sample, TallySample) else None
    return isinstance(total, Mean) and total.all_or_nothing


def _method(*samples: Sample) -> IntervalMethod:
    return Dirichlet() if all(map(all_or_nothing, samples)) else samples[0].metric.interval


def _distribution(value: Floats, draws: Floats, method: IntervalMethod) -> ConfidenceDistribution:
    exact = isinstance(method, Dirichlet) and not method.debiased
    return ConfidenceDistribution(float(value), draws, method.name, exact_on_counts=exact)

"""The difference of two means over different rows, which may share groups."""

import math

from scipy.special import ndtr

from goldbench.core.result import Note
from goldbench.inference.distribution import critical_value
from goldbench.inference.intervals.average import Average
from goldbench.inference.tests import paired


def newcombe(first: Average, second: Average, level: float) -> paired.Outcome:
    """Two intervals joined (Newcombe 1998). The p-value is that of the one that ends at 0."""
    difference, scale = first.value - second.value, math.sqrt(first.variance * second.variance)
    correlation = first.covariance(second) / scale if scale else 0.0

    def half_width(z: float) -> float:
        a, b = abs(first.at(z) - first.value), abs(second.at(-z) - second.value)
        return math.sqrt(max(a * a + b * b - 2 * correlation * a * b, 0.0))

    near, far = 0.0, 40.0
    for _ in range(50):
        middle = (near + far) / 2
        if half_width(-math.copysign(middle, difference)) < abs(difference):
            near = middle
        else:
            far = middle
    z = critical_value(level)
    bounds = (difference - half_width(-z), difference + half_width(z))
    return paired.Outcome(2 * float(ndtr(-near)), math.copysign(near, difference), bounds)


def welch(first: Average, second: Average, level: float) -> paired.Outcome:
    """Welch's (1947) t-test, on the jackknife's variances."""
    apart = first.variance + second.variance
    if not apart:
        flat = Note("no-variance", "the outcome does not vary within either arm")
        return paired.Outcome(math.nan, note=flat)
    shares = ((one.variance / apart) ** 2 / max(one.effective - 1, 1) for one in (first, second))
    df, covariance = 1 / sum(shares), first.covariance(second)
    if covariance:
        df = max(min(first.effective, second.effective) - 1, 1)
    variance = apart - 2 * covariance
    error = math.sqrt(variance) if variance > 1e-12 * apart else 0.0
    return paired.student(first.value - second.value, error, df, level)

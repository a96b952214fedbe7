"""Keeps the interval of a difference in agreement with a p-value that was raised."""

from goldbench.core.result import Comparison, changed
from goldbench.inference.distribution import normal_quantile


def no_bolder_than(one: Comparison, least: float, level: float) -> Comparison:
    """With a p-value of at least this, and an interval that agrees with it."""
    if not least > one.p_value:
        return one
    return _reaching_zero(changed(one, p_value=least), 1 - level)


def _reaching_zero(one: Comparison, alpha: float) -> Comparison:
    """Where the p-value is not below `alpha`, the end near zero is the test's (Miettinen 1976)."""
    if one.p_value < alpha or not (one.low > 0 or one.high < 0):
        return one
    seen = max(-normal_quantile(one.p_value / 2), 0.5)
    end = one.difference * (1 + normal_quantile(alpha / 2) / seen)
    return changed(one, low=min(one.low, end), high=max(one.high, end))


def with_adjusted_interval(one: Comparison, alpha: float) -> Comparison:
    """With the interval at the level that the adjustment held its p-value to."""
    own = alpha * max(one.p_value, 1e-300) / one.p_adjusted
    factor = normal_quantile(own / 2) / normal_quantile(alpha / 2)
    low, high = (one.difference + factor * (end - one.difference) for end in (one.low, one.high))
    return _reaching_zero(changed(one, low=low, high=high), own)

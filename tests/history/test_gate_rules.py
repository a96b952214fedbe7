"""A strict gate holds the worse end of the interval to a requirement."""

import numpy as np
import pytest
from scipy import stats

import goldbench as gb

TRUTH = np.arange(400) % 2
PREDICTION = np.where(np.arange(400) < 40, 1 - TRUTH, TRUTH)


def passes(requirement, *, strict):
    try:
        gb.gate(TRUTH, PREDICTION, require=requirement, strict=strict, interval="wilson")
    except gb.GateFailed:
        return False
    return True


@pytest.mark.parametrize("relation", ["<=", "<"])
def test_a_ceiling_must_be_above_the_whole_interval(relation):
    high = stats.binomtest(40, 400).proportion_ci(method="wilson").high
    assert passes(f"error_rate{relation}{high - 0.001}", strict=False)
    assert not passes(f"error_rate{relation}{high - 0.001}", strict=True)
    assert passes(f"error_rate{relation}{high + 0.001}", strict=True)


@pytest.mark.parametrize("relation", [">=", ">"])
def test_a_floor_must_be_below_the_whole_interval(relation):
    low = stats.binomtest(360, 400).proportion_ci(method="wilson").low
    assert passes(f"accuracy{relation}{low + 0.001}", strict=False)
    assert not passes(f"accuracy{relation}{low + 0.001}", strict=True)
    assert passes(f"accuracy{relation}{low - 0.001}", strict=True)

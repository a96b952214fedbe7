"""Repeats are recommended where they could settle a comparison, and only there."""

import pytest
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier

import goldbench as gb


@pytest.mark.parametrize(
    ("seed", "p_between", "advised"),
    [(2, (0, 0.01), False), (0, (0.05, 0.1), True), (1, (0.4, 1), False)],
    ids=["a clear win", "a close call", "no sign of a gap"],
)
def test_repeats_are_recommended_for_a_close_call(seed, p_between, advised):
    X, y = make_classification(200, 8, flip_y=0.1, random_state=seed)
    systems = {"one": KNeighborsClassifier(1), "nine": KNeighborsClassifier(9)}
    report = gb.benchmark(systems, X, y, metrics="accuracy")
    (pair,) = (c for c in report.comparisons if (c.system, c.against) == ("nine", "one"))
    assert p_between[0] < pair.p_value < p_between[1]
    assert ("repeats-would-help" in {one.code for one in report.findings}) == advised

"""What is added up over rows and parts: gaps that count as wrong, and values in an interval."""

import numpy as np
import polars as pl
import pytest

import goldbench as gb
from goldbench.api import accumulator


def test_gaps_counted_as_wrong_are_summed_over_the_parts(monkeypatch):
    monkeypatch.setattr(accumulator, "HELD_CELLS", 100)
    truth = ["cat", "dog"] * 50
    keywords = {"metrics": "accuracy", "missing": "wrong", "classes": ["cat", "dog"]}
    seen, other = gb.Accumulator(**keywords), gb.Accumulator(**keywords)
    for own, gaps in ((seen, 3), (seen, 5), (other, 11)):
        own.update(truth, [None] * gaps + truth[gaps:])
    report = seen.merge(other).report()
    assert "streamed" in [one.code for one in report.findings]
    assert report.to_dict()["about"]["missing"] == {"dropped": 0, "counted_wrong": 19}
    assert report["accuracy"].value == pytest.approx(281 / 300)


@pytest.mark.parametrize(("direction", "worst"), [("minimize", 1), ("maximize", 0)])
def test_a_missing_grade_counts_as_the_worst(direction, worst):
    grades = [0, 1, 0, 0, 1, 0]
    rows = pl.DataFrame({"grade": [*grades, None, None]})
    report = gb.score(data=rows, missing="wrong", **{direction: "grade"})
    assert report["grade"].value == pytest.approx(np.mean([*grades, worst, worst]))


def test_a_forecast_interval_covers_what_is_between_both_its_ends():
    below, inside, above = [1.0], [4.0, 5.0, 5.5, 6.0], [6.5, 7.0, 9.0]
    rows = pl.DataFrame({"unique_id": "a", "ds": range(8), "y": [*below, *inside, *above]})
    rows = rows.with_columns(**{"M": 5.0, "M-lo-80": 4.0, "M-hi-80": 6.0})
    assert gb.score(data=rows, metrics="coverage@80")["coverage@80"].value == pytest.approx(4 / 8)

"""Position and length in pairwise preferences."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import goldbench as gb


def votes(first=0.8, position=0.0, length=0.0, lead=0.0, count=3000):
    rng = np.random.default_rng(0)
    new = rng.random(count) < first
    a, b = (rng.lognormal(5 + 0.5 * own, 0.5) for own in (new, ~new))
    features = np.column_stack([np.where(new, 1, -1), 3 * (a - b) / (a + b)])
    won = rng.random(count) < expit(position + features @ [lead, length])
    table = {"a": np.where(new, "new", "old"), "b": np.where(new, "old", "new")}
    table |= {"winner": np.where(won, "a", "b")} | (
        {"length_a": a, "length_b": b} if length else {}
    )
    return table, features, won


def test_the_fit_is_a_logistic_regression():
    table, features, won = votes(position=0.8, length=0.5, lead=0.3)
    model = LogisticRegression(C=1e9, tol=1e-10).fit(features, won)
    report = gb.rank(table)
    assert 2 * report["strength", "new"].value == pytest.approx(model.coef_[0, 0], abs=2e-3)
    wins = [row["wins"] for row in report.to_dict()["tables"]["biases"]["rows"]]
    assert wins == pytest.approx(expit([model.intercept_[0], model.coef_[0, 1]]), abs=1e-3)


@pytest.mark.parametrize(
    ("bias", "code"), [("position", "position-bias"), ("length", "length-bias")]
)
def test_a_bias_alone_makes_no_winner(bias, code):
    report = gb.rank(votes(**{bias: 0.8})[0])
    assert report.comparisons[0].winner is None
    assert report["strength_uncorrected", "new"].low > 0
    assert [(one.code, one.severity) for one in report.findings] == [(code, "warning")]


def test_a_fair_vote_is_left_alone():
    report = gb.rank(votes(first=0.5, lead=0.3)[0])
    assert report.comparisons[0].winner == "new" and not report.findings


def test_one_order_cannot_tell_position_from_strength():
    assert "position" in gb.rank(votes(first=1, position=0.8)[0]).comparisons[0].note

"""Bias, RMSLE, correlations and the pinball loss, against scikit-learn and SciPy."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import Ridge

import goldbench as gb
from goldbench.tasks.regression.correlation import spearman
from goldbench.tasks.regression.metrics import Predicted

rng = np.random.default_rng(0)
TRUTH = rng.gamma(4, 3, 200).round()
PREDICTED = (TRUTH * rng.lognormal(0.1, 0.3, 200)).round() + 0.5
SEX = rng.choice(["f", "m"], 200)


def test_values_equal_the_standard_tools():
    expected = {
        "bias": np.mean(PREDICTED - TRUTH),
        "rmsle": metrics.root_mean_squared_log_error(TRUTH, PREDICTED),
        "pearson": stats.pearsonr(TRUTH, PREDICTED).statistic,
        "spearman": stats.spearmanr(TRUTH, PREDICTED).statistic,
        "pinball@0.9": metrics.mean_pinball_loss(TRUTH, PREDICTED, alpha=0.9),
    }
    report = gb.score(TRUTH, PREDICTED, metrics=list(expected))
    assert {name: report[name].value for name in expected} == pytest.approx(expected, rel=1e-12)


def test_spearmans_pseudo_values_are_its_derivatives():
    def rho(weights):
        rows = Predicted(truth=TRUTH, predicted=PREDICTED, weights=weights)
        return np.average(spearman(rows), weights=weights)

    slopes = [200e6 * (rho(1 + 1e-6 * one) - rho(np.ones(200))) for one in np.eye(200)[:10]]
    pseudo = spearman(Predicted(truth=TRUTH, predicted=PREDICTED))
    np.testing.assert_allclose((pseudo - pseudo.mean())[:10], slopes, atol=1e-5)


def test_pearson_is_exact_far_from_zero_and_in_parts():
    seen = gb.Accumulator(metrics="pearson")
    for part in np.split(np.argsort(TRUTH), 2):
        seen.update(1e9 + TRUTH[part], PREDICTED[part])
    expected = stats.pearsonr(TRUTH, PREDICTED).statistic
    assert seen.report()["pearson"].value == pytest.approx(expected, rel=1e-12)


def test_undefined_values_say_why():
    report = gb.score(TRUTH, np.full(200, -1.1), metrics=["pearson", "spearman", "rmsle"])
    assert all(np.isnan(one.value) for one in report.estimates)
    assert "constant" in report["spearman"].note and "-1 or less" in report["rmsle"].note


def test_a_quantiles_own_column_still_makes_a_forecast():
    table = pl.DataFrame({"truth": TRUTH, "prediction": PREDICTED, "q90": PREDICTED + 4})
    expected = metrics.mean_pinball_loss(TRUTH, PREDICTED + 4, alpha=0.9)
    assert gb.score(data=table, metrics="pinball@0.9")["pinball@0.9"].value == pytest.approx(
        expected
    )


def test_protected_groups_get_their_errors_and_bias():
    for row in gb.score(TRUTH, PREDICTED, protected={"sex": SEX}).tables["groups"]:
        errors = (PREDICTED - TRUTH)[row["sex"] == SEX]
        assert (row["mae"], row["bias"]) == pytest.approx((np.abs(errors).mean(), errors.mean()))
    table = pl.DataFrame({"truth": TRUTH + 0.5, "x": PREDICTED, "sex": SEX})
    report = gb.benchmark({"ridge": Ridge()}, table, "truth", protected="sex", drop="sex", folds=2)
    assert {row["sex"] for row in report.tables["groups"]} == {"f", "m"}

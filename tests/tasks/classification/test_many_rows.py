"""The shortcuts that large inputs take give scikit-learn's values."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

import goldbench as gb


@pytest.mark.parametrize("weighted", [False, True])
def test_the_calibration_curve_puts_an_edge_in_the_bin_below(weighted):
    rng = np.random.default_rng(0)
    score = rng.integers(21, size=3000) / 20
    truth = rng.random(3000) < score
    times = rng.integers(1, 4, 3000) if weighted else np.ones(3000, int)
    report = gb.score(truth, score=score, weight=times if weighted else None)
    (curve,) = (one for one in report.curves if one.kind == "calibration")
    # scikit-learn's own edges are rounded either way, so its scores are moved just below them.
    below = np.maximum(score - 1e-12, 0)
    rate, stated = calibration_curve(truth.repeat(times), below.repeat(times), n_bins=10)
    assert curve.x == pytest.approx(stated) and curve.y == pytest.approx(rate)


@pytest.mark.parametrize("layout", ["as made", "by column", "reversed", "a view"])
def test_a_wide_array_of_probabilities_is_matched_by_class_and_left_unchanged(layout):
    rng = np.random.default_rng(1)
    truth = np.arange(21_000) % 40
    chances = softmax(rng.normal(size=(len(truth), 40)) + 2 * np.eye(40)[truth], axis=1)
    given, classes = {
        "as made": (chances.copy(), range(40)),
        "by column": (chances.copy("F"), range(40)),
        "reversed": (chances[:, ::-1].copy(), range(39, -1, -1)),
        "a view": (chances[::-1].copy()[::-1], range(40)),
    }[layout]
    before = given.copy()
    report = gb.score(truth, probabilities=given, classes=list(classes))
    auc = sk.roc_auc_score(truth, chances, multi_class="ovr")
    assert report["roc_auc_ovr"].value == pytest.approx(auc)
    assert report["log_loss"].value == pytest.approx(sk.log_loss(truth, chances))
    np.testing.assert_array_equal(given, before)


@pytest.mark.parametrize("digits", [6, 17])
def test_more_steps_than_one_stretch_holds(digits):
    rng = np.random.default_rng(2)
    truth = rng.random(700_000) < 0.6
    score = (rng.random(len(truth)) + 0.2 * truth).round(digits)
    report = gb.score(truth, score=score, metrics=["roc_auc", "average_precision"])
    expected = sk.roc_auc_score(truth, score), sk.average_precision_score(truth, score)
    assert [one.value for one in report.estimates] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
def test_errors_summed_by_whole_blocks(weighted):
    rng = np.random.default_rng(3)
    truth = rng.normal(1e4, 3, 300_000)
    predicted = truth + rng.normal(size=len(truth))
    weight = rng.random(len(truth)) if weighted else None
    report = gb.score(truth, predicted, weight=weight)
    for name, peer in (("r2", sk.r2_score), ("mape", sk.mean_absolute_percentage_error)):
        assert report[name].value == pytest.approx(peer(truth, predicted, sample_weight=weight))


@pytest.mark.parametrize(("late", "task"), [("1", "classification"), ("0.5", "regression")])
def test_a_late_fraction_among_repeated_codes_is_seen(tmp_path, late, task):
    lines = [f"{at % 2},{at % 3 % 2}" for at in range(30_000)]
    (file := tmp_path / "rows.csv").write_text("\n".join(["truth,prediction", *lines, f"{late},1"]))
    assert gb.score(data=file).to_dict()["task"] == task

"""Costs, prevalence, thresholds and curves."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.special import expit
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

import goldbench as gb

TRUTH = [1, 1, 1, 0, 0, 0, 0, 0]
CALLS = [1, 0, 0, 1, 0, 0, 0, 0]


def scores(size, seed=0, gap=1.5):
    rng = np.random.default_rng(seed)
    truth = (rng.random(size) < 0.3).astype(int)
    return truth, expit(rng.normal(size=size) + gap * truth - 1)


def curve(report, kind):
    return next(one for one in report.curves if one.kind == kind)


def test_every_way_of_stating_costs_agrees(tmp_path, cli):
    (tmp_path / "costs.csv").write_text("gold,1,0\n0,1,0\n1,0,5\n")
    per_row = np.where(TRUTH, 5, 1)
    for cost in (
        {"fp": 1, "fn": 5},
        {0: {0: 0, 1: 1}, 1: {0: 5, 1: 0}},
        tmp_path / "costs.csv",
        per_row,
        {"fp": 1, "fn": per_row},
    ):
        report = gb.score(TRUTH, CALLS, cost=cost)
        first = report.estimates[0]
        assert (first.metric, first.value) == ("expected_cost", 11 / 8)
        assert first.low < first.value < first.high
        assert report.tables["best_constant"] == [{"prediction": "1", "expected_cost": 5 / 8}]
    rows = "".join(f"{t},{p},{c}\n" for t, p, c in zip(TRUTH, CALLS, per_row, strict=True))
    (tmp_path / "p.csv").write_text("truth,prediction,amount\n" + rows)
    for flags in (["fp=1", "fn=5"], ["fp=1", "fn=amount"], ["amount"], [tmp_path / "costs.csv"]):
        found = cli("score", tmp_path / "p.csv", "--json", *(f"--cost={flag}" for flag in flags))
        assert found.json["estimates"][0]["value"] == 11 / 8


@pytest.mark.parametrize(
    ("cost", "cause"),
    [
        ({"fp": 1}, "fn is not given"),
        ({"fp": 1, "miss": 2}, "no outcome"),
        ({"fp": 1, "fn": float("nan")}, "finite"),
        ({0: {0: 0, 1: 1}}, "no row"),
    ],
)
def test_unusable_costs_are_refused(cost, cause):
    with pytest.raises(gb.InputError, match=cause):
        gb.score(TRUTH, CALLS, cost=cost)


def test_prevalence_equals_reweighting_the_classes():
    truth, score = scores(400)
    weight = np.where(truth, 0.02 / truth.mean(), 0.98 / (1 - truth.mean()))
    report = gb.score(truth, score=score, prevalence=0.02, cost={"fp": 1, "fn": 5})
    called = score >= 0.5
    cost = np.average((called != truth) * np.where(truth, 5, 1), weights=weight)
    assert report["expected_cost"].value == pytest.approx(cost)
    assert report["precision"].value == pytest.approx(
        sk.precision_score(truth, called, sample_weight=weight)
    )
    assert report["average_precision"].value == pytest.approx(
        sk.average_precision_score(truth, score, sample_weight=weight)
    )
    with pytest.raises(gb.InputError, match="restated"):
        gb.score(truth, score=score, prevalence=0.02, metrics="brier")


def test_the_best_threshold_shows_no_gain_on_noise():
    honest, flattering = [], []
    for seed in range(150):
        truth, score = scores(120, seed, gap=0)
        report = gb.score(
            truth, score=score, best_threshold="youden", metrics="youden", intervals=False
        )
        honest.append(report["youden"].value)
        fpr, tpr, _ = sk.roc_curve(truth, score)
        flattering.append((tpr - fpr).max())
    assert np.mean(honest) < 2 * np.std(honest) / np.sqrt(len(honest))
    assert np.mean(flattering) > 0.08


@pytest.mark.parametrize(
    ("goal", "merit"),
    [
        ("f1", sk.f1_score),
        ("cost", lambda t, c: -((t != c) * np.where(t, 5, 1)).sum()),
        ("recall_at_precision@0.7", lambda t, c: sk.recall_score(t, c) * (t[c].mean() >= 0.7)),
    ],
)
def test_the_threshold_to_deploy_is_the_best_of_all(goal, merit):
    truth, score = scores(80)
    report = gb.score(truth, score=score, best_threshold=goal, cost={"fp": 1, "fn": 5})
    chosen = report.tables["best_threshold"][0]["threshold"]
    assert merit(truth, score >= chosen) == max(merit(truth, score >= cut) for cut in score)


def test_curves_are_scikit_learns():
    truth, score = scores(90)
    score = score.round(1)
    report = gb.score(truth, score=score)
    fpr, tpr, _ = sk.roc_curve(truth, score, drop_intermediate=False)
    precision, recall, _ = sk.precision_recall_curve(truth, score)
    observed, stated = calibration_curve(truth, score - 1e-12 * (score > 0), n_bins=10)
    corners = np.column_stack([[*fpr, 1], [*tpr, 0]])
    hull = corners[np.sort(ConvexHull(corners).vertices)[:-1]].T
    for kind, points in (
        ("roc", (fpr, tpr)),
        ("roc_hull", hull),
        ("precision_recall", (recall[-2::-1], precision[-2::-1])),
        ("calibration", (stated, observed)),
    ):
        np.testing.assert_allclose(
            [curve(report, kind).x, curve(report, kind).y], points, atol=1e-9
        )
    assert max(curve(report, "ks").y) == pytest.approx((tpr - fpr).max())
    for one in report.curves:
        if one.low is not None:
            assert np.all(np.subtract(one.y, one.low) >= -1e-6), one.kind
            assert np.all(np.subtract(one.high, one.y) >= -1e-6), one.kind


def test_curves_are_thinned_and_tables_exact():
    truth, score = scores(200_000)
    report = gb.score(truth, score=score, cost={"fp": 1, "fn": 5})
    assert all(len(one.x) <= 250 for one in report.curves)
    row = next(row for row in report.tables["thresholds"] if row["threshold"] == 0.3)
    tn, fp, fn, tp = sk.confusion_matrix(truth, score >= 0.3).ravel()
    assert [row[k] for k in ("tn", "fp", "fn", "tp")] == [tn, fp, fn, tp]
    assert row["expected_cost"] == pytest.approx((fp + 5 * fn) / len(truth))
    tenths = truth[np.argsort(-score)].reshape(10, -1)
    assert [row["positives"] for row in report.tables["deciles"]] == tenths.sum(axis=1).tolist()
    assert {row["rows"] for row in report.tables["deciles"]} == {20_000}


def test_the_roc_band_covers_the_true_curve():
    from scipy.stats import norm

    true, held = norm.cdf(1.5 + norm.ppf(0.2)), []
    for seed in range(200):
        truth, score = scores(150, seed)
        roc = curve(gb.score(truth, score=score, metrics="accuracy"), "roc")
        held.append(np.interp(0.2, roc.x, roc.low) <= true <= np.interp(0.2, roc.x, roc.high))
    assert 0.92 <= np.mean(held) < 1


def test_crossing_curves_are_named_and_nested_ones_are_not():
    rng = np.random.default_rng(0)
    truth = np.arange(4000) % 2
    steady = rng.normal(size=4000) + truth
    erratic = rng.normal(size=4000) * np.where(truth, 3, 1) + 2 * truth

    def codes(rival):
        return {one.code for one in gb.compare(truth, score={"a": steady, "b": rival}).findings}

    assert "roc-curves-cross" in codes(erratic)
    assert "roc-curves-cross" not in codes(steady + truth)
    at = gb.compare(
        truth, score={"a": steady, "b": erratic}, metrics=["tpr_at_fpr@0.05", "tpr_at_fpr@0.8"]
    )
    assert [one.verdict for one in at.comparisons] == ["better", "worse"]


def test_many_classes_get_one_curve_each_and_regression_gets_residuals():
    rng = np.random.default_rng(0)
    report = gb.score(
        rng.integers(3, size=90), probabilities=rng.dirichlet([1] * 3, 90), classes=[0, 1, 2]
    )
    assert [one.class_ for one in report.curves if one.kind == "roc"] == ["0", "1", "2"]
    gold = rng.normal(size=100)
    residuals = curve(gb.score(gold, gold / 2), "residuals")
    np.testing.assert_allclose(residuals.y, gold / 2)

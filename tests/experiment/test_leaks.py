"""Ways to test on training data that a benchmark must name, and their innocent twins."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import goldbench as gb

X, Y = make_classification(300, 6, flip_y=0.2, random_state=1)


def codes(report, *severities):
    return {one.code for one in report.findings if one.severity in (severities or ["warning"])}


def visits(patient, rng):
    size = len(patient)
    ill = rng.integers(2, size=size)[patient] ^ (rng.random(size) < 0.05)
    traits = {name: rng.normal(size=size)[patient] for name in ("age", "height")}
    return pl.DataFrame({"chart": patient, **traits, "marker": rng.normal(ill), "ill": ill})


@pytest.mark.parametrize("drop", [[], ["chart"], ["age", "height"]])
def test_columns_that_repeat_by_patient_do_not_hide_each_other(drop):
    rng, forest = np.random.default_rng(0), {"forest": RandomForestClassifier(5)}
    repeated = visits(np.arange(600) // 5, rng)
    parted = gb.benchmark(forest, repeated, "ill", folds=3, drop=drop, group=False)
    assert "leakage-column" in codes(parted)
    grouped = gb.benchmark(forest, repeated, "ill", folds=3, drop=drop)
    single = gb.benchmark(forest, visits(np.arange(600), rng), "ill", folds=3, drop=drop)
    assert "leakage-column" not in codes(grouped) | codes(single)


def test_a_model_that_was_fitted_beforehand_is_named():
    fitted, scaler = LogisticRegression().fit(X, Y), StandardScaler().fit(X)
    systems = {
        "frozen": FrozenEstimator(fitted),
        "in part": make_pipeline(FrozenEstimator(scaler), LogisticRegression()),
        "method": fitted.predict,
        "refitted": fitted,
        "fresh": make_pipeline(StandardScaler(), LogisticRegression()),
    }
    report = gb.benchmark(systems, X, Y, folds=3, metrics="accuracy")
    named = {f.evidence["system"]: f.code for f in report.findings if f.severity == "warning"}
    assert named == {
        **dict.fromkeys(["frozen", "in part", "method"], "leakage-pretrained"),
        "refitted": "estimator-refitted",
    }
    assert "beforehand" in report["accuracy", "frozen"].note


def test_a_frozen_model_on_a_test_set_of_its_own_is_no_leak():
    frozen = FrozenEstimator(LogisticRegression().fit(X[:200], Y[:200]))
    report = gb.benchmark({"live": frozen}, X[:200], Y[:200], test_data=(X[200:], Y[200:]))
    assert not codes(report)
    assert report["accuracy", "live"].value == frozen.score(X[200:], Y[200:])


def test_fold_minus_one_is_only_trained_on():
    folds = np.r_[[-1] * 200, [0] * 100]
    report = gb.benchmark({"m": LogisticRegression()}, X, Y, fold_column=folds, metrics="accuracy")
    right = LogisticRegression().fit(X[:200], Y[:200]).score(X[200:], Y[200:])
    assert report["accuracy", "m"].value == pytest.approx(right)
    assert "fold-never-tested" in codes(report, "info")


def test_a_slicing_column_that_is_also_a_feature_is_named():
    table = pl.DataFrame({"x": X[:, 0], "sex": np.arange(300) % 2, "y": Y})
    for drop in ([], ["sex"]):
        report = gb.benchmark({"m": LogisticRegression()}, table, "y", by="sex", drop=drop, folds=3)
        assert ("by-as-feature" in codes(report, "info")) == (not drop)
        assert any(one.slice for one in report.estimates)


def test_sites_that_differ_are_ranked_each_by_itself():
    rng = np.random.default_rng(1)
    site = np.repeat([0, 1, 2], [500, 200, 60])
    features = rng.normal(size=(760, 1))
    ill = 0.8 * features[:, 0] + np.array([-2.5, 0.5, -1])[site] + rng.logistic(size=760) > 0
    each, pairs = [], []
    for train, test in LeaveOneGroupOut().split(features, ill, site):
        model = LogisticRegression().fit(features[train], ill[train])
        each.append(roc_auc_score(ill[test], model.decision_function(features[test])))
        pairs.append(ill[test].sum() * (~ill[test]).sum())
    report = gb.benchmark({"m": LogisticRegression()}, features, ill, fold_column=site)
    found = report["roc_auc", "m"]
    assert found.low < found.value == pytest.approx(np.average(each, weights=pairs))
    assert report["roc_auc", "baseline"].value == pytest.approx(0.5)
    assert report.comparisons[0].winner == "m"
    roc = next(c for c in report.to_dict()["curves"] if (c["kind"], c["system"]) == ("roc", "m"))
    assert np.trapezoid(roc["y"], roc["x"]) == pytest.approx(found.value, abs=0.03)


def test_repeats_claim_no_cross_validation_where_nothing_trains():
    rule = {"rule": lambda X: (X[:, 0] > 0) * 1}
    once, thrice = (gb.benchmark(rule, X, Y, repeats=n, metrics="accuracy") for n in (1, 3))
    assert once["accuracy", "rule"] == thrice["accuracy", "rule"]
    assert "cross-validation" not in str(thrice) and "repeats-unused" in codes(thrice, "info")

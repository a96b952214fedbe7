"""What users of scikit-learn, pandas and textbooks expect to work."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from statsmodels.stats.proportion import proportion_confint

import goldbench as gb
from goldbench.cli import main

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 3))
AMOUNT = X @ [1, 0.5, 0] + RANDOM.normal(size=120) * 0.7 + 10
TWO = (AMOUNT > 10).astype(int)
NAMED = np.where(TWO, "fraud", "honest")
THREE = np.array(["b", "c", "a"])[np.digitize(AMOUNT, [9.5, 10.5])]
SETS = (X[:, :2] + RANDOM.normal(size=(120, 2)) > 0).astype(int)
FIRST, SECOND = (1 / (1 + np.exp(-X @ w)) for w in ([1, 0.5, 0], [1, 0, 1]))
FRAUD_AP = metrics.make_scorer(
    metrics.average_precision_score, response_method="decision_function", pos_label="fraud"
)


@pytest.mark.parametrize(
    ("name", "options", "theirs", "estimator", "y"),
    [
        ("f1", {}, "f1", LogisticRegression(), TWO),
        ("roc_auc", {}, "roc_auc", RidgeClassifier(), TWO),
        ("average_precision", {"positive": "fraud"}, FRAUD_AP, RidgeClassifier(), NAMED),
        ("log_loss", {}, "neg_log_loss", LogisticRegression(), THREE),
        ("neg_brier_score", {}, "neg_brier_score", LogisticRegression(), TWO),
        ("roc_auc_ovo", {}, "roc_auc_ovo", LogisticRegression(), THREE),
        ("mae", {}, "neg_mean_absolute_error", Ridge(), TWO),
        ("f1_macro", {}, "f1_macro", KNeighborsClassifier(), SETS),
        ("roc_auc_macro", {}, "roc_auc", KNeighborsClassifier(), SETS),
        ("ari", {}, "adjusted_rand_score", KMeans(3, n_init=1, random_state=0), THREE),
    ],
)
def test_a_scorer_equals_scikit_learns(name, options, theirs, estimator, y):
    ours = pickle.loads(pickle.dumps(gb.scorer(name, **options)))
    scoring = {"ours": ours, "theirs": theirs}
    search = GridSearchCV(estimator, {}, scoring=scoring, refit=False, cv=2, error_score="raise")
    found = search.fit(X, y).cv_results_
    assert found["mean_test_ours"] == pytest.approx(found["mean_test_theirs"])


def test_a_scorer_takes_weights_thresholds_groups_and_targets():
    frame = pl.DataFrame({"a": X[:, 0], "sex": X[:, 1] > 0})
    model = LogisticRegression().fit(frame, TWO)
    risk, weights, sex = model.predict_proba(frame)[:, 1], X[:, 2] ** 2, X[:, 1] > 0
    assert gb.scorer("recall", threshold=0.2)(model, frame, TWO, weights) == pytest.approx(
        metrics.recall_score(TWO, risk >= 0.2, sample_weight=weights)
    )
    gap = abs((risk[sex] > 0.5).mean() - (risk[~sex] > 0.5).mean())
    parity = gb.scorer("demographic_parity_difference", protected="sex")
    assert parity(model, frame, TWO) == pytest.approx(-gap)
    off = abs(TWO[:40].sum() / risk[:40].sum() - 1)
    assert gb.scorer("oe_ratio")(model, frame[:40], TWO[:40]) == pytest.approx(-off)


def test_a_scorer_refuses_what_it_cannot_score():
    with pytest.raises(gb.InputError, match='Did you mean "accuracy"'):
        gb.scorer("acuracy")
    with pytest.raises(gb.InputError, match='Did you mean "positive"'):
        gb.scorer("f1", postive=1)
    with pytest.raises(gb.InputError, match="a value for each class"):
        gb.scorer("f1")(LogisticRegression().fit(X, THREE), X, THREE)


# Ours needs its k, as in top_k_accuracy@2.
@pytest.mark.parametrize("name", sorted({*metrics.get_scorer_names()} - {"top_k_accuracy"}))
def test_each_name_of_scikit_learn_is_a_metric(name):
    def has(words):
        return any(word in name for word in words.split())

    if has("error deviance variance r2"):
        model, y, task = Ridge(), AMOUNT, "regression"
    elif has("mutual rand completeness homogeneity v_measure fowlkes"):
        model, y, task = KMeans(3, n_init=1, random_state=0), TWO, "clustering"
    elif has("samples"):
        model, y, task = KNeighborsClassifier(), np.c_[SETS, np.ones(120, int)], "multilabel"
    else:
        model, y, task = LogisticRegression(), THREE if has("ov macro") else TWO, "classification"
    answers = {"prediction": model.fit(X, y).predict(X)}
    if task == "classification":
        answers["probabilities"] = model.predict_proba(X)
    report = gb.score(y, **answers, task=task, metrics=name, intervals=False)
    ((shown, best),) = report.to_dict()["metrics"].items()
    assert not shown.startswith("neg_") and best == ("low" if has("neg_") else "high")
    sign = -1 if best == "low" else 1
    assert sign * report[shown].value == pytest.approx(metrics.get_scorer(name)(model, X, y))


def test_a_floor_is_on_the_loss_and_not_on_its_negative():
    gb.gate(AMOUNT, AMOUNT + FIRST, metrics="neg_max_error", require="max_error<=1")
    with pytest.raises(gb.InputError, match="neg_max_error"):
        gb.gate(AMOUNT, AMOUNT + FIRST, require="neg_max_error>=-1")


def test_a_scorer_takes_a_risk_for_survival():
    class Risk:
        def predict(self, X):
            return -X[:, 0]

    y = np.array([(True, time) for time in AMOUNT], dtype=[("event", bool), ("time", float)])
    concordance = (stats.kendalltau(X[:, 0], AMOUNT).statistic + 1) / 2
    assert gb.scorer("c_index")(Risk(), X, y) == pytest.approx(concordance)


def test_make_scorer_gives_a_metric():
    f2 = metrics.make_scorer(metrics.fbeta_score, beta=2, pos_label="fraud")
    loss = metrics.make_scorer(
        metrics.brier_score_loss, greater_is_better=False, response_method="predict_proba"
    )
    given = {"score": FIRST, "metrics": [f2, loss, FRAUD_AP], "intervals": False}
    report = gb.score(NAMED, **given, positive="fraud")
    assert list(report.to_dict()["metrics"].values()) == ["high", "low", "high"]
    assert [one.value for one in report.estimates] == pytest.approx(
        [
            metrics.fbeta_score(TWO, FIRST >= 0.5, beta=2),
            metrics.brier_score_loss(TWO, FIRST),
            metrics.average_precision_score(TWO, FIRST),
        ]
    )
    with pytest.raises(gb.InputError, match='pos_label "fraud"'):
        gb.score(NAMED, **given, positive="honest")


@pytest.mark.parametrize("y", [TWO, NAMED, THREE, np.digitize(AMOUNT, [9.5, 10.5]) * 5])
def test_probabilities_in_sorted_order_need_no_classes(y):
    shares = LogisticRegression().fit(X, y).predict_proba(X)
    report = gb.score(y, probabilities=shares, metrics="log_loss", intervals=False)
    assert report["log_loss"].value == pytest.approx(metrics.log_loss(y, shares))
    for unfit in (shares[:, ::-1], np.c_[shares, np.zeros(120)], np.full(shares.shape, 0.5)):
        with pytest.raises(gb.InputError, match="Pass classes="):
            gb.score(y, probabilities=unfit)


def test_comparisons_and_tables_come_as_frames(monkeypatch):
    report = gb.compare(TWO, score={"a": FIRST, "b": SECOND}, metrics="f1", by={"s": X[:, 2] > 0})
    frame = report.to_frame("comparisons")
    assert frame["difference"].to_list() == [one.difference for one in report.comparisons]
    assert frame["slice"].null_count() == 1
    for name, rows in report.tables.items():
        assert report.to_frame(name).shape == (len(rows), len(rows[0]))
    with pytest.raises(gb.InputError, match='Did you mean "comparisons"'):
        report.to_frame("comparison")
    monkeypatch.setattr(pl.DataFrame, "to_pandas", None)
    table = report.to_pandas("comparisons")
    assert table["p_value"].tolist() == frame["p_value"].to_list() and table["df"].isna().all()


def test_an_estimate_rounds_and_formats_as_its_value():
    estimate = gb.score([1, 1, 0], [1, 0, 0], intervals=False)["accuracy"]
    assert (round(estimate, 3), round(estimate), f"{estimate:.1%}") == (0.667, 1, "66.7%")


@pytest.mark.parametrize("hits", [17, 29])
def test_walds_interval_is_the_textbooks(hits):
    said = [1] * hits + [0] * (30 - hits)
    one = gb.score([1] * 30, said, metrics="accuracy", interval="wald")["accuracy"]
    assert (one.low, one.high) == pytest.approx(proportion_confint(hits, 30, method="normal"))


def test_a_named_test_reports_its_statistic_and_degrees_of_freedom():
    answers = {"a": FIRST + 9.5, "b": SECOND + 9.5}
    errors = [abs(answers[name] - AMOUNT) for name in "ba"]
    report = gb.compare(AMOUNT, answers, metrics="mae", test="paired_t")
    one, right = report.comparisons[0], stats.ttest_rel(*errors)
    assert (one.statistic, one.df, one.p_value) == pytest.approx((right[0], right.df, right[1]))
    said = " ".join(str(report).split())
    assert f"a - b in mae, by the paired t-test: t = {-right[0]:.3f}, df = 119, p" in said
    ranked = gb.compare(AMOUNT, answers, metrics="mae", test="wilcoxon")
    assert f"W = {stats.wilcoxon(*errors).statistic:g}, p" in " ".join(str(ranked).split())
    assert "df =" not in str(gb.compare(AMOUNT, answers, metrics="mae"))


def test_compare_takes_a_threshold_for_each_system(tmp_path, capsys):
    cuts, scores = {"a": 0.3, "b": 0.6}, {"a": FIRST, "b": SECOND}
    right = [metrics.f1_score(TWO, scores[name] >= cut) for name, cut in cuts.items()]
    report = gb.compare(TWO, score=scores, threshold=cuts, metrics="f1")
    assert [report["f1", name].value for name in cuts] == pytest.approx(right)
    assert "cut at 0.3 for a and 0.6 for b" in " ".join(str(report).split())
    pl.DataFrame({"truth": TWO, **scores}).write_csv(path := tmp_path / "both.csv")
    flags = "--score a --score b --threshold a=0.3 --threshold b=0.6 -m f1 --json"
    assert main(["compare", str(path), *flags.split()]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [one["value"] for one in found["estimates"]] == pytest.approx(right)
    for wrong, said in [({"c": 0.3}, "no system"), (["0.3", "a=0.4"], "more than once")]:
        with pytest.raises(gb.InputError, match=said):
            gb.compare(TWO, score=scores, threshold=wrong)
    with pytest.raises(gb.InputError, match="Only compare"):
        gb.score(TWO, score=FIRST, threshold=cuts)


def test_sets_of_labels_take_a_threshold_for_each_system():
    shares = 1 / (1 + np.exp(-X[:, :2]))
    given = {"probabilities": {"a": shares, "b": shares}, "metrics": "f1_micro", "intervals": False}
    report = gb.compare(SETS, **given, threshold={"a": 0.3})
    right = [metrics.f1_score(SETS, shares >= cut, average="micro") for cut in (0.3, 0.5)]
    assert [one.value for one in report.estimates] == pytest.approx(right)


def test_a_scorer_says_why_it_is_undefined():
    features, truth = [[0], [1], [2], [3]], [0, 0, 1, 1]
    model = KNeighborsClassifier(1).fit(features, truth)
    with pytest.warns(UserWarning, match="log_loss is undefined"):
        assert np.isnan(gb.scorer("log_loss")(model, features, [0, 1, 0, 1]))

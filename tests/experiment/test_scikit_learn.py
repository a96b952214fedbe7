"""What users of scikit-learn bring, against scikit-learn's own results."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import goldbench as gb

X, Y = make_classification(240, 6, n_informative=4, n_classes=3, random_state=0)
NAMES = np.array(["owl", "cat", "dog"])[Y]
FOLDS = list(KFold(3).split(X))


def mean_of(system, features=X, gold=Y, metric="accuracy", **keys):
    report = gb.benchmark({"m": system}, features, gold, metrics=metric, **{"folds": FOLDS} | keys)
    assert not [one.message for one in report.findings if one.severity == "error"]
    return report[metric, "m"].value


class CodesOnly(GaussianNB):
    def fit(self, X, y):
        if np.unique(y).tolist() != list(range(len(np.unique(y)))):
            raise ValueError("classes must count from 0")
        return super().fit(X, y)


@pytest.mark.parametrize("gold", [NAMES, Y + 1])
def test_a_classifier_that_needs_codes(gold):
    right = -cross_val_score(GaussianNB(), X, Y, cv=FOLDS, scoring="neg_log_loss").mean()
    assert mean_of(CodesOnly(), gold=gold, metric="log_loss") == pytest.approx(right)


def test_a_search_gets_the_groups_of_its_training_rows():
    groups = np.arange(240) // 4
    search = GridSearchCV(LogisticRegression(), {"C": [0.001, 1]}, cv=GroupKFold(3))
    right = cross_val_score(search, X, Y, cv=FOLDS, params={"groups": groups}).mean()
    assert mean_of(search, group=groups) == pytest.approx(right)


def test_fit_parameters_are_cut_to_the_training_rows():
    weights, model = 1.0 + 9 * (Y == 0), make_pipeline(StandardScaler(), LogisticRegression())
    named = {"logisticregression__sample_weight": weights}
    right = cross_val_score(model, X, Y, cv=FOLDS, params=named).mean()
    for params in (named, {"sample_weight": weights}):
        assert mean_of({"estimator": model, "fit_params": params}) == pytest.approx(right)
    assert right != pytest.approx(mean_of(model))


def test_a_validation_part_comes_from_the_training_rows():
    seen = []

    class Watched(HistGradientBoostingClassifier):
        def fit(self, X, y, X_val=None, y_val=None):
            seen.append(({*X[:, 0]}, {*X_val[:, 0]}))
            return super().fit(X, y, X_val=X_val, y_val=y_val)

    assert (
        mean_of({"estimator": Watched(max_iter=9, early_stopping=True), "validation": 0.25}) > 0.5
    )
    for (fitted, validated), (train, _) in zip(seen, FOLDS, strict=True):
        assert len(validated) == 40 and fitted | validated == {*X[train, 0]}
        assert not fitted & validated


def test_a_multilabel_estimator():
    features, matrix = make_multilabel_classification(240, 8, n_classes=3, random_state=0)
    model = OneVsRestClassifier(LogisticRegression(max_iter=500))
    right = cross_val_score(model, features, matrix, cv=FOLDS, scoring="f1_micro").mean()
    sets = [np.array(["a", "b", "c"])[row == 1].tolist() for row in matrix]
    for gold in (matrix, sets):
        assert mean_of(model, features, gold, "f1_micro") == pytest.approx(right)


def test_a_precomputed_kernel():
    right = cross_val_score(SVC(kernel="linear"), X, Y, cv=FOLDS).mean()
    assert mean_of(SVC(kernel="precomputed"), X @ X.T) == pytest.approx(right)
    with pytest.raises(gb.InputError, match="square matrix"):
        gb.benchmark({"m": SVC(kernel="precomputed")}, X, Y, folds=3)


def test_a_row_of_probabilities_is_in_the_order_of_scikit_learn():
    gold = np.array(["c10", "c9", "B"])[Y]
    model = LogisticRegression().fit(X, gold)
    report = gb.benchmark({"m": lambda X: model.predict_proba(X)}, X, gold, metrics="log_loss")
    assert report["log_loss", "m"].value == pytest.approx(log_loss(gold, model.predict_proba(X)))
    backwards = {"m": lambda X: model.predict_proba(X)[:, ::-1]}
    stated = gb.benchmark(backwards, X, gold, classes=model.classes_[::-1], metrics="log_loss")
    assert stated["log_loss", "m"].value == pytest.approx(report["log_loss", "m"].value)


def test_with_a_test_set_thresholds_are_chosen_on_the_training_rows(tmp_path):
    features, gold = make_classification(900, 5, weights=[0.85], flip_y=0.1, random_state=0)
    systems = {
        "trained": LogisticRegression(),
        "rule": lambda X: 1 / (1 + np.exp(-X @ [0.5, 1, 0.2, 1, -1])),
    }

    def chosen(test_gold):
        test = (features[600:], test_gold)
        keys = {"test_data": test, "best_threshold": "f1", "save_predictions": tmp_path / "p.csv"}
        report = gb.benchmark(systems, features[:600], gold[:600], **keys)
        return report, {row["system"]: row["threshold"] for row in report.tables["best_threshold"]}

    other_gold = chosen(np.roll(gold[600:], 1))[1]
    report, thresholds = chosen(gold[600:])
    saved = pl.read_csv(tmp_path / "p.csv")
    for name, column in {"trained": "prob_1", "rule": "score"}.items():
        assert thresholds[name] == other_gold[name]
        called = saved.filter(system=name)[column].cast(float).to_numpy() >= thresholds[name]
        assert report["f1", name].value == pytest.approx(f1_score(gold[600:], called))
    assert "threshold-validated" in {one.code for one in report.findings}
    gb.gate(report, against=report)

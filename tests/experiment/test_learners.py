"""Estimators and functions from Python, against scikit-learn's own cross-validation."""

import mmap

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse, stats
from sklearn import datasets
from sklearn import model_selection as selection
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import goldbench as gb
from goldbench.experiment.systems.preprocessing import Preprocessor

X, Y = datasets.load_breast_cancer(return_X_y=True)


def per_fold(report, system, metric):
    return [row[metric] for row in report.tables["folds"] if row["system"] == system]


def codes(report):
    return [finding.code for finding in report.findings]


def test_every_fold_agrees_with_scikit_learn():
    systems = {"bayes": GaussianNB(), "ridge": RidgeClassifier()}
    report = gb.benchmark(systems, X, Y, folds=3, repeats=2, seed=4, metrics=["roc_auc", "f1"])
    cv = selection.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=4)
    for name, model in {**systems, "baseline": DummyClassifier()}.items():
        theirs = selection.cross_validate(model, X, Y, cv=cv, scoring=["roc_auc", "f1"])
        for metric in ("roc_auc", "f1"):
            assert per_fold(report, name, metric) == pytest.approx(
                theirs[f"test_{metric}"], abs=1e-9
            )
    assert not hasattr(systems["bayes"], "classes_")


def test_a_decision_function_follows_the_positive_class():
    reports = [
        gb.benchmark({"m": RidgeClassifier()}, X, Y, folds=2, positive=one, metrics="roc_auc")
        for one in (0, 1)
    ]
    assert reports[0]["roc_auc"].value == pytest.approx(reports[1]["roc_auc"].value)
    assert reports[0]["roc_auc"].value > 0.9


def test_regression_with_a_splitter_and_the_mean_as_baseline():
    features, target = datasets.load_diabetes(return_X_y=True)
    cv = selection.ShuffleSplit(3, test_size=0.2, random_state=0)
    report = gb.benchmark({"ridge": Ridge()}, features, target, folds=cv, metrics=["mae"])
    for name, model in {"ridge": Ridge(), "baseline": DummyRegressor()}.items():
        theirs = selection.cross_val_score(
            model, features, target, cv=cv, scoring="neg_mean_absolute_error"
        )
        assert per_fold(report, name, "mae") == pytest.approx(-theirs)


def test_the_textbook_t_test_comes_with_a_warning():
    systems = {"bayes": GaussianNB(), "stump": DecisionTreeClassifier(max_depth=1)}
    report = gb.benchmark(systems, X, Y, metrics=["accuracy"], test="paired_t")
    theirs = stats.ttest_rel(*(per_fold(report, name, "accuracy") for name in systems))
    assert report.comparisons[-1].p_value == pytest.approx(theirs.pvalue)
    assert any("overstate" in finding.message for finding in report.findings)


def test_leave_one_out_pools_and_saves_its_predictions(tmp_path):
    features, target, file = X[::20, :2], Y[::20], tmp_path / "oof.csv"
    report = gb.benchmark(
        {"m": GaussianNB()}, features, target, leave_one_out=True, save_predictions=file
    )
    theirs = selection.cross_val_predict(
        GaussianNB(), features, target, cv=selection.LeaveOneOut(), method="predict_proba"
    )[:, 1]
    assert report["roc_auc"].value == pytest.approx(roc_auc_score(target, theirs))
    assert report["roc_auc", "baseline"].value == 0.5
    assert "metrics-pooled" in codes(report)
    saved = pl.read_csv(file).filter(system="m")
    assert saved["prob_1"].to_list() == pytest.approx(theirs)
    assert saved["truth"].to_list() == target.tolist()


def test_a_fixed_test_set():
    report = gb.benchmark({"m": GaussianNB()}, X[::2], Y[::2], test_data=(X[1::2], Y[1::2]))
    theirs = GaussianNB().fit(X[::2], Y[::2]).score(X[1::2], Y[1::2])
    assert report["accuracy"].value == pytest.approx(theirs)


def test_the_seed_settles_splits_and_models():
    def run(seed):
        found = gb.benchmark({"m": ExtraTreeClassifier()}, X, Y, holdout=0.3, seed=seed).to_dict()
        return found["estimates"], found["about"]["fingerprints"]

    first, again, other = run(1), run(1), run(2)
    assert first == again
    assert first[1]["data"] == other[1]["data"]
    assert first[1]["splits"] != other[1]["splits"]


@pytest.mark.parametrize(
    "given",
    [
        np.asarray,
        pd.DataFrame,
        pl.DataFrame,
        sparse.csr_matrix,
        np.ndarray.tolist,
        lambda x: pa.table({"a": x[:, 0], "b": x[:, 1]}),
    ],
)
def test_x_reaches_a_system_in_the_type_it_was_given(given):
    features, seen = given(X[::10, :2]), set()

    def system(train, gold, test):
        seen.update({type(train), type(test)})
        return [gold[0]] * (test.shape[0] if hasattr(test, "shape") else len(test))

    assert "system-failed" not in codes(gb.benchmark({"m": system}, features, Y[::10], folds=2))
    assert seen == {type(features)}


def test_texts_go_to_a_pipeline_and_roles_are_no_features(rows):
    texts = [f"{'good' if label else 'bad'} film {row}" for row, label in enumerate(rows["label"])]
    model = make_pipeline(TfidfVectorizer(), RidgeClassifier())
    assert gb.benchmark({"m": model}, texts, rows["label"], folds=2)["accuracy"].value == 1
    seen = []
    frame = rows.to_pandas().assign(w=2.0, site=np.arange(60) // 3)
    peek = {"m": lambda test: seen.extend(test.columns) or test["a"] > 0}
    report = gb.benchmark(peek, frame, "label", weight="w", group="site")
    assert seen == ["a", "b"]
    assert report["accuracy"].value == pytest.approx(((frame.a > 0) == frame.label).mean())


def test_a_system_that_needs_no_training_runs_once(rows):
    calls = []

    def rule(test):
        calls.append(len(test))
        return (test["a"] > 0).to_list()

    systems = {"rule": rule, "bayes": GaussianNB, "one_by_one": {"function": rule, "batch": 1}}
    report = gb.benchmark(systems, rows, "label", folds=3, repeats=2, metrics=["accuracy"])
    assert calls == [60] + [1] * 60
    right = ((rows["a"] > 0) == rows["label"]).mean()
    assert report["accuracy", "rule"].value == pytest.approx(right)
    costs = {row["system"]: row for row in report.tables["operations"]}
    assert (
        0 < costs["one_by_one"]["latency_p50_seconds"] <= costs["one_by_one"]["latency_p99_seconds"]
    )
    assert costs["rule"]["fit_seconds"] is costs["rule"]["latency_p50_seconds"] is None
    assert costs["bayes"]["fit_seconds"] > 0 < costs["bayes"]["rows_per_second"]


def test_memory_and_model_size_are_measured(rows):
    class Hoarder(DummyClassifier):
        def fit(self, X, y):
            # Fresh pages: the allocator might hand out ones that earlier tests left resident.
            self.hoard_ = np.frombuffer(mmap.mmap(-1, 40_000_000))
            self.hoard_[:] = 1
            return super().fit(X, y)

    (costs,) = gb.benchmark({"m": Hoarder()}, rows, "label", holdout=0.5).tables["operations"]
    assert 40e6 < costs["model_bytes"] < 41e6
    assert 30e6 < costs["peak_memory_bytes"] < 200e6


def test_one_failed_fold_leaves_a_system_without_scores(rows):
    calls = []

    def flaky(train, gold, test):
        calls.append(1)
        return [1 / (len(calls) != 2)] * len(test)

    systems = {
        "flaky": flaky,
        "short": lambda test: [1],
        "gaps": lambda test: [None] + [1] * 59,
        "good": GaussianNB(),
    }
    report = gb.benchmark(systems, rows, "label", folds=4)
    failed = {f.evidence["system"]: f.message for f in report.findings if f.code == "system-failed"}
    assert "in fold 2" in failed["flaky"] and "ZeroDivisionError" in failed["flaky"]
    assert "1 prediction for 60 test rows" in failed["short"]
    assert "no prediction" in failed["gaps"]
    assert {one.system for one in report.estimates} == {"baseline", "good"}
    assert len(calls) == 2


def test_tuning_agrees_with_nested_grid_search():
    grid, features, target = {"n_neighbors": [1, 7, 60]}, X[::3], Y[::3]
    system = {"estimator": KNeighborsClassifier(), "tune": grid}
    report = gb.benchmark({"m": system}, features, target, folds=3, tune_folds=3, metrics="brier")
    cv = selection.StratifiedKFold(3, shuffle=True, random_state=0)
    search = selection.GridSearchCV(KNeighborsClassifier(), grid, cv=cv, scoring="neg_brier_score")
    theirs = selection.cross_validate(search, features, target, cv=cv, return_estimator=True)
    assert per_fold(report, "m", "brier") == pytest.approx(-theirs["test_score"])
    for ours, fitted in zip(report.tables["tuning"], theirs["estimator"], strict=True):
        assert ours["chosen"] == fitted.best_params_
        assert ours["inner_score"] == pytest.approx(-fitted.best_score_)


def test_tuned_feature_selection_scores_at_chance_on_random_labels():
    random = np.random.default_rng(0)
    noise, labels = random.normal(size=(100, 1000)), np.arange(100) % 2
    model = make_pipeline(SelectKBest(), GaussianNB())
    system = {"estimator": model, "tune": {"selectkbest__k": [10, 40]}}
    honest = gb.benchmark({"m": system}, noise, labels, folds=5, tune_folds=2, metrics="accuracy")
    assert honest["accuracy"].low < 0.5 < honest["accuracy"].high
    assert honest.comparisons[0].verdict == "inconclusive"
    chosen_on_all = SelectKBest(k=40).fit_transform(noise, labels)
    leaky = gb.benchmark({"m": GaussianNB()}, chosen_on_all, labels, folds=5, metrics="accuracy")
    assert leaky["accuracy"].low > 0.75


@pytest.mark.parametrize("role", ["group", "time"])
def test_tuning_honours_groups_and_time(role):
    sides = []

    class Spy(ClassifierMixin, BaseEstimator):
        def __init__(self, c=0):
            self.c = c

        def fit(self, X, y):
            self.seen_ = set(X[:, 0])
            return self

        def predict(self, X):
            sides.append((self.seen_, set(X[:, 0])))
            return np.zeros(len(X))

    keys = np.random.default_rng(0).permutation(120) // 3
    system = {"m": {"estimator": Spy(), "tune": {"c": [1, 2]}}}
    extra = {role: keys} | ({"gap": 1} if role == "time" else {})
    gb.benchmark(system, keys[:, None], np.arange(120) % 2, folds=2, tune_folds=2, **extra)
    assert len(sides) == 2 * (2 * 2 + 1)
    for train, test in sides:
        assert max(train) + 1 < min(test) if role == "time" else train.isdisjoint(test)


def test_k_for_k_means_is_chosen_on_held_out_rows():
    points, blobs = datasets.make_blobs(120, centers=[(0, 0), (20, 0), (0, 20)], random_state=0)
    system = {"estimator": KMeans(), "tune": {"n_clusters": [2, 6, 3]}}
    report = gb.benchmark({"m": system}, points, blobs, folds=2, tune_folds=2)
    assert [row["chosen"] for row in report.tables["tuning"]] == [{"n_clusters": 3}] * 2
    assert report["ari"].value == 1


def test_varied_configurations_are_systems_with_a_warning(rows):
    system = {"estimator": DecisionTreeClassifier(), "vary": {"max_depth": [1, 5]}}
    report = gb.benchmark({"tree": system}, rows, "label", folds=2)
    assert report.to_dict()["systems"] == ["baseline", "tree(max_depth=1)", "tree(max_depth=5)"]
    assert "winner-optimistic" in codes(report)


def test_several_data_sets_are_ranked():
    names = ("iris", "wine", "breast_cancer")
    systems = {"bayes": GaussianNB(), "stump": DecisionTreeClassifier(max_depth=1)}
    report = gb.benchmark(systems, {name: f"sklearn:{name}" for name in names}, folds=2)
    alone = gb.benchmark(systems, "sklearn:wine", folds=2)["accuracy", "bayes"].value
    key = ("bayes", "accuracy", {"dataset": "wine"})
    assert [e.value for e in report.estimates if (e.system, e.metric, e.slice) == key] == [alone]
    assert [report["average_rank", name].value for name in (*systems, "baseline")] == [1, 2, 3]
    assert "bayes leads" in str(report)


def test_preprocessing_agrees_with_scikit_learn_and_learns_from_training_rows_only():
    train = pl.DataFrame({"n": [1, None, 3, 10], "same": [2] * 4, "t": ["a", None, "b", "a"]})
    test = pl.DataFrame({"n": [None, 500], "same": [2, 3], "t": ["new", "b"]})
    theirs = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["n", "same"]),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["t"]),
    ).fit(train.fill_null(""))
    assert Preprocessor().fit(train).transform(test) == pytest.approx(theirs.transform(test))


def test_running_text_is_encoded_by_its_words(rows):
    texts = [
        f"a {'good' if label else 'bad'} film, {row}" for row, label in enumerate(rows["label"])
    ]
    system = {"estimator": RidgeClassifier(), "preprocess": True}
    report = gb.benchmark({"m": system}, pl.DataFrame({"text": texts}), rows["label"], folds=2)
    assert report["accuracy"].value == 1


def test_text_answers(rows):
    frame = pl.DataFrame({"question": ["one", "two", "three"], "answer": ["ONE", "TWO", "four"]})
    shout = {"m": lambda test: test["question"].str.to_uppercase()}
    ours = gb.benchmark(shout, frame, "answer", task="text").estimates[0]
    theirs = gb.score(frame["answer"], ["ONE", "TWO", "THREE"], task="text").estimates[0]
    assert (ours.metric, ours.value) == (theirs.metric, pytest.approx(2 / 3))


def test_retrieval_answers(tmp_path):
    (tmp_path / "qrels.txt").write_text("q1 0 a 1\nq2 0 b 1\n")
    (tmp_path / "run.txt").write_text(
        "q1 Q0 x 1 3 s\nq1 Q0 y 2 2 s\nq1 Q0 a 3 1 s\nq2 Q0 b 1 1 s\n"
    )
    systems = {
        "lists": lambda queries: [["a", "b"]] * len(queries),
        "scores": lambda queries: [{"c": 3, "a": 2, "b": 1}] * len(queries),
        "file": tmp_path / "run.txt",
        "broken": lambda queries: [["a", "a"]] * len(queries),
    }
    queries = pl.DataFrame({"id": ["q1", "q2"], "text": ["apes", "bats"]})
    report = gb.benchmark(
        systems, queries, gold=tmp_path / "qrels.txt", task="retrieval", metrics="RR"
    )
    found = {one.system: one.value for one in report.estimates}
    assert found == pytest.approx({"lists": 3 / 4, "scores": 5 / 12, "file": 2 / 3})
    assert codes(report).count("system-failed") == 1


def test_boxes_and_tags_are_answered_per_row_and_their_gold_is_hidden():
    box = {"label": "car", "box": [0, 0, 9, 9]}
    gold = [{"image": name, **box} for name in "ab"]
    finder = {"m": lambda images: [[{**box, "score": 0.9}], []]}
    images = {"id": ["a", "b"], "file": ["a.png", "b.png"]}
    keywords = {"gold": gold, "task": "detection", "metrics": "recall"}
    assert gb.benchmark(finder, images, **keywords, box_format="xyxy")["recall"].value == 0.5
    with pytest.raises(gb.InputError, match="xyxy"):
        gb.benchmark(finder, images, **keywords)
    texts = pl.DataFrame(
        {"id": ["a", "b"], "text": ["x y", "z w"], "truth": [["B-X", "O"], ["O", "B-X"]]}
    )
    seen = []
    tagger = {"m": lambda asked: seen.extend(asked.columns) or [["B-X", "O"]] * 2}
    assert gb.benchmark(tagger, texts, task="spans")["f1"].value == 0.5
    assert seen == ["text"]

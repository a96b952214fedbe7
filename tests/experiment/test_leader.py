"""The leader of a benchmark comes back, and predicts where goldbench is not installed."""

import json
import pickle
import subprocess
import sys
import threading

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import goldbench as gb
from goldbench.core.user_code import load

QUICK = {"folds": 2, "intervals": False}
ELSEWHERE = """
import json, sys

class Absent:
    names = {"goldbench", "polars"}
    def find_spec(self, name, *_):
        if name in self.names:
            raise ModuleNotFoundError(name)

def answers(frame):
    return [[one.predict_proba(frame).tolist(), one.predict(frame).tolist()] for one in models]

sys.meta_path.insert(0, Absent())
import joblib, pandas
models = [joblib.load(name) for name in sys.argv[2:]]
found = answers(pandas.read_csv(sys.argv[1]))
Absent.names.remove("polars")
import polars
found += answers(pandas.read_csv(sys.argv[1])) + answers(polars.read_csv(sys.argv[1]))
print(json.dumps(found))
"""


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    age, noise = random.normal(size=(2, 80))
    town = random.choice(["north", "south", "east"], 80)
    return pd.DataFrame(
        {
            "id": [f"r{row}" for row in range(80)],
            "age": np.where(random.random(80) < 0.1, np.nan, age),
            "town": town,
            "owner": random.random(80) < 0.5,
            "label": np.where(age + (town == "north") + noise > 0.5, "churn", "stay"),
        }
    )


def by_hand(*more):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer((numbers, ["age", *more]), (OneHotEncoder(), ["town"]))
    return make_pipeline(columns, LogisticRegression())


def test_a_saved_model_predicts_without_goldbench(table, tmp_path):
    table.to_csv(data := tmp_path / "data.csv", index=False)
    (tmp_path / "own.py").write_text(
        "from sklearn.linear_model import LogisticRegression\nclass Own(LogisticRegression): pass\n"
    )
    runs = {
        "automatic": (
            {"estimator": load("own.py:Own", tmp_path), "preprocess": True},
            data,
            by_hand("owner"),
        ),
        "file": (by_hand(), data, by_hand()),
        "frame": (by_hand(), table, by_hand()),
    }
    expected, numeric = [], table.astype({"owner": float})
    for name, (system, source, reference) in runs.items():
        systems = {"guess": DummyClassifier(), name: system}
        keywords = {"metrics": "roc_auc", "positive": "churn", "threshold": 0.3, **QUICK}
        gb.benchmark(systems, source, "label", save_model=tmp_path / name, **keywords)
        expected.append(reference.fit(numeric, table["label"]).predict_proba(numeric))
    command = [sys.executable, "-c", ELSEWHERE, data, *(tmp_path / name for name in runs)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    for (shares, labels), right in zip(json.loads(done.stdout), expected * 3, strict=True):
        assert np.array(shares) == pytest.approx(right, abs=1e-9)
        assert labels == np.where(right[:, 0] >= 0.3, "churn", "stay").tolist()


def test_it_is_tuned_on_all_rows_once_and_only_when_asked(rows):
    fits = []

    class Counted(Ridge):
        def fit(self, X, y):
            fits.append(len(X))
            return super().fit(X, y)

    X, grid = rows.select("a", "b").to_numpy(), {"alpha": [1e4, 0.1]}
    y = X @ [2, 1]
    report = gb.benchmark({"r": {"estimator": Counted(), "tune": grid}}, X, y, **QUICK)
    assert 60 not in fits
    model = report.model()
    assert report.model() is model and fits.count(60) == 1
    search = GridSearchCV(Ridge(), grid).fit(X, y)
    assert model.params == search.best_params_
    assert model.predict(X) == pytest.approx(search.predict(X))


@pytest.mark.parametrize("estimator", [GaussianNB(), LinearSVC()])
def test_it_cuts_at_the_best_threshold(rows, estimator):
    report = gb.benchmark({"m": estimator}, rows, "label", best_threshold="f1", positive=0, **QUICK)
    (cut,) = (row["threshold"] for row in report.tables["best_threshold"] if row["system"] == "m")
    X = rows.select("a", "b")
    own = sklearn.clone(estimator).fit(X, rows["label"])
    score = (
        own.predict_proba(X)[:, 0] if hasattr(own, "predict_proba") else -own.decision_function(X)
    )
    assert report.model().predict(rows).tolist() == np.where(score >= cut, 0, 1).tolist()


def test_an_estimator_of_codes_answers_in_the_golds_classes(rows):
    class OfCodes(LogisticRegression):
        def fit(self, X, y):
            return super().fit(X, np.asarray(y, dtype=int))

    X, y = rows.select("a", "b").to_numpy(), np.where(rows["label"], "bad", "good")
    model = gb.benchmark({"m": OfCodes()}, X, y, positive="bad", **QUICK).model()
    own = LogisticRegression().fit(X, y)
    assert model.classes_.tolist() == ["bad", "good"]
    assert model.predict(X).tolist() == own.predict(X).tolist()
    assert model.predict_proba(X) == pytest.approx(own.predict_proba(X))
    assert model.decision_function(X) == pytest.approx(own.decision_function(X))


def test_sets_of_labels_are_cut_too(rows):
    X = rows.select("a", "b").to_numpy()
    Y = (X > 0).astype(int)
    model = gb.benchmark({"m": KNeighborsClassifier()}, X, Y, threshold=0.2, **QUICK).model()
    shares = np.array(KNeighborsClassifier().fit(X, Y).predict_proba(X))[..., 1].T
    assert model.predict(X).tolist() == (shares >= 0.2).tolist()


@pytest.mark.parametrize("library", [pd, pl])
def test_preprocessing_of_dates_words_and_gaps_is_kept(rows, library):
    cells = {
        "day": np.datetime64("2024-01-01", "us") + np.arange(60) * np.timedelta64(1, "D"),
        "note": [f"word{row % 7} and word{row}" for row in range(60)],
        "kind": ["x", None, "y"] * 20,
        "a": rows["a"].to_list(),
    }
    frame, system = library.DataFrame(cells), {"estimator": Ridge(), "preprocess": True}
    model = gb.benchmark({"m": system}, frame, rows["a"] * 3, time=False, **QUICK).model()
    assert model.predict(frame) == pytest.approx(rows["a"].to_numpy() * 3, abs=0.3)
    with pytest.raises(ValueError, match=r"lacks the columns \['note'\]"):
        model.predict(frame[["day", "kind", "a"]])


def test_what_cannot_be_saved_is_refused(rows, tmp_path):
    path, systems = tmp_path / "model.joblib", {"old": rows["label"], "new": GaussianNB()}
    for given, target, said in [
        (systems, tmp_path / "no" / "model.joblib", "no such folder"),
        (systems, tmp_path, "is a folder"),
        ({"old": rows["label"]}, path, "no system here is one"),
        (systems, path, '"old" leads, but it is no estimator.*best estimator is "new"'),
    ]:
        with pytest.raises(gb.InputError, match=said):
            gb.benchmark(given, rows, "label", save_model=target, **QUICK)
    report = gb.benchmark(systems, rows, "label", **QUICK)
    assert report.model("new").system == "new"
    with pytest.raises(gb.InputError, match="holds no model"):
        pickle.loads(pickle.dumps(report)).model()
    assert not list(tmp_path.iterdir())


def test_a_model_that_does_not_pickle_leaves_the_old_file(rows, tmp_path):
    class Locked(GaussianNB):
        def fit(self, X, y):
            self.lock_ = threading.Lock()
            return super().fit(X, y)

    joblib.dump("old", path := tmp_path / "model.joblib")
    with pytest.raises(gb.InputError, match="picklable"):
        gb.benchmark({"m": Locked()}, rows, "label", save_model=path, **QUICK)
    assert joblib.load(path) == "old" and list(tmp_path.iterdir()) == [path]


def test_scikit_learns_settings_reach_the_workers_and_the_model(table):
    X = table[["age", "owner"]]
    named = make_column_transformer((StandardScaler(), ["age"]))
    pipeline = make_pipeline(SimpleImputer(), named, LogisticRegression())
    with sklearn.config_context(transform_output="pandas"):
        system = {"estimator": pipeline, "timeout": 60}
        report = gb.benchmark({"m": system}, X, table["label"], **QUICK)
        right = pipeline.fit(X, table["label"]).predict_proba(X)
    assert report.model().predict_proba(table) == pytest.approx(right)


def test_a_benchmark_with_no_sound_system_raises(rows):
    def broken(X):
        raise RuntimeError("no luck")

    with pytest.raises(gb.InputError, match=r"(?s)No system could be scored.*no luck") as caught:
        gb.benchmark({"a": broken, "b": broken}, rows, "label")
    assert [one.code for one in caught.value.report.findings].count("system-failed") == 2

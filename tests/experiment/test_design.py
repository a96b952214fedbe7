"""Benchmarks keep a repeated unit on one side and follow dates, with no key that says so."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

import goldbench as gb


def months(moves=True, count=120):
    rng = np.random.default_rng(0)
    steps = rng.normal(size=count)
    table = pd.DataFrame({"date": pd.date_range("2000-01-01", periods=count, freq="MS")})
    table = table.assign(x=rng.normal(size=count), y=steps.cumsum() if moves else steps)
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


def sides(table, **keywords):
    """The training and the test rows of each fold."""
    folds = gb.split(table, truth="y", **keywords).to_frame().to_pandas()
    for _, own in folds.groupby(["repeat", "fold"]):
        if "role" in own:
            yield tuple(table.iloc[own.row[own.role == role] - 1] for role in ("train", "test"))
        else:
            yield table.drop(index=own.row - 1), table.iloc[own.row - 1]


def forward(table, **keywords):
    return all(train.date.max() < test.date.min() for train, test in sides(table, **keywords))


def apart(table, **keywords):
    return all({*a.patient}.isdisjoint(b.patient) for a, b in sides(table, **keywords))


@pytest.mark.parametrize("patients", [6, 60])
def test_a_patient_stays_on_one_side(patients):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"patient": rng.integers(patients, size=300), "y": rng.random(300)})
    assert apart(table) and apart(table, holdout=0.3)
    assert not apart(table, group=False) and not apart(table, folds=KFold(3))


def test_folds_follow_dates_only_where_the_gold_does():
    assert forward(months()) and forward(months(), holdout=0.2)
    assert not forward(months(moves=False)) and not forward(months(), time=False)


def test_folds_follow_the_dates_of_an_index():
    about = gb.split(months().set_index("date"), truth="y").to_dict()["about"]
    assert about["columns"]["time"] == "date" and "time-ordered" in about["protocol"]["description"]


def test_splits_that_cannot_follow_the_dates_say_so():
    report = gb.split(months(), truth="y", repeats=2)
    assert [one.code for one in report.findings] == ["leakage-time"]


def test_patients_who_come_and_go_are_on_one_side_of_a_cut_in_time():
    first = months(count=200).rename_axis("patient").reset_index()
    table = pd.concat(
        [
            first.assign(date=first.date + pd.Timedelta(days=45 * k), x=first.x + k)
            for k in range(3)
        ],
        ignore_index=True,
    )
    assert forward(table) and apart(table)


class Spy(KNeighborsClassifier):
    """Its first column is the patient and its second the time."""

    def fit(self, X, y):
        self.seen_ = np.asarray(X)
        return super().fit(X, y)

    def predict(self, X):
        self.check(np.asarray(X))
        return super().predict(X)

    def predict_proba(self, X):
        self.check(np.asarray(X))
        return super().predict_proba(X)

    def check(self, X):
        assert {*self.seen_[:, 0]}.isdisjoint(X[:, 0])


class ForwardSpy(Spy):
    def check(self, X):
        assert self.seen_[:, 1].max() < X[:, 1].min()


@pytest.mark.parametrize(
    ("role", "model"),
    [
        ("group", GridSearchCV(Spy(), {"n_neighbors": [1, 3]}, cv=3, error_score="raise")),
        ("group", GridSearchCV(Spy(), {"n_neighbors": [1, 3]}, error_score="raise")),
        ("group", CalibratedClassifierCV(Spy(), cv=3)),
        ("time", GridSearchCV(ForwardSpy(), {"n_neighbors": [1, 3]}, cv=3, error_score="raise")),
        ("time", StackingClassifier([("a", LogisticRegression())], cv=3)),
        ("time", make_pipeline(TargetEncoder(), LogisticRegression())),
    ],
)
def test_a_number_of_inner_folds_honours_groups_and_time(role, model):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(40, size=240), rng.permutation(240)]).astype(float)
    given = {role: X[:, int(role == "time")]}
    report = gb.benchmark({"m": model}, X, rng.integers(2, size=240), folds=2, **given)
    assert "m" in report.to_dict()["systems"]
    assert not [one for one in report.findings if one.severity == "error"]


def test_copies_of_a_row_stay_on_one_side():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)), columns=["a", "b", "y"])
    table = pd.concat([rows, rows[:40]], ignore_index=True)
    assert all({*train.a}.isdisjoint(test.a) for train, test in sides(table))
    assert [one.code for one in gb.split(table, truth="y").findings] == ["leakage-duplicates"]

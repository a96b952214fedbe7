"""Rows that were made from other rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.linear_model import LogisticRegression

import goldbench as gb


def oversampled(digits=12):
    X, y = datasets.load_breast_cancer(return_X_y=True)
    rng, rare = np.random.default_rng(0), X[y == 0][:60, :8]
    nearest = np.square(rare[:, None] - rare).sum(axis=2).argsort(axis=1)[:, 1:6]
    start = rng.integers(60, size=200)
    end = nearest[start, rng.integers(5, size=200)]
    made = rare[start] + rng.random((200, 1)) * (rare[end] - rare[start])
    table = pd.DataFrame(np.vstack([X[y == 1, :8], rare, made]).round(digits)).add_prefix("x")
    return table.assign(label=np.arange(len(table)) >= y.sum()).sample(frac=1, random_state=0)


def made(report):
    return [one for one in report.findings if one.code == "leakage-synthetic"]


@pytest.mark.parametrize("digits", [12, 4])
def test_a_benchmark_notices_oversampling_before_the_split(digits):
    model = {"m": LogisticRegression(solver="liblinear")}
    (finding,) = made(gb.benchmark(model, oversampled(digits), "label", folds=2))
    assert finding.evidence["share"] > 0.2


def test_oversampling_the_training_rows_alone_is_no_leak():
    table = oversampled()
    original = table[~table.label][:50]
    assert not made(gb.audit(table.drop(index=original.index), truth="label", test_data=original))


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_measured_rows_are_not_made(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    assert not made(gb.audit(X, truth=y))

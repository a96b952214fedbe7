"""Findings on gaps, classes, ranks, unknown items and leaks, each from the smallest input."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import goldbench as gb

RANKED = {
    "query": ["q", "q"],
    "document": ["a", "b"],
    "rank": [1, 2],
    "score": [0.1, 0.9],
}
SPANS = {"document": ["d1", "d2"], "start": [0, 0], "end": [3, 3], "label": ["PER", "PER"]}
X, Y = np.arange(40.0).reshape(20, 2), np.arange(20) % 2


def few_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 3))
    return gb.audit(x, (x[:, 0] + rng.normal(size=60) > 0).astype(int))


CASES = {
    "missing-dropped": lambda: gb.score(["a", "b", "a"], ["a", None, "b"], missing="drop"),
    "missing-counted-wrong": lambda: gb.score(["a", "b", "a"], ["a", None, "b"], missing="wrong"),
    "class-never-predicted": lambda: gb.score(list("abcabc"), list("abbaba"), metrics="f1_macro"),
    "rank-contradicts-score": lambda: gb.score(data=RANKED, gold={"q": {"a": 1}}),
    "document-not-in-gold": lambda: gb.score(
        data=SPANS, gold={name: cells[:1] for name, cells in SPANS.items()}, task="spans"
    ),
    "subword-marks": lambda: gb.score(
        ["an unlikely story was told"] * 5, ["an un@@ likely story was told"] * 5, metrics="bleu"
    ),
    "leakage-rows": lambda: gb.benchmark(
        {"one": DummyClassifier()},
        X,
        Y,
        folds=[(np.arange(12), np.arange(10, 20))],
        allow_overlap=True,
    ),
    "learning-curve-unclear": few_rows,
}


@pytest.mark.parametrize("code", CASES)
def test_a_finding_is_raised(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert code in [one.code for one in CASES[code]().findings]

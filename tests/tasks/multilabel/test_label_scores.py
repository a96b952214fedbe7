"""Ranking metrics over many labels, and unmeasured cells, against scikit-learn."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics

import goldbench as gb

rng = np.random.default_rng(0)
TRUTH = rng.random((200, 4)) < [0.5, 0.3, 0.2, 0.1]
LOGITS = (rng.normal(size=TRUTH.shape) + 1.5 * TRUTH - 1).round(1)
CHANCES, WEIGHT = expit(LOGITS), rng.lognormal(size=200)
MEASURED = rng.random(TRUTH.shape) > 0.3
RANKING = {"roc_auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}


@pytest.mark.parametrize("scores", [CHANCES, LOGITS], ids=["probabilities", "logits"])
def test_values_equal_scikit_learns(scores):
    expected = {
        f"{name}_{over}": function(TRUTH, scores, average=over, sample_weight=WEIGHT)
        for name, function in RANKING.items()
        for over in ("macro", "micro")
    }
    report = gb.score(TRUTH, probabilities=scores, weight=WEIGHT, metrics=list(expected))
    assert {name: report[name].value for name in expected} == pytest.approx(expected, rel=1e-12)


def test_an_unmeasured_cell_costs_only_itself_and_needs_no_answer():
    expected = {}
    scorers = {name: (function, CHANCES) for name, function in RANKING.items()}
    scorers["f1"] = metrics.f1_score, CHANCES >= 0.5
    for name, (function, said) in scorers.items():
        each = [function(TRUTH[kept, at], said[kept, at]) for at, kept in enumerate(MEASURED.T)]
        expected[f"{name}_macro"] = np.mean(each)
        expected[f"{name}_micro"] = function(TRUTH[MEASURED], said[MEASURED])
    gold, scores = (np.where(MEASURED, own, np.nan) for own in (TRUTH, CHANCES))
    report = gb.score(gold, probabilities=scores, missing="drop", metrics=list(expected))
    assert {name: report[name].value for name in expected} == pytest.approx(expected, rel=1e-12)
    assert report.to_dict()["rows"] == MEASURED.any(axis=1).sum()
    assert "cells-unmeasured" in [one.code for one in report.findings]


def test_a_metric_of_your_own_gets_only_whole_rows():
    def agreement(y_true, y_pred):
        return (y_true == y_pred).mean(axis=1)

    gold, said = np.where(MEASURED, TRUTH, np.nan), CHANCES > 0.5
    report = gb.score(gold, said, missing="drop", metrics=gb.metric(agreement, best="high"))
    assert report["agreement"].value == pytest.approx((said == TRUTH)[MEASURED.all(axis=1)].mean())


def test_a_label_that_no_row_has_is_left_out_and_named():
    report = gb.score(TRUTH * [1, 1, 1, 0], probabilities=CHANCES)
    expected = metrics.roc_auc_score(TRUTH[:, :3], CHANCES[:, :3])
    assert report["roc_auc_macro"].value == pytest.approx(expected)
    assert "label-not-ranked" in [one.code for one in report.findings]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"metrics": "roc_auc_micro"}, "no score for each label"),
        ({"protected": TRUTH[:, 0]}, "protected= does not apply to multilabel"),
        ({"event": TRUTH[:, 0]}, "event= does not apply to multilabel"),
    ],
)
def test_what_cannot_be_measured_is_refused(given, words):
    with pytest.raises(gb.InputError, match=words):
        gb.score(TRUTH, CHANCES > 0.5, **given)

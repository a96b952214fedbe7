"""Inputs that invite a wrong number or a misleading verdict."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import matthews_corrcoef, r2_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.naive_bayes import GaussianNB

import goldbench as gb

NOISE = np.random.default_rng(0).normal(size=(100, 2))
Y = (np.arange(100) % 5 == 0).astype(int)
X = NOISE + 1.5 * Y[:, None]
BAYES = {"bayes": GaussianNB()}


def test_noise_does_not_beat_the_baseline_on_metrics_that_small_folds_flatter():
    rng = np.random.default_rng(1)
    report = gb.benchmark(
        BAYES, rng.normal(size=(1000, 2)), np.tile(Y, 10), metrics=["ks", "average_precision"]
    )
    assert [one.verdict for one in report.comparisons] == ["inconclusive"] * 2
    assert report["ks"].value < 0.15


def test_lift_is_not_lost_in_folds_of_nine_rows():
    assert (
        gb.benchmark(BAYES, (NOISE + 9 * Y[:, None])[:90], Y[:90], metrics="lift@0.5")[
            "lift@0.5"
        ].value
        == 2
    )


def test_r2_of_tiny_folds_is_pooled():
    features, target, fold = NOISE[:20], NOISE[:20, 0] + 0.4 * NOISE[20:40, 1], np.arange(20) // 2
    found = gb.benchmark(
        {"line": LinearRegression()}, features, target, fold_column=fold, metrics="r2"
    )
    predicted = cross_val_predict(
        LinearRegression(), features, target, groups=fold, cv=LeaveOneGroupOut()
    )
    assert found["r2"].value == pytest.approx(r2_score(target, predicted))


def test_folds_that_lack_a_class_do_not_flatter_a_constant():
    report = gb.benchmark(
        {"d": DummyClassifier()}, NOISE, [0] * 96 + [1] * 4, metrics="balanced_accuracy"
    )
    assert report["balanced_accuracy"].value == 0.5


def test_uneven_folds_are_pooled():
    always_zero = {"d": DummyClassifier(strategy="constant", constant=0)}
    truth, weight = (np.arange(100) < 2).astype(int), np.where(np.arange(100) == 0, 1000, 1)
    report = gb.benchmark(always_zero, NOISE, truth, folds=5, weight=weight, metrics="accuracy")
    assert report["accuracy"].value == pytest.approx(98 / 1099)


@pytest.mark.parametrize(
    ("keywords", "metric", "value"),
    [
        ({"cost": {"fp": 1, "fn": 50}}, "expected_cost", 0.8),
        ({"prevalence": 0.9}, "accuracy", 0.9),
        ({"best_threshold": "youden", "folds": 7}, "youden", 0),
    ],
)
def test_the_baseline_is_the_best_constant(keywords, metric, value):
    report = gb.benchmark(BAYES, X, Y, metrics=metric, **keywords)
    assert report[metric, "baseline"].value == pytest.approx(value)
    assert report[metric].low >= (-1 if metric == "youden" else 0)


def test_a_stray_label_leaves_two_classes_two():
    chances = {0: [0.8, 0.2] * 2, 1: [0.2, 0.8] * 2}
    report = gb.score([0, 1, 0, 1], [None, 1, 0, "abstain"], probabilities=chances, missing="wrong")
    assert report["brier"].value == pytest.approx(0.04)
    assert report["specificity"].value == 0.5
    with pytest.raises(gb.InputError, match="stray"):
        gb.score([0, 1, 0, 1], [0, 1, 0, 2], cost={"fp": 1, "fn": 5})


def test_an_own_metric_cannot_change_the_data():
    def in_place(gold, guess):
        guess -= gold
        return np.abs(guess).mean()

    gold, guess = NOISE.T.copy()
    built_in, own = gb.score(gold, guess, metrics=["mae", in_place]).estimates
    assert built_in.value == pytest.approx(own.value)
    np.testing.assert_array_equal([gold, guess], NOISE.T)


def test_the_direction_of_an_own_metric_is_found_beside_a_perfect_system():
    report = gb.compare(Y, {"a": Y, "b": 1 - np.roll(Y, 1)}, metrics=lambda t, p: (t != p).mean())
    assert report.comparisons[0].verdict == "worse"


def test_hamming_loss_does_not_depend_on_a_rival():
    gold, mine = [["a"], ["b"], ["a", "b"], ["b"]], [["a"], ["a"], ["a"], ["b"]]
    report = gb.compare(gold, {"mine": mine, "wild": [["c", "d"]] * 4})
    assert report["hamming_loss", "mine"].value == 3 / 8


def test_two_logits_are_ranked_by_their_difference():
    report = gb.score([0, 0, 1, 1], probabilities={0: [9, 8, -5, -4], 1: [5, 6, -1, -2]})
    assert report["roc_auc"].value == 1
    assert "scores-not-probabilities" in {one.code for one in report.findings}


@pytest.mark.parametrize("order", [list, reversed])
def test_the_task_does_not_depend_on_the_order_of_systems(order):
    systems = {"round": [1, 2, 3, 4, 4] * 4, "raw": [1.1, 2.1, 2.9, 4.1, 4.9] * 4}
    assert (
        gb.compare([1, 2, 3, 4, 5] * 4, dict(order(systems.items()))).to_dict()["task"]
        == "regression"
    )


def test_one_class_at_another_prevalence_and_a_diverged_model_are_undefined():
    assert math.isnan(gb.score([0] * 5, [0, 0, 0, 1, 0], prevalence=0.1)["precision"].value)
    assert "too large" in gb.score([1.5, 2, 3, 4, 5], [1, 2, 3, 4, 1e200])["r2"].note
    assert gb.score([1.5, 2, 3, 4, 5], [1, 2, 3, 4, 1e100])["mae"].value == pytest.approx(2e99)


def accuracy(gold, guess):
    return 75.0


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"best_threshold": True}, "cannot aim"),
        ({"classes": 3}, "list"),
        ({"cost": {"fp": None, "fn": 1}}, "finite"),
        ({"metrics": [accuracy, "accuracy"]}, "Two metrics"),
        ({"metrics": gb.metric(accuracy, range=(0, 1))}, "outside its range"),
        ({"metrics": gb.metric(lambda c: 1.0, best="high", form="tally")}, "shaped like"),
    ],
)
def test_refusals(keywords, cause):
    with pytest.raises(gb.InputError, match=cause):
        gb.score(
            Y,
            score=X[:, 0],
            **{"threshold": None if "best_threshold" in keywords else 0.5} | keywords,
        )


def test_more_refusals():
    with pytest.raises(gb.InputError, match="threshold="):
        gb.score([["a"], ["b"]], probabilities={"a": [0.4, -2], "b": [-3, 0.3]})
    with pytest.raises(gb.InputError, match="at least two"):
        gb.rank({"fold": [1, 2]})
    with pytest.raises(gb.InputError, match="no keyword"):
        gb.Accumulator(weight=[1, 9])


def test_sentences_say_what_the_verdicts_do():
    poor = {"baseline": 0 * Y, "a": 1 - Y, "b": 1 - np.roll(Y, 1)}
    assert str(gb.compare(Y, poor, metrics="accuracy")).startswith("baseline is better than")
    scores = {"seed": range(8), "a": NOISE[:8, 0], "b": NOISE[:8, 0] + NOISE[:8, 1] / 1e4}
    assert "equivalent to" in " ".join(str(gb.rank(scores, margin=0.01)).split())


def test_a_row_of_weight_zero_may_have_gaps():
    report = gb.score([0, 1, 1, 0, None], [0, 1, 0, 0, None], weight=[1, 1, 1, 1, 0])
    assert report["accuracy"].value == 0.75


def test_mcc_counts_blank_answers_as_a_class_of_their_own():
    found = gb.score([0, 1, 2] * 5, [0, 1, None] * 5, missing="wrong")["mcc"].value
    assert found == pytest.approx(matthews_corrcoef([0, 1, 2] * 5, [0, 1, 9] * 5))


def test_a_difference_between_folds_stays_in_range():
    X, y = load_breast_cancer(return_X_y=True)
    wide = {"folds": 3, "level": 0.9999}
    report = gb.benchmark({"bayes": GaussianNB()}, X, y, positive=0, metrics="recall", **wide)
    assert max(abs(report.comparisons[0].low), abs(report.comparisons[0].high)) == 1


def test_ranks_that_oppose_the_mean_keep_their_p_value_and_name_no_winner():
    a = np.linspace(0.8, 0.91, 12)
    b = np.append(a[:-1] + 0.001 * np.arange(10, 21), 0.5)
    report = gb.rank({"a": a, "b": b})
    (pair,) = report.comparisons
    assert pair.p_value == pytest.approx(stats.wilcoxon(a, b).pvalue)
    assert pair.verdict == "inconclusive" and "behind on" in " ".join(str(report).split())


def test_a_named_interval_serves_for_the_difference():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    scores = {name: truth + rng.normal(size=200) for name in "ab"}
    plain, named, tested = (
        gb.compare(truth, score=scores, metrics="roc_auc", **keywords).comparisons[0]
        for keywords in ({}, {"interval": "delong"}, {"test": "delong"})
    )
    assert named.low == tested.low != plain.low
    right = {name: (own > 0.5) == truth for name, own in scores.items()}
    labels = {name: (own > 0.5).astype(int) for name, own in scores.items()}
    ours = gb.compare(truth, labels, metrics="accuracy", interval="percentile").comparisons[0]
    gaps = right["b"].astype(float) - right["a"]
    theirs = stats.bootstrap([gaps], np.mean, method="percentile", rng=0).confidence_interval
    assert [ours.low, ours.high] == pytest.approx(list(theirs), abs=0.011)
    assert ours.low * 200 == pytest.approx(round(ours.low * 200))


def test_a_malformed_range_is_refused():
    with pytest.raises(gb.InputError, match="range"):
        gb.metric(matthews_corrcoef, range=1)


def test_a_far_end_does_not_round_the_value_away():
    report = gb.score([1, 2.5, 3, 4, 7], [1.2, 2, 3, 4, 5], metrics="r2")
    assert report["r2"].low < -100 and f"{report['r2'].value:.3f} [" in str(report)

"""Sets of labels against MAPIE, and the MAE of ordered classes against scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error

import goldbench as gb

rng = np.random.default_rng(1)
GOLD = rng.integers(4, size=300)
MEMBERS = rng.random((300, 4)) < 0.2 + 0.6 * np.eye(4)[GOLD]
GUESS = np.clip(GOLD + rng.integers(-2, 3, 300), 0, 3)
NAMES = np.array(["none", "mild", "bad", "dire"])
LISTS = [NAMES[row].tolist() for row in MEMBERS]
# MAPIE 1.6.0: classification_coverage_score and classification_mean_width_score.
MAPIE = {"coverage": 0.8066666666666666, "set_size": 1.3133333333333332}


@pytest.mark.parametrize("sets", [LISTS, MEMBERS, MEMBERS[..., None]], ids=["lists", "2d", "3d"])
def test_sets_equal_mapies(sets):
    report = gb.score(NAMES[GOLD], sets, classes=NAMES)
    assert {one.metric: one.value for one in report.estimates} == pytest.approx(MAPIE, rel=1e-12)


def test_sets_that_miss_their_level_are_said_to():
    assert "short of the nominal 90%" in str(gb.score(NAMES[GOLD], LISTS, nominal=0.9))


def test_a_gate_does_not_let_size_buy_coverage():
    with pytest.raises(gb.GateFailed, match="on set_size"):
        gb.gate(NAMES[GOLD], [NAMES.tolist()] * 300, against=LISTS)


def test_one_hot_answers_stay_labels():
    report = gb.score(GOLD, np.eye(4, dtype=bool)[GUESS], classes=range(4), intervals=False)
    assert report["accuracy"].value == pytest.approx(np.mean(GOLD == GUESS))


def test_mae_counts_steps_between_names_and_values_between_numbers():
    named = gb.score(NAMES[GOLD], NAMES[GUESS], classes=NAMES, metrics="mae")
    assert named["mae"].value == pytest.approx(mean_absolute_error(GOLD, GUESS))
    numbered = gb.score(GOLD**2, GUESS**2, metrics=["mae", "kappa_linear"])
    assert numbered["mae"].value == pytest.approx(mean_absolute_error(GOLD**2, GUESS**2))


def test_mae_alone_makes_quantities_of_whole_numbers():
    assert gb.score(GOLD, GUESS, metrics="mae").to_dict()["task"] == "regression"


@pytest.mark.parametrize(
    ("answers", "given", "words"),
    [
        (LISTS, {"metrics": "accuracy"}, "scored as sets of labels"),
        (LISTS, {"threshold": 0.5}, "does not apply to sets of labels"),
        (NAMES[GUESS], {"nominal": 0.9}, "no sets"),
        (NAMES[GUESS], {"metrics": "mae"}, "order of the classes"),
        (NAMES[GUESS], {"lower": GOLD, "upper": GOLD}, "does not apply to classification"),
    ],
)
def test_what_cannot_be_measured_is_refused(answers, given, words):
    with pytest.raises(gb.InputError, match=words):
        gb.score(NAMES[GOLD], answers, **given)

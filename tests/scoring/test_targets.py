"""Metrics that are best near a target, or in neither direction."""

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor

import goldbench as gb

rng = np.random.default_rng(0)
TRUTH, NOISE = rng.normal(size=400), rng.normal(size=(2, 400))
NOISE -= NOISE.mean(axis=1, keepdims=True)


def offset(best="near 0"):
    return gb.metric(lambda y_true, y_pred: y_pred - y_true, name="offset", best=best)


def compared(old, new, best="near 0", **keywords):
    systems = {"old": TRUTH + NOISE[0] + old, "new": TRUTH + NOISE[1] + new}
    return gb.compare(TRUTH, systems, metrics=offset(best), **keywords)


@pytest.mark.parametrize(("far", "near"), [(1, 0), (-1, 0), (1, -0.4), (-1, 0.4), (-1, -0.4)])
def test_the_nearer_system_wins_from_either_side(far, near):
    for old, new, winner in ((far, near, "new"), (near, far, "old")):
        report = compared(old, new)
        (one,) = report.comparisons
        assert (one.winner, {*one.reasons} - {"in-doubt"}) == (winner, {"distance"})
        assert one.difference == pytest.approx(abs(new) - abs(old))
        assert str(report).startswith(f"{winner} is better")


def test_opposite_errors_of_one_size_have_no_winner():
    (one,) = compared(-1, 1.02).comparisons
    assert one.verdict == "inconclusive"
    # The sum of two independent means of 400 standard normals.
    assert one.high - one.low == pytest.approx(2 * 1.96 * np.sqrt(2 / 400), rel=0.15)


def test_a_shift_that_is_certain_does_not_settle_which_side_is_nearer():
    systems = {"old": TRUTH + NOISE[0] - 0.04, "new": TRUTH + NOISE[0] + 0.02}
    assert gb.compare(TRUTH, systems, metrics=offset()).comparisons[0].winner is None


def test_a_test_of_the_values_is_refused():
    with pytest.raises(gb.InputError, match="cannot tell which offset is nearer 0"):
        compared(-1, 1, test="paired_t")


def test_a_lone_system_is_held_against_the_target():
    said = str(gb.score(TRUTH, TRUTH + NOISE[0] - 1, metrics=offset()))
    assert "below the ideal of 0" in " ".join(said.split())


def test_only_a_slice_further_out_is_worse():
    side = np.arange(400) % 2

    def worse(first, second):
        answers = TRUTH + NOISE[0] / 5 + np.where(side, second, first)
        report = gb.score(TRUTH, answers, by=side, metrics=offset())
        found = [one for one in report.findings if one.code == "slice-worse"]
        return [s["slice"]["by"] for one in found for s in one.evidence["slices"]]

    assert (worse(-1, 0), worse(0, 1), worse(-1, 1)) == (["0"], ["1"], [])


def test_folds_and_tuning_aim_at_the_target():
    tuned = {"estimator": DummyRegressor(strategy="constant"), "tune": {"constant": [-3, 0, 3]}}
    systems = {"under": DummyRegressor(strategy="constant", constant=-2), "tuned": tuned}
    report = gb.benchmark(systems, NOISE.T, TRUTH, metrics=offset(), folds=3, tune_folds=2)
    assert report["offset", "tuned"].value == pytest.approx(-TRUTH.mean())
    (one,) = (c for c in report.comparisons if {c.system, c.against} == set(systems))
    assert one.winner == "tuned"


def test_with_no_better_direction_nothing_wins():
    report = compared(0, 1, best="neither")
    (one,) = report.comparisons
    assert one.p_value < 0.001 and one.winner is None and one.more_units is None
    assert "neither direction is better" in " ".join(str(report).split())

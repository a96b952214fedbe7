"""The Brier score of censored times, against scikit-survival."""

import numpy as np
import pytest

import goldbench as gb
from goldbench.tasks.survival.metrics import SurvivalData, brier

rng = np.random.default_rng(2)
MEAN = 20 * np.exp(rng.normal(size=300))
FAILS, LEAVES = np.ceil(rng.exponential(MEAN)), np.ceil(rng.uniform(0, 40, 300))
DURATION, EVENT = np.minimum(FAILS, LEAVES), FAILS <= LEAVES
# scikit-survival 0.28.0: brier_score, with these rows as both its training and its test data.
EXPECTED = {1: 0.06579697852723276, 12: 0.1909706700987213, 30.5: 0.14454677049825954}


@pytest.mark.parametrize("time", EXPECTED)
def test_the_value_equals_scikit_survivals(time):
    name, risk = f"brier@{time}", 1 - np.exp(-time / MEAN)
    report = gb.score(DURATION, event=EVENT, score=risk, metrics=name)
    assert report[name].value == pytest.approx(EXPECTED[time], rel=1e-12)


def test_its_pseudo_values_are_its_derivatives():
    def pseudo(weights):
        risk = 1 - np.exp(-12 / MEAN)
        return brier(SurvivalData(duration=DURATION, event=EVENT, risk=risk, weights=weights), 12)

    plain, nudged = pseudo(None), 1 + 1e-6 * np.eye(300)[:20]
    slopes = [300e6 * (np.average(pseudo(own), weights=own) - plain.mean()) for own in nudged]
    np.testing.assert_allclose((plain - plain.mean())[:20], slopes, atol=1e-5)


def test_it_needs_probabilities_and_a_time_within_the_follow_up():
    with pytest.raises(gb.InputError, match="not from 0 to 1"):
        gb.score(DURATION, event=EVENT, score=-MEAN, metrics="brier@12")
    late = gb.score(DURATION, event=EVENT, score=1 / (1 + MEAN), metrics="brier@40")["brier@40"]
    assert np.isnan(late.value) and "outside the follow-up" in late.note

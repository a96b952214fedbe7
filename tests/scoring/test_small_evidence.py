"""Verdicts and intervals where the evidence is thin, skewed, weighted or shared between metrics."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import goldbench as gb


def flipped(rows, wins, losses):
    """Right on every other row."""
    truth = np.arange(rows) % 2
    place = np.random.default_rng(0).permutation(rows)
    answers = {"old": truth ^ (place < wins), "new": truth ^ (rows - place <= losses)}
    return gb.compare(truth, answers, metrics="accuracy").comparisons[0]


@pytest.mark.parametrize("rows", [20, 300, 5000])
@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (5, 0), (6, 0), (7, 1), (9, 2), (12, 1)])
def test_few_flips_win_only_where_the_exact_sign_test_lets_them(rows, wins, losses):
    one, exact = flipped(rows, wins, losses), stats.binomtest(wins, wins + losses).pvalue
    assert one.p_value >= exact - 1e-12 and (one.low > 0) == bool(one.winner)
    assert one.winner or wins < 12


@pytest.mark.parametrize("votes", [4, 5])
def test_a_few_votes_rank_no_winner(votes):
    one = gb.rank({"a": ["x"] * votes, "b": ["y"] * votes, "winner": ["x"] * votes}).comparisons[0]
    assert not one.winner and one.low <= 0 <= one.high


@pytest.mark.parametrize("seed", range(5))
def test_bounded_scores_are_within_the_sharp_form_of_hoeffdings_bound(seed):
    rng = np.random.default_rng(seed)
    scores = np.append(0, np.minimum(rng.uniform(0.7, 2, 13), 1))
    found, mean = gb.score(outcome=scores).estimates[0], scores.mean()

    def excess(true):
        return 14 * stats.entropy([mean, 1 - mean], [true, 1 - true]) - math.log(40)

    assert found.low >= optimize.brentq(excess, 1e-9, mean) - 0.005


def test_recall_rests_on_the_positives_however_heavy_the_negatives_are():
    row = np.random.default_rng(0).permutation(3300)
    truth = row < 300
    answers = {"old": (row < 210) | (row >= 3270), "new": (row < 270) | (row >= 3270)}
    report = gb.compare(truth, answers, weight=np.where(truth, 1, 100), metrics="recall")
    wilson = stats.binomtest(270, 300).proportion_ci(method="wilson")
    found = report["recall", "new"]
    assert (found.low, found.high) == pytest.approx(wilson, abs=0.01)
    assert report.comparisons[0].winner == "new"


def test_squared_errors_share_one_test_and_each_interval_agrees_with_it():
    rng = np.random.default_rng(0)
    for _ in range(20):
        size = rng.lognormal(0, 0.55, 100)
        price = size**1.8 * rng.lognormal(0, 0.15, 100)
        systems = {"line": 2.6 * size - 1.45, "curve": size**1.8}
        report = gb.compare(price, systems, metrics=["rmse", "mse", "r2"])
        assert len({one.p_value for one in report.comparisons}) == 1
        assert all((c.low > 0 or c.high < 0) == bool(c.winner) for c in report.comparisons)


def test_a_skewed_gold_puts_a_note_on_squared_errors_that_look_tame():
    rng = np.random.default_rng(0)
    gold = rng.lognormal(0, 1, 200)
    report = gb.score(gold, gold + rng.normal(size=200))
    assert "heavy-tails" in report["rmse"].reasons and not report["mae"].reasons


@pytest.mark.parametrize(("rows", "positives", "own"), [(500, 0.3, 0.03), (1000, 0.03, 0.3)])
def test_a_gap_in_auc_is_found_about_as_often_as_by_delongs_test(rows, positives, own):
    rng, found = np.random.default_rng(0), np.zeros(2)
    for _ in range(60):
        truth, shared = rng.random(rows) < positives, rng.normal(size=rows)
        gaps = {"old": 1.2, "new": 1.2 + own * (0.35 if positives > 0.1 else 0.75)}
        scores = {k: gap * truth + shared + own * rng.normal(size=rows) for k, gap in gaps.items()}
        for at, test in enumerate((None, "delong")):
            report = gb.compare(truth, score=scores, metrics="roc_auc", test=test)
            found[at] += report.comparisons[0].winner == "new"
    assert found[0] >= found[1] - 5 and 15 < found[1] < 55


def test_a_headline_shows_no_interval_that_contradicts_its_verdict():
    truth = np.arange(400) % 2
    place = np.random.default_rng(0).permutation(400)
    wrong = {"a": place < 60, "b": (place >= 34) & (place < 79), "c": (place >= 20) & (place < 95)}
    answers = {name: truth ^ own for name, own in wrong.items()}
    report = gb.compare(truth, answers, metrics="accuracy")
    lost = [one for one in report.comparisons if "lost-to-adjustment" in one.reasons]
    assert lost and all(one.low <= 0 <= one.high for one in lost)
    named = str(gb.compare(truth, answers, metrics="accuracy", test="paired_t")).split("\n\n")[0]
    assert "may be chance" not in named or "[" not in named.split("may be chance")[0]

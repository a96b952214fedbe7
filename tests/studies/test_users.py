"""Pairwise preferences and usage logs."""

import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import goldbench as gb


def games(*rows):
    listed = [row[:3] for row in rows for _ in range(row[3])]
    return dict(zip(("a", "b", "winner"), map(list, zip(*listed, strict=True)), strict=True))


def codes(report):
    return {finding.code for finding in report.findings}


def test_strengths_are_those_of_a_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    a = rng.integers(5, size=2000)
    b = (a + rng.integers(1, 5, size=2000)) % 5
    wins = rng.random(2000) < expit(0.4 * (a - b))
    report = gb.rank({"a": a, "b": b, "winner": np.where(wins, a, b)})
    design = (np.eye(5)[a] - np.eye(5)[b])[:, 1:]
    fit = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-10, solver="newton-cholesky")
    chance = fit.fit(design, wins).predict_proba(design)[:, 1]
    errors = np.sqrt(np.diag(np.linalg.inv(design.T * (chance * (1 - chance)) @ design)))
    found = report.comparisons[:4]
    assert [one.difference for one in found] == pytest.approx(fit.coef_[0], abs=1e-6)
    assert [(one.high - one.low) / 3.92 for one in found] == pytest.approx(errors, rel=0.05)
    assert str(report).startswith("4 is better than 3")


def test_a_tie_is_half_a_win_and_a_winner_may_be_a_side():
    by_name = gb.rank(games(("x", "y", "x", 25), ("y", "x", "y", 5), ("y", "x", "Tie", 10)))
    by_side = gb.rank(games(("x", "y", "A", 25), ("y", "x", "a", 5), ("y", "x", "draw", 10)))
    assert by_name.estimates == by_side.estimates
    assert by_name["win_rate", "x"].value == 0.75
    assert by_name.comparisons[0].difference == pytest.approx(-math.log(3))
    assert list(by_name.tables["head_to_head"][0].values()) == ["y", "x", 5, 10, 25, 0.25]


def test_strength_allows_for_the_opponents_met():
    schedule = (("top", "mid", 60, 40), ("mid", "low", 380, 20))
    report = gb.rank(games(*(r for a, b, w, x in schedule for r in ((a, b, a, w), (a, b, b, x)))))
    assert report["win_rate", "mid"].value > report["win_rate", "top"].value
    assert report["strength", "top"].value > report["strength", "mid"].value


def test_an_unbeaten_system_and_nothing_but_ties():
    report = gb.rank(games(("x", "y", "x", 30)))
    assert "strength-unbounded" in codes(report)
    assert report.comparisons[0].verdict == "worse"
    assert report.comparisons[0].high > -math.log(0.95 / 0.05)
    (even,) = gb.rank(games(("x", "y", "tie", 30))).comparisons
    assert even.low < even.difference == 0 < even.high


def test_one_persons_votes_count_as_one_group():
    data = games(("x", "y", "x", 70), ("x", "y", "y", 30)) | {"judge": np.arange(100) // 10}
    plain, grouped = gb.rank(data, group=False), gb.rank(data)
    assert grouped.comparisons == gb.rank(data, group="judge").comparisons
    assert [r.comparisons[0].verdict for r in (plain, grouped)] == ["worse", "inconclusive"]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([("x", "y", "x", 5), ("v", "w", "v", 5)], "No preference links"),
        ([("x", "y", "x", 5), ("x", "y", "z", 1)], '"z"'),
        ([("x", "y", "x", 5), ("x", "x", "x", 1)], "against itself"),
        ([("x", "y", "x", 5), ("x", "y", None, 1)], "is empty"),
    ],
)
def test_preferences_refused(rows, said):
    with pytest.raises(gb.InputError, match=said):
        gb.rank(games(*rows))


@pytest.mark.parametrize(
    ("new", "old", "bounds"),
    [((56, 70), (48, 80), (0.0524, 0.3339)), ((10, 10), (0, 20), (0.6791, 1.0))],
)
def test_success_rates_match_newcombe_1998(cli, tmp_path, new, old, bounds):
    arms = {"new": new, "control": old}
    lines = [
        f"{arm},{'yes' if i < hits else 'no'}" for arm, (hits, n) in arms.items() for i in range(n)
    ]
    (log := tmp_path / "log.csv").write_text("\n".join(["variant,solved", *lines]))
    result = cli("compare", log, "--arm", "variant", "--outcome", "solved", "--json").json
    (found,) = result["comparisons"]
    assert (found["system"], found["against"], found["verdict"]) == ("new", "control", "better")
    assert (found["low"], found["high"]) == pytest.approx(bounds, abs=5e-5)
    wilson = stats.binomtest(*old).proportion_ci(method="wilson")
    assert [result["estimates"][0][end] for end in ("low", "high")] == pytest.approx(wilson)


def test_the_interval_reaches_zero_at_the_p_value():
    log = {"arm": np.arange(200) // 100, "outcome": np.repeat([1, 0, 1, 0], [30, 70, 42, 58])}
    p = gb.compare(**log).comparisons[0].p_value
    (found,) = gb.compare(**log, level=1 - p).comparisons
    assert min(abs(found.low), abs(found.high)) < 1e-9


def test_ratings_match_welch():
    rng = np.random.default_rng(1)
    a, b = rng.integers(1, 6, 40), rng.integers(3, 6, 90)
    log = {"arm": ["a"] * 40 + ["b"] * 90, "outcome": np.append(a, b)}
    (found,), known = gb.compare(**log).comparisons, stats.ttest_ind(b, a, equal_var=False)
    assert found.p_value == pytest.approx(known.pvalue)
    assert (found.low, found.high) == pytest.approx(known.confidence_interval())
    assert gb.compare(**log, lower_is_better=True).comparisons[0].verdict == "worse"


@pytest.mark.parametrize("crossed", [False, True])
def test_groups_match_a_t_test_on_their_means(crossed):
    rng = np.random.default_rng(2)
    cells = rng.normal(size=(2, 20, 6)) + rng.normal(size=(2 - crossed, 20, 1))
    arm, user, _ = np.indices(cells.shape).reshape(3, -1)
    log = {"arm": arm, "user": user if crossed else user + 20 * arm, "stars": cells.ravel()}
    grouped = gb.compare(data=log, arm="arm", outcome="stars", group="user")
    a, b = cells.mean(axis=2)
    known = stats.ttest_rel(b, a) if crossed else stats.ttest_ind(b, a, equal_var=False)
    assert grouped.comparisons[0].p_value == pytest.approx(known.pvalue)
    assert gb.compare(data=log, arm="arm", outcome="stars").comparisons == grouped.comparisons


def test_gaps_in_a_log():
    log = {"arm": list("aabb") * 5, "outcome": ["won", None, "won", "lost"] * 5, "positive": "won"}
    with pytest.raises(gb.InputError, match='missing="drop"'):
        gb.compare(**log)
    assert gb.compare(**log, missing="drop")["success_rate", "a"].value == 1
    assert gb.compare(**log, missing="wrong")["success_rate", "a"].value == 0.5


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"arm": ["a"] * 4}, "needs two"),
        ({"outcome": list("xyxy")}, "positive="),
        ({"positive": "2"}, "No outcome"),
        ({"metrics": "f1"}, "metrics= does not apply"),
        ({"test": "mcnemar"}, "test= does not apply"),
        ({"outcome": None}, "both arm= and outcome="),
    ],
)
def test_logs_refused(changes, said):
    with pytest.raises(gb.InputError, match=said):
        gb.compare(**{"arm": list("aabb"), "outcome": [0, 1, 0, 1], **changes})

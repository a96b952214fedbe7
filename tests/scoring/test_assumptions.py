"""On awkward data an interval covers, or says that it may not. Clean data hears nothing."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, softmax
from sklearn.metrics import f1_score

import goldbench as gb
from goldbench.inference.tests import paired


def codes(report):
    return [finding.code for finding in report.findings if finding.severity == "warning"]


def said(report):
    return " ".join(str(report).split("\n\n")[0].split())


def doubted(report):
    return {(one.system, one.metric) for one in report.estimates if "in-doubt" in one.reasons}


@pytest.mark.parametrize("rows", [1000, 30_000])
def test_a_few_rows_that_hold_the_squared_error_are_noticed(rows):
    rng = np.random.default_rng(0)
    truth, errors = rng.normal(500, 100, rows), rng.normal(0, 5, rows)
    assert not codes(gb.score(truth, truth + errors))
    wild = errors.copy()
    wild[[117, 480, 862]] = np.array([400, -300, 350]) * np.sqrt(rows / 1000)
    report = gb.compare(truth, {"calm": truth + errors, "wild": truth + wild})
    noted = {(e.system, e.metric) for e in report.estimates if "heavy-tails" in e.reasons}
    assert noted == {("wild", "rmse"), ("wild", "mse"), ("wild", "r2")}
    gaps = {one.metric: one.reasons for one in report.comparisons}
    assert next(iter(gaps)) == "mae" and not gaps["mae"] and "heavy-tails" in gaps["rmse"]
    assert not codes(report) and not doubted(report) and "In doubt" not in str(report)


def test_a_slice_has_doubts_of_its_own():
    rng = np.random.default_rng(0)
    errors, part = rng.normal(size=5000), np.where(np.arange(5000) < 40, "small", "large")
    errors[0] = 12
    truth = rng.normal(0, 10, 5000)
    report = gb.score(truth, truth + errors, by={"part": part}, metrics="rmse")
    assert [one.slice for one in report.estimates if one.note] == [{"part": "small"}]


@pytest.mark.parametrize(
    ("sizes", "warned"),
    [
        ([120] * 5, False),
        ([100] * 5 + [2] * 30 + [1] * 50, True),
        ([120, 40, 20, 9, 4, 1], True),
        (np.random.default_rng(0).multinomial(500, [0.01] * 100), False),
    ],
    ids=["common", "long tail", "one rare", "many of one size"],
)
def test_rare_classes_undermine_only_averages_that_weigh_them_equally(sizes, warned):
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    guess = np.where(rng.random(len(truth)) < 0.8, truth, rng.integers(5, size=len(truth)))
    even = ["f1_macro", "balanced_accuracy"]
    report = gb.score(truth, guess, task="classification", metrics=[*even, "accuracy"])
    assert ("rare-classes" in codes(report)) == warned
    assert sorted(metric for _, metric in doubted(report)) == sorted(even) * warned


@pytest.mark.parametrize(("last", "rows_in_group", "warned"), [(60, 1, 0), (2, 1, 1), (6, 3, 1)])
def test_rare_classes_undermine_averages_of_rankings_too(last, rows_in_group, warned):
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(4), [90, 90, 90, last])
    order = rng.permutation(len(truth))
    chances = softmax(rng.normal(size=(len(truth), 4)) + 2 * np.eye(4)[truth], axis=1)
    even = ["average_precision_macro", "roc_auc_ovo", "roc_auc_ovr"]
    report = gb.score(
        truth[order],
        probabilities=chances[order],
        classes=[0, 1, 2, 3],
        group=order // rows_in_group if rows_in_group > 1 else None,
        metrics=[*even, "roc_auc_ovr_weighted"],
    )
    assert sorted(metric for _, metric in doubted(report)) == even * warned


def test_a_comparison_averages_over_the_golds_classes_and_a_score_does_not():
    row = np.arange(2000)
    truth, wrong = np.array(["a", "b", "c"])[row % 3], np.array(["b", "c", "a"])[row % 3]
    stray = np.where(row == 0, "other", np.where(row % 20 == 0, wrong, truth))
    bad = np.where(row % 20 < 3, wrong, truth)
    report = gb.compare(truth, {"stray": stray, "bad": bad}, metrics="f1_macro")
    on_gold = f1_score(truth, stray, labels=["a", "b", "c"], average="macro")
    assert report["f1_macro", "stray"].value == pytest.approx(on_gold)
    assert report.comparisons[0].winner == "stray"
    old, new = (gb.score(truth, own, metrics="f1_macro") for own in (stray, bad))
    assert old["f1_macro"].value == pytest.approx(f1_score(truth, stray, average="macro"))
    assert "class-not-in-gold" in codes(old) and f"{on_gold:.4g}" in str(old)
    with pytest.raises(AssertionError):
        gb.gate(new, against=old, margin=0.05)


def test_groups_of_very_uneven_size_are_noticed():
    rng = np.random.default_rng(0)
    for sizes, expected in ([10] * 100, []), ([3] * 97 + [200] * 3, ["uneven-groups"]):
        group = np.repeat(np.arange(100), sizes)
        truth = rng.integers(2, size=len(group))
        guess = truth ^ (rng.random(len(group)) < 0.2)
        assert codes(gb.score(truth, guess, group=group, metrics="accuracy")) == expected


def test_log_loss_allows_for_a_positive_that_the_sample_lacks():
    """At 1% positives, 200 rows hold none one time in seven."""
    entropy = stats.entropy([0.01, 0.99])
    one = gb.score(np.zeros(200, int), score=np.full(200, 0.01), metrics="log_loss")["log_loss"]
    assert one.value < entropy < one.high


def test_a_difference_in_calibration_covers_without_being_twice_too_wide():
    rng = np.random.default_rng(0)
    truth = rng.random(200_000) < 0.5
    logits = 1.5 * (rng.normal(size=len(truth)) + 1.5 * (truth - 0.5))
    true = np.abs(expit(1.5 * logits) - expit(logits)).mean()
    found = [
        gb.compare(
            truth[rows],
            score={"calibrated": expit(logits[rows]), "bold": expit(1.5 * logits[rows])},
            metrics="ece",
        ).comparisons[0]
        for rows in rng.integers(len(truth), size=(60, 400))
    ]
    assert np.mean([one.low <= true <= one.high for one in found]) >= 0.9
    needed = 2 * np.quantile([abs(one.difference - true) for one in found], 0.95)
    assert np.mean([one.high - one.low for one in found]) < 1.4 * needed


def test_systems_that_are_clearly_miscalibrated_get_a_tight_difference():
    rng = np.random.default_rng(0)

    def one():
        logits = rng.normal(0, 1.5, 2000)
        truth = rng.random(2000) < expit(logits)
        bold = {name: expit(2 * (logits + rng.normal(0, 0.5, 2000))) for name in "ab"}
        return gb.compare(truth, score=bold, metrics="ece").comparisons[0]

    found = [one() for _ in range(40)]
    assert np.mean([own.low <= 0 <= own.high for own in found]) >= 0.85
    needed = 2 * 1.96 * np.sqrt(np.mean([own.difference**2 for own in found]))
    assert np.mean([own.high - own.low for own in found]) < 1.4 * needed


def test_opposite_miscalibrations_of_rare_risks_get_a_difference_that_covers():
    """One risk is always too low and the other too high, so each ECE is the gap of the means."""
    rng, shifts = np.random.default_rng(0), {"low": -0.3, "high": 0.4}
    logits = stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000, -3.8, 1.2)
    low, high = (abs(expit(logits + one).mean() - expit(logits).mean()) for one in shifts.values())
    covered = []
    for _ in range(150):
        own = rng.choice(logits, 1000)
        scores = {name: expit(own + shift) for name, shift in shifts.items()}
        (pair,) = gb.compare(rng.random(1000) < expit(own), score=scores, metrics="ece").comparisons
        covered.append(pair.low <= high - low <= pair.high)
    assert np.mean(covered) >= 0.9


def equals(rng, systems, rows=200):
    return {f"s{i}": (rng.random(rows) < 0.8).astype(int) for i in range(systems)}


def test_the_leader_of_equals_covers_the_accuracy_of_them_all():
    """The plain interval of the best of 12 covers 0.975 ** 12 of the time, which is 74%."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        report = gb.compare(np.ones(200, int), equals(rng, 12), metrics="accuracy")
        (leader,) = (one for one in report.estimates if "selected" in one.reasons)
        assert leader.value == max(one.value for one in report.estimates)
        covered.append(leader.low <= 0.8 <= leader.high)
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("keys", [{}, {"fold": np.arange(12)}], ids=["data sets", "folds"])
@pytest.mark.parametrize("lower", [False, True])
def test_the_leader_of_a_ranking_gets_the_limit_that_holds_for_all_its_equals(keys, lower):
    scores = np.random.default_rng(0).normal(size=(10, 12))
    table = {f"s{at}": own for at, own in enumerate(scores)} | keys
    report = gb.rank(table, lower_is_better=lower)
    (leader,) = (e for e in report.estimates if e.metric == "score" and "selected" in e.reasons)
    assert leader.value == pytest.approx((min if lower else max)(scores.mean(axis=1)))
    kept, moved = sorted([leader.value - leader.low, leader.high - leader.value])
    assert (moved == leader.high - leader.value) == lower
    assert moved / kept == pytest.approx(stats.t.isf(0.0025, 11) / stats.t.isf(0.025, 11), rel=0.05)
    clear = gb.rank(table | {"best": scores[0] + (-9 if lower else 9)}, lower_is_better=lower)
    assert not any("selected" in one.reasons for one in clear.estimates)


def test_a_clear_leader_and_the_best_of_copies_were_not_picked_by_luck():
    truth, systems = np.ones(200, int), equals(np.random.default_rng(0), 6)
    report = gb.compare(truth, systems | {"perfect": truth}, metrics="accuracy")
    assert not any(one.reasons for one in report.estimates)
    copies = gb.compare(truth, dict.fromkeys("abcdef", systems["s0"]), metrics="accuracy")
    assert np.ptp([one.low for one in copies.estimates]) < 0.005


@pytest.mark.parametrize(("metric", "true"), [("accuracy", 0.8), ("error_rate", 0.2)])
def test_the_worst_of_equal_slices_covers_the_value_of_them_all(metric, true):
    rng, covered = np.random.default_rng(0), []
    for _ in range(30):
        by = {"site": np.repeat(list("abcdefghijklmnop"), 60)}
        report = gb.score(np.ones(960, int), equals(rng, 1, 960)["s0"], by=by, metrics=metric)
        (worst,) = (one for one in report.estimates if "selected" in one.reasons)
        covered.append(worst.low <= true <= worst.high)
    assert np.mean(covered) >= 0.9


def test_advice_says_what_is_ruled_out_and_takes_no_tie_for_a_gap():
    rows = np.arange(2000)
    old, ahead, tied = 1 * (rows < 200), 1 * (abs(rows - 300) < 88), 1 * (abs(rows - 300) < 100)
    near, tie = (
        gb.compare(0 * rows, {"old": old, "new": new}, metrics="accuracy") for new in (ahead, tied)
    )
    for report in near, tie:
        assert f"rule out a gap above {report.comparisons[0].high:.2f}" in said(report)
    assert "If the gap is real" in said(near) and "If the gap is real" not in said(tie)
    assert tie.comparisons[0].more_units is None


@pytest.mark.parametrize(("systems", "needed"), [(2, 6), (3, 7), (5, 9)])
def test_rank_says_when_a_clean_sweep_could_not_win(systems, needed):
    for blocks in needed - 1, needed:
        sweep = {f"s{i}": i + np.random.default_rng(i).random(blocks) / 2 for i in range(systems)}
        report = gb.rank(sweep)
        won = any(one.winner for one in report.comparisons)
        assert won == (blocks == needed) != ("too-few-blocks" in codes(report))
        assert won != ("can never name a winner" in said(report))


def test_the_moderated_t_is_a_t_test_on_pooled_variances():
    d = np.random.default_rng(0).normal(0.5, 1, 10)
    variance = (9 * d.var(ddof=1) + 30 * 0.8) / 39
    t = d.mean() / np.sqrt(variance * (1 / 10 + 1 / 9))
    assert paired.moderated_t(d, 0.95, 1 / 9, 0.8, 30).p_value == pytest.approx(
        2 * stats.t.sf(t, 39)
    )
    assert paired.moderated_t(d, 0.95, 1 / 9, 0.01, 30) == paired.t_test(d, 0.95, 1 / 9)

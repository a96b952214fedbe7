"""Verdicts, and the tests by name against SciPy."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

import goldbench as gb
from goldbench.inference.tests.adjust import holm


def classifiers(size, *accuracies, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=size)
    return truth, {f"s{i}": truth ^ (rng.random(size) > a) for i, a in enumerate(accuracies)}


def test_a_difference_is_the_later_system_minus_the_earlier():
    truth, systems = classifiers(500, 0.7, 0.9)
    accuracy, error = gb.compare(truth, systems, metrics=["accuracy", "error_rate"]).comparisons
    assert (accuracy.system, accuracy.against) == ("s1", "s0")
    assert accuracy.difference == pytest.approx(
        np.mean(systems["s1"] == truth) - np.mean(systems["s0"] == truth)
    )
    assert error.difference == pytest.approx(-accuracy.difference)
    assert accuracy.verdict == error.verdict == "better"


def test_swapping_the_systems_mirrors_the_comparison():
    truth, systems = classifiers(200, 0.8, 0.85)
    there, back = (
        gb.compare(truth, dict(order(systems.items()))).comparisons for order in (list, reversed)
    )
    for a, b in zip(there, back, strict=True):
        assert [a.low, a.high, a.p_value] == pytest.approx([-b.high, -b.low, b.p_value])


def test_holm():
    # R: p.adjust(c(0.01, 0.04, NA, 0.03, 0.005), "holm")
    np.testing.assert_allclose(
        holm([0.01, 0.04, np.nan, 0.03, 0.005]), [0.03, 0.06, np.nan, 0.06, 0.02]
    )


@pytest.mark.parametrize("test", [None, "permutation"])
def test_interval_p_value_and_verdict_agree_or_a_note_says_why(test):
    for seed in range(15):
        truth, systems = classifiers(120, 0.75, 0.8, 0.88, seed=seed)
        for one in gb.compare(truth, systems, test=test, metrics=["accuracy", "mcc"]).comparisons:
            excludes_zero, won = one.low > 0 or one.high < 0, one.verdict != "inconclusive"
            assert won == (one.p_adjusted < 0.05)
            assert test or excludes_zero == won
            assert won == excludes_zero or one.note


def test_a_margin_gives_equivalent_only_with_enough_rows():
    verdicts = [
        gb.compare(*classifiers(n, 0.8, 0.8), margin=0.02).comparisons[0].verdict
        for n in (200, 20_000)
    ]
    assert verdicts == ["inconclusive", "equivalent"]


def test_the_units_asked_for_settle_the_gap_four_times_in_five():
    truth = np.zeros(200, int)
    old, new = np.arange(200) < 30, (np.arange(200) >= 22) & (np.arange(200) < 43)
    first = gb.compare(truth, {"old": old, "new": new}, metrics="accuracy").comparisons[0]
    assert first.verdict == "inconclusive"
    rng, settled = np.random.default_rng(0), []
    for _ in range(150):
        rows = rng.integers(200, size=200 + first.more_units)
        again = gb.compare(truth[rows], {"old": old[rows], "new": new[rows]}, metrics="accuracy")
        settled.append(again.comparisons[0].verdict == "better")
    assert 0.7 < np.mean(settled) < 0.92


def test_mcnemar_is_the_exact_binomial_test():
    truth, systems = classifiers(300, 0.8, 0.86)
    a, b = (own == truth for own in systems.values())
    wanted = stats.binomtest(int((a & ~b).sum()), int((a != b).sum())).pvalue
    assert gb.compare(truth, systems, test="mcnemar").comparisons[0].p_value == pytest.approx(
        wanted
    )


@pytest.mark.parametrize("size", [12, 80])
def test_tests_on_a_value_per_row(size):
    rng = np.random.default_rng(size)
    truth, a, b = rng.normal(size=(3, size)) * [[1], [1], [1.6]]
    d = abs(b) - abs(a)
    flips = stats.permutation_test(
        (d,), np.mean, permutation_type="samples", n_resamples=50_000, rng=0
    )
    for test, wanted, tolerance in (
        ("paired_t", stats.ttest_1samp(d, 0).pvalue, 1e-9),
        ("wilcoxon", stats.wilcoxon(d).pvalue, 1e-9),
        ("sign", stats.binomtest(int((d > 0).sum()), size).pvalue, 1e-9),
        ("permutation", flips.pvalue, 1e-9 if size == 12 else 0.005),
    ):
        (found,) = gb.compare(
            truth, {"a": truth + a, "b": truth + b}, metrics="mae", test=test
        ).comparisons
        assert (found.test, found.p_value) == (test, pytest.approx(wanted, abs=tolerance))


def test_the_permutation_test_of_f1_swaps_predictions():
    truth, systems = classifiers(9, 0.5, 0.95, seed=3)
    wanted = stats.permutation_test(
        tuple(systems.values()),
        lambda a, b: sk.f1_score(truth, a) - sk.f1_score(truth, b),
        permutation_type="samples",
    )
    assert gb.compare(truth, systems, metrics="f1", test="permutation").comparisons[
        0
    ].p_value == pytest.approx(wanted.pvalue)


def test_five_by_two_is_dietterichs():
    a, b = np.random.default_rng(0).random((2, 5, 2))
    d = b - a
    t = d[0, 0] / np.sqrt(((d - d.mean(axis=1, keepdims=True)) ** 2).sum(axis=1).mean())
    scores = {
        "repeat": np.arange(10) // 2,
        "fold": np.arange(10) % 2,
        "a": a.ravel(),
        "b": b.ravel(),
    }
    (found,) = gb.rank(scores, test="5x2cv").comparisons
    assert [found.statistic, found.p_value] == pytest.approx([t, 2 * stats.t.sf(abs(t), 5)])


def test_the_percentile_interval_is_scipys():
    errors = np.random.default_rng(0).exponential(size=300)
    wanted = stats.bootstrap((errors,), np.mean, method="percentile", rng=0).confidence_interval
    found = gb.score(errors, 0 * errors, metrics="mae", interval="percentile")["mae"]
    assert [found.low, found.high] == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"test": "delong"}, "needs roc_auc"),
        ({"test": "mcnemar", "metrics": ["f1", "accuracy"]}, "deciding"),
        ({"test": "mcnemar", "group": np.arange(100) // 2}, "independent rows"),
        ({"test": "corrected_t"}, "cross-validation"),
        ({"test": "macnemar"}, 'Did you mean "mcnemar"'),
        ({"interval": "wilson", "metrics": "f1"}, "proportion"),
    ],
)
def test_a_method_that_does_not_hold_is_refused(keywords, cause):
    with pytest.raises(gb.InputError, match=cause):
        gb.compare(*classifiers(100, 0.8, 0.9), **keywords)


@pytest.mark.parametrize(("rows", "group"), [(3, None), (200, np.arange(200) % 2)])
def test_too_few_units_get_no_false_precision(rows, group):
    report = gb.compare(*classifiers(rows, 0.5, 1.0), group=group, metrics="accuracy")
    for one in (*report.estimates, *report.comparisons):
        assert np.isnan(one.low) and "too few" in one.note
    assert report.comparisons[0].verdict == "inconclusive"


def test_copies_of_a_row_in_one_group_add_no_certainty():
    truth, systems = classifiers(1500, 0.8)
    alone = gb.score(truth, systems["s0"])["f1"]
    copied = gb.score(truth.repeat(9), systems["s0"].repeat(9), group=np.arange(1500).repeat(9))[
        "f1"
    ]
    assert copied.high - copied.low == pytest.approx(alone.high - alone.low, rel=0.1)


def test_the_same_seed_gives_the_same_result():
    first, again, other = (
        gb.compare(*classifiers(3000, 0.8, 0.82), seed=s).to_dict() for s in (1, 1, 2)
    )
    assert first == again
    assert first["estimates"] != other["estimates"]

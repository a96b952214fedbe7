"""Significance tests, against SciPy and closed forms."""

import numpy as np
import pytest
from scipy import stats

from goldbench.inference.intervals.average import Average
from goldbench.inference.tests import paired, ranks, unpaired
from goldbench.inference.tests.adjust import holm


def test_holm_steps_down_and_skips_undefined_tests():
    found = holm([0.04, np.nan, 0.01, 0.03, 0.9])
    np.testing.assert_allclose(found, [0.09, np.nan, 0.04, 0.09, 0.9])


def test_paired_t(rng):
    d = rng.normal(0.4, size=12)
    ours, theirs = paired.t_test(d, 0.9), stats.ttest_1samp(d, 0)
    assert (ours.statistic, ours.p_value) == pytest.approx((theirs.statistic, theirs.pvalue))
    assert ours.bounds == pytest.approx(theirs.confidence_interval(0.9))
    corrected = paired.t_test(d, 0.9, overlap=1 / 11)
    assert corrected.statistic == pytest.approx(theirs.statistic / np.sqrt(1 + 12 / 11))


def test_rounding_noise_is_no_variance():
    first = np.array([0.1, 0.2, 0.7, 0.9])
    assert paired.t_test(paired.differences(first + 0.1, first), 0.95).note == paired.NO_VARIANCE


def test_bayesian_masses_are_students(rng):
    d = rng.normal(0.2, size=10)
    posterior = stats.t(9, d.mean(), d.std(ddof=1) * np.sqrt(1 / 10 + 1 / 9))
    unit_weights = paired.bayesian_t(d, 0.95, 1 / 9, margin=0.1).unit_weights
    assert [unit_weights["below"], unit_weights["above"]] == pytest.approx(
        [posterior.cdf(-0.1), posterior.sf(0.1)]
    )


def test_sign_test_leaves_out_ties():
    d = np.repeat([1.0, -1.0, 0.0], [11, 3, 20])
    assert paired.sign_test(d).p_value == pytest.approx(stats.binomtest(11, 14).pvalue)


@pytest.mark.parametrize(("rows", "digits", "method"), [(15, 9, "exact"), (80, 1, "approx")])
def test_wilcoxon(rng, rows, digits, method):
    d = rng.normal(0.3, size=rows).round(digits)
    ours, theirs = paired.wilcoxon(d), stats.wilcoxon(d, method=method)
    assert (ours.statistic, ours.p_value) == pytest.approx((theirs.statistic, theirs.pvalue))


def test_sign_flips_are_exact_on_few_units(rng):
    d = rng.normal(0.5, size=10)
    theirs = stats.permutation_test([d], np.sum, permutation_type="samples", n_resamples=np.inf)
    assert paired.sign_flips(d, rng).p_value == pytest.approx(theirs.pvalue)


def test_friedman_with_ties(rng):
    scores = rng.integers(5, size=(12, 4)).astype(float)
    ours, theirs = ranks.friedman(ranks.ranks_of(scores)), stats.friedmanchisquare(*scores.T)
    assert (ours.chi2_tie_corrected, ours.p_value_tie_corrected) == pytest.approx(tuple(theirs))


def test_critical_difference_of_two_systems_is_the_normal_one():
    assert ranks.critical_difference(16, 2, 0.95) == pytest.approx(stats.norm.ppf(0.975) / 4)


def test_welch(rng):
    a, b = rng.normal(size=9), rng.normal(1, 3, size=30)
    ours, theirs = (
        unpaired.welch(Average(a), Average(b), 0.95),
        stats.ttest_ind(a, b, equal_var=False),
    )
    assert (ours.p_value, *ours.bounds) == pytest.approx(
        (theirs.pvalue, *theirs.confidence_interval())
    )


@pytest.mark.parametrize("grouped", [False, True])
def test_newcombes_interval_ends_at_zero_at_its_own_p_value(rng, grouped):
    a, b = (
        Average(
            1.0 * (rng.random(200) < p), rng.integers(40, size=200) if grouped else None, (0, 1)
        )
        for p in (0.7, 0.6)
    )
    p_value = unpaired.newcombe(a, b, 0.95).p_value
    assert min(np.abs(unpaired.newcombe(a, b, 1 - p_value).bounds)) == pytest.approx(0, abs=1e-9)

"""Each interval method on a plain mean, where a closed form says what it must give."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

import goldbench as gb
from goldbench.core.metric import Form, Metric
from goldbench.inference.distribution import ConfidenceDistribution, normal_scores
from goldbench.inference.intervals import methods
from goldbench.inference.intervals.average import Average
from goldbench.inference.intervals.named import INTERVALS
from goldbench.inference.intervals.percentile import Bootstrap
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.inference.intervals.wilson import WilsonJackknife
from goldbench.inference.resampling import jackknife
from goldbench.inference.resampling.few_units import student_at
from goldbench.inference.resampling.independent import Independent
from goldbench.inference.resampling.means import Values
from goldbench.inference.resampling.samples import Sampler

MEAN = Metric(
    name="mean",
    summary="",
    form=Form.PER_UNIT,
    function=lambda rows: rows.values,
    best="high",
    interval=BootstrapT(),
)


def sample(values, **traits):
    return Sampler(Values(values=values), Independent(rows=len(values))).sample(
        replace(MEAN, **traits)
    )


def bounds(values, **traits):
    return methods.distributions(sample(values, **traits))[0].bounds(0.95)


def hits(count, rows):
    return 1.0 * (np.arange(rows) < count)


def test_a_normal_confidence_distribution_gives_normal_answers_far_into_its_tail():
    for value in (1.0, -2.5, 6.0):
        found = ConfidenceDistribution(value, value + normal_scores(2000), "normal")
        assert found.bounds(0.999) == pytest.approx(stats.norm.interval(0.999, value))
        assert found.p_value() == pytest.approx(2 * stats.norm.sf(abs(value)))


def test_mostly_undefined_draws_give_no_interval():
    draws = np.where(np.arange(2000) % 2, np.nan, normal_scores(2000))
    found = ConfidenceDistribution(0.5, draws, "normal")
    assert np.isnan([*found.bounds(0.95), found.p_value()]).all()


def test_the_jackknife_knows_the_variance_of_a_mean_and_the_bias_of_a_variance(rng):
    x = rng.normal(size=20)
    assert np.linalg.norm(sample(x).influence) == pytest.approx(stats.sem(x))
    left_out = np.array([np.delete(x, i).var() for i in range(20)])
    assert x.var() - jackknife.bias(x.var(), left_out) == pytest.approx(x.var(ddof=1))


@pytest.mark.parametrize("count", [3, 25, 46])
def test_dirichlet_is_the_mid_p_interval_of_a_proportion(count):
    def limit(tail):
        def mid_p(p):
            return stats.binom.sf(count, 50, p) + stats.binom.pmf(count, 50, p) / 2 - tail

        return optimize.brentq(mid_p, 0, 1)

    low, high = limit(0.025), limit(0.975)
    # 2,000 draws place an end to within a few percent of the width.
    assert bounds(hits(count, 50), range=(0, 1)) == pytest.approx(
        (low, high), abs=(high - low) / 20
    )


@pytest.mark.parametrize(
    "method", [BootstrapT(), Bootstrap(), WilsonJackknife(trials=lambda _: 1e9)]
)
def test_methods_meet_students_interval_on_normal_values(rng, method):
    x, y = rng.normal(0.5, 0.1, size=(2, 800))
    traits = {"interval": method, "range": (0, 1)}
    difference = methods.difference(sample(x, **traits), sample(x + (y - 0.5) / 2, **traits))
    for found, values in ((bounds(x, **traits), x), (difference.bounds(0.95), (0.5 - y) / 2)):
        wanted = stats.ttest_1samp(values, 0).confidence_interval()
        assert found == pytest.approx(wanted, abs=np.ptp(wanted) / 20)


def test_bootstrap_t_allows_for_an_unseen_loss_by_the_rule_of_three(rng):
    x = rng.random(100) / 1000
    high = bounds(x, interval=BootstrapT(unseen_loss=lambda _: 2.0))[1]
    assert high == pytest.approx(3 * 2.0 / 100, rel=0.02)


@pytest.mark.parametrize("name", ["wilson", "exact"])
@pytest.mark.parametrize("count", [0, 7, 20])
def test_named_intervals_of_a_proportion(name, count):
    found = INTERVALS[name].compute(sample(hits(count, 20), range=(0, 1)), 0.9)
    assert np.array(found) == pytest.approx(stats.binomtest(count, 20).proportion_ci(0.9, name))


def test_an_average_of_independent_rows_has_the_textbook_interval(rng):
    x = rng.normal(size=15)
    assert Average(x).bounds(0.95) == pytest.approx(stats.ttest_1samp(x, 0).confidence_interval())
    wilson = stats.binomtest(19, 20).proportion_ci(method="wilson")
    assert Average(hits(19, 20), np.arange(20), (0, 1)).bounds(0.95) == pytest.approx(wilson)


def test_an_average_of_groups_has_the_interval_that_score_gives(rng):
    groups = np.repeat(np.arange(8), rng.integers(1, 30, size=8))
    errors = rng.exponential(size=len(groups))
    mae = gb.score(errors, 0 * errors, group=groups, metrics="mae")["mae"]
    assert Average(errors, groups, (0, np.inf)).bounds(0.95) == pytest.approx((mae.low, mae.high))


def test_an_average_of_one_group_has_no_interval(rng):
    assert np.isnan(Average(rng.random(9), np.zeros(9, int)).bounds(0.95)).all()


def test_an_average_covers_a_share_near_one_in_uneven_groups(rng):
    held = 0
    for _ in range(400):
        groups = np.repeat(np.arange(20), np.ceil(6 * rng.lognormal(0, 1.2, 20)).astype(int))
        right = rng.random(len(groups)) < rng.beta(0.9 * 7 / 3, 0.1 * 7 / 3, 20)[groups]
        low, high = Average(1.0 * right, groups, (0, 1)).bounds(0.95)
        held += low <= 0.9 <= high
    assert held / 400 >= 0.92


def test_bootstrap_t_covers_the_mean_of_a_lognormal_loss():
    draws = np.random.default_rng(0).lognormal(0, 1.5, (300, 50))
    highs = [bounds(x, interval=BootstrapT(), range=(0, np.inf))[1] for x in draws]
    assert np.mean(np.greater(highs, np.exp(1.5**2 / 2))) > 0.92


@pytest.mark.parametrize("df", [1, 7.5, 99.9, 100, 250, 1e4, 1e9])
def test_students_quantiles_are_scipys(df):
    z = np.linspace(-3.7, 3.7, 75)
    expected = stats.t.ppf(stats.norm.cdf(z), df)
    assert student_at(z, df) == pytest.approx(expected, rel=1e-7, abs=1e-7)


def test_normal_scores_are_scipys():
    assert normal_scores(2000) == pytest.approx(stats.norm.ppf(np.arange(0.5, 2000) / 2000), 1e-14)

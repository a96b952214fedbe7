"""Against scikit-survival's values, the definitions pair by pair, and finite differences."""

import numpy as np
import pytest

import goldbench as gb
from goldbench.tasks.survival.metrics import CATALOGUE, SurvivalData
from tests.tasks.survival.cohorts import cohort

METRICS = ["c_index", "c_index_uno", "c_index_uno@5", "auc_at@5"]
FROM_SCIKIT_SURVIVAL_0_28 = [
    (40, False, [0.67258382643, 0.656083557921, 0.672720070824, 0.664183142846]),
    (500, False, [0.633634977861, 0.620642646547, 0.644400378676, 0.657807407874]),
    (500, True, [0.64053445746, 0.625288271, 0.666385813375, 0.658509961515]),
    (3000, True, [0.67397545397, 0.658912373935, 0.686022904551, 0.708626301829]),
]


def values(metrics=METRICS, **given):
    return [one.value for one in gb.score(**given, metrics=metrics, intervals=False).estimates]


def by_definition(truth, event, score, weight):
    followed = np.ones(len(truth))
    for time in np.unique(truth[~event]):
        left = weight[(truth == time) & ~event].sum()
        followed[truth >= time] *= 1 - left / (left + weight[truth > time].sum())
    inverse = np.divide(1, followed, out=np.zeros(len(truth)), where=event)
    gap = score[:, None] - score
    credit = np.where(np.abs(gap) <= 1e-8, 0.5, gap > 0)
    later = (truth[:, None] < truth) | ((truth[:, None] == truth) & ~event)
    each = (
        event[:, None] * later,
        inverse[:, None] ** 2 * later,
        (inverse**2 * (truth < 5))[:, None] * later,
        np.outer(inverse * (truth <= 5), truth > 5),
    )
    return np.array([np.average(credit, weights=np.outer(weight, weight) * own) for own in each])


@pytest.mark.parametrize(("rows", "tied", "expected"), FROM_SCIKIT_SURVIVAL_0_28)
def test_values_equal_those_of_scikit_survival(rows, tied, expected):
    assert values(**cohort(rows, tied=tied)) == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("rows", [31, 32, 33, 200])
@pytest.mark.parametrize("tied", [False, True])
def test_weighted_values_equal_the_definitions(rows, tied):
    rng = np.random.default_rng(rows)
    given = cohort(rows, rows, tied=tied) | {"weight": rng.lognormal(size=rows)}
    # Neighbours then tie within the tolerance, and those further apart do not.
    given["score"] += 7e-9 * rng.integers(4, size=rows)
    assert values(**given) == pytest.approx(by_definition(**given), abs=1e-12)


def test_influences_are_the_derivatives_by_each_weight():
    """They hold the part that comes through the estimate of censoring, too."""
    given, weight = cohort(50, tied=True), np.random.default_rng(1).lognormal(size=50)
    slopes = [
        (
            by_definition(**given, weight=weight + step)
            - by_definition(**given, weight=weight - step)
        )
        / 2e-5
        for step in 1e-5 * np.eye(50)
    ]
    expected = by_definition(**given, weight=weight) + weight.sum() * np.array(slopes)
    rows = SurvivalData(
        duration=given["truth"], event=given["event"], risk=given["score"], weights=weight
    )
    found = np.transpose([CATALOGUE.find(name).function(rows) for name in METRICS])
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_two_events_at_one_time_are_no_pair_and_a_tied_risk_earns_half():
    months = [1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4] * 3
    event = [1, 1, 0, 1, 1, 0, 0, 1, 0, 0, 1, 0] * 3
    risk = [9, 4, 7, 6, 3, 8, 3, 5, 2, 6, 1, 2] * 3
    report = gb.score(months, event=event, score=risk)
    assert report["c_index"].value == pytest.approx(9 / 13, abs=1e-12)
    assert np.isnan(report["c_index_uno"].value)
    assert "censoring weight is zero" in report["c_index_uno"].note
    assert np.isfinite(
        values(["c_index_uno@4", "auc_at@3"], truth=months, event=event, score=risk)
    ).all()


@pytest.mark.parametrize(
    ("event", "metric", "reason"),
    [
        ([0, 0, 0, 0, 0], "c_index", "every row is censored"),
        ([0, 0, 0, 0, 1], "c_index_uno", "no pair is comparable"),
        ([0, 1, 0, 1, 0], "c_index_uno@2", "no event comes before T"),
        ([0, 1, 0, 1, 0], "auc_at@1.5", "outside the follow-up"),
        ([0, 1, 0, 1, 0], "auc_at@5", "outside the follow-up"),
    ],
)
def test_what_is_undefined_is_null_with_its_reason(event, metric, reason):
    report = gb.score([1, 2, 3, 4, 5], event=event, score=[5, 3, 4, 2, 1], metrics=metric)
    (estimate,) = report.to_dict()["estimates"]
    assert estimate["value"] is None and reason in estimate["note"]


def test_the_curve_holds_the_auc_and_its_interval_at_each_time():
    (curve,) = gb.score(**cohort(200)).curves
    each = gb.score(**cohort(200), metrics=[f"auc_at@{time}" for time in curve.x]).estimates
    assert len(each) == 9
    expected = [(one.low, one.value, one.high) for one in each]
    np.testing.assert_allclose(np.transpose([curve.low, curve.y, curve.high]), expected)


def test_a_curve_of_many_rows_is_drawn_from_a_sample(monkeypatch):
    monkeypatch.setattr("goldbench.tasks.survival.curve._MOST_ROWS", 2000)
    (curve,) = gb.score(**cohort(4000)).curves
    exact = values([f"auc_at@{time}" for time in curve.x], **cohort(4000))
    assert curve.low is None and curve.y == pytest.approx(exact, abs=0.05)


def test_a_metric_of_ones_own_gets_the_event_beside_the_time():
    def risk_of_events(y_true, y_score):
        return y_score[y_true["event"] & (y_true["time"] < 9)].mean()

    given = cohort(60)
    expected = given["score"][given["event"] & (given["truth"] < 9)].mean()
    assert values([gb.metric(risk_of_events, best="high")], **given) == [pytest.approx(expected)]

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import goldbench as gb

rng = np.random.default_rng(0)
X = rng.normal(size=400)
Y = (rng.random(400) < expit(X - 1)).astype(int)
P = expit(1.5 * X - 0.5).round(2).clip(0.01, 0.99)
CALIBRATION = ["calibration_slope", "calibration_intercept", "oe_ratio"]


def curve(report, kind, system="model"):
    return next(c for c in report.curves if (c.kind, c.system) == (kind, system))


def test_slope_and_intercept_are_those_of_statsmodels():
    """Version 0.15.0: a binomial GLM on the logit, and one with the logit as its offset."""
    report = gb.score(Y, score=P, metrics=CALIBRATION)
    wanted = {
        "calibration_slope": (0.685089570947516, 0.4965388, 0.87364034),
        "calibration_intercept": (-0.7932417131217513, -1.04994155, -0.53654188),
    }
    for name, (value, low, high) in wanted.items():
        assert report[name].value == pytest.approx(value, rel=1e-9)
        assert (report[name].low, report[name].high) == pytest.approx((low, high), abs=0.04)
    assert report["oe_ratio"].value == pytest.approx(Y.sum() / P.sum())
    assert "too extreme and too high on the whole" in " ".join(str(report).split())


def test_net_benefit_and_its_curve_are_those_of_dcurves():
    """Version 1.1.7. Some risks lie exactly on each threshold."""
    wanted = {0.1: (0.20583333333333337, 0.19444444444444448), 0.2: (0.13875, 0.09375)}
    report = gb.score(Y, score=P, metrics=[f"net_benefit@{t}" for t in (*wanted, 0.5)])
    assert report["net_benefit@0.5"].value == pytest.approx(-0.045)
    for threshold, values in wanted.items():
        assert report[f"net_benefit@{threshold}"].value == pytest.approx(values[0])
        for system, value in zip(("model", "treat all"), values, strict=True):
            drawn = curve(report, "decision", system)
            assert drawn.y[drawn.x.index(threshold)] == pytest.approx(value)
    assert "At a risk of 0.2, model beats treating all, and beats treating none." in str(report)
    assert report.plot("decision").to_dict()


def test_the_smooth_curve_follows_a_bend_that_no_line_would():
    rng = np.random.default_rng(1)
    risk = rng.uniform(0.02, 0.98, 20_000)
    true = lambda p: 0.5 + 0.35 * np.sin(np.pi * (p - 0.5)) ** 3  # noqa: E731
    report = gb.score(rng.random(len(risk)) < true(risk), score=risk, metrics="oe_ratio")
    drawn = curve(report, "calibration_smooth")
    assert np.abs(drawn.y - true(np.array(drawn.x)))[3:-3].max() < 0.06
    assert (np.array(drawn.low) < drawn.y).all() and (np.array(drawn.high) > drawn.y).all()
    assert "calibration_smooth" not in {c.kind for c in gb.score(Y, score=P).curves}


def test_certain_risks_are_left_out_of_the_fit_and_counted():
    y, p = np.r_[Y, 1, 0, 1], np.r_[P, 0, 0, 1]
    report = gb.score(y, score=p, metrics=CALIBRATION)
    assert report["calibration_slope"].value == pytest.approx(0.685089570947516)
    assert "3 rows" in report["calibration_intercept"].note and not report["oe_ratio"].note
    assert report["oe_ratio"].value == pytest.approx(y.sum() / p.sum())
    (finding,) = (one for one in report.findings if one.code == "risks-certain")
    assert finding.evidence == {"system": "model", "rows": 3, "wrong": 1}


@pytest.mark.parametrize(
    "risks", [np.full(400, 0.3), np.where(Y, 0.6, 0.1) + P / 4, Y * 1.0], ids=str
)
def test_a_slope_that_does_not_exist_is_undefined(risks):
    found = gb.score(Y, score=risks, metrics=CALIBRATION)["calibration_slope"]
    assert np.isnan(found.value) and "no line fits" in found.note


@pytest.mark.parametrize("stretch", [1e-3, 12])
def test_the_fit_holds_for_risks_of_any_spread(stretch):
    risks, weight = expit(stretch * X.clip(-2.5, 2.5) - 2), 1 + np.arange(400) % 3
    x = logit(risks)[:, None]
    peer = LogisticRegression(C=np.inf, tol=1e-12).fit((x - x.mean()) / x.std(), Y, weight)
    report = gb.score(Y, score=risks, weight=weight, metrics=CALIBRATION)
    assert report["calibration_slope"].value == pytest.approx(peer.coef_[0, 0] / x.std(), rel=1e-5)
    moved = expit(x[:, 0] + report["calibration_intercept"].value)
    assert weight @ moved == pytest.approx(weight @ Y)


def test_margins_are_no_risks_and_a_fit_cannot_be_streamed(tmp_path):
    with pytest.raises(gb.InputError, match="probability"):
        gb.score(Y, score=X, metrics="net_benefit@0.2")
    path = tmp_path / "risks.csv"
    path.write_text("truth,score\n" + "".join(f"{y},{p}\n" for y, p in zip(Y, P, strict=True)))
    with pytest.raises(gb.InputError, match="all the rows"):
        gb.score(data=path, metrics="calibration_slope", stream=True)
    streamed = gb.score(data=path, metrics=["oe_ratio", "net_benefit@0.2"], stream=True)
    assert streamed["net_benefit@0.2"].value == pytest.approx(0.13875)


def test_sparing_a_few_negatives_does_not_show_a_benefit():
    """At a true risk of 9%, eight rows hold no positive 47% of the time."""
    report = gb.score(
        np.r_[Y, [0] * 8], score=np.r_[P.clip(0.1), [0.05] * 8], metrics="net_benefit@0.09"
    )
    assert "is not shown to beat treating all" in " ".join(str(report).split())

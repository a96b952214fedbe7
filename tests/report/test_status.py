"""The headline, status and methods say what was found and done, and nothing more."""

from dataclasses import replace

import numpy as np
import pytest

import goldbench as gb
from goldbench.report.document.outline import outline
from goldbench.report.report import result_of

RNG = np.random.default_rng(0)
RISK, NOISE = RNG.random(1200), RNG.normal(size=1200)
TRUTH = (RNG.random(1200) < RISK).astype(int)
GROUP = np.array(["a", "b", "c"])[np.arange(1200) % 3]
DAYS = np.datetime64("2026-01-05") + np.arange(1200) // 200


def document(report):
    return outline(result_of(report))


def test_a_trend_leads_with_a_fall_from_its_best(tmp_path):
    for skill in (1, 2.5, 1.5):
        gb.score(TRUTH, score=skill * TRUTH + NOISE, metrics="roc_auc", record="m", store=tmp_path)
    trend = gb.trend("m", store=tmp_path)
    shown, drop = document(trend), trend.comparisons[1]
    assert "in m@2" in shown.verdict[0] and "which is worse" in shown.verdict[0]
    assert shown.status.tone == "bad" and "m@2" in shown.status.next_step
    assert drop.p_adjusted == 2 * drop.p_value


def test_a_trend_says_that_the_threshold_changed(tmp_path):
    for cut in (None, 0.9):
        gb.score(TRUTH, score=RISK, metrics="f1", threshold=cut, record="m", store=tmp_path)
    assert "from 0.5 in m@1 to 0.9" in document(gb.trend("m", store=tmp_path)).verdict[-1]


def monitored(truth, **keywords):
    past = {"truth": TRUTH, "score": RISK, "region": GROUP}
    live = past | {"truth": truth, "date": DAYS}
    return gb.monitor(live, against=past, time="date", period="day", **keywords)


def test_periods_without_labels_are_no_all_clear():
    shown = document(monitored(np.where(np.arange(1200) < 800, TRUTH, np.nan)))
    assert shown.verdict[0] == "The latest 2 days could not be judged, with no labels."
    assert shown.status.tone == "unclear"
    assert "a reference of 1,200 rows. Of those monitored, 800 had labels" in shown.methods


def test_the_reference_never_stands_in_for_a_log_without_labels():
    report = monitored(np.full(1200, np.nan))
    assert [np.isnan(one.value) for one in report.estimates] == [True, False]
    assert "reference" in next(line for line in str(report).splitlines() if "[" in line)


def test_the_slice_behind_an_alarm_has_its_own_figures():
    broken = (GROUP == "c") & (np.arange(1200) >= 600)
    report = monitored(np.where(broken, 1 - TRUTH, TRUTH), by="region")
    own = [row["roc_auc"] for row in report.tables["alarm_slice"]]
    assert max(own[3:]) < 0.5 < min(own[:3])


def test_a_missed_requirement_comes_first_with_its_own_advice():
    worse = np.where(np.arange(1200) < 400, 0, TRUTH)
    with pytest.raises(gb.GateFailed) as failure:
        gb.gate(TRUTH, worse, against=TRUTH, metrics="accuracy", require="recall>=0.9")
    shown = document(failure.value.report)
    assert "misses >= 0.9" in shown.verdict[0] and "is worse than" in shown.verdict[1]
    assert failure.value.report.tables["checks"][0]["check"] == "recall"
    assert shown.status.next_step.startswith("Improve the system, or change the requirement.")
    assert not any("recall" in one.message for one in shown.findings if one.severity == "warning")


@pytest.mark.parametrize(("power", "words"), [(0.5, "by more than chance"), (1, "may be chance")])
def test_the_best_measured_miscalibration_is_named_and_not_the_wildest(power, words):
    groups = np.where(np.arange(1200) < 12, "tiny", GROUP)
    risk = np.select([groups == "tiny", groups == "b"], [0.99, RISK**power], RISK)
    said = document(gb.score(TRUTH, score=risk, protected=groups, metrics="oe_ratio")).verdict[1]
    assert words in said and "tiny" not in said
    assert power == 1 or "= b," in said


def test_printed_thresholds_flag_the_rows_that_were_counted():
    score = 7 + (2 * TRUTH + NOISE) / 1000
    report = gb.score(TRUTH, score=score, best_threshold="f1", metrics="f1")
    shown, best = document(report), report.tables["best_threshold"][0]["threshold"]
    assert f"a score of {best} or more" in shown.verdict[1] and len(str(best)) < 12
    (slider,) = (one.slider for one in shown.exhibits if one.slider)
    for cut, tp, *_ in slider.steps:
        assert TRUTH[score >= float(cut)].sum() == int(tp)
    assert "by cross-fitting" in shown.methods


def test_the_methods_say_what_was_done():
    result = result_of(gb.score(TRUTH, score=RISK, metrics="f1", prevalence=0.05))
    assert "a prevalence of 0.05" in outline(result).methods
    for about, words in (
        ({"baseline": result.systems[0], "series": 3}, "the seasonal naive forecast"),
        ({"sample": {"labels": 90}}, "a labelled sample of 90 from a pool of 1,200"),
        ({"stopped": {"asked": 5, "of": 9, "reason": "winner"}}, "5 of 9 items: it stopped once"),
        ({"judges": {"tone": {"model": "m1"}}}, "For tone, the model m1 graded"),
    ):
        assert words in outline(replace(result, about=about)).methods


def test_a_plan_says_that_nothing_was_scored():
    shown = document(gb.plan({"score": RISK}, metrics="accuracy", labels=100))
    assert shown.status.label == "Labels needed"
    assert shown.methods.startswith("We planned 100 labels for a pool of 1,200 items")

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import goldbench as gb
from goldbench.inference.tests import sequential

WEEKLY = {"time": "date", "period": "week"}


def log(start, days, seed, broken=None, where=("north", "south", "east")):
    rng, size = np.random.default_rng(seed), days * 80
    date = pd.Timestamp(start) + pd.to_timedelta(np.sort(rng.uniform(0, days, size)), "D")
    region, x = rng.choice(["north", "south", "east"], size), rng.normal(size=size)
    lost = (date >= (broken or "2100")) & np.isin(region, where)
    truth = (rng.random(size) < expit(np.where(lost, 0.2, 1.8) * x - 1)).astype(float)
    columns = {"date": date.floor("s"), "region": region, "age": rng.normal(40, 10, size)}
    return pd.DataFrame(columns | {"truth": truth, "score": expit(1.8 * x - 1)})


REFERENCE, STABLE = log("2025-11-03", 56, 0), log("2026-01-05", 84, 1)
BROKEN = log("2026-01-05", 84, 1, "2026-02-16", ["south"])


def found(report, code):
    return next((one for one in report.findings if one.code == code), None)


def by_period(report):
    return {e.slice["period"]: e.value for e in report.estimates if e.slice}


def test_a_stable_system_gets_no_alarm_and_no_warning():
    report = gb.monitor(STABLE, against=REFERENCE, by="region", feature="age", **WEEKLY)
    assert str(report).startswith("No alarm in 12 weeks") and not report.findings
    week = STABLE[(STABLE.date >= "2026-01-12") & (STABLE.date < "2026-01-19")]
    assert by_period(report)["2026-01-12"] == pytest.approx(roc_auc_score(week.truth, week.score))


def test_an_alarm_says_when_and_where_and_sets_the_exit_status(cli, tmp_path):
    REFERENCE.drop(columns="date").to_csv(reference := tmp_path / "reference.csv", index=False)
    BROKEN.sample(frac=1, random_state=0).to_csv(live := tmp_path / "live.csv", index=False)
    flags = ("--time", "date", "--period", "week", "--against", reference, "--by", "region")
    done = cli("monitor", live, *flags, "--json", "-o", tmp_path / "page.html")
    (alarm,) = (one for one in done.json["findings"] if one["code"] == "monitor-alarm")
    assert done.status == 1 and alarm["evidence"]["began"] == "2026-02-16"
    assert alarm["evidence"]["period"] in ("2026-02-16", "2026-02-23")
    assert alarm["evidence"]["slices"] == [{"region": "south"}]
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.index("Alarm in the week") < page.index("roc_auc by week") < page.index("Each week")
    assert cli("monitor", live, *flags, "--margin", 0.4).status == 0


@pytest.mark.parametrize("more", [{}, {"group": "customer"}])
def test_one_more_period_leaves_earlier_verdicts_as_they_were(more):
    live = log("2026-01-05", 84, 2, "2026-02-09", ["south"]).assign(
        customer=lambda t: t.index % 900
    )
    given = {
        "against": REFERENCE.assign(customer=REFERENCE.index),
        "by": "region",
        **WEEKLY,
        **more,
    }
    whole = gb.monitor(live, **given)
    assert {row["status"] for row in whole.tables["periods"]} == {"alarm", "no alarm"}
    for weeks in (1, 5, 7, 9):
        part = gb.monitor(
            live[live.date < live.date[0].floor("D") + pd.Timedelta(weeks=weeks)], **given
        )
        assert part.tables["periods"] == whole.tables["periods"][:weeks]
        if alarm := found(part, "monitor-alarm"):
            assert alarm.evidence["period"] == found(whole, "monitor-alarm").evidence["period"]


def test_the_critical_value_lets_through_what_it_says():
    rng = np.random.default_rng(0)
    reference, periods = rng.normal(size=(20_000, 1)) / 2, rng.normal(size=(20_000, 52))
    sums, ends = np.pad(periods.cumsum(axis=1), ((0, 0), (1, 0))), np.arange(1, 53)
    worst = np.full(len(periods), -np.inf)
    for window, handicap in zip(sequential.WINDOWS, sequential._HANDICAPS, strict=True):
        size = np.minimum(window, ends)
        z = ((sums[:, ends] - sums[:, ends - size]) / size - reference) / np.sqrt(1 / size + 1 / 4)
        worst = np.maximum(worst, z.max(axis=1) - handicap)
    assert np.mean(worst > sequential.critical_value(0.05, 4.0)) == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize("column", [True, False], ids=["empty cells", "no column"])
def test_periods_without_labels_show_drift_and_ring_nothing(column):
    late = STABLE.date >= "2026-03-09"
    live = STABLE.assign(truth=STABLE.truth.mask(late), age=STABLE.age + 6 * late)
    live = live if column else live.drop(columns="truth")
    report = gb.monitor(live, against=REFERENCE, feature="age", **WEEKLY)
    assert not found(report, "monitor-alarm") and len(by_period(report)) == 9 * column
    weeks = ["2026-03-09", "2026-03-16", "2026-03-23"]
    assert found(report, "drift").evidence == {"column": "age", "periods": weeks}
    edges = [
        -np.inf,
        *np.quantile(REFERENCE.age, np.arange(1, 10) / 10, method="inverted_cdf"),
        np.inf,
    ]
    p, q = (
        pd.cut(t.age, edges).value_counts(normalize=True, sort=False)
        for t in (live[live.date >= weeks[2]], REFERENCE)
    )
    assert report.tables["drift"][-1]["psi"] == pytest.approx(
        ((p - q) * np.log(p / q)).sum(), abs=1e-6
    )
    assert report.plot("drift_2").to_dict()


def test_chance_passes_its_line_in_a_twentieth_of_periods():
    live = log("2026-01-05", 400, 3).drop(columns="truth")
    rows = gb.monitor(live, against=log("2020-01-01", 400, 4), time="date", period="day").tables[
        "drift"
    ]
    assert 0.02 < np.mean([row["psi"] > row["by_chance"] for row in rows]) < 0.1


def test_labels_come_later_in_a_file_of_their_own():
    live = STABLE.assign(id=STABLE.index)
    labels = live[live.date < "2026-02-05"][["id", "truth"]][::-1]
    report = gb.monitor(live.drop(columns="truth"), gold=labels, against=REFERENCE, **WEEKLY)
    whole = by_period(gb.monitor(STABLE, against=REFERENCE, **WEEKLY))
    assert by_period(report)["2026-01-26"] == pytest.approx(whole["2026-01-26"])
    assert found(report, "labels-incomplete").evidence == {"periods": ["2026-02-02"]}


def test_empty_and_part_periods():
    live = STABLE[~STABLE.date.between("2026-01-19", "2026-02-02") & (STABLE.date < "2026-03-25")]
    report = gb.monitor(live, against=REFERENCE, **WEEKLY)
    assert found(report, "periods-empty").evidence["first"] == ["2026-01-19", "2026-01-26"]
    assert found(report, "period-open").evidence == {"period": "2026-03-23"}
    collapsed = live.assign(score=live.score.where(live.date < "2026-03-23", 1 - live.score))
    alarm = found(gb.monitor(collapsed, against=REFERENCE, **WEEKLY), "monitor-alarm")
    assert alarm.evidence["period"] == "2026-03-23"


@pytest.mark.parametrize(
    ("period", "times", "names"),
    [
        (
            "week",
            ["2026-03-01T23:30:00-05:00", "2026-03-09T00:30:00-04:00"],
            ["2026-02-23", "2026-03-09"],
        ),
        (
            "day",
            pd.to_datetime(["2026-03-01 20:00Z", "2026-03-02 14:00Z"]).tz_convert("Asia/Tokyo"),
            ["2026-03-02"],
        ),
        ("day", ["2026-03-01T23:30:00-05:00", "2026-03-03T00:30:00+09:00"], ["2026-03-02"]),
        ("month", ["2025-12-31 23:59:59.5", "2026/01/01"], ["2025-12-01", "2026-01-01"]),
        ("hour", [1772461800, 1772463600], ["2026-03-02T14:00", "2026-03-02T15:00"]),
        ("week", [20251231, 20260104], ["2025-12-29"]),
    ],
)
def test_periods_follow_the_columns_own_clock(period, times, names):
    live = STABLE[:100].assign(date=pd.Index(times).repeat(50))
    assert list(by_period(gb.monitor(live, against=REFERENCE, time="date", period=period))) == names


def test_the_reference_may_be_a_record_or_a_report(tmp_path):
    past = gb.score(
        data=REFERENCE, metrics="f1", threshold=0.3, by="region", record="main", store=tmp_path
    )
    recorded = gb.monitor(BROKEN, against="main", store=tmp_path, by="region", **WEEKLY)
    arrays = {
        "truth": BROKEN.truth,
        "score": BROKEN.score,
        "time": BROKEN.date,
        "by": BROKEN.region,
    }
    assert by_period(gb.monitor(**arrays, against=past, period="week")) == by_period(recorded)
    assert recorded["f1", "reference"].value == past["f1"].value
    assert found(recorded, "monitor-alarm").evidence["metric"] == "f1"
    with pytest.raises(gb.InputError, match="does not hold"):
        gb.monitor(BROKEN, against="main", store=tmp_path, feature="age", **WEEKLY)


def test_a_reference_that_swings_on_its_own_is_allowed_for():
    swinging = log("2025-11-03", 56, 0, "2025-12-15", ["south", "east"])
    report = gb.monitor(STABLE, against=swinging, **WEEKLY)
    assert found(report, "swings-allowed-for") and not found(report, "reference-unsteady")


def test_days_that_are_good_or_bad_as_a_whole_ring_no_alarm():
    rng = np.random.default_rng(0)

    def days(start, count, drop=0.0):
        day = np.arange(count).repeat(200)
        truth = rng.integers(2, size=len(day))
        right = rng.random(len(day)) < rng.normal(0.8 - drop, 0.05, count)[day]
        when = np.datetime64(start) + day
        return {"when": when, "truth": truth, "prediction": np.where(right, truth, 1 - truth)}

    def rings(drop):
        given = {"against": days("2025-01-06", 112), "time": "when", "period": "week"}
        report = gb.monitor(days("2025-06-02", 140, drop), metrics="accuracy", **given)
        return any(row["status"] == "alarm" for row in report.tables["periods"])

    assert sum(rings(0) for _ in range(12)) <= 2 and rings(0.1)


def test_a_metric_with_a_target_rings_on_either_side():
    for factor in (0.6, 1.4):
        live = STABLE.assign(score=(STABLE.score * factor).clip(upper=1))
        assert found(
            gb.monitor(live, against=REFERENCE, metrics="oe_ratio", **WEEKLY), "monitor-alarm"
        )
    worse = REFERENCE.assign(score=REFERENCE.score / 2)
    assert not found(
        gb.monitor(STABLE, against=worse, metrics="oe_ratio", **WEEKLY), "monitor-alarm"
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"period": "weekly"}, "Choose one of"),
        ({"period": None}, "period="),
        ({"time": "age"}, "no calendar"),
        ({"against": REFERENCE[:3]}, "too few"),
        (
            {"against": REFERENCE.assign(truth=1), "metrics": "roc_auc"},
            "undefined on the reference",
        ),
        ({"feature": "height"}, "height"),
    ],
)
def test_what_cannot_be_watched_is_refused(change, words):
    with pytest.raises(gb.InputError, match=words):
        gb.monitor(STABLE, **{"against": REFERENCE, **WEEKLY, **change})


def test_labels_that_join_no_row_are_pointed_out():
    live = STABLE.assign(id=STABLE.index.astype(str))
    labels = live[["id", "truth"]].assign(id=live.id.where(live.index < 2000, "c" + live.id))
    report = gb.monitor(live.drop(columns="truth"), gold=labels, against=REFERENCE, **WEEKLY)
    assert found(report, "labels-unmatched").evidence == {"labels": len(live) - 2000}


def test_a_word_for_a_late_label_and_an_outage_are_pointed_out():
    late = STABLE.date >= "2026-03-23"
    waiting = STABLE.assign(truth=STABLE.truth.astype(int).astype(str).mask(late, "pending"))
    report = gb.monitor(waiting, against=REFERENCE, **WEEKLY)
    assert found(report, "labels-not-in-reference").evidence["labels"] == ["pending"]
    outage = STABLE.assign(score=STABLE.score.mask(late))
    report = gb.monitor(outage, against=REFERENCE, missing="drop", **WEEKLY)
    assert found(report, "periods-unscored").evidence == {"periods": ["2026-03-23"]}


def test_an_alarm_that_rings_on_after_a_recovery_says_so():
    bad = STABLE.date.between("2026-01-12", "2026-01-26")
    live = STABLE.assign(score=STABLE.score.mask(bad, 1 - STABLE.score))
    assert "showed no loss" in " ".join(str(gb.monitor(live, against=REFERENCE, **WEEKLY)).split())


def test_a_record_hands_on_its_protected_columns():
    past = gb.score(data=REFERENCE, protected="region")
    assert not found(gb.monitor(STABLE, against=past, **WEEKLY), "monitor-alarm")
    skewed = STABLE.assign(score=STABLE.score * np.where(STABLE.region == "east", 0.5, 1))
    alarm = found(gb.monitor(skewed, against=past, **WEEKLY), "monitor-alarm")
    assert alarm.evidence["metric"] == "demographic_parity_difference"

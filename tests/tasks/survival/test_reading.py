"""Events and risks that could be read the wrong way round."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import goldbench as gb
from tests.tasks.survival.cohorts import cohort

GIVEN = cohort(200)
EVENT = GIVEN["event"]


def scored(name="event", cells=EVENT, **keywords):
    table = pl.DataFrame({"duration": GIVEN["truth"], "risk": GIVEN["score"], name: cells})
    return gb.score(data=table, **{"event": name, **keywords})


def codes(report):
    return [finding.code for finding in report.findings]


@pytest.fixture(scope="module")
def right():
    return gb.score(**GIVEN)["c_index"].value


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("event", 1.0, 0.0),
        ("died", "TRUE", "FALSE"),
        ("relapse", "Yes", "No"),
        ("status", "Dead", "Alive"),
        ("censored", "event", "censored"),
        ("not_censored", 1, 0),
    ],
)
def test_usual_codes_are_read_without_a_word(name, yes, no, right):
    report = scored(name, np.where(EVENT, yes, no))
    assert (report["c_index"].value, codes(report)) == (right, [])


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("status", 2, 1),
        ("status", 1, 2),
        ("status", "churned", "active"),
        ("isCensored", 0, 1),
        ("CNSR", 0, 1),
        ("alive", "no", "yes"),
    ],
)
def test_codes_that_could_mean_either_must_be_settled(name, yes, no, right):
    cells = np.where(EVENT, yes, no)
    with pytest.raises(gb.InputError, match=name) as error:
        scored(name, cells)
    assert "positive" in error.value.options
    report = scored(name, cells, positive=yes)
    assert (report["c_index"].value, codes(report)) == (right, [])


def test_a_status_of_one_and_two_in_a_file(cli, tmp_path):
    i, file = np.arange(60), tmp_path / "ward.csv"
    dead = (i % 5 < 2) | (i < 8)
    table = {"days": 10 + 7 * i, "risk": (60 - i + 17 * i % 41) / 100, "vital": dead + 1}
    pl.DataFrame(table).write_csv(file)
    command = ("score", file, "--truth", "days", "--event", "vital", "--json")
    refused = cli(*command)
    assert refused.status == 2 and "vital" in refused.err and "--positive 2" in refused.err
    assert cli(*command, "--positive", 2).json["estimates"][0]["value"] == pytest.approx(201 / 241)


def test_competing_events_count_as_censored_once_the_event_is_named(right):
    cells = np.where(EVENT, 1, 2 * (np.arange(200) % 2))
    with pytest.raises(gb.InputError, match='"0", "1", "2"'):
        scored(cells=cells)
    with pytest.raises(gb.InputError, match="Choose the one"):
        scored(cells=cells, positive=3)
    report = scored(cells=cells, positive=1)
    assert (report["c_index"].value, codes(report)) == (right, ["competing-events-censored"])


def test_a_name_that_is_used_both_ways_gets_a_warning_until_it_is_settled():
    assert codes(scored("cens")) == ["event-maybe-reversed"]
    assert codes(scored("cens", positive=1)) == []


def test_events_that_pile_up_at_the_end_of_a_study_are_doubted():
    given = GIVEN | {"truth": np.minimum(GIVEN["truth"], 10)}
    event = EVENT & (GIVEN["truth"] < 10)
    assert codes(gb.score(**given | {"event": event})) == []
    assert "event-maybe-reversed" in codes(gb.score(**given | {"event": ~event}))


def test_a_chance_of_survival_is_reported_and_never_flipped(right):
    report = gb.score(**GIVEN | {"score": np.exp(-np.exp(GIVEN["score"] / 4))})
    assert report["c_index"].value == pytest.approx(1 - right)
    assert codes(report) == ["risk-reversed"] and "negate" in report.findings[0].remedy


def test_a_useless_risk_is_seldom_called_reversed():
    noise = np.random.default_rng(0).normal(size=(200, 200))
    found = [codes(gb.score(**GIVEN | {"score": own}, intervals=False)) for own in noise]
    assert sum(code != "chance-level" for own in found for code in own) <= 2


def test_risks_on_a_scale_below_the_tolerance_get_a_warning():
    assert codes(gb.score(**GIVEN | {"score": GIVEN["score"] * 1e-8})) == ["risks-nearly-tied"]
    points = GIVEN["score"].round() + 10 + 1e-13 * (np.arange(200) % 2)
    assert codes(gb.score(**GIVEN | {"score": points})) == []


@pytest.mark.parametrize(
    ("change", "cause", "option"),
    [
        ({"event": None, "task": "survival"}, "which durations ended", "event"),
        ({"truth": np.where(EVENT, 1, -1) * GIVEN["truth"]}, "negative duration", "event"),
        ({"score": None, "prediction": GIVEN["score"]}, "has no risks", "score"),
        ({"event": np.where(np.arange(200) == 7, np.nan, EVENT)}, "has no event", "missing"),
        ({"task": "regression"}, "does not apply", "event"),
    ],
)
def test_bad_input_names_its_remedy(change, cause, option):
    with pytest.raises(gb.InputError, match=cause) as error:
        gb.score(**GIVEN | change)
    assert option in error.value.options


def test_a_gate_reads_events_as_its_record_did(tmp_path):
    given = GIVEN | {"event": EVENT + 1}
    gb.score(**given, positive=2, record="main", store=tmp_path)
    assert gb.gate(**given, against="main", store=tmp_path).comparisons[0].difference == 0
    with pytest.raises(gb.GateFailed):
        gb.gate(**given | {"score": given["score"][::-1]}, against="main", store=tmp_path)


def test_the_event_given_as_the_risk_gets_a_warning():
    assert codes(gb.score(**GIVEN | {"score": EVENT})) == ["risk-is-event"]


def test_events_in_another_order_than_the_durations_get_a_warning():
    table = pd.DataFrame(GIVEN)
    shuffled = table["event"].sample(frac=1, random_state=0)
    assert codes(gb.score(table["truth"], event=table["event"], score=table["score"])) == []
    assert codes(gb.score(table["truth"], event=shuffled, score=table["score"])) == [
        "indexes-differ"
    ]

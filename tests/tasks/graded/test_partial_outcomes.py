"""Outcomes that only some answers have."""

from math import nan

import pytest

import goldbench as gb
from tests.tasks.graded import harnesses as write
from tests.tasks.graded.test_logs import finding, values


def rubric(path, right, count=50, first="solved", **keywords):
    """`tidy` applies only to what was solved, and holds for every fifth item."""
    grades = [
        {"solved": int(at < right), "tidy": int(at % 5 == 0) if at < right else nan}
        for at in range(count)
    ]
    scores = [{"rubric": {first: own[first]} | own} for own in grades]
    return write.inspect_scores(path, scores, **keywords)


def test_a_key_that_does_not_apply_leaves_the_others_whole():
    report = gb.compare(data=[rubric("good.json", 42), rubric("poor.json", 21)])
    assert values(report) == pytest.approx(
        {
            ("good", "solved"): 0.84,
            ("poor", "solved"): 0.42,
            ("good", "tidy"): 9 / 42,
            ("poor", "tidy"): 5 / 21,
        }
    )
    assert report.comparisons[0].winner == "good"
    assert finding(report, "outcome-partial").evidence["items"] == {"good": 42, "poor": 21}
    assert "different items" in report["tidy", "poor"].note
    assert "items-errored" not in [one.code for one in report.findings]
    assert gb.score(data="poor.json", missing="wrong")["tidy"].value == pytest.approx(5 / 21)


def test_its_interval_is_that_of_the_items_that_have_it():
    among = gb.score(data=rubric("all.json", 100, count=400))["tidy"]
    alone = gb.score(outcome={"tidy": [at % 5 == 0 for at in range(100)]})["tidy"]
    assert (among.low, among.high) == pytest.approx((alone.low, alone.high), abs=0.015)


def test_an_item_does_not_flip_to_or_from_no_grade():
    logs = [rubric("good.json", 42, first="tidy"), rubric("poor.json", 21, first="tidy")]
    assert "flips" not in gb.compare(data=logs).to_dict()["tables"]


@pytest.mark.parametrize("epochs", [1, 2])
def test_records_and_gates_keep_each_system_s_own_items(cli, epochs):
    rubric("good.json", 42, epochs=epochs)
    rubric("poor.json", 22, epochs=epochs)
    for name in ("good", "poor"):
        assert cli("score", f"{name}.json", "--record", name).status == 0
    assert cli("gate", "poor.json", "--against", "good").status == 1
    assert cli("gate", "good.json", "--against", "poor").status == 0
    report = gb.gate(data="good.json", against="poor")
    assert values(report)["good", "solved"] == pytest.approx(0.84)
    tidy = sorted(value for (_, metric), value in values(report).items() if metric == "tidy")
    assert tidy == pytest.approx([9 / 42, 5 / 22])


def test_an_item_s_grade_is_the_mean_of_the_epochs_that_have_one():
    tidy = [1, nan, 1, 0, nan, nan, 0, 0]
    scores = [{"rubric": {"solved": 1, "tidy": own}} for own in tidy]
    report = gb.score(data=write.inspect_scores("log.json", scores, epochs=2))
    assert report["tidy"].value == pytest.approx((1 + 0.5 + 0) / 3)


def test_a_scorer_that_gave_no_grade_leaves_the_others_whole(cli):
    old = [{"judge": at % 2, "exact": at % 4 == 0} for at in range(80)]
    new = [own | {"judge": own["judge"] or nan} for own in old]
    write.inspect_scores("old.json", old)
    report = gb.score(data=write.inspect_scores("new.json", new))
    assert values(report) == {("new", "judge"): 1, ("new", "exact"): 0.25}
    assert gb.score(data="new.json", missing="wrong")["judge"].value == 0.5
    done = cli("gate", "new.json", "--against", "old.json")
    assert done.status == 1 and "share answered" in done.out

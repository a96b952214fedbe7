"""Small inputs on which evaluation tools are known to go wrong."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import goldbench as gb

CASES = json.loads((Path(__file__).parents[1] / "data" / "cases.json").read_text("utf-8"))
SCORED = [c for c in CASES if c["area"] in ("classification", "ranking", "regression", "input")]
REFUSED = {
    "positive-class-not-guessable",
    "positive-class-misspelt",
    "missing-gold-label",
    "negative-weight",
}


def keywords_of(case, folder):
    given, options = dict(case["input"]), dict(case.get("options", {}))
    for column, dtype in options.pop("dtype", {}).items():
        given[column] = np.array(given[column], dtype=dtype)
    if "csv" not in given:
        return {"data": given, **options} | ({"weight": "weight"} if "weight" in given else {})
    for key, text in given.items():
        (folder / f"{key}.csv").write_text(text)
    gold = {"gold": folder / "gold_csv.csv"} if "gold_csv" in given else {}
    return {"data": folder / "csv.csv", **gold, **options}


@pytest.mark.parametrize("case", SCORED, ids=lambda case: case["name"])
def test_scoring(case, tmp_path):
    keywords, wanted = keywords_of(case, tmp_path), case.get("expect", {})
    if case["name"] in REFUSED:
        with pytest.raises(gb.InputError, match=case["expect_message"]):
            gb.score(**keywords)
        return
    report = gb.score(**keywords, metrics=list(wanted))
    for metric, value in wanted.items():
        if value is None:
            assert math.isnan(report[metric].value) and report[metric].note
        else:
            assert report[metric].value == pytest.approx(value, rel=1e-12, abs=1e-15)
    if "expect_message" in case:
        said = [one.message for one in report.findings] + [
            one.note or "" for one in report.estimates
        ]
        assert any(case["expect_message"] in text for text in said)


@pytest.mark.parametrize(
    "name",
    ["t-test-identical-systems", "t-test-constant-difference", "permutation-test-counts-ties"],
)
def test_scores_made_elsewhere(cases, name):
    case = cases[name]
    scores = {"b": case["input"]["b"], "a": case["input"]["a"]}
    (found,) = gb.rank(scores, test=case["options"]["test"]).to_dict()["comparisons"]
    assert found["difference"] == pytest.approx(case["expect"]["mean_difference"])
    assert (found["p_value"], found["statistic"]) == (case["expect"]["p_value"], None)
    assert found["verdict"] == "inconclusive"


@pytest.mark.parametrize("name", ["mcnemar-no-disagreements", "mcnemar-equal-disagreements"])
def test_mcnemar(cases, name):
    report = gb.compare(
        data=cases[name]["input"], prediction=["prediction_a", "prediction_b"], test="mcnemar"
    )
    assert (report.comparisons[0].test, report.comparisons[0].p_value) == ("mcnemar", 1)


def test_interval_for_perfect_accuracy(cases):
    case = cases["interval-for-perfect-accuracy"]
    found = gb.score(data=case["input"], **case["options"])["accuracy"]
    assert [found.value, found.low, found.high] == pytest.approx(list(case["expect"].values()))
    assert 0.7 < gb.score(data=case["input"])["accuracy"].low < 0.85


def test_weighted_kappa_follows_the_stated_order(cases):
    case = cases["weighted-kappa-text-levels"]
    given = {
        "truth": "rater_a",
        "prediction": "rater_b",
        "data": case["input"],
        "metrics": "kappa_linear",
    }
    assert gb.score(**given, classes=case["options"]["levels"])[
        "kappa_linear"
    ].value == pytest.approx(0.625)
    with pytest.raises(gb.InputError, match="classes="):
        gb.score(**given)

"""Prediction intervals: their values against MAPIE's, and how their columns are found."""

import numpy as np
import polars as pl
import pytest

import goldbench as gb

rng = np.random.default_rng(0)
TRUTH = rng.normal(50, 9, 300).round()
MIDDLE = (TRUTH + rng.normal(0, 3, 300)).round()
# Whole numbers put some of the gold on an end, and one interval is crossed.
LOWER, UPPER = MIDDLE - rng.integers(-1, 7, 300), MIDDLE + rng.integers(0, 7, 300)
TABLE = pl.DataFrame({"truth": TRUTH, "prediction": MIDDLE, "lower": LOWER, "upper": UPPER})
# MAPIE 1.6.0: regression_coverage_score, regression_mean_width_score, regression_mwi_score at 0.9.
MAPIE = {
    "coverage": 0.6633333333333333,
    "interval_width": 5.783333333333333,
    "interval_score": 21.583333333333336,
}


def values(report):
    return {name: report[name].value for name in MAPIE}


def test_values_equal_mapies_with_or_without_predictions():
    assert values(gb.score(data=TABLE, nominal=0.9)) == pytest.approx(MAPIE, rel=1e-12)
    alone = gb.score(TRUTH, lower=LOWER, upper=UPPER, nominal=0.9)
    assert values(alone) == pytest.approx(MAPIE, rel=1e-12)
    assert {one.metric for one in alone.estimates} == MAPIE.keys()


@pytest.mark.parametrize(
    "names", [("yhat_lower", "yhat_upper"), ("lwr", "upr"), ("lower_90", "upper_90")]
)
def test_usual_names_are_found_and_named(names):
    table = TABLE.rename(dict(zip(("lower", "upper"), names, strict=True)))
    report = gb.score(data=table, intervals=False)
    assert report["coverage"].value == pytest.approx(MAPIE["coverage"])
    assert report.to_dict()["about"]["columns"]["lower"] == names[0]


def test_a_feature_with_such_a_name_is_left_alone():
    table = TABLE.rename({"lower": "lower_floor", "upper": "upper_floor"})
    report = gb.score(data=table, intervals=False)
    assert "coverage" not in report.to_dict()["metrics"] and not report.findings


@pytest.mark.parametrize(
    "table",
    [
        TABLE.with_columns(lower=pl.when(pl.col("truth") > 40).then("lower")),
        TABLE.with_columns(lower="upper", upper="lower"),
        TABLE.with_columns(lower_80="lower", upper_80="upper"),
    ],
    ids=["gaps", "swapped", "two pairs"],
)
def test_columns_that_cannot_be_scored_unasked_are_named(table):
    report = gb.score(data=table, intervals=False)
    assert [one.code for one in report.findings] == ["intervals-not-scored"]
    assert report["mae"].value == pytest.approx(np.abs(TRUTH - MIDDLE).mean())


@pytest.mark.parametrize(
    ("nominal", "words"),
    [
        (0.9, "short of the nominal 90%"),
        (0.5, "above the nominal 50%"),
        (0.66, "for a nominal 66%"),
    ],
)
def test_a_missed_level_is_said_in_words(nominal, words):
    assert words in " ".join(str(gb.score(data=TABLE, nominal=nominal, metrics="mae")).split())


def test_each_system_has_its_own_intervals():
    wide = TABLE.rename({"prediction": "pred_a", "lower": "a_lower", "upper": "a_upper"})
    wide = wide.with_columns(pred_b="pred_a", b_lower=LOWER - 50, b_upper=UPPER + 50)
    ends = {"lower": {"a": LOWER, "b": LOWER - 50}, "upper": {"a": UPPER, "b": UPPER + 50}}
    named = {"lower": ["a_lower", "b_lower"], "upper": ["a_upper", "b_upper"]}
    for given in ({"data": wide}, {"data": wide, **named}, {"truth": TRUTH, **ends}):
        found = {one.system: one.value for one in gb.compare(**given, metrics="coverage").estimates}
        assert found == pytest.approx({"a": MAPIE["coverage"], "b": 1})


def test_a_gate_sees_intervals_break_while_predictions_hold(tmp_path):
    table = TABLE.rename({"lower": "p5", "upper": "p95"})
    gb.score(data=table, lower="p5", upper="p95", nominal=0.9, record="main", store=tmp_path)
    gb.gate(data=table, against="main", store=tmp_path)
    with pytest.raises(gb.GateFailed, match="worse than main@1 on interval_score"):
        gb.gate(data=table.with_columns(p95="p5"), against="main", store=tmp_path)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"lower": LOWER}, "only one end"),
        ({"lower": UPPER, "upper": LOWER}, "seem swapped"),
        ({"nominal": 0.9, "task": "regression"}, "there are none"),
        ({"lower": LOWER, "upper": UPPER, "nominal": 90}, "between 0 and 1"),
        ({"lower": LOWER, "upper": UPPER, "metrics": "interval_score"}, "nominal=0.9"),
        ({"lower": LOWER, "upper": UPPER, "task": "clustering"}, "does not apply to clustering"),
    ],
)
def test_what_cannot_be_measured_is_refused(given, words):
    with pytest.raises(gb.InputError, match=words):
        gb.score(TRUTH, MIDDLE, **given)

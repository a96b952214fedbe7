import json
import re

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import goldbench as gb

rng = np.random.default_rng(0)
X = rng.normal(size=400)
Y = (rng.random(400) < expit(X - 1)).astype(int)
SAID = (expit(1.5 * X - 0.5).round(2) >= 0.5).astype(int)
A, B, WEIGHT = rng.choice(list("abc"), 400), rng.choice(list("xy"), 400), rng.integers(1, 4, 400)
TABLE = pl.DataFrame({"truth": Y, "prediction": SAID, "a": A, "b": B})
GAPS = [
    "demographic_parity_difference",
    "demographic_parity_ratio",
    "equal_opportunity_difference",
    "equalized_odds_difference",
]


def rate(report, metric, **group):
    return next(e.value for e in report.estimates if (e.metric, e.slice) == (metric, group))


@pytest.mark.parametrize(
    ("weight", "wanted"),
    [
        (None, [0.07352941176470584, 0.8214285714285715, *[0.31923076923076926] * 2]),
        (WEIGHT, [0.18645097592466015, 0.5987250735534488, *[0.2740998838559814] * 2]),
    ],
)
def test_crossed_gaps_are_those_of_fairlearn(weight, wanted):
    """Version 0.15.0."""
    report = gb.score(data=TABLE, protected=["a", "b"], weight=weight)
    assert [report[name].value for name in GAPS] == pytest.approx(wanted)
    own = (A == "b") & (B == "y")
    selected = np.average(SAID[own], weights=None if weight is None else weight[own])
    assert rate(report, "selection_rate", a="b", b="y") == pytest.approx(selected)


def test_propublicas_error_rates(reference, cli, tmp_path):
    wanted = json.loads((reference / "compas" / "expected.json").read_text())
    given = {"data": reference / "compas" / "scores.csv", "truth": "two_year_recid"}
    given |= {"score": "decile_score", "threshold": 5}
    report = gb.score(**given, protected="race")
    for race in ("African-American", "Caucasian"):
        for metric, percent in wanted["published"][race].items():
            assert round(100 * rate(report, metric, race=race), 2) == percent
    (small,) = (one for one in report.findings if one.code == "groups-too-small")
    assert set(small.evidence["groups"]) == {"race = Asian", "race = Native American"}
    assert report.plot("groups_fpr").to_dict()
    by_sex = gb.score(**given, protected="sex")
    for metric in GAPS[:2] + GAPS[3:]:
        assert by_sex[metric].value == pytest.approx(wanted["by sex"][metric], rel=1e-9)
    assert not [one for one in by_sex.findings if one.severity != "info"]


def test_equal_groups_are_not_called_fair_and_unequal_ones_are_told_apart(tmp_path):
    equal = gb.score(data=TABLE, protected="b")
    assert equal[GAPS[0]].low == 0 < equal[GAPS[0]].value
    assert "That may be chance, but the data allow a gap of" in " ".join(str(equal).split())
    equal.save(tmp_path / "report.md")
    assert not re.search(r"\b(un)?fair\b", str(equal) + (tmp_path / "report.md").read_text(), re.I)
    unequal = gb.score(Y, SAID * (B == "x"), protected=B)
    assert unequal[GAPS[0]].low > 0.2 and unequal[GAPS[1]].high < 0.2
    assert "differ by more than chance" in " ".join(str(unequal).split())


def test_a_number_is_cut_into_the_bands_that_slices_have():
    sliced = gb.score(Y, SAID, by={"x": X}, bins=3, metrics="selection_rate").estimates
    rates = {one.slice["x"]: one.value for one in sliced if one.slice}
    report = gb.score(Y, SAID, protected={"x": X}, bins=3)
    assert {row["x"]: row["selection_rate"] for row in report.tables["groups"]} == rates
    assert report[GAPS[0]].value == pytest.approx(np.ptp(list(rates.values())))


def test_the_ratio_is_that_of_the_favourable_outcome():
    spared = [1 - SAID[name == B].mean() for name in np.unique(B)]
    report = gb.score(Y, SAID, protected=B, favourable=0)
    assert report[GAPS[1]].value == pytest.approx(min(spared) / max(spared))
    assert [row["favourable_rate"] for row in report.tables["groups"]] == pytest.approx(spared)
    assert report["recall"].value == gb.score(Y, SAID)["recall"].value


def test_the_headline_rests_on_groups_that_are_large_enough():
    alone = np.arange(len(Y)) == SAID.argmax()
    report = gb.score(Y, SAID, protected=np.where(alone, "rare", B))
    large = gb.score(Y[~alone], SAID[~alone], protected=B[~alone])[GAPS[0]]
    deciding = report.estimates[0]
    assert deciding.metric == f"{GAPS[0]}@30"
    assert (deciding.value, deciding.high) == pytest.approx((large.value, large.high))
    assert report[GAPS[0]].value > 0.4
    headline = " ".join(str(report).split("\n\n")[0].split())
    assert "leaving out 1 group too small to judge" in headline and "rare" not in headline


def test_a_group_with_no_positives_is_left_out_and_named():
    report = gb.score(Y * (A != "c"), SAID, protected={"region": A})
    recalls = [SAID[(name == A) & (Y == 1)].mean() for name in "ab"]
    assert report[GAPS[2]].value == pytest.approx(np.ptp(recalls))
    assert "region = c" in report[GAPS[2]].note and report[GAPS[0]].note is None
    alone = gb.score(Y * (A == "a"), SAID, protected=A)[GAPS[2]]
    assert np.isnan(alone.value) and "fewer than two groups" in alone.note


def test_a_gap_is_gated_against_a_ceiling_and_against_its_past(tmp_path):
    gb.gate(data=TABLE, protected="b", require=f"{GAPS[0]}<=0.1")
    with pytest.raises(gb.GateFailed):
        gb.gate(data=TABLE, protected="b", require=f"{GAPS[0]}<=0.1", strict=True)
    gb.score(data=TABLE, protected="b", metrics=GAPS[0], record="main", store=tmp_path)
    past = {"against": "main", "store": tmp_path, "metrics": GAPS[0]}
    gb.gate(Y, SAID, **past)
    with pytest.raises(gb.GateFailed, match=GAPS[0]):
        gb.gate(Y, SAID * (B == "x"), **past)


def test_a_benchmark_measures_gaps_on_its_pooled_folds(tmp_path):
    frame = pl.DataFrame({"x": X, "b": (B == "x") * 1, "a": A, "truth": Y})
    systems = {"logistic": LogisticRegression()}
    report = gb.benchmark(systems, frame, "truth", protected=["a", "b"], drop="a", folds=3)
    assert 0 < report[GAPS[0]].value < report[GAPS[0]].high
    assert len(report.tables["groups"]) == 12


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"truth": Y, "prediction": SAID, "metrics": GAPS[0]}, "protected="),
        ({"truth": A, "prediction": A, "protected": B}, "positive="),
        ({"truth": Y, "prediction": SAID, "protected": X, "bins": 0}, "fewer bands"),
        ({"truth": X, "score": X, "event": Y, "protected": B}, "does not apply to survival"),
        ({"truth": Y, "prediction": SAID, "favourable": 0}, "protected="),
        ({"truth": Y, "prediction": SAID, "protected": B, "favourable": 2}, "none of the classes"),
        ({"truth": Y, "prediction": SAID, "protected": [None, *B[1:]]}, "has no protected"),
    ],
)
def test_what_cannot_be_measured_is_refused(given, words):
    with pytest.raises(gb.InputError, match=words):
        gb.score(**given)


def test_streams_refuse_protected_groups(tmp_path):
    TABLE.write_csv(tmp_path / "loans.csv")
    with pytest.raises(gb.InputError, match="all the rows"):
        gb.score(data=tmp_path / "loans.csv", protected="a", stream=True)


def test_every_block_of_a_wide_table_names_its_groups():
    shown = str(gb.compare(Y, {"old": SAID, "new": 1 - SAID}, protected={"a": A, "b": B}))
    headers = [line.split()[:3] for line in shown.splitlines() if line.startswith("system")]
    assert len(headers) > 1 and all(one == ["system", "a", "b"] for one in headers)

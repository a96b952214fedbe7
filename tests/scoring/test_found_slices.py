"""The search for weak slices, and the table of items."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2_contingency
from sklearn.linear_model import LogisticRegression

import goldbench as gb
from goldbench.inference.scan.rules import Binned, Rules
from goldbench.inference.scan.search import Scan, after_selection
from goldbench.inference.scan.tails import Tilting

ROWS = 2000
RNG = np.random.default_rng(0)
TRUTH, LUCK = RNG.integers(2, size=ROWS), RNG.random(ROWS)
FEATURES = pl.DataFrame(
    {
        "age": RNG.integers(18, 90, ROWS),
        "city": RNG.choice(["Lima", "Oslo", "Pune", "Suva"], ROWS),
        "income": pl.Series(
            np.where(RNG.random(ROWS) < 0.1, np.nan, RNG.random(ROWS)), nan_to_null=True
        ),
        "note": [
            f"call {n} {'about a refund' if n % 9 == 0 else 'to say thanks'}" for n in range(ROWS)
        ],
    }
)
YOUNG_IN_OSLO = (pl.col("age") < 47) & (pl.col("city") == "Oslo")


def erring(where, rate=0.5, usual=0.05):
    inside = FEATURES.select(where).to_series().to_numpy()
    return FEATURES.with_columns(
        truth=TRUTH, prediction=TRUTH ^ (np.where(inside, rate, usual) > LUCK)
    )


def rules(report):
    return [row["rule"] for row in report.tables["found_slices"]]


def codes(report):
    return {one.code: one for one in report.findings}


def test_the_z_of_two_rates_is_that_of_the_g_test():
    losses = np.repeat([1.0, 0.0], [220, 1780])
    z = Tilting.of(losses).z(np.array([30.0]), np.array([100.0]), 220, 2000)
    table = [[30, 70], [190, 1710]]
    g = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert z[0] == pytest.approx(np.sqrt(g), rel=1e-3)


def test_conditions_that_are_copies_count_as_one_test():
    quarters = Binned(np.arange(ROWS) % 4, np.eye(4, dtype=bool))
    copies, single = Rules([quarters] * 5), np.eye(20, dtype=bool)
    assert copies.effective_tests(single, 3.5, RNG) == pytest.approx(4)


def test_only_an_excess_near_the_bar_is_shrunk():
    assert after_selection(20, 1, 4, 0.95) == pytest.approx([20, 18.04, 21.96], abs=0.02)
    assert 0 < after_selection(4.1, 1, 4, 0.95)[0] < 3


@pytest.mark.parametrize(
    ("where", "rule"),
    [
        (YOUNG_IN_OSLO, "age < 47 and city = Oslo"),
        (pl.col("income").is_null(), "income is missing"),
        (pl.col("note").str.contains("refund"), ('note has "about"', 'note has "refund"')),
    ],
)
def test_a_weak_slice_is_named_and_holds_its_items(where, rule):
    table = erring(where)
    report = gb.score(data=table, find_slices=True)
    [row], items = report.tables["found_slices"], report.per_item()
    assert row["rule"] in rule
    inside = table.select(where).to_series()
    assert (items["found_slice"].is_not_null() == inside).all()
    wrong = table["truth"] != table["prediction"]
    assert (row["size"], row["share"]) == (inside.sum(), wrong.filter(inside).sum() / wrong.sum())
    assert row["rest"] == pytest.approx(1 - wrong.filter(~inside).mean())
    # So far beyond the bar, the adjustment for picking it leaves Wald's interval.
    seen = 1 - wrong.filter(inside).mean()
    half = 1.96 * np.sqrt(seen * (1 - seen) / inside.sum())
    assert (row["low"], row["high"]) == pytest.approx((seen - half, seen + half), abs=0.003)


def test_ids_and_copies_of_the_gold_or_the_answers_are_not_searched():
    table = erring(pl.col("age") < 0, usual=0.2).with_row_index("customer_id")
    wrong = pl.col("truth") != pl.col("prediction")
    table = table.with_columns(
        mistake=wrong, kind=pl.format("k{}", "truth"), said=pl.col("prediction") * 7
    )
    report = gb.score(data=table, find_slices=True)
    assert not rules(report)
    evidence = codes(report)["no-slice-found"].evidence
    assert evidence["columns"] == FEATURES.columns
    assert 0.15 < evidence["detectable"] < 0.3


def test_a_slice_that_is_only_hard_for_its_classes_is_told_apart():
    truth = np.where(FEATURES["city"] == "Pune", 0.9, 0.1) > RNG.random(ROWS)
    said = truth ^ (np.where(truth, 0.4, 0.03) > LUCK)
    [row] = gb.score(truth, said, find_slices=FEATURES).tables["found_slices"]
    assert (row["rule"], row["cause"]) == ("city = Pune", "its mix of classes")


def test_one_bad_group_is_no_slice():
    person = np.arange(ROWS) // 50
    table = FEATURES.with_columns(pl.col("age").gather(person), person=person)
    said = TRUTH ^ (np.where(np.isin(person, (3, 17)), 0.9, 0.05) > LUCK)
    table = table.with_columns(truth=TRUTH, prediction=said).drop("note")
    assert rules(gb.score(data=table.drop("person"), find_slices=True, group=False, time=False))
    assert not rules(gb.score(data=table, find_slices=True, group="person", time=False))


def test_a_gate_says_where_the_regression_lies_and_saves_its_items(tmp_path):
    old, new = erring(YOUNG_IN_OSLO, 0.05), erring(YOUNG_IN_OSLO)
    with pytest.raises(gb.GateFailed) as failed:
        gb.gate(
            data=new,
            against=old,
            find_slices=True,
            show="city",
            save_items=tmp_path / "items.jsonl",
        )
    [row] = failed.value.report.tables["found_slices"]
    assert (row["rule"], row["share"], row["rest"]) == ("age < 47 and city = Oslo", 1, 0)
    assert {row["city"] for row in failed.value.report.tables["regressions"]} == {"Oslo"}
    assert len(pl.read_ndjson(tmp_path / "items.jsonl")) == 2 * ROWS


def graded(system, right):
    return pl.DataFrame(
        {
            "question": FEATURES["note"],
            "working": [
                f"{system} is {'sure' if ok else 'lost'} on {n}" for n, ok in enumerate(right)
            ],
            "correct": right,
        }
    )


def test_a_gate_shows_both_replies_and_like_compare_searches_neither(tmp_path):
    old, new = graded("old", LUCK > 0.1), graded("new", LUCK > 0.3)
    options = {"find_slices": True, "show": ["question", "working"]}
    with pytest.raises(gb.GateFailed) as failed:
        gb.gate(data=new, against=old, **options)
    for report in (failed.value.report, gb.compare(data={"old": old, "new": new}, **options)):
        assert codes(report)["no-slice-found"].evidence["columns"] == ["question"]
    failed.value.report.save(tmp_path / "gate.md")
    first, text = np.argmax((LUCK > 0.1) & (LUCK <= 0.3)), (tmp_path / "gate.md").read_text("utf-8")
    assert f"working was old is sure on {first}, and is now new is lost on {first}" in text


def test_a_cause_of_one_condition_seldom_gets_a_second():
    rng, found = np.random.default_rng(0), []
    for _ in range(40):
        table = pl.DataFrame(rng.normal(size=(600, 4))).with_columns(young=rng.random(600) < 0.15)
        wrong = rng.random(600) < np.where(table["young"], 0.28, 0.1)
        found += rules(gb.score(TRUTH[:600], TRUTH[:600] ^ wrong, find_slices=table))[:1]
    assert len(found) > 20
    assert sum(" and " in rule for rule in found) < 0.15 * len(found)


def test_the_items_keep_each_systems_rules_without_a_second_search(tmp_path, monkeypatch):
    def answers(**weak):
        tables = (
            one.with_row_index("id").with_columns(system=pl.lit(k)) for k, one in weak.items()
        )
        return pl.concat(tables)

    sound, in_lima = erring(YOUNG_IN_OSLO, 0.05), pl.col("city") == "Lima"
    old, new = answers(a=sound, b=sound), answers(a=erring(YOUNG_IN_OSLO), b=erring(in_lima))
    with pytest.raises(gb.GateFailed) as failed:
        gb.gate(data=new, against=old, system_column="system", find_slices=True)
    monkeypatch.delattr(Scan, "found")
    failed.value.report.save(tmp_path / "page.html")
    items = failed.value.report.per_item()
    for system, where in (("a", YOUNG_IN_OSLO), ("b", in_lima)):
        marked = items.filter(system=system)["found_slice"].is_not_null()
        assert (marked == FEATURES.select(where).to_series()).all()
    assert "members" not in failed.value.report.to_dict()["tables"]["found_slices"]


def test_a_monitor_and_a_benchmark_search_too():
    live = erring(YOUNG_IN_OSLO).with_columns(date=pl.date(2024, 1, 1 + pl.int_range(ROWS) % 28))
    against = erring(YOUNG_IN_OSLO, 0.05)
    found = gb.monitor(live, time="date", period="week", against=against, find_slices=True)
    assert rules(found) == ["age < 47 and city = Oslo"]
    x = RNG.normal(size=(600, 2))
    frame = pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "label": (x[:, 0] > 0) ^ (x[:, 1] > 1.3)})
    run = gb.benchmark({"linear": LogisticRegression()}, frame, "label", folds=3, find_slices=True)
    assert any(rule.startswith("b >= 1.") for rule in rules(run))
    assert sorted(run.per_item()["id"]) == list(range(600))


def test_too_many_columns_are_narrowed_and_none_are_pointed_out():
    wide = pl.DataFrame(RNG.integers(2, size=(300, 60)))
    assert "search-narrowed" in codes(gb.score(TRUTH[:300], TRUTH[300:600], find_slices=wide))
    assert "nothing-to-search" in codes(gb.score(TRUTH, 1 - TRUTH, find_slices=True))


def test_only_shown_columns_reach_a_result_or_a_record(tmp_path):
    table = erring(YOUNG_IN_OSLO).with_columns(secret=pl.format("hidden {}", "note"))
    report = gb.score(data=table, show="city", record="a", store=tmp_path)
    assert report.per_item().columns == ["id", "system", "truth", "prediction", "loss", "city"]
    assert "hidden" not in str(report.to_dict())
    stored = {
        name for file in tmp_path.rglob("*.parquet") for name in pl.read_parquet(file).columns
    }
    assert stored.isdisjoint(["city", "secret"])
    with pytest.raises(gb.InputError, match='Did you mean "city"'):
        gb.score(data=table, show="cty")

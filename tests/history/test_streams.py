"""Streams are recorded and gated part by part, to the same effect as rows in memory."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import goldbench as gb
from goldbench.history import regressions
from goldbench.io import parts


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 1500)
    monkeypatch.setattr(parts, "PART_CELLS", 600)


def judged(**keywords):
    try:
        return gb.gate(**keywords).to_dict()
    except gb.GateFailed as failure:
        return failure.report.to_dict()


def essence(result):
    gate = result["about"]["gate"]
    checks = [(one["name"], one["outcome"], round(one["value"], 9)) for one in gate["checks"]]
    return gate["passed"], gate["level"], checks, result["tables"].get("regressions")


@pytest.mark.parametrize("streamed_record", [True, False])
@pytest.mark.parametrize("wrong", [range(300, 310), [*range(30), *range(290, 399, 9)]])
def test_streams_and_files_gate_each_other(write, streamed_record, wrong):
    write("old.csv", wrong=range(300, 312)).write_parquet("old.parquet")
    write("new.csv", wrong=wrong)
    gb.score(data="old.parquet", metrics="accuracy", record="main", stream=streamed_record)
    given = {"data": "new.csv", "against": "main", "by": "region", "require": "recall>=0.9"}
    streamed, whole = judged(**given, stream=True), judged(**given)
    assert essence(streamed) == essence(whole)
    assert streamed["about"]["gate"]["passed"] == (len(wrong) == 10)
    assert "streamed" in {one["code"] for one in streamed["findings"]}


def test_the_command_records_gates_and_lists_a_stream(write, cli):
    write("old.csv")
    write("new.csv", wrong=range(0, 400, 7))
    for name in ("old.csv", "new.csv"):
        assert cli("score", name, "--stream", "--record", "main").status == 0
    assert len(list(Path(".goldbench/data").iterdir())) > 8
    assert cli("gate", "new.csv", "--stream", "--against", "main@1").status == 1
    assert cli("gate", "new.csv", "--stream", "--against", "old.csv").status == 1
    assert cli("gate", "old.csv", "--stream", "--against", "main").status == 0
    assert cli("gate", "new.csv", "--stream", "--require", "accuracy>=0.9").status == 1
    assert cli("history", "show", "main@1", "--json").json["rows"] == 400
    assert [one["value"] for one in gb.records().tables["records"]] == [0.855, 1]
    assert not gb.trend("main").findings
    assert cli("history", "delete", "main", "--all").status == 0
    assert not list(Path(".goldbench/data").iterdir())


def test_a_trend_runs_through_streamed_and_whole_records(write):
    write("old.csv")
    for stream in (False, True):
        gb.score(data="old.csv", record="main", stream=stream)
    assert not gb.trend("main").findings


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows.head(399), "it ends after 399 rows"),
        (lambda rows: pl.concat([rows, rows.head(1)]), "more rows than the reference's 400"),
        (
            lambda rows: rows[[*range(300), 302, 301, 300, *range(303, 400)]],
            "id differs in row 301",
        ),
        (lambda rows: rows.with_columns(rows["truth"].scatter(350, 1)), "truth differs in row 351"),
        (lambda rows: rows.drop("id"), "only main@1 has a column for id"),
    ],
)
def test_another_gold_is_refused_with_the_way_out(write, change, cause):
    change(write("old.csv")).write_csv("new.csv")
    gb.score(data="old.csv", record="main", stream=True)
    with pytest.raises(gb.InputError, match=f"(?s){cause}.*leave out stream="):
        gb.gate(data="new.csv", against="main", stream=True)


def test_a_stream_that_fails_late_leaves_no_record(write):
    write("old.csv", prediction=[0] * 399 + [None])
    with pytest.raises(gb.InputError, match="line 401"):
        gb.score(data="old.csv", record="main", stream=True)
    assert not gb.records().tables["records"] and not list(Path(".goldbench/data").iterdir())


def test_gaps_are_placed_and_may_not_grow(write):
    write("old.csv")
    write("new.csv", prediction=[0, 1] * 50 + [None] * 250 + [0, 1] * 25)
    with pytest.raises(gb.InputError, match=r"new\.csv, line 102"):
        gb.gate(data="new.csv", against="old.csv", stream=True)
    gb.score(data="old.csv", record="main", stream=True, missing="drop")
    with pytest.raises(gb.InputError, match="250 rows would be left out"):
        gb.gate(data="new.csv", against="main", stream=True)


def test_the_past_keeps_its_threshold_and_its_groups(write):
    score = np.arange(400) % 2 * 0.3 + np.random.default_rng(0).random(400) * 0.7
    write("rows.csv", score=score, site=np.arange(400) // 40).drop("prediction").write_csv("a.csv")
    gb.score(data="a.csv", group="site", threshold=0.3, metrics="recall", record="m", stream=True)
    streamed, whole = (judged(data="a.csv", against="m", threshold=0.6, stream=s) for s in (1, 0))
    assert essence(streamed) == essence(whole) and not essence(whole)[0]
    assert "only 10 groups" in streamed["comparisons"][0]["note"]


def test_the_errors_that_grew_most_are_listed_from_all_parts(monkeypatch):
    monkeypatch.setattr(regressions, "MOST_LISTED", 20)
    truth, old, new = np.random.default_rng(0).normal(size=(3, 700))
    for name, answers in (("old", old), ("new", new)):
        pl.DataFrame({"truth": truth, "prediction": answers}).write_parquet(f"{name}.parquet")
    result = judged(data="new.parquet", against="old.parquet", stream=True)
    growth = np.abs(new - truth) - np.abs(old - truth)
    listed = [one["row"] - 1 for one in result["tables"]["regressions"]["rows"]]
    assert listed == np.argsort(-growth)[:20].tolist()
    assert result["about"]["gate"]["items"]["new"]["worse"] == (growth > 0).sum()

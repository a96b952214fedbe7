"""Grades in tables: pairing, directions, samples, and the gate."""

import json
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import t

import goldbench as gb

ROWS = np.arange(200)
OLD, NEW = ROWS % 2 == 0, (ROWS % 4 != 1) & (ROWS % 20 != 0)
COST = 1 + ROWS % 7 / 10


def write(name, resolved, cost=COST, order=ROWS):
    frame = pl.DataFrame({"task_id": [f"t{i}" for i in ROWS], "resolved": resolved, "cost": cost})
    frame[order].write_ndjson(name)
    return name


def test_the_reference_values(reference):
    expected = json.loads((reference / "graded/expected.json").read_text())
    report = gb.compare(
        data=reference / "graded/swebench.csv", outcome="resolved", minimize="cost", test="mcnemar"
    )
    for system, own in expected["swebench"].items():
        assert {name: report[name, system].value for name in own} == pytest.approx(own)
    pair = expected["swebench sonnet-4-5 against gpt-5"]
    (one,) = (
        c
        for c in report.comparisons
        if {c.system, c.against, c.metric} == {"sonnet-4-5", "gpt-5", "resolved"}
    )
    assert one.p_value == pytest.approx(pair["mcnemar_p"])
    flips = report.to_dict()["tables"]["flip_counts"]["rows"]
    assert [row["items"] for row in flips] == [pair["only sonnet-4-5"], pair["only gpt-5"]]
    shares = {f"{name}.is_correct": own for name, own in expected["gsm8k is_correct"].items()}
    wide = gb.compare(data=reference / "graded/gsm8k_solutions.jsonl.gz", outcome=list(shares))
    assert {name: wide["is_correct", name].value for name in shares} == pytest.approx(shares)


def test_files_are_paired_by_id_and_their_flips_are_listed(cli):
    files = write("old.jsonl", OLD), write("new.jsonl", NEW, 2 * COST, ROWS[::-1])
    flags = "--outcome", "resolved", "--outcome", "cost", "--minimize", "cost"
    found = cli("compare", *files, *flags, "--json").json
    assert [(c["metric"], c["verdict"]) for c in found["comparisons"]] == [
        ("resolved", "better"),
        ("cost", "worse"),
    ]
    assert not found["findings"]
    lost = {row["id"] for row in found["tables"]["flips"]["rows"] if row["better"] == "old"}
    assert lost == {f"t{i}" for i in ROWS[OLD & ~NEW]}
    said = " ".join(cli("compare", *files, *flags).out.split())
    assert "old has the lower cost: 1.3 against 2.59." in said
    assert "Higher is better for resolved; lower is better for cost." in said


def test_a_cost_with_no_direction_has_no_winner():
    files = [write("old.jsonl", OLD), write("new.jsonl", NEW, 2 * COST)]
    report = gb.compare(data=files, outcome="cost")
    assert report.comparisons[0].winner is None and 'minimize="cost"' in str(report)
    assert gb.compare(data=files, maximize="cost").comparisons[0].winner == "new"
    with pytest.raises(gb.InputError, match="minimize"):
        gb.gate(data=files[1], against=files[0], outcome="cost")


def test_a_tie_says_what_the_items_can_tell_apart():
    report = gb.compare(outcome={"a": OLD, "b": ROWS % 4 < 2})
    # Half of the items differ, so the standard error is the root of 0.5 / 200.
    said = re.search(
        r"These 200 items cannot tell apart systems closer than (\S+) points", str(report)
    )
    assert float(said[1]) == pytest.approx(100 * 1.96 * (0.5 / 200) ** 0.5, abs=0.5)


@pytest.mark.parametrize("words", [("pass", "fail"), ("C", "I"), ("Yes", "no"), ("TRUE", "False")])
def test_words_for_pass_and_fail(words):
    assert gb.score(data={"grade": np.where(NEW, *words)}, outcome="grade")["grade"].value == 0.7


def test_other_words_and_gaps_are_not_guessed():
    table = {"grade": ["good", "bad", "n/a", "good", "good"]}
    with pytest.raises(gb.InputError, match='"n/a", which is no grade'):
        gb.score(data=table, outcome="grade")
    with pytest.raises(gb.InputError, match="positive"):
        gb.score(data=table, outcome="grade", missing="drop")
    for missing, share in (("drop", 3 / 4), ("wrong", 3 / 5)):
        report = gb.score(data=table, outcome="grade", positive="good", missing=missing)
        assert report["grade"].value == pytest.approx(share)


def test_an_item_that_one_system_lacks():
    files = [write("old.jsonl", OLD), write("new.jsonl", NEW, order=ROWS[100:])]
    with pytest.raises(gb.InputError, match=r"lacks.*100 such rows"):
        gb.compare(data=files, outcome="resolved")
    for missing, share in (("drop", 0.7), ("wrong", 0.35)):
        report = gb.compare(data=files, outcome="resolved", missing=missing)
        assert report["resolved", "new"].value == pytest.approx(share)


def test_pass_at_k_is_the_share_of_all_choices():
    rng = np.random.default_rng(0)
    items = [rng.random(rng.integers(3, 7)) < rng.random() for _ in range(30)]
    rows = [(i, k, passed) for i, own in enumerate(items) for k, passed in enumerate(own)]
    table = pl.DataFrame(rows, ["id", "attempt", "passed"], orient="row").sample(
        len(rows), seed=0, shuffle=True
    )
    keywords = {"data": table, "outcome": "passed", "sample": "attempt"}
    report = gb.score(**keywords, metrics=["passed", "pass@3", "pass_all@3"])
    assert report.to_dict()["rows"] == 30
    assert report["passed"].value == pytest.approx(np.mean([own.mean() for own in items]))
    for name, rule in (("pass@3", any), ("pass_all@3", all)):
        counted = [np.mean([rule(some) for some in combinations(own, 3)]) for own in items]
        assert report[name].value == pytest.approx(np.mean(counted))
    with pytest.raises(gb.InputError, match="needs 4 samples of every item"):
        gb.score(**keywords, metrics="pass@4")


@pytest.mark.parametrize(("missing", "share"), [("drop", 2 / 3), ("wrong", 3 / 8)])
def test_a_sample_with_a_gap(missing, share):
    table = {
        "id": [1, 1, 2, 2, 3, 3, 4, 4],
        "n": [1, 2] * 4,
        "ok": [None, 1, 1, 0, None, None, 1, 0],
    }
    keywords = {"data": table, "outcome": "ok", "sample": "n"}
    with pytest.raises(gb.InputError, match="missing"):
        gb.score(**keywords)
    assert gb.score(**keywords, missing=missing)["ok"].value == pytest.approx(share)


def test_runs_widen_the_interval():
    rng = np.random.default_rng(0)
    passed = rng.random(600) < np.repeat([0.4, 0.6, 0.8], 200)
    table = {"id": np.tile(ROWS, 3), "seed": np.repeat([1, 2, 3], 200), "ok": passed}
    runs, samples = (
        gb.score(data=table, outcome="ok", **{k: "seed"})["ok"] for k in ("run", "sample")
    )
    assert runs.value == pytest.approx(samples.value)
    assert runs.high - runs.low > 3 * (samples.high - samples.low)


def test_a_gate_judges_every_outcome_of_its_record(cli):
    flags = "--outcome", "resolved", "--minimize", "cost", "--record", "main"
    assert cli("score", write("old.jsonl", NEW), *flags).status == 0
    assert cli("gate", write("new.jsonl", NEW, order=ROWS[::-1]), "--against", "main").status == 0
    dearer = cli("gate", write("new.jsonl", NEW, 2 * COST), "--against", "main")
    assert dearer.status == 1 and "cost" in dearer.out.splitlines()[0]
    worse = cli("gate", write("new.jsonl", OLD), "--against", "main", "--json").json
    assert worse["about"]["gate"]["items"] == {"new": {"worse": 50, "better": 10}}
    assert len(worse["tables"]["flips"]["rows"]) == 60


def test_a_suite_has_a_mean_over_its_tasks_and_no_warning():
    rng = np.random.default_rng(0)
    task = np.arange(30).repeat(np.arange(20, 80, 2))
    passed = rng.random(len(task)) < rng.uniform(0.1, 0.9, 30)[task]
    report = gb.score(data={"task": task, "ok": passed}, outcome="ok", by="task")
    own = [passed[task == one] for one in range(30)]
    mean = report["ok_by_task"]
    error = np.sqrt(sum(one.var(ddof=1) / len(one) for one in own)) / 30
    assert mean.value == pytest.approx(np.mean([one.mean() for one in own]))
    assert mean.high - mean.low == pytest.approx(2 * 1.96 * error, rel=0.1)
    assert not report.findings


@pytest.mark.parametrize("path", ["scores[1].value", "scores.1.value", "scores[-1].value"])
def test_a_path_may_index_a_list(path):
    records = [{"scores": [{"value": 0}, {"value": int(own)}]} for own in NEW]
    pl.DataFrame(records).write_parquet("graded.parquet")
    Path("graded.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
    for source in ("graded.jsonl", "graded.parquet", records):
        assert gb.score(data=source, outcome=path)[path].value == 0.7
    with pytest.raises(gb.InputError, match="has no column"):
        gb.score(data=records, outcome="scores[2].value")


def test_a_large_file_of_transcripts_is_read_line_by_line(monkeypatch):
    monkeypatch.setattr("goldbench.tasks.graded.reading._WORTH_SLIMMING", 0)
    lines = [{"id": i, "talk": "x" * 5000, "marks": [bool(own)]} for i, own in enumerate(NEW)]
    Path("log.jsonl").write_text(text := "".join(json.dumps(one) + "\n" for one in lines))
    assert gb.score(data="log.jsonl", outcome="marks[0]")["marks[0]"].value == 0.7
    Path("log.jsonl").write_text(text[:-50])
    with pytest.raises(gb.InputError, match="line 200"):
        gb.score(data="log.jsonl", outcome="marks[0]")


def test_with_an_arm_the_log_is_still_unpaired(cli):
    pl.DataFrame({"arm": np.where(OLD, "a", "b"), "wait": COST + OLD}).write_csv("log.csv")
    for flags in (("--outcome", "wait", "--lower-is-better"), ("--minimize", "wait")):
        (one,) = cli("compare", "log.csv", "--arm", "arm", *flags, "--json").json["comparisons"]
        assert (one["system"], one["metric"], one["verdict"]) == ("b", "mean", "better")


def test_a_mean_over_small_tasks_has_the_variance_of_students_t():
    grades = np.random.default_rng(0).normal(size=(200, 5))
    data = {"task": np.arange(200).repeat(5), "grade": grades.ravel()}
    mean = gb.score(data=data, outcome="grade", by="task")["grade_by_task"]
    error = np.sqrt(t(4, scale=grades.std(axis=1, ddof=1) / np.sqrt(5)).var().sum()) / 200
    assert mean.high - mean.low == pytest.approx(2 * 1.96 * error, rel=0.1)

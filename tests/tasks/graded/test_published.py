"""Real results of language models, with the figures that their authors published."""

import json

import polars as pl
import pytest

import goldbench as gb


@pytest.fixture
def results(reference):
    return reference / "model_results"


def test_tau_bench(results):
    metrics = [f"pass_all@{k}" for k in (1, 2, 3, 4)]
    report = gb.score(
        data=results / "tau_gpt-4o-airline.json.gz", outcome="reward", metrics=metrics
    )
    assert [round(one.value, 3) for one in report.estimates] == [0.420, 0.273, 0.220, 0.200]


def test_alpaca_eval(results):
    path = results / "alpaca_eval2_FuseChat-Llama-3.1-8B_annotations.json.gz"
    assert round(gb.score(data=path, outcome="preference").estimates[0].value - 1, 6) == 0.633316


def test_mt_bench_marks_no_rating_with_minus_one(results):
    given = {"data": results / "mt_bench_gpt-4_single.jsonl.gz", "outcome": "score"}
    with pytest.raises(gb.InputError, match='na="-1"'):
        gb.score(**given)
    assert gb.score(**given, na=-1, missing="drop").estimates[0].value == pytest.approx(7.4)


def test_helm(results):
    report = gb.score(
        data=results / "helm_per_instance_stats.json",
        outcome="stats[name.name=exact_match].mean",
        by="stats[0].name.split",
    )
    splits = {next(iter(one.slice.values())): one.value for one in report.estimates if one.slice}
    assert splits == pytest.approx({"test": 0.111, "valid": 0}, abs=5e-4)


def test_evalplus(results):
    path = results / "evalplus_llama_7b_eval_results.json"
    report = gb.score(data=path)
    assert round(report["base"].value, 5) == 0.11585
    # Its authors published 16 of 164, and their file marks 17 as a success.
    passed = [
        one["plus"][0][0] == "success" for one in json.loads(path.read_text())["eval"].values()
    ]
    assert report["plus"].value == pytest.approx(sum(passed) / 164)
    plain = gb.score(data=path, records="eval", outcome="base[0][0]")
    assert plain.estimates[0].value == report["base"].value


def test_evalplus_with_a_record_for_each_sample(tmp_path):
    statuses = [("pass", "pass"), ("pass", "fail"), ("fail", "pass"), ("timeout", "fail")]
    samples = [{"base_status": base, "plus_status": plus} for base, plus in statuses]
    log = {"date": "2026-01-05 10:00", "hash": "0f", "eval": {f"T/{n}": samples for n in range(9)}}
    (path := tmp_path / "eval_results.json").write_text(json.dumps(log))
    report = gb.score(data=path)
    assert (report["base"].value, report["plus"].value) == (0.5, 0.25)


def test_swe_bench(results):
    report = gb.score(data=results / "swebench_25.csv.gz", outcome="resolved", intervals=False)
    published = pl.read_csv(results / "swebench_25_published.csv").select("system", "resolved")
    # The source's own rows disagree with it for two of its 25 systems.
    apart = [abs(100 * report["resolved", name].value - share) for name, share in published.rows()]
    assert sum(gap < 0.05 for gap in apart) == 23

"""Which logs are tasks, reruns or systems, and how tasks are put together."""

import pytest

import goldbench as gb
from tests.tasks.graded import harnesses as write
from tests.tasks.graded.test_logs import HALF, MOST, finding, values


def quiz(path, right, topic="", day=3, **arguments):
    scores = [{"match": at < right} for at in range(40)]
    return write.inspect_scores(path, scores, arguments=arguments, topic=topic, day=day)


def regions(folder, prompt, **right):
    for day, (region, own) in enumerate(right.items(), 2):
        quiz(f"{folder}/{region}.json", own, region, day, region=region, prompt=prompt)


def test_other_arguments_and_other_questions_make_a_suite(cli):
    regions("old", "long", north=36, south=30, west=24)
    regions("new", "short", north=4, south=30, west=24)
    quiz("old/first_try.json", 0, "north", 1, region="north", prompt="long")
    report = gb.compare(data=["old", "new"])
    assert values(report)["old", "match"] == 0.75
    assert values(report, task="quiz (region=north)")["new", "match"] == 0.1
    assert finding(report, "older-runs-ignored").severity == "info"
    assert cli("score", "old", "--record", "main").status == 0
    assert cli("gate", "old", "--against", "main").status == 0
    assert cli("gate", "new", "--against", "main").status == 1


def test_an_argument_that_tells_no_tasks_apart_is_not_in_their_names():
    regions("old", "long", north=36, south=30, west=24)
    regions("new", "long", north=30, south=30)
    quiz("new/west.json", 30, "west", region="west", prompt="short")
    assert values(gb.compare(data=["old", "new"]))["new", "match"] == 0.75


def test_other_arguments_on_the_same_questions_are_reruns_or_rivals():
    quiz("logs/a.json", 10, day=1, prompt="long")
    quiz("logs/b.json", 30, day=2, prompt="short")
    report = gb.score(data="logs")
    assert values(report) == {("logs", "match"): 0.75}
    assert "other arguments" in finding(report, "older-runs-ignored").message
    assert values(gb.compare(data=["logs/a.json", "logs/b.json"]))["a", "match"] == 0.25
    assert values(gb.compare(data="logs")) == {
        ("mock/a (prompt=long)", "match"): 0.25,
        ("mock/a (prompt=short)", "match"): 0.75,
    }


def test_a_folder_of_variants_by_regions():
    regions("logs/1", "long", north=36, south=24)
    regions("logs/2", "short", north=4, south=16)
    found = values(gb.compare(data="logs"))
    assert [found[f"mock/a (prompt={one})", "match"] for one in ("long", "short")] == [0.75, 0.25]


def test_the_main_metric_mixes_no_scales():
    for name, own, lead in (("a", MOST, 0), ("b", HALF, 3)):
        chrf = [40 + at % 9 + lead for at in range(40)]
        write.lm_eval(name, "choose", {"acc": own})
        write.lm_eval(name, "rewrite", {"chrf": chrf, "exact": own})
        write.lm_eval(name, "translate", {"chrf": chrf})
    report = gb.compare(data=["a", "b"])
    assert (report["main_metric", "a"].value, report["main_metric", "b"].value) == (0.75, 0.5)
    assert report.comparisons[0].winner == "a"
    assert report["chrf", "b"].value == pytest.approx(report["chrf", "a"].value + 3)
    assert finding(report, "main-metric").evidence == {
        "metrics": {"choose": "acc", "rewrite": "exact"},
        "left_out": ["translate"],
    }


@pytest.mark.parametrize(("said", "told"), [(0.7, []), (0.625, [0.625])])
def test_a_group_s_own_summary_is_given_where_it_differs(said, told):
    means = {"big": 0.75, "small": 0.5, "inner": 0.5, "exam": said}
    summary = {
        "results": {name: {"acc,none": value} for name, value in means.items()},
        "group_subtasks": {"exam": ["big", "inner"], "inner": ["small"], "big": []},
    }
    alone = write.lm_eval("out", "big", {"acc": MOST * 4}, **summary)
    write.lm_eval("out", "small", {"acc": HALF})
    report = gb.score(data="out")
    assert (report["acc"].value, report["acc_by_task"].value) == pytest.approx((0.7, 0.625))
    found = [one for one in report.findings if one.code == "group-differs"]
    assert [value["harness"] for one in found for value in one.evidence["values"]] == told
    assert all("acc_by_task" in one.remedy for one in found)
    assert "group-differs" not in [one.code for one in gb.score(data=alone).findings]


@pytest.mark.parametrize(
    ("folders", "model_args", "names"),
    [
        ("mm", ["revision=s1,token=x", "revision=s2,token=y"], ["revision=s1", "revision=s2"]),
        ("mm", [{"peft": "one"}, {"peft": "two"}], ["peft=one", "peft=two"]),
        (["early/m", "late/m"], ["pretrained=m", "pretrained=m"], ["early", "late"]),
    ],
)
def test_checkpoints_of_one_model_are_systems(folders, model_args, names):
    for year, folder, given, own in zip((30, 31), folders, model_args, (HALF, MOST), strict=True):
        date, config = f"20{year}-01-01T00-00-00.0", {"model_args": given}
        write.lm_eval(f"out/{folder}", "t", {"acc": own}, date, model_name="m", config=config)
    found = values(gb.compare(data="out"))
    assert found == {(f"m ({names[0]})", "acc"): 0.5, (f"m ({names[1]})", "acc"): 0.75}
    assert finding(gb.score(data="out"), "older-runs-ignored").severity == "warning"


def test_a_log_without_rows_is_refused():
    path = write.lines("eval_results.json", [{"date": "today", "hash": "0", "eval": {}}])
    with pytest.raises(gb.InputError, match="holds no graded items"):
        gb.score(data=path)

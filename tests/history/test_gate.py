"""The gate on one test set."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from scipy import stats

import goldbench as gb
from tests.laws.test_laws import ALL, each_world

OLD = range(100, 140)


@pytest.fixture
def gate(cli, write):
    write("old.csv", wrong=OLD)
    assert cli("score", "old.csv", "-m", "accuracy", "--record", "main").status == 0

    def gate(wrong, *flags, **columns):
        write("new.csv", wrong=wrong, **columns).reverse().write_csv("new.csv")
        return cli("gate", "new.csv", "--against", "main", *flags)

    return gate


def passes(*arguments, **keywords):
    try:
        gb.gate(*arguments, **keywords)
    except gb.GateFailed:
        return False
    return True


def checks(report):
    return report.to_dict()["about"]["gate"]["checks"]


def test_only_a_significant_loss_beyond_the_margin_fails(gate):
    assert gate(OLD).status == gate([]).status == gate(range(90, 132)).status == 0
    assert gate(range(100, 170)).status == 1
    assert gate(range(100, 170), "--margin", 0.07).status == 0
    assert gate(range(100, 170), "--margin", 0.02).status == 1


def test_strict_passes_only_on_evidence(gate):
    unrelated = range(200, 240)
    assert gate(unrelated, "--margin", 0.02).status == 0
    assert gate(unrelated, "--margin", 0.02, "--strict").status == 1
    assert gate(unrelated, "--margin", 0.08, "--strict").status == 0
    assert gate([], "--strict").status == 0


def test_a_loss_in_one_slice_fails_though_the_whole_is_better(gate):
    assert gate(range(20)).status == 0
    outcome = gate(range(20), "--by", "region", "--json")
    assert outcome.status == 1
    about = outcome.json["about"]["gate"]
    assert [c["slice"] for c in about["checks"] if c["outcome"] == "failed"] == [
        {"region": "north"}
    ]
    assert about["level"] == pytest.approx(1 - 0.05 / 3)


def test_the_interval_is_the_paired_one_at_the_adjusted_level():
    rng = np.random.default_rng(0)
    truth = np.zeros(1000)
    old = rng.uniform(1, 3, 1000)
    new = old + rng.normal(0, 0.2, 1000)
    report = gb.gate(truth, new, against=old, metrics="mae", by=np.arange(1000) % 4, margin=1)
    wanted = stats.ttest_rel(new, old).confidence_interval(0.99)
    whole = checks(report)[0]
    assert (whole["low"], whole["high"]) == pytest.approx(wanted, abs=0.06 * np.ptp(wanted))


def test_a_metric_that_is_better_low_fails_when_it_rises():
    truth = np.arange(100.0)
    noise = np.random.default_rng(0).normal(size=100)
    assert passes(truth, truth + noise, against=truth + 2 * noise, metrics="rmse")
    assert not passes(truth, truth + 2 * noise, against=truth + noise, metrics="rmse")
    assert not passes(truth, truth + 0.5, against=truth + 0.25, metrics="mae")
    assert passes(truth, truth + 0.5, against=truth + 0.25, metrics="mae", margin=0.25)


def test_an_equal_system_seldom_fails_however_many_slices():
    rng, truth, trials = np.random.default_rng(0), np.arange(200) % 2, 100
    failures = 0
    for _ in range(trials):
        old, new = np.where(rng.random((2, 200)) < 0.8, truth, 1 - truth)
        failures += not passes(truth, new, against=old, metrics="accuracy", by=np.arange(200) // 50)
    assert failures <= 0.05 * trials


def test_floors(gate, cli):
    assert gate(OLD, "--require", "Recall >= 0.9", "--require", "error_rate<=0.1").status == 0
    assert gate(OLD, "--require", "recall>0.9").status == 1
    assert gate(OLD, "--require", "recall>=0.89", "--strict", "--margin", 0.1).status == 1
    assert gate(OLD, "--require", "recall>=0.8", "--strict", "--margin", 0.1).status == 0
    assert cli("gate", "old.csv", "--require", "f_beta@2>=0.95").status == 1
    assert not passes([0, 1] * 5, [0] * 10, require="precision>=0")
    assert not passes(list("abcabc"), list("abcaba"), require="recall>=0.6")


def test_a_system_that_loses_the_metric_fails(gate):
    outcome = gate([], "-m", "precision", prediction=[0] * 400)
    assert outcome.status == 1
    assert "undefined" in outcome.out


def test_it_lists_what_went_from_right_to_wrong(gate):
    result = gate([3, 5, 100], "--json").json
    rows = result["tables"]["regressions"]["rows"]
    assert sorted(row["id"] for row in rows) == ["r3", "r5"]
    assert {(r["truth"], r["past_prediction"], r["prediction"]) for r in rows} == {("1", "1", "0")}
    assert result["about"]["gate"]["items"] == {"new": {"worse": 2, "better": 39}}


@pytest.mark.parametrize(
    ("flags", "columns", "words"),
    [
        (
            [],
            {"truth": np.r_[1, np.arange(1, 400) % 2]},
            'truth differs in 1 row, first at id "r0"',
        ),
        ([], {"id": np.arange(400)}, "only new.csv has 400 ids"),
        (
            ["--weight", "weight"],
            {"weight": np.arange(400)},
            "only new.csv has a column for weight",
        ),
        (["--require", "recall"], {}, "cannot be read"),
        (["--require", "recall<=0.9"], {}, "for being better"),
        (["--no-intervals"], {}, "Unknown option: --no-intervals"),
        (["--system", "nwe"], {}, "no system"),
        (["--jobs", "2"], {}, "benchmark file"),
    ],
)
def test_refusals(gate, flags, columns, words):
    outcome = gate(OLD, *flags, **columns)
    assert outcome.status == 2
    assert words in " ".join(outcome.err.split())


def test_it_cannot_pass_with_nothing_to_judge():
    truth = [0, 1] * 10
    for keywords in (
        {},
        {"against": "absent"},
        {"require": []},
        {"against": truth, "mragin": 1},
        {"against": truth, "record": "x"},
    ):
        with pytest.raises(gb.InputError):
            gb.gate(truth, truth, **keywords)
    with pytest.raises(gb.InputError, match="too few"):
        gb.gate([0, 1, 1], [1, 0, 0], against=[0, 1, 1])
    with pytest.raises(AssertionError, match="Gate failed"):
        gb.gate(truth, truth[::-1], against=truth)


def test_a_record_lends_its_settings_but_keeps_its_threshold():
    truth = np.array(["bad", "good"] * 50)
    scores = np.where(truth == "bad", 0.4, 0.1)
    gb.score(truth, score=scores, positive="bad", threshold=0.3, metrics="recall", record="main")
    assert gb.gate(truth, score=scores, against="main")["recall", "main@1"].value == 1
    with pytest.raises(gb.GateFailed) as failure:
        gb.gate(truth, score=scores, against="main", threshold=0.5)
    assert failure.value.report.comparisons[0].difference == -1


def test_a_record_lends_its_groups():
    truth, groups = np.arange(200) % 2, np.arange(200) // 20
    new = np.where(groups == 0, 1 - truth, truth)
    gb.score(truth, truth, metrics="accuracy", record="rows")
    gb.score(truth, truth, metrics="accuracy", group=groups, record="groups")
    assert not passes(truth, new, against="rows")
    assert passes(truth, new, against="groups")


def test_a_record_does_not_let_a_system_skip_rows():
    truth = [0, 1] * 20
    gb.score(truth, [None, *truth[1:]], missing="drop", record="main")
    assert passes(truth, [None, *truth[1:]], against="main")
    with pytest.raises(gb.InputError, match="30 rows would be left out"):
        gb.gate(truth, [None] * 30 + truth[30:], against="main")


def test_a_record_never_runs_code():
    Path("own.py").write_text(
        "import goldbench as gb\n"
        "hits = gb.metric(lambda truth, prediction: (truth == prediction).mean(), "
        "name='hits', best='high')\n"
    )
    truth = [0, 1] * 20
    gb.score(truth, truth, metrics="own.py:hits", record="main")
    with pytest.raises(gb.InputError, match="metric of your own"):
        gb.gate(truth, truth, against="main")
    assert not passes(truth, truth[::-1], against="main", metrics="own.py:hits")
    assert passes(truth, truth, against="main", metrics="own.py:hits", require="hits>=1")


def test_against_a_file_a_report_or_one_of_several(cli, write):
    Path("old").mkdir()
    write("old/model.csv")
    frame = write("model.csv", wrong=range(50))
    assert cli("gate", "model.csv", "--against", "old/model.csv").status == 1
    assert cli("gate", "old/model.csv", "--against", "model.csv").status == 0
    assert not passes(gb.score(data=frame), against=gb.score(data="old/model.csv"))
    write("best.csv")
    write("weak.csv", wrong=range(99))
    cli("compare", "weak.csv", "best.csv", "--record", "both")
    assert "--system" in cli("gate", "model.csv", "--against", "both").err
    assert cli("gate", "model.csv", "--against", "both", "--system", "best").status == 1
    assert cli("gate", "model.csv", "--against", "both", "--system", "weak").status == 0
    cli("score", "model.csv", "--record", "best.csv")
    assert "both a file and a record" in cli("gate", "model.csv", "--against", "best.csv").err


def test_markdown_and_junit(gate):
    regions = np.where(np.arange(400) < 40, "a<b>&\x01|", "south")
    outcome = gate(range(20), "--by", "region", "-o", "g.md", "-o", "g.xml", region=regions)
    assert outcome.status == 1
    (suite,) = ElementTree.parse("g.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    (failed,) = suite.findall("testcase[failure]")
    assert failed.get("name") == r"accuracy change, region = a<b>&\x01|"
    markdown = Path("g.md").read_text("utf-8")
    assert markdown.startswith("## Gate failed")
    assert "- **id r19**" in markdown and "15 more" in markdown
    assert "<b>" not in markdown.replace(r"\<", "")


@each_world
def test_every_task_passes_against_itself_and_refuses_other_gold(world):
    given = {"task": world.task, **world.make(ALL)}
    recorded = gb.score(**given, intervals=False, record="main")
    report = gb.gate(**given, against="main")
    assert checks(report)[0]["value"] == 0
    assert report.estimates[0].value == pytest.approx(recorded.estimates[0].value)
    assert not report.tables["regressions"]
    with pytest.raises(gb.InputError, match="gold standard"):
        gb.gate(**{"task": world.task, **world.make(ALL[1:])}, against="main")


def _boxes(shift):
    return [{"boxes": [[shift, 0, shift + 9, 9]], "labels": ["cat"], "scores": [0.9]}] * 30


@pytest.mark.parametrize(
    ("task", "truth", "right", "wrong"),
    [
        ("text", ["Paris"] * 30, ["Paris"] * 30, ["Rome"] * 30),
        ("multilabel", [["a", "b"]] * 30, [["b", "a"]] * 30, [["a"]] * 30),
        ("spans", [["B-X", "O"]] * 30, [["B-X", "O"]] * 30, [["O", "B-X"]] * 30),
        ("detection", _boxes(0), _boxes(0), _boxes(50)),
        (
            "retrieval",
            {f"q{n}": {"a": 1, "b": 0} for n in range(30)},
            {f"q{n}": {"a": 2.0, "b": 1.0} for n in range(30)},
            {f"q{n}": {"b": 1.0} for n in range(30)},
        ),
    ],
)
def test_structured_tasks_fail_when_worse(task, truth, right, wrong):
    settings = {"task": task, "box_format": "xyxy" if task == "detection" else None}
    gb.score(truth, right, **settings, record="right")
    gb.score(truth, wrong, **settings, record="wrong")
    assert passes(truth, right, against="wrong")
    with pytest.raises(gb.GateFailed) as failure:
        gb.gate(truth, wrong, against="right")
    assert len(failure.value.report.tables["regressions"]) == 30


def test_tagged_sentences_are_paired_by_id():
    tags = [tag for n in range(30) for tag in (["B-X", "O"] if n % 3 else ["O", "B-Y"])]
    frame = pl.DataFrame({"sentence": np.arange(60) // 2, "truth": tags, "prediction": tags})
    gb.score(data=frame, task="spans", record="main")
    turned = frame.sort("sentence", descending=True, maintain_order=True)
    assert gb.gate(data=turned, against="main")["f1", "main@1"].value == 1


def test_an_image_that_only_the_past_named_is_no_change_of_gold():
    boxes = pl.DataFrame({"image": range(31), "x1": 0, "y1": 0, "x2": 9, "y2": 9, "label": "cat"})
    gold = boxes.head(30)
    gb.score(data=boxes, gold=gold, task="detection", metrics="precision", record="main")
    report = gb.gate(data=gold, gold=gold, against="main")
    assert report.comparisons[0].difference == pytest.approx(1 / 31)


def test_scores_for_another_class_are_not_read_backwards():
    truth = ["bad", "good"] * 20
    gb.score(truth, score=[0.9, 0.1] * 20, positive="bad", record="main")
    with pytest.raises(gb.InputError, match="same class"):
        gb.gate(truth, score=[0.5, 0.6] * 20, positive="good", against="main")


def test_labels_are_gated_against_scores_at_their_own_threshold():
    truth = [1, 0] * 20
    gb.score(truth, score=[0.3, 0.1] * 20, threshold=0.2, metrics="accuracy", record="main")
    assert [one.value for one in gb.gate(truth, truth, against="main").estimates] == [1, 1]


def test_queries_with_nothing_to_find_do_not_hide_losses():
    gold = {f"q{q}": {"a": int(q > 4), "b": int(q > 4)} for q in range(20)}
    old, new = (
        {
            query: {"a": score, **{f"x{n}": n for n in range(q % 3 + 2)}}
            for q, query in enumerate(gold)
        }
        for score in (9, -1)
    )
    past = gb.score(data=old, gold=gold, metrics="AP")
    with pytest.raises(gb.GateFailed) as failure:
        gb.gate(data=new, gold=gold, against=past)
    assert len(failure.value.report.tables["regressions"]) == 15

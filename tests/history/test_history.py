"""Listing, showing, deleting and following records."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

import goldbench as gb


@pytest.fixture
def three(cli, write):
    for name, wrong in (("main", 40), ("pr-1", 60), ("main", 20)):
        write("model.csv", wrong=range(wrong))
        assert cli("score", "model.csv", "-m", "accuracy", "-m", "f1", "--record", name).status == 0


def listed(cli, *flags):
    return [
        row["record"] for row in cli("history", *flags, "--json").json["tables"]["records"]["rows"]
    ]


def test_listing_and_filters(cli, three):
    assert listed(cli) == listed(cli, "list") == ["main@3", "pr-1@2", "main@1"]
    assert listed(cli, "main") == ["main@3", "main@1"]
    assert listed(cli, "pr-*") == ["pr-1@2"]
    assert listed(cli, "pr-?") == listed(cli, "--task", "regression") == []
    assert listed(cli, "--limit", 1) == ["main@3"]
    second = gb.records("@2").to_dict()["about"]["records"][0]
    assert listed(cli, "--since", second["time"]) == ["main@3", "pr-1@2"]
    assert listed(cli, "--until", second["time"]) == ["pr-1@2", "main@1"]
    assert len(listed(cli, "--until", datetime.now(UTC).date(), "--gold", second["gold"][:8])) == 3
    lines = cli("history").out.splitlines()
    assert "accuracy 0.950 [" in lines[3]
    assert max(map(len, lines)) <= 80


def test_show_gives_the_recorded_result(cli, write):
    write("model.csv", wrong=range(20))
    made = cli("score", "model.csv", "--by", "region", "--record", "main", "--json").json
    assert cli("history", "show", "main", "--json").json == made


def test_delete_takes_only_what_nothing_else_needs(cli, three):
    assert cli("history", "delete", "main").status == 2
    assert cli("history", "delete", "--all").status == 2
    assert cli("history", "delete", "main@3").status == 0
    assert listed(cli) == ["pr-1@2", "main@1"]
    assert len(list(Path(".goldbench/data").iterdir())) == 3
    assert cli("gate", "model.csv", "--against", "main").status == 0
    assert cli("history", "delete", "*", "--all").status == 0
    assert not list(Path(".goldbench/data").iterdir())
    cli("score", "model.csv", "--record", "main")
    assert listed(cli) == ["main@4"]


def test_a_trend_marks_where_the_gold_changed(cli, three, write):
    write("other.csv", truth=np.r_[1, np.arange(1, 400) % 2])
    cli("score", "other.csv", "-m", "accuracy", "--record", "main")
    report = gb.trend("main", metric="Accuracy")
    assert [row["gold_changed"] for row in report.tables["trend"]] == [True, False, False]
    (curve,) = report.curves
    assert curve.y == pytest.approx([0.9, 0.95, 0.9975])
    assert all(low < y < high for low, y, high in zip(curve.low, curve.y, curve.high, strict=True))
    assert curve.x == sorted(curve.x)
    assert [finding.code for finding in report.findings] == ["gold-changed"]
    assert cli("history", "trend", "main").out.splitlines()[3].endswith("changed")
    assert [f.code for f in gb.trend("main", metric="f1").findings] == ["metric-not-recorded"]
    assert cli("history", "trend", "-o", "trend.md").status == 0


def test_a_test_set_that_picked_many_winners_is_training_data():
    truth = np.arange(30) % 2

    def codes(seed):
        scores = np.random.default_rng(seed).random(30)
        report = gb.score(truth, score=scores, metrics="roc_auc", intervals=False, record="try")
        return [finding.code for finding in report.findings]

    assert not any("test-set-reused" in codes(seed) for seed in [*range(19), 0, 0, 0])
    assert "test-set-reused" in codes(19)
    (finding,) = gb.records().findings
    assert (finding.evidence["systems"], finding.evidence["records"]) == (20, 23)
    assert "training data" in str(gb.records())


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["history", "--store", "elsewhere"], "no store in elsewhere"),
        (["history", "show", "mian"], 'Did you mean "main"'),
        (["history", "--since", "last week"], "Give a date"),
        (["history", "trend", "-m", "acuracy"], 'Did you mean "accuracy"'),
        (["score", "model.csv", "--record", "main@2"], "cannot name a record"),
        (["score", "model.csv", "--store", "x"], "Pass --record"),
        (["score", "model.csv", "--record", "a", "--store", "model.csv"], "cannot be a store"),
    ],
)
def test_refusals(cli, three, command, words):
    outcome = cli(*command)
    assert outcome.status == 2
    assert words in outcome.err


def test_a_trend_says_where_the_costs_changed():
    for miss in (5, 50):
        gb.score([0, 1] * 10, [0, 0] * 10, cost={"fp": 1, "fn": miss}, record="main")
    trend = gb.trend("main")
    assert "for cost= changed at" in trend.findings[0].message and "went from" not in str(trend)

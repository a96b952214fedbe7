"""Ranks, their intervals and the frontier of many systems."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import goldbench as gb
from goldbench.inference.tests.adjust import holm, romano_wolf


def board(rates, items=600, **more):
    rng = np.random.default_rng(0)
    grades = {name: rng.random(items) < rate for name, rate in rates.items()}
    return gb.compare(outcome=grades, **more), grades


def test_the_joint_adjustment_of_independent_systems_is_tukeys():
    pairs = np.array(list(combinations(range(6), 2)))
    p = np.r_[0.01, np.full(14, 0.9)]
    found = romano_wolf(p, pairs, np.eye(6), np.random.default_rng(0))
    tukey = stats.studentized_range.sf(stats.norm.isf(0.005) * np.sqrt(2), 6, np.inf)
    assert found[0] == pytest.approx(tukey, abs=3 * np.sqrt(tukey / 2000))
    assert (p <= found).all() and (found <= holm(p)).all()


def test_copies_of_a_system_cost_no_power(tmp_path):
    a, b = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [300, 90, 58, 152], axis=1)
    grades = {name: np.random.default_rng(0).permutation(own) for name, own in (("a", a), ("b", b))}
    alone = gb.compare(outcome=grades).comparisons[0].p_value
    copies = gb.compare(outcome=grades | {f"copy {at}": grades["b"] for at in range(8)})
    assert 0.05 / 45 < alone < 0.03
    assert copies.comparisons[0].p_adjusted == pytest.approx(alone, abs=0.01)
    assert copies.tables["leaderboard"][0]["worst_rank"] == 1
    copies.save(tmp_path / "report.md")
    assert "Romano" in (tmp_path / "report.md").read_text("utf-8")


def test_ranks_are_those_that_the_verdicts_leave_open():
    report, grades = board({"a": 0.3, "b": 0.8, "c": 0.8, "d": 0.55})
    rows = {row["system"]: row for row in report.tables["leaderboard"]}
    ranks = pd.DataFrame(grades).mean().rank(ascending=False, method="min")
    assert {name: row["rank"] for name, row in rows.items()} == ranks.to_dict()
    spans = {name: (row["best_rank"], row["worst_rank"]) for name, row in rows.items()}
    assert spans == {"a": (4, 4), "b": (1, 2), "c": (1, 2), "d": (3, 3)}
    assert "could be first, and the 2 others cannot" in str(report)
    assert "leaderboard" not in board({"a": 0.3, "b": 0.8})[0].tables


def test_the_frontier_and_the_cheapest_that_is_no_worse():
    rng = np.random.default_rng(0)
    draws = rng.random(500)
    systems = {"top": (0.8, 9), "close": (0.795, 2), "dear": (0.6, 5), "cheap": (0.4, 1)}
    table = pd.concat(
        pd.DataFrame({"system": name, "id": range(500), "passed": draws < rate, "cost": cost})
        for name, (rate, cost) in systems.items()
    )
    table["cost"] = table["cost"] * rng.uniform(0.99, 1.01, len(table))
    report = gb.compare(data=table, outcome="passed", minimize="cost")
    on = {row["system"] for row in report.tables["leaderboard"] if row["on_frontier"]}
    assert on == {"top", "close", "cheap"}
    assert "close has the lowest cost of those not shown to be worse" in str(report)
    line = report.plot("frontier").to_dict()
    assert line["layer"][0]["mark"]["type"] == "line"


def test_past_ten_systems_only_the_deciding_metric_has_all_pairs():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    systems = {f"s{at}": truth ^ (rng.random(200) < 0.05 + at / 30) for at in range(12)}
    report = gb.compare(truth, systems, metrics=["accuracy", "f1"], by={"half": np.arange(200) % 2})
    leader = report.tables["leaderboard"][0]["system"]
    deciding = [c for c in report.comparisons if (c.metric, c.slice) == ("accuracy", None)]
    others = [c for c in report.comparisons if (c.metric, c.slice) != ("accuracy", None)]
    assert (len(deciding), len(others)) == (66, 11 * 5)
    assert all(leader in (one.system, one.against) for one in others)

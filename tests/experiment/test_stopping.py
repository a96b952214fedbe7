"""Runs and gates that stop at a verdict or at a budget."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import multivariate_normal, norm

import goldbench as gb
from goldbench.inference.tests.group_sequential import levels_of
from tests.experiment import test_chat
from tests.experiment.test_chat import DATA, ITEMS, completion

server = test_chat.server
COUNT = 1000
TABLE = pl.DataFrame({"n": range(COUNT), "truth": ["yes"] * COUNT})


def system(accuracy, seed, asked=None):
    right = np.random.default_rng(seed).random(COUNT) < accuracy

    def answer(rows):
        numbers = rows["n"].to_numpy().astype(int)
        if asked is not None:
            asked.extend(numbers)
        return np.where(right[numbers], "yes", "no").tolist()

    return answer


def run(systems, table=TABLE, **keywords):
    given = {"task": "text", "metrics": "exact_match", "until_settled": True}
    return gb.benchmark(systems, table, "truth", **given | keywords)


def stopped(report):
    return report.to_dict()["about"]["stopped"]


def test_the_looks_together_miss_as_often_as_one_test():
    times = np.array([0.2, 0.5, 1])
    bounds = norm.ppf(0.5 + np.array(levels_of(times, 0.95)) / 2)
    correlation = np.sqrt(np.minimum.outer(times, times) / np.maximum.outer(times, times))
    inside = multivariate_normal.cdf(bounds, cov=correlation, lower_limit=-bounds)
    assert inside == pytest.approx(0.95, abs=0.002)


def test_a_clear_winner_is_found_on_few_items_with_a_wider_interval():
    asked = []
    report = run({"a": system(0.4, 1), "b": system(0.8, 2, asked)})
    assert stopped(report) == {"asked": len(set(asked)), "of": COUNT, "reason": "winner"}
    assert len(asked) <= COUNT / 5 < max(asked)
    items = report.per_item()
    plain = gb.compare(data=items.select("id", "system", passed=1 - pl.col("loss")))
    early, fixed = (one.comparisons[0] for one in (report, plain))
    assert (early.winner, early.difference) == ("b", pytest.approx(fixed.difference))
    assert early.high - early.low > 1.5 * (fixed.high - fixed.low)


def test_equivalence_stops_a_run_and_whole_groups_are_asked():
    asked, table = [], TABLE.with_columns(person=pl.col("n") // 4)
    systems = {"a": system(0.9, 1, asked), "b": system(0.91, 1)}
    report = run(systems, table, margin=0.1, group="person")
    assert stopped(report)["reason"] == "equivalent"
    assert set(np.bincount(np.array(asked) // 4)) == {0, 4}


def test_a_clear_loser_is_dropped_and_still_reported():
    weak = []
    report = run({"a": system(0.8, 1), "b": system(0.8, 2), "weak": system(0.2, 3, weak)})
    assert len(weak) <= 100
    assert stopped(report)["asked"] == COUNT
    assert "dropped" in report["exact_match", "weak"].reasons
    assert "weak" in str(report)


def test_a_gate_stops_once_it_is_settled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.write_csv("data.csv")
    for name, accuracy in (("main", 0.8), ("worse", 0.4), ("better", 0.99)):
        pl.DataFrame({"prediction": system(accuracy, 1)(TABLE)}).write_csv(f"{name}.csv")
        keys = (
            f'[data]\nsource = "data.csv"\ntask = "text"\n[systems.app]\npredictions = "{name}.csv"'
        )
        (tmp_path / f"{name}.toml").write_text(keys)
    gb.run("main.toml", record="main")
    with pytest.raises(gb.GateFailed) as failed:
        gb.gate(data="worse.toml", against="main", until_settled=True)
    passed = gb.gate(data="better.toml", against="main.toml", until_settled=True)
    assert max(stopped(one)["asked"] for one in (failed.value.report, passed)) <= COUNT / 4


def test_a_budget_covers_the_judge_and_a_resumed_run_goes_on(server, project):
    answering = server.reply
    server.reply = lambda n, body: (
        completion("A: pass") if body["model"] == "judge" else answering(n, body)
    )
    price = "price = { input = 1e5, output = 0 }"
    path = project(
        server.table(more=price) + server.table("judge", price, "{question} {prediction}"), DATA
    )
    first = stopped(gb.run(path, budget=50))
    assert (first["reason"], first["cost"]) == ("budget", len(server.bodies))
    assert 40 <= len(server.bodies) == 2 * first["asked"] <= 50
    second = stopped(gb.run(path, budget=50, resume=True))
    assert (second["reason"], len(server.bodies)) == ("all asked", 2 * ITEMS)
    with pytest.raises(gb.InputError, match='Give "small" a price'):
        gb.run(project(server.table(), DATA), budget=5)


def test_systems_that_train_cannot_stop_early():
    with pytest.raises(gb.InputError, match="do not train"):
        run({"a": lambda X, y, test: y[: len(test)], "b": system(0.5, 1)})

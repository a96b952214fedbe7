"""An item that fails costs that item, once `missing` says how to count it."""

import polars as pl
import pytest

import goldbench as gb
from goldbench.experiment.execution import limits
from tests.experiment.failing import benchmarked

QUESTIONS = pl.DataFrame({"n": range(100), "truth": [f"w{n}" for n in range(100)]})


def ask(X):
    if 41 in X["n"]:
        raise RuntimeError("400 content filter")
    return [f"w{n}" for n in X["n"]]


def run(system, missing, data=QUESTIONS):
    return benchmarked({"s": system}, data, task="text", missing=missing, metrics="exact_match")


def finding(report, code):
    (found,) = [one for one in report.findings if one.code == code]
    return found


@pytest.mark.parametrize("batch", [1, 30])
@pytest.mark.parametrize("kind", ["function", "url"])
def test_one_item_that_fails(serve, kind, batch):
    def reply(asked, _):
        numbers = [row["n"] for row in asked]
        return (400, "content filter", {}) if 41 in numbers else (200, ask({"n": numbers}), {})

    system = {kind: ask if kind == "function" else serve(reply), "batch": batch}
    report = run(system, "wrong")
    assert report["exact_match"].value == pytest.approx(0.99)
    assert "failed on 1 item" in report["exact_match"].note
    assert "content filter" in finding(report, "items-failed").message
    dropped = run(system, "drop")
    assert dropped["exact_match"].value == 1 and dropped.to_dict()["rows"] == 99
    assert "content filter" in finding(run(system, "error"), "system-failed").message


def test_a_system_that_answers_nothing_has_failed_and_is_not_asked_for_all(serve):
    seen = []
    url = serve(lambda *_: seen.append(1) or (400, "bad column", {}))
    report = run({"url": url, "batch": 1, "concurrency": 1}, "wrong")
    assert "bad column" in finding(report, "system-failed").message and len(seen) == 64
    assert finding(run({"function": ask, "batch": 1}, "drop", QUESTIONS[41]), "system-failed")


def test_a_failed_query_retrieves_nothing():
    def search(X):
        return [[f"w{n}", "other"] for n in X["n"] if ask(X)]

    data = QUESTIONS.with_columns(id=pl.format("q{}", "n"))
    gold = data.select(query="id", document="truth", relevance=1)
    systems, keys = {"s": {"function": search, "batch": 1}}, {"task": "retrieval", "gold": gold}
    report = gb.benchmark(systems, data.drop("truth"), **keys, missing="wrong", metrics="P@1")
    assert report["P@1"].value == pytest.approx(0.99)


def test_a_command_may_pass_over_a_row_and_is_asked_again(project):
    file = project(
        """missing = "drop"
        [systems.s]
        command = ["{python}", "-S", "model.py", "{test}", "{predictions}"]
        """,
        model_py="""
        import sys
        ids = [line.split(",")[0] for line in open(sys.argv[1])][1:]
        open(sys.argv[2], "w").write("id,prediction" + "".join(f"\\n{id},1" for id in ids[1:]))
        """,
    )
    report = gb.run(file)
    assert report.to_dict()["rows"] == 59 and finding(report, "items-failed").evidence["items"] == 1
    assert not list(file.parent.rglob("*.parquet"))


@pytest.mark.parametrize(
    ("target", "cause"), [("sys.argv[1]", "its predictions take"), ("1", "it printed")]
)
def test_a_command_that_writes_too_much_is_stopped(rows, target, cause):
    # The file is sparse, so it takes no room.
    size = limits.LARGEST_OUTPUT + 1
    code = f"import sys, time; open({target}, 'ab').truncate({size}); time.sleep(600)"
    command = ["{python}", "-Sc", code, "{predictions}"]
    failed = finding(benchmarked({"s": {"command": command}}, rows, "label"), "system-failed")
    assert f"{cause} more than the limit of 1,024 MB" in failed.message

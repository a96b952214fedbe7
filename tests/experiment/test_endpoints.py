"""A real server on loopback that is slow and fails at times."""

import re
import threading
import time

import pytest

import goldbench as gb
from tests.experiment.failing import benchmarked


def signs(asked):
    return 200, {"predictions": [int(row["a"] > 0) for row in asked]}, {}


def failure(report):
    (found,) = [one for one in report.findings if one.code == "system-failed"]
    return found.message


def test_a_slow_and_flaky_server_scores_as_the_function_does(serve, rows):
    lock, arrivals, busy, columns = threading.Lock(), {}, [0, 0], set()

    def reply(asked, headers):
        with lock:
            times = arrivals.setdefault(asked[0]["a"], [])
            times.append(time.monotonic())
            batch = list(arrivals).index(asked[0]["a"])
            busy[0] += 1
            busy[1] = max(busy)
            columns.update(asked[0])
        time.sleep(0.05)
        with lock:
            busy[0] -= 1
        if len(times) == 1 and batch in (0, 4):
            return (429, {}, {"Retry-After": 1}) if batch == 0 else (503, {}, {})
        return signs(asked)

    service = {"url": serve(reply), "batch": 7, "concurrency": 3}
    systems = {"local": lambda test: test["a"] > 0, "service": service}
    report = gb.benchmark(systems, rows, "label", metrics=["accuracy", "f1"])
    for metric in ("accuracy", "f1"):
        assert report[metric, "service"].value == report[metric, "local"].value
    refused, again = next(iter(arrivals.values()))
    assert again - refused >= 1
    assert len(arrivals) == 9 and 1 < busy[1] <= 3 and columns == {"a", "b"}
    costs = report.tables["operations"][1]
    assert costs["retries"] == 2 and costs["latency_p50_seconds"] >= 0.05
    assert costs["bytes_sent"] > costs["bytes_received"] > 0 < costs["bytes_per_second"]


@pytest.mark.parametrize(
    ("reply", "calls", "message"),
    [
        (lambda: (500, "out of memory", {}), 2, "(?s)500, after 2 attempts.*out of memory"),
        (lambda: (400, "bad column", {}), 1, "(?s)400.*bad column"),
        (
            lambda: (429, "", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}),
            1,
            "asked for a wait",
        ),
        (lambda: (200, {"predictions": [1]}, {}), 1, "1 prediction for 60 rows"),
        (lambda: (200, {"hello": 1}, {}), 1, "no list of predictions"),
        (lambda: (200, [[0.2, 0.3, 0.5]] * 60, {}), 1, "3 values for a row"),
    ],
)
def test_a_server_that_fails_is_reported_in_its_own_words(serve, rows, reply, calls, message):
    seen = []
    url = serve(lambda *_: seen.append(1) or reply())
    said = failure(benchmarked({"s": {"url": url, "retries": 1}}, rows, "label"))
    assert re.search(message, said)
    assert len(seen) == calls


def test_a_server_that_hangs_times_out(serve, rows):
    url = serve(lambda asked, _: time.sleep(3) or signs(asked))
    system = {"url": url, "timeout": 0.1, "retries": 0}
    assert "timeout of 0.1 s" in failure(benchmarked({"s": system}, rows, "label"))


def test_probabilities_are_matched_by_name(serve, rows):
    url = serve(lambda asked, _: (200, [{"prob_1": 1 / (1 + 2 ** -r["a"])} for r in asked], {}))
    expected = gb.score(rows["label"], score=rows["a"])["roc_auc"].value
    assert gb.benchmark({"s": url}, rows, "label")["roc_auc"].value == expected


def test_secrets_are_sent_and_never_stored(serve, project, cli, tmp_path, monkeypatch):
    good = serve(lambda asked, headers: signs(asked * (headers["X-Key"] == "key s3cr3t")))
    echo = serve(lambda asked, headers: (401, f"refused {headers['X-Key']}", {}))
    header = 'headers = { X-Key = "key ${DEMO_KEY}" }'
    file = project(
        f'[systems.good]\nurl = "{good}"\n{header}\n[systems.echo]\nurl = "{echo}"\n{header}'
    )
    assert "DEMO_KEY is not set" in cli("run", file).err
    monkeypatch.setenv("DEMO_KEY", "s3cr3t")
    outcome = cli("run", file, "-o", tmp_path / "result.json")
    assert outcome.status == 3 and "refused key ***" in outcome.out
    stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert any(b'"systems": ["baseline", "good"]' in content for content in stored)
    assert not any(b"s3cr3t" in content for content in stored)


def test_an_endpoint_is_reused_only_on_resume(serve, project):
    seen = []
    file = project(f'[systems.s]\nurl = "{serve(lambda asked, _: seen.append(1) or signs(asked))}"')
    first = gb.run(file)
    gb.run(file)
    assert len(seen) == 2
    assert gb.run(file, resume=True).to_dict()["estimates"] == first.to_dict()["estimates"]
    assert len(seen) == 2

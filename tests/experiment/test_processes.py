"""Real subprocesses: faults, resuming, workers and a Dask cluster."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

import goldbench as gb

MODEL = """
import csv, os, subprocess, sys, time
from helper import CUT
train, test = (list(csv.DictReader(open(path))) for path in sys.argv[1:3])
assert list(test[0]) == ["id", "a", "b"] and list(train[0]) == ["id", "a", "b", "label"]
assert not {row["id"] for row in train} & {row["id"] for row in test}
print(test[0]["id"], file=open("calls.txt", "a"), flush=True)
if len(open("calls.txt").readlines()) == int(os.environ.get("HANG_AT", 0)):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    print(os.getpid(), child.pid, file=open(os.environ["PIDS"], "w"), flush=True)
    print("stuck in a loop", file=sys.stderr, flush=True)
    time.sleep(600)
with open(sys.argv[3], "w") as out:
    print("id,prediction", file=out)
    for row in reversed(test):
        print(row["id"], int(float(row["a"]) > CUT), sep=",", file=out)
"""
COMMAND = """
[protocol]
folds = 3
[systems.model]
command = ["{python}", "-SB", "model.py", "{train}", "{test}", "{predictions}"]
"""


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def calls(file):
    return len(file.with_name("calls.txt").read_text().splitlines())


def scores(report):
    return [report.to_dict()[part] for part in ("estimates", "comparisons")]


def test_each_fault_is_reported_and_the_others_finish(
    cli, project, rows, tmp_path, monkeypatch, wait_until
):
    monkeypatch.setenv("HANG_AT", "1")
    monkeypatch.setenv("PIDS", str(tmp_path / "pids"))
    file = project(
        COMMAND
        + """
timeout = 3
[systems.raises]
function = "faults.py:raises"
[systems.crashes]
function = "faults.py:crashes"
[systems.exits]
command = ["{python}", "-Sc", "raise SystemExit('licence expired')", "{predictions}"]
[systems.wrong_rows]
function = "faults.py:wrong_rows"
[systems.good]
function = "faults.py:good"
""",
        model_py=MODEL,
        helper_py="CUT = 0",
        faults_py="""
        import os
        def raises(X): raise RuntimeError("no GPU today")
        def crashes(X): print("last words"); os._exit(9)
        def wrong_rows(X): return {"id": ["r000", "zzz"], "prediction": [0, 1]}
        def good(X): return X["a"] > 0
        """,
    )
    before = set(psutil.Process().children())
    outcome = cli("run", file, "--jobs", 2, "-o", tmp_path / "result.json")
    assert outcome.status == 3, outcome.err
    result = json.loads((tmp_path / "result.json").read_text())
    failed = {
        f["evidence"]["system"]: f["message"]
        for f in result["findings"]
        if f["severity"] == "error"
    }
    assert result["systems"] == ["baseline", "good"]
    assert "timeout of 3 s" in failed["model"] and "stuck in a loop" in failed["model"]
    assert "no GPU today" in failed["raises"] and "faults.py" in failed["raises"]
    assert "status 9" in failed["crashes"] and "last words" in failed["crashes"]
    assert "status 1" in failed["exits"] and "licence expired" in failed["exits"]
    assert 'lacks: "r001"' in failed["wrong_rows"]
    assert set(psutil.Process().children()) <= before
    wait_until(
        lambda: not any(is_running(int(p)) for p in (tmp_path / "pids").read_text().split()), 5
    )


@pytest.mark.parametrize("how", ["kill", "interrupt"])
def test_a_stopped_run_leaves_no_process_and_resumes(project, rows, tmp_path, wait_until, how):
    if how == "interrupt" and sys.platform == "win32":
        pytest.skip("Windows cannot send Ctrl-C to one process")
    file, pids = project(COMMAND, model_py=MODEL, helper_py="CUT = 0"), tmp_path / "pids"
    # A shell ignores Ctrl-C in background jobs, and the tests may be one.
    start = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from goldbench.cli import main; sys.exit(main())"
    )
    environment = os.environ | {"HANG_AT": "3", "PIDS": str(pids)}
    command = [sys.executable, "-c", start, "run", file]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as run:
        try:
            wait_until(lambda: pids.exists() and pids.read_text().endswith("\n"))
            family = [child.pid for child in psutil.Process(run.pid).children(recursive=True)]
            run.kill() if how == "kill" else run.send_signal(signal.SIGINT)
            assert "Traceback" not in run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert how == "kill" or run.returncode == 130
    assert len(family) >= 3
    wait_until(lambda: not any(map(is_running, family)), 20)
    resumed = gb.run(file)
    assert calls(file) == 4
    whole = gb.benchmark({"model": lambda a, b, test: test["a"] > 0}, rows, "label", folds=3)
    assert scores(resumed) == scores(whole)


def test_the_cache_watches_the_data_and_the_listed_files(project, rows, tmp_path):
    text = COMMAND.replace("folds = 3", "holdout = 0.5") + 'files = ["helper.py"]'
    file = project(text, model_py=MODEL, helper_py="CUT = 0")
    first = gb.run(file)
    assert gb.run(file, metrics="accuracy")["accuracy"] == first["accuracy"]
    assert calls(file) == 1
    gb.run(file, fresh=True)
    assert calls(file) == 2
    (tmp_path / "helper.py").write_text("CUT = 9")
    assert gb.run(file, resume=True)["recall"].value == 0 < first["recall"].value
    rows.with_columns(a=rows["a"] + 99).write_csv(tmp_path / "data.csv")
    assert gb.run(file)["recall"].value == 1
    for cached in (tmp_path / ".goldbench" / "folds").glob("*.parquet"):
        cached.write_bytes(cached.read_bytes()[:-9])
    assert gb.run(file)["recall"].value == 1
    assert calls(file) == 5


@pytest.mark.parametrize("code", ["own_model.py:predict", "own_model.predict"])
def test_the_cache_watches_named_files_and_says_which(project, tmp_path, monkeypatch, code):
    monkeypatch.syspath_prepend(tmp_path)
    model = "def predict(a, b, test, cut):\n    return test['a'] > float(open(cut).read())\n"
    (tmp_path / "own_model.py").write_text(model)
    cut = tmp_path / "cut.txt"
    system = f"[systems.m]\nfunction = '{code}'\nparams = {{cut = '{cut}'}}"
    file = project(f"[protocol]\nholdout = 0.5\n{system}", cut_txt="0")

    def reuse():
        return [found for found in gb.run(file).findings if found.code == "folds-reused"]

    assert not reuse()
    [found] = reuse()
    assert '"own_model.py", "cut.txt"' in found.message
    assert "files" in found.remedy and "fresh=True" in found.remedy
    cut.write_text("9")
    assert not reuse()
    (tmp_path / "own_model.py").write_text(model.replace(">", "<"))
    assert not reuse()


def test_workers_share_the_cores_and_give_the_serial_result(rows, tmp_path, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    def learner(train, gold, test):
        (tmp_path / str(os.getpid())).write_text(os.environ.get("OMP_NUM_THREADS", ""))
        return test["a"] > train["a"].mean()

    parallel = gb.benchmark({"m": learner}, rows, "label", jobs=2)
    threads = [int(file.read_text()) for file in tmp_path.iterdir()]
    assert len(threads) == 2 and sum(threads) <= max(2, os.cpu_count())
    assert scores(parallel) == scores(gb.benchmark({"m": learner}, rows, "label"))


def test_a_dask_cluster_that_loses_a_worker_gives_the_serial_result(rows, tmp_path, wait_until):
    distributed = pytest.importorskip("distributed")
    started, go = tmp_path / "started", tmp_path / "go"
    started.mkdir()

    def learner(train, gold, test):
        (started / f"{os.getppid()}-{os.getpid()}").touch()
        while not go.exists():
            time.sleep(0.02)
        return test["a"] > train["a"].mean()

    def lose_one():
        try:
            wait_until(lambda: len(list(started.iterdir())) == 2)
            workers[0].kill()
        finally:
            go.touch()

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, processes=False, **local) as cluster:
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            wait_until(lambda: len(cluster.scheduler.workers) == 2)
            threading.Thread(target=lose_one, daemon=True).start()
            report = gb.benchmark(
                {"m": learner}, rows, "label", scheduler=cluster.scheduler_address
            )
            assert len(cluster.scheduler.workers) == 1
            pairs = [file.name.split("-") for file in started.iterdir()]
            assert {int(parent) for parent, _ in pairs} == {worker.pid for worker in workers}
            wait_until(lambda: not any(is_running(int(child)) for _, child in pairs), 10)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert scores(report) == scores(gb.benchmark({"m": learner}, rows, "label"))


@pytest.mark.parametrize("workers", [0, 1])
def test_a_dask_cluster_with_no_worker_left_gets_a_message(
    rows, tmp_path, monkeypatch, wait_until, workers
):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("goldbench.experiment.execution.cluster._SECONDS_WITHOUT_WORKERS", 1)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    # The worker never takes a task, so nothing is running when it leaves.
    with distributed.LocalCluster(n_workers=workers, processes=False, **local) as cluster:
        for worker in cluster.workers.values():
            worker.state.nthreads = 0

        def leave():
            wait_until(lambda: not workers or cluster.scheduler.tasks)
            cluster.scale(0)

        threading.Thread(target=leave, daemon=True).start()
        with pytest.raises(gb.InputError, match="has no workers"):
            gb.benchmark(
                {"m": lambda X: X["a"] > 0}, rows, "label", scheduler=cluster.scheduler_address
            )

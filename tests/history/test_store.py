"""The store keeps what it is given, whatever happens to the process or the disk."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import goldbench as gb
from goldbench.history import database
from goldbench.history.selection import Selection
from goldbench.history.store import Store
from goldbench.scoring.evaluate import evaluate
from tests.laws.test_laws import ALL, each_world

FROZEN = Path(__file__).parent / "data" / "store-v1"
INDEX = Path(".goldbench", "history.sqlite")
RECORDER = """
import sys, numpy as np, goldbench as gb
from goldbench.api.history import recorded
import goldbench.history.packing
rng = np.random.default_rng(int(sys.argv[1]))
report = gb.score(np.arange(500) % 2, score=rng.random(500))
{}
recorded(report, "job" + sys.argv[1], None)
"""


def record(name, seed=0, rows=50, **keywords):
    scores = np.random.default_rng(seed).random(rows)
    return gb.score(np.arange(rows) % 2, score=scores, intervals=False, record=name, **keywords)


def whole_records(folder=None):
    """The names, oldest first, after each record's predictions gave its result again."""
    store = Store(folder)
    found = store.select(Selection())[::-1]
    for one in found:
        past = store.load(one)
        assert (
            evaluate(past.inputs, past.options).estimates[0].value == past.result.estimates[0].value
        )
    with store.reading() as index:
        assert index.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        assert index.execute("SELECT count(*) FROM systems").fetchone()[0] == len(found)
    return [one.name for one in found]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@each_world
def test_a_record_scores_again_to_the_same_values(world):
    report = gb.score(**{"task": world.task, **world.make(ALL)}, intervals=False, record="main")
    past = Store().load(Store().latest("main"))
    again = gb.Report(evaluate(past.task.with_baseline(past.inputs, past.options), past.options))
    assert again.to_dict()["estimates"] == report.to_dict()["estimates"]


def test_eight_processes_record_at_once():
    script = RECORDER.format("print(flush=True); sys.stdin.readline()")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    jobs = [subprocess.Popen([sys.executable, "-c", script, str(n)], **pipes) for n in range(8)]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        job.stdin.close()
    assert [job.wait() for job in jobs] == [0] * 8
    assert sorted(whole_records()) == [f"job{n}" for n in range(8)]


@pytest.mark.parametrize("earlier", [[], ["first"]])
def test_the_store_is_whole_at_every_line_of_a_write(earlier):
    """What is on disk between two lines is what a kill there would leave."""
    for name in earlier:
        record(name)
    states = []

    def watch(frame, event, argument):
        if Path(frame.f_code.co_filename).name not in ("store.py", "database.py", "files.py"):
            return None
        if (state := contents(".goldbench")) not in states[-1:]:
            states.append(state)
        return watch

    before = sys.gettrace()
    sys.settrace(watch)
    try:
        record("second", seed=1)
    finally:
        sys.settrace(before)
    states = [state for state in states if INDEX in state]
    assert any(Path(f"{INDEX}-journal") in state for state in states)
    for number, state in enumerate(states):
        for path, content in state.items():
            (copy := str(number) / path).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        folder = Path(str(number), ".goldbench")
        names = whole_records(folder)
        assert names in (earlier, [*earlier, "second"])
        record("third", store=folder)
        assert whole_records(folder) == [*names, "third"]


def test_a_kill_inside_the_commit_is_rolled_back():
    pytest.importorskip("resource")
    record("first")
    with closing(sqlite3.connect(INDEX)) as index, index:
        index.execute("CREATE TABLE ballast AS SELECT zeroblob(200000)")
    before = INDEX.read_bytes()
    # The system kills the process as the index grows, when its earlier pages are rewritten.
    limit = len(before)
    script = RECORDER.format(
        "import resource, signal; sys.dont_write_bytecode = True\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    )
    assert subprocess.run([sys.executable, "-c", script, "1"]).returncode == -signal.SIGXFSZ
    assert INDEX.read_bytes() != before
    assert whole_records() == ["first"]


@pytest.mark.parametrize("room", [0, 1000, 6000, 20_000, 30_000, 40_000])
def test_a_write_that_runs_out_of_room_leaves_no_record(room):
    resource = pytest.importorskip("resource")
    record("first")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        with pytest.raises(gb.InputError, match=r"\.goldbench.*room"):
            record("second", seed=1, rows=500)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert whole_records() == ["first"]
    record("third")
    assert whole_records() == ["first", "third"]


@pytest.mark.parametrize("harm", ["cut", "flip", "remove"])
def test_a_damaged_part_is_named_and_mended_by_recording_again(cli, write, harm):
    write("old.csv")
    cli("score", "old.csv", "--record", "main")
    parts = contents(".goldbench/data")
    assert len(parts) == 2
    for path, content in parts.items():
        path.write_bytes(content[:50] if harm == "cut" else content[:50] + b"?" + content[51:])
        if harm == "remove":
            path.unlink()
        outcome = cli("gate", "old.csv", "--against", "main")
        assert outcome.status == 2
        assert str(path) in outcome.err
        cli("score", "old.csv", "--record", "again")
        assert cli("gate", "old.csv", "--against", "main").status == 0


@pytest.mark.parametrize(
    "harm",
    [
        lambda b: b[:5000],
        lambda b: b"junk" * 999,
        lambda b: b[:4096] + b"\xff" * (len(b) - 4096),
        lambda b: b"",
    ],
)
def test_a_damaged_index_is_named_and_left_alone(cli, write, harm):
    write("old.csv")
    record("main")
    INDEX.write_bytes(harm(INDEX.read_bytes()))
    before = contents(".goldbench")
    for command in (
        ["history"],
        ["history", "show", "main"],
        ["score", "old.csv", "--record", "x"],
    ):
        outcome = cli(*command)
        assert outcome.status == 2
        assert f"{INDEX} is damaged" in outcome.err
    assert contents(".goldbench").items() >= before.items()


def test_a_newer_format_is_refused_untouched(cli, write):
    write("old.csv")
    record("main")
    with closing(sqlite3.connect(INDEX)) as index:
        index.execute("PRAGMA user_version = 99")
    before = contents(".goldbench")
    for command in (
        ["history"],
        ["history", "delete", "main"],
        ["score", "old.csv", "--record", "main"],
        ["gate", "old.csv", "--against", "main"],
    ):
        outcome = cli(*command)
        assert outcome.status == 2
        assert "format 99" in outcome.err
    assert contents(".goldbench") == before


def test_the_frozen_store_of_format_1_still_serves(cli, write):
    shutil.copytree(FROZEN, "moved")
    names = [row["record"] for row in gb.records(store="moved").tables["records"]]
    assert names == ["folds@2", "main@1"]
    assert (
        cli("history", "show", "main", "--store", "moved", "--json").json["estimates"][0]["value"]
        == 0.95
    )
    write("new.csv", wrong=range(60))
    outcome = cli("gate", "new.csv", "--against", "main", "--store", "moved", "--json")
    assert outcome.status == 1
    assert outcome.json["comparisons"][0]["difference"] == pytest.approx(-0.1)
    folds = Store("moved").load(Store("moved").latest("folds")).folds
    assert [(len(fold.rows), fold.training_rows) for fold in folds] == [(50, 100)] * 3


def test_a_record_of_format_1_joins_a_trend_without_a_warning(cli, write):
    shutil.copytree(FROZEN, ".goldbench")
    write("new.csv", wrong=range(60))
    assert cli("score", "new.csv", "-m", "accuracy", "--record", "main").status == 0
    trend = gb.trend("main")
    assert "went from 0.95 to 0.85" in str(trend) and not trend.findings


def test_an_older_store_is_migrated_whole_or_not_at_all(monkeypatch):
    shutil.copytree(FROZEN, ".goldbench")
    before, released = contents(".goldbench"), database.MIGRATIONS
    step = "CREATE TABLE notes (text TEXT)"
    monkeypatch.setattr(database, "MIGRATIONS", [*released, [step, "NONSENSE"]])
    with pytest.raises(gb.InputError):
        gb.records()
    assert contents(".goldbench") == before
    monkeypatch.setattr(database, "MIGRATIONS", [*released, [step]])
    assert len(gb.records().tables["records"]) == 2
    with closing(sqlite3.connect(INDEX)) as index:
        assert index.execute("PRAGMA user_version").fetchone() == (len(released) + 1,)
        assert index.execute("SELECT * FROM notes").fetchall() == []


def test_the_git_commit_is_recorded():
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.run(
            ["git", *identity, *words], check=True, capture_output=True, text=True
        )

    git("init")
    Path("model.py").write_text("1")
    git("add", "model.py")
    git("commit", "-m", "First")
    commit = git("rev-parse", "HEAD").stdout.strip()
    about = record("clean").to_dict()["about"]["record"]
    assert (about["commit"], about["uncommitted_changes"]) == (commit, False)
    Path("model.py").write_text("22")
    assert record("edited").to_dict()["about"]["record"]["uncommitted_changes"] is True
    assert len(gb.records(commit=commit[:7]).tables["records"]) == 2
    assert not gb.records(commit="0" * 12).tables["records"]


def test_git_passes_over_the_store_and_the_users_own_ignore_file_stays(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    gb.score([0, 1, 1, 0], [0, 1, 0, 0], record="main", store=tmp_path / "runs")
    listing = ["git", "-C", tmp_path, "status", "--porcelain", "--untracked-files=all"]
    assert not subprocess.run(listing, capture_output=True, check=True).stdout
    (tmp_path / "runs" / ".gitignore").write_text("")
    gb.score([0, 1, 1, 0], [0, 1, 0, 1], record="main", store=tmp_path / "runs")
    assert b"history.sqlite" in subprocess.run(listing, capture_output=True, check=True).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="file modes are POSIX")
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("folder", "source", "wanted"),
    [(None, 0o644, 0), (0o755, 0o600, 0), (0o755, 0o640, 0o040), (0o755, 0o644, 0o044)],
)
def test_files_are_no_more_readable_than_their_source(tmp_path, folder, source, wanted, stream):
    (file := tmp_path / "rows.csv").write_text("truth,prediction\n" + "1,1\n0,1\n0,0\n" * 5)
    file.chmod(source)
    store, before = tmp_path / "store", os.umask(0o022)
    try:
        if folder is not None:
            store.mkdir(folder)
        gb.score(data=file, record="main", store=store, stream=stream)
    finally:
        os.umask(before)
    stored = [store / "history.sqlite", *store.glob("data/*")]
    assert {path.stat().st_mode & 0o077 for path in stored} == {wanted}

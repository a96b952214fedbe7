"""A cached fold is reused only under the options, files and packages that it was made with."""

import os
import sys

import pytest

import goldbench as gb
from goldbench.experiment.execution import dispatch, fingerprint

BENCHMARK = """
[data]
source = "data.csv"
truth = "amount"
task = "regression"

[systems.seeded]
command = ["{python}", "-SB", "model.py", "{seed}", "{test}", "{predictions}"]
files = ["model.py"]
"""
MODEL = r"""
import sys

seed, test, predictions = sys.argv[1:]
rows = len(open(test).readlines()) - 1
with open(predictions, "w") as file:
    file.write("prediction\n" + f"{seed}\n" * rows)
"""


@pytest.fixture
def run(tmp_path):
    """The system answers with its seed. Nothing trains, so the seed does not change the split."""
    (tmp_path / "data.csv").write_text("x,amount\n1,-1\n2,0\n3,1\n")
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "bench.toml").write_text(BENCHMARK)

    def run(seed):
        report = gb.run(tmp_path / "bench.toml", metrics="mae", seed=seed, jobs=1, intervals=False)
        cache = [one.code for one in report.findings if one.code.startswith("folds-")]
        return report["mae", "seeded"].value, cache

    return run


def test_a_fold_is_not_reused_under_another_seed(run):
    assert run(seed=3) == (3, [])
    assert run(seed=7) == (7, [])
    assert run(seed=3) == (3, ["folds-reused"])


def test_a_cache_that_cannot_be_written_does_not_stop_the_run(run, tmp_path):
    (tmp_path / ".goldbench").write_text("a file in the place of the folder")
    assert run(seed=3) == (3, ["folds-not-kept"])


FUNCTIONS = """
[data]
source = "data.csv"
truth = "amount"
task = "regression"

[systems.stored]
predictions = "stored.csv"

[systems.own]
function = "constant_half.py:predict"
files = ["weights"]
"""


@pytest.fixture
def reused(tmp_path, monkeypatch):
    """Runs a function that lists the folder `weights`, and counts each system's reused folds."""
    # A worker takes a second to start, and has no part in the cache.
    monkeypatch.setattr(dispatch.Execution, "stays_here", lambda self, job: True)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "data.csv").write_text("x,amount\n1,-1\n2,0\n3,1\n")
    (tmp_path / "stored.csv").write_text("prediction\n1\n2\n3\n")
    (tmp_path / "constant_half.py").write_text("def predict(test):\n    return [0.5] * len(test)\n")
    (tmp_path / "bench.toml").write_text(FUNCTIONS)
    (tmp_path / "weights").mkdir()

    def reused(**keywords):
        report = gb.run(tmp_path / "bench.toml", metrics="mae", jobs=1, intervals=False, **keywords)
        return next((one.evidence for one in report.findings if one.code == "folds-reused"), {})

    return reused


def test_a_listed_folder_stands_for_the_files_in_it(reused, tmp_path):
    for folder in ("weights/deep", "weights/.git", "weights/__pycache__", "elsewhere"):
        (tmp_path / folder).mkdir()
    (tmp_path / "weights/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "weights/deep/back").symlink_to(tmp_path / "weights")
    (tmp_path / "weights/broken").symlink_to(tmp_path / "nowhere")
    (tmp_path / "weights/deep/layer").write_text("1")
    assert reused() == {}
    for name in (".git/index", "__pycache__/own.pyc", "deep/layer"):
        (tmp_path / "weights" / name).write_text("1")
    assert reused() == {"own": 1}
    for name in ("weights/deep/layer", "elsewhere/layer"):
        (tmp_path / name).write_text("2")
        assert reused() == {}


def test_a_very_large_file_is_known_by_its_size_and_time(reused, tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "_LARGEST_HASHED", 100)
    (large := tmp_path / "weights" / "large").write_text("1" * 101)
    assert [reused(), reused()] == [{}, {"own": 1}]
    os.utime(large, (0, 0))
    assert reused() == {}


def test_a_fold_is_not_reused_afresh_or_under_another_version_of_a_package(
    reused, tmp_path, monkeypatch
):
    (package := tmp_path / "site-packages" / "model-1.0.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend(package.parent)
    assert [reused(), reused(), reused(fresh=True)] == [{}, {"own": 1}, {}]
    package.rename(package.with_name("model-2.0.dist-info"))
    assert reused() == {}
    assert (tmp_path / ".goldbench" / "folds" / ".gitignore").read_text() == "*\n"

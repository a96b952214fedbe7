"""A cached fold is reused only under the options that it was made with."""

import pytest

import goldbench as gb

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

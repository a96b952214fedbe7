"""The CI recipe in the docs does what it says, on a fresh clone each time."""

import os
import re
import subprocess
import sys
import textwrap
from itertools import count
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs" / "history.md"


def test_the_recipe(write, tmp_path, monkeypatch):
    (workflow,) = re.findall(r"```yaml\n(.*?)```", DOCS.read_text("utf-8"), re.DOTALL)
    fetch, record, gate = map(textwrap.dedent, re.findall(r"run: \|\n((?: {10}.*\n)+)", workflow))
    # Without a queue, GitHub cancels the run that waits, and its record is never made.
    assert "\n  queue: max\n" in workflow and "cancel-in-progress" not in workflow
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def shell(script):
        return subprocess.run(["bash", "-ec", script], capture_output=True).returncode

    origin, jobs = tmp_path / "origin", count()
    commit = "-c user.name=ci -c user.email=ci@localhost commit -m first"
    assert not shell(f"git init {origin}; cd {origin}; touch a; git add a; git {commit}")

    def status(step, wrong):
        clone = tmp_path / f"job{next(jobs)}"
        assert not shell(f"git clone --depth 1 file://{origin} {clone}")
        monkeypatch.chdir(clone)
        frame = write("predictions.csv", wrong=wrong)
        frame.drop("prediction").write_csv("gold.csv")
        frame.select("id", "prediction").write_csv("predictions.csv")
        return shell(fetch + step)

    assert status(gate, range(100, 110)) == 2
    assert status(record, range(100, 135)) == 0
    assert status(record, range(100, 110)) == 0
    assert status(gate, range(102, 112)) == 0
    assert status(gate, range(100, 135)) == 1
    assert Path("gate.md").read_text("utf-8").startswith("## Gate failed")
    assert "<failure" in Path("gate.xml").read_text("utf-8")

"""The CI recipe in the docs does what it says."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs" / "history.md"


def test_the_recipe(cli, write):
    (workflow,) = re.findall(r"```yaml\n(.*?)```", DOCS.read_text("utf-8"), re.DOTALL)
    record, gate = map(shlex.split, re.findall(r"run: goldbench (.*)", workflow))

    def status(command, wrong):
        frame = write("predictions.csv", wrong=wrong)
        frame.drop("prediction").write_csv("gold.csv")
        frame.select("id", "prediction").write_csv("predictions.csv")
        return cli(*command).status

    assert status(gate, range(100, 110)) == 2
    assert status(record, range(100, 110)) == 0
    assert status(gate, range(102, 112)) == 0
    assert status(gate, range(100, 135)) == 1
    assert Path("gate.md").read_text("utf-8").startswith("## Gate failed")
    assert "<failure" in Path("gate.xml").read_text("utf-8")

"""Every command and benchmark file in the manual runs, in the order of its page."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.experiment.conftest import listen  # noqa: F401 - a fixture
from tests.product.example_files import make_for
from tests.product.test_docs import PAGES, ROOT, blocks

# A stand-in for R, which answers as the page's script would.
RSCRIPT = f"""#!{sys.executable}
import sys
rows = len(open(sys.argv[3]).readlines()) - 1
open(sys.argv[4], "w").write("score\\n" + "0.5\\n" * rows)
"""
MODELS = """
[data]
source = "questions.jsonl"
task = "text"
truth = "answer"
""" + "".join(
    f"""
[systems.{name}]
chat = "{{address}}"
model = "{name}"
prompt = "{{{{question}}}}"
extract = 'A: *(\\d+)'
price = {{{{ input = 1, output = 2 }}}}
"""
    for name in ("small", "large")
)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("goldbench ")]


def test_no_command_hides_in_a_block_of_another_kind():
    for page in PAGES:
        found = re.findall(r"^goldbench \w+ .*(?:--|\.\w+$)", page.read_text("utf-8"), re.MULTILINE)
        assert len(found) <= len(commands(page)), page


@pytest.fixture
def served(listen, tmp_path, monkeypatch):  # noqa: F811
    """A folder with the page's own benchmark file, whose servers and programs all answer."""

    def answer(request, sent):
        if "dataframe_split" in sent:
            return 200, {"predictions": ["bad"] * len(sent["dataframe_split"]["data"])}, {}
        grade = "A" if "'Grade: A'" in str(sent) else "pass"
        choices = [{"message": {"content": f"A: 4\nGrade: {grade}"}}]
        return 200, {"choices": choices, "usage": {"prompt_tokens": 9, "completion_tokens": 5}}, {}

    def prepare(page):
        make_for(page.name)
        address = listen(answer)
        Path("models.toml").write_text(MODELS.format(address=address))
        text = re.sub(r"http://127.0.0.1:\d+", address, "".join(blocks(page, "toml")))
        if text:
            Path("benchmark.toml").write_text(text)

    monkeypatch.chdir(tmp_path)
    Path("model.R").touch()
    Path("Rscript").write_text(RSCRIPT)
    Path("Rscript").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("SERVICE_TOKEN", "token")
    return prepare


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda page: page.name)
def test_commands_run(page, served, cli):
    served(page)
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns(".*"))
    for command in commands(page):
        if "--scheduler" in command:
            from distributed import LocalCluster

            with LocalCluster(
                n_workers=1, processes=False, protocol="tcp", dashboard_address=None
            ) as local:
                done = cli(*command[:-1], local.scheduler_address)
        else:
            done = cli(*command)
        assert done.status == 0 and done.out, (command, done.out, done.err)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if blocks(p, "toml") and p.name != "CONTRIBUTING.md"],
    ids=lambda p: p.name,
)
def test_benchmark_files_run(page, served, cli):
    served(page)
    if page.name == "survival.md":
        # scikit-survival pins scikit-learn, so a function stands in for its Cox model.
        text = Path("benchmark.toml").read_text()
        Path("benchmark.toml").write_text(
            re.sub(r"estimator = .*", 'function = "risk.py:of"', text)
        )
        Path("risk.py").write_text("def of(X):\n    return X['cox']\n")
    done = cli("run", "benchmark.toml")
    assert done.status == 0, (done.out, done.err)

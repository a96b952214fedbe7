import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference():
    """The folder of other people's data, with the values that other tools give for it."""
    folder = os.environ.get("GOLDBENCH_REFERENCE")
    if not folder:
        pytest.skip("GOLDBENCH_REFERENCE is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def cases():
    """Small inputs on which evaluation tools go wrong, by name."""
    listed = json.loads((Path(__file__).parent / "data" / "cases.json").read_text("utf-8"))
    return {case["name"]: case for case in listed}


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs the command in this process: `cli("score", path, "--json").json`."""
    from goldbench.cli import main

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session", autouse=True)
def _a_cache_of_its_own(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))

"""What a release wrote, in `released/` and in a frozen store. Neither is ever edited."""

import json
import shutil
from pathlib import Path

import pytest

import goldbench as gb
from goldbench.history.selection import Selection
from goldbench.history.store import Store

RELEASED = Path(__file__).parent / "released"
STORE = Path(__file__).parents[1] / "history" / "data" / "store-v2"
COMMANDS = json.loads((RELEASED / "commands.json").read_text("utf-8"))
each_case = pytest.mark.parametrize("case", COMMANDS)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path / "copy")
    shutil.copytree(STORE, tmp_path / "copy" / ".goldbench")
    monkeypatch.chdir(tmp_path / "copy")


def saved(path):
    return json.loads(Path(path).read_text("utf-8"))


def assert_within(old, new, place="result"):
    """Every old key is there with its value. New ones may have joined it."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{place} lost {key}"
            assert_within(value, new[key], f"{place}.{key}")
    elif isinstance(old, list):
        assert len(old) == len(new), place
        for at, pair in enumerate(zip(old, new, strict=True)):
            assert_within(*pair, f"{place}[{at}]")
    else:
        assert new == (pytest.approx(old, rel=1e-9) if isinstance(old, float) else old), place


def assert_same_values(old, new):
    for part, value in (("estimates", "value"), ("comparisons", "difference")):
        keys = ("system", "against", "metric", "slice", "class")
        before, now = (
            {str([one.get(key) for key in keys]): one[value] for one in side[part]}
            for side in (old, new)
        )
        assert_within(before, now, part)
        assert old[part][0].keys() <= new[part][0].keys()
    for key in ("task", "rows", "unit", "positive", "classes", "systems", "metrics"):
        assert_within(old[key], new[key], key)
    assert old.keys() <= new.keys()
    assert old["about"].keys() <= new["about"].keys()
    assert_within(old["about"]["columns"], new["about"]["columns"], "columns")
    assert old["about"]["fingerprints"].keys() <= new["about"]["fingerprints"].keys()
    for name, table in old["tables"].items():
        assert not table["rows"] or table["rows"][0].keys() <= new["tables"][name]["rows"][0].keys()
    assert {curve["kind"] for curve in old["curves"]} <= {curve["kind"] for curve in new["curves"]}


@pytest.mark.parametrize("path", [*(f"{case}/result.json" for case in COMMANDS), "benchmark.json"])
def test_a_result_opens_whole_and_is_drawn(path):
    report = gb.load(path)
    assert_within(saved(path) | {"format": 2}, report.to_dict())
    report.save("report.html")
    assert report.to_dict()["systems"][-1] in Path("report.html").read_text("utf-8")


@each_case
def test_a_command_gives_the_values_that_it_gave(case, cli):
    now = cli("compare", *COMMANDS[case]["systems"], *COMMANDS[case]["flags"], "--json").json
    assert_same_values(saved(f"{case}/result.json"), now)


def test_a_benchmark_file_gives_the_values_that_it_gave(cli):
    now = cli("run", "benchmark.toml", "--record", "benchmark", "--json").json
    assert_same_values(saved("benchmark.json"), now)


@each_case
def test_a_record_of_store_2_gates_the_new_system(case, cli):
    _, new = COMMANDS[case]["systems"]
    outcome = cli("gate", new, *COMMANDS[case]["flags"], "--against", case, "--json")
    assert outcome.status == 0, outcome.err
    wanted = saved(f"{case}/result.json")["comparisons"][0]
    assert outcome.json["comparisons"][0]["difference"] == pytest.approx(wanted["difference"])


@each_case
def test_a_gold_standard_keeps_its_fingerprint_in_the_store(case, cli):
    old, _ = COMMANDS[case]["systems"]
    assert cli("score", old, *COMMANDS[case]["flags"], "--record", case).status == 0
    now, before = Store(None).select(Selection(name=case))
    assert (now.gold, now.settings) == (before.gold, before.settings)


def test_a_recorded_benchmark_of_store_2_gates_its_rerun(cli):
    outcome = cli("gate", "benchmark.toml", "--against", "benchmark", "--json")
    assert outcome.status == 0, outcome.err
    assert {one["difference"] for one in outcome.json["comparisons"]} == {0}

"""What the release with store format 3 wrote, in `released_store_3/`, which is never edited."""

import json
import shutil
from pathlib import Path

import pytest

import goldbench as gb
from tests.product.test_released import assert_same_values, assert_within, saved

FROZEN = Path(__file__).parent / "released_store_3"
COMMANDS = json.loads((FROZEN / "commands.json").read_text("utf-8"))
each_case = pytest.mark.parametrize("case", COMMANDS)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(FROZEN, tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")
    Path("store").rename(".goldbench")


@each_case
def test_a_result_opens_whole(case, cli):
    path = f"{case}/result.json"
    assert_within(saved(path) | {"format": 2}, gb.load(path).to_dict())
    shown = cli("history", "show", case, "--json").json
    assert shown["estimates"][0]["value"] == pytest.approx(
        saved(f"{case}/result.json")["estimates"][0]["value"]
    )


# That release took any "weight" for weights, and counted the days between dates as numbers.
@pytest.mark.parametrize("case", sorted(COMMANDS.keys() - {"weighted", "digit_dates"}))
def test_a_command_gives_the_values_that_it_gave(case, cli):
    given = COMMANDS[case]
    now = cli("compare", *given["systems"], *given["gold"], *given["flags"], "--json").json
    assert_same_values(saved(f"{case}/result.json"), now)


@each_case
def test_a_record_gates_the_new_system(case, cli):
    given = COMMANDS[case]
    arguments = (given["systems"][1], *given["gold"], *given["flags"])
    outcome = cli("gate", *arguments, "--against", case, "--json")
    assert outcome.status == 0, outcome.err
    wanted = saved(f"{case}/result.json")["comparisons"][0]
    sign = 1 if wanted["system"] == "new" else -1
    assert outcome.json["comparisons"][0]["difference"] == pytest.approx(
        sign * wanted["difference"]
    )


def test_saved_chat_answers_serve_with_no_server():
    shutil.copytree("chat/answers", "chat/.goldbench/answers")
    assert gb.run("chat/benchmark.toml", resume=True)["success_rate"].value == 0.75

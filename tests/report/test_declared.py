"""Curves and tables of a task that `report/` has never heard of are shown as they declare."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import goldbench as gb
from goldbench.core.result import Axis, Curve, Drawing, Estimate, Listing, Result
from goldbench.report.report import Report

RELEASED = Path(__file__).parents[1] / "product" / "released"
WEAR = Drawing(
    "Wear",
    "Lower is better; see the {interval}.",
    Axis("Days"),
    Axis("Worn", "unit"),
    "steps-after",
)
TABLES = {
    "lifetimes": Listing(
        "Lifetimes",
        [{"from": 1.5, "low": "cheap", "median": 2.25, "parts": 7, "to": 3.5}],
        in_summary=True,
        intervals={"median": ("from", "to")},
    ),
    "mix_ups": Listing(
        "Mixed-up parts",
        [{"system": "m", "truth": "nut", "prediction": "bolt", "count": 41, "share": 1.0}],
        kind="confusion",
    ),
    "states": Listing("States", [{"system": "m", "whole": 3, "bent": 1}], parts=("whole", "bent")),
    "machines": Listing(
        "Each machine",
        [{"system": "m", "machine": 1000 + i, "fit": i / 3} for i in range(3)],
        item="machine",
    ),
}
RESULT = Result(
    command="score",
    task="maintenance",
    rows=3,
    systems=["m"],
    classes=["nut", "bolt"],
    metrics={"fit": "high"},
    estimates=[Estimate(system="m", metric="fit", value=0.5)],
    curves=[Curve(kind="wear", system="m", x=[0, 4], y=[0.1, 0.6], drawing=WEAR)],
    tables=TABLES,
)


def test_the_terminal_and_markdown_show_the_declared_tables(tmp_path):
    Report(RESULT).save(tmp_path / "report.md")
    for text in (str(Report(RESULT)), (tmp_path / "report.md").read_text("utf-8")):
        assert "2.25 [1.50, 3.50]" in text
        assert "cheap" in text and "41" in text and "predicted" in text


def test_the_page_and_the_plots_have_every_declared_chart(tmp_path):
    report = Report(RESULT)
    report.save_plots(tmp_path)
    assert {path.stem for path in tmp_path.iterdir()} == {
        "scores",
        "wear",
        "mix_ups",
        "states",
        "machines",
    }
    assert "Days" in (tmp_path / "wear.svg").read_text("utf-8")
    assert "Machines, from highest" in (tmp_path / "machines.svg").read_text("utf-8")
    assert "step-after" in report.plot("wear").to_json()
    report.save(tmp_path / "report.html")
    assert "Lower is better; see the 95% interval." in (tmp_path / "report.html").read_text("utf-8")


def test_a_table_that_lacks_the_columns_of_its_kind_is_shown_plainly(tmp_path):
    tables = {
        name: replace(table, rows=[{"system": "m", "other": name}])
        for name, table in TABLES.items()
    }
    report = Report(replace(RESULT, tables=tables))
    assert "predicted" not in str(report)
    report.save(tmp_path / "report.md")
    assert all(f"| {name} |" in (tmp_path / "report.md").read_text("utf-8") for name in tables)


def test_a_drawing_is_saved_once_for_its_kind(tmp_path):
    curves = [replace(RESULT.curves[0], system=name) for name in "abc"]
    Report(replace(RESULT, curves=curves)).save(tmp_path / "result.json")
    assert (tmp_path / "result.json").read_text("utf-8").count("Lower is better") == 1
    assert [one.drawing for one in gb.load(tmp_path / "result.json").curves] == [WEAR] * 3


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/result.json")), ids=lambda p: p.parent.name
)
def test_a_released_result_gets_the_descriptions_of_today(path, cli, monkeypatch):
    monkeypatch.chdir(RELEASED)
    case = json.loads(Path("commands.json").read_text("utf-8"))[path.parent.name]
    now = cli("compare", *case["systems"], *case["flags"], "--json").json
    old = gb.load(path).to_dict()
    assert old["drawings"].keys() == {curve["kind"] for curve in old["curves"]}
    assert old["drawings"].items() <= now["drawings"].items()
    for name, table in old["tables"].items():
        assert table | {"rows": []} == now["tables"][name] | {"rows": []}

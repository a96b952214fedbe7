"""Saved results of each format. The files that they are read from are never edited."""

import json
from pathlib import Path

import pytest

import goldbench as gb
from tests.product.test_released import assert_within
from tests.report.gallery import GALLERY

FORMAT_2 = Path(__file__).parent / "result_format_2.json"


def opened(data, folder):
    (folder / "result.json").write_text(json.dumps(data))
    return gb.load(folder / "result.json")


def test_a_result_of_format_2_opens_whole(tmp_path):
    saved, report = json.loads(FORMAT_2.read_text("utf-8")), gb.load(FORMAT_2)
    assert saved["format"] == 2
    assert_within(saved, report.to_dict())
    report.save(tmp_path / "report.md")
    for text in (str(report), (tmp_path / "report.md").read_text("utf-8")):
        assert "new is better than old" in text and "region = north" in text


@pytest.mark.parametrize(("number", "baseline"), [(1, "baseline"), (2, None)])
def test_only_format_1_has_its_baseline_guessed(number, baseline, tmp_path):
    data = gb.compare([0, 1] * 5, {"baseline": [0] * 10, "new": [0, 1] * 5}).to_dict()
    del data["about"]["baseline"]
    reopened = opened(data | {"format": number, "command": "run"}, tmp_path).to_dict()
    assert reopened["about"].get("baseline") == baseline


@pytest.mark.parametrize("name", ["binary", "regression", "audit", "trend"])
def test_curves_of_the_first_release_get_their_drawings(name, tmp_path):
    data = GALLERY[name]().to_dict()
    drawings = data.pop("drawings")
    assert drawings
    assert opened(data | {"format": 1}, tmp_path).to_dict()["drawings"] == drawings


@pytest.mark.parametrize(("name", "lines"), [("audit", 5), ("ranked", 2), ("gate", 2)])
def test_a_headline_of_format_1_gets_its_lines(name, lines, tmp_path):
    data = GALLERY[name]().to_dict()
    run_together = data["headline"].replace("\n", " ")
    report = opened(data | {"format": 1, "headline": run_together}, tmp_path)
    found = report.to_dict()["headline"].split("\n")
    assert len(found) == lines
    assert found == data["headline"].split("\n")

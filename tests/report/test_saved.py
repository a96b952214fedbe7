"""A saved result gives the same report again."""

import json
import re
import subprocess
import sys

import pytest

import goldbench as gb
from tests.report.gallery import GALLERY

# A saved result holds no items, so its page has no browser of them.
BROWSER = re.compile(rb'<a href="#items">Items</a>|<section id="items">.*?</section>', re.DOTALL)


@pytest.mark.parametrize("name", GALLERY)
def test_a_saved_result_gives_the_same_files(name, cli, tmp_path):
    report, saved = GALLERY[name](), tmp_path / "result.json"
    report.save(saved)
    endings = ("html", "md", "tex", "json")
    done = cli(
        "report", saved, *(part for e in endings for part in ("-o", tmp_path / f"again.{e}"))
    )
    assert done.status == 0, done.err
    for ending in endings:
        report.save(tmp_path / f"live.{ending}")
        live = BROWSER.sub(b"", (tmp_path / f"live.{ending}").read_bytes())
        same = live == (tmp_path / f"again.{ending}").read_bytes()
        assert same, ending
    assert (tmp_path / "live.html").stat().st_size < 2e6


@pytest.mark.parametrize("name", GALLERY)
def test_every_note_has_a_code_and_every_curve_a_drawing(name):
    report = GALLERY[name]()
    for one in (*report.estimates, *report.comparisons):
        assert len(one.reasons) == (len(one.note.split("; ")) if one.note else 0), one
    assert all(curve.drawing for curve in report.curves)


def test_what_a_later_release_says_about_a_result_is_kept(tmp_path):
    data = GALLERY["gate"]().to_dict()
    data["about"]["later"] = {"kept": [1, None]}
    data["about"]["gate"]["checks"][0]["later"] = True
    (tmp_path / "result.json").write_text(json.dumps(data))
    assert gb.load(tmp_path / "result.json").to_dict() == data


def test_a_result_that_powershell_redirected_opens(tmp_path):
    report = GALLERY["bare"]()
    (tmp_path / "result.json").write_text(json.dumps(report.to_dict()), encoding="utf-16")
    assert gb.load(tmp_path / "result.json").to_dict() == report.to_dict()


def test_an_unknown_table_and_curve_are_shown(tmp_path):
    data = GALLERY["bare"]().to_dict()
    data["tables"]["later"] = {"title": "From a later release", "rows": [{"what": "kept"}]}
    data["curves"] = [{"kind": "later_curve", "system": "model", "x": [0, 1], "y": [1, None]}]
    (tmp_path / "result.json").write_text(json.dumps(data))
    report = gb.load(tmp_path / "result.json")
    report.save(tmp_path / "report.md")
    assert "| kept |" in (tmp_path / "report.md").read_text("utf-8")
    assert report.plot("later_curve").to_dict()["title"]["text"] == "Later curve"


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[:100], "is not JSON"),
        (lambda text: "truth,prediction\n1,1\n", "is not JSON"),
        (lambda text: "[1, 2]", "is not a goldbench result"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "Upgrade goldbench"),
        (lambda text: text.replace('"format": 2', '"format": 0'), "is not a goldbench result"),
        (lambda text: '{"format": 1}', "is a damaged result"),
        (lambda text: text.replace('"reasons"', '"causes"'), "is a damaged result"),
        (lambda text: text.replace('"rows": 4', '"rows": "four"'), "damaged result (rows"),
        (lambda text: text.replace('"value": 0.5', '"value": "0.5"'), "damaged result (estimates"),
    ],
)
def test_a_damaged_result_is_refused_by_name(damage, said, cli, tmp_path):
    (tmp_path / "result.json").write_text(damage(json.dumps(GALLERY["bare"]().to_dict())))
    done = cli("report", tmp_path / "result.json", "-o", tmp_path / "report.html")
    assert done.status == 2
    assert "result.json" in done.err and said in done.err
    assert not (tmp_path / "report.html").exists()


def test_scoring_and_markdown_load_no_drawing_library(tmp_path):
    code = (
        "import sys, goldbench as gb; gb.score([0, 1, 1], [0, 1, 0]).save('report.md');"
        "print({'altair', 'jinja2', 'vl_convert'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.strip() == "set()", done.stderr

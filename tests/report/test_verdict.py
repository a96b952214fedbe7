"""Every form shows a verdict's sentences as they were made, whatever the names in them hold."""

import re
from dataclasses import replace

import pytest

import goldbench as gb
from goldbench.report.report import Report, result_of

TRUTH = [0, 1] * 30
WRONG = [0] * 60


def compared(name):
    return gb.compare(TRUTH, {name: TRUTH, "b": WRONG}, metrics="accuracy")


def ranked(name):
    return gb.rank({name: [0.9, 0.8, 0.7] * 4, "b": [0.5, 0.6, 0.4] * 4, "c": [0.1, 0.2, 0.3] * 4})


def gated(name):
    data = {"id": [*range(60)] * 2, "system": [name] * 60 + ["b"] * 60}
    data |= {"truth": TRUTH * 2, "prediction": TRUTH * 2}
    return gb.gate(data=data, require="accuracy >= 0.5")


def titles(report, folder):
    """What each form opens with."""
    written = {}
    for ending in ("md", "tex", "html"):
        report.save(folder / f"report.{ending}")
        written[ending] = (folder / f"report.{ending}").read_text("utf-8")
    return {
        "terminal": str(report).splitlines()[0],
        "markdown": written["md"].splitlines()[0].removeprefix("## "),
        "latex": written["tex"].split("\n\n")[1],
        "page": re.search("<h1>(.*)</h1>", written["html"])[1],
        "notebook": re.search("<p [^>]*>(.*)</p>", report._repr_html_())[1],
    }


@pytest.mark.parametrize("name", ["Acme Inc. Fraud", "Model no. 5", "Mr. Is it fraud? yes"])
@pytest.mark.parametrize(
    ("make", "opening"),
    [(compared, "{} is better than b"), (ranked, "{} leads with"), (gated, "Gate passed: {} has")],
)
def test_a_full_stop_in_a_name_ends_no_sentence(name, make, opening, tmp_path):
    for form, title in titles(make(name), tmp_path).items():
        assert title.startswith(opening.format(name)), form


def test_the_first_line_of_a_headline_is_the_title(tmp_path):
    first, second = "Acme Inc. Fraud leads.", "Correct? No fault found."
    report = Report(replace(result_of(compared("a")), headline=f"{first}\n{second}"))
    found = titles(report, tmp_path)
    assert found.pop("latex") == f"{first} {second}"
    assert set(found.values()) == {first}
    assert str(report).splitlines()[1] == second
    assert f"\n{second}\n" in (tmp_path / "report.md").read_text("utf-8")

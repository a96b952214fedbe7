"""Names and titles stay legible: in any script, on a phone and on paper."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import goldbench as gb
from goldbench.report.grid import grid
from goldbench.report.names import told_apart

SPORT, WEATHER = "رياضة - كرة القدم", "מזג אוויר (חם)"
OLD, NEW = "نموذج (قديم)", "نموذج - جديد"
DISPARITY = "demographic_parity_difference"
LONG = [
    f"meta-llama/Llama-3.1-{size}-Instruct-lora-{rank}-cosine-schedule-{epoch}-final-merged"
    for size, rank, epoch in [
        ("8B", "r16", "ep3"),
        ("8B", "r64", "ep3"),
        ("70B", "r16", "ep3"),
        ("70B", "r64", "ep3"),
        ("8B", "r16", "ep5"),
    ]
]
LEFT_EDGES = """(element, words) => words.map((word) => {
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
    while (texts.nextNode() && !texts.currentNode.data.includes(word));
    const at = texts.currentNode.data.indexOf(word);
    range.setStart(texts.currentNode, at);
    range.setEnd(texts.currentNode, at + word.length);
    return range.getBoundingClientRect().left;
})"""


@pytest.fixture(scope="module")
def topics():
    truth = np.array([SPORT, WEATHER, *(f"topic{n}" for n in range(40))] * 2)
    answers = {OLD: np.roll(truth, 1), NEW: np.r_[truth[:-3], truth[:3]]}
    city = np.repeat(["New York", "New  York"], 42)
    return gb.compare(truth, answers, by={"city": city}, metrics=["accuracy", "recall"])


@pytest.fixture(scope="module")
def topics_page(visit_once, topics):
    return visit_once(topics)


@pytest.fixture(scope="module")
def phone(visit_once):
    rng = np.random.default_rng(0)
    truth, rows = rng.integers(2, size=240), np.arange(240)
    answers = {name: truth ^ (rng.random(240) < 0.2) for name in LONG}
    groups = {"race": np.where(rows % 2, "African-American", "Caucasian"), "sex": rows // 120}
    return visit_once(gb.compare(truth, answers, protected=groups, metrics=DISPARITY), 390)


def test_a_right_to_left_label_is_shown_as_typed_and_found(topics_page):
    table = topics_page.figure("classes")
    for label, words in ((SPORT, ["رياضة", "القدم"]), (WEATHER, ["מזג", "חם"])):
        table.locator("[type=search]").fill(label)
        found = table.locator("tbody th:visible")
        assert found.all_text_contents() == [label]
        first, last = found.evaluate(LEFT_EDGES, words)
        assert first > last
    table.locator("[type=search]").fill("")
    title = topics_page.figure("differences").locator(".role-axis-title text")
    new, minus, old = title.evaluate(LEFT_EDGES, ["جديد", "−", "قديم"])
    assert new < minus < old and NEW in title.text_content()


def test_markdown_and_the_terminal_put_marks_only_outside_a_label(topics, tmp_path):
    topics.save(tmp_path / "report.md")
    markdown = (tmp_path / "report.md").read_text("utf-8")
    assert f"\u2068{NEW}\u2069" in markdown.splitlines()[0]
    assert f"| \u2068{SPORT}\u2069 |" in markdown
    assert "| city = New␣␣York |" in markdown and "| city = New York |" in markdown
    assert grid([[SPORT, "0.83"]]) == [f"{SPORT}\u200e   0.83"]


def test_names_that_differ_in_their_spaces_look_different(topics_page):
    slices, wanted = topics_page.figure("slices"), {"city = New York", "city = New␣␣York"}
    assert set(slices.locator("tbody th").all_inner_texts()) == wanted
    assert wanted < set(slices.locator("svg text").all_text_contents())
    assert wanted < set(topics_page.page.locator("#items option").all_text_contents())
    assert grid([["New York"], ["New  York"]]) == ["New York", "New␣␣York"]


def test_paper_has_every_system_with_its_titles(topics_page, tmp_path):
    if shutil.which("pdftotext") is None:
        pytest.skip("pdftotext is not on PATH")
    topics_page.page.pdf(path=tmp_path / "report.pdf", format="A5")
    command = ["pdftotext", "-layout", tmp_path / "report.pdf", "-"]
    pages = subprocess.check_output(command, encoding="utf-8").split("\f")
    with_classes = [page for page in pages if re.search(r"topic\d+ +\d\.\d+ \[", page)]
    assert len(with_classes) > 2
    assert all(re.search("class +recall", page) for page in with_classes)
    assert "".join(pages).count("Scores by class") == 2
    charts = [(page.count("Commonest confusions"), page.count("Count")) for page in pages]
    assert all(titles == axes for titles, axes in charts) and sum(n for n, _ in charts) == 2


@pytest.mark.parametrize("width", [17, 20, 38])
def test_five_long_names_each_keep_the_words_that_tell_them_apart(width):
    for name, short in told_apart(LONG, width).items():
        assert all(word in short for word in re.findall(r"\d+B|r\d\d|ep\d", name)), short
    assert "70B" in told_apart([LONG[2], LONG[4]], width)[LONG[2]]


def test_the_terminal_never_cuts_a_number():
    figures = "2,400,000,000 [2,000,000,000, 3,700,000,000]"
    band = "household income = 1,000,000,000 to 2,000,000,000 dollars"
    lines = grid([[figures], [band]])
    assert lines[0] == figures and "…" in lines[1]
    assert set(re.findall(r"[\d,]+", lines[1])) <= set(band.split())


def test_axis_titles_are_whole_on_a_phone(phone):
    clipped = """(titles) => titles.filter((title) => {
        const [own, chart] = [title, title.closest("svg")].map((e) => e.getBoundingClientRect());
        return own.left < chart.left || own.right > chart.right;
    }).map((title) => title.textContent)"""
    titles = phone.page.locator(".role-axis-title text")
    assert titles.evaluate_all(clipped) == []
    title = phone.figure("scores").locator(".role-axis-title").text_content()
    assert title.replace(" ", "") == f"{DISPARITY}(lowerisbetter)"


def test_a_scrolled_table_keeps_what_its_rows_are(phone):
    in_view = """(scroll) => {
        const rows = [...scroll.firstElementChild.rows].slice(0, 2);
        rows[0].scrollIntoView({ block: "center" });
        scroll.scrollLeft = scroll.scrollWidth;
        const seen = (cell) => {
            const { x, y, width, height } = cell.getBoundingClientRect();
            const top = document.elementFromPoint(x + width / 2, y + height / 2);
            return cell.contains(top) && cell.scrollWidth <= cell.clientWidth + 1;
        };
        return rows.map((row) => [...row.cells].map(seen));
    }"""
    for row in phone.figure("groups").locator(".scroll").evaluate(in_view):
        assert row[:4] == [True, True, True, False] and row[-1]

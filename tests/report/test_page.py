"""The page, in a real browser."""

import numpy as np
import pytest

import goldbench as gb
from tests.report.gallery import AWKWARD, GALLERY, scored

CURVES = "roc precision_recall calibration gain lift ks"
CHARTS = {
    "binary": f"scores {CURVES}",
    "two_systems": f"scores differences {CURVES} slices",
    "twenty_systems": f"scores differences {CURVES}",
    "multiclass": "scores roc precision_recall calibration",
    "thousand_classes": "scores confusion",
    "regression": "scores differences residuals",
    "multilabel": "scores",
    "clustering": "scores",
    "bare": "scores",
    "perfect": "scores residuals",
    "classes_only": "slices",
    "ranked": "critical_difference scores differences",
    "awkward": "scores differences slices",
    "awkward_scores": f"scores differences {CURVES}",
    "retrieval": "scores differences interpolated_precision per_query",
    "text": "scores outcomes differences",
    "trained": f"scores differences {CURVES} folds time",
    "with_references": "scores differences roc precision_recall calibration folds",
    "several_data_sets": "critical_difference scores differences slices time",
    "spans": "scores outcomes",
    "detection": "scores outcomes pr",
    "raters": "scores raters",
    "with_humans": "scores human differences raters",
    "preferences": "scores differences",
    "audit": "scores learning",
    "split": "",
    "records": "",
    "trend": "trend",
    "gate": "changes scores slices",
}
DRAWN = """() => [...document.querySelectorAll(".chart")].filter((c) => c.clientWidth).map((c) => ({
    name: c.closest("figure").dataset.name,
    marks: c.querySelectorAll("svg .role-mark path").length,
    spill: c.querySelector("svg").getAttribute("width") - c.clientWidth,
    broken: /NaN|undefined/.test(c.innerHTML),
}))"""
HAS_LAYOUT = "document.documentElement.scrollWidth <= innerWidth"


def texts(locator):
    return [" ".join(text.split()) for text in locator.all_text_contents()]


@pytest.mark.parametrize("name", GALLERY)
def test_every_kind_of_report_draws_its_charts_on_a_phone(name, visit):
    page = visit(GALLERY[name](), width=375).page
    charts = page.evaluate(DRAWN)
    assert [chart["name"] for chart in charts] == CHARTS[name].split()
    for chart in charts:
        assert chart["marks"] and chart["spill"] <= 8 and not chart["broken"], chart
    assert page.evaluate(HAS_LAYOUT)
    assert " ".join(str(GALLERY[name]()).split()).startswith(page.inner_text("h1"))
    if name.startswith("awkward"):
        assert page.locator("b").count() == 0
        labels = texts(page.locator('[data-name="scores"] svg .role-axis-label text'))
        assert set(AWKWARD) <= set(labels)
        assert set(texts(page.locator('[data-name="metrics"] tbody th'))) == set(AWKWARD)


def test_the_first_screen_has_the_verdict_the_chart_and_the_doubt(visit):
    page = visit(GALLERY["audit"]()).page
    for part in ("h1", "header svg", "header .error"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] < 800
    assert "refunded" in page.inner_text("header .error")


def test_the_slider_gives_the_counts_that_the_rows_give(visit):
    truth, old, new = scored()
    systems = {"old": old, "new": new}
    seen = visit(gb.compare(truth, score=systems, cost={"fp": 1, "fn": 5}, metrics="roc_auc"))
    for system, score in systems.items():
        seen.page.select_option('[data-name="thresholds"] select', system)
        panel = seen.figure("thresholds")
        assert panel.locator("output").inner_text() == {"old": "0.5", "new": "1"}[system]
        panel.locator("input").fill("50")
        panel.locator("input").focus()
        for key, threshold in (("ArrowLeft", 0.49), ("PageUp", 0.59), ("Home", 0), ("End", 1)):
            seen.page.keyboard.press(key)
            called, positive = score >= threshold, truth == 1
            tp, fn, fp, tn = (
                int((g & c).sum()) for g in (positive, ~positive) for c in (called, ~called)
            )
            rates = (tp / (tp + fn), fp / (fp + tn), (fp + 5 * fn) / len(truth))
            assert texts(panel.locator("[data-step]")) == [
                *(f"{value:g}" for value in (threshold, tp, fn, fp, tn)),
                f"{tp / (tp + fp):.3f}" if tp + fp else "undefined",
                *(f"{rate:.3f}" for rate in rates),
            ]
        # The confusion matrix follows the same choice of system.
        found = int(((score >= 0.5) & (truth == 1)).sum())
        assert texts(seen.figure("confusion").locator("td"))[0].split()[0] == str(found)


def test_a_thousand_classes_can_be_sorted_and_filtered_by_keyboard(visit):
    report = GALLERY["thousand_classes"]()
    seen = visit(report)
    table = seen.figure("classes")
    recalls = {e.class_: e.value for e in report.estimates if e.metric == "recall" and e.class_}
    table.get_by_role("button", name="recall").focus()
    for descending in (False, True):
        seen.page.keyboard.press("Enter")
        order = [recalls[name] for name in texts(table.locator("tbody th"))]
        assert order == sorted(recalls.values(), reverse=descending)
    table.locator("input").fill("class 987")
    assert texts(table.locator("tbody th:visible")) == ["class 987"]


def test_a_system_keeps_its_colour_in_every_chart_and_theme(visit):
    seen = visit(GALLERY["regression"](), color_scheme="dark")
    page = seen.page
    page.select_option('[data-name="residuals"] select', "forest")
    seen.settle()
    swatch = page.locator('[data-name="metrics"] th', has_text="forest").locator("i")
    colour = swatch.get_attribute("style").removeprefix("background:")
    assert seen.figure("residuals").locator(".mark-line path").get_attribute("stroke") == colour
    dots = seen.figure("scores").locator(".role-mark.mark-symbol path")
    assert [dot.get_attribute("fill") == colour for dot in dots.all()] == [False, True, False]

    def ink():
        page.evaluate("new Promise(requestAnimationFrame)")
        seen.settle()
        fill = page.locator("svg text").first.evaluate("text => getComputedStyle(text).fill")
        return int(fill.removeprefix("rgb(").split(",")[0])

    assert ink() > 200
    page.emulate_media(media="print")
    assert ink() < 60
    page.emulate_media(media="screen")
    page.click("#theme")
    assert ink() < 60


def test_ten_million_rows_make_a_page_under_two_megabytes(tmp_path):
    rng = np.random.default_rng(0)
    score = rng.random(10_000_000)
    gb.score(rng.random(len(score)) < score, score=score).save(tmp_path / "large.html")
    assert (tmp_path / "large.html").stat().st_size < 2e6


def test_the_notebook_view_needs_no_script_and_no_network(browser):
    view = GALLERY["awkward"]()._repr_html_()
    page = browser.new_page(offline=True, java_script_enabled=False)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_content(view)
    assert page.locator("img").bounding_box()["height"] > 300
    assert page.locator("script, b").count() == 0
    assert set(AWKWARD) <= set(texts(page.locator("td")))
    assert requests == [] and len(view) < 100_000
    page.close()

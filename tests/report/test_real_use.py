"""The page as its recipient meets it: long names, rare events, a phone and paper."""

import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from scipy.special import expit

import goldbench as gb
from goldbench.report.names import told_apart

STEM = "Mistral-Small-3.2-24B-Instruct-2506"
SEEDS = [f"{STEM}-seed{n}-quantized-awq-group128-final" for n in (11, 22, 33)]
rng = np.random.default_rng(0)
TRUTH = rng.integers(2, size=600)
SCORES = [expit((2 * TRUTH - 1) * skill + rng.normal(size=600)) for skill in (0.5, 0.8, 1.1)]
PLACES = np.array([f"Northern district of the capital region, ward {n}, urban" for n in "AB"])


def long_names(**more):
    return gb.compare(TRUTH, score=dict(zip(SEEDS, SCORES, strict=True)), **more)


def box(locator):
    found = locator.bounding_box()
    return found | {"right": found["x"] + found["width"], "bottom": found["y"] + found["height"]}


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("ab-猫", max_size=4), max_size=8), st.integers(0, 40), st.integers(0, 40))
def test_names_that_differ_anywhere_stay_apart(cores, before, after):
    names = {"x" * before + one + "y" * 15 + other + "z" * after for one in cores for other in "12"}
    for width in (18, 40):
        short = told_apart(names, width)
        assert len(set(short.values())) == len(names)
        assert all(cell_len(one) <= width for one in short.values())


@pytest.mark.parametrize("width", [390, 1200])
def test_long_names_can_be_told_apart_in_charts_and_tables(visit, width):
    seen = visit(long_names(by=PLACES[np.arange(600) % 2]), width)
    for name in ("scores", "roc", "slices"):
        labels = " ".join(seen.figure(name).locator("svg text").all_text_contents())
        assert all(f"seed{n}" in labels for n in (11, 22, 33)), (name, labels)
    assert re.search(r"\bA\b.*\bB\b", labels)
    pairs = seen.figure("differences").locator("svg .role-axis-label text").all_text_contents()
    assert len({tuple(re.findall(r"seed\d\d", one)) for one in pairs if "− " in one}) == 3
    cut = "cells => cells.filter(c => c.scrollWidth > c.clientWidth + 1).map(c => c.textContent)"
    assert seen.page.locator("th:visible, td:visible").evaluate_all(cut) == []
    assert seen.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_long_names_can_be_told_apart_in_the_terminal():
    report = long_names(by=PLACES[np.arange(600) % 2], metrics="roc_auc")
    lines = report.summary(verbose=True).splitlines()
    assert max(map(cell_len, lines)) <= 80
    pairs = [re.findall(r"seed\d\d", line) for line in lines if " - " in line]
    assert pairs == [["seed33", "seed22"], ["seed33", "seed11"], ["seed22", "seed11"]]
    assert any("ward A" in line for line in lines) and any("ward B" in line for line in lines)


def rare_events():
    rng = np.random.default_rng(1)
    signal = rng.normal(size=40_000)
    truth = (rng.random(len(signal)) < expit(1.5 * signal - 6.6)).astype(int)
    return truth, {
        n: expit(1.5 * signal - 6.6 + e * rng.normal(size=len(truth)))
        for n, e in (("a", 0.1), ("b", 0.8))
    }


def test_the_slider_serves_rare_events(visit):
    truth, scores = rare_events()
    report = gb.compare(truth, score=scores, cost={"fp": 1, "fn": 200}, best_threshold="cost")
    seen = visit(report)
    picker = seen.page.locator('figure[data-name="thresholds"] select')
    first, slider = picker.input_value(), seen.figure("thresholds").locator("input")
    chosen = next(row for row in report.tables["best_threshold"] if row["system"] == first)
    opened = float(slider.get_attribute("aria-valuetext"))
    assert opened == pytest.approx(chosen["threshold"], rel=1e-3)
    slider.press("ArrowRight")
    slider.press("ArrowRight")
    moved = slider.get_attribute("aria-valuetext")
    assert opened < float(moved) < 1.5 * opened
    picker.select_option("b" if first == "a" else "a")
    assert slider.get_attribute("aria-valuetext") == moved
    found = int(truth @ (scores[picker.input_value()] >= float(moved)))
    assert seen.figure("thresholds").locator('[data-step="1"]').inner_text() == str(found)


def test_the_worst_errors_are_the_costliest_and_then_the_surest(visit):
    truth, scores = rare_events()
    amount = np.random.default_rng(2).lognormal(5, 1, len(truth)).round()
    table = pl.DataFrame({"truth": truth, "score": scores["b"], "amount": amount})
    missed = (truth == 1) & (scores["b"] < 0.01)
    report = gb.score(data=table, cost={"fp": 1, "fn": "amount"}, threshold=0.01)
    losses = visit(report).figure("worst").locator("tbody td:last-child").all_inner_texts()
    assert [float(one.replace(",", "")) for one in losses] == sorted(amount[missed])[:-11:-1]
    flat = gb.score(data=table, cost={"fp": 1, "fn": 200}, threshold=0.01).tables["worst"]
    assert [(row["score"], row["loss"]) for row in flat] == [
        (s, 200) for s in sorted(scores["b"][missed])[:10]
    ]


def test_paper_gets_every_column_the_filter_and_legible_charts(visit):
    report = gb.score(
        TRUTH, score=SCORES[0], by=np.char.add("shop ", (np.arange(600) % 40).astype(str))
    )
    seen = visit(report, 1400)
    page, slices = seen.page, seen.figure("slices")
    titles = set(slices.locator("thead th").all_inner_texts())
    slices.locator("[type=search]").fill("shop 3")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 960})
    page.wait_for_selector(".for-print")
    seen.settle()
    assert len(titles) > 12 and set(slices.locator("thead th:visible").all_inner_texts()) == titles
    assert max(box(one)["right"] for one in page.locator("table:visible").all()) <= 680
    assert slices.get_by_text("Filtered by “shop 3”: 11 of 40 rows.").is_visible()
    assert seen.figure("deciles").locator("td:visible").count() > 10
    scales = "all => all.map(s => s.getBoundingClientRect().width / s.getAttribute('width'))"
    assert min(page.locator(".chart svg:visible").evaluate_all(scales)) > 0.9
    page.emulate_media(media="screen")
    page.wait_for_selector(".for-print", state="detached")
    assert page.locator("details[open]").count() == 0


def test_gates_and_trends_show_their_state_their_test_and_a_next_step(visit, tmp_path):
    for score in (SCORES[2], SCORES[1], SCORES[0]):
        gb.score(TRUTH, score=score, record="main", store=tmp_path)
    trend = gb.trend("main", store=tmp_path)
    (paired,) = gb.compare(
        TRUTH, score={"a": SCORES[2], "b": SCORES[0]}, metrics="roc_auc"
    ).comparisons
    assert (trend.comparisons[0].low, trend.comparisons[0].high) == (paired.low, paired.high)
    with pytest.raises(gb.GateFailed) as failure:
        gb.gate(TRUTH, score=SCORES[0], against=SCORES[2])
    reports = {
        "Passed": gb.gate(TRUTH, score=SCORES[2], against=SCORES[0]),
        "Failed": failure.value.report,
        "Worse": trend,
    }
    colours = {}
    for label, report in reports.items():
        page = visit(report, 390).page
        status = page.locator(".status")
        assert status.inner_text() == label and box(status)["bottom"] < box(page.locator("h1"))["y"]
        colours[label] = status.evaluate("one => getComputedStyle(one).backgroundColor")
        test, step = page.locator(".steps dd").all_inner_texts()
        assert "paired" in test and re.search("record|RECORD", step)
    assert colours["Passed"] != colours["Failed"] == colours["Worse"]
    assert "which is worse (p < 0.001)" in " ".join(page.locator("h1").inner_text().split())


def test_on_a_phone_the_verdict_and_the_warnings_come_first(visit):
    seen = visit(long_names(protected=np.arange(600) % 40), 390)
    assert box(seen.page.locator(".opening .findings"))["bottom"] <= box(seen.figure("scores"))["y"]
    assert (
        box(seen.figure("differences").get_by_role("columnheader", name="verdict"))["right"] < 390
    )


def test_numbers_sort_as_numbers_can_be_searched_and_share_their_rounding(visit):
    level = np.repeat(np.arange(-20, 20), np.arange(40) ** 2 + 30)
    truth = np.random.default_rng(3).integers(2, size=len(level))
    said = truth ^ (np.random.default_rng(4).random(len(level)) < 0.2)
    table = visit(gb.score(truth, said, by={"n": level}, bins=0, metrics="accuracy")).figure(
        "slices"
    )
    shown = [one.split()[0] for one in table.locator("tbody td:last-child").all_inner_texts()]
    assert len({len(one) for one in shown}) == 1
    table.get_by_role("button", name="size").click()
    table.get_by_role("button", name="size").click()
    assert table.locator("tbody td").first.inner_text() == "1,551"
    table.locator("[type=search]").fill("1551")
    assert table.locator("tbody tr:visible").count() == 1

    classes = visit(gb.score(level / 2, np.roll(level, 9) / 2, task="classification")).figure(
        "classes"
    )
    classes.get_by_role("button", name="class", exact=True).click()
    assert [float(one) for one in classes.locator("tbody th").all_inner_texts()] == list(
        np.arange(-20, 20) / 2
    )


@pytest.mark.parametrize(("gold", "said"), [("قطة", "كلب"), ("חתול", "כלב")])
def test_an_arrow_between_right_to_left_names_keeps_its_direction(visit, gold, said):
    others = [f"c{n}" for n in range(40)]
    report = gb.score([*others, said, *[gold] * 9], [*others, said, *[said] * 8, gold])
    label = visit(report).figure("confusion").locator("svg .role-axis-label text", has_text="→")
    places = """(text, names) => names.map((name) =>
        text.getStartPositionOfChar(text.textContent.indexOf(name)).x)"""
    first, arrow, second = label.evaluate(places, [gold, "→", said])
    assert first < arrow < second


def test_the_terminal_shows_each_metric_asked_for_in_each_slice():
    metrics, by = ["roc_auc", "recall", "fpr"], {"region": np.where(np.arange(600) % 2, "n", "s")}
    for report in (
        gb.score(TRUTH, score=SCORES[0], by=by, metrics=metrics),
        long_names(by=by, metrics=metrics),
    ):
        rows = " ".join(line for line in str(report).splitlines() if line.startswith("region"))
        assert all(
            f"{one.value:.2f}" in rows or f"{one.value:.3f}" in rows
            for one in report.estimates
            if one.slice
        )


def test_an_estimate_is_fetched_by_name_and_compared_with_a_number():
    region = np.where(np.arange(600) % 2, "north", "south")
    report = gb.score(TRUTH, SCORES[0] > 0.5, by={"region": region}, metrics="accuracy")
    value = np.mean(((SCORES[0] > 0.5) == TRUTH)[region == "north"])
    for name in ("north", "region=north", {"region": "north"}):
        assert report["accuracy", name].value == pytest.approx(value)
    with pytest.raises(KeyError, match="region = south"):
        report["accuracy", "east"]
    animals = gb.score(["cat", "dog", "eel", "cat"], ["cat", "dog", "eel", "dog"])
    found = animals["recall", "cat"]
    assert found == 0.5 and 0.4 < found < 0.6 and found >= 0.5 and f"{found:.0%}" == "50%"
    assert found in {found} and found < animals["recall", "dog"]
    with pytest.raises(ValueError, match="undefined"):
        assert not gb.score([1, 1], score=[0.2, 0.3], metrics="roc_auc")["roc_auc"] < 0.8

"""The browser of items and the found slices, in a real browser, and a gate's broken items."""

import json
import re

import numpy as np
import polars as pl
import pytest

import goldbench as gb

HOSTILE = '</script><b onclick="x">bold</b><!--'
CHAT = json.dumps([{"role": "user", "content": HOSTILE}, {"role": "assistant", "content": "No."}])


def animals(count=6000):
    """One system fails on the young and another in the north, which overlap."""
    rng = np.random.default_rng(0)
    truth, young, north = rng.integers(3, size=count), *(rng.random((2, count)) < 0.15)
    names = np.array(["cat", "dog", "eel"])
    chances = {"old": 0.1, "new": 0.1 + 0.4 * young, "other": 0.1 + 0.5 * north}
    return pl.DataFrame(
        {
            "id": [f"a{i}" for i in range(count)],
            "truth": names[truth],
            **{name: names[(truth + (rng.random(count) < p)) % 3] for name, p in chances.items()},
            "age": np.where(young, "young", "adult"),
            "region": np.where(north, "north", "south"),
            "site": [f"s{i % 3}" for i in range(count)],
            "chat": CHAT,
            "private": "not for the page",
        }
    )


ANIMALS = animals()
BROKEN = (pl.col("old") == pl.col("truth")) & (pl.col("new") != pl.col("truth"))


@pytest.fixture(scope="module")
def report():
    options = {"by": "site", "show": "chat", "find_slices": True, "metrics": "accuracy"}
    return gb.compare(data=ANIMALS, prediction=["old", "new", "other"], **options)


@pytest.fixture(scope="module")
def seen(report, visit_once):
    return visit_once(report, width=390)


@pytest.fixture
def page(seen):
    for name, label in (("old", "old"), ("new", "new"), ("filter", "all items")):
        seen.page.select_option(f"#items [name={name}]", label=label)
    seen.page.fill("#items input", "")
    return seen.page


def sizes(page):
    titles = (text.rsplit(" ", 1) for text in page.locator(".views button").all_text_contents())
    return {title: int(size.replace(",", "")) for title, size in titles}


def listed(page):
    return [text.removeprefix("id ") for text in page.locator("#items h3").all_text_contents()]


def ids(condition):
    return ANIMALS.filter(condition)["id"].to_list()


def test_counts_are_of_all_the_items_and_a_cut_list_says_so(page):
    old, new, other = (pl.col(name) != pl.col("truth") for name in ("old", "new", "other"))
    views = {"Broken": BROKEN, "Fixed": old & ~new, "Wrong in new": new}
    views |= {"Wrong in all": old & new & other, "All": pl.lit(True)}
    assert sizes(page) == {title: len(ids(inside)) for title, inside in views.items()}
    for title, inside in views.items():
        page.locator(".views button", has_text=re.compile(f"^{title}")).press("Enter")
        assert listed(page) and set(listed(page)) <= set(ids(inside))
    assert re.match(r"6,000 items.* holds 2,000 of them", page.inner_text("#items .count"))
    page.locator("#items .more").press("Enter")
    assert len(listed(page)) == 20
    assert page.inner_text(":focus h3") == f"id {listed(page)[10]}"


def test_a_found_slice_shows_every_item_that_its_rule_holds(report, seen, page):
    rules = {
        "new - old: age = young": pl.col("age") == "young",
        "other - old: region = north": pl.col("region") == "north",
    }
    exhibit = seen.figure("found_slices")
    dots = exhibit.locator(".role-mark.mark-symbol path")
    assert dots.count() == len(report.tables["found_slices"])
    for rule, inside in rules.items():
        row = exhibit.locator("tr", has=page.get_by_text(rule, exact=True))
        assert row.locator("td").first.inner_text() == f"{len(ids(inside)):,}"
        row.locator("button").press("Enter")
        assert page.inner_text(":focus") == "Items"
        assert sizes(page)["All"] == len(ids(inside))
        wrong = pl.col(rule.split()[0]) != pl.col("truth")
        assert sizes(page)["Broken"] == len(
            ids(inside & wrong & (pl.col("old") == pl.col("truth")))
        )
        assert listed(page) and set(listed(page)) <= set(ids(inside))


def test_a_confusion_and_a_slice_lead_to_their_items(seen, page):
    page.select_option('[data-name="confusion"] select', "other")
    seen.figure("confusion").locator("td").nth(1).click()
    confused = ids((pl.col("truth") == "cat") & (pl.col("other") == "dog"))
    assert (sizes(page)["All"], listed(page)) == (len(confused), confused[:10])
    seen.figure("slices").get_by_role("button", name="site = s2").press("Enter")
    assert sizes(page)["All"] == len(ids(pl.col("site") == "s2"))
    page.fill("#items input", listed(page)[1].upper())
    assert "The search finds" in page.inner_text("#items .count")
    assert listed(page) and all(
        one.startswith(page.input_value("#items input").lower()) for one in listed(page)
    )


def test_text_stays_text_and_fits_a_phone(page):
    turns = page.locator("#items li").first.locator(".turn").all_text_contents()
    assert turns == [f"user{HOSTILE}", "assistantNo."]
    assert page.locator("b").count() == 0
    assert "not for the page" not in page.content()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_long_answers_are_whole_and_their_differences_marked(browser, tmp_path):
    def answer(city):
        return json.dumps({"about": "word " * 200, "address": {"city": city}})

    gold = [answer("Oslo")] * 2
    new = [answer("Bergen"), "It is in Bergen, I think."]
    old = [answer("Oslo"), "It is in Oslo, I think."]
    report = gb.compare(gold, {"old": old, "new": new}, task="structured", intervals=False)
    page = browser.new_page(offline=True)
    # By itself, since the charts take far longer to draw.
    page.set_content(section(report, tmp_path / "page.html"))
    row = page.locator("#items tr", has_text="address.city")
    assert row.locator("td").all_text_contents() == ['"Oslo"', '"Oslo"', '"Bergen"']
    assert row.locator("mark").all_text_contents() == ['"Bergen"']
    page.get_by_role("button", name="Wrong in all").click()
    assert page.locator(".answer mark").all_text_contents() == ["Oslo", "Bergen"]
    page.close()


def section(report, path):
    report.save(path)
    return re.search('<section id="items">.*?</section>', path.read_text("utf-8"), re.S)[0]


def page_data(report, path):
    return json.loads(re.search('json">(.*?)</script>', section(report, path))[1])[0]


def test_every_slice_has_its_worst_items_however_mild(tmp_path):
    site = np.arange(30_000) % 100
    error = np.random.default_rng(0).random(len(site)) * 1.1**site
    report = gb.score(site + 0.5, site + 0.5 + error, by=site, metrics="mae", intervals=False)
    data = page_data(report, tmp_path / "page.html")
    worst = np.argsort(-error.reshape(-1, 100), axis=0)[:3] * 100 + np.arange(100)
    assert set(worst.flat) <= {int(item[0]) for item in data["items"]}
    assert data["counts"]["all"] == [30_000, *[300] * 100]


def test_long_texts_leave_the_page_under_five_megabytes(tmp_path):
    table = ANIMALS.head(400).with_columns(chat=pl.lit("語<" * 5000))
    report = gb.score(data=table, prediction="new", show="chat", metrics="accuracy")
    data = page_data(report, tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 5e6
    assert 0 < len(data["items"]) < data["counts"]["all"][0] == 400
    assert "4,000 characters left out" in data["items"][0][4][0]


def test_a_failed_gate_tells_of_five_broken_items_and_where_they_gather(tmp_path):
    table = ANIMALS.head(1500).with_columns(question=pl.lit("What is *this*?"))
    old, new = (
        table.select("id", "truth", "age", "question", prediction=s) for s in ("old", "new")
    )
    with pytest.raises(gb.GateFailed) as failure:
        gb.gate(data=new, against=old, show="question", find_slices=True, metrics="accuracy")
    failure.value.report.save(tmp_path / "gate.md")
    text, broken = (tmp_path / "gate.md").read_text("utf-8"), table.filter(BROKEN)
    assert re.findall(r"^- \*\*id .*", text, re.M) == [
        rf"- **id {row['id']}** question: What is \*this\*?; gold: {row['truth']}; "
        f"prediction was {row['old']}, and is now {row['new']}"
        for row in broken.head(5).to_dicts()
    ]
    assert "| age = young |" in text
    for form in (text, str(failure.value.report)):
        assert f"{len(broken) - 5} more" in form

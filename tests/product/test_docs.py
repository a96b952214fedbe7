"""The manual's examples run, its links lead somewhere, and its generated page is current."""

import re
import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import jaccard_score
from sklearn.naive_bayes import GaussianNB

import goldbench as gb
from goldbench.tasks.classification import label_metrics

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


def things_a_reader_has():
    X, y = load_iris(return_X_y=True)
    model = GaussianNB().fit(X, y)
    for name, rows in (("train", slice(0, None, 2)), ("test", slice(1, None, 2))):
        pl.DataFrame(X[rows]).with_columns(label=y[rows]).write_csv(f"{name}.csv")
    chances = model.predict_proba(X)
    report = gb.compare(y == 1, score={"forest": chances[:, 1], "tree": chances[:, 1].round()})
    data = {"X": X[::2], "y": y[::2], "X_test": X[1::2], "y_test": y[1::2]}
    return data | {"gb": gb, "model": model, "out_of_fold": chances[::2], "report": report}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    truth, ids = rng.integers(2, size=200), np.arange(200)
    gold = pl.DataFrame({"id": ids, "truth": truth, "region": rng.choice(["north", "south"], 200)})
    gold.write_csv("gold.csv")
    for name, gap in (("old", 0.2), ("new", 0.4)):
        score = np.clip(rng.normal(0.5 + gap * (truth - 0.5), 0.2), 0.01, 0.99)
        pl.DataFrame({"id": ids, "score": score}).write_csv(f"{name}.csv")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.name != "CONTRIBUTING.md"],
    ids=lambda p: p.name,
)
def test_python_examples_run(page, folder):
    names = {} if page.name in ("README.md", "tutorial.md") else things_a_reader_has()
    before = dict(names)
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    made = [key for key in names if names[key] is not before.get(key) and key != "__builtins__"]
    assert made or list(Path().glob("figures/*"))


def test_the_contributors_metric_works_as_written(monkeypatch):
    monkeypatch.setattr(label_metrics.CATALOGUE, "_metrics", dict(label_metrics.CATALOGUE._metrics))
    exec(blocks(ROOT / "CONTRIBUTING.md", "python")[0], dict(vars(label_metrics)))
    truth, predicted = [1, 1, 0, 0, 1, 1], [1, 0, 1, 0, 1, 1]
    found = gb.score(truth, predicted, metrics="jaccard")["jaccard"]
    assert found.low < found.value == jaccard_score(truth, predicted) < found.high


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


@pytest.mark.parametrize("name", ["metrics", "findings"])
def test_a_generated_page_is_current(name):
    page = runpy.run_path(str(ROOT / "docs" / f"write_{name}.py"))["page"]()
    assert (ROOT / "docs" / f"{name}.md").read_text("utf-8") == page, "run `make docs`"

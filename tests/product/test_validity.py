"""A quick part of the coverage simulation, and its machinery."""

from dataclasses import replace

import numpy as np
import pytest

import goldbench as gb
from benchmarks.validity import __main__ as command
from benchmarks.validity.jobs import Store, simulate
from benchmarks.validity.route import measured
from benchmarks.validity.topic import Topic
from goldbench.inference.intervals import wilson

JOBS = {job.name: job for family in command.FAMILIES.values() for job in family}
TRIALS = 120
HARD = {
    "binary, AUC 0.99, n=30": ["accuracy", "f1", "roc_auc"],
    "binary, AUC 0.9, 2% positive, n=250": ["recall", "roc_auc", "average_precision"],
    "regression, heavy tails, t(5), n=30": ["mse"],
}


def cells(**keywords):
    hard = (
        replace(JOBS[name], keywords={"metrics": own, **keywords}) for name, own in HARD.items()
    )
    return [cell for one in hard for cell in simulate(one, TRIALS).values()]


def holds(found):
    """The targets, less three standard errors of so few trials."""
    slack = 3 * np.sqrt(0.05 * 0.95 / TRIALS)
    return np.mean([cell["coverage"] for cell in found]) >= 0.94 and all(
        min(cell["coverage"], cell["difference_coverage"]) >= 0.92 - slack
        and cell["false_wins"] <= 0.065 + slack
        for cell in found
    )


def test_the_defaults_hold_in_hard_settings():
    assert holds(found := cells()), found


def test_the_percentile_bootstrap_would_not():
    assert not holds(cells(interval="percentile"))


def test_equal_unstable_learners_seldom_get_a_winner():
    found = simulate(JOBS["10 folds, nearest neighbour"], 60)["accuracy"]
    assert found["false_wins"] <= min(found["plain_false_wins"], 0.15)
    assert found["power"] > 0.5


def test_a_sparse_table_does_not_flatter_mutual_information():
    sparse = replace(JOBS["clustering, 30 classes, n=300"], keywords={"metrics": "nmi"})
    assert simulate(sparse, 40)["nmi"]["coverage"] >= 0.9


def test_wilson_bounds_hold_a_perfect_share():
    rows = np.arange(1.0, 400)
    assert (wilson.bound(1.0, rows, 1.96) == 1).all() and not wilson.bound(0.0, rows, -1.96).any()


@pytest.mark.parametrize(
    "name",
    ["series, AR(0.9) classes, in row order, n=500", "clusters, prompts answered 8 times, n=100"],
)
def test_dependent_rows_are_allowed_for_with_no_flag(name):
    found = simulate(JOBS[name], 25)["accuracy"]
    assert found["coverage"] >= 0.85


@pytest.mark.parametrize(
    "name",
    [
        "binary, weights, n=200",
        "rare classes, 24 classes, n=200",
        "clusters, patients with about 6 visits, n=60",
        "clusters, numbered answers, --sample, n=100",
        "series, 12 steps ahead, with dates, n=200",
        "training runs, noisy recipe, 3 runs, --run, n=1000",
    ],
)
def test_a_trial_sees_the_numbers_and_notes_that_a_user_does(name):
    rng, job = np.random.default_rng(0), JOBS[name]
    given = job.populate(rng).draw(rng, job.units) | job.keywords
    ours, theirs = measured(given), gb.compare(**given)
    assert repr([*ours.estimates, *ours.comparisons]) == repr(
        [*theirs.estimates, *theirs.comparisons]
    )


def test_a_run_resumes_and_says_when_the_source_has_changed(tmp_path, monkeypatch, capsys):
    names = {
        "settings": "regression, normal errors, n=30",
        "controls": "as drawn, diabetes, n=250",
        "hostile": "series, AR(0.9) classes, in row order, n=500",
        "contests": "holdout of 30%, nearest centroid",
    }
    monkeypatch.setattr(
        command, "FAMILIES", {family: [JOBS[name]] for family, name in names.items()}
    )
    topic = Topic("Of its own", "Its method.", [JOBS[names["hostile"]]], {"coverage": "Covered"})
    monkeypatch.setattr(command, "TOPICS", [topic])
    (page := tmp_path / "validity.md").write_text("# Old\n\n## Of its own\n\nStale\n\n## Another\n")
    (manual := tmp_path / "statistics.md").write_text("Methods\n")
    store, job = Store(tmp_path, 0), JOBS[names["hostile"]]

    def run(*arguments):
        command.main(["--cells", str(tmp_path), "--docs", str(tmp_path), "--jobs", "1", *arguments])
        return capsys.readouterr().out

    store.extend(job, 2, "another")
    assert "other source" in run("--trials", "4", "--only", "hostile")
    resumed = store.read(job).sums
    assert manual.read_text() == "Methods\n"
    assert "Stale" not in (text := page.read_text()) and text.endswith("|\n\n## Another\n")
    assert "other source" not in run("--trials", "4", "--fresh")
    assert store.read(job).sums == resumed and resumed["accuracy"]["coverage"][1] == 8
    assert manual.read_text().startswith("Methods\n\n## Measured coverage")
    assert names["hostile"] in page.read_text()
    assert run("--trials", "4") == ""

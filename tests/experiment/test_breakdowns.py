"""Slices of a benchmark, its saved predictions, and gold that must stay out of sight."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.naive_bayes import GaussianNB

import goldbench as gb
from goldbench.experiment.execution.fingerprint import file_digests

RNG = np.random.default_rng(0)
TRUTH, REGION = np.arange(300) % 3, RNG.choice(["north", "south"], 300)
NOISE = RNG.normal(size=(300, 2))


def test_clusters_of_different_folds_are_not_pooled_in_a_slice():
    apart = NOISE + 100 * TRUTH[:, None]
    report = gb.benchmark({"k": KMeans(3)}, apart, TRUTH, folds=5, by={"r": REGION}, metrics="ari")
    assert [one.value for one in report.estimates if one.system == "k"] == pytest.approx([1] * 3)


def test_a_slice_is_averaged_over_the_repeats(tmp_path):
    given = {"by": {"r": REGION}, "metrics": "accuracy", "save_predictions": tmp_path / "p.csv"}
    X = NOISE + TRUTH[:, None]
    report = gb.benchmark({"bayes": GaussianNB()}, X, TRUTH, holdout=0.2, repeats=5, **given)
    saved = pl.read_csv(tmp_path / "p.csv").filter(system="bayes")
    north = saved.filter(REGION[saved["id"].to_numpy() - 1] == "north")
    right = north.group_by("repeat").agg((pl.col("truth") == pl.col("prediction")).mean())
    ours, baseline = (
        next(e for e in report.estimates if (e.system, e.slice) == (name, {"r": "north"}))
        for name in ("bayes", "baseline")
    )
    assert ours.low < ours.value == pytest.approx(right["truth"].mean())
    pair = next(one for one in report.comparisons if one.slice == {"r": "north"})
    assert pair.difference == pytest.approx(ours.value - baseline.value)


def test_saved_predictions_read_back_system_by_system(tmp_path):
    systems = {"bayes": GaussianNB(), "rule": lambda X: np.clip(X[:, 0].round(), 0, 2).astype(int)}
    path = tmp_path / "p.csv"
    ran = gb.benchmark(systems, NOISE + TRUTH[:, None], TRUTH, save_predictions=path)
    again = gb.compare(data=path, metrics="accuracy")
    for name in (*systems, "baseline"):
        assert again["accuracy", name].value == pytest.approx(ran["accuracy", name].value)
    pl.read_csv(path).select("system", "id", "truth", "prediction").write_csv(path)
    each = gb.score(data=path, metrics="accuracy")
    assert each["accuracy", "rule"].value == pytest.approx(ran["accuracy", "rule"].value)


def test_tags_in_the_source_reach_no_system(tmp_path):
    rows = ({"id": n, "tokens": ["a", "b"], "tags": ["B-X", "O"]} for n in range(6))
    text = "\n".join(map(json.dumps, rows))
    source, gold = tmp_path / "source.jsonl", tmp_path / "gold.jsonl"
    source.write_text(text)
    gold.write_text(text)

    def peeking(X):
        return X["tags"].to_list() if "tags" in X.columns else [["O", "O"]] * len(X)

    assert gb.benchmark({"s": peeking}, source, gold=gold, task="spans")["recall"].value == 0
    with pytest.raises(gb.InputError, match="same file"):
        gb.benchmark({"s": peeking}, gold, gold=gold, task="spans")


def test_a_gap_is_refused_where_it_would_have_no_effect():
    with pytest.raises(gb.InputError, match="Remove gap"):
        gb.benchmark({"b": GaussianNB()}, NOISE, TRUTH, fold_column=REGION, time=TRUTH, gap=1)


def test_a_linked_folder_is_part_of_a_system(tmp_path):
    for name in ("models", "store"):
        (tmp_path / name).mkdir()
    (tmp_path / "store" / "cut.txt").write_text("1")
    (tmp_path / "store" / "back").symlink_to(tmp_path / "models")
    (tmp_path / "models" / "current").symlink_to(tmp_path / "store")
    found = dict(file_digests([tmp_path / "models"]))
    assert list(found) == [str(tmp_path / "models" / "current" / "cut.txt")]


def test_a_table_of_queries_slices_a_file_of_judgments(tmp_path):
    queries = [f"q{at}" for at in range(12)]
    kinds = "".join(
        f"{query},{'long' if at % 3 else 'short'}\n" for at, query in enumerate(queries)
    )
    (tmp_path / "queries.csv").write_text("id,kind\n" + kinds)
    (tmp_path / "qrels.txt").write_text("".join(f"{q} 0 a 1\n" for q in [*queries, "unasked"]))
    hits = (f"{q} Q0 {'a' if at % 3 else 'b'} 1 1.0 run\n" for at, q in enumerate(queries))
    (tmp_path / "mine.run").write_text("".join(hits))
    (tmp_path / "benchmark.toml").write_text(
        '[data]\nsource = "queries.csv"\ngold = "qrels.txt"\ntask = "retrieval"\nby = "kind"\n'
        '[protocol]\nmetrics = ["P@1"]\n[systems.mine]\npredictions = "mine.run"\n'
    )
    values = {str(one.slice): one.value for one in gb.run(tmp_path / "benchmark.toml").estimates}
    assert values == {"None": 8 / 12, "{'kind': 'long'}": 1, "{'kind': 'short'}": 0}

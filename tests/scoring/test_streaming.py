"""Rows scored in parts, in batches and on a cluster give what they give in memory."""

import os
import pickle
import signal
import threading
import time

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn import metrics as sk

import goldbench as gb
from goldbench.api import accumulator
from goldbench.inference.resampling import sketch
from goldbench.io import parts
from goldbench.io.formats import delimited

SIZE = 24_000


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 300_000)
    monkeypatch.setattr(parts, "PART_CELLS", 40_000)
    monkeypatch.setattr(accumulator, "HELD_CELLS", 10_000)


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    truth, noise = rng.random(SIZE) < 0.3, rng.normal(size=(3, SIZE))
    kind, amount = np.sort(rng.integers(5, size=SIZE)), np.sort(rng.normal(1e7, 2, SIZE))
    return pl.DataFrame(
        {
            "truth": truth.astype(int),
            "old": expit(noise[0] + truth - 1),
            "new": expit(noise[0] + 0.3 * noise[1] + 1.2 * truth - 1),
            "kind": np.array(list("edcba"))[kind],
            "guess": np.array(list("edcbaz"))[kind + (noise[2] > 1)],
            "amount": amount,
            "estimate": amount + noise[1],
            "w": rng.lognormal(size=SIZE),
            "site": rng.integers(3000, size=SIZE),
            "region": rng.choice(np.array(["n", "s", "10", "9", None]), SIZE).tolist(),
        }
    )


def codes(report):
    return {one.code for one in report.findings}


def assert_alike(streamed, whole, width=0.2):
    assert streamed.to_dict()["rows"] == whole.to_dict()["rows"]
    pairs = [*zip(streamed.estimates, whole.estimates, strict=True)]
    for ours, theirs in [*pairs, *zip(streamed.comparisons, whole.comparisons, strict=True)]:
        field = "value" if isinstance(ours, gb.Estimate) else "difference"
        assert (ours.system, ours.metric, ours.slice) == (
            theirs.system,
            theirs.metric,
            theirs.slice,
        )
        assert getattr(ours, field) == pytest.approx(getattr(theirs, field), abs=1e-9, nan_ok=True)
        assert ours.high - ours.low == pytest.approx(
            theirs.high - theirs.low, rel=width, nan_ok=True
        ), ours


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("verb", "columns"),
    [
        (gb.score, {"score": "old"}),
        (gb.score, {"score": "old", "weight": "w", "group": "site"}),
        (gb.score, {"truth": "kind", "prediction": "guess"}),
        (gb.score, {"truth": "amount", "prediction": "estimate"}),
        (gb.compare, {"score": ["old", "new"]}),
    ],
)
def test_a_file_in_parts(rows, tmp_path, ending, verb, columns):
    path = tmp_path / f"rows.{ending}"
    getattr(rows, f"write_{ending}")(path)
    assert len(parts.parts_of(path)) > 3
    streamed, whole = verb(data=path, stream=True, **columns), verb(data=path, **columns)
    assert_alike(streamed, whole)
    assert {one.code for one in streamed.findings} == {
        "streamed",
        *(one.code for one in whole.findings),
    }


def test_the_size_of_the_parts_changes_nothing(rows, tmp_path, monkeypatch):
    monkeypatch.setattr(sketch, "MOST_FINE_BINS", 2000)
    rows.write_parquet(tmp_path / "rows.parquet")
    found = []
    for cells in (40_000, 70_001):
        monkeypatch.setattr(parts, "PART_CELLS", cells)
        report = gb.score(data=tmp_path / "rows.parquet", score="old", stream=True)
        found.append([(one.value, one.low, one.high) for one in report.estimates])
    np.testing.assert_allclose(*found, rtol=1e-7)


@pytest.mark.parametrize(
    ("metric", "peer", "truth", "role", "column"),
    [
        ("roc_auc", sk.roc_auc_score, "truth", "score", "old"),
        ("average_precision", sk.average_precision_score, "truth", "score", "old"),
        ("median_ae", sk.median_absolute_error, "amount", "prediction", "estimate"),
    ],
)
def test_a_binned_value_lies_within_its_stated_bound(
    rows, tmp_path, monkeypatch, metric, peer, truth, role, column
):
    monkeypatch.setattr(sketch, "MOST_FINE_BINS", 1500)
    rows.write_parquet(tmp_path / "rows.parquet")
    found = gb.score(truth, data=tmp_path / "rows.parquet", stream=True, **{role: column})[metric]
    assert (
        0
        < abs(found.value - peer(rows[truth], rows[column]))
        <= float(found.note.split()[-1])
        < 0.01
    )


def test_a_large_file_is_streamed_unless_it_cannot_be(rows, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "LARGE_BYTES", 1000)
    rows.write_csv(tmp_path / "rows.csv")
    given = {"data": tmp_path / "rows.csv", "score": "old"}
    assert [one.code for one in gb.score(**given).findings] == ["streamed"]
    assert "streamed" in codes(gb.score(**given, by="kind"))
    assert "streamed" not in codes(gb.score(**given, best_threshold="f1"))
    with pytest.raises(gb.InputError, match="best_threshold= needs all the rows"):
        gb.score(**given, best_threshold="f1", stream=True)


def test_a_column_read_straight_as_numbers_knows_its_lines_too(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_WORTH_TRYING_CLEAN", 0)
    (tmp_path / "rows.csv").write_text("truth,score\n" + "1,0.75\n0,0.25\n" * 30_000)
    last = parts.parts_of(tmp_path / "rows.csv")[-1].read(None)
    assert last.column("score").place(len(last) - 1).line == 60_001


def test_a_fault_in_a_later_part_names_its_line_in_the_file(tmp_path, cli):
    lines = ["Results", "", "truth,score,remark", *['1,0.75,"a\nb"', "0,0.25,"] * 40_000, "1,n/a,"]
    (tmp_path / "rows.csv").write_text("\n".join(lines) + "\n")
    refused = cli("score", tmp_path / "rows.csv", "--stream")
    assert refused.status == 2 and "line 120004" in refused.err
    result = cli("score", tmp_path / "rows.csv", "--stream", "--missing", "drop", "--json").json
    assert (result["rows"], result["about"]["missing"]["dropped"]) == (80_000, 1)


@pytest.mark.parametrize("size", [900, SIZE])
def test_accumulators_merge_to_the_whole(rows, size):
    rows, workers = rows.head(size), [gb.Accumulator(), gb.Accumulator()]
    buffer = np.empty(300)
    for turn, batch in enumerate(rows.iter_slices(300)):
        buffer[:] = batch["old"]
        workers[turn % 2].update(batch["truth"], score=buffer)
    merged = workers[0].merge(pickle.loads(pickle.dumps(workers[1])))
    assert_alike(merged.report(), gb.score(rows["truth"], score=rows["old"]))


def test_an_accumulator_refuses_what_it_cannot_merge():
    with pytest.raises(gb.InputError, match="same keywords"):
        gb.Accumulator(threshold=0.3).merge(gb.Accumulator())
    with pytest.raises(gb.InputError, match="differ in their columns"):
        gb.Accumulator().update([0, 1], [0, 0]).update([0, 1], score=[0.1, 0.9]).report()


def test_a_cluster_that_loses_a_worker_gives_the_same_result(rows, tmp_path):
    distributed = pytest.importorskip("distributed")
    for number, shard in enumerate(rows.iter_slices(1000)):
        shard.write_parquet(tmp_path / f"part-{number:02}.parquet")
    given = {"data": tmp_path, "score": "old"}
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim, killed = next(iter(client.run(os.getpid).values())), threading.Event()

        def kill_midway():
            deadline = time.monotonic() + 120
            while cluster.scheduler.n_tasks < 8 and time.monotonic() < deadline:
                time.sleep(0.005)
            os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))
            killed.set()

        threading.Thread(target=kill_midway, daemon=True).start()
        on_cluster = gb.score(**given, scheduler=cluster.scheduler_address)
        assert killed.is_set()
    assert on_cluster.to_dict() == gb.score(**given, stream=True).to_dict()


def in_two_parts(folder, first, second):
    for name, part in (("0", first), ("1", second)):
        pl.DataFrame(part).write_parquet(folder / f"{name}.parquet")
    return folder


@pytest.mark.parametrize("void_first", [True, False])
@pytest.mark.parametrize("void", [{"weight": [0.0] * 8}, {"weight": [float("nan")] * 8}])
def test_a_part_with_no_usable_row_is_passed_over(tmp_path, void, void_first):
    rows = {"truth": [0, 1] * 4, "prediction": [0, 1, 1, 1] * 2, "weight": [1.0] * 8}
    folder = in_two_parts(tmp_path, *[rows | void, rows][:: 1 if void_first else -1])
    streamed, whole = (gb.score(data=folder, missing="drop", stream=s) for s in (True, False))
    assert streamed["accuracy"].value == 0.75
    assert streamed.to_dict()["about"]["missing"] == whole.to_dict()["about"]["missing"]


def test_the_first_part_does_not_speak_for_the_whole(tmp_path, monkeypatch):
    amounts = np.linspace(0.1, 9, 30)
    zeros = {"truth": np.zeros(30), "prediction": np.zeros(30)}
    folder = in_two_parts(tmp_path, zeros, {"truth": amounts, "prediction": amounts + 1})
    with pytest.raises(gb.InputError, match=r"later ones like regression.*task="):
        gb.score(data=folder, stream=True)
    report = gb.score(data=folder, stream=True, task="regression")
    assert report["mae"].value == pytest.approx(0.5)
    assert "prediction-equals-truth" not in codes(report)
    monkeypatch.setattr(parts, "LARGE_CELLS", 10)
    assert gb.score(data=folder).to_dict()["task"] == "regression"


def test_an_accumulator_takes_batches_as_they_come():
    seen = gb.Accumulator().update([], []).update([0, 1], {"a": [0, 1], "b": [1, 0]})
    report = seen.update([0, 1], {"b": [1, 0], "a": [0, 1]}).report()
    assert [report["accuracy", name].value for name in "ab"] == [1, 0]
    with pytest.raises(gb.InputError, match="lists in some batches"):
        gb.Accumulator(task="text").update(["a"], ["a"]).update([["a", "b"]], ["b"]).report()


@pytest.mark.parametrize(
    ("verb", "columns"),
    [
        (gb.score, {"score": "old", "by": ["kind", "region"]}),
        (gb.score, {"score": "old", "weight": "w", "group": "site", "by": "region"}),
        (gb.score, {"truth": "kind", "prediction": "guess", "by": "region"}),
        (gb.score, {"truth": "amount", "prediction": "estimate", "by": "kind"}),
        (gb.compare, {"score": ["old", "new"], "by": "kind"}),
    ],
)
def test_slices_of_a_stream(rows, tmp_path, verb, columns):
    rows.write_csv(path := tmp_path / "rows.csv")
    streamed, whole = verb(data=path, stream=True, **columns), verb(data=path, **columns)
    # Two variances from 256 buckets each: the widths differ by 6% on average.
    assert_alike(streamed, whole, width=0.3)
    assert streamed.tables["slices"] == whole.tables["slices"]
    assert codes(streamed) == {"streamed", *codes(whole)}


def test_a_stream_names_its_worst_slice(rows, tmp_path):
    flipped = pl.when(pl.col("kind") == "c").then(1 - pl.col("old")).otherwise("old")
    rows.with_columns(old=flipped).write_parquet(path := tmp_path / "rows.parquet")
    report = gb.score(data=path, score="old", by="kind", stream=True)
    (finding,) = (one for one in report.findings if one.code == "slice-worse")
    assert [one["slice"] for one in finding.evidence["slices"]] == [{"kind": "c"}]


def test_a_slice_far_from_the_others_or_with_one_class_is_as_in_memory(tmp_path):
    rng, far = np.random.default_rng(0), np.repeat([0.0, 1e9, 0.1], 40)
    truth = far + rng.normal(size=120) * (far != 0.1)
    part = {"truth": truth, "prediction": truth + rng.normal(size=120), "place": far.astype(str)}
    part |= {"sick": (truth > 0) * 1, "risk": rng.random(120)}
    given = {"data": in_two_parts(tmp_path, part, part), "by": "place", "bins": 0}
    for columns in (
        {"metrics": "r2"},
        {"truth": "sick", "prediction": "sick", "score": "risk", "metrics": "roc_auc"},
    ):
        streamed, whole = (gb.score(**given, **columns, stream=s).estimates for s in (True, False))
        assert np.isnan([one.value for one in whole]).any()
        np.testing.assert_allclose([e.value for e in streamed], [e.value for e in whole], rtol=1e-9)


def test_the_limit_on_slices_holds_across_parts(tmp_path):
    first, second = (
        {"truth": [0, 1] * 300, "prediction": [1] * 600, "shop": [f"{k}{n}" for n in range(600)]}
        for k in "ab"
    )
    with pytest.raises(gb.InputError, match="1,200 slices, and the limit is 1,000"):
        gb.score(data=in_two_parts(tmp_path, first, second), by="shop", stream=True)


def test_numbers_are_cut_where_the_first_part_has_its_quantiles(tmp_path):
    first, second = (
        {"truth": [0, 1] * 50, "prediction": [1] * 100, "age": np.arange(100) + start}
        for start in (101, 201)
    )
    report = gb.score(data=in_two_parts(tmp_path, first, second), by="age", stream=True)
    sizes = [(one["slice"]["age"], one["rows"]) for one in report.tables["slices"]]
    assert sizes == [("<= 125", 25), ("125 to 150", 25), ("150 to 175", 25), ("> 175", 125)]
    assert "bins-from-first-part" in codes(report)
    folder = in_two_parts(tmp_path, first | {"age": ["unknown"] * 100}, second)
    assert "not cut" in str(gb.score(data=folder, by="age", bins=2, stream=True))


@pytest.mark.parametrize("first_ages", [np.arange(100) + 100, np.full(100, 100)])
def test_unasked_streaming_never_changes_the_slices(tmp_path, monkeypatch, first_ages):
    monkeypatch.setattr(parts, "LARGE_CELLS", 10)
    part = {"truth": [0, 1] * 50, "prediction": [1] * 100}
    folder = in_two_parts(tmp_path, part | {"age": first_ages}, part | {"age": range(200, 300)})
    found, whole = gb.score(data=folder, by="age"), gb.score(data=folder, by="age", stream=False)
    assert found.to_dict() == whole.to_dict()
    assert "streamed" in codes(gb.score(data=folder, by="age", bins=0))


def test_many_slices_get_smaller_sketches_wherever_the_parts_are_cut(rows, tmp_path, monkeypatch):
    rows.with_columns(shop=pl.int_range(SIZE) // 600).write_parquet(path := tmp_path / "a.parquet")
    found = []
    for cells in (40_000, 10**6):
        monkeypatch.setattr(parts, "PART_CELLS", cells)
        report = gb.score(data=path, score="old", metrics="roc_auc", by="shop", bins=0, stream=True)
        found.append([(one.value, one.low, one.high) for one in report.estimates])
    np.testing.assert_allclose(*found, rtol=1e-7)


@pytest.mark.parametrize("columns", [("kind", "guess"), ("amount", "estimate")])
def test_a_streams_fingerprint_follows_the_gold_alone(rows, tmp_path, monkeypatch, columns):
    def fingerprint(frame, ending="parquet"):
        getattr(frame, f"write_{ending}")(path := tmp_path / f"rows.{ending}")
        report = gb.score(*columns, data=path, stream=True)
        return report.to_dict()["about"]["fingerprints"]["data"]

    first = fingerprint(rows)
    monkeypatch.setattr(parts, "PART_CELLS", 70_001)
    assert fingerprint(rows) == fingerprint(rows, "csv") == first
    assert fingerprint(rows.with_columns(pl.col(columns[1]).reverse())) == first
    changed = rows.clone()
    changed[20_000, columns[0]] = rows[0, columns[0]]
    assert len({first, fingerprint(changed), fingerprint(rows.reverse())}) == 3


def test_probabilities_that_crowd_at_one_do_not_widen_the_interval(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.random(SIZE) < 0.3
    score = expit(6 * (rng.normal(size=SIZE) + 3 * truth - 1.5))
    pl.DataFrame({"truth": truth, "score": score}).write_parquet(path := tmp_path / "rows.parquet")
    given = {"data": path, "metrics": ["roc_auc", "average_precision"]}
    assert_alike(gb.score(**given, stream=True), gb.score(**given))

"""Several files in parts, grades in parts, and tallies too wide to keep their replicates."""

import stat

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

import goldbench as gb
from goldbench.inference.resampling import samples
from goldbench.io import parts

rng = np.random.default_rng(0)
ROWS = 3000
ID, TRUTH = np.char.add("u", rng.permutation(ROWS).astype(str)), rng.integers(2, size=ROWS)
SAID = {name: TRUTH ^ (rng.random(ROWS) < wrong) for name, wrong in (("old", 0.3), ("new", 0.2))}


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Their parts end at different rows, and the gold's cannot be counted by its lines."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parts, "PART_BYTES", 9000)
    monkeypatch.setattr(parts, "PART_CELLS", 2100)
    pl.DataFrame({"id": ID, "truth": TRUTH, "note": ["two\nlines"] * ROWS}).write_csv("gold.csv")
    pl.DataFrame({"id": ID, "prediction": SAID["old"]}).write_csv("old.csv")
    pl.DataFrame({"id": ID, "prediction": SAID["new"]}).write_parquet("new.parquet")


def test_streams_join_files_whose_ids_are_in_one_order(files):
    given = {"data": ["old.csv", "new.parquet"], "gold": "gold.csv", "metrics": "accuracy"}
    pl.read_csv("gold.csv").with_columns(**SAID).write_parquet("joined.parquet")
    streamed = gb.compare(**given, stream=True)
    whole = gb.compare("truth", list(SAID), data="joined.parquet", metrics="accuracy", stream=True)
    for name, said in SAID.items():
        assert streamed["accuracy", name].value == pytest.approx(np.mean(said == TRUTH))
    assert streamed.comparisons[0].low == pytest.approx(whole.comparisons[0].low)
    gb.score(data="new.parquet", gold="gold.csv", stream=True, record="main")
    with pytest.raises(gb.GateFailed):
        gb.gate(data="old.csv", gold="gold.csv", stream=True, against="main")


@pytest.mark.parametrize("rows", [slice(None, None, -1), slice(1, None)], ids=["order", "length"])
def test_streams_refuse_files_that_are_out_of_step(files, rows):
    pl.read_csv("old.csv")[rows].write_csv("other.csv")
    with pytest.raises(gb.InputError, match="same order"):
        gb.score(data="other.csv", gold="gold.csv", stream=True)


def test_grades_stream_and_run_on_dask(files):
    from distributed import LocalCluster

    # Only the later parts show that the second outcome is no share.
    calls = np.where(np.arange(ROWS) < 2000, SAID["old"], rng.integers(9, size=ROWS))
    table = pl.DataFrame({"passed": SAID["new"], "calls": calls, "kind": TRUTH})
    table.write_parquet("graded.parquet")
    given = {"data": "graded.parquet", "outcome": ["passed", "calls"], "by": "kind"}
    whole = gb.score(**given)
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", dashboard_address=None
    ) as local:
        remote = gb.score(**given, scheduler=local.scheduler_address)
    for report in (gb.score(**given, stream=True), remote):
        for key in ("passed", "calls", ("passed", {"kind": 1})):
            assert report[key].value == pytest.approx(whole[key].value)
            assert report[key].low == pytest.approx(whole[key].low, abs=0.01)


def test_replicates_made_in_blocks_give_the_same_intervals(monkeypatch):
    truth = rng.integers(40, size=ROWS)
    said = np.where(rng.random(ROWS) < 0.7, truth, rng.integers(40, size=ROWS))
    kept = gb.score(truth, said)
    monkeypatch.setattr(samples, "_WIDEST_KEPT", 100)
    blocked = gb.score(truth, said)
    for one, other in zip(kept.estimates, blocked.estimates, strict=True):
        near = pytest.approx((one.low, one.high), abs=(one.high - one.low) / 8)
        assert one.value == other.value and (other.low, other.high) == near
    exact = binomtest(int((truth == said).sum()), ROWS).proportion_ci()
    assert (blocked["accuracy"].low, blocked["accuracy"].high) == pytest.approx(exact, abs=0.003)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_file_that_is_written_over_keeps_its_permissions(tmp_path, mode):
    (path := tmp_path / "result.json").touch()
    path.chmod(mode)
    gb.score(TRUTH, SAID["new"], intervals=False).save(path)
    assert path.stat().st_size and stat.S_IMODE(path.stat().st_mode) == mode


def test_a_gate_reads_the_columns_that_its_record_named(tmp_path):
    table = pl.DataFrame({"relapsed": TRUTH, "call": SAID["new"]})
    gb.score("relapsed", "call", data=table, record="main", store=tmp_path)
    assert gb.gate(data=table, against="main", store=tmp_path).comparisons[0].difference == 0

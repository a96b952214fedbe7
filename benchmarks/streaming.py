"""Peak memory and time of whole processes on large files, for which it needs 8 GB of disk."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from scipy.special import expit

from benchmarks.scoring import PANDAS_SCRIPT, binary

_BLOCK = 2_000_000
_MOST_BYTES = 1.5e9


def measured(*arguments: object) -> tuple[str, float, float]:
    """A Python process's output, its seconds, and its peak resident bytes."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as out:
        child = psutil.Popen(
            [sys.executable, *map(str, arguments)], stdout=out, stderr=subprocess.DEVNULL
        )
        while child.poll() is None:
            try:
                peak = max(peak, child.memory_info().rss)
            except psutil.NoSuchProcess:
                break
            time.sleep(0.005)
        if child.wait():
            raise SystemExit(f"{arguments} failed")
        out.seek(0)
        return out.read(), time.perf_counter() - start, peak


def write(folder: Path, rows: int) -> None:
    (folder / "shards").mkdir()
    with (folder / "rows.csv").open("wb") as text:
        for number in range(rows // _BLOCK):
            truth, old = binary(_BLOCK, seed=number)
            noise = np.random.default_rng([number, 1]).standard_normal(_BLOCK)
            frame = pl.DataFrame(
                {"truth": truth, "old": old, "new": expit(np.log(old / (1 - old)) + 0.1 * noise)}
            )
            frame.write_csv(text, include_header=number == 0, float_precision=9)
            frame.write_parquet(folder / "shards" / f"{number:03}.parquet", compression="lz4")
    pl.scan_parquet(folder / "shards").sink_parquet(folder / "rows.parquet", compression="lz4")


def large(rows: int, folder: Path) -> None:
    write(folder, rows)
    for file in ("rows.parquet", "rows.csv"):
        for verb, columns in (("score", ["old"]), ("compare", ["old", "new"])):
            flags = [f"--score={column}" for column in columns]
            out, seconds, peak = measured(
                "-m", "goldbench", verb, folder / file, *flags, "--json", "--stream"
            )
            auc, precision = json.loads(out)["estimates"][:2]
            bounds = " and ".join((one["note"] or "0").split()[-1] for one in (auc, precision))
            outcome = "met" if peak < _MOST_BYTES else "MISSED"
            print(
                f"| `{verb}`, {rows:,} rows, {file} | {seconds:.0f} s "
                f"| {peak / 1e9:.2f} GB, {outcome} | AUC {auc['value']:.6f} | bounds {bounds} |",
                flush=True,
            )


def beside_pandas(folder: Path) -> None:
    path = folder / "five.csv"
    pl.DataFrame(dict(zip(("truth", "score"), binary(5_000_000), strict=True))).write_csv(path)
    ours, theirs = (
        measured("-m", "goldbench", "score", path)[2],
        measured("-c", PANDAS_SCRIPT, path)[2],
    )
    print(f"| CSV of 5,000,000 rows | {ours / 1e9:.2f} GB | pandas: {theirs / 1e9:.2f} GB |")


def many_classes() -> None:
    job = (
        "from benchmarks.scoring import wide, gb; truth, chances = wide(); "
        "gb.score(truth, probabilities=chances, classes=range(1000))"
    )
    _, seconds, peak = measured("-c", job)
    print(f"| 1,000 classes, 50,000 rows | {seconds:.1f} s | {peak / 1e9:.2f} GB |")


def sentences(folder: Path) -> None:
    rng, path = np.random.default_rng(0), folder / "tags.parquet"
    sentence = np.arange(1_000_000).repeat(rng.integers(5, 40, 1_000_000))
    truth, other = rng.integers(17, size=(2, len(sentence)))
    sides = {"truth": truth, "prediction": np.where(rng.random(len(truth)) < 0.05, other, truth)}
    names = pl.Series([f"TAG{code}" for code in range(17)])
    tokens = pl.DataFrame({"id": sentence} | {k: names.gather(own) for k, own in sides.items()})
    tokens.group_by("id", maintain_order=True).all().write_parquet(path)
    for flag in ("--stream", "--no-stream"):
        _, seconds, peak = measured("-m", "goldbench", "score", path, "--task=tagging", flag)
        print(f"| Tagging, 1,000,000 sentences, {flag} | {seconds:.0f} s | {peak / 1e9:.2f} GB |")


def billion(folder: Path) -> None:
    """The shards are linked ten times over, since a billion rows would fill the disk."""
    (folder / "billion").mkdir()
    shards = sorted((folder / "shards").iterdir())
    for number in range(1_000_000_000 // _BLOCK):
        (folder / "billion" / f"{number:03}.parquet").hardlink_to(shards[number % len(shards)])
    _, seconds, peak = measured("-m", "goldbench", "score", folder / "billion", "--score=old")
    print(f"| `score`, 1,000,000,000 rows, Parquet | {seconds:.0f} s | {peak / 1e9:.2f} GB |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        beside_pandas(Path(scratch))
        many_classes()
        sentences(Path(scratch))
        large(int(float(sys.argv[1])) if sys.argv[1:] else 100_000_000, Path(scratch))
        billion(Path(scratch))

"""Listing from a large store, the faults that the gate catches, and its false alarms.

Run with `python -m benchmarks.history [TRIALS]`.
"""

import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import goldbench as gb
from tests.laws import faults
from tests.laws.test_laws import IN_ARRAYS

Draw = Callable[[np.random.Generator], dict[str, Any]]


def filled(folder: Path, count: int) -> Path:
    """Ten real records, whose rows in the index are copied up to `count`."""
    rng = np.random.default_rng(0)
    for _ in range(10):
        gb.score(np.arange(500) % 2, score=rng.random(500), record="main", store=folder)
    with closing(sqlite3.connect(folder / "history.sqlite")) as index, index:
        for table in ("records", "systems", "estimates", "manifests", "files"):
            rows = index.execute(f"SELECT * FROM {table}").fetchall()
            copies = ((row[0] + n, *row[1:]) for n in range(10, count, 10) for row in rows)
            marks = ", ".join("?" * len(rows[0]))
            index.executemany(f"INSERT INTO {table} VALUES ({marks})", copies)
        index.execute("UPDATE systems SET answers = answers || record")
    return folder


def listing() -> None:
    with tempfile.TemporaryDirectory() as folder:
        stores = [filled(Path(folder, str(count)), count) for count in (10, 10_000)]
        for flags in ([], ["--limit", "0", "--json"]):
            times: list[list[float]] = [[], []]
            for _ in range(3):
                for own, store in zip(times, stores, strict=True):
                    command = [sys.executable, "-m", "goldbench", "history", "--store", str(store)]
                    start = time.perf_counter()
                    subprocess.run([*command, *flags], check=True, stdout=subprocess.DEVNULL)
                    own.append(time.perf_counter() - start)
            few, many = map(min, times)
            print(
                f"| {' '.join(['history', *flags])} | 10 records: {few:.2f} s | 10,000: "
                f"{many:.2f} s | under 1 s more, {'met' if many - few < 1 else 'MISSED'} |"
            )


def labels(rows: int, metric: str, slices: int = 0) -> Draw:
    def draw(rng: np.random.Generator) -> dict[str, Any]:
        truth = rng.random(rows) < 0.3
        old, new = truth + 0.6 * rng.normal(size=rows) + 0.5 * rng.normal(size=(2, rows))
        by = rng.integers(slices, size=rows) if slices else None
        given = {"truth": truth, "score": new, "against": old, "threshold": 0.5}
        return given | {"metrics": metric, "by": by}

    return draw


def skewed_errors(rng: np.random.Generator) -> dict[str, Any]:
    truth = rng.normal(size=200)
    old, new = truth + rng.lognormal(size=(2, 200))
    by = rng.integers(4, size=200)
    return {"truth": truth, "prediction": new, "against": old, "metrics": "rmse", "by": by}


def folds(rng: np.random.Generator) -> dict[str, Any]:
    """One learner on either of two features that are equally good."""
    y = rng.integers(2, size=200)
    old, new = (
        gb.benchmark(
            {"nearest": KNeighborsClassifier(1)},
            y[:, None] + rng.normal(size=(200, 1)),
            y,
            folds=5,
            metrics=["accuracy"],
            intervals=False,
        )
        for _ in range(2)
    )
    return {"truth": new, "against": old}


SETTINGS = {
    "accuracy, 50 rows": labels(50, "accuracy"),
    "f1, 500 rows": labels(500, "f1"),
    "roc_auc, 500 rows": labels(500, "roc_auc"),
    "roc_auc, 300 rows, 8 slices": labels(300, "roc_auc", 8),
    "rmse, skewed errors, 200 rows, 4 slices": skewed_errors,
    "accuracy, 5 folds of 200 rows": folds,
}


def false_alarms(trials: int) -> None:
    for name, draw in SETTINGS.items():
        rng, failures = np.random.default_rng(0), 0
        for _ in range(trials):
            try:
                gb.gate(**draw(rng))
            except gb.GateFailed:
                failures += 1
        outcome = "met" if failures <= 0.05 * trials else "MISSED"
        print(f"| {name} | failed {failures} of {trials:,} | at most 5%, {outcome} |", flush=True)


def catalogue(trials: int) -> None:
    caught = [one for world in IN_ARRAYS for one in faults.planted(world).values()]
    print(f"| Planted faults | caught {sum(caught)} of {len(caught)} | all |", flush=True)
    for change in faults.HARMLESS:
        tried = (
            faults.alarms(world, change, seed) for world in IN_ARRAYS for seed in range(trials)
        )
        alarms = [one for one in tried if one is not None]
        print(f"| {change} | failed {sum(alarms)} of {len(alarms):,} | at most 5% |", flush=True)


def best_of_many(trials: int, systems: int = 20, rows: int = 1000) -> None:
    rng, failures = np.random.default_rng(0), 0
    for _ in range(trials):
        truth = rng.integers(2, size=rows)
        new, *old = truth ^ (rng.random((systems + 1, rows)) < 0.2)
        past = gb.compare(truth, {str(at): one for at, one in enumerate(old)}, metrics="accuracy")
        best = int(np.argmax([(one == truth).mean() for one in old]))
        failures += faults.fails(truth=truth, prediction=new, against=past, system=str(best))
    print(f"| Against the best of {systems} | failed {failures} of {trials:,} | at most 5% |")


def main(trials: int = 500) -> None:
    listing()
    catalogue(trials // 10)
    best_of_many(trials // 2)
    false_alarms(trials)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

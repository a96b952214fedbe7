"""Leaderboards: how often all true ranks lie in their intervals at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

import goldbench as gb
from benchmarks.validity.fewer_labels import REFERENCE
from benchmarks.validity.shares import Shares, generator
from benchmarks.validity.topic import Topic

_POOL = 50_000


@cache
def equals(systems: int, copies: int = 1) -> np.ndarray:
    """Grades of equal systems on items of unequal difficulty. Copies differ on 2% of the items."""
    rng = np.random.default_rng(0)
    chance = rng.beta(1, 0.6, _POOL)
    draws = np.repeat(rng.random((systems // copies, _POOL)), copies, axis=0)
    if copies > 1:
        draws = np.where(rng.random(draws.shape) < 0.03, rng.random(draws.shape), draws)
    # Each system passes exactly as many of the pool's items.
    return np.argsort(np.argsort(draws - chance, axis=1), axis=1) < round(chance.sum())


@cache
def swe_bench() -> np.ndarray:
    table = pl.read_csv(Path(str(REFERENCE)) / "model_results" / "swebench_25.csv.gz")
    return table.pivot("system", index="id", values="resolved").drop("id").to_numpy().T


@dataclass(frozen=True)
class Board:
    name: str
    grades: Callable[[], np.ndarray]
    items: int
    trials: int = 400

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        pool = self.grades().astype(float)
        true = pool.mean(axis=1)
        for trial in trials:
            drawn = generator(self.name, seed, trial).integers(pool.shape[1], size=self.items)
            report = gb.compare(outcome={str(at): own for at, own in enumerate(pool[:, drawn])})
            rows = report.tables["leaderboard"]
            own = true[[int(row["system"]) for row in rows], None]
            best, worst = (np.array([r[key] for r in rows]) for key in ("best_rank", "worst_rank"))
            # Systems that are tied could have any of the places that they share.
            held = (best <= 1 + (true > own).sum(axis=1)) & ((true >= own).sum(axis=1) <= worst)
            shares.add("outcome", coverage=held.all(), width=np.mean(worst - best) / len(rows))


LEADERBOARDS = Topic(
    "Leaderboards",
    """
Each trial draws items from a pool whose ranks are known. Coverage is the share of trials in which
every system's interval holds every rank that it has, with ties; the target is 94%. Width is the
mean interval as a share of the board.
""",
    [
        Board("5 equal systems, n=200", partial(equals, 5), 200),
        Board("20 equal systems, n=100", partial(equals, 20), 100),
        Board("20 equal systems, n=1000", partial(equals, 20), 1000),
        Board("4 equal systems in 5 near copies each, n=1000", partial(equals, 20, 5), 1000),
        *([Board("SWE-bench, 25 systems, n=500", swe_bench, 500)] if REFERENCE else []),
    ],
    {"coverage": "Coverage", "width": "Width"},
)

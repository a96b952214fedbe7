"""A year of a large log beside a plain report of it: `python -m benchmarks.monitoring`."""

import numpy as np
import polars as pl
from scipy.special import expit

import goldbench as gb
from benchmarks.harness import Race, race

ROWS = 10_000_000


def _log(rows: int, seed: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    score = expit(1.5 * rng.standard_normal(rows))
    seconds = rng.integers(52 * 7 * 86_400, size=rows).astype("timedelta64[s]")
    date = np.datetime64("2026-01-05", "us") + seconds
    return pl.DataFrame({"date": date, "truth": (rng.random(rows) < score) * 1, "score": score})


def main() -> list[Race]:
    live, reference = _log(ROWS, 0), _log(ROWS // 13, 1).drop("date")

    def ours() -> float:
        report = gb.monitor(live, time="date", period="week", against=reference)
        return report["roc_auc", "model"].value

    def theirs() -> float:
        return gb.score(data=live.drop("date"))["roc_auc"].value

    work = "`monitor`, 10M unsorted rows over 52 weeks"
    return [race(work, ours, "Our plain report", theirs, target=1 / 3)]


if __name__ == "__main__":
    main()

"""A clean 5M-row CSV, read into classes and numbers, beside `polars.read_csv`."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Race, race
from goldbench.io.reading import read_rows
from goldbench.io.sources import Sources

ROWS = 5_000_000


def load(path: Path) -> float:
    inputs = read_rows(Sources(data=path))
    answers = inputs.systems[0].columns
    for column in (inputs.gold.columns["truth"], answers["prediction"]):
        column.missing()
        column.labels()
    answers["score"].missing(numeric=True)
    return float(answers["score"].numbers().sum())


def main() -> list[Race]:
    random = np.random.default_rng(0)
    classes = pl.Series(["good", "bad"])
    frame = pl.DataFrame(
        {
            "id": np.arange(ROWS),
            "truth": classes.gather(random.integers(0, 2, ROWS)),
            "prediction": classes.gather(random.integers(0, 2, ROWS)),
            "score": random.random(ROWS),
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clean.csv")
        races = []
        for work, table in (("", frame.drop("id")), (" with ids", frame)):
            table.write_csv(path)
            races.append(
                race(
                    f"Load a 5M-row CSV{work}",
                    lambda: load(path),
                    "polars.read_csv",
                    lambda: float(pl.read_csv(path)["score"].sum()),
                    target=1 / 2.5,
                )
            )
    return races


if __name__ == "__main__":
    main()

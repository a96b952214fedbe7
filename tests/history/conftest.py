import numpy as np
import polars as pl
import pytest


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write():
    """Writes predictions for 400 rows, right except on the rows in `wrong`."""

    def write(path, wrong=(), **columns):
        rows = np.arange(400)
        truth = rows % 2
        frame = pl.DataFrame(
            {
                "id": [f"r{row}" for row in rows],
                "truth": truth,
                "prediction": np.where(np.isin(rows, wrong), 1 - truth, truth),
                "region": np.where(rows < 40, "north", "south"),
            }
            | columns
        )
        frame.write_csv(path)
        return frame

    return write

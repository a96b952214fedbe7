"""A gold standard is the same in any format and order, and differs if any answer does."""

import numpy as np
import polars as pl
import pytest

import goldbench as gb
from goldbench.api.history import evaluation_of


def fingerprint(*arguments, **keywords):
    return evaluation_of(gb.score(*arguments, intervals=False, **keywords), "").fingerprint


@pytest.mark.parametrize(
    "truth",
    [[0, 1, 1, 0], ["cat", "dog", "NA", "cat"], [0.1, 2.0, -1e-7, 1 / 3], [True, False] * 2],
)
def test_format_and_row_order_do_not_count(truth):
    frame = pl.DataFrame({"id": [3, 10, 2, 1], "truth": truth, "prediction": truth})
    frame.write_csv("a.csv")
    frame.reverse().write_parquet("a.parquet")
    frame.sort("id").write_ndjson("a.jsonl")
    sources = (frame, frame.to_pandas(), "a.csv", "a.parquet", "a.jsonl")
    assert len({fingerprint(data=source) for source in sources}) == 1


def test_spelling_does_not_count():
    classes = ([1, 0], [1.0, 0.0], [True, False], ["1.0", "0"], ["TRUE", "false"])
    assert len({fingerprint(truth, truth) for truth in classes}) == 1
    numbers = ([0.1, 2.0], np.float32([0.1, 2]), ["0.10", "2"], ["1e-1", "2.0e0"], ["1.0e-1", "2."])
    assert len({fingerprint(truth, [0.5, 1.5], task="regression") for truth in numbers}) == 1
    lists = ([["a", "b"], []], ['["a", "b"]', "[]"])
    assert len({fingerprint(truth, truth, task="multilabel") for truth in lists}) == 1


def test_slices_groups_and_predictions_do_not_count():
    assert fingerprint([1, 0], [1, 0]) == fingerprint([1, 0], [0, 0], by=["a", "b"], group=[1, 2])


def test_every_real_change_counts():
    found = [
        fingerprint([1, 0], [1, 0]),
        fingerprint([0, 1], [1, 0]),
        fingerprint([1, 0], [1, 0], weight=[1, 2]),
        fingerprint([1, 0], [1, 0], id=["7", "8"]),
        fingerprint([1, 0], [1, 0], id=["007", "8"]),
        fingerprint([1, 0], [1, 0], id=["8", "7"]),
        fingerprint(["ab", "c"], ["c", "c"]),
        fingerprint(["a", "bc"], ["a", "a"]),
        *(fingerprint([0.5, x], [0.5, 1.5]) for x in (1.25, 1.25001)),
        *(fingerprint([1.7e9 + 0.5, 1.7e9 + x], [0.5, 1.5]) for x in (1.25, 1.5)),
        *(fingerprint([t], [t], task="spans") for t in (["O", "B-X"], ["B-X", "O"])),
    ]
    assert len(set(found)) == len(found)

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from goldbench.core.errors import InputError
from goldbench.core.labels import label_key, natural_order
from goldbench.io.columns.convert import as_column


def shown(labels):
    return [None if code < 0 else labels.names[code] for code in labels.codes]


class Tensor:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values)


HOLDERS = {
    "list": list,
    "objects": lambda cells: np.array(cells, object),
    "pandas": pd.Series,
    "pandas nullable": lambda cells: pd.Series(cells).convert_dtypes(),
    "pandas arrow": lambda cells: pd.Series(cells).convert_dtypes(dtype_backend="pyarrow"),
    "pandas categorical": lambda cells: pd.Series(cells, dtype="category"),
    "polars": pl.Series,
    "polars categorical": lambda cells: pl.Series(cells).cast(pl.String).cast(pl.Categorical),
    "arrow": pa.array,
    "arrow chunks": lambda cells: pa.chunked_array([cells[:2], cells[2:]]),
    "arrow dictionary": lambda cells: pa.array(cells).dictionary_encode(),
    "tensor": Tensor,
    "(n, 1)": lambda cells: np.array(cells, object)[:, None],
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize(
    ("cells", "kind", "names"),
    [([10, None, 2, 10], "integer", ("2", "10")), (["b", None, "NA", "b"], "text", ("NA", "b"))],
)
def test_every_holder_gives_the_same_column(holder, cells, kind, names):
    column = as_column(HOLDERS[holder](cells), "y")
    texts = [None if cell is None else str(cell) for cell in cells]
    assert (column.kind, column.labels().names, column.keys().names) == (kind, names, names)
    assert shown(column.labels()) == list(column.texts()) == texts
    assert column.missing().tolist() == [False, True, False, False]
    taken = column.take(np.array([2, -1, 1]))
    assert shown(taken.labels()) == [texts[2], None, None]
    assert str(taken.place(0)) == "y, position 2"
    assert list(as_column(column.series(), "y").texts()) == texts


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "uint64", "float32", "float64"])
@pytest.mark.parametrize("values", [[0, 1], [0, 3, 7], [-128, 5, 127], [1, 255], [2, 10**7]])
def test_labels_of_arrays_agree_with_unique(dtype, values):
    rows = np.append(np.random.default_rng(0).choice(values[:-1], 5000), values[-1]).astype(dtype)
    distinct, codes = np.unique(rows, return_inverse=True)
    labels = as_column(rows, "y").labels()
    assert labels.names == tuple(str(int(value)) for value in distinct)
    assert np.array_equal(labels.codes, codes)


def test_text_labels_follow_the_core_rule():
    cells = [
        "1",
        "1.0",
        "+1",
        "True",
        " 0",
        "-0",
        "false",
        "007",
        "e\u0301",
        "é",
        "10",
        "2.5",
        "a.",
    ]
    labels = as_column(cells, "y").labels()
    assert [label_key(name) for name in shown(labels)] == [label_key(cell) for cell in cells]
    assert len(labels.names) == len({label_key(cell) for cell in cells})
    assert list(labels.names) == sorted(labels.names, key=natural_order)


def test_many_distinct_keys():
    cells = [f"r{number}" for number in np.random.default_rng(0).permutation(12_000)] + [None]
    assert shown(as_column(cells, "id").keys()) == cells


def test_a_class_or_a_gap_that_first_appears_far_down():
    for last, name in (("c", "c"), (" ", None), (None, None)):
        column = as_column(["b", "a"] * 6000 + [last], "y")
        assert shown(column.labels()) == ["b", "a"] * 6000 + [name]
        assert (column.missing() is None) == (name is not None)


def test_ids_keep_their_digits():
    assert as_column(["007", "7"], "id").keys().names == ("007", "7")
    assert as_column([2**60 + 1, None, 2**60], "id").keys().names == (str(2**60), str(2**60 + 1))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1.0", "2"], "integer"),
        (["0.3", "n/a", "0.7"], "real"),
        (["1", "0", "NA"], "text"),
        (["TRUE", "false"], "boolean"),
        (['["a"]', "[]"], "list"),
        ([["a"], []], "list"),
    ],
)
def test_kind(cells, kind):
    assert as_column(cells, "y").kind == kind


@pytest.mark.parametrize(
    "cells",
    [
        [["a", "b"], [], ["c"]],
        [{"b", "a"}, None, ("c",)],
        ['["a", "b"]', "[]", '["c"]'],
        ["['a' 'b']", "", "['c']"],
        ["{a,b}", "{}", "c"],
        ["a; b", None, "c"],
    ],
)
def test_lists(cells):
    rows, values = as_column(cells, "y").lists(separators=";|")
    assert (rows.tolist(), list(values.texts())) == ([0, 0, 2], ["a", "b", "c"])


def test_free_text_in_brackets_is_one_value():
    cells = ["[citation needed]", "(a)", None]
    assert list(as_column(cells, "y").lists()[1].texts()) == cells[:2]


@pytest.mark.parametrize("values", [np.zeros((2, 2)), {"a": 1}, 3, np.array([1j])])
def test_what_is_no_column_is_refused(values):
    with pytest.raises(InputError, match="y_pred"):
        as_column(values, "y_pred")


def test_arrays_need_no_polars_and_pandas_needs_no_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
import numpy as np
from goldbench.io.reading import read_rows
from goldbench.io.sources import Sources
scores = np.array([0.2, 0.9])
inputs = read_rows(Sources(truth=np.array([0, 1]), score=scores))
assert inputs.gold.columns["truth"].labels().codes.dtype == np.int8
assert inputs.systems[0].columns["score"].numbers() is scores
assert "polars" not in sys.modules
import pandas as pd
frame = pd.DataFrame({"truth": ["a", None], "prediction": pd.Categorical(["b", "a"])})
inputs = read_rows(Sources(data=frame))
assert inputs.gold.columns["truth"].texts() == ["a", None]
assert inputs.systems[0].columns["prediction"].texts() == ["b", "a"]
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

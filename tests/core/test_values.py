"""Arithmetic, labels, sorting, tallies and the parameters of metrics."""

import gc

import numpy as np
import pytest

from goldbench.core import parallel, sorting
from goldbench.core.arrays import effective_count, ratio
from goldbench.core.errors import InputError
from goldbench.core.files import replacing
from goldbench.core.garbage import uncollected
from goldbench.core.labels import MISSING, Labels, label_key, natural_order
from goldbench.core.metric import Form, Metric, Parameter
from goldbench.core.tally import Buckets, Tally


def test_a_ratio_over_zero_is_undefined():
    np.testing.assert_array_equal(ratio([1, 0, 3], [0, 0, 2]), [np.nan, np.nan, 1.5])


def test_effective_count_is_kishs_at_any_scale():
    for scale in (1e-200, 1, 1e200):
        assert effective_count(scale * np.array([1.0, 2, 3])) == pytest.approx(36 / 14)
    assert effective_count(np.zeros(3)) == 0


def test_spellings_of_one_class_share_a_key():
    assert {label_key(one) for one in (1, 1.0, "1", " +1.00 ", True, "TRUE")} == {"1"}
    assert label_key("caf\u00e9") == label_key("cafe\u0301")
    assert len({label_key(one) for one in ("1", "01", "1.5", "a", "A")}) == 5
    assert sorted(["b", "10", "nan", "2"], key=natural_order) == ["2", "10", "b", "nan"]


def test_recoding_keeps_missing_rows_missing():
    labels = Labels(np.array([0, MISSING, 1]), ("a", "b"))
    assert labels.recoded([5, 0]).tolist() == [5, MISSING, 0]


@pytest.mark.parametrize("rows", [50, 250_000])
@pytest.mark.parametrize("least", [0, -np.inf])
def test_sorting_equals_numpys(rows, least):
    values = np.random.default_rng(0).normal(size=rows).round(2).clip(least)
    values[:3] = -0.0, 0.0, np.inf
    np.testing.assert_array_equal(values[sorting.order_of(values)], np.sort(values))
    np.testing.assert_array_equal(sorting.ascending(values.copy()), np.sort(values))


def test_values_that_differ_only_in_their_last_bits_are_put_in_order():
    rng = np.random.default_rng(0)
    values = rng.normal(size=250_000)
    values[::2] = values[1::2] * (1 + 1e-15 * rng.integers(-50, 50, 125_000))
    order = sorting._order_by_leading_bits(values)
    np.testing.assert_array_equal(order, np.argsort(values, kind="stable"))


def test_the_search_for_garbage_is_left_as_it_was_found():
    with pytest.raises(InputError), uncollected():
        with uncollected():
            pass
        assert not gc.isenabled()
        raise InputError("A file is broken.")
    assert gc.isenabled()


def test_chunks_cover_the_rows_in_order():
    rows = np.arange(2 * parallel.CHUNK_ROWS + 1)
    parts = parallel.in_threads(rows.__getitem__, parallel.chunks(len(rows), width=20))
    np.testing.assert_array_equal(np.concatenate(list(parts)), rows)


def test_buckets_hold_the_weight_of_each_cell():
    buckets, cell = Buckets(np.array([0, 2, 2, 0]), 3), np.array([1, 0, 0, 0])
    assert buckets.cells(cell, 2, np.array([1.0, 2, 3, 4])).tolist() == [[4, 1], [0, 0], [5, 0]]
    assert buckets.total_weight(None, 4).tolist() == [2, 0, 2]
    assert Buckets().cells(cell, 2, None).tolist() == [[3, 1]]


def test_only_tallies_of_one_frame_add_up():
    one, other = (Tally(np.ones(2), ("bins", np.array([0, edge]))) for edge in (1, 2))
    assert (one + Tally(np.ones(2), ("bins", np.array([0, 1])))).sums.tolist() == [2, 2]
    with pytest.raises(ValueError, match="cannot be merged"):
        one + other


TOP = Metric(
    name="top",
    summary="",
    form=Form.PER_UNIT,
    function=lambda rows, k: rows[:k],
    best="high",
    interval=None,
    parameter=Parameter("K", 1, 9, example="5", whole=True),
)


def test_a_parameter_reaches_the_function():
    assert (TOP.spelling, TOP.at("2").name, TOP.at("2").function("abc")) == ("top@K", "top@2", "ab")


@pytest.mark.parametrize("text", [None, "", "0", "10", "2.5", "nan", "two"])
def test_a_bad_parameter_gets_an_example(text):
    with pytest.raises(InputError, match=r"whole number from 1 to 9.*top@5"):
        TOP.at(text)


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    target = tmp_path / "a.txt"
    target.write_text("old")
    with pytest.raises(KeyError), replacing(target) as scratch:
        scratch.write_text("half")
        raise KeyError
    assert [(one.name, one.read_text()) for one in tmp_path.iterdir()] == [("a.txt", "old")]

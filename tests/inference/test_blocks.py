"""Whole blocks of rows are summed by their pattern, and must agree with counting row by row."""

import numpy as np
import pytest

from goldbench.inference.resampling.blocks import Blocks
from goldbench.inference.resampling.independent import Independent
from goldbench.inference.resampling.units import hashed


@pytest.mark.parametrize(("size", "first", "count"), [(1024, 0, 1), (1024, 3, 2), (128, 40, 8)])
def test_blocks_give_the_sums_of_their_rows(size, first, count):
    rows = np.arange(first << 16, (first + count) << 16)
    blocks = Independent(10**7, 5, None, size).buckets(slice(rows[0], rows[-1] + 1))
    bucket = hashed(rows, 5, size).index
    values = np.random.default_rng(0).normal(size=len(rows))
    expected = np.bincount(bucket, values, size)

    assert isinstance(blocks, Blocks)
    np.testing.assert_array_equal(blocks.index, bucket)
    np.testing.assert_array_equal(blocks.total_weight(None, len(rows)), np.bincount(bucket))
    np.testing.assert_array_equal(blocks.sums(values > 0), np.bincount(bucket, values > 0))
    np.testing.assert_allclose(blocks.sums(values), expected, atol=1e-11)

    arranged, (moved,) = blocks.arranged(values)
    np.testing.assert_allclose(arranged.sums(moved), expected, atol=1e-11)
    np.testing.assert_allclose(np.bincount(arranged.index, moved), expected, atol=1e-11)
    np.testing.assert_array_equal(arranged.arranged(moved)[1][0], moved)

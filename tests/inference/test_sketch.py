"""A sketch's bins hold exactly the values between their edges, however the rows came in parts."""

from functools import reduce
from operator import add

import numpy as np
import pytest

from goldbench.core.tally import Buckets
from goldbench.inference.resampling.sketch import Sketch

DRAWS = {
    "even": lambda rng, rows: rng.random(rows),
    "signed": lambda rng, rows: rng.normal(0, 1000, rows),
    "tied": lambda rng, rows: rng.random(rows).round(2),
    "crowded at both ends": lambda rng, rows: rng.beta(0.05, 0.05, rows),
    "constant": lambda rng, rows: np.zeros(rows),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.parametrize("weighted", [False, True])
def test_parts_merge_into_the_sketch_of_the_whole(draw, weighted):
    rng, rows = np.random.default_rng(0), 20_000
    values, side, bucket = draw(rng, rows), rng.random(rows) < 0.3, rng.integers(4, size=rows)
    weights = rng.random(rows) if weighted else np.ones(rows)

    def sketch(at):
        own = weights[at] if weighted else None
        return Sketch.of(values[at], side[at], own, Buckets(bucket[at], 4), among=200)

    whole = sketch(slice(None))
    merged = reduce(add, map(sketch, np.split(np.arange(rows), [1, 65, 193, 9000])))
    for one in whole, merged:
        assert np.array_equal(one.coarse.lowest, whole.coarse.lowest)
        assert np.array_equal(one.fine.lowest, whole.fine.lowest)
        for bins, most, keys in zip((one.fine, one.coarse), one.most, ((), (bucket,)), strict=True):
            place = np.searchsorted(bins.highest, values)
            assert len(bins.lowest) <= most and (bins.lowest[place] <= values).all()
            counted = np.zeros(bins.weights.shape)
            np.add.at(counted, (*keys, side.astype(int), place), weights)
            assert np.allclose(bins.weights, counted)
        assert np.allclose(one.squared_weights, [sum(weights[side == s] ** 2) for s in (0, 1)])

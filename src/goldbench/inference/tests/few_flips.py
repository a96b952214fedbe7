"""How small a p-value can be where two systems differ on only a few units."""

import math

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.inference.resampling.samples import Sample, TallySample

_FEW = 30


def least_p_value(first: Sample, second: Sample) -> float:
    """That of the exact sign test on the units where they differ, or 0 where those are many."""
    if isinstance(first, TallySample) and isinstance(second, TallySample):
        ours, theirs = first.tallied, second.tallied
        paired = ours.exact is ours.total and ours.total.merges_with(theirs.total)
        if paired and len(first.by_run) == len(second.by_run) == 1:
            swapped = first.of(ours.total.holding(ours.left_out.sums + theirs.buckets.sums))
            # A swap without which the metric is undefined counts as a difference.
            effects = np.nan_to_num(swapped - first.value, nan=math.pi)
            return sign_bound(effects[np.abs(effects) > 1e-12 * abs(first.value)])
    return 2.0 ** (1 - min(first.units.count, 1000))


def sign_bound(effects: Floats) -> float:
    """From each unit's effect on a difference. None of them is zero.

    Flips of one size get the exact binomial test. Unequal effects could at best all agree.
    """
    if not 0 < len(effects) <= _FEW:
        return 0.0
    flips = effects / np.abs(effects).min()
    # Among many rows, two flips may have fallen in one bucket.
    if not np.isin(flips.round(6), (-2, -1, 1, 2)).all() or np.abs(flips).mean() > 1.2:
        return 2.0 ** (1 - len(effects))
    count, wins = round(np.abs(flips).sum()), round(flips[flips > 0].sum())
    tail = sum(math.comb(count, own) for own in range(min(wins, count - wins) + 1))
    return min(1.0, tail / 2.0 ** (count - 1))

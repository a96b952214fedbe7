"""Sums over the points that lie before one bound and below another, in n log n."""

import numpy as np

from goldbench.core.arrays import Floats, Ints


def prefix_sums(values: Floats) -> Floats:
    """Entry i is the sum of the first i values."""
    sums = np.zeros(len(values) + 1)
    np.cumsum(values, out=sums[1:])
    return sums


def dominance_sums(ranks: Ints, weights: Floats, stops: Ints, limits: Ints) -> Floats:
    """For each query, the weight of the points before its stop whose rank is below its limit.

    A wavelet matrix, built as it is searched. Each level moves the points whose bit is 0 to the
    front, so those that share a limit's leading bits stay in one range. Where the limit's next
    bit is 1, the zeros of that range lie below it.
    """
    sums, starts = np.zeros(len(stops)), np.zeros(len(stops), np.intp)
    zeros = np.zeros(len(ranks) + 1, np.intp)
    levels = int(max(ranks.max(initial=0), limits.max(initial=0))).bit_length()
    for level in reversed(range(levels)):
        is_zero = ranks & (1 << level) == 0
        np.cumsum(is_zero, out=zeros[1:])
        order = np.concatenate([np.flatnonzero(is_zero), np.flatnonzero(~is_zero)])
        ranks, weights = ranks[order], weights[order]
        total_weight, bit = prefix_sums(weights[: zeros[-1]]), (limits >> level) & 1
        first, last = zeros[starts], zeros[stops]
        sums += bit * (total_weight[last] - total_weight[first])
        starts = first + bit * (zeros[-1] + starts - 2 * first)
        stops = last + bit * (zeros[-1] + stops - 2 * last)
    return sums

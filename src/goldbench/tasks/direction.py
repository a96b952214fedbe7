"""Whether scores put two sets of rows in the wrong order, beyond chance."""

import math

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.findings import FindingType

SCORES_REVERSED = FindingType(
    "scores-reversed", "warning", "A system's scores or answers seem to run the wrong way."
)

SURE = 3.1
"""Standard errors. A system with no skill at all is doubted once in a thousand times."""


def share_above(first: Floats, second: Floats) -> tuple[float, float]:
    """How often the first scores higher, and that share's z against a half (Mann-Whitney)."""
    m, n = len(first), len(second)
    if not m or not n:
        return 0.5, 0.0
    # A search for values that are in order is several times faster.
    first, others = np.sort(first), np.sort(second)
    below = np.searchsorted(others, first, "left") + np.searchsorted(others, first, "right")
    share = float(below.sum()) / (2 * m * n)
    return share, (share - 0.5) / math.sqrt((m + n + 1) / (12 * m * n))


def share_if_reversed(first: Floats, second: Floats, below: float) -> float | None:
    """That share, where it is under `below` and surely under a half."""
    # Pairs on either side of one cut are in order, and mostly there are enough to spare the sorts.
    few = sorted(first[:: len(first) // 16 + 1].tolist())
    cut = few[len(few) // 4] if few else 0.0
    in_order = np.count_nonzero(first >= cut) * np.count_nonzero(second < cut)
    if in_order >= below * len(first) * len(second):
        return None
    share, z = share_above(first, second)
    return share if z < -SURE and share < below else None

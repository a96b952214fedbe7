"""What an interval takes for granted about a sample, and the checks of it. None reads the rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.errors import keyword
from goldbench.core.findings import FindingType
from goldbench.core.result import Note
from goldbench.inference.resampling.samples import TallySample
from goldbench.inference.resampling.units import Units

UNEVEN_GROUPS = FindingType(
    "uneven-groups",
    "warning",
    "A few large groups hold most of the rows, so an interval may be too narrow.",
    f"Use more groups or, if each should count the same, give rows a {keyword('weight')} of 1 / "
    "group size.",
)

_ENOUGH_LOSSES, _ENOUGH_SQUARES = (50, 1 / 3), (35, 1 / 5)
"""A count or a share of the units. Normal errors give a share of 0.64, and their squares 0.33."""
_MOST_SKEWNESS, _ROWS_PER_SKEWNESS = 1.0, 250
_FEWEST_GROUPS = 50
_LEAST_EVENNESS = 1 / 5


class Violation(NamedTuple):
    """An assumption that the sample belies, so that its interval may miss."""

    kind: FindingType
    note: str
    cause: str


Check = Callable[[TallySample], Violation | None]

HEAVY_TAILS = Note("heavy-tails", "extreme values sway it, and the sample may lack the largest")
_UNEVEN = Violation(
    UNEVEN_GROUPS,
    "a few large groups decide it, so the interval may be too narrow",
    "A few large groups hold most of the rows, and larger ones may be missing from the sample.",
)


def heavy_tails(
    sample: TallySample, mean_losses: Callable[..., Floats], *, squared: bool
) -> Note | None:
    """A heavy-tails note if the effective number of losses, (Σ loss)² / Σ loss², is small.

    That number follows from the relative variance of their mean, which the buckets give.
    """
    tallied, units = sample.tallied, sample.units
    mean, left_out = float(mean_losses(tallied.total)), mean_losses(tallied.left_out)
    if not (mean > 0 and np.isfinite(left_out).all()):
        return None
    count = 1 / (np.var(left_out / mean) * (units.size - 1) + 1 / units.effective)
    enough, share = _ENOUGH_SQUARES if squared else _ENOUGH_LOSSES
    return HEAVY_TAILS if count < min(enough, share * units.effective) else None


def skewed(values: Floats, units: Units) -> Note | None:
    """A heavy-tails note if the gold's values are too skewed for the sample size.

    A sample with no large error may just be lucky, but a skewed gold shows that there are some.
    The rows that a mean needs grow with the square of the skewness (Cochran 1977, section 2.15).
    """
    deviations = values - values.mean()
    if not (spread := float(deviations.std())) > 0:
        return None
    skewness = abs(float(np.mean((deviations / spread) ** 3)))
    few = skewness > _MOST_SKEWNESS and units.effective < _ROWS_PER_SKEWNESS * skewness**2
    return HEAVY_TAILS if few else None


def uneven_groups(units: Units) -> Violation | None:
    """A violation if unequal cluster sizes leave too small an effective number of clusters."""
    grouped = units.count < units.rows
    few = grouped and units.effective < min(_FEWEST_GROUPS, _LEAST_EVENNESS * units.count)
    return _UNEVEN if few else None

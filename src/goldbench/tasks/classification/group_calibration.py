"""Whether predicted risks are as true for each protected group as for the others."""

from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.metric import Metric
from goldbench.core.tally import Buckets, Tally
from goldbench.inference.distribution import critical_value
from goldbench.inference.intervals.percentile import Bootstrap
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.classification.risk_metrics import risks_of
from goldbench.tasks.classification.rows import RISKS, Classified
from goldbench.tasks.hooks import Measure
from goldbench.tasks.protected import ENOUGH_ROWS


class GroupEvents(Tally):
    """Cells: for each protected group, the positives observed, those expected, and the rows."""

    @classmethod
    def count(cls, rows: Classified, buckets: Buckets, frame: Any) -> Floats:
        assert rows.protected is not None
        weights, groups = weights_or_ones(rows), len(rows.protected_names)
        terms = (weights * rows.is_positive, weights * risks_of(rows), weights)
        return np.stack([buckets.cells(rows.protected, groups, term) for term in terms], axis=-1)


def _excess(sums: Floats) -> Floats:
    """For each group, its rate of positives less its mean risk, over that of the other rows."""
    own, rest = (
        ratio(cells[..., 0] - cells[..., 1], cells[..., 2])
        for cells in (sums, sums.sum(axis=-2, keepdims=True) - sums)
    )
    return own - rest


def calibration_in_words(system: str, rows: Classified, measure: Measure) -> str | None:
    """The group whose mean risk is most clearly off beside the others', and what to do about it.

    A tiny group has the wildest value by chance, so groups are ranked by their z-scores.
    """
    assert rows.protected is not None
    sizes = np.bincount(rows.protected, minlength=len(rows.protected_names))
    if len(large := np.flatnonzero(sizes >= ENOUGH_ROWS)) < 2:
        return None
    sums = GroupEvents.count(rows, Buckets(), None)[0]
    z = np.abs(np.nan_to_num(_excess(sums))) * np.sqrt(sizes * (len(rows) - sizes))
    # Of two groups, each stands out as much from the other. The one that is further off is named.
    off = np.abs(np.nan_to_num(ratio(sums[:, 0] - sums[:, 1], sums[:, 2])))
    at = int(large[np.argmax((z if len(large) > 2 else off)[large])])
    metric = Metric(
        name="calibration gap",
        summary="A group's rate of positives less its mean risk, over that of the other rows.",
        form=GroupEvents,
        function=lambda tally: _excess(tally.sums)[..., at],
        best="near 0",
        range=(-2, 2),
        needs=RISKS,
        interval=Bootstrap(),
    )
    gap, (observed, expected) = measure(system, metric), ratio(sums[at, :2], sums[at, 2])
    said = (
        f"For {rows.protected_names[at]}, the risks of {system} average {expected:.1%}, and "
        f"{observed:.1%} are positive."
    )
    if np.isnan(gap.low):
        return said
    # Bonferroni's widening of a 95% interval, since the group was picked from so many.
    widening = critical_value(1 - 0.05 / (len(large) if len(large) > 2 else 1)) / critical_value(
        0.95
    )
    if abs(gap.value) <= widening * (gap.high - gap.low) / 2:
        return f"{said} No group's error stands out more clearly, and this one may be chance."
    return (
        f"{said} That error differs from the other groups' by more than chance, so one "
        "recalibration for all will not mend it: look for what the model lacks about this group."
    )

"""The AUC at a range of times, which shows for how long a risk stays informative."""

import numpy as np

from goldbench.core.result import Axis, Curve, Drawing
from goldbench.inference.intervals.methods import distributions
from goldbench.inference.resampling.samples import Sampler
from goldbench.inference.resampling.units import Units
from goldbench.tasks.survival.metrics import CATALOGUE, SurvivalData, at_its_time, pairs_across
from goldbench.tasks.survival.pairs import Concordance

_EVENT_SHARES = np.linspace(0.1, 0.9, 9)
_FEWEST_UNITS = 20
_MOST_ROWS = 100_000
_THINNING_STREAM = 6
DRAWING = Drawing(
    "AUC over time",
    "Higher is better: how well the risk tells events by each time from rows that outlast it.",
    Axis("Time", "from-zero"),
    Axis("AUC", "unit"),
    "points",
    level=0.5,
)


def auc_over_time(system: str, rows: SurvivalData, units: Units, level: float) -> list[Curve]:
    """At the deciles of the events' times. Very many rows are thinned, and then have no band."""
    thinned = len(rows) > _MOST_ROWS
    if thinned:
        rows = rows.take(units.rng(_THINNING_STREAM).choice(len(rows), _MOST_ROWS, replace=False))
    ends = rows.duration[rows.event & (rows.duration < rows.duration.max())]
    if not len(ends) or units.effective < _FEWEST_UNITS:
        return []
    times = np.unique(np.quantile(ends, _EVENT_SHARES, method="lower")).tolist()
    values = [Concordance(pairs_across(rows, time), rows.ranks).value for time in times]
    low = high = None
    if not thinned:
        bands = [_band(rows, units, time, level) for time in times]
        low, high = np.clip(np.transpose(bands), 0, 1).tolist()
    kind = "auc_over_time"
    return [Curve(kind=kind, system=system, x=times, y=values, low=low, high=high, drawing=DRAWING)]


def _band(rows: SurvivalData, units: Units, time: float, level: float) -> tuple[float, float]:
    metric = CATALOGUE.find(f"auc_at@{time}")
    assert metric is not None
    return distributions(Sampler(rows, units).sample(at_its_time(metric)))[0].bounds(level)

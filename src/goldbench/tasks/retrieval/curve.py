"""Interpolated precision at the 11 recall levels, with a pointwise band."""

from dataclasses import replace

import numpy as np

from goldbench.core.options import Options
from goldbench.core.result import Axis, Curve, Drawing
from goldbench.inference.intervals import methods
from goldbench.inference.resampling.samples import Sampler
from goldbench.inference.resampling.units import Units
from goldbench.tasks.retrieval.metrics import CATALOGUE, RECALL_LEVELS, Queries

_FEWEST_FOR_A_BAND = 5
DRAWING = Drawing(
    "Interpolated precision",
    "Higher is better: the best precision at or past each recall, averaged over queries.",
    Axis("Recall", "unit"),
    Axis("Precision", "unit"),
    "points",
)


def precision_curve(system: str, queries: Queries, units: Units, options: Options) -> Curve:
    """The 11-point interpolated precision-recall curve over queries, with a pointwise band."""
    sampler = Sampler(queries, units, bucketed=options.intervals)
    metrics = (CATALOGUE.find(f"IPrec@{level}") for level in RECALL_LEVELS)
    samples = [sampler.sample(metric) for metric in metrics if metric]
    y = [float(sample.value) for sample in samples]
    curve = Curve(
        kind="interpolated_precision", system=system, x=RECALL_LEVELS, y=y, drawing=DRAWING
    )
    if not options.intervals or units.count < _FEWEST_FOR_A_BAND or units.effective < 2:
        return curve
    ends = np.array([methods.distributions(sample)[0].bounds(options.level) for sample in samples])
    low, high = np.clip(np.where(np.isnan(ends), (0, 1), ends), 0, 1).T
    return replace(curve, low=low.tolist(), high=high.tolist())

"""What the labels of a sample are worth, against as many that were drawn at random."""

import math

import numpy as np

from goldbench.core.about import About
from goldbench.core.arrays import Floats
from goldbench.core.errors import counted
from goldbench.core.findings import FindingType
from goldbench.core.metric import Metric
from goldbench.core.result import Finding
from goldbench.inference.resampling.survey import SurveySample
from goldbench.scoring.scope import Scope

LABELS_LEFT_BLANK = FindingType(
    "labels-left-blank",
    "warning",
    "Items that were drawn for labelling have no label, and the others stand in for them.",
    "That holds if they were skipped at random. If they were the hard ones, label them.",
)


def variances(scope: Scope, metric: Metric) -> tuple[Floats, float]:
    """For one label: the metric's variance in each stratum and overall, or a difference's."""
    assert scope.setup.surveyed is not None
    systems = sorted(scope.systems, key=lambda system: -np.nan_to_num(scope.value(system, metric)))
    own = (scope.sample(one, metric) for one in systems[:: 1 if metric.best == "high" else -1][:2])
    return scope.setup.surveyed.survey.variances(
        *(one.with_priors for one in own if isinstance(one, SurveySample))
    )


def worth(scope: Scope, metric: Metric) -> tuple[About, list[Finding]]:
    """The facts of the sample, with a sentence on what it saved."""
    surveyed = scope.setup.surveyed
    assert surveyed is not None
    labels, survey = scope.size, surveyed.survey
    said = f"That is for all {counted(surveyed.pool, 'item')}, from {counted(labels, 'label')}"
    as_random = math.nan
    if (
        scope.wants_intervals
        and not metric.per_class
        and not any(scope.lacks(s, metric.needs) for s in scope.systems)
    ):
        within, overall = variances(scope, metric)
        weights, strata = survey.weights[:labels], survey.strata[:labels]
        actual = within @ np.bincount(strata, weights**2) / weights.sum() ** 2
        as_random = min(overall / actual, surveyed.pool) if actual > 0 else math.nan
    if math.isfinite(as_random):
        what = f"the difference in {metric.name}" if len(scope.systems) > 1 else metric.name
        said += f", which for {what} are worth about {float(f'{as_random:.2g}'):,.0f} random ones"
    about: About = {
        "sample": {"labels": labels, "pool": surveyed.pool, "worth": as_random},
        "conclusions": [f"{said}."],
    }
    blank = f"{counted(surveyed.blank, 'item')} of the sheet had no label."
    return about, [LABELS_LEFT_BLANK(blank, evidence={"items": surveyed.blank})] * bool(
        surveyed.blank
    )

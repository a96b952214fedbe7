"""Intervals whose assumptions the sample belies, gathered into one finding for each cause."""

import math
from collections import defaultdict
from collections.abc import Sequence

from goldbench.core.doubts import Doubt
from goldbench.core.errors import listed
from goldbench.core.metric import Metric
from goldbench.core.result import Note
from goldbench.inference.assumptions import Violation
from goldbench.inference.intervals import methods
from goldbench.scoring.scope import Scope


def _violation(scope: Scope, system: str, metric: Metric) -> Violation | None:
    if not scope.wants_intervals or scope.too_few or scope.lacks(system, metric.needs):
        return None
    if not metric.per_class and math.isnan(scope.value(system, metric)):
        return None
    return methods.violation(scope.sample(system, metric))


def slice_doubts(scope: Scope, systems: Sequence[str], metric: Metric) -> list[Note]:
    """A slice's doubts stand beside its own numbers alone."""
    if scope.slice is None:
        return []
    found = (
        _violation(scope, system, metric)
        for system in systems
        if system != scope.setup.problem.baseline
    )
    return [Note("in-doubt", one.note) for one in dict.fromkeys(found) if one]


def violations(scope: Scope, metrics: Sequence[Metric]) -> list[Doubt]:
    if not scope.wants_intervals:
        return []
    touched: dict[Violation, list[tuple[str, str]]] = defaultdict(list)
    for metric in metrics:
        for system in scope.systems:
            if system != scope.setup.problem.baseline and (
                found := _violation(scope, system, metric)
            ):
                touched[found].append((system, metric.name))
    return [_doubt(found, own, len(scope.systems)) for found, own in touched.items()]


def _doubt(found: Violation, touched: list[tuple[str, str]], of: int) -> Doubt:
    systems, metrics = (list(dict.fromkeys(names)) for names in zip(*touched, strict=True))
    whose = f" for {listed(systems)}" if len(systems) < of else ""
    return Doubt(
        found.code,
        "warning",
        f"The intervals of {listed(metrics)}{whose} may miss. {found.cause}",
        found.remedy,
        {"systems": systems, "metrics": metrics},
        note=found.note,
        estimates=touched,
    )

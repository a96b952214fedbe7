"""Intervals whose assumptions the sample belies, gathered into one finding for each cause."""

import math
from collections import defaultdict
from collections.abc import Sequence

from goldbench.core.errors import listed
from goldbench.core.metric import Metric
from goldbench.core.result import Finding, Note
from goldbench.inference.assumptions import Violation
from goldbench.inference.intervals import methods
from goldbench.inference.resampling.samples import Sample
from goldbench.scoring.scope import Scope


def _sample(scope: Scope, system: str, metric: Metric) -> Sample | None:
    """A metric's sample for one of the user's systems, or None if it has no interval."""
    if not scope.wants_intervals or scope.too_few or scope.lacks(system, metric.needs):
        return None
    if system == scope.setup.problem.baseline:
        return None
    defined = metric.per_class or not math.isnan(scope.value(system, metric))
    return scope.sample(system, metric) if defined else None


def caveats(scope: Scope, systems: Sequence[str], metric: Metric) -> list[Note]:
    """Notes for these systems' numbers alone: heavy tails, and a slice's violated assumptions."""
    samples = [own for system in systems if (own := _sample(scope, system, metric))]
    doubts = map(methods.violation, samples if scope.slice else ())
    notes = [*map(methods.tail_note, samples), *(Note("in-doubt", d.note) for d in doubts if d)]
    return list(filter(None, dict.fromkeys(notes)))


def violations(scope: Scope, metrics: Sequence[Metric]) -> list[Finding]:
    """A warning for each violated assumption of the intervals, naming the estimates it affects."""
    if not scope.wants_intervals:
        return []
    touched: dict[Violation, list[tuple[str, str]]] = defaultdict(list)
    for metric in metrics:
        for system in scope.systems:
            if (own := _sample(scope, system, metric)) and (found := methods.violation(own)):
                touched[found].append((system, metric.name))
    return [_doubt(found, own, len(scope.systems)) for found, own in touched.items()]


def _doubt(found: Violation, touched: list[tuple[str, str]], of: int) -> Finding:
    systems, metrics = (list(dict.fromkeys(names)) for names in zip(*touched, strict=True))
    whose = f" for {listed(systems)}" if len(systems) < of else ""
    return found.kind.doubt(
        f"The intervals of {listed(metrics)}{whose} may miss. {found.cause}",
        evidence={"systems": systems, "metrics": metrics},
        note=found.note,
        estimates=touched,
    )

"""Holds a system's own values to the floors of `--require`."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.result import Estimate
from goldbench.history.checks import NOISE, Check
from goldbench.history.pairing import PairedComparison

_REQUIREMENT = re.compile(r"\s*([^<>=\s][^<>=]*?)\s*([<>]=?)\s*(\S+)\s*")
_RELATIONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Floor:
    """A required minimum or maximum of a metric, such as `recall>=0.9`."""

    metric: str
    relation: str
    limit: float

    @classmethod
    def read(cls, text: object) -> Self:
        parts = _REQUIREMENT.fullmatch(text) if isinstance(text, str) else None
        try:
            if parts and math.isfinite(limit := float(parts[3])):
                return cls(parts[1], parts[2], limit)
        except ValueError:
            pass
        raise InputError(
            f"{keyword('require')} {quoted(text)} cannot be read. Give a metric, >= or <=, and a "
            "number, in quotes so that the shell leaves it whole: "
            f"{keyword('require', 'recall>=0.9')}."
        )


def floor_checks(pairing: PairedComparison, floor: Floor, *, strict: bool) -> Iterator[Check]:
    """The gate's check of a floor, or one for each class if the metric has no overall value."""
    result = pairing.result
    setup = pairing.setup
    declared = setup.problem.named(floor.metric) or setup.task.catalogue.find(floor.metric)
    wanted = {floor.metric.casefold(), declared and declared.name.casefold()}
    metric = next(name for name in result.metrics if name.casefold() in wanted)
    best = result.metrics[metric]
    if best in ("high", "low") and (best == "high") != floor.relation.startswith(">"):
        raise InputError(
            f"{metric} is better when it is {best}, so {quoted(floor.relation)} would fail a "
            f"system for being better. Use {'>=' if best == 'high' else '<='}."
        )
    own = [
        e
        for e in result.estimates
        if (e.system, e.metric, e.slice) == (pairing.system, metric, None)
    ]
    for estimate in [one for one in own if one.class_ is None] or own:
        yield _held_to(floor, estimate, result.level, strict=strict)


def _held_to(floor: Floor, estimate: Estimate, level: float, *, strict: bool) -> Check:
    judged = estimate.value
    if strict:
        judged = estimate.low if floor.relation.startswith(">") else estimate.high
    if math.isclose(judged, floor.limit, rel_tol=NOISE):
        judged = floor.limit
    return Check(
        system=estimate.system,
        metric=estimate.metric,
        class_=estimate.class_,
        value=estimate.value,
        low=estimate.low,
        high=estimate.high,
        level=level,
        strict=strict,
        relation=floor.relation,
        limit=floor.limit,
        outcome="passed" if _RELATIONS[floor.relation](judged, floor.limit) else "failed",
        note=estimate.note if math.isnan(judged) else None,
    )

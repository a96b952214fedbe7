"""`gb.compare` without its curves, tables and fingerprint. A test holds the two together."""

import math
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from goldbench.api.keywords import sort_keywords
from goldbench.core.metric import Metric
from goldbench.core.result import Comparison, Estimate, Result
from goldbench.scoring.result import evaluate_scope
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.state import State
from goldbench.tasks.problem import Details
from goldbench.tasks.reading import read_inputs

_WARNINGS = {"in-doubt", "rough-interval", "heavy-tails", "too-few-units", "no-variance"}


class _Numbers(RowScope):
    def details(self, metrics: Sequence[Metric]) -> Details:
        return Details()

    def fingerprint(self) -> None:
        return None


def measured(keywords: dict[str, Any], *, several: bool = True) -> Result:
    sources, options = sort_keywords(keywords, several=several)
    scope = State(options, most_cells=math.inf).update(read_inputs(sources)).scope()
    if type(scope) is RowScope:
        scope = _Numbers(**{field.name: getattr(scope, field.name) for field in fields(scope)})
    return evaluate_scope(scope)


def is_warned(one: Estimate | Comparison) -> bool:
    """Whether the number's own note says that its interval may not hold, or that it has none."""
    return not _WARNINGS.isdisjoint(one.reasons)

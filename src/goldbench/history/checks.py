"""One thing that a gate looked at, and how it came out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from goldbench.core.about import Outcome

NOISE = 1e-12


@dataclass(frozen=True, kw_only=True)
class Check:
    """A change from `against`, or with no `against` a value held to a floor."""

    system: str
    against: str | None = None
    metric: str
    slice: Mapping[str, str] | None = None
    class_: str | None = None
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    level: float
    strict: bool = False
    relation: str = ">="
    limit: float = 0.0
    outcome: Outcome
    note: str | None = None
    """Why it could not be judged."""
    unproven_loss: Literal["large", "extreme"] | None = None
    """The change is far past the limit, with too wide an interval to prove it. Extreme fails."""

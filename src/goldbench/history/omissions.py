"""The items that only one of two systems answered, which `--missing drop` leaves out for both."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import betaincinv

from goldbench.core.errors import NoRowsError
from goldbench.core.inputs import Predictions
from goldbench.history.checks import Check
from goldbench.history.pairing import PairedComparison
from goldbench.scoring.setup import set_up


@dataclass(frozen=True)
class Omissions:
    """Counts of the items that only the reference, or only the new system, answered."""

    items: int = 0
    lost: int = 0
    """Answered by the past alone."""
    gained: int = 0

    @classmethod
    def of(cls, trial: PairedComparison) -> Self:
        if trial.past is None or trial.options.missing != "drop":
            return cls()
        before, now = trial.inputs.systems
        both = _scored(trial, before, now)
        if both == len(trial.inputs.gold):
            return cls(both)
        return cls(
            len(trial.inputs.gold), _scored(trial, before) - both, _scored(trial, now) - both
        )

    def __add__(self, other: Self) -> "Omissions":
        return Omissions(
            self.items + other.items, self.lost + other.lost, self.gained + other.gained
        )

    def check(self, trial: PairedComparison, level: float) -> Check:
        """The change in the share answered, with the exact interval of McNemar's test."""
        lost, gained, tail = self.lost, self.gained, (1 - level) / 2
        least = float(betaincinv(gained, lost + 1, tail)) if gained else 0.0
        most = float(betaincinv(gained + 1, lost, 1 - tail))
        low, high = ((2 * share - 1) * (lost + gained) / self.items for share in (least, most))
        # An omitted item costs a share no more than a wrong one does. Other metrics have no bound.
        margin = (trial.options.margin or 0.0) * (trial.range(trial.deciding) == (0, 1))
        return Check(
            system=trial.system,
            against=trial.past,
            metric="share answered",
            value=(gained - lost) / self.items,
            low=low,
            high=high,
            level=level,
            limit=0.0 - margin,
            outcome="passed" if high >= -margin else "failed",
        )


def _scored(trial: PairedComparison, *systems: Predictions) -> int:
    """The items that are left, with all of their samples, once these systems' gaps are dropped."""
    try:
        setup = set_up(replace(trial.inputs, systems=systems), trial.options_for(systems))
    except NoRowsError:
        return 0
    item = setup.layout.item
    left = len(setup.problem.items) if item is None else len(np.unique(item))
    return left - len(setup.layout.thinned)

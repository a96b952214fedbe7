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
    """Answered by the reference alone."""
    gained: int = 0

    @classmethod
    def of(cls, pairing: PairedComparison) -> Self:
        if pairing.reference is None or pairing.options.missing != "drop":
            return cls()
        before, now = pairing.inputs.systems
        both = _scored(pairing, before, now)
        if both == len(pairing.inputs.gold):
            return cls(both)
        return cls(
            len(pairing.inputs.gold), _scored(pairing, before) - both, _scored(pairing, now) - both
        )

    def __add__(self, other: Self) -> "Omissions":
        return Omissions(
            self.items + other.items, self.lost + other.lost, self.gained + other.gained
        )

    def check(self, pairing: PairedComparison, level: float) -> Check:
        """The change in the share answered, with the exact interval of McNemar's test."""
        lost, gained, tail = self.lost, self.gained, (1 - level) / 2
        least = float(betaincinv(gained, lost + 1, tail)) if gained else 0.0
        most = float(betaincinv(gained + 1, lost, 1 - tail))
        low, high = ((2 * share - 1) * (lost + gained) / self.items for share in (least, most))
        # An omitted item costs a share no more than a wrong one does. Other metrics have no bound.
        margin = (pairing.options.margin or 0.0) * (pairing.range(pairing.deciding) == (0, 1))
        return Check(
            system=pairing.system,
            against=pairing.reference,
            metric="share answered",
            value=(gained - lost) / self.items,
            low=low,
            high=high,
            level=level,
            limit=0.0 - margin,
            outcome="passed" if high >= -margin else "failed",
        )


def _scored(pairing: PairedComparison, *systems: Predictions) -> int:
    """The items that are left, with all of their samples, once these systems' gaps are dropped.

    An item that is kept for other metrics, and counts for nothing in the first, is not among them.
    """
    try:
        setup = set_up(replace(pairing.inputs, systems=systems), pairing.options_for(systems))
    except NoRowsError:
        return 0
    problem, item = setup.problem, setup.layout.item
    if item is None:
        item = np.arange(len(problem.items)) if setup.kept is None else setup.kept
    counts = np.all([problem.winnable(rows) for rows in problem.systems.values()], axis=0)
    return len(np.setdiff1d(item[counts], setup.layout.thinned))

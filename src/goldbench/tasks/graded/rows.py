"""One system's grades, with a row for each item however many samples it has."""

from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import counted
from goldbench.core.rows import Rows
from goldbench.tasks.graded.roles import COVERS, HUMAN

FEWEST_LABELS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Grades(Rows):
    """One system's grades and any human labels, with a row for each item, however many samples."""

    values: Floats
    """(items, outcomes): the mean over each item's samples."""
    covered: Bools | None = None
    """(items, outcomes), which values count, where some items lack an outcome."""
    strata: Ints | None = None
    """(items, columns): each item's level in the columns that slice."""
    tries: Floats | None = None
    """The number of samples, where an item has several."""
    passing: int | None = None
    """The outcome that pass@K counts."""
    human: Floats | None = None
    """(items, outcomes): the mean of people's grades of each item, or NaN."""
    judged: Floats | None = None
    """The same for the judge's grades of just those samples."""
    others: Floats | None = None
    """(items, outcomes): the judge's mean grade of the other systems."""

    def lacks(self, need: str) -> str | None:
        kind, _, outcome = need.partition(" ")
        if kind == COVERS.name and self.covered is not None:
            return None if self.covered[:, int(outcome)].any() else "these items have no such grade"
        if kind != HUMAN.name or self.human is None:
            return None
        if (count := int(np.isfinite(self.human[:, int(outcome)]).sum())) >= FEWEST_LABELS:
            return None
        return f"{counted(count, 'human label')}: a correction needs {FEWEST_LABELS}"

    def grades(self, outcome: int) -> Floats:
        """Each item's value of an outcome, with NaN where it has none."""
        values = self.values[:, outcome]
        return (
            values if self.covered is None else np.where(self.covered[:, outcome], values, np.nan)
        )

    def attempts(self) -> tuple[Floats, Floats]:
        assert self.passing is not None
        tries = np.ones(len(self)) if self.tries is None else self.tries
        return tries, np.rint(self.values[:, self.passing] * tries)

"""One classifier's answers beside the gold classes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, ratio
from goldbench.core.rows import Rows
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.classification.sorted_scores import SortedScores

CATALOGUE = Catalogue()

# What a metric can need of a system.
LABELS = "labels"
SCORES = "scores"
PROBABILITIES = "probabilities"
CLASS_SCORES = "a score per class"
COSTS = "costs"
RISKS = "risks"
GROUPS = "protected groups"
OVERRULED = "labels beside the scores"


@dataclass(frozen=True, kw_only=True, eq=False)
class Classified(Rows):
    """Classes are codes into `classes`. A prediction of -1 is no answer, which is wrong."""

    truth: Ints
    predicted: Ints | None = None
    overruled: Ints | None = None
    """The system's own labels, where a threshold on its scores took their place."""
    score: Floats | None = None
    """Higher for the positive class."""
    validated: Floats | None = None
    """For each row, a threshold that was chosen on other rows."""
    class_scores: Floats | None = None
    """(rows, classes)."""
    costs: Floats | None = None
    """(rows, 2): what each row's prediction costs, and what an error on it would."""
    protected: Ints | None = None
    """Codes into `protected_names`."""
    protected_names: tuple[str, ...] = ()
    favourable: int | None = None
    """The class by whose rate the groups' parity is judged, if the user named one."""
    classes: tuple[str, ...]
    two_classes: bool
    """Whether the problem has two, whatever stray labels a system may predict."""
    positive: int | None = None
    prevalence: float | None = None
    unmet: Mapping[str, str] = field(default_factory=dict)
    """Why a need is not met, by need."""

    def __len__(self) -> int:
        return len(self.truth)

    def lacks(self, need: str) -> str | None:
        if need == OVERRULED and self.overruled is None:
            return "it gives no labels beside its scores"
        if need == RISKS:
            return self.unmet.get(SCORES) or self.unmet.get(PROBABILITIES)
        if need == GROUPS:
            return "no column is protected" if self.protected is None else self.unmet.get(LABELS)
        return self.unmet.get(need)

    @cached_property
    def is_positive(self) -> Bools:
        return np.asarray(self.truth == self.positive)

    def relative_weights(self, codes: Ints | Bools, count: int) -> Floats:
        """The weight of a typical row with each code, and of one without it: (2, count).

        Each is relative to that of all the rows. An unseen positive weighs as positives do, however
        heavy the negatives are. Where weights vary within classes too, one may lack a heavy row by
        chance, so its weight is raised towards that of all.
        """
        assert self.weights is not None
        weights = self.weights / self.weights.max()
        inside = np.array([np.bincount(codes, weights**power, count) for power in (0, 1, 2)])
        whole = inside.sum(axis=1, keepdims=True)
        rows, sums, squares = np.stack([inside, whole - inside], axis=1)
        own = ratio(squares, sums) * whole[1] / whole[2]
        unevenness = np.nanmax(ratio(rows * squares, sums**2)[0])
        raised = np.minimum(own * unevenness**2, 1)
        return np.asarray(np.nan_to_num(np.maximum(own, raised), nan=1.0))

    @cached_property
    def ranked(self) -> SortedScores:
        """The one sort that every ranking metric and curve shares."""
        assert self.score is not None
        return SortedScores.of(self.score, self.is_positive, self.weights)

"""The check behind averages that weigh every class the same."""

import numpy as np
import scipy

from goldbench.core.arrays import Ints
from goldbench.core.findings import FindingType
from goldbench.inference.assumptions import Violation

RARE_CLASSES = FindingType(
    "rare-classes",
    "warning",
    "Classes are so rare that others may be missing, so an interval may miss.",
    "Use more data, merge the rare classes, or use a weighted or micro average.",
)

_RARE = 2
_MOST_UNSEEN = 0.02


def rare_classes(units_with_class: Ints) -> Violation | None:
    """Classes seen once or twice are the sign of classes not seen at all (Good 1953).

    Among many classes of one size a few are that rare by chance, and hardly any is missing.
    """
    counts = units_with_class[units_with_class > 0]
    rare = int(np.count_nonzero(counts <= _RARE))
    if len(counts) <= 2 or not rare:
        return None
    by_chance = len(counts) * scipy.special.pdtr(_RARE, counts.mean())
    if rare <= 2 * by_chance and np.exp(-counts.mean()) <= _MOST_UNSEEN:
        return None
    return Violation(
        RARE_CLASSES,
        "some classes are rare and others may be unseen, so the interval may miss",
        f"The gold has {rare:,} of its {len(counts):,} classes only once or twice. Rarer ones "
        "may be missing, and would count as much as any other in an average over classes.",
    )

"""The items on which the two leading systems differ, each way."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.best import merit
from goldbench.core.inputs import ROW_NUMBERS, Column
from goldbench.core.result import Listing
from goldbench.tasks.graded.outcomes import Outcome

_MOST_LISTED = 500
_EXAMPLES = 3
_EXAMPLE_WIDTH = 50


def flips(grades: Mapping[str, Floats], ids: Column, outcome: Outcome) -> dict[str, Listing]:
    """Tables of the items on which the two best systems' grades differ, in each direction.

    An item that is NaN for either system is in neither.
    """
    grades = {name: own for name, own in grades.items() if not np.isnan(own).all()}
    if len(grades) < 2 or outcome.best == "neither":
        return {}
    pair = sorted(grades, key=lambda name: -merit(float(np.nanmean(grades[name])), outcome.best))[
        :2
    ]
    key = "row" if ids.name == ROW_NUMBERS else "id"
    counts: list[dict[str, Any]] = []
    listed: list[dict[str, Any]] = []
    for ahead, behind in (pair, pair[::-1]):
        gain = merit(grades[ahead] - grades[behind], outcome.best)
        won = np.flatnonzero(gain > 1e-12)
        shown = won[np.argsort(-gain[won], kind="stable")[:_MOST_LISTED]]
        names = [str(name) for name in ids.take(shown).texts()]
        counts.append({"better": ahead, "items": len(won), "such_as": _examples(names)})
        cells = zip(
            names, grades[ahead][shown].tolist(), grades[behind][shown].tolist(), strict=True
        )
        listed += [
            {key: name, "better": ahead, "its_grade": own, "other_grade": other}
            for name, own, other in cells
        ]
    if not listed:
        return {}
    reading = f"The largest differences first, and at most {_MOST_LISTED} each way."
    return {
        "flip_counts": Listing(
            f"Items that differ on {outcome.name}", counts, in_summary=len(grades) == 2
        ),
        "flips": Listing(f"Each item that differs on {outcome.name}", listed, reading=reading),
    }


def _examples(names: list[str]) -> str:
    joined = (", ".join(names[:count]) for count in range(_EXAMPLES, 0, -1))
    return next((text for text in joined if len(text) <= _EXAMPLE_WIDTH), names[0] if names else "")

"""Checks that the numbers are measurements, and that predictions rise with them."""

from collections.abc import Iterator

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.doubts import Doubt
from goldbench.core.errors import counted, listed
from goldbench.core.inputs import Inputs
from goldbench.core.result import BASELINE, Finding
from goldbench.io.columns.array_column import all_whole
from goldbench.tasks.base import Problem
from goldbench.tasks.direction import share_if_reversed
from goldbench.tasks.placeholders import placeholder_number
from goldbench.tasks.regression.metrics import Predicted

_ENOUGH_ROWS = 10


def doubts(problem: Problem[Predicted], inputs: Inputs) -> Iterator[Finding]:
    rivals = {name: rows for name, rows in problem.systems.items() if name != BASELINE}
    for place, (system, rows) in enumerate(rivals.items()):
        sample = rows.sampled(5000)
        sides = [(system, rows.predicted, sample.predicted), (None, rows.truth, sample.truth)]
        for owner, values, seen in sides[: 1 if place else 2]:
            if (code := placeholder_number(values, seen, any_code=owner is None)) is not None:
                count = int(np.count_nonzero(values == code))
                yield Doubt(
                    "placeholder-as-value",
                    "warning",
                    f"{owner or 'The gold'} has {code:g} in {counted(count, 'row')}, far from all "
                    "other values. It looks like padding or a missing value, but was scored.",
                    "If it means no value, leave those cells empty and pass --missing drop.",
                    {"value": code, "rows": count},
                    note=f"{code:g} was scored as a value",
                    system=owner,
                )
        if "task" in inputs.guessed:
            yield from _classes(rows.truth, sample)
        high = sample.truth > np.add.reduce(sample.truth) / len(sample)
        answers = sample.predicted
        share = share_if_reversed(answers.compress(high), answers.compress(~high), 0.25)
        if share is not None:
            yield Doubt(
                "scores-reversed",
                "warning",
                f"The predictions of {system} seem to run the wrong way: they fall as the gold "
                "rises.",
                "Check their sign. Nothing was flipped.",
                {"system": system, "share_in_order": share},
                note=f"the predictions of {system} seem to run the wrong way",
                system=system,
            )


def _classes(truth: Floats, sample: Predicted) -> Iterator[Finding]:
    """Beside a few whole numbers, fractions may be margins or confidences, and no estimates."""
    if len(truth) < _ENOUGH_ROWS or not all_whole(sample.truth):
        return
    if len(levels := np.unique(sample.truth)) < 2:
        return
    # The likeliest class has at least an even share. An estimate would go beyond 1 with the truth.
    confidences = (
        1 / len(levels) <= sample.predicted.min() <= sample.predicted.max() <= 1
        and np.mean(sample.truth > 1) > 0.1
    )
    if (len(levels) == 2 or confidences) and np.isin(truth, levels).all():
        yield Doubt(
            "task-guessed",
            "warning",
            f"The truth is always one of {listed([f'{level:g}' for level in levels])}, like "
            "classes, but the predictions were scored as estimates of a number.",
            "If they are scores for a class, such as margins or log-odds, pass --task "
            "classification; if confidences, give the labels. Or pass --task regression to "
            "confirm it.",
            note="a truth of a few whole numbers was taken for a quantity",
        )

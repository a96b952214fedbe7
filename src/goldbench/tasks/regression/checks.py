"""Checks that the numbers are measurements, and that predictions rise with them."""

from collections.abc import Iterator

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.errors import counted, keyword, listed
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs, numbers_or_nan, sample_rows
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.io.columns.array_column import all_whole
from goldbench.tasks.direction import SCORES_REVERSED, share_if_reversed
from goldbench.tasks.guesses import TASK_GUESSED
from goldbench.tasks.options import NA
from goldbench.tasks.placeholders import placeholder_number
from goldbench.tasks.problem import Problem
from goldbench.tasks.regression.metrics import Predicted

PLACEHOLDER_AS_VALUE = FindingType(
    "placeholder-as-value",
    "warning",
    "A value of the gold looks like padding or a missing value, and was scored.",
)

_ENOUGH_ROWS = 10


def doubts(problem: Problem[Predicted], inputs: Inputs) -> Iterator[Finding]:
    """Warnings of predictions that fall as the gold rises, or a gold that looks like classes."""
    for system, rows in problem.rivals.items():
        sample = rows.sampled(5000)
        if "task" in inputs.schema.guessed:
            yield from _classes(rows.truth, sample)
        high = sample.truth > np.add.reduce(sample.truth) / len(sample)
        answers = sample.predicted
        share = share_if_reversed(answers.compress(high), answers.compress(~high), 0.25)
        if share is not None:
            yield SCORES_REVERSED.doubt(
                f"The predictions of {system} seem to run the wrong way: they fall as the gold "
                "rises.",
                "Check their sign. Nothing was flipped.",
                {"system": system, "share_in_order": share},
                note=f"the predictions of {system} seem to run the wrong way",
                system=system,
            )


def stray_values(inputs: Inputs, options: Options) -> Inputs:
    """Warns of a likely missing-value code: an unknown number far from all others that recurs."""
    truth = inputs.gold.columns.get("truth")
    if options[NA] is not None or truth is None or truth.kind not in ("integer", "real"):
        return inputs
    values = numbers_or_nan(truth)
    values = values if truth.missing(numeric=True) is None else values[~np.isnan(values)]
    sample = values[sample_rows(len(values), 5000)] if len(values) > 10_000 else values
    if not len(values) or (code := placeholder_number(values, sample, any_code=True)) is None:
        return inputs
    count = int(np.count_nonzero(values == code))
    shown = int(code) if float(code).is_integer() else code
    return inputs.with_findings(
        PLACEHOLDER_AS_VALUE.doubt(
            f"The gold has {code:g} in {counted(count, 'row')}, far from all other values. It "
            "looks like padding or a missing value, but was scored.",
            f"If it means no value, pass {keyword('na', shown)} with "
            f"{keyword('missing', 'drop')}; if not, {keyword('na', False)}.",
            {"value": code, "rows": count},
            note=f"{code:g} was scored as a value",
        )
    )


def _classes(truth: Floats, sample: Predicted) -> Iterator[Finding]:
    """Warns if a task that was guessed to be regression looks like classification.

    Beside a few whole numbers, fractions may be margins or confidences, and no estimates.
    """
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
        yield TASK_GUESSED.doubt(
            f"The truth is always one of {listed([f'{level:g}' for level in levels])}, like "
            "classes, but the predictions were scored as estimates of a number.",
            "If they are scores for a class, such as margins or log-odds, pass "
            f"{keyword('task', 'classification')}; if confidences, give the labels. Or pass "
            f"{keyword('task', 'regression')} to confirm it.",
            note="a truth of a few whole numbers was taken for a quantity",
        )

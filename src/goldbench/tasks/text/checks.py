"""Tells an empty answer, as to an unanswerable question or a silent clip, from a missing one."""

from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Bools
from goldbench.core.errors import counted, keyword
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Inputs
from goldbench.core.options import Options
from goldbench.io.columns.convert import as_column, as_written
from goldbench.tasks.text.cells import Cells
from goldbench.tasks.text.generation.metrics import standards_among

EMPTY_ANSWER = FindingType(
    "empty-answer",
    "warning",
    "The gold is empty for some items, where no answer is the right one.",
    f"If those answers are unknown, pass {keyword('missing', 'drop')}. Write [] to say that "
    "there is none.",
)


def empty_answers(inputs: Inputs, options: Options) -> Inputs:
    """Where the gold has an empty answer, a system may give one too."""
    if (truth := inputs.gold.columns.get("truth")) is None:
        return inputs
    # A user who says what to do with missing cells has said what a blank in the gold is.
    # The standard metrics have their own rule: an empty line is an empty text.
    standard = bool(standards_among(options.metrics))
    taken = options.missing == "error" or (standard and options.missing == "wrong")
    blank = truth.missing() if taken else None
    missing = (
        one.columns["prediction"].missing() for one in inputs.systems if "prediction" in one.columns
    )
    if blank is None and not (
        any(own is not None for own in missing)
        and ((standard and taken) or Cells(truth).is_empty_list.any())
    ):
        return inputs
    if blank is not None and blank.all():
        return inputs
    systems = tuple(
        as_written(
            replace(
                one,
                columns={**one.columns, "prediction": _filled(own, _said_nothing(own, blank))},
            )
        )
        if (own := one.columns.get("prediction")) is not None
        else one
        for one in inputs.systems
    )
    if blank is None:
        return replace(inputs, systems=systems)
    gold = as_written(
        replace(inputs.gold, columns={**inputs.gold.columns, "truth": _filled(truth, blank)})
    )
    count = int(blank.sum())
    finding = EMPTY_ANSWER(
        f"{truth.place(int(blank.argmax()))} is empty ({counted(count, 'such row')}). There, the "
        "right answer was taken to be no answer.",
        evidence={"rows": count},
        severity="info" if standard else "warning",
    )
    return replace(inputs, gold=gold, systems=systems).with_findings(finding)


def _said_nothing(answers: Column, blank_gold: Bools | None) -> Bools | None:
    """A null is a failed call or a row that a join lacks, unless the gold is written so too."""
    from goldbench.io.columns.text_column import TextColumn

    missing = answers.missing()
    if missing is None or blank_gold is not None:
        return missing
    return (
        missing & answers.cells.is_not_null().to_numpy()
        if isinstance(answers, TextColumn)
        else None
    )


def _filled(column: Column, rows: Bools | None) -> Column:
    if rows is None or not rows.any():
        return column
    from goldbench.io.columns.verbatim import NO_ANSWER, raw

    texts = raw(column).clone().scatter(np.flatnonzero(rows), NO_ANSWER)
    return as_column(texts, column.name, column.origin)

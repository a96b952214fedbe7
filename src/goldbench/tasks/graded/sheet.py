"""People's grades from a filled-in sheet, as the labels that correct the first outcome."""

from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.errors import InputError
from goldbench.core.inputs import Inputs, Predictions
from goldbench.io.align.label_sheet import ANSWER_OF, chances_in, mark_of, rows_in_pool
from goldbench.io.formats.tables import read_table
from goldbench.tasks.graded.roles import GRADES, HUMAN, held, key_of


def with_sheet(inputs: Inputs, source: Any) -> Inputs:
    """Each system with the grades that people gave its answers."""
    sheet = read_table(source)
    items, truth = rows_in_pool(sheet, inputs.gold.columns["id"]), sheet.column("truth")
    if np.ptp(chances_in(sheet).numbers()):
        raise InputError(
            f"{sheet.label} has items with unequal probabilities, and a judge is corrected by a "
            "plain random sample. Use the sheet that `plan` wrote for these grades."
        )
    marks = np.array(sheet.column(ANSWER_OF).texts()) if ANSWER_OF in sheet else None

    def labelled(system: Predictions) -> Predictions:
        own = (
            np.arange(len(sheet))
            if marks is None
            else np.flatnonzero(marks == mark_of(system.system))
        )
        if system.repeats or not len(own) or (marks is None and len(inputs.systems) > 1):
            raise InputError(
                f"{sheet.label} has no rows for one answer of {system.system} to each item. Give "
                "the files that it was planned for, under the same names."
            )
        rows = np.full(len(inputs.gold), -1)
        rows[items[own]] = own
        _, judge, _ = next(held(system.columns, *GRADES))
        return replace(system, columns={**system.columns, key_of(HUMAN, judge): truth.take(rows)})

    return replace(inputs, systems=tuple(map(labelled, inputs.systems)))

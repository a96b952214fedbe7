"""Correct? Identical inputs with different labels."""

import numpy as np
import polars as pl

from goldbench.audits.duplicates import row_codes
from goldbench.audits.outcome import Outcome
from goldbench.audits.study import Study
from goldbench.core.errors import counted
from goldbench.core.findings import FindingType

LABEL_CONFLICTS = FindingType(
    "label-conflicts", "warning", "Rows with identical inputs have different labels."
)

_SETS_IN_EVIDENCE = 20
_ROWS_OF_A_SET = 10


def check(study: Study) -> Outcome:
    """Finds identical inputs with different labels, and the ceiling that they put on accuracy."""
    data = study.data
    study.need_inputs()
    rows = study.need_gold(data.training if data.unshared else np.arange(data.rows))
    inputs = row_codes(data.inputs.get_columns())[rows]
    sizes = np.bincount(inputs)
    if sizes.max() == 1:
        return Outcome()
    pairs = row_codes([pl.Series(inputs), pl.Series(data.gold[rows])])
    agreeing = np.zeros_like(sizes)
    np.maximum.at(agreeing, inputs, np.bincount(pairs)[pairs])
    disputed = np.flatnonzero(agreeing < sizes)
    if not len(disputed):
        return Outcome()
    involved = rows[np.isin(inputs, disputed)]
    sets = [rows[inputs == code] for code in disputed[:_SETS_IN_EVIDENCE]]
    evidence = data.evidence(involved) | {
        "sets": [
            [data.locate(row) | {"label": data.gold_of(data.gold[row])} for row in members]
            for members in (one[:_ROWS_OF_A_SET].tolist() for one in sets)
        ]
    }
    message = (
        f"{counted(len(involved), 'row')}, in {counted(len(disputed), 'set')}, have identical "
        f"inputs and different labels (the first: {data.mention(sets[0])})."
    )
    if data.classes is not None:
        evidence["best_accuracy"] = best = float(agreeing.sum() / len(rows))
        message += f" No system can get more than {np.floor(best * 1000) / 1000:.1%} right."
    # Where most rows share their inputs with many others, the columns are coarse, not wrong.
    if np.median(sizes[inputs]) > 2 and len(involved) > 2 * _ROWS_OF_A_SET:
        remedy = "That is usual with few distinct inputs; more columns would tell such rows apart."
        return Outcome([LABEL_CONFLICTS(message, remedy, evidence, severity="info")])
    remedy = "Correct the labels, or add the column that tells these rows apart."
    return Outcome([LABEL_CONFLICTS(message, remedy, evidence)])

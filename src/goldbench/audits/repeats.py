"""Correct? Rows and ids that one file holds more than once."""

import numpy as np

from goldbench.audits.data import Data
from goldbench.audits.duplicates import Duplicates
from goldbench.audits.outcome import NotRun, Outcome
from goldbench.audits.study import Study
from goldbench.core.arrays import Bools, Ints
from goldbench.core.errors import counted, keyword
from goldbench.core.findings import FindingType
from goldbench.core.labels import MISSING
from goldbench.core.result import Finding
from goldbench.io.input_checks import REPEATED_IDS

REPEATED_ROWS = FindingType(
    "repeated-rows",
    "warning",
    "Rows repeat within one file more often than chance explains.",
    "Remove the copies, or give them one value in a group column.",
)


def check(study: Study) -> Outcome:
    """Finds duplicate rows, beyond what chance explains, and duplicate ids within one file."""
    data = study.data
    if not data.inputs.width and data.ids is None:
        raise NotRun("no input columns or ids")
    return Outcome([*_rows(data), *_ids(data)])


def _later_copies(codes: Ints, data: Data) -> Bools:
    later = np.ones(data.rows, dtype=bool)
    for rows in (data.training, data.test):
        later[rows[np.unique(codes[rows], return_index=True)[1]]] = False
    return later


def _rows(data: Data) -> list[Finding]:
    if not data.inputs.width:
        return []
    duplicates = Duplicates(data.inputs, data.gold)
    later = _later_copies(duplicates.codes, data)
    if not duplicates.beyond_chance(np.arange(data.rows), later):
        return []
    rows = np.flatnonzero(later)
    message = (
        f"{counted(len(rows), 'row')} {'repeats' if len(rows) == 1 else 'repeat'} an earlier row "
        f"of the same file, more than chance explains ({data.mention(rows)}). Copies count twice "
        "in a score, and a random split puts them on both sides."
    )
    return [REPEATED_ROWS(message, evidence=data.evidence(rows))]


def _ids(data: Data) -> list[Finding]:
    if data.ids is None:
        return []
    rows = np.flatnonzero(_later_copies(data.ids.codes, data) & (data.ids.codes != MISSING))
    if not len(rows) or (data.groups is not None and np.array_equal(data.units, data.ids.codes)):
        return []
    message = (
        f"The id of an earlier row recurs in {counted(len(rows), 'row')} ({data.mention(rows)})."
    )
    remedy = (
        "Give each row its own id. If rows with one id belong together, pass it as "
        f"{keyword('group')}."
    )
    return [REPEATED_IDS(message, remedy, data.evidence(rows))]

"""Leaking? Ids and groups that are in both files."""

import numpy as np

from goldbench.audits.data import Data
from goldbench.audits.leakage import OVERLAPS
from goldbench.audits.outcome import NotRun, Outcome
from goldbench.audits.study import Study
from goldbench.core.arrays import Ints
from goldbench.core.errors import counted, listed
from goldbench.core.labels import MISSING, Labels
from goldbench.core.result import Finding, Severity


def check(study: Study) -> Outcome:
    """Finds leakage through ids or groups that are in both the training and the test file."""
    data = study.data
    study.need_test_file()
    keys = {
        noun: labels
        for noun, labels in (("id", data.ids), ("group", data.groups))
        if labels is not None and (labels.codes[data.test] != MISSING).any()
    }
    if "id" in keys and all(_count_rows(keys["id"], rows) for rows in (data.training, data.test)):
        del keys["id"]
        if not keys:
            raise NotRun("the ids only number the rows")
    if not keys:
        raise NotRun("no column of ids or groups in both files")
    return Outcome(
        [found for noun, labels in keys.items() for found in _shared(data, noun, labels)]
    )


def _count_rows(ids: Labels, rows: Ints) -> bool:
    """Whether the ids are 0, 1, 2 ... or 1, 2, 3 ..., in that order."""
    names = np.array([*ids.names, ""], dtype=object)[ids.codes[rows]]
    if names[0] not in ("0", "1"):
        return False
    return bool((names == (np.arange(len(rows)) + int(names[0])).astype(str)).all())


def _shared(data: Data, noun: str, keys: Labels) -> list[Finding]:
    tested = keys.codes[data.test]
    rows = data.test[np.isin(tested, keys.codes[data.training]) & (tested != MISSING)]
    if not len(rows):
        return []
    names = [keys.names[code] for code in np.unique(keys.codes[rows])]
    message = (
        f"{counted(len(names), noun)} ({listed(names)}) {'is' if len(names) == 1 else 'are'} in "
        f"both files, in {len(rows):,} of {counted(len(data.test), 'test row')}. Testing on what "
        "was trained on inflates every score."
    )
    remedy = f"Keep each {noun} on one side, as the verb `split` does."
    # Against a production sample nothing is scored, and known customers may well come back.
    scored = data.labelled[data.test].any()
    evidence = data.evidence(rows)
    graver: Severity = "warning" if noun == "group" and data.groups_inferred else "error"
    return [OVERLAPS[noun](message, remedy, evidence, severity=graver if scored else "info")]

"""Leaking? Test rows that are copies of training rows."""

from collections.abc import Iterable

import numpy as np

from goldbench.audits.data import Data
from goldbench.audits.duplicates import Duplicates, seen_in_training
from goldbench.audits.leakage import LEAKAGE_DUPLICATES
from goldbench.audits.outcome import NotRun, Outcome
from goldbench.audits.study import Study
from goldbench.core.arrays import Ints
from goldbench.core.errors import counted
from goldbench.core.result import Finding


def check(study: Study) -> Outcome:
    """Finds train-test leakage through test rows that duplicate training rows."""
    data = study.data
    study.need_test_file()
    if not data.shared_inputs.width:
        raise NotRun("no input columns in common")
    return Outcome(leaked_copies(data, [(data.training, data.test)]))


def sets_of_copies(data: Data) -> Ints | None:
    """A code for each set of identical rows, if there are more copies than chance explains."""
    if not data.shared_inputs.width:
        return None
    duplicates = Duplicates(data.shared_inputs, data.gold)
    copied = duplicates.totals[duplicates.codes] > 1
    return duplicates.codes if duplicates.beyond_chance(np.arange(data.rows), copied) else None


def leaked_copies(data: Data, splits: Iterable[tuple[Ints | None, Ints]]) -> list[Finding]:
    """Findings on test rows that duplicate training rows, over all splits.

    Each split is its training rows, or None for all the others, and its test rows.
    """
    if not data.shared_inputs.width:
        return []
    unlabelled = len(data.test) and not data.labelled[data.test].any()
    duplicates = Duplicates(data.shared_inputs, None if unlabelled else data.gold)
    if duplicates.totals.max() == 1:
        return []
    tested, leaked = np.zeros((2, data.rows), dtype=bool)
    for train, test in splits:
        tested[test] = True
        leaked[test] |= seen_in_training(duplicates.codes, duplicates.totals, train, test)
    if not duplicates.beyond_chance(np.flatnonzero(tested), leaked):
        return []
    rows, test_rows = np.flatnonzero(leaked), int(tested.sum())
    message = (
        f"{len(rows):,} of {counted(test_rows, 'test row')} "
        f"{'is' if len(rows) == 1 else 'are'} identical to a training row, more than chance "
        f"explains ({data.mention(rows)}). A system that memorises will look better than it is."
    )
    remedy = "Remove the copies, or give them one value in a group column to keep them together."
    evidence = data.evidence(rows) | {"test_rows": test_rows}
    return [LEAKAGE_DUPLICATES(message, remedy, evidence)]

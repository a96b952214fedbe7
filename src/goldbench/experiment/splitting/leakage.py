"""The guard that runs before any training: is something tested that was also trained on?"""

import numpy as np

from goldbench.audits.duplicates import seen_in_training
from goldbench.audits.leakage import OVERLAPS
from goldbench.core.errors import InputError, counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.labels import Labels
from goldbench.core.result import Finding
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.splitting.splits import Splits

LEAKAGE_TIME = FindingType(
    "leakage-time", "warning", "The splits train on later rows than they test."
)

_REMEDIES = {
    "row": "Correct the splits",
    "id": "If rows with one id belong together, name that column in group. If the ids only "
    "number the rows of each file, name that column in drop",
    "group": "Keep each group on one side",
}


def guard(data: Dataset, splits: Splits, allow_overlap: bool) -> list[Finding]:
    """Raises `InputError` for rows, ids or groups on both sides, unless that is allowed."""
    findings = []
    # The user's own splits and cuts in time may part a unit that was only inferred.
    groups = None if "group" in data.inferred else data.groups
    for noun, keys in (("row", None), ("id", data.ids), ("group", groups)):
        if (overlap := _overlap(data, splits, noun, keys)) is None:
            continue
        if not allow_overlap:
            raise InputError(
                f"{overlap} Testing on what was trained on inflates every score. "
                f"{_REMEDIES[noun]}. If the overlap is meant, set allow_overlap to true."
            )
        remedy = "The scores do not tell how systems do on new ones."
        findings.append(OVERLAPS[noun](overlap, remedy, severity="warning"))
    return findings + _future(data, splits)


def _overlap(data: Dataset, splits: Splits, noun: str, keys: Labels | None) -> str | None:
    if keys is None and noun != "row":
        return None
    codes = np.arange(len(data)) if keys is None else keys.codes
    totals = np.bincount(codes)
    for split in splits.each:
        shared = split.test[seen_in_training(codes, totals, split.train, split.test)]
        if len(shared):
            found = np.unique(codes[shared]).tolist()
            names = [
                int(data.numbers[code]) if keys is None else keys.names[code] for code in found
            ]
            return (
                f"{data.name}: {counted(len(names), noun)} ({listed(names)}) "
                f"{'is' if len(names) == 1 else 'are'} in both the training rows and the test "
                f"rows{splits.place(split)}."
            )
    return None


def _future(data: Dataset, splits: Splits) -> list[Finding]:
    if (times := data.times) is None:
        return []
    for split in splits.each:
        train = split.training(len(data))
        if len(train) and times[train].max() > times[split.test].min():
            message = f"Some training rows are later than test rows{splits.place(split)}."
            remedy = "Train only on the past, or the scores may rest on knowing the future."
            return [LEAKAGE_TIME(message, remedy)]
    return []

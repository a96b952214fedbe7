"""The guard that runs before any training: is something tested that was also trained on?"""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse, special

from goldbench.core.arrays import Bools, Ints
from goldbench.core.errors import InputError, counted, listed
from goldbench.core.labels import Labels
from goldbench.core.result import Finding
from goldbench.experiment.dataset import Dataset
from goldbench.experiment.features import as_frame
from goldbench.experiment.splits import Split, Splits

_LONG_TEXT = 20
# The two halves of a row are never quite independent, so chance is given this much room.
_SLACK = 3
_FALSE_ALARMS = 0.01

_REMEDIES = {
    "row": "Correct the splits",
    "id": "If rows with one id belong together, name that column in group. If the ids only "
    "number the rows of each file, name that column in drop",
    "group": "Keep each group on one side",
}


def guard(data: Dataset, splits: Splits, allow_overlap: bool) -> list[Finding]:
    """Raises `InputError` for rows, ids or groups on both sides, unless that is allowed."""
    findings = []
    for noun, keys in (("row", None), ("id", data.ids), ("group", data.groups)):
        if (overlap := _overlap(data, splits, noun, keys)) is None:
            continue
        if not allow_overlap:
            raise InputError(
                f"{overlap} Testing on what was trained on inflates every score. "
                f"{_REMEDIES[noun]}. If the overlap is meant, set allow_overlap to true."
            )
        remedy = "The scores do not tell how systems do on new ones."
        findings.append(Finding(f"leakage-{noun}s", "warning", overlap, remedy))
    return findings + _duplicates(data, splits) + _future(data, splits)


def _overlap(data: Dataset, splits: Splits, noun: str, keys: Labels | None) -> str | None:
    if keys is None and noun != "row":
        return None
    codes = np.arange(len(data)) if keys is None else keys.codes
    totals = np.bincount(codes)
    for split in splits.each:
        shared = split.test[_seen_in_training(codes, totals, split)]
        if len(shared):
            found = np.unique(codes[shared]).tolist()
            names = [code + 1 if keys is None else keys.names[code] for code in found]
            return (
                f"{data.name}: {counted(len(names), noun)} ({listed(names)}) "
                f"{'is' if len(names) == 1 else 'are'} in both the training rows and the test "
                f"rows{splits.place(split)}."
            )
    return None


def _seen_in_training(codes: Ints, totals: Ints, split: Split) -> Bools:
    tested = codes[split.test]
    if split.train is not None:
        return np.isin(tested, codes[split.train])
    _, which, counts = np.unique(tested, return_inverse=True, return_counts=True)
    return np.asarray(totals[tested] > counts[which])


def _future(data: Dataset, splits: Splits) -> list[Finding]:
    if (times := data.times) is None:
        return []
    for split in splits.each:
        train = split.training(len(data))
        if len(train) and times[train].max() > times[split.test].min():
            message = f"Some training rows are later than test rows{splits.place(split)}."
            remedy = "Train only on the past, or the scores may rest on knowing the future."
            return [Finding("leakage-time", "warning", message, remedy)]
    return []


def _duplicates(data: Dataset, splits: Splits) -> list[Finding]:
    """Test rows with a twin among the training rows, in features and gold alike.

    Data with few distinct values has twins by chance. So each row is cut in two halves: if `a`
    other rows share the first half and `b` the second, about a*b/n should share both. Only rows
    for which that is small count, and only if they have more twins than it predicts.
    """
    if data.target is None or not splits.each[0].training_rows(len(data)):
        return []
    try:
        first, second = _halves(data)
    except (ValueError, TypeError, pl.exceptions.PolarsError):
        message = "X is no table of numbers and text, so it was not checked for repeated rows."
        return [Finding("leakage-unchecked", "info", message)]
    whole = _codes(first * (second.max() + 1) + second)
    totals = np.bincount(whole)
    if totals.max() == 1:
        return []
    leaked = np.zeros(len(data), dtype=bool)
    for split in splits.each:
        leaked[split.test] |= _seen_in_training(whole, totals, split)
    chance = (
        _SLACK * (np.bincount(first)[first] - 1) * (np.bincount(second)[second] - 1) / len(data)
    )
    tested = splits.tested()
    telling = tested[chance[tested] < 1]
    # Twins come in sets, and each set is one event.
    events = len(np.unique(whole[telling[leaked[telling]]]))
    per_set = np.bincount(whole[telling], minlength=len(totals))[whole[telling]]
    expected = float((-np.expm1(-chance[telling]) / per_set).sum())
    if not events or special.pdtrc(events - 1, expected) > _FALSE_ALARMS:
        return []
    rows = np.flatnonzero(leaked)
    examples = data.names_of(rows[:20]).to_list()
    message = (
        f"{len(rows):,} of {counted(len(tested), 'test row')} "
        f"{'is' if len(rows) == 1 else 'are'} identical to a training row, more than chance "
        f"explains ({'row' if data.ids is None else 'id'} {listed(examples[:3])}). "
        "A system that memorises will look better than it is."
    )
    remedy = "Remove the copies, or give them one value in a group column to keep them together."
    evidence = {"count": len(rows), "test_rows": len(tested), "examples": examples}
    return [Finding("leakage-duplicates", "warning", message, remedy, evidence)]


def _codes(values: Any) -> Ints:
    return np.unique(np.asarray(values), return_inverse=True)[1]


def _halves(data: Dataset) -> tuple[Ints, Ints]:
    """Codes for two halves of each row that hold about as much information."""
    if sparse.issparse(data.features):
        mix = np.random.default_rng(0).random((data.features.shape[1], 2))
        mix[::2, 0] = mix[1::2, 1] = 0
        frame = pl.from_numpy(data.features.sorted_indices() @ mix, orient="row")
    else:
        frame = as_frame(data.features)
    truth = data.gold.columns.get("truth")
    columns = [part for column in frame for part in _parts(column)]
    columns += [] if truth is None else [truth.series()]
    bits = np.cumsum(np.log([column.head(10_000).n_unique() for column in columns]))
    cut = int(np.argmin(np.abs(bits - bits[-1] / 2))) + 1
    first, second = (
        _codes(pl.DataFrame({str(at): column for at, column in enumerate(half)}).hash_rows())
        if half
        else np.zeros(len(data), dtype=np.intp)
        for half in (columns[:cut], columns[cut:])
    )
    return first, second


def _parts(column: pl.Series) -> list[pl.Series]:
    """Running text is cut in two, since it may be the only column."""
    if column.dtype != pl.String:
        return [column]
    lengths = column.str.len_chars().cast(pl.Int64)
    if (lengths >= _LONG_TEXT).sum() * 2 < len(column):
        return [column]
    return [column.str.head(lengths // 2), column.str.tail(lengths - lengths // 2)]

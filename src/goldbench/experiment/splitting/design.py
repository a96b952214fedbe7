"""Makes the splits honour a unit, copies and a column of dates that the user did not name."""

from dataclasses import replace

import numpy as np

from goldbench.audits.copies import sets_of_copies
from goldbench.audits.leakage import LEAKAGE_DUPLICATES
from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import counted, quoted
from goldbench.core.findings import FindingType
from goldbench.experiment.auditing import audited
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.splitting.leakage import LEAKAGE_TIME
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.inference.tests.dependence import centred_ranks, is_autocorrelated, within
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.times import time_steps

TIME_INFERRED = FindingType(
    "time-inferred",
    "info",
    "A column of dates was taken for the time, so folds train on earlier rows.",
    "To shuffle the rows, set time = false.",
)

_COPIES = "identical rows"
_ALPHA = 0.0005
_LEAST_CORRELATION = 0.05
_MOST_CLASSES = 5
_SHORT_LIVED = 0.1
"""The share of all the times that a group may span, and still be kept on one side of a cut."""


def designed(data: Dataset, protocol: Protocol) -> tuple[Dataset, Protocol]:
    """For data that is to be split. No more folds are asked for than what was inferred allows."""
    if data.dates is not None and data.times is None:
        data = _following_dates(data, protocol, time_steps(data.dates))
    ways = protocol.ways(data) if protocol.splitter is None else ["splitter"]
    ours, at_random = ways in ([], ["folds"]), {*ways} <= {"folds", "holdout", "leave_one_out"}
    if at_random and data.groups is None and data.times is None and "group" not in data.declined:
        data = _with_copies_together(data)
    most = protocol.fold_count if ours else 0
    if data.times is not None and "time" in data.inferred:
        most = int(data.times.max()) - protocol.gap
    elif data.times is None and data.groups is not None and "group" in data.inferred:
        most = len(data.groups.names)
    if ours and not protocol.horizon and 2 <= most < protocol.fold_count:
        protocol = replace(protocol, folds=most)
    return data, protocol


def _with_copies_together(data: Dataset) -> Dataset:
    """A system that memorises would look good on the copies of its training rows."""
    if (codes := sets_of_copies(audited(data))) is None:
        return data
    groups = as_column(codes, _COPIES)
    copies = len(data) - len(groups.keys().names)
    message = (
        f"{copies:,} of {counted(len(data), 'row')} {'is' if copies == 1 else 'are'} identical to "
        "another, more than chance explains. Each set of copies stays on one side of a split."
    )
    remedy = "Remove the copies if they are a slip, since each counts in the scores."
    finding = LEAKAGE_DUPLICATES(message, remedy, {"count": copies})
    return replace(
        data,
        gold=replace(data.gold, columns={**data.gold.columns, "group": groups}),
        groups=groups.keys(),
        inferred=data.inferred | {"group"},
        used=data.used | {"group": _COPIES},
        findings=(*data.findings, finding),
    )


def _following_dates(data: Dataset, protocol: Protocol, times: Ints) -> Dataset:
    """With the dates as its times, if shuffled folds would show each row its neighbours' gold."""
    assert data.dates is not None
    brief = data.groups is not None and _are_brief(data.groups.codes, times)
    if not _gold_moves(data, times, brief=brief):
        return data
    name = quoted(data.dates.name)
    lasting = data.groups is not None and "group" not in data.inferred and not brief
    if protocol.repeats > 1 or protocol.leave_one_out or lasting:
        message = (
            f"The gold moves with {name}, and these splits train on later rows than they test."
        )
        remedy = "To judge forecasts of later rows, name it in time. Otherwise set time = false."
        finding = LEAKAGE_TIME(message, remedy)
        return replace(data, findings=(*data.findings, finding))
    message = f"The gold moves with {name}, so that is the time: a fold should train on the past."
    finding = TIME_INFERRED(message)
    return replace(data, times=times, purges=brief, findings=(*data.findings, finding))


def _are_brief(groups: Ints, times: Ints) -> bool:
    """Whether groups come and go, as patients do, and are not there throughout, as shops are."""
    first, last = np.full(groups.max() + 1, times.max()), np.zeros(groups.max() + 1, times.dtype)
    np.minimum.at(first, groups, times)
    np.maximum.at(last, groups, times)
    return bool(np.mean((last - first)[groups]) <= _SHORT_LIVED * times.max())


def _gold_moves(data: Dataset, times: Ints, *, brief: bool) -> bool:
    """Whether rows that are neighbours in time have a like gold, beyond what their group gives."""
    # Ties are shuffled, since the file may be sorted by the gold within a date.
    rows = np.random.default_rng(0).permutation(len(data))
    parts = _gold_values(data)
    if data.groups is not None and brief:
        rows = rows[np.unique(data.groups.codes[rows], return_index=True)[1]]
    elif data.groups is not None:
        parts = [within(one, data.groups.codes) for one in parts]
    rows = rows[np.argsort(times[rows], kind="stable")]
    return any(
        is_autocorrelated(values, _ALPHA / len(parts))
        and values[1:] @ values[:-1] > _LEAST_CORRELATION * (values @ values)
        for values in (one[rows] - one[rows].mean() for one in parts)
    )


def _gold_values(data: Dataset) -> list[Floats]:
    if data.classes is not None:
        commonest = np.argsort(-np.bincount(data.classes.codes))[:_MOST_CLASSES]
        return [(data.classes.codes == code) * 1.0 for code in commonest]
    is_numeric = data.learning == "numbers" and data.target is not None
    return [centred_ranks(np.asarray(data.target))] if is_numeric else []

"""Dividing rows into training and test sets, once, for every system to share."""

import hashlib
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Gold
from goldbench.core.labels import label_key
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.tasks.registry import task_named

CLASS_TOO_RARE = FindingType(
    "class-too-rare",
    "warning",
    "A class has too few rows to be in every test set and training set.",
    "Use fewer folds, merge rare classes, or collect more of them.",
)
FOLD_NEVER_TESTED = FindingType(
    "fold-never-tested", "info", "Rows of the fold column are only trained on."
)

_MOST_BINS = 10
_NEVER_TESTED = ("-1", "train", "training")
"""In a fold column. The first is the mark of scikit-learn's PredefinedSplit."""


@dataclass(frozen=True)
class Split:
    """One train-test split: the positions of its rows, with its repeat and fold numbers from 1."""

    repeat: int
    fold: int
    test: Ints
    train: Ints | None = None
    """None for all the other rows, so that leave-one-out does not hold n lists of n."""

    def training(self, rows: int) -> Ints:
        return np.delete(np.arange(rows), self.test) if self.train is None else self.train

    def training_rows(self, rows: int) -> int:
        return rows - len(self.test) if self.train is None else len(self.train)

    def digest(self) -> str:
        sides = [self.test] if self.train is None else [self.test, np.array([-1]), self.train]
        return hashlib.sha256(np.concatenate(sides).astype("<i8").tobytes()).hexdigest()


@dataclass(frozen=True)
class Splits:
    """All train-test splits of a data set, which every system shares, with their description."""

    description: str
    each: Sequence[Split]
    fixed: bool = False
    """Whether the user set the test rows apart, so that there are no folds to speak of."""
    findings: Sequence[Finding] = ()

    def tested(self) -> Ints:
        """Every row that some split tests, in order."""
        return np.unique(self.stacked())

    def stacked(self) -> Ints:
        return np.concatenate([split.test for split in self.each])

    def digest(self) -> str:
        return hashlib.sha256("".join(split.digest() for split in self.each).encode()).hexdigest()

    def place(self, split: Split) -> str:
        """Words for a message, such as ` in fold 3`; nothing if there is one split."""
        parts = []
        if self.each[-1].repeat > 1:
            parts.append(f"repeat {split.repeat}")
        if len(self.each) > self.each[-1].repeat:
            parts.append(f"fold {split.fold}")
        return f" in {', '.join(parts)}" if parts else ""


def tested_gold(
    data: Dataset, splits: Sequence[Split], options: Options, features: Any = None
) -> Gold:
    """The gold of the test rows, split after split."""
    backtest = task_named(data.task).learning.backtest
    if backtest is None or not splits[0].training_rows(len(data)):
        return data.gold.take(np.concatenate([split.test for split in splits]))
    pairs = [(split.training(len(data)), split.test) for split in splits]
    return backtest(data.gold, pairs, options, features)


def all_rows(data: Dataset) -> Splits:
    """One split that tests every row and trains on none, for systems that need no training."""
    nothing = np.arange(0)
    return Splits("all rows as the test set", [Split(1, 1, np.arange(len(data)), nothing)], True)


def make_splits(data: Dataset, protocol: Protocol, seed: int) -> Splits:
    """Splits a data set by its test file, its fold column, a splitter, time order or at random.

    Leave-one-out, if asked for, takes the place of the random split.
    """
    protocol.check_against(data)
    if data.training_rows is not None:
        test = np.arange(data.training_rows, len(data))
        return Splits("a fixed test set", [Split(1, 1, test)], fixed=True)
    if data.folds is not None:
        return _from_column(data)
    if protocol.splitter is not None:
        return _from_splitter(data, protocol.splitter)
    if data.times is not None:
        splits = _in_time_order(data.times, protocol)
        return _purged(splits, data.groups.codes) if data.purges and data.groups else splits
    if protocol.leave_one_out:
        return _leave_one_out(data)
    return _at_random(data, protocol, seed)


def _one_fold_each(codes: Ints) -> list[Split]:
    order = np.argsort(codes, kind="stable")
    tests = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    return [Split(1, fold, test) for fold, test in enumerate(tests, start=1)]


def _from_column(data: Dataset) -> Splits:
    assert data.folds is not None
    codes, names = data.folds.codes, data.folds.names
    each, name = _one_fold_each(codes), quoted(data.used.get("fold", "fold_column"))
    marks = [one for one in names if label_key(one).casefold() in _NEVER_TESTED]
    tests = [split.test for split in each if names[codes[split.test[0]]] not in marks]
    if len(each) < 2 or not tests:
        raise InputError(
            f"The fold column {name} holds only {listed(names)}, which leaves nothing to "
            f"{'train' if tests else 'test'} on. Give each row the name or number of the fold "
            "that tests it."
        )
    findings = []
    if untested := len(data) - sum(map(len, tests)):
        message = (
            f"{counted(untested, 'row')} with {listed(marks)} in the fold column "
            f"{'is' if untested == 1 else 'are'} only trained on, and never tested."
        )
        findings.append(FOLD_NEVER_TESTED(message, evidence={"rows": untested}))
    each = [Split(1, fold, test) for fold, test in enumerate(tests, start=1)]
    return Splits(f"{counted(len(each), 'fold')} from column {name}", each, findings=findings)


def _leave_one_out(data: Dataset) -> Splits:
    _need(data, 3, "leave-one-out", "Add data.")
    if data.groups is None:
        return Splits("leave-one-out", _one_fold_each(np.arange(len(data))))
    return Splits("leave-one-group-out", _one_fold_each(data.groups.codes))


def _units(data: Dataset) -> tuple[int, str]:
    if data.groups is None:
        return len(data), "row"
    return len(np.unique(data.groups.codes)), "group"


def _need(data: Dataset, least: int, purpose: str, remedy: str) -> None:
    count, unit = _units(data)
    if count < least:
        if name := data.used.get("group"):
            remedy += f" If the column {quoted(name)} is only a feature, set group = false."
        raise InputError(f"{data.name} has {counted(count, unit)}, too few for {purpose}. {remedy}")


def _in_time_order(times: Ints, protocol: Protocol) -> Splits:
    """Time series splits: each fold trains on the past. Rows of one moment stay on one side."""
    steps = np.unique(times, return_inverse=True)[1]
    count, folds = int(steps.max()) + 1, 1 if protocol.holdout else protocol.fold_count
    usable = count - protocol.gap
    size = _share(protocol.holdout, count) if protocol.holdout else usable // (folds + 1)
    if protocol.horizon:
        size = protocol.horizon
        # Unless told otherwise, the first origin keeps half of the times to train on.
        folds = protocol.folds or max(1, min(folds, usable // 2 // size))
    if size < 1 or usable - folds * size < 1:
        raise InputError(
            f"The data has {counted(count, 'distinct time')}, too few for "
            f"{counted(folds, 'time-ordered fold')} with a gap of {protocol.gap}. "
            "Ask for fewer folds, or a smaller holdout, horizon or gap."
        )
    each = [
        Split(
            1,
            fold,
            np.flatnonzero((steps >= start) & (steps < start + size)),
            np.flatnonzero(steps < start - protocol.gap),
        )
        for fold, start in enumerate(range(count - folds * size, count, size), start=1)
    ]
    name = f"{folds} time-ordered folds"
    if protocol.holdout:
        name = f"the latest {protocol.holdout:.0%} held out"
    elif protocol.horizon:
        name = f"{counted(size, 'step')} ahead from {counted(folds, 'rolling origin')}"
    return Splits(f"{name}, with a gap of {protocol.gap}" if protocol.gap else name, each)


def _purged(splits: Splits, groups: Ints) -> Splits:
    """The splits without the training rows of the groups that each fold tests."""
    each = []
    for split in splits.each:
        train = split.training(len(groups))
        each.append(replace(split, train=train[~np.isin(groups[train], groups[split.test])]))
    return replace(splits, each=[one for one in each if one.training_rows(len(groups))])


def _share(holdout: float, count: int) -> int:
    return math.ceil(round(holdout * count, 9))


def _at_random(data: Dataset, protocol: Protocol, seed: int) -> Splits:
    folds = protocol.fold_count
    if protocol.holdout:
        _need(data, 2, "a holdout", "Add data.")
    else:
        _need(data, folds, f"{folds} folds", "Ask for fewer folds.")
    strata = _strata(data, 2 if protocol.holdout else folds) if protocol.stratify else None
    random = np.random.RandomState(seed)
    each = [
        Split(repeat, fold, np.sort(test))
        for repeat in range(1, protocol.repeats + 1)
        for fold, test in enumerate(
            [_held_out(data, strata, protocol.holdout, random)]
            if protocol.holdout
            else _folded(data, strata, folds, random),
            start=1,
        )
    ]
    kind = ("" if strata is None else "stratified ") + ("" if data.groups is None else "grouped ")
    if protocol.holdout:
        name = f"{kind}holdout of {100 * protocol.holdout:g}%"
    else:
        name = f"{kind}{folds}-fold cross-validation"
    if protocol.repeats > 1:
        name += f", repeated {protocol.repeats} times"
    return Splits(name, each, findings=_rare_classes(data, 2 if protocol.holdout else folds))


def _strata(data: Dataset, folds: int) -> Ints | None:
    """Each row's stratum for stratified splits.

    Classes, quantile bins or the task's own. None where no stratum could reach every fold.
    """
    if data.classes is not None:
        strata = data.classes.codes
    elif data.learning == "numbers" and data.target is not None:
        bins = min(_MOST_BINS, len(data) // folds)
        strata = np.searchsorted(np.sort(data.target), data.target) * bins // len(data)
    elif (own := task_named(data.task).learning.strata) and data.target is not None:
        strata = own(data.target)
    else:
        return None
    counts = np.bincount(strata)
    return strata if counts.max() >= folds and np.count_nonzero(counts) > 1 else None


def _folded(data: Dataset, strata: Ints | None, folds: int, random: Any) -> list[Ints]:
    from sklearn import model_selection

    if data.groups is None:
        kind = model_selection.KFold if strata is None else model_selection.StratifiedKFold
        with warnings.catch_warnings(action="ignore"):  # Rare classes get a finding.
            pairs = kind(folds, shuffle=True, random_state=random).split(
                np.arange(len(data)), strata
            )
            return [test for _, test in pairs]
    fold_of_row = _deal_groups(data.groups.codes, strata, np.full(folds, 1 / folds), random)
    return [np.flatnonzero(fold_of_row == fold) for fold in range(folds)]


def _deal_groups(groups: Ints, strata: Ints | None, shares: Any, random: Any) -> Ints:
    """Gives whole groups to folds so that each fold gets about its share of each stratum.

    Groups are dealt in random order, large ones first, each to the fold that lacks its strata
    most. Unlike scikit-learn's grouped splitters this takes unequal shares, leaves no fold
    empty, and gives other folds on each repeat.
    """
    group = np.unique(groups, return_inverse=True)[1]
    strata = np.zeros_like(group) if strata is None else np.unique(strata, return_inverse=True)[1]
    counts = np.zeros((group.max() + 1, strata.max() + 1))
    np.add.at(counts, (group, strata), 1)
    parts = counts / counts.sum(axis=0)
    order = np.argsort(-parts.sum(axis=1) * random.uniform(0.25, 1, len(parts)))
    filled = np.zeros((len(shares), parts.shape[1]))
    fold_of_group = np.empty(len(parts), dtype=np.intp)
    empty = np.ones(len(shares), dtype=bool)
    for left, each in zip(range(len(order), 0, -1), order, strict=True):
        # The growth in squared distance from the fold's share, per unit of that share.
        cost = (2 * filled + parts[each]) @ parts[each] / shares + 1e-12 * filled.sum(axis=1)
        fold = np.argmin(np.where(empty, cost, np.inf) if left <= empty.sum() else cost)
        fold_of_group[each], empty[fold] = fold, False
        filled[fold] += parts[each]
    return fold_of_group[group]


def _held_out(data: Dataset, strata: Ints | None, holdout: float, random: Any) -> Ints:
    if data.groups is not None:
        shares = np.array([holdout, 1 - holdout])
        return np.flatnonzero(_deal_groups(data.groups.codes, strata, shares, random) == 0)
    size = min(_share(holdout, len(data)), len(data) - 1)
    order = random.permutation(len(data))
    if strata is not None:
        order = order[np.argsort(strata[order], kind="stable")]
    # Even steps through rows that are sorted by stratum give each stratum its share.
    picks = (np.arange(size) + random.uniform()) * len(data) / size
    return np.asarray(order[picks.astype(np.intp)])


def _rare_classes(data: Dataset, folds: int) -> list[Finding]:
    if data.classes is None or data.learning != "classes":
        return []
    codes, unit = data.classes.codes, "rows"
    if data.groups is not None:
        codes, unit = np.unique(np.stack([codes, data.groups.codes]), axis=1)[0], "groups"
    counts = zip(data.classes.names, np.bincount(codes).tolist(), strict=False)
    rare = {name: count for name, count in counts if 0 < count < folds}
    if not rare:
        return []
    message = (
        f"{'Class' if len(rare) == 1 else 'Classes'} {listed(list(rare))} "
        f"{'has' if len(rare) == 1 else 'have'} fewer than {folds} {unit}, too few to be in every "
        "test set and every training set."
    )
    return [CLASS_TOO_RARE(message, evidence={unit: rare})]


def _from_splitter(data: Dataset, splitter: Any) -> Splits:
    """The splits of a scikit-learn splitter or of (train, test) pairs.

    A new repeat starts wherever a row comes up for testing again.
    """
    each: list[Split] = []
    seen, repeat, fold = np.zeros(len(data), dtype=bool), 1, 0
    for train, test in _pairs(data, splitter):
        if seen[test].any():
            seen[:], repeat, fold = False, repeat + 1, 0
        seen[test], fold = True, fold + 1
        rest = np.array_equal(train, np.delete(np.arange(len(data)), test))
        each.append(Split(repeat, fold, test, None if rest else train))
    if not each:
        raise InputError("folds holds no splits. Give a splitter or a list of (train, test) pairs.")
    maker = type(splitter).__name__ if hasattr(splitter, "split") else "a list"
    return Splits(f"{counted(len(each), 'split')} from {maker}", each)


def _pairs(data: Dataset, splitter: Any) -> Iterator[tuple[Ints, Ints]]:
    rows = np.arange(len(data))
    try:
        pairs: Iterable[Any] = splitter
        if hasattr(splitter, "split"):
            groups = None if data.groups is None else data.groups.codes
            pairs = splitter.split(data.features, data.target, groups)
        for train, test in pairs:
            if not len(rows[train]) or not len(rows[test]):
                raise ValueError("one side of a split is empty")
            yield rows[train], rows[test]
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(
            f"folds cannot split {data.name}: {error}. Give a number of folds, a scikit-learn "
            "splitter, or a list of (train, test) pairs of row positions."
        ) from error

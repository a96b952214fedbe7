"""Makes the folds inside an estimator, such as a search's, honour groups and time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.features import count_rows, is_sparse, take_rows
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.experiment.splitting.splits import Split
from goldbench.experiment.systems.parts import own_params, parts
from goldbench.experiment.systems.tuning import inner_splits

_USUAL_FOLDS = 5
_SCORES_FOLDS = {"scoring", "alphas"}
"""Parameters of estimators that only score their folds, which may therefore leave rows untested."""


@dataclass(frozen=True, eq=False)
class _InnerFolds:
    """A splitter that knows the training rows' groups and times, which `fit` has no way to pass."""

    splitter: Any
    groups: Ints | None
    order: Ints

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return int(self.splitter.get_n_splits(X, y, self.groups))

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        order = self.order
        if count_rows(X) != len(order):
            # Some wrapper has picked rows, so it is no longer known which these are.
            yield from self.splitter.split(X, y, groups)
            return
        own = self.groups if groups is None else np.asarray(groups)
        X = X.tocsr() if is_sparse(X) else X
        ordered = (None if one is None else take_rows(one, order) for one in (X, y, own))
        yield from ((order[train], order[test]) for train, test in self.splitter.split(*ordered))


@dataclass(frozen=True, eq=False)
class _FixedFolds:
    """A splitter of the training rows, whose folds are already made."""

    pairs: Sequence[tuple[Ints, Ints]]
    rows: int

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self.pairs)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        if count_rows(X) == self.rows:
            yield from self.pairs
            return
        from sklearn.model_selection import check_cv

        # Some wrapper has picked rows, so it is no longer known which these are.
        yield from check_cv(len(self.pairs), y, classifier=True).split(X, y)


def tell_splitters(model: Any, data: Dataset) -> None:
    """Every `cv` of the estimator gets the groups, and the rows in time order."""
    if data.groups is None and data.times is None:
        return
    order = np.arange(len(data)) if data.times is None else np.argsort(data.times, kind="stable")
    for part in _outermost_with_cv(model):
        cv = part.cv
        if hasattr(cv, "split") and not isinstance(cv, str):
            part.set_params(
                cv=_InnerFolds(cv, None if data.groups is None else data.groups.codes, order)
            )
        elif isinstance(cv, Integral | None) and _takes_a_splitter(part):
            part.set_params(cv=_own_folds(part, int(cv or _USUAL_FOLDS), data))


def _takes_a_splitter(part: Any) -> bool:
    constraints = getattr(part, "_parameter_constraints", {}).get("cv")
    return constraints is None or "cv_object" in constraints


def _own_folds(part: Any, count: int, data: Dataset) -> Any:
    """In place of a number of folds, which scikit-learn would cut with no regard for either."""
    if data.times is None or _SCORES_FOLDS.intersection(own_params(part)):
        most = count if data.times is None else len(np.unique(data.times)) - 1
        splits = inner_splits(data, Protocol(tune_folds=max(2, min(count, most))), seed=0).each
    else:
        # Encoding, calibration and stacking need an answer for every row: they get blocks of time.
        blocks = data.times.argsort(kind="stable").argsort() * count // len(data)
        splits = [Split(1, at, np.flatnonzero(blocks == at)) for at in range(count)]
    pairs = [(one.training(len(data)), one.test) for one in splits]
    if data.classes is not None and data.learning == "classes" and data.times is not None:
        codes = data.classes.codes
        if not all(np.ptp(codes[side]) for pair in pairs for side in pair):
            # A stretch of time with one class can train and judge nothing.
            return part.cv
    return _FixedFolds(pairs, len(data))


def _outermost_with_cv(model: Any) -> Iterator[Any]:
    inner: set[int] = set()
    for part in parts(model):
        own = own_params(part)
        # A frozen part is the user's own object, and is never fitted.
        if id(part) not in inner and ("cv" in own or type(part).__name__ == "FrozenEstimator"):
            inner.update(map(id, parts(own)))
            yield from [part] if "cv" in own else []

"""How the user asked for the data to be split."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from goldbench.core.errors import InputError, quoted
from goldbench.experiment.data.dataset import Dataset

_DEFAULT_FOLDS = 10
_MOST_REPEATS = 1000


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The requested resampling scheme: k-fold, holdout, leave-one-out or rolling origin."""

    folds: Any = None
    """A number, a scikit-learn splitter, or (train, test) pairs."""
    holdout: float | None = None
    leave_one_out: bool = False
    repeats: int = 1
    gap: int = 0
    horizon: int | None = None
    """The times in each test set, from a rolling origin."""
    stratify: bool = True
    allow_overlap: bool = False
    tune_folds: int = 5
    limit: int | None = None
    """How many random items are tested, if not all."""

    def __post_init__(self) -> None:
        if self.folds is not None and self.splitter is None:
            _check_whole("folds", self.folds, 1 if self.horizon else 2)
        if self.horizon is not None:
            _check_whole("horizon", self.horizon, 1)
        if self.limit is not None:
            _check_whole("limit", self.limit, 1)
        _check_whole("repeats", self.repeats, 1)
        _check_whole("gap", self.gap, 0)
        _check_whole("tune_folds", self.tune_folds, 2)
        if self.repeats > _MOST_REPEATS:
            raise InputError(f"repeats is {self.repeats:,}. Give at most {_MOST_REPEATS:,}.")
        share = self.holdout
        if share is not None and not (isinstance(share, Real) and 0 < share < 1):
            raise InputError(
                f"holdout is {quoted(share)}. Give the share of rows to test on, such as 0.3."
            )

    @property
    def splitter(self) -> Any:
        return None if isinstance(self.folds, Real | str) else self.folds

    @property
    def fold_count(self) -> int:
        return _DEFAULT_FOLDS if self.folds is None else int(self.folds)

    def ways(self, data: Dataset) -> list[str]:
        """The ways of splitting that were asked for."""
        asked = {
            "folds": self.folds is not None or self.horizon is not None,
            "holdout": self.holdout is not None,
            "leave_one_out": self.leave_one_out,
            "test_data": data.training_rows is not None,
            "fold_column": data.folds is not None,
        }
        return [name for name, given in asked.items() if given]

    def check_against(self, data: Dataset) -> None:
        """Refuses choices that contradict each other or would have no effect."""
        ways = self.ways(data)
        if len(ways) > 1:
            raise InputError(f"{' and '.join(ways)} each decide the split. Keep one of them.")
        way = "a splitter" if self.splitter is not None else ways[0] if ways else "folds"
        ours = way in ("folds", "holdout")
        if self.repeats > 1 and (not ours or data.times is not None):
            raise InputError(
                f"repeats is {self.repeats}, but {way if not ours else 'time order'} gives the "
                "same split every time. Remove repeats."
            )
        if self.horizon and (way != "folds" or data.times is None):
            raise InputError(
                "horizon is the length of each fold in time order. Name the column in time, and "
                "split by folds alone."
            )
        if self.gap and not ours:
            raise InputError(f"gap has no effect where {way} decides the split. Remove gap.")
        if self.gap and data.times is None:
            raise InputError(
                "gap needs rows in time order. Name the column in time, or remove gap."
            )
        if self.leave_one_out and data.times is not None:
            raise InputError("leave_one_out would train on the future. Use folds with time.")
        if self.leave_one_out and data.learning == "clusters":
            raise InputError("leave_one_out leaves no rows to cluster together. Use folds.")


def _check_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {quoted(value)}. Give a whole number, {least} or more.")

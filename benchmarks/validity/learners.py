"""Cross-validation of learners that are exactly as good as each other."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin

import goldbench as gb
from benchmarks.validity.shares import Shares, generator

_FEATURES = 3
_GAP = 0.9
_STRONGER = 1.7


class Nearest(ClassifierMixin, BaseEstimator):
    """The nearest centroid, which is stable, or neighbour, which is not, on one block of columns.

    Every block is as informative as any other.
    """

    def __init__(self, block: int = 0, stable: bool = True) -> None:
        self.block, self.stable = block, stable

    def _own(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(X)[:, self.block * _FEATURES : (self.block + 1) * _FEATURES]

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Nearest":
        self.classes_, self.points_, self.labels_ = np.unique(y), self._own(X), np.asarray(y)
        if self.stable:
            self.points_ = np.array([self.points_[y == c].mean(axis=0) for c in self.classes_])
            self.labels_ = self.classes_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        closeness = 2 * self._own(X) @ self.points_.T - np.square(self.points_).sum(axis=1)
        return self.labels_[closeness.argmax(axis=1)]


@dataclass(frozen=True)
class Contest:
    about: str
    stable: bool
    trials: int
    rows: int = 200
    equals: int = 2
    protocol: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.about}, nearest {'centroid' if self.stable else 'neighbour'}"

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        _compete(self, trials, seed, shares)


CONTESTS = [
    Contest(about, stable, trials, **more)
    for about, trials, more in (
        ("10 folds", 600, {}),
        ("10 x 10 folds", 150, {"protocol": {"repeats": 10}}),
        ("leave-one-out", 250, {"rows": 60, "protocol": {"leave_one_out": True}}),
        ("holdout of 30%", 600, {"protocol": {"holdout": 0.3}}),
        ("10 folds, five systems", 300, {"equals": 5}),
    )
    for stable in (True, False)
]


def _draw(rng: np.random.Generator, rows: int, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    y = rng.integers(2, size=rows)
    return rng.standard_normal((rows, len(gaps))) + y[:, None] * gaps, y


def _true_accuracy(contest: Contest, gaps: np.ndarray, rng: np.random.Generator) -> list[float]:
    """Of the first and the last learner, averaged over training sets of the size used."""
    share = 1 if "leave_one_out" in contest.protocol else 1 - contest.protocol.get("holdout", 0.1)
    right = []
    for _ in range(1500):
        train, (X, y) = _draw(rng, round(contest.rows * share), gaps), _draw(rng, 200, gaps)
        blocks = (0, len(gaps) // _FEATURES - 1)
        right.append(
            [np.mean(Nearest(b, contest.stable).fit(*train).predict(X) == y) for b in blocks]
        )
    return np.mean(right, axis=0).tolist()


def _plain_win(report: gb.Report, system: str) -> float:
    folds = report.tables.get("folds")
    if folds is None:
        return np.nan
    a, b = ([row["accuracy"] for row in folds if row["system"] == one] for one in ("0", system))
    return stats.ttest_rel(a, b).pvalue < 0.05


def _compete(contest: Contest, trials: range, seed: int, shares: Shares) -> None:
    """With two equals there is also a stronger learner, and each pair is judged unadjusted."""
    paired = contest.equals == 2
    gaps = np.repeat([_GAP] * contest.equals + [_GAP * _STRONGER] * paired, _FEATURES)
    equal, stronger = _true_accuracy(contest, gaps, generator(contest.name, seed))
    systems = {str(b): Nearest(b, contest.stable) for b in range(len(gaps) // _FEATURES)}
    for trial in trials:
        data = _draw(generator(contest.name, seed, trial), contest.rows, gaps)
        report = gb.benchmark(systems, *data, metrics="accuracy", **contest.protocol)
        pairs = {(one.against, one.system): one for one in report.comparisons}
        shares.estimate("accuracy", report["accuracy", "0"], equal)
        shares.difference("accuracy", pairs["0", "2"], (stronger - equal) * paired)
        if paired:
            shares.add("accuracy", false_wins=pairs["0", "1"].p_value < 0.05)
            shares.add(
                "accuracy",
                plain_false_wins=_plain_win(report, "1"),
                plain_power=_plain_win(report, "2"),
            )
        else:
            won = [
                one
                for key, one in pairs.items()
                if "baseline" not in key and one.verdict != "inconclusive"
            ]
            shares.add("accuracy", false_wins=bool(won))

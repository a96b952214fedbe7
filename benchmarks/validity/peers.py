"""What users do without goldbench: SciPy's percentile bootstrap, and a plain test on the rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from benchmarks.validity.populations import SYSTEMS, Population

_RESAMPLES = 999


def _f1(truth, score):
    called = score >= 0.5
    # With no positive on either side it is 0, as in scikit-learn.
    return 2 * (called & (truth == 1)).sum(-1) / np.maximum(called.sum(-1) + truth.sum(-1), 1)


def _accuracy(truth, label):
    return (truth == label).mean(-1)


def _mse(truth, number):
    return np.square(truth - number).mean(-1)


@dataclass
class Peer:
    """It resamples single rows, as users do even when the rows come in groups."""

    metric: str
    statistic: Callable
    role: str
    is_mean: bool

    def run(self, given: dict[str, Any], true: float, seed: int) -> dict[str, float]:
        def measured(truth, a, twin, b, axis=-1):
            first = self.statistic(truth, a)
            return np.stack([first, *(self.statistic(truth, x) - first for x in (twin, b))])

        answers = (given[self.role][name] for name in SYSTEMS)
        data = [given["truth"], *(own if own.ndim == 1 else own.argmax(axis=1) for own in answers)]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            low, high = stats.bootstrap(
                data, measured, paired=True, n_resamples=_RESAMPLES, method="percentile", rng=seed
            ).confidence_interval
            won = (low[1:] > 0) | (high[1:] < 0)
            if self.is_mean:
                each = measured(*(column[:, None] for column in data))
                won = stats.ttest_1samp(each[1:], 0, axis=1).pvalue < 0.05
        return {
            "peer_coverage": low[0] <= true <= high[0],
            "peer_width": high[0] - low[0],
            "peer_false_wins": won[0],
            "peer_power": won[1],
        }


def for_population(population: Population) -> Peer | None:
    truth, role = population.truth, population.role
    task = population.keywords.get("task", "classification")
    if (
        population.weight is not None
        or truth.ndim > 1
        or population.pack
        or "metrics" in population.keywords
        or task != "classification"
    ):
        return None
    if role == "score":
        return Peer("f1", _f1, role, is_mean=False)
    if truth.dtype.kind == "f":
        return Peer("mse", _mse, role, is_mean=True)
    return Peer("accuracy", _accuracy, role, is_mean=True)

"""The chance that any, or all, of K samples pass, from the n that each item has.

The estimators are unbiased: the share of all choices of K among the n samples (Chen et al. 2021).
"""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
import scipy

from goldbench.core.arrays import Floats
from goldbench.core.errors import InputError, counted, keyword, quoted
from goldbench.core.inputs import Gold, cell
from goldbench.core.metric import HIGH, Form, Metric, Parameter
from goldbench.tasks.catalogue import declared

SAMPLES = "samples"
"""What these metrics need."""


class Attempts(Protocol):
    def attempts(self) -> tuple[Floats, Floats]:
        """For each row, how many samples its item has, and how many of them pass."""


def pass_at(rows: Attempts, k: int) -> Floats:
    """Chance that at least one of K samples passes: 1 - C(n - c, K) / C(n, K)."""
    samples, passes = rows.attempts()
    return 1 - _all_among(samples - passes, samples, k)


def pass_all_at(rows: Attempts, k: int) -> Floats:
    """Chance that all of K samples pass: C(c, K) / C(n, K)."""
    samples, passes = rows.attempts()
    return _all_among(passes, samples, k)


def _all_among(some: Floats, samples: Floats, k: int) -> Floats:
    def log_orders(count: Floats) -> Floats:
        return np.asarray(scipy.special.gammaln(count + 1) - scipy.special.gammaln(count - k + 1))

    return np.exp(log_orders(np.maximum(some, k)) - log_orders(samples)) * (some >= k)


PASS_METRICS = tuple(
    declared(
        function,
        Form.PER_UNIT,
        name=name,
        best=HIGH,
        range=(0.0, 1.0),
        needs=SAMPLES,
        parameter=Parameter("K", 1, np.inf, "1", whole=True),
    )
    for name, function in (("pass", pass_at), ("pass_all", pass_all_at))
)


def check_enough_samples(metric: Metric, systems: Mapping[str, Attempts], items: Gold) -> None:
    """Raises if any item has fewer than the K samples that a pass@K metric needs."""
    k = int(float(metric.name.rpartition("@")[2]))
    for system, rows in systems.items():
        samples = rows.attempts()[0]
        if samples.min() >= k:
            continue
        needs = f"{metric.name} needs {k} samples of every item, and {quoted(system)} has"
        if samples.max() == 1:
            raise InputError(
                f"{needs} one of each. Name the column that numbers them with {keyword('sample')}."
            )
        fewest, ids = int(samples.min()), items.columns["id"]
        short = len(np.unique(ids.keys().codes[samples < k]))
        raise InputError(
            f"{needs} fewer for {counted(short, 'item')}: {cell(ids, int(samples.argmin()))} has "
            f"{fewest}. Draw more samples, or choose a K of at most {fewest}."
        )

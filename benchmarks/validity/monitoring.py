"""How often `monitor` rings for a stable system, and how soon for one that drops."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from benchmarks.validity.shares import Shares, generator
from benchmarks.validity.topic import Topic
from goldbench.api.keywords import sort_keywords
from goldbench.studies.monitoring.periods import Periods
from goldbench.studies.monitoring.setup import as_in, reference_scope, watch_of
from goldbench.tasks.reading import read_inputs

_STABLE_BEFORE, _SOON = 6, 4
Draw = Callable[[np.random.Generator, np.ndarray], dict[str, Any]]
"""Gives a row for each of the amounts by which the system is worse, in standard deviations."""


def labels(wrong: float) -> Draw:
    def draw(rng: np.random.Generator, worse: np.ndarray) -> dict[str, Any]:
        truth = rng.integers(2, size=len(worse))
        errs = rng.random(len(worse)) < wrong + worse * np.sqrt(wrong * (1 - wrong))
        return {"truth": truth, "prediction": truth ^ errs, "task": "classification"}

    return draw


def scores(level: float) -> Draw:
    def draw(rng: np.random.Generator, worse: np.ndarray) -> dict[str, Any]:
        risk = expit(level + 1.5 * rng.standard_normal(len(worse)))
        truth = (rng.random(len(worse)) < risk).astype(int)
        return {"truth": truth, "score": risk, "task": "classification", "positive": 1}

    return draw


def amounts(tail: float) -> Draw:
    """With no tail, errors are normal, and their mean size grows in step with its spread."""

    def draw(rng: np.random.Generator, worse: np.ndarray) -> dict[str, Any]:
        truth, error, size = rng.standard_normal((3, len(worse)))
        error *= np.exp(tail * size) * (1 + worse * np.sqrt(np.pi / 2 - 1))
        return {"truth": 3 * truth, "prediction": 3 * truth + error, "task": "regression"}

    return draw


def customers(rng: np.random.Generator, worse: np.ndarray) -> dict[str, Any]:
    """The same hundred come back in every period, and each is as hard as before."""
    group, truth = rng.integers(100, size=len(worse)), rng.integers(2, size=len(worse))
    errs = rng.random(len(worse)) < rng.beta(1, 4, 100)[group]
    return {"truth": truth, "prediction": truth ^ errs, "group": group, "task": "classification"}


@dataclass(frozen=True)
class Monitored:
    about: str
    draw: Draw
    metrics: Sequence[str]
    rows: int
    reference: int = 4
    slices: int = 0
    drops: bool = False
    trials: int = 1000

    @property
    def name(self) -> str:
        sliced = f", {self.slices} slices" * bool(self.slices)
        return (
            f"{'a drop' if self.drops else 'stable'}, {self.about}{sliced}, {self.rows:,} rows a "
            f"period, reference of {self.reference}"
        )

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        period = np.repeat(np.arange(_STABLE_BEFORE + _SOON if self.drops else 52), self.rows)
        worse = 3 / np.sqrt(self.rows) * self.drops * (period >= _STABLE_BEFORE)
        time = np.datetime64("2026-01-05") + 7 * period
        for trial in trials:
            rng = generator(self.name, seed, trial)
            reference, options = self._read(rng, np.zeros(self.rows * self.reference))
            live, base = self._read(rng, worse, time=time)[0], reference_scope(reference, options)
            periods = Periods.of(live.gold.columns["time"], "week")
            watch = watch_of(base, live, periods, as_in(base.setup))
            rings = np.any([track.alarms for track in watch.tracks], axis=0)
            seen = {"found": rings[_STABLE_BEFORE:].any()} if self.drops else {"rang": rings.any()}
            shares.add(", ".join(self.metrics), **seen)

    def _read(self, rng: np.random.Generator, worse: np.ndarray, **more: Any) -> tuple[Any, Any]:
        if self.slices:
            more["by"] = rng.integers(self.slices, size=len(worse))
        sources, options = sort_keywords(self.draw(rng, worse) | more | {"metrics": self.metrics})
        return read_inputs(sources), options


MONITOR = Topic(
    "Monitoring",
    """
Each trial draws a new reference. At most 5% of stable systems may get any alarm in 52 periods. A
drop of 3 of a period's standard errors, after 6 stable periods, must be found within 4 in 80%.
""",
    [
        Monitored("20% wrong", labels(0.2), ["accuracy"], 500),
        Monitored("20% wrong", labels(0.2), ["accuracy"], 500, reference=1),
        Monitored("20% wrong", labels(0.2), ["accuracy"], 200, reference=50),
        Monitored("2% wrong", labels(0.02), ["accuracy"], 50),
        Monitored("2% wrong", labels(0.02), ["accuracy"], 50, reference=100),
        Monitored("30% positive", scores(-1.2), ["roc_auc"], 300),
        Monitored("3% positive", scores(-4.5), ["roc_auc"], 200, reference=20),
        Monitored("3% positive", scores(-4.5), ["average_precision"], 200),
        Monitored("calibrated risks", scores(-1.2), ["ece"], 300, trials=500),
        Monitored("lognormal errors", amounts(1.0), ["rmse"], 200),
        Monitored("returning customers", customers, ["accuracy"], 300, trials=500),
        Monitored("30% positive", scores(-1.2), ["f1", "log_loss"], 400, slices=4, trials=400),
        Monitored("20% wrong", labels(0.2), ["accuracy"], 500, drops=True),
        Monitored("10% wrong", labels(0.1), ["accuracy"], 200, drops=True),
        Monitored("normal errors", amounts(0), ["mae"], 200, drops=True),
    ],
    {"rang": "Any alarm", "found": "Found within 4"},
)

"""Forecasts, risks and gaps between groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, logit

from benchmarks.validity.populations import Population, binary
from benchmarks.validity.route import measured
from benchmarks.validity.shares import Shares, generator
from benchmarks.validity.topic import Topic
from benchmarks.validity.trials import Setting

_HISTORY = 30


@dataclass(frozen=True)
class Sampled:
    """A world whose true values are those of one very large sample."""

    draw_of: Any
    size: int

    def whole(self) -> dict[str, Any]:
        return self.draw_of(np.random.default_rng(0), self.size)

    def draw(self, rng: np.random.Generator, units: int) -> dict[str, Any]:
        return self.draw_of(rng, units)


def _sampled(draw: Any, size: int, rng: np.random.Generator, **how: Any) -> Sampled:
    return Sampled(partial(draw, **how), size)


def forecasts(rng: np.random.Generator, units: int, *, steps: int | None, memory: float) -> dict:
    """Without `steps`, one series. Otherwise series differ in size, and in how hard they are."""
    count, steps = (1, units) if steps is None else (units, steps)

    def noise(length: int = steps) -> np.ndarray:
        shocks = rng.standard_normal((count, length + 50)) * np.sqrt(1 - memory**2)
        return lfilter([1], [1, -memory], shocks)[:, 50:]

    size, hard = np.exp(rng.standard_normal((2, count, 1)) * [[[0.7]], [[0.3]]] * (count > 1))
    truth = size * (10 + hard * noise())
    # The scale is part of the question, so a lone series has the same history in every trial.
    past = size * (10 + (noise(_HISTORY) if count > 1 else np.sin(np.arange(_HISTORY))[None]))
    own = {"a": 0.7, "twin": 0.7, "b": 0.3}
    series, time = np.repeat(np.arange(count), steps), np.tile(np.arange(steps), count)
    history = {
        "series": np.repeat(np.arange(count), _HISTORY),
        "time": np.tile(np.arange(-_HISTORY, 0), count),
        "truth": past.ravel(),
    }
    return {
        "truth": truth.ravel(),
        "prediction": {s: (size * (10.5 + e * noise())).ravel() for s, e in own.items()},
        "series": series,
        "time": time,
        "train_data": history,
    }


def miscalibrated(
    rng: np.random.Generator,
    *,
    positives: float,
    usual: tuple[float, float],
    other: tuple[float, float],
) -> Population:
    calibrated = binary(rng, auc=0.8, positives=positives, lead=1)
    centre, changes = logit(positives), (usual, usual, other)
    answers = {
        name: expit(centre + stretch * (logit(own) - centre) + shift)
        for (name, own), (stretch, shift) in zip(calibrated.answers.items(), changes, strict=True)
    }
    return Population(calibrated.truth, answers, "score")


def risks(rng: np.random.Generator, units: int, *, level: float) -> dict[str, Any]:
    signal = level + 1.2 * rng.standard_normal(units)
    own = {"a": 0.8, "twin": 0.8, "b": 0.3}
    return {
        "truth": (rng.random(units) < expit(signal)).astype(int),
        "score": {s: expit(signal + e * rng.standard_normal(units)) for s, e in own.items()},
        "positive": 1,
    }


@dataclass(frozen=True)
class Gaps:
    """Groups whose true recall is lower by `gap` in the first, so that every gap is known."""

    about: str
    sizes: Sequence[int]
    gap: float = 0.0
    selected: float = 0.3
    cluster: int = 1
    trials: int = 1000

    @property
    def name(self) -> str:
        gap = f"a gap of {self.gap:g} in recall" if self.gap else "equal"
        return f"protected groups, {self.about}, {gap}"

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        protected = np.repeat(np.arange(len(self.sizes)), self.sizes)
        recall, alarms = 0.7 - self.gap * (protected == 0), self.selected / 2
        prevalence = (self.selected - alarms) / (0.7 - alarms)
        true = {
            "demographic_parity_difference": prevalence * self.gap,
            "demographic_parity_ratio": 1 - prevalence * self.gap / self.selected,
            "equal_opportunity_difference": self.gap,
            "equalized_odds_difference": self.gap,
        }
        group = np.arange(len(protected)) // self.cluster
        for trial in trials:
            rng = generator(self.name, seed, trial)
            truth, *chances = rng.random((3, group[-1] + 1))[:, group]
            truth = truth < prevalence
            said = [(one < np.where(truth, recall, alarms)).astype(int) for one in chances]
            given = {"truth": truth.astype(int), "prediction": dict(zip("ab", said, strict=True))}
            given |= {"protected": protected, "metrics": list(true), "task": "classification"}
            result = measured(given | ({"group": group} if self.cluster > 1 else {}))
            for one in (e for e in result.estimates if e.system == "a" and not e.slice):
                claimed = one.high < 1 if one.metric.endswith("ratio") else one.low > 0
                covered = one.low - 1e-12 <= true[one.metric] <= one.high + 1e-12
                shares.add(one.metric, coverage=covered, claimed=claimed)
            for pair in result.comparisons:
                shares.add(pair.metric, false_wins=pair.p_value < 0.05)


_FORECAST = ["mase", "rmsse", "smape", "wape", "bias", "pinball@0.9", "quantile_coverage@0.9"]
FORECASTS = Topic(
    "Forecasts",
    """
Errors follow an AR(1) process. Many series are lognormal in size and differ in how hard they are.
The target is a coverage of 92%, and 91% on one series with a correlation of 0.9.
""",
    [
        Setting(
            "forecast",
            about,
            units,
            partial(_sampled, forecasts, size, steps=steps, memory=memory),
            {"metrics": _FORECAST, "task": "forecast"},
            1000,
        )
        for about, units, size, steps, memory in (
            ("series of 4 steps", 25, 100_000, 4, 0.7),
            ("series of 4 steps", 200, 100_000, 4, 0.7),
            ("one series, correlation 0.5", 200, 1_000_000, None, 0.5),
            ("one series, correlation 0.9", 500, 1_000_000, None, 0.9),
        )
    ],
)
RISKS = Topic(
    "Calibration and net benefit",
    "Risks are the true log-odds with noise, so they are too extreme. The target is 92%.",
    [
        Setting(
            "classification",
            about,
            units,
            partial(_sampled, risks, 2_000_000, level=level),
            {"metrics": ["calibration_slope", "calibration_intercept", "oe_ratio", *more]},
            1000,
        )
        for about, units, level, more in (
            ("risks, 32% positive", 100, -1, ["net_benefit@0.3", "selection_rate"]),
            ("risks, 32% positive", 2000, -1, ["net_benefit@0.3", "selection_rate"]),
            ("risks, 3% positive", 500, -4.1, ["net_benefit@0.05"]),
        )
    ],
)
ECE = Topic(
    "Differences of calibration error",
    "Each system's log-odds are calibrated ones, stretched and shifted. The target is 92%.",
    [
        Setting(
            "classification",
            about,
            units,
            partial(miscalibrated, positives=positives, usual=usual, other=other),
            {"metrics": "ece"},
            1000,
        )
        for about, units, positives, usual, other in (
            ("calibrated against bold", 200, 0.5, (1, 0), (2, 0)),
            ("calibrated against a little bold", 2000, 0.5, (1, 0), (1.3, 0)),
            ("bold against bolder", 1000, 0.3, (1.5, 0), (2.5, 0)),
            ("timid against bold", 1000, 0.3, (0.75, 0), (1.3, 0)),
            ("too low against too high", 1000, 0.3, (1, -0.2), (1, 0.3)),
            ("too low against too high, 4% positive", 1000, 0.04, (1, -0.3), (1, 0.4)),
            ("calibrated against too high, 1% positive", 500, 0.01, (1, 0), (1, 0.7)),
        )
    ],
    {
        "coverage": "Coverage",
        "difference_coverage": "Of differences",
        "false_wins": "False wins",
        "power": "Power",
    },
)
GAPS = Topic(
    "Gaps between protected groups",
    """
Between equal groups, a gap may be claimed in at most 6% of trials. A real gap must be covered in
92%. False wins are between two systems with the same gaps.
""",
    [
        Gaps("2 of 200 rows", [200] * 2),
        Gaps("5 of 200 rows", [200] * 5),
        Gaps("10 of 200 rows", [200] * 10),
        Gaps("10 of 5 to 2,560 rows, 5% selected", [5 * 2**k for k in range(10)], selected=0.05),
        Gaps("4 of 400 rows in alike tens", [400] * 4, cluster=10),
        Gaps("2 of 200 rows", [200] * 2, 0.3),
        Gaps("10 of 500 rows", [500] * 10, 0.1),
        Gaps("10 of 500 rows", [500] * 10, 0.4),
    ],
    {"coverage": "Coverage", "claimed": "Gap claimed", "false_wins": "False wins"},
)

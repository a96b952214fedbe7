"""Graded items, suites, samples, corrected judges and preferences."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit
from scipy.stats import t

import goldbench as gb
from benchmarks.validity.shares import Shares, generator
from benchmarks.validity.topic import Topic
from benchmarks.validity.trials import Setting

Keywords = dict[str, Any]
Make = Callable[[np.random.Generator, int], Keywords]
SKILLS = {"a": 0.0, "twin": 0.0, "b": 0.5}
_POPULATION = 400_000


@dataclass(frozen=True)
class _Drawn:
    make: Make
    rng: np.random.Generator

    def whole(self) -> Keywords:
        return self.make(self.rng, _POPULATION)

    def draw(self, rng: np.random.Generator, units: int) -> Keywords:
        return self.make(rng, units)


def _passes(rng: np.random.Generator, ease: Any) -> dict[str, Any]:
    return {name: rng.random(len(ease)) < expit(ease + skill) for name, skill in SKILLS.items()}


def passes(rng: np.random.Generator, items: int, ease: float = 0.5) -> Keywords:
    return {"outcome": _passes(rng, rng.normal(ease, 1.5, items))}


def ratings(rng: np.random.Generator, items: int) -> Keywords:
    ease = rng.normal(4, 0.8, items)
    noisy = {name: ease + skill / 2 + rng.normal(0, 0.7, items) for name, skill in SKILLS.items()}
    return {"outcome": {name: own.round().clip(1, 5) for name, own in noisy.items()}}


def costs(rng: np.random.Generator, items: int) -> Keywords:
    size = rng.normal(-1, 0.6, items)
    own = {name: np.exp(rng.normal(size - skill / 3, 0.5)) for name, skill in SKILLS.items()}
    return {"minimize": own}


def samples(rng: np.random.Generator, items: int) -> Keywords:
    ids = np.arange(items).repeat(5)
    outcome = _passes(rng, rng.normal(0, 2, items)[ids])
    return {"outcome": outcome, "id": ids, "sample": np.tile(np.arange(5), items)}


def suite(rng: np.random.Generator, items: int) -> Keywords:
    shares = np.array([0.5, 0.25, 0.13, 0.06, 0.04, 0.02])
    task = np.arange(len(shares)).repeat((shares * items).round().astype(int))
    ease = np.array([1, -1, 0, 2, -2, 0.5])[task] + rng.normal(0, 1, len(task))
    return {"outcome": _passes(rng, ease), "by": {"task": task}}


@dataclass(frozen=True)
class Judged:
    """Of 2,000 items, people label some. The judge copies their grade or else flatters."""

    about: str
    labels: int
    copies: float
    rate: float = 0.6
    scale: int = 1
    picked: bool = False
    trials: int = 1000

    @property
    def name(self) -> str:
        return f"{self.about}, {self.labels} labels"

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        for trial in trials:
            self._trial(generator(self.name, seed, trial), shares)

    def _trial(self, rng: np.random.Generator, shares: Shares, items: int = 2000) -> None:
        rates = {"a": self.rate, "twin": self.rate, "b": self.rate - 0.1}
        common, people, judge = rng.random((self.scale, items)), {}, {}
        for name, rate in rates.items():
            luck = np.where(rng.random(common.shape) < 0.6, common, rng.random(common.shape))
            people[name] = (luck < rate).sum(axis=0)
            # It flatters the twin more, so that its own means would give a winner.
            guess = rng.binomial(self.scale, 0.9 if name == "twin" else 0.6, items)
            judge[name] = np.where(rng.random(items) < self.copies, people[name], guess)
        key = rng.random(items) / (1 + 3 * self.picked * (judge["a"] == 0))
        seen = key <= np.sort(key)[self.labels - 1]
        human = {name: np.where(seen, own, np.nan) for name, own in people.items()}
        alone = gb.score(outcome=judge["a"], human=human["a"])["outcome"]
        shares.estimate("outcome", alone, self.scale * self.rate)
        plain = 2 * t.ppf(0.975, self.labels - 1) * people["a"][seen].std(ddof=1)
        shares.add("outcome", ratio=(alone.high - alone.low) * self.labels**0.5 / (plain or np.nan))
        for pair in gb.compare(outcome=judge, human=human, metrics="outcome").comparisons:
            if (pair.system, pair.against) == ("twin", "a"):
                shares.add("outcome", false_wins=pair.p_value < 0.05)
            elif pair.against == "a":
                shares.difference("outcome", pair, -0.1 * self.scale)


@dataclass(frozen=True)
class Votes:
    """Two equal systems, of which one is more often first, or writes more."""

    name: str
    biases: Mapping[str, float] = field(default_factory=dict)
    first: float = 0.5
    trials: int = 1000

    def run(self, trials: range, seed: int, shares: Shares, votes: int = 600) -> None:
        for trial in trials:
            rng = generator(self.name, seed, trial)
            first = rng.random(votes) < self.first
            table = {"a": np.where(first, "new", "old"), "b": np.where(first, "old", "new")}
            odds = np.full(votes, self.biases.get("position", 0.0))
            if "length" in self.biases:
                a, b = (rng.lognormal(5 + 0.5 * own, 0.5) for own in (first, ~first))
                table |= {"length_a": a, "length_b": b}
                odds += self.biases["length"] * np.log2(a / b)
            table["winner"] = np.where(rng.random(votes) < expit(odds), "a", "b")
            (pair,) = gb.rank(table).comparisons
            shares.add("strength", false_wins=pair.p_value < 0.05)
            shares.difference("strength", pair, 0)


def _setting(about: str, items: int, make: Make, *metrics: str) -> Setting:
    keywords = {"metrics": list(metrics)} if metrics else {}
    return Setting("graded", about, items, partial(_Drawn, make), keywords, 1000)


GRADED = Topic(
    "Graded items",
    "Three systems answer items of varied difficulty, and two of them are equal. The suite has six "
    "tasks, of 2% to 50% of the items.",
    [
        _setting("pass or fail", 50, passes),
        _setting("pass or fail", 500, passes),
        _setting("few failures", 200, partial(passes, ease=4)),
        _setting("ratings from 1 to 5", 100, ratings),
        _setting("lognormal costs", 100, costs),
        _setting("5 samples", 100, samples, "outcome", "pass@3", "pass_all@3"),
        _setting("a suite", 500, suite, "outcome", "outcome_by_task"),
    ],
)
JUDGES = Topic(
    "A judge corrected by human labels",
    "Of 2,000 items, some have a simulated true grade. A good judge copies that grade 85% of the "
    "time and a useless one never, and otherwise both flatter one of two equal systems. The width "
    "is relative to Student's interval on the labels alone. The targets at 100 labels are coverage "
    "of 92%, and a width of 0.85 for a good judge.",
    [
        Judged("good judge", 100, 0.85),
        Judged("good judge", 30, 0.85),
        Judged("useless judge", 100, 0.0),
        Judged("near-perfect judge, 90% pass", 100, 0.97, rate=0.9),
        Judged("good judge, grades from 0 to 4", 100, 0.85, scale=4),
        Judged("good judge, failures labelled more often", 100, 0.85, picked=True),
    ],
    {
        "coverage": "Covered",
        "ratio": "Width",
        "warned": "Warned",
        "difference_coverage": "Differences covered",
        "false_wins": "False wins",
    },
    ratios=["ratio"],
)
PREFERENCES = Topic(
    "Preferences with biases",
    "600 votes between two equal systems. Where position matters, the first side wins 70%.",
    [
        Votes("no bias"),
        Votes("position, balanced order", {"position": 0.85}),
        Votes("position, one system first in 80%", {"position": 0.85}, first=0.8),
        Votes("slight position bias, one system first in 80%", {"position": 0.15}, first=0.8),
        Votes("length, one system 65% longer", {"length": 0.6}),
    ],
    {"difference_coverage": "Covered", "false_wins": "False wins"},
)

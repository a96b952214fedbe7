"""Runs one setting and counts what held."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

import goldbench as gb
from benchmarks.validity import peers
from benchmarks.validity.populations import Population
from benchmarks.validity.route import measured
from benchmarks.validity.shares import Shares, generator
from goldbench.core.best import as_compared

PEER_TRIALS = 200


class World(Protocol):
    def whole(self) -> dict[str, Any]:
        """The keywords of `gb.compare` whose values are the true ones."""

    def draw(self, rng: np.random.Generator, units: int) -> dict[str, Any]:
        """Those of one sample."""


@dataclass(frozen=True)
class Setting:
    task: str
    about: str
    units: int
    populate: Callable[[np.random.Generator], World]
    keywords: Mapping[str, Any] = field(default_factory=dict)
    trials: int = 2000

    @property
    def name(self) -> str:
        return f"{self.task}, {self.about}, n={self.units}"

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        world = self.populate(generator(self.name, seed))
        whole = measured({**self.keywords, **world.whole(), "intervals": False, "interval": None})
        true = {(one.system, _key(one)): one.value for one in whole.estimates}
        # A doubt about a guessed task would count as a warning, and says nothing of the interval.
        keywords = {"task": whole.task, **self.keywords}
        peer = (
            peers.for_population(world)
            if type(world) is Population and not self.keywords and self.units <= 1000
            else None
        )
        for trial in trials:
            given = world.draw(generator(self.name, seed, trial), self.units)
            result = measured(given | keywords)
            for one in result.estimates:
                if one.system != "b" and (key := _key(one)) and not np.isnan(one.value):
                    shares.estimate(key, one, true["a", key])
            for pair in result.comparisons:
                if pair.against != "a" or pair.slice or np.isnan(pair.difference):
                    continue
                # With two systems there is nothing to adjust for, so the plain p-value decides.
                if pair.system == "twin":
                    shares.add(pair.metric, false_wins=pair.p_value < 0.05)
                else:
                    best = result.metrics[pair.metric]
                    ours, theirs = (true[name, pair.metric] for name in (pair.system, "a"))
                    gap = as_compared(ours, best) - as_compared(theirs, best)
                    shares.difference(pair.metric, pair, gap)
            if peer is not None and trial < PEER_TRIALS:
                shares.add(peer.metric, **peer.run(given, true["a", peer.metric], trial))


def _key(estimate: gb.Estimate) -> str | None:
    """Of the metrics given per class, the first class stands for all."""
    if estimate.slice is not None:
        return None
    if estimate.class_ is None:
        return estimate.metric
    return f"{estimate.metric} (one class)" if estimate.class_ == "0" else None

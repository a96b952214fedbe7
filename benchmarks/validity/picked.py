"""The interval of whichever system or slice came out best or worst."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import goldbench as gb
from benchmarks.validity import public_data
from benchmarks.validity.dependent import digit_runs
from benchmarks.validity.route import measured
from benchmarks.validity.shares import Shares, generator

_SIZE = 50_000

Table = dict[str, Any]


@dataclass(frozen=True)
class Picked:
    about: str
    units: int
    metric: str
    pick: Callable[..., Any]
    """`max` or `min`, of the values."""
    populate: Callable[[np.random.Generator], Table]
    """Columns of `truth`, of `by` if a slice is picked, and of each system's answers."""
    trials: int = 2000

    @property
    def name(self) -> str:
        return f"selection, {self.about}, n={self.units}"

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        table = self.populate(generator(self.name, seed))
        size = len(table["truth"])
        whole = self._rivals(table, np.arange(size), intervals=False)
        true = {(one.system, str(one.slice)): one.value for one in whole}
        for trial in trials:
            rows = generator(self.name, seed, trial).integers(size, size=self.units)
            one = self.pick(self._rivals(table, rows), key=float)
            shares.estimate(self.metric, one, true[one.system, str(one.slice)])

    def _rivals(self, table: Table, rows: np.ndarray, **more: Any) -> list[Any]:
        answers = {name: cells[rows] for name, cells in table.items()}
        given = {role: answers.pop(role) for role in ("truth", "by") if role in answers}
        given |= {"prediction": answers, "task": "classification", "metrics": self.metric, **more}
        estimates = measured(given).estimates
        return [one for one in estimates if (one.slice is not None) == ("by" in given)]


@dataclass(frozen=True)
class Ranked:
    """The leader that `rank` names among 20 equal systems, on data sets that differ a little."""

    sets: int
    trials: int = 2000

    @property
    def name(self) -> str:
        return f"selection, rank's leader of 20 equals, n={self.sets}"

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        for trial in trials:
            rng = generator(self.name, seed, trial)
            scores = rng.normal(0.8, 0.01, self.sets) + rng.normal(0, 0.02, (20, self.sets))
            table = {f"s{at}": own for at, own in enumerate(scores)}
            estimates = gb.rank(table, test="paired_t").estimates
            for metric, pick, true in (("score", max, 0.8), ("average_rank", min, 10.5)):
                own = (one for one in estimates if one.metric == metric)
                shares.estimate(metric, pick(own, key=float), true)


def equal_systems(rng: np.random.Generator) -> Table:
    """Twenty, right 80% of the time, that share a third of their noise."""
    truth = rng.integers(2, size=_SIZE)
    noise = (rng.standard_normal(_SIZE) + np.sqrt(2) * rng.standard_normal((20, _SIZE))) / np.sqrt(
        3
    )
    return {"truth": truth} | {f"s{at}": truth ^ (own > 0.84) for at, own in enumerate(noise)}


def perceptron_seeds(rng: np.random.Generator) -> Table:
    truth, _, runs = digit_runs()
    return {"truth": truth} | {f"s{at}": own for at, own in enumerate(runs[:20])}


def equal_slices(rng: np.random.Generator) -> Table:
    truth = rng.integers(2, size=_SIZE)
    by = np.char.add("s", rng.integers(30, size=_SIZE).astype(str))
    return {"truth": truth, "by": by, "model": truth ^ (rng.random(_SIZE) < 0.2)}


def slices_by_age(rng: np.random.Generator) -> Table:
    """Voters in 20 bands of age, of about one size."""
    frame = public_data.table("anes96")
    band = (frame["age"].rank(method="first").to_numpy(int) - 1) * 20 // len(frame)
    said = public_data.answers("anes96")[0].argmax(axis=1)
    return {
        "truth": frame["vote"].to_numpy(int),
        "by": np.char.add("s", band.astype(str)),
        "model": said,
    }

"""`find_slices` on real features: how often it claims a slice in noise, and finds a planted one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.signal import lfilter

import goldbench as gb
from benchmarks.validity import public_data
from benchmarks.validity.shares import Shares, generator
from benchmarks.validity.topic import Topic

ROWS, USUAL, PLANTED = 2000, 0.1, 0.3
_TRIES = 100_000
_LABELS = {"fair": "affairs", "randhie": "mdvis", "breast_cancer": "target"}

Answers = Callable[[pl.DataFrame, np.random.Generator], dict[str, Any]]
"""From the features, the keywords of a call in which no slice differs but by chance."""


def features(name: str, rng: np.random.Generator) -> pl.DataFrame:
    table = public_data.table(name).drop(columns=_LABELS[name])
    rows = rng.permutation(len(table))[:ROWS]
    return pl.DataFrame({column: table[column].to_numpy(float)[rows] for column in table})


def erring(rates: Any, rng: np.random.Generator, rows: int) -> dict[str, Any]:
    truth = rng.integers(2, size=rows)
    return {"truth": truth, "prediction": truth ^ (rng.random(rows) < rates)}


def independent(table: pl.DataFrame, rng: np.random.Generator) -> dict[str, Any]:
    return erring(USUAL, rng, len(table))


def skewed(table: pl.DataFrame, rng: np.random.Generator) -> dict[str, Any]:
    truth = rng.normal(0, 30, len(table))
    return {"truth": truth, "prediction": truth + rng.lognormal(0, 1.2, len(table))}


def in_groups(table: pl.DataFrame, rng: np.random.Generator) -> dict[str, Any]:
    """A hundred people, each with half the features and an error rate of their own."""
    person = rng.integers(100, size=len(table))
    table = table.with_columns(pl.col(table.columns[::2]).gather(person))
    rates = rng.beta(0.8, 7.2, 100)[person]
    return erring(rates, rng, len(table)) | {"group": person, "find_slices": table}


def in_time(table: pl.DataFrame, rng: np.random.Generator) -> dict[str, Any]:
    """The error rate and a feature both wander, each in its own way, over 400 days."""
    day = np.arange(len(table)) * 400 // len(table)
    swing, weather = (lfilter([0.6], [1, -0.8], rng.normal(size=400))[day] for _ in range(2))
    table = table.with_columns(weather=weather, day=day)
    rates = 1 / (1 + np.exp(2.4 - swing))
    return erring(rates, rng, len(table)) | {"time": day, "find_slices": table}


def equals(table: pl.DataFrame, rng: np.random.Generator) -> dict[str, Any]:
    """Two equal systems, which both err more, and so differ more often, on a fifth of the rows."""
    first = table[table.columns[1]].to_numpy()
    rates = np.where(first > np.quantile(first, 0.8), 0.4, 0.05)
    truth = rng.integers(2, size=len(table))
    answers = {name: truth ^ (rng.random(len(table)) < rates) for name in ("a", "b")}
    return {"truth": truth, "prediction": answers}


@dataclass(frozen=True)
class Noise:
    table: str
    about: str
    answers: Answers
    trials: int = 400

    @property
    def name(self) -> str:
        return f"{self.table}, {self.about}"

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        for trial in trials:
            rng = generator(self.name, seed, trial)
            table = features(self.table, rng)
            given = {"find_slices": table} | self.answers(table, rng)
            verb = gb.compare if isinstance(given["prediction"], dict) else gb.score
            metric = "mae" if self.answers is skewed else "accuracy"
            found = verb(**given, metrics=metric).tables["found_slices"]
            shares.add(metric, claimed=bool(found))


@dataclass(frozen=True)
class Planted:
    table: str
    conditions: int
    trials: int = 400

    @property
    def name(self) -> str:
        return f"{self.table}, a slice of {self.conditions} conditions"

    def _slice(self, table: pl.DataFrame, rng: np.random.Generator) -> np.ndarray:
        """Random columns, cut at random rows' values, until 4.5 to 5.5% of the rows are in."""
        cells = table.to_numpy()
        for _ in range(_TRIES):
            columns = cells[:, rng.permutation(table.width)[: self.conditions]]
            columns *= rng.choice([-1, 1], self.conditions)
            cuts = [rng.choice(column) for column in columns.T]
            if 0.045 <= (inside := (columns >= cuts).all(axis=1)).mean() <= 0.055:
                return inside
        raise ValueError(f"{self.name}: no such cut holds 5% of the rows")

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        for trial in trials:
            rng = generator(self.name, seed, trial)
            planted = self._slice(table := features(self.table, rng), rng)
            rates = np.where(planted, PLANTED, USUAL)
            report = gb.score(**erring(rates, rng, ROWS), find_slices=table, metrics="accuracy")
            rows = report.tables["found_slices"]
            inside = np.zeros(ROWS, bool)
            if rows:
                named = report.per_item()["found_slice"]
                inside = named.eq_missing(rows[0]["rule"]).to_numpy()
                true = 1 - rates[inside].mean()
                shares.add("accuracy", coverage=rows[0]["low"] <= true <= rows[0]["high"])
            overlap = (inside & planted).sum() / (inside | planted).sum()
            shares.add("accuracy", claimed=bool(rows), found=overlap > 1 / 3)


FOUND_SLICES = Topic(
    "Found slices",
    """
Each trial takes 2,000 rows of real features, or all 569 of `breast_cancer`, and makes up the
errors. In noise no slice differs but by chance, and the target is a claim in at most 6% of trials.
A planted slice holds 5% of the rows, with 30% errors against 10%. It is found if the first rule
shares over a third of their joint rows with it, and the target is 80%. Coverage is that of the
first rule's interval, where there is one.
""",
    [
        *(Noise(table, "noise", independent) for table in _LABELS),
        Noise("randhie", "noise with lognormal errors", skewed),
        Noise("randhie", "noise in 100 groups", in_groups),
        Noise("randhie", "noise that wanders in time", in_time),
        Noise("fair", "two equal systems", equals),
        Planted("randhie", 2),
        Planted("fair", 2),
    ],
    {"claimed": "Claims a slice", "found": "Finds it", "coverage": "Coverage"},
)

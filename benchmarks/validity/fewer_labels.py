"""Labels drawn by `plan`, runs that stop early, and estimates with no labels, on real answers."""

import gzip
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import goldbench as gb
from benchmarks.validity import public_data
from benchmarks.validity.shares import Shares, generator
from benchmarks.validity.topic import Topic

REFERENCE = Path(named) if (named := os.environ.get("GOLDBENCH_REFERENCE")) else None
Pool = tuple[np.ndarray, dict[str, Any]]
"""The gold, and the keywords that give the systems' answers."""


@cache
def cifar() -> tuple[np.ndarray, np.ndarray]:
    assert REFERENCE is not None
    table = pl.read_csv(REFERENCE / "label_errors" / "cifar10_probs.csv").to_numpy()
    return table[:, 1].astype(int), table[:, 2:] / table[:, 2:].sum(axis=1, keepdims=True)


def one_classifier(distort: Callable[[np.ndarray], np.ndarray] = np.asarray) -> Pool:
    """CIFAR-10's test set. `distort` changes the chance that the top class is given."""
    truth, chances = cifar()
    top = distort(chances.max(axis=1)).clip(0.11, 1 - 1e-9)[:, None]
    given = np.where(np.eye(10)[chances.argmax(axis=1)], top, (1 - top) / 9)
    return truth, {"probabilities": {str(name): own for name, own in enumerate(given.T)}}


@cache
def visits() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of 20,190 people: their visits to a doctor, features, and whether they made two or more."""
    table = public_data.table("randhie")
    return (
        table["mdvis"].to_numpy(),
        table.drop(columns="mdvis").to_numpy(),
        table["mdvis"].to_numpy() > 1,
    )


@cache
def two_classifiers() -> Pool:
    """One of them lacks a column, so they disagree on about a tenth of the people."""
    _, features, often = visits()
    views = {"all": features, "fewer": features[:, 1:]}
    said = {
        k: public_data.out_of_fold(own, often, "classes").argmax(axis=1) for k, own in views.items()
    }
    return often * 1, {"prediction": said}


def two_regressions() -> Pool:
    first, _, second = public_data.answers("randhie")
    return visits()[0] * 1.0, {"prediction": {"even": first, "all": second}, "task": "regression"}


def filled(plan: gb.Report, truth: np.ndarray) -> pl.DataFrame:
    sheet = plan.per_item()
    return sheet.with_columns(truth=truth[sheet["id"].to_numpy()])


@dataclass(frozen=True)
class Labelled:
    about: str
    pool: Callable[[], Pool]
    labels: int
    metric: str = "accuracy"
    trials: int = 500

    @property
    def name(self) -> str:
        return f"{self.about}, {self.labels} labels"

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        truth, given = self.pool()
        given = given | {"metrics": self.metric}
        several = "prediction" in given
        verb = gb.compare if several else gb.score
        said = np.array([*given["prediction" if several else "probabilities"].values()])
        if not several:
            values = 1.0 * (said.argmax(axis=0) == truth)
        else:
            scores = np.abs(said - truth) if self.metric == "mae" else 1.0 * (said == truth)
            values = scores[1] - scores[0]
        at_random = values.var() / self.labels * (1 - self.labels / len(truth))
        for trial in trials:
            plan = gb.plan(**given, labels=self.labels, seed=seed * 10_000 + trial)
            report = verb(**given, gold=filled(plan, truth))
            one = report.comparisons[0] if several else report.estimates[0]
            shares.add(
                self.metric,
                coverage=one.low <= values.mean() <= one.high,
                cost=((one.difference if several else one.value) - values.mean()) ** 2 / at_random,
                width=((one.high - one.low) / 3.92) ** 2 / at_random,
            )


@dataclass(frozen=True)
class Promised:
    """The labels that `plan` asks for, to show the gap that two real classifiers are given."""

    gap: float
    trials: int = 500

    @property
    def name(self) -> str:
        return f"two classifiers, planned for a gap of {self.gap:g}"

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        truth, given = two_classifiers()
        first, second = given["prediction"].values()
        differ = first != second
        for trial in trials:
            # Who is right where they disagree is drawn, so that the true gap is the planned one.
            lucky = (
                generator(self.name, seed, trial).random(len(truth))
                < 0.5 + self.gap / differ.mean() / 2
            )
            gold = np.where(differ, np.where(lucky, second, first), truth)
            plan = gb.plan(**given, gap=self.gap, metrics="accuracy", seed=trial)
            report = gb.compare(**given, gold=filled(plan, gold), metrics="accuracy")
            shares.add("accuracy", power=report.comparisons[0].verdict == "better")


def shuffled(top: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(top)


_OF_CIFAR = {
    "CIFAR-10": np.asarray,
    "CIFAR-10, overconfident": lambda top: top**0.05,
    "CIFAR-10, confidence shuffled": shuffled,
}
SAMPLED_LABELS = Topic(
    "Planned labels",
    """
Each trial draws a sheet with `plan`, fills it in from the real gold, and scores it. Coverage is of
the whole pool's value, and the target is 92%. The last two columns are the squared error and the
squared width of the interval, as shares of what as many random labels give: at 0.1, a label is
worth ten. A plan for a gap promises 80% power, and the target is within 10 points of that.
""",
    [
        Labelled("two classifiers", two_classifiers, 100),
        Labelled("two classifiers", two_classifiers, 300),
        Labelled("two regressions", two_regressions, 300, "mae"),
        *(
            Labelled(k, partial(one_classifier, own), 300)
            for k, own in _OF_CIFAR.items()
            if REFERENCE
        ),
        Promised(0.02),
        Promised(0.05),
    ],
    {"coverage": "Coverage", "power": "Power", "cost": "Squared error", "width": "Squared width"},
    ratios=("cost", "width"),
)


@cache
def gsm8k() -> dict[str, np.ndarray]:
    assert REFERENCE is not None
    with gzip.open(REFERENCE / "graded" / "gsm8k_solutions.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    models = [name for name, cell in rows[0].items() if isinstance(cell, dict)]
    return {name: np.array([row[name]["is_correct"] for row in rows]) for name in models}


@dataclass(frozen=True)
class Stopped:
    """Two models' real grades, drawn afresh. Equal models swap their grades on random items."""

    first: str
    second: str
    equal: bool = False
    items: int = 1319
    trials: int = 400

    @property
    def name(self) -> str:
        return f"GSM8K, {self.first} and {self.second}{', made equal' * self.equal}, n={self.items}"

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        grades = np.array([gsm8k()[self.first], gsm8k()[self.second]])
        gap = 0 if self.equal else grades[1].mean() - grades[0].mean()
        for trial in trials:
            rng = generator(self.name, seed, trial)
            drawn = grades[:, rng.integers(grades.shape[1], size=self.items)]
            drawn = rng.permuted(drawn, axis=0) if self.equal else drawn
            systems = dict(zip("ab", np.where(drawn, "right", "wrong").tolist(), strict=True))
            given = {"task": "text", "metrics": "exact_match", "time": False}
            questions, gold = np.arange(self.items)[:, None], ["right"] * self.items
            early = gb.benchmark(systems, questions, gold, until_settled=True, **given)
            (one,), (full,) = early.comparisons, gb.compare(gold, systems, **given).comparisons
            shares.add(
                "exact_match",
                winner=one.winner is not None,
                in_full=full.winner is not None,
                coverage=one.low <= (gap if one.system == "b" else -gap) <= one.high,
                asked=early.to_dict()["about"]["stopped"]["asked"] / self.items,
            )


STOPPING = Topic(
    "Stopping early",
    """
Each trial draws items with two models' real grades, and runs them with `until_settled` and in full.
The targets: a winner between equals in at most 6% of trials, and between unequal models within 3
points of the full run, with at most a quarter of the items asked on GSM8K's large gaps.
""",
    [
        Stopped("6b_verification", "175b_finetuning", equal=True),
        Stopped("175b_finetuning", "6b_verification"),
        Stopped("6b_finetuning", "175b_finetuning"),
        Stopped("6b_finetuning", "6b_verification"),
        Stopped("6b_verification", "175b_verification"),
    ],
    {"winner": "Winner", "in_full": "Winner in full", "coverage": "Coverage", "asked": "Asked"},
)


@dataclass(frozen=True)
class Unlabelled:
    """A week whose inputs have shifted towards the cases that the model finds hard, or easy."""

    about: str
    scores: Callable[[], tuple[np.ndarray, np.ndarray]]
    trials: int = 200

    @property
    def name(self) -> str:
        return self.about

    def run(self, trials: range, seed: int, shares: Shares) -> None:
        truth, chances = self.scores()
        ease = chances.max(axis=1).argsort().argsort() / len(truth)

        def table(rows: np.ndarray) -> pl.DataFrame:
            return pl.DataFrame({f"prob_{at}": own for at, own in enumerate(chances[rows].T)})

        for trial in trials:
            rng = generator(self.name, seed, trial)
            before, pool = np.split(rng.permutation(len(truth)), 2)
            tilt = np.exp(rng.choice([-2, 2]) * ease[pool])
            now = rng.choice(pool, 3000, p=tilt / tilt.sum())
            report = gb.monitor(
                table(now).with_columns(date=pl.lit("2024-01-01")),
                time="date",
                period="week",
                against=table(before).with_columns(truth=truth[before]),
                metrics="accuracy",
            )
            right = chances.argmax(axis=1) == truth
            estimate = report.tables["periods"][0]["estimated_accuracy"]
            errors = (abs(own - right[now].mean()) for own in (estimate, right[before].mean()))
            shares.add("accuracy", **dict(zip(("estimate", "reference"), errors, strict=True)))


def risks_of_visits() -> tuple[np.ndarray, np.ndarray]:
    _, features, often = visits()
    return often * 1, public_data.out_of_fold(features, often, "classes")


NO_LABELS = Topic(
    "Estimates with no labels",
    """
Half of a real test set is the reference. A week of 3,000 rows is drawn from the other half, tilted
towards hard or easy inputs. The columns are mean absolute errors in points, and the target is that
the estimate's is at most half of what taking the reference's value gives.
""",
    [Unlabelled("randhie", risks_of_visits), *[Unlabelled("CIFAR-10", cifar)] * bool(REFERENCE)],
    {"estimate": "Error of the estimate", "reference": "Error of the reference"},
)

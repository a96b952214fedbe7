"""Large finite populations. A trial draws units from one, so the true values are known exactly.

Each holds three systems: `a`, its exact equal `twin`, and a somewhat better `b`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import expit, ndtri, softmax

SYSTEMS = ("a", "twin", "b")
SIZE = 200_000
SHARED = 0.6
"""The share of their noise that the systems have in common."""


@dataclass(frozen=True)
class Population:
    truth: np.ndarray
    answers: dict[str, np.ndarray]
    role: str
    """The keyword under which the answers are passed."""
    keywords: dict[str, Any] = field(default_factory=dict)
    weight: np.ndarray | None = None
    group_size: int = 1
    """Rows come in runs of this length, and each run is one unit."""
    pack: Callable[[dict[str, Any]], dict[str, Any]] | None = None
    """For tasks whose input is not one row per unit."""

    @property
    def units(self) -> int:
        return len(self.truth) // self.group_size

    def rows_of(self, units: np.ndarray) -> np.ndarray:
        return (units[:, None] * self.group_size + np.arange(self.group_size)).ravel()

    def whole(self) -> dict[str, Any]:
        return self.sample(np.arange(self.units))

    def draw(self, rng: np.random.Generator, units: int) -> dict[str, Any]:
        return self.sample(rng.integers(self.units, size=units))

    def sample(self, units: np.ndarray) -> dict[str, Any]:
        rows = self.rows_of(units)
        given = {"truth": self.truth[rows], **self.keywords}
        given[self.role] = {name: own[rows] for name, own in self.answers.items()}
        if self.weight is not None:
            given["weight"] = self.weight[rows]
        if self.group_size > 1:
            given["group"] = np.arange(len(rows)) // self.group_size
        return given if self.pack is None else self.pack(given)


def mirrored(truth: np.ndarray, answers: list[np.ndarray], role: str, **more: Any) -> Population:
    """Every unit occurs again with `a` and `twin` swapped, which makes them exactly equal."""
    a, twin, b = answers
    doubled = (np.concatenate(halves) for halves in ((a, twin), (twin, a), (b, b)))
    return Population(
        np.concatenate([truth, truth]), dict(zip(SYSTEMS, doubled, strict=True)), role, **more
    )


def as_lists(given: dict[str, Any]) -> dict[str, Any]:
    answers = {name: own.tolist() for name, own in given["prediction"].items()}
    return given | {"truth": given["truth"].tolist(), "prediction": answers}


def noises(
    rng: np.random.Generator, shape: tuple[int, ...], group_size: int = 1
) -> list[np.ndarray]:
    """Standard normal noise for each system. Rows of a group share half of it."""

    def draw() -> np.ndarray:
        own = rng.standard_normal(shape)
        if group_size == 1:
            return own
        common = rng.standard_normal((shape[0] // group_size, *shape[1:])).repeat(
            group_size, axis=0
        )
        return (own + common) / np.sqrt(2)

    common = draw()
    return [np.sqrt(SHARED) * common + np.sqrt(1 - SHARED) * draw() for _ in SYSTEMS]


def weighted(population: Population, rng: np.random.Generator) -> Population:
    return replace(population, weight=np.tile(rng.lognormal(0, 0.8, len(population.truth) // 2), 2))


def binary(
    rng: np.random.Generator,
    *,
    auc: float,
    positives: float = 0.5,
    lead: float = 1.15,
    ties: bool = False,
    group_size: int = 1,
) -> Population:
    """Calibrated probabilities from two normal distributions."""
    truth = rng.random(SIZE) < positives
    answers = []
    for noise, skill in zip(noises(rng, (SIZE,), group_size), (1, 1, lead), strict=True):
        gap = skill * np.sqrt(2) * ndtri(auc)
        signal = noise + gap * (truth - 0.5)
        signal = signal.round() if ties else signal
        answers.append(expit(gap * signal + np.log(positives / (1 - positives))))
    return mirrored(truth.astype(np.int8), answers, "score", group_size=group_size)


def multiclass(
    rng: np.random.Generator,
    *,
    classes: int,
    gap: float,
    lead: float = 1.15,
    skew: float = 0.0,
    group_size: int = 1,
) -> Population:
    """`skew` makes class i as common as 1 / (i + 1) ** skew."""
    size = SIZE if classes <= 10 else SIZE // 4
    mix = np.arange(1, classes + 1) ** -skew
    truth = rng.choice(classes, size, p=mix / mix.sum())
    answers = []
    for noise, skill in zip(noises(rng, (size, classes), group_size), (1, 1, lead), strict=True):
        noise[np.arange(size), truth] += skill * gap
        answers.append(softmax(skill * gap * noise + np.log(mix), axis=1))
    keywords = {"classes": list(range(classes))}
    return mirrored(truth, answers, "probabilities", keywords=keywords, group_size=group_size)


def labels_only(population: Population, task: str = "classification") -> Population:
    answers = {name: own.argmax(axis=1) for name, own in population.answers.items()}
    return replace(population, answers=answers, role="prediction", keywords={"task": task})


def regression(
    rng: np.random.Generator,
    *,
    error: float = 0.5,
    lead: float = 1.15,
    freedom: float | None = None,
    group_size: int = 1,
) -> Population:
    """With `freedom`, the errors follow Student's t, whose tails are heavy."""
    truth = 10 + rng.standard_normal(SIZE)
    scale = error if freedom is None else error * np.sqrt(freedom / rng.chisquare(freedom, SIZE))
    own = zip(noises(rng, (SIZE,), group_size), (1, 1, lead), strict=True)
    answers = [truth + scale * noise / skill for noise, skill in own]
    return mirrored(truth, answers, "prediction", group_size=group_size)


def measuring(population: Population, *metrics: str, **keywords: Any) -> Population:
    """The population with these metrics in place of the default ones."""
    return replace(population, keywords={**population.keywords, **keywords, "metrics": metrics})


def intervals(
    rng: np.random.Generator, *, nominal: float, freedom: float | None = None
) -> Population:
    """Intervals of uneven width around `regression`'s predictions, with about this coverage."""
    points = regression(rng, freedom=freedom)
    half = 0.5 * ndtri(0.5 + nominal / 2) * np.tile(rng.lognormal(0, 0.2, SIZE), 2)
    answers = {
        name: np.column_stack([own - half * scale, own + half * scale])
        for (name, own), scale in zip(points.answers.items(), (1, 1, 0.95), strict=True)
    }

    def pack(given: dict[str, Any]) -> dict[str, Any]:
        ends = given.pop("prediction").items()
        return given | {
            role: {name: own[:, at] for name, own in ends}
            for at, role in enumerate(("lower", "upper"))
        }

    return replace(points, answers=answers, keywords={"nominal": nominal}, pack=pack)


def label_sets(rng: np.random.Generator, *, classes: int, gap: float, cut: float) -> Population:
    """Each set holds the classes whose probability is above `cut`."""
    chances = multiclass(rng, classes=classes, gap=gap)
    answers = {name: own > cut for name, own in chances.answers.items()}
    return measuring(replace(chances, answers=answers, role="prediction"), "coverage", "set_size")


def label_scores(
    rng: np.random.Generator, *, labels: int, gap: float, unmeasured: float = 0.0
) -> Population:
    """A score for each label. The errors of a row's labels go together."""
    shape = (SIZE // 4, labels)
    truth = rng.random(shape) < np.geomspace(0.5, 0.1, labels)
    own = zip(noises(rng, (truth.size,), labels), (1, 1, 1.15), strict=True)
    answers = [expit(noise.reshape(shape) + skill * gap * (truth - 0.5)) for noise, skill in own]
    gold = np.where(rng.random(shape) < unmeasured, np.nan, truth)
    metrics = [
        f"{m}_{over}" for m in ("roc_auc", "average_precision") for over in ("macro", "micro")
    ]
    keywords = {"metrics": metrics, "missing": "drop", "task": "multilabel"}
    return mirrored(gold, answers, "probabilities", keywords=keywords)


def multilabel(
    rng: np.random.Generator, *, labels: int, gap: float, lead: float = 1.15
) -> Population:
    shape = (SIZE // 2, labels)
    truth = rng.random(shape) < np.geomspace(0.5, 0.1, labels)
    own = zip(noises(rng, shape), (1, 1, lead), strict=True)
    answers = [noise + skill * gap * (truth - 0.5) > 0.3 for noise, skill in own]
    return mirrored(truth, answers, "prediction")

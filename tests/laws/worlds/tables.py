"""The tasks that have one answer for each row."""

import numpy as np

from tests.laws.worlds import POOL, World

rng = np.random.default_rng(0)
CLASS = rng.integers(4, size=POOL)
LOGITS = (rng.normal(size=(POOL, 4)) + 1.2 * np.eye(4)[CLASS]).round(1)
CHANCES = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
NUMBER = rng.normal(10, 2, POOL)
GUESS = NUMBER + rng.normal(size=POOL)
TAGS = rng.random((POOL, 4)) < 0.4
TAGGED = TAGS ^ (rng.random((POOL, 4)) < 0.25)


def names(rename):
    return np.array(["zebra", "yak", "wolf", "vole"] if rename else ["ant", "bee", "cat", "dog"])


def binary(items, rename=False, weight=None):
    no, yes = names(rename)[:2]
    return {
        "truth": np.where(CLASS[items] == 0, yes, no),
        "score": CHANCES[items, 0].round(1).clip(0.05, 0.95),
        "positive": yes,
        "cost": {"fp": 1, "fn": 5},
        "weight": weight,
    }


def protected(items, rename=False, weight=None):
    given = binary(items, rename, weight) | {"cost": None}
    return given | {"protected": names(rename)[TAGS[items, 0] * 1], "threshold": 0.3}


def multiclass(items, rename=False, weight=None):
    return {
        "truth": names(rename)[CLASS[items]],
        "probabilities": CHANCES[items],
        "classes": list(names(rename)),
        "weight": weight,
    }


def regression(items, rename=False, weight=None):
    return {"truth": NUMBER[items], "prediction": GUESS[items], "weight": weight}


def intervals(items, rename=False, weight=None):
    ends = {"lower": GUESS[items] - 1 - CHANCES[items, 0], "upper": GUESS[items] + 1}
    return regression(items, rename, weight) | ends | {"nominal": 0.8}


def sets(items, rename=False, weight=None):
    return {
        "truth": names(rename)[CLASS[items]],
        "prediction": [list(names(rename)[row > 0.2]) for row in CHANCES[items]],
        "weight": weight,
    }


def assays(items, rename=False, weight=None):
    """A score for each label, and a gold in which some cells were not measured."""
    measured = np.where(LOGITS > -1, TAGS, np.nan)
    return {
        "truth": dict(zip(names(rename), measured[items].T, strict=True)),
        "probabilities": dict(
            zip(names(rename), (0.3 * TAGS + 0.7 * CHANCES).round(1)[items].T, strict=True)
        ),
        "missing": "drop",
        "weight": weight,
    }


def multilabel(items, rename=False, weight=None):
    return {
        "truth": [list(names(rename)[row]) for row in TAGS[items]],
        "prediction": [list(names(rename)[row]) for row in TAGGED[items]],
        "weight": weight,
    }


def clustering(items, rename=False, weight=None):
    return {
        "truth": names(rename)[CLASS[items]],
        "prediction": names(not rename)[CHANCES[items].argmax(axis=1)],
        "weight": weight,
    }


_OF_ONE_CLASS = ("scores", "costs", "risks")
# The last world of a task is its usual one, which the tests of composition take.
WORLDS = [
    World("sets", "classification", sets, lambda m: m.needs == "sets of labels", arrays=False),
    World("intervals", "regression", intervals, lambda m: m.needs != "labels", arrays=False),
    World("assays", "multilabel", assays, arrays=False),
    World(
        "binary",
        "classification",
        binary,
        lambda metric: metric.needs in (*_OF_ONE_CLASS, "labels", "probabilities"),
    ),
    World(
        "protected", "classification", protected, lambda m: m.needs == "protected groups", bare=True
    ),
    World(
        "multiclass",
        "classification",
        multiclass,
        lambda m: m.needs not in (*_OF_ONE_CLASS, "protected groups", "sets of labels"),
    ),
    World("regression", "regression", regression, lambda m: m.needs == "labels"),
    World("multilabel", "multilabel", multilabel, lambda m: m.needs == "labels"),
    World("clustering", "clustering", clustering),
]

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
WORLDS = [
    World(
        "binary",
        "classification",
        binary,
        lambda metric: metric.needs in (*_OF_ONE_CLASS, "labels", "probabilities"),
    ),
    World("protected", "classification", protected, lambda m: m.needs == "protected groups"),
    World(
        "multiclass",
        "classification",
        multiclass,
        lambda m: m.needs not in (*_OF_ONE_CLASS, "protected groups"),
    ),
    World("regression", "regression", regression),
    World("multilabel", "multilabel", multilabel),
    World("clustering", "clustering", clustering),
]

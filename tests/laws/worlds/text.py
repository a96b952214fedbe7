"""Answers in words and in numbers."""

import numpy as np

from tests.laws.worlds import POOL, World

rng = np.random.default_rng(0)
EXPECTED = rng.integers(4, size=(POOL, 2, 3))
PRODUCED = np.where(rng.random((POOL, 3)) < 0.3, rng.integers(4, size=(POOL, 3)), EXPECTED[:, 0])
NUMBER = rng.integers(50, 150, POOL)
GUESS = NUMBER + rng.choice([0, 0, 0.25, 0.75, 9], POOL)


def words(items, rename=False, weight=None):
    names = np.array(["zzz", "yyy", "xxx", "www"] if rename else ["bbb", "ccc", "ddd", "eee"])
    return {
        "truth": [[", ".join(names[one]) for one in accepted] for accepted in EXPECTED[items]],
        "prediction": [", ".join(names[answer]) for answer in PRODUCED[items]],
        "weight": weight,
    }


def numbers(items, rename=False, weight=None):
    return {"truth": NUMBER[items], "prediction": GUESS[items], "weight": weight}


WORLDS = [
    World("words", "text", words, lambda metric: not metric.name.startswith("numeric")),
    World("numbers", "text", numbers),
]

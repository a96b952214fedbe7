"""Queries with graded judgments, some of them unanswered."""

import numpy as np

from tests.laws.worlds import POOL, World

rng = np.random.default_rng(0)
GRADES = rng.choice([-1, 0, 0, 0, 0, 1, 2], size=(POOL, 30))
SCORES = rng.normal(size=(POOL, 30)) + GRADES / 2
DEPTH = rng.integers(0, 25, size=POOL)
JUDGED = slice(5, 30)


def retrieval(items, rename=False, weight=None):
    queries = [f"q{9999 - at if rename else at}" for at in range(len(items))]
    documents = [f"d{99 - at if rename else at}" for at in range(30)]

    def entries(values, part):
        return dict(zip(documents[part], values[part].tolist(), strict=True))

    named = list(zip(queries, items, strict=True))
    return {
        "gold": {query: entries(GRADES[at], JUDGED) for query, at in named},
        "data": {query: entries(SCORES[at], slice(DEPTH[at])) for query, at in named},
        "weight": None if weight is None else dict(zip(queries, weight, strict=True)),
    }


WORLDS = [World("retrieval", "retrieval", retrieval)]

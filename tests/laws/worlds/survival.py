"""Durations with ties of every kind, and a risk that is right more often than not."""

import numpy as np

from tests.laws.worlds import POOL, World

rng = np.random.default_rng(0)
HAZARD = rng.normal(size=POOL)
FAILS = 30 * np.ceil(rng.exponential(15 * np.exp(-HAZARD)))
LEAVES = 30 * np.ceil(rng.uniform(0, 40, POOL)) + 15 * (np.arange(POOL) % 2)
RISK = 1 / (1 + np.exp(-(HAZARD + rng.normal(size=POOL) / 2).round(1)))


def survival(items, rename=False, weight=None):
    event = (FAILS <= LEAVES)[items]
    return {
        "truth": np.minimum(FAILS, LEAVES)[items],
        "event": np.where(event, "dead", "alive") if rename else event,
        "score": RISK[items],
        "weight": weight,
    }


WORLDS = [World("survival", "survival", survival)]

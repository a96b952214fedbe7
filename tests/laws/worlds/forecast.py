"""Each item is a series of one forecast, so that items can be repeated and parted freely."""

import numpy as np

from goldbench.core.arrays import occurrences
from tests.laws.worlds import POOL, World

rng = np.random.default_rng(0)
PAST = rng.normal(10, 2, (POOL, 6))
ACTUAL = rng.normal(10, 2, POOL)
GUESS = ACTUAL + rng.normal(size=POOL)


def forecast(items, rename=False, weight=None):
    pairs = zip(items, occurrences(items), strict=True)
    series = np.array([f"{POOL - item if rename else item}-{copy}" for item, copy in pairs])
    keywords = {"truth": ACTUAL[items], "prediction": GUESS[items], "weight": weight}
    return keywords | {"series": series, "time": np.full(len(items), 6)}


def with_history(items, rename=False, weight=None):
    given = forecast(items, rename, weight)
    table = {"unique_id": given["series"], "ds": given["time"], "y": given["truth"]}
    table |= {"m": GUESS[items], "m-lo-80": GUESS[items] - 1, "m-hi-80": GUESS[items] + 1}
    history = {
        "unique_id": given["series"].repeat(6),
        "ds": np.tile(np.arange(6), len(items)),
        "y": PAST[items].ravel(),
    }
    return {"data": table, "train_data": history, "weight": weight}


WORLDS = [
    World(
        "forecast", "forecast", forecast, lambda m: m.needs != "history" and m.name != "coverage"
    ),
    World("forecast with history", "forecast", with_history, arrays=False),
]

"""Each task as the tables that a user has: a gold and each system's answers, with a column `id`."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

ITEMS = 40
IDS = [f"item-{at:02}" for at in range(ITEMS)]
NOISE = {"old": 0.4, "new": 0.15}
"""How often each system errs."""

rng = np.random.default_rng(0)
CLASS = rng.integers(3, size=ITEMS)
NUMBER = rng.normal(50, 10, ITEMS).round(2)
SETS = rng.random((ITEMS, 3)) < 0.5
TOKENS = rng.integers(3, size=(ITEMS, 4))
NAMES = np.array(["ant", "bee", "cat"])


@dataclass(frozen=True)
class Tables:
    task: str
    gold: pl.DataFrame | None
    answer: Callable[[np.random.Generator, float], pl.DataFrame]
    metric: str
    keywords: dict = field(default_factory=dict)
    in_numbers: bool = False
    """Whether an answer is a quantity or a cluster, none of which is wrong in itself."""
    may_find_nothing: bool = False
    """Whether an item without rows looks just like one in which the system found nothing."""
    in_streams: dict = field(default_factory=dict)
    """What a stream needs to be told."""
    id: str = "id"
    """The keyword that names the column `id`."""

    def answers(self, system):
        return self.answer(np.random.default_rng(len(system) + ord(system[0])), NOISE[system])


def _items(rows_each=1, **columns):
    return pl.DataFrame({"id": np.repeat(IDS, rows_each), **columns})


def _noisy(codes, random, noise):
    return np.where(random.random(codes.shape) < noise, (codes + 1) % 3, codes)


def _classes(random, noise):
    return _items(prediction=NAMES[_noisy(CLASS, random, noise)])


def _sets(ticks):
    return pl.Series([NAMES[row].tolist() for row in ticks], dtype=pl.List(pl.String))


def _sentences(codes):
    return [" ".join(["the", *NAMES[row]]) for row in codes]


def _records(codes):
    return [
        json.dumps({"kind": NAMES[a], "parts": [b, {"size": c}]}) for a, b, c, _ in codes.tolist()
    ]


def _tags(codes):
    return np.array(["O", "B-PER", "B-LOC"])[codes].tolist()


def _boxes(shift=0.0):
    left = np.tile([10.0, 200.0], ITEMS) + shift
    return {"x1": left, "y1": 10.0, "x2": left + 80, "y2": 90.0}


def _detections(random, noise):
    shift = 70.0 * (random.random(2 * ITEMS) < noise)
    labels = NAMES[TOKENS[:, :2].ravel()]
    return _items(2, label=labels, score=random.random(2 * ITEMS).round(6), **_boxes(shift))


def _run(random, noise):
    scores = TOKENS.ravel() + random.normal(0, 5 * noise, TOKENS.size)
    return _items(4, doc_id=_DOCUMENTS, score=scores.round(6))


def _masks(codes):
    return codes.reshape(ITEMS, 2, 2).tolist()


def _forecasts(random, noise):
    return _items(
        3, ds=_DAYS, prediction=(_SALES + random.normal(0, 20 * noise, 3 * ITEMS)).round(3)
    )


_DOCUMENTS = ["d1", "d2", "d3", "d4"] * ITEMS
_DAYS = ["2024-03-30", "2024-03-31", "2024-04-01"] * ITEMS
_SALES = NUMBER.repeat(3) + TOKENS[:, :3].ravel()

TABLES = [
    Tables("classification", _items(truth=NAMES[CLASS]), _classes, "accuracy"),
    Tables(
        "regression",
        _items(truth=NUMBER),
        lambda random, noise: _items(
            prediction=(NUMBER + random.normal(0, 20 * noise, ITEMS)).round(3)
        ),
        "mae",
        in_numbers=True,
    ),
    Tables(
        "multilabel",
        _items(truth=_sets(SETS)),
        lambda random, noise: _items(prediction=_sets(SETS ^ (random.random(SETS.shape) < noise))),
        "hamming_loss",
        in_streams={"classes": NAMES.tolist()},
    ),
    Tables("clustering", _items(truth=NAMES[CLASS]), _classes, "ari", in_numbers=True),
    Tables(
        "retrieval",
        _items(4, doc_id=_DOCUMENTS, relevance=TOKENS.ravel()),
        _run,
        "nDCG@10",
        may_find_nothing=True,
    ),
    Tables(
        "text",
        _items(truth=_sentences(TOKENS)),
        lambda random, noise: _items(prediction=_sentences(_noisy(TOKENS, random, noise / 2))),
        "token_f1",
    ),
    Tables(
        "structured",
        _items(truth=_records(TOKENS)),
        lambda random, noise: _items(prediction=_records(_noisy(TOKENS, random, noise / 2))),
        "exact_match",
    ),
    Tables(
        "detection",
        _items(2, label=NAMES[TOKENS[:, :2].ravel()], **_boxes()),
        _detections,
        "recall",
        may_find_nothing=True,
    ),
    Tables(
        "spans",
        _items(truth=_tags(TOKENS)),
        lambda random, noise: _items(prediction=_tags(_noisy(TOKENS, random, noise))),
        "recall",
    ),
    Tables(
        "tagging",
        _items(truth=NAMES[TOKENS].tolist()),
        lambda random, noise: _items(prediction=NAMES[_noisy(TOKENS, random, noise)].tolist()),
        "accuracy",
    ),
    Tables(
        "segmentation",
        _items(truth=_masks(TOKENS)),
        lambda random, noise: _items(prediction=_masks(_noisy(TOKENS, random, noise))),
        "accuracy",
    ),
    Tables(
        "survival",
        _items(truth=NUMBER, event=CLASS > 0),
        lambda random, noise: _items(score=(random.normal(0, 30 * noise, ITEMS) - NUMBER).round(3)),
        "c_index",
        in_numbers=True,
    ),
    Tables(
        "graded",
        None,
        lambda random, noise: _items(passed=random.random(ITEMS) > noise),
        "passed",
        {"outcome": "passed"},
    ),
    Tables(
        "forecast",
        _items(3, ds=_DAYS, truth=_SALES),
        _forecasts,
        "mae",
        in_numbers=True,
        id="series",
    ),
]

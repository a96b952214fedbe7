"""Populations of queries, answers, sentences and images."""

import json
from typing import Any

import numpy as np
from scipy.special import expit

from benchmarks.validity.populations import Population, as_lists, mirrored, noises

_SIZE = 10_000
_SKILLS = (1, 1, 1.15)


def _cells(values: list[Any]) -> np.ndarray:
    return np.fromiter(values, dtype=object, count=len(values))


def retrieval(rng: np.random.Generator, *, gap: float) -> Population:
    """Each query has 40 graded candidates, of which a system returns its best 15."""
    shape, depth = (_SIZE, 40), 15
    grades = (rng.random(shape) < rng.beta(1.5, 12, (_SIZE, 1))) * rng.integers(1, 3, shape)
    grades[:, 0] = 1
    ease = rng.lognormal(0, 0.3, (_SIZE, 1))
    own = zip(noises(rng, shape), _SKILLS, strict=True)
    runs = [np.argsort(-noise - k * gap * ease * (grades > 0))[:, :depth] for noise, k in own]

    def pack(given: dict[str, Any]) -> dict[str, Any]:
        query, document = np.nonzero(given["truth"])
        gold = {"query": query, "document": document, "grade": given["truth"][query, document]}
        place = np.arange(len(given["truth"]) * depth)
        data = {
            name: {"query": place // depth, "document": run.ravel(), "score": -(place % depth)}
            for name, run in given["prediction"].items()
        }
        return {"gold": gold, "data": data, "task": "retrieval"}

    return mirrored(grades, runs, "prediction", pack=pack)


def text(rng: np.random.Generator, *, skill: float) -> Population:
    """Answers of three words. A system garbles some words, and now and then the case."""
    words = np.array(["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath"])
    gold = words[rng.integers(len(words), size=(_SIZE, 3))]
    answers = []
    for noise, k in zip(noises(rng, (_SIZE * 3,), 3), _SKILLS, strict=True):
        said = np.where(noise.reshape(-1, 3) > k * skill, "xylem", gold)
        loud = rng.random(_SIZE) < 0.01
        answers.append(
            _cells(
                [
                    " ".join(w).upper() if up else " ".join(w)
                    for w, up in zip(said, loud, strict=True)
                ]
            )
        )
    truth = _cells([" ".join(row) for row in gold])
    return mirrored(truth, answers, "prediction", keywords={"task": "text"}, pack=as_lists)


def structured(rng: np.random.Generator, *, skill: float, broken: float) -> Population:
    """Records of up to eight fields, whose errors go together. Some answers are no JSON at all."""
    shape = (_SIZE, 8)
    gold = rng.integers(1, 4, shape) * (rng.random(shape) < 0.8)

    def written(codes: np.ndarray) -> np.ndarray:
        records = ({f"f{at}": one for at, one in enumerate(row) if one} for row in codes.tolist())
        return _cells([json.dumps(record) for record in records])

    answers = []
    for noise, k in zip(noises(rng, (_SIZE * 8,), 8), _SKILLS, strict=True):
        said = np.where(noise.reshape(shape) > k * skill, (gold + 1) % 4, gold)
        answers.append(np.where(rng.random(_SIZE) < broken, "Sorry.", written(said)))
    keywords = {"task": "structured"}
    return mirrored(written(gold), answers, "prediction", keywords=keywords, pack=as_lists)


def spans(rng: np.random.Generator, *, skill: float) -> Population:
    """Sentences of eight tokens, within which a tagger's errors go together."""
    tags, shape = np.array(["O", "O", "O", "B-PER", "I-PER", "B-LOC"]), (_SIZE, 8)
    gold = tags[rng.integers(len(tags), size=shape)]
    answers = [
        _cells(np.where(noise.reshape(shape) > k * skill, rng.choice(tags, shape), gold).tolist())
        for noise, k in zip(noises(rng, (_SIZE * 8,), 8), _SKILLS, strict=True)
    ]
    return mirrored(
        _cells(gold.tolist()), answers, "prediction", keywords={"task": "spans"}, pack=as_lists
    )


def detection(rng: np.random.Generator, *, classes: int) -> Population:
    """Up to six small, medium and large boxes to an image, found with jitter among false alarms."""
    size, slots = _SIZE // 2, 8
    sides = rng.choice([20.0, 60.0, 150.0], (size, slots, 1)) * [1, 1]
    boxes = np.concatenate([rng.uniform(0, 500, (size, slots, 2)), sides], axis=-1)
    labels = rng.integers(classes, size=(size, slots))
    real = np.arange(slots) < rng.integers(1, 7, (size, 1))
    truth = _cells(
        [{"boxes": b[r], "labels": k[r]} for b, k, r in zip(boxes, labels, real, strict=True)]
    )
    answers = []
    own = zip(noises(rng, (size * slots,), slots), noises(rng, boxes.shape), _SKILLS, strict=True)
    for noise, jitter, k in own:
        scores = expit(noise.reshape(size, slots) + 2 * k * (real - 0.5))
        moved = boxes + jitter * 0.06 / k * sides[..., :1]
        images = zip(moved, labels, scores, scores > 0.4, strict=True)
        answers.append(
            _cells([{"boxes": b[r], "labels": c[r], "scores": s[r]} for b, c, s, r in images])
        )
    keywords = {"task": "detection", "box_format": "xywh"}
    return mirrored(truth, answers, "prediction", keywords=keywords, pack=as_lists)

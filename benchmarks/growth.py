"""Grows each dimension of each task tenfold: `python -m benchmarks.growth [PATTERN]`.

Each size runs in a process of its own. Memory is the peak above that of the input alone, and
time is the best of three runs.
"""

import re
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import psutil
from scipy.special import expit, softmax

import goldbench as gb

_MOST, _MOST_FOR_SYSTEMS = 12, 15
_LEAST_BYTES = 20e6
rng = np.random.default_rng(0)
Job = Callable[[], Any]


def _noisy(truth: np.ndarray, classes: int) -> np.ndarray:
    return np.where(rng.random(truth.shape) < 0.7, truth, rng.integers(classes, size=truth.shape))


def binary(rows: int = 100_000, systems: int = 1, **codes: int) -> Job:
    truth = rng.integers(2, size=rows)
    scores = {f"s{at}": expit(truth + rng.standard_normal(rows)) for at in range(systems)}
    more = {role: rng.integers(count, size=rows).astype(str) for role, count in codes.items()}
    if systems > 1:
        return partial(gb.compare, truth, score=scores)
    return partial(gb.score, truth, score=scores["s0"], **more)


def labels(classes: int, task: str = "classification", rows: int = 50_000) -> Job:
    truth = rng.permutation(rows) % classes
    return partial(gb.score, truth, _noisy(truth, classes), task=task)


def probabilities(classes: int) -> Job:
    truth = np.arange(10_000) % classes
    chances = softmax(rng.standard_normal((len(truth), classes)) + 3 * np.eye(classes)[truth], 1)
    return partial(gb.score, truth, probabilities=chances, classes=range(classes))


def regression(rows: int, systems: int = 1) -> Job:
    truth = rng.standard_normal(rows)
    said = {f"s{at}": truth + rng.standard_normal(rows) for at in range(systems)}
    return partial(gb.compare, truth, said) if systems > 1 else partial(gb.score, truth, said["s0"])


def multilabel(rows: int = 5000, classes: int = 20) -> Job:
    truth = (rng.random((rows, classes)) < 0.1) * 1
    return partial(gb.score, truth, _noisy(truth, 2), task="multilabel")


def text(rows: int = 200, words: int = 100, **how: Any) -> Job:
    truth = rng.integers(2000, size=(rows, words))
    gold, said = (
        [" ".join(map(str, one)) for one in side] for side in (truth, _noisy(truth, 2000))
    )
    return partial(gb.score, gold, said, task="text", **how)


def graded(items: int = 2000, samples: int = 1) -> Job:
    ids, outcome = np.arange(items).repeat(samples), (rng.random(items * samples) < 0.6) * 1
    more = {"sample": np.tile(np.arange(samples), items)} if samples > 1 else {}
    return partial(gb.score, outcome=outcome, id=ids, **more)


def retrieval(queries: int = 300, depth: int = 100) -> Job:
    gold = {f"q{q}": {f"d{d}": 1 for d in rng.integers(depth, size=10)} for q in range(queries)}
    run = {q: {f"d{d}": s for d, s in enumerate(rng.random(depth).tolist())} for q in gold}
    return partial(gb.score, gold=gold, data=run, task="retrieval")


def detection(images: int = 20, boxes: int = 20) -> Job:
    def table(corner: np.ndarray) -> dict[str, Any]:
        sides = dict(zip(("x1", "y1", "x2", "y2"), [*corner, *(corner + 30)], strict=True))
        return {"image": np.arange(images).repeat(boxes), "label": ["a"] * corner.shape[1], **sides}

    corner = rng.uniform(0, 60 * np.sqrt(boxes), (2, images * boxes))
    found = table(corner + rng.normal(0, 4, corner.shape)) | {"score": rng.random(images * boxes)}
    return partial(gb.score, gold=table(corner), data=found, task="detection")


def tokens(task: str, items: int = 1000, length: int = 20, classes: int = 5) -> Job:
    truth = rng.integers(classes, size=(items, length))
    names = np.array(["O", *(f"B-{at}" for at in range(1, classes))])
    sides = [truth, _noisy(truth, classes)]
    if task == "segmentation":
        return partial(gb.score, *(side.reshape(items, -1, 10) for side in sides), task=task)
    return partial(gb.score, *(names[side].tolist() for side in sides), task=task)


def survival(rows: int) -> Job:
    risk, event = rng.standard_normal(rows), rng.random(rows) < 0.7
    return partial(gb.score, rng.exponential(np.exp(-risk)), event=event, score=risk)


def forecast(count: int = 1000, steps: int = 12) -> Job:
    def table(start: int, length: int) -> dict[str, Any]:
        keys = np.arange(count).repeat(length), np.tile(np.arange(start, start + length), count)
        return {"unique_id": keys[0], "ds": keys[1], "y": rng.gamma(5, size=count * length)}

    data = table(0, steps) | {"model": rng.gamma(5, size=count * steps)}
    return partial(gb.score, data=data, train_data=table(-4 * steps, 4 * steps), season=4)


def raters(count: int = 5, items: int = 500) -> Job:
    ratings = _noisy(np.tile(rng.integers(4, size=items), count), 4)
    keys = {"item": np.tile(np.arange(items), count), "rater": np.arange(count).repeat(items)}
    return partial(gb.raters, keys | {"rating": ratings})


def monitor(days: int) -> Job:
    def log(rows: int) -> dict[str, Any]:
        truth, day = rng.integers(2, size=rows), np.arange(rows) // 200
        return {"truth": truth, "prediction": _noisy(truth, 2), "day": day.astype("datetime64[D]")}

    return partial(gb.monitor, log(200 * days), time="day", period="day", against=log(2000))


# Each with its smaller size.
CASES: dict[str, tuple[Callable[[int], Job], int]] = {
    "classification, rows": (binary, 200_000),
    "classification, classes": (labels, 1000),
    "classification, classes below 1,000": (labels, 100),
    "classification, classes with probabilities": (probabilities, 50),
    "classification, systems": (lambda n: binary(5000, n), 10),
    "classification, slices": (lambda n: binary(by=n), 30),
    "classification, groups": (lambda n: binary(group=n), 2000),
    "classification, protected groups": (lambda n: binary(protected=n), 10),
    "regression, rows": (regression, 200_000),
    "regression, systems": (lambda n: regression(5000, n), 10),
    "multilabel, rows": (multilabel, 10_000),
    "multilabel, classes": (lambda n: multilabel(classes=n), 100),
    "clustering, rows": (lambda n: labels(10, "clustering", n), 100_000),
    "clustering, classes": (lambda n: labels(n, "clustering"), 50),
    "text, rows": (lambda n: text(n, 5), 5000),
    "text, length": (lambda n: text(words=n), 200),
    "text, length under `edit_similarity`": (
        lambda n: text(words=n, metrics="edit_similarity"),
        200,
    ),
    "text, length under `bleu` and `chrf`": (
        lambda n: text(words=n, metrics=["bleu", "chrf"]),
        200,
    ),
    "text, length under `wer` and `rougeL`": (
        lambda n: text(words=n, metrics=["wer", "rougeL"]),
        200,
    ),
    "graded, rows": (graded, 50_000),
    "graded, samples": (lambda n: graded(samples=n), 10),
    "retrieval, queries": (retrieval, 300),
    "retrieval, depth": (lambda n: retrieval(depth=n), 100),
    "detection, images": (detection, 200),
    "detection, boxes in an image": (lambda n: detection(4, n), 500),
    "spans, sentences": (lambda n: tokens("spans", n), 1000),
    "spans, length": (lambda n: tokens("spans", 100, n), 200),
    "tagging, sentences": (lambda n: tokens("tagging", n), 1000),
    "tagging, classes": (lambda n: tokens("tagging", classes=n), 30),
    "segmentation, pixels": (lambda n: tokens("segmentation", 100, n), 20_000),
    "survival, rows": (survival, 30_000),
    "forecast, series": (forecast, 1000),
    "forecast, steps": (lambda n: forecast(100, n), 300),
    "raters, items": (lambda n: raters(items=n), 1000),
    "raters, raters": (raters, 10),
    "monitor, periods": (monitor, 50),
}


def _measure(name: str, size: int) -> None:
    build, least = CASES[name]
    build(max(least // 10, 2))()
    job, process, running = build(size), psutil.Process(), True
    before = peak = process.memory_info().rss

    def watch() -> None:
        nonlocal peak
        while running:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.002)

    (watcher := threading.Thread(target=watch)).start()
    start = time.perf_counter()
    try:
        job()
    finally:
        seconds, running = time.perf_counter() - start, False
        watcher.join()
    # A first run also waits for the system to hand over fresh memory, which varies severalfold.
    seconds = min(seconds, *timeit.repeat(job, number=1, repeat=2))
    print(seconds, max(peak - before, _LEAST_BYTES))


def main(pattern: str = "") -> None:
    for name, (_, least) in ((n, case) for n, case in CASES.items() if re.search(pattern, n)):
        command = [sys.executable, "-m", "benchmarks.growth", name]
        small, large = (
            np.array(subprocess.check_output([*command, str(size)]).split(), float)
            for size in (least, 10 * least)
        )
        slower, larger = large / small
        met = max(slower, larger) <= (_MOST_FOR_SYSTEMS if "systems" in name else _MOST)
        print(
            f"| {name} | {10 * least:,} | {large[0]:.2f} s | {slower:.1f}x "
            f"| {large[1] / 1e9:.2f} GB | {larger:.1f}x | {'met' if met else 'MISSED'} |",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) == 3:
        _measure(sys.argv[1], int(sys.argv[2]))
    else:
        main(*sys.argv[1:])

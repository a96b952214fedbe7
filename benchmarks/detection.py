"""COCO's twelve numbers on 5,000 images, from the files: python -m benchmarks.detection"""

import contextlib
import io
import json
import tempfile
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import goldbench as gb
from benchmarks.harness import Race, race

IMAGES, CLASSES, OBJECTS = 5000, 80, 36_800
"""The size of COCO's val2017."""


def write_files(folder: Path, boxes_per_image: int) -> tuple[str, str]:
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, CLASSES + 1)

    def objects(count: int) -> np.ndarray:
        label = rng.choice(CLASSES, count, p=shares / shares.sum())
        corner, extent = rng.uniform(0, 500, (count, 2)), rng.lognormal(4, 0.8, (count, 2))
        return np.column_stack([rng.integers(IMAGES, size=count), label, corner, extent])

    def records(rows: np.ndarray) -> list[dict]:
        return [
            {"image_id": int(image), "category_id": int(label), "bbox": box}
            for image, label, *box in rows.round(2).tolist()
        ]

    gold = objects(OBJECTS)
    near = gold[rng.integers(OBJECTS, size=IMAGES * boxes_per_image // 2)]
    error = rng.normal(size=(len(near), 4)) * rng.uniform(0.02, 0.3, (len(near), 1))
    near[:, 2:] = np.abs(near[:, 2:] + error * np.tile(near[:, 4:], 2))
    scores = np.append(1 - np.abs(error).mean(axis=1), np.full(len(near), 0.7))
    scores = (scores * rng.uniform(0.7, 1, len(scores))).round(3).tolist()
    found = records(np.vstack([near, objects(len(near))]))
    dataset = {
        "images": [{"id": image} for image in range(IMAGES)],
        "categories": [{"id": label, "name": f"class {label}"} for label in range(CLASSES)],
        "annotations": [
            {
                **one,
                "id": row,
                "area": one["bbox"][2] * one["bbox"][3],
                "iscrowd": int(row % 80 == 0),
            }
            for row, one in enumerate(records(gold), 1)
        ],
    }
    results = [{**one, "score": score} for one, score in zip(found, scores, strict=True)]
    (folder / "gold.json").write_text(json.dumps(dataset))
    (folder / "results.json").write_text(json.dumps(results))
    return str(folder / "gold.json"), str(folder / "results.json")


def theirs(gold: str, results: str) -> float:
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(gold)
        evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return float(evaluation.stats[0])


def against_pycocotools(boxes_per_image: int, rounds: int = 2) -> Race:
    with tempfile.TemporaryDirectory() as folder:
        gold, results = write_files(Path(folder), boxes_per_image)
        return race(
            f"Detection with intervals, {IMAGES:,} images of {boxes_per_image} boxes",
            lambda: gb.score(data=results, gold=gold)["AP"].value,
            "pycocotools, no intervals",
            lambda: theirs(gold, results),
            target=1,
            rounds=rounds,
        )


def main() -> list[Race]:
    return [against_pycocotools(boxes_per_image) for boxes_per_image in (10, 100)]


if __name__ == "__main__":
    main()

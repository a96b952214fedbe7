"""The files that each page's commands name, as a reader would have them."""

import json
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image
from scipy.special import expit

import goldbench as gb
from tests.tasks.graded.harnesses import lm_eval

SIZE = 200
rng = np.random.default_rng(0)
ID, TRUTH, NOISE = np.arange(SIZE), rng.integers(2, size=SIZE), rng.normal(size=(4, SIZE))
REGION = rng.choice(["north", "south"], SIZE)
OLD, NEW = (expit(skill * (TRUTH - 0.5) + own) for skill, own in zip((1, 2), NOISE, strict=False))
WORDS = np.array(["the", "cat", "sat", "on", "a", "mat", "with", "one", "red", "hat"])
SENTENCES = [" ".join(rng.choice(WORDS, 8)) for _ in ID]


def table(name, **columns):
    Path(name).parent.mkdir(exist_ok=True)
    frame = pl.DataFrame(columns)
    writers = {".parquet": frame.write_parquet, ".jsonl": frame.write_ndjson}
    writers.get(Path(name).suffix, frame.write_csv)(name)


def lines(name, each):
    Path(name).write_text("".join(f"{line}\n" for line in each), "utf-8")


def predictions():
    table("gold.csv", id=ID, truth=TRUTH, region=REGION)
    for name, score in {"old": OLD, "new": NEW, "predictions": NEW}.items():
        for ending in ("csv", "parquet"):
            table(
                f"{name}.{ending}", id=ID, truth=TRUTH, region=REGION, score=score, text=SENTENCES
            )
    table("rows.csv", truth=TRUTH, old=OLD, new=NEW)
    table("shards/1.parquet", truth=TRUTH, score=OLD)


def features():
    x = {"income": NOISE[0] + TRUTH, "debt": NOISE[1]}
    gold = {"label": TRUTH, "Status": np.where(TRUTH, "bad", "good")}
    table("credit.csv", **x, Status=gold["Status"])
    table("data.csv", **x, label=TRUTH)
    table("visits.csv", **x, outcome=TRUTH, patient=ID // 4)
    table("production.csv", income=NOISE[2] + TRUTH, debt=NOISE[3])
    table(
        "cohort.csv",
        days=np.ceil(500 * expit(NOISE[2] - NOISE[0])),
        died=TRUTH,
        cox=NOISE[0],
        forest=NOISE[0] + NOISE[1],
    )


def halves(gold):
    classes = np.where(TRUTH, "bad", "good")
    table("train.csv", income=NOISE[0] + TRUTH, debt=NOISE[1], **{gold: classes})
    table("test.csv", income=NOISE[2] + TRUTH, debt=NOISE[3], **{gold: classes})


def audited():
    features()
    halves("label")
    truth = np.where(TRUTH, "cat", "dog")
    table("scored.csv", truth=truth, cat=NEW, dog=1 - NEW)
    table("mail.csv", truth=np.where(TRUTH, "spam", "ham"), p=NEW)


def texts():
    said = {
        "old": [one.replace("a", "o") for one in SENTENCES],
        "new": [one.replace("red", "big") for one in SENTENCES],
    }
    for name in ("reference.txt", "ref.A.txt"):
        lines(name, SENTENCES)
    lines("ref.B.txt", [one.replace("mat", "rug") for one in SENTENCES])
    for name, own in said.items():
        lines(f"{name}.txt", own)
    for name in ("transcripts.jsonl", "answers.jsonl"):
        table(name, truth=SENTENCES, prediction=said["new"])
    return said


def answers():
    table("gold.csv", id=ID, truth=SENTENCES)
    for name, own in texts().items():
        table(f"{name}.csv", id=ID, prediction=own)


def grades():
    passed = {"old": (OLD > 0.5) * 1, "new": (OLD > 0.3) * 1}
    for (name, own), model in zip(passed.items(), ("base", "tuned"), strict=True):
        lm_eval(f"results/{model}", "arc_easy", {"acc": own.tolist()})
        table(f"{name}.jsonl", id=ID, resolved=own, cost=NEW + own, repo=REGION)
    both = np.concatenate(list(passed.values()))
    table("runs.csv", system=np.repeat(list(passed), SIZE), id=np.tile(ID, 2), resolved=both)
    table("wide.csv", **{f"{name}.passed": own for name, own in passed.items()})
    table("graded.csv", judge=(NEW > 0.5) * 1, person=np.where(ID % 2, TRUTH, np.nan))


def runs():
    lines("qrels.txt", (f"q{i // 10} 0 d{i} {TRUTH[i]}" for i in ID))
    for name, score in {"bm25": OLD, "dense": NEW}.items():
        order = np.lexsort((-score, ID // 10))
        lines(
            f"{name}.run",
            (f"q{i // 10} Q0 d{i} {at % 10 + 1} {score[i]} {name}" for at, i in enumerate(order)),
        )


def boxes():
    def found(shift):
        return [
            {
                "image_id": i,
                "category_id": 1,
                "bbox": [10 + shift * (i % 4), 10, 40, 40],
                "score": 0.9 - i / 100,
            }
            for i in range(30)
        ]

    marks = [one | {"id": at + 1, "area": 1600, "iscrowd": 0} for at, one in enumerate(found(0))]
    gold = {"images": [{"id": i} for i in range(30)], "annotations": marks}
    Path("instances_val.json").write_text(
        json.dumps(gold | {"categories": [{"id": 1, "name": "cat"}]})
    )
    for name, shift in {"results": 4, "old": 8, "new": 2}.items():
        Path(f"{name}.json").write_text(json.dumps(found(shift)))
    corners = {
        "image": ID,
        "label": ["cat"] * SIZE,
        "x1": ID,
        "y1": ID,
        "x2": ID + 40,
        "y2": ID + 40,
    }
    table("gold.csv", **corners)
    table("boxes.csv", **corners | {"x1": ID + 20 * OLD}, score=NEW)


def tags():
    def written(name, *columns):
        lines(
            name,
            (" ".join(["word", *(own[i] for own in columns)]) + "\n" * int(i % 5 == 4) for i in ID),
        )

    gold, old, new = (np.where(own > 0.5, "B-PER", "O") for own in (TRUTH, OLD, NEW))
    for name, columns in {
        "output.txt": (gold, new),
        "tagged.conll": (gold, new),
        "test.conll": (gold,),
        "old.conll": (old,),
        "new.conll": (new,),
    }.items():
        written(name, *columns)
    spans = {"document": ID // 4, "start": 10 * ID, "end": 10 * ID + 5, "label": ["PER"] * SIZE}
    table("gold.csv", **spans)
    table("spans.csv", **spans | {"end": 10 * ID + 4 + TRUTH})
    for folder, own in {"masks": TRUTH, "old": OLD > 0.5, "new": NEW > 0.5}.items():
        Path(folder).mkdir()
        for at, mask in enumerate(own.astype(np.uint8).reshape(10, 4, 5)):
            Image.fromarray(mask).save(f"{folder}/{at}.png")


def ratings():
    said = np.concatenate([(own > 0.5) * 1 for own in (OLD, NEW, TRUTH)])
    table("ratings.csv", item=np.tile(ID, 3), rater=np.repeat(list("abc"), SIZE), rating=said)
    table("predictions.csv", id=ID, score=NEW)
    table("log.csv", variant=np.where(ID // 4 % 2, "a", "b"), solved=TRUTH, user=ID // 4)


def deployment():
    table(
        "live.csv",
        date=np.datetime64("2026-01-05") + ID // 8,
        truth=TRUTH,
        score=NEW,
        region=REGION,
    )
    table("reference.csv", truth=TRUTH, score=OLD, region=REGION)
    table(
        "compas-scores-two-years.csv",
        two_year_recid=TRUTH,
        decile_score=np.ceil(10 * OLD),
        race=REGION,
    )
    table("train.parquet", unique_id=ID // 50, ds=ID % 50, y=OLD)
    table(
        "forecasts.parquet", unique_id=ID // 50, ds=50 + ID % 50, y=NEW, ETS=OLD, LGBM=NEW + OLD / 9
    )


def questions():
    table(
        "questions.jsonl",
        question=[f"What is twice {i}?" for i in range(8)],
        answer=[str(2 * i) for i in range(8)],
    )


def unlabelled():
    """Two systems' scores with no gold, and the filled sheet of a plan for them."""
    for name, score in {"old": OLD, "new": NEW}.items():
        table(f"{name}.csv", id=ID, score=score, text=SENTENCES)
    sheet = gb.plan(["old.csv", "new.csv"], metrics="accuracy", labels=60).per_item()
    sheet = sheet.with_columns(truth=TRUTH[sheet["id"].cast(int).to_numpy()])
    sheet.write_csv("filled.csv")


def solutions():
    for name, score in {"old": OLD, "new": NEW}.items():
        said = {"question": [f"{one} {at}?" for at, one in enumerate(SENTENCES)]}
        said |= {"solution": [f"{own:.3f}" for own in score]}
        table(f"{name}.jsonl", id=ID, **said, correct=score > 0.5)
    table("175b_verification.csv", **said, is_correct=NEW > 0.5)


def board():
    passed = np.concatenate([OLD > 0.5, NEW > 0.4, NEW > 0.6])
    systems = {"system": np.repeat(list("abc"), SIZE), "id": np.tile(ID, 3)}
    table("board.csv", **systems, resolved=passed, cost=expit(NOISE[:3]).ravel())


def records():
    table("gold.jsonl", id=ID, truth=[{"vendor": one, "total": 1} for one in REGION.tolist()])
    for name, score in {"old": OLD, "new": NEW}.items():
        said = [{"vendor": "north", "total": int(own > 0.3)} for own in score]
        table(f"{name}.jsonl", id=ID, prediction=said)


def prices():
    ends = {"p5": NOISE[1] - 2, "p95": NOISE[1] + 2}
    table("prices.csv", truth=NOISE[0] + NOISE[1], **ends, region=REGION)


MAKERS = {
    "README.md": [
        predictions,
        unlabelled,
        features,
        lambda: halves("Status"),
        grades,
        runs,
        board,
        deployment,
        questions,
    ],
    "audit.md": [audited],
    "benchmarks.md": [features],
    "chat.md": [questions],
    "detection.md": [boxes],
    "fairness.md": [predictions, deployment],
    "forecasting.md": [deployment],
    "generation.md": [texts],
    "graded.md": [grades],
    "labels.md": [unlabelled, questions],
    "monitoring.md": [deployment],
    "raters.md": [ratings],
    "reports.md": [predictions, solutions],
    "retrieval.md": [runs],
    "scoring.md": [predictions, prices],
    "spans.md": [tags],
    "statistics.md": [board],
    "structured.md": [records],
    "survival.md": [features],
    "tagging.md": [tags],
    "text.md": [answers],
    "why.md": [predictions, solutions],
}


def make_for(page):
    for make in MAKERS.get(page, [predictions]):
        make()

"""A report of every kind, each made once through the public interface."""

import json
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import goldbench as gb

AWKWARD = [
    "</script><b>x",
    "a|b",
    "50%_$",
    "[x](y) *z* `q` <!--",
    "\\input{x} & #1 ~^",
    "constructor",
    "__proto__",
    'it\'s "q" \\',
]
GALLERY = {}


_SCRATCH = tempfile.TemporaryDirectory()


def folder():
    return Path(_SCRATCH.name)


def shown(make):
    GALLERY[make.__name__] = cache(make)
    return GALLERY[make.__name__]


def scored(rows=600, strengths=(1.2, 1.7)):
    rng = np.random.default_rng(0)
    truth = (rng.random(rows) < 0.3).astype(int)
    scores = [1 / (1 + np.exp(-s * (s * (truth - 0.7) + rng.normal(size=rows)))) for s in strengths]
    return truth, *scores


def guessed(truth, names, right, seed):
    rng = np.random.default_rng(seed)
    other = (truth + rng.geometric(0.5, len(truth))) % len(names)
    return np.array(names)[np.where(rng.random(len(truth)) < right, truth, other)]


@shown
def binary():
    truth, _, score = scored()
    return gb.score(truth, score=score, cost={"fp": 1, "fn": 5})


@shown
def two_systems():
    truth, old, new = scored()
    region = np.random.default_rng(1).choice(["north", "south", "east", "west"], len(truth))
    data = {"truth": truth, "old": old, "new": new, "region": region}
    return gb.compare("truth", score=["old", "new"], data=data, by="region")


@shown
def twenty_systems():
    truth, *scores = scored(400, np.linspace(0.5, 2, 20))
    named = {f"candidate_{i}": score for i, score in enumerate(scores)}
    return gb.compare(truth, score=named, metrics=["roc_auc", "f1"])


@shown
def multiclass():
    rng = np.random.default_rng(0)
    names = ["cat", "dog", "fox", "hare", "wolf", "lynx"]
    truth = rng.integers(len(names), size=500)
    odds = np.exp(rng.normal(size=(500, len(names))) + 2 * np.eye(len(names))[truth])
    chances = odds / odds.sum(axis=1, keepdims=True)
    return gb.score(np.array(names)[truth], probabilities=dict(zip(names, chances.T, strict=True)))


@shown
def thousand_classes():
    names = [f"class {i}" for i in range(1000)]
    truth = np.arange(20_000) % 1000
    return gb.score(np.array(names)[truth], guessed(truth, names, 0.7, 0))


@shown
def regression():
    rng = np.random.default_rng(0)
    truth = rng.gamma(4, 50_000, 800)
    noises = {"linear": 40_000, "forest": 30_000, "boosted": 29_000}
    return gb.compare(truth, {k: 0.9 * truth + rng.normal(0, v, 800) for k, v in noises.items()})


@shown
def multilabel():
    rng = np.random.default_rng(0)
    truth = rng.random((200, 4)) < 0.4
    tags = np.array(["news", "sport", "art", "science"])
    sets = [[tags[r].tolist() for r in m] for m in (truth, truth ^ (rng.random((200, 4)) < 0.15))]
    return gb.score(*sets, task="multilabel")


@shown
def clustering():
    truth = np.arange(300) % 4
    return gb.score(truth, guessed(truth, list("wxyz"), 0.8, 0), task="clustering")


@shown
def bare():
    return gb.score([0, 1, 1, 0], [0, 0, 0, 0], intervals=False)


@shown
def perfect():
    return gb.score([1.5, 2.5, 3.1] * 20, [1.5, 2.5, 3.1] * 20)


@shown
def classes_only():
    return gb.score(list("abc") * 20, list("abb") * 20, metrics="recall", by=[0, 1] * 30)


@shown
def ranked():
    rng = np.random.default_rng(0)
    ease = rng.uniform(0.6, 0.85, 24)
    names = ["knn", "tree", "linear", "forest", "boosted"]
    return gb.rank({name: ease + rng.normal(0.012 * i, 0.02, 24) for i, name in enumerate(names)})


@shown
def awkward():
    truth = np.arange(400) % len(AWKWARD)
    systems = {name: guessed(truth, AWKWARD, 0.9 - 0.1 * i, i) for i, name in enumerate(AWKWARD)}
    by = {AWKWARD[0]: np.array(AWKWARD)[np.arange(400) // 50]}
    data = {"truth": np.array(AWKWARD)[truth], **systems, "part": by[AWKWARD[0]]}
    return gb.compare("truth", list(systems), data=data, by="part", metrics=["accuracy", "f1"])


@shown
def awkward_scores():
    truth, *scores = scored(200, np.linspace(2, 1, len(AWKWARD)))
    named = dict(zip(AWKWARD, scores, strict=True))
    labels = np.array(AWKWARD)[1 - truth]
    return gb.compare(labels, score=named, positive=AWKWARD[0], metrics=["roc_auc"])


@shown
def retrieval():
    rng = np.random.default_rng(0)
    grades = rng.random((40, 30)) < 0.2
    gold = {f"q{q}": {f"d{d}": int(g) for d, g in enumerate(own)} for q, own in enumerate(grades)}

    def run(skill):
        scores = (skill * grades + rng.normal(size=grades.shape)).tolist()
        return {f"q{q}": {f"d{d}": s for d, s in enumerate(own)} for q, own in enumerate(scores)}

    return gb.compare(gold, {"bm25": run(1), "dense": run(1.4)}, task="retrieval")


@shown
def text():
    truth = ["the Eiffel Tower", "forty two", "Marie Curie", "blue whale"] * 10
    answers = {
        "small": ["Eiffel", "forty", "Newton", "blue whale"] * 10,
        "large": ["the Eiffel Tower", "forty two", "Curie", "blue whale"] * 9 + ["no"] * 4,
    }
    return gb.compare(truth, answers, task="text")


@shown
def trained():
    from sklearn.datasets import load_breast_cancer
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.tree import DecisionTreeClassifier

    systems = {
        "bayes": GaussianNB(),
        "neighbours": KNeighborsClassifier(),
        "tree": DecisionTreeClassifier(max_depth=3, random_state=0),
    }
    return gb.benchmark(systems, *load_breast_cancer(return_X_y=True), folds=5)


@shown
def with_references():
    benchmark = folder() / "benchmark.toml"
    benchmark.write_text(
        '[data]\nsource = "sklearn:wine"\n[protocol]\nfolds = 3\nmetrics = ["accuracy"]\n'
        '[systems.tree]\nestimator = "sklearn.tree.DecisionTreeClassifier"\n'
        "tune = { max_depth = [1, 3] }\n"
        '[references]\n"made-up figure" = { accuracy = 0.97 }\n'
    )
    return gb.run(benchmark)


@shown
def several_data_sets():
    from sklearn.datasets import load_breast_cancer, load_iris, load_wine
    from sklearn.naive_bayes import GaussianNB
    from sklearn.tree import DecisionTreeClassifier

    loaders = {"iris": load_iris, "wine": load_wine, "cancer": load_breast_cancer}
    data = {name: load(return_X_y=True) for name, load in loaders.items()}
    systems = {"bayes": GaussianNB(), "tree": DecisionTreeClassifier(max_depth=2, random_state=0)}
    return gb.benchmark(systems, data, folds=3, metrics=["accuracy"])


@shown
def spans():
    gold = [["B-PER", "I-PER", "O", "B-LOC"], ["O", "B-ORG", "O", "B-LOC"]] * 15
    tags = [["B-PER", "O", "O", "B-LOC"], ["O", "B-ORG", "B-PER", "B-LOC"]] * 10 + gold[:10]
    return gb.score(gold, tags, task="spans")


@shown
def detection():
    rng = np.random.default_rng(0)
    gold, boxes = folder() / "gold.json", folder() / "boxes.json"
    marks = [
        {"id": i + 1, "image_id": i // 2, "category_id": i % 2, "area": 1600, "iscrowd": 0}
        | {"bbox": [60 * (i % 2), 10, 40, 40]}
        for i in range(60)
    ]
    images = [{"id": i} for i in range(30)]
    classes = [{"id": 0, "name": "car"}, {"id": 1, "name": "bicycle"}]
    gold.write_text(json.dumps({"images": images, "categories": classes, "annotations": marks}))
    moved = [
        {"image_id": one["image_id"], "category_id": one["category_id"], "score": rng.random()}
        | {"bbox": [one["bbox"][0] + rng.uniform(0, 18), 10, 40, 40]}
        for one in marks
    ]
    boxes.write_text(json.dumps(moved))
    return gb.score(data=boxes, gold=gold, task="detection")


def ratings(truth):
    skills = {"r1": 0.9, "r2": 0.85, "r3": 0.8, "r4": 0.55}
    return {"item": np.arange(len(truth))} | {
        name: guessed(truth, ["a", "b", "c"], skill, seed)
        for seed, (name, skill) in enumerate(skills.items())
    }


@shown
def raters():
    return gb.raters(ratings(np.arange(120) % 3))


@shown
def with_humans():
    truth, names = np.arange(120) % 3, ["a", "b", "c"]
    systems = {"old": guessed(truth, names, 0.7, 8), "new": guessed(truth, names, 0.85, 9)}
    return gb.compare(np.array(names)[truth], systems, id=np.arange(120), raters=ratings(truth))


@shown
def preferences():
    rng = np.random.default_rng(0)
    a = rng.integers(3, size=150)
    b, names = (a + rng.integers(1, 3, 150)) % 3, np.array(["small", "medium", "large"])
    winner = np.where(a + rng.logistic(size=150) > b, a, b)
    return gb.rank({"a": names[a], "b": names[b], "winner": names[winner]})


@shown
def audit():
    truth, weak, strong = scored(300)
    data = {"truth": truth, "age": weak, "income": strong, "refunded": truth * 2.0}
    return gb.audit(data, "truth")


@shown
def split():
    truth, weak, _ = scored(60)
    return gb.split({"truth": truth, "x": weak}, "truth", folds=3)


@cache
def store():
    truth, *scores = scored(300, (1, 1.3, 1.2, 1.6))
    for place, score in enumerate(scores):
        rows = slice(300 if place < 2 else 250)
        gb.score(truth[rows], score=score[rows], record="main", store=folder() / "store")
    return folder() / "store"


@shown
def records():
    return gb.records(store=store())


@shown
def trend():
    return gb.trend("main", store=store())


@shown
def gate():
    truth, old, new = scored(600, (2, 1))
    region = np.random.default_rng(1).choice(["north", "south"], len(truth))
    with pytest.raises(gb.GateFailed) as failure:
        gb.gate(truth, new > 0.5, against=old > 0.5, metrics="f1", by=region)
    return failure.value.report

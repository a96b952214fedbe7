"""The settings that are simulated. A cell is one metric in one setting."""

from collections.abc import Callable
from functools import partial

from benchmarks.validity import partial_credit as partly
from benchmarks.validity import populations as p
from benchmarks.validity import tokens
from benchmarks.validity.censored import event_risks, survival
from benchmarks.validity.trials import Setting


def _sized(task: str, about: str, sizes: tuple[int, ...], populate: Callable) -> list[Setting]:
    return [Setting(task, about, size, populate) for size in sizes]


def _weighted(populate: Callable) -> Callable:
    return lambda rng: p.weighted(populate(rng), rng)


def _labels(task: str = "classification", **traits: float) -> Callable:
    return lambda rng: p.labels_only(p.multiclass(rng, **traits), task)


def _further(**traits: float) -> Callable:
    metrics = ("bias", "rmsle", "pearson", "spearman", "pinball@0.9")
    return lambda rng: p.measuring(p.regression(rng, **traits), *metrics)


def _ordered(**traits: float) -> Callable:
    return lambda rng: p.measuring(_labels(**traits)(rng), "mae")


_binary = partial(_sized, "binary")
_multiclass = partial(_sized, "multiclass")
_regression = partial(_sized, "regression")
_survival = partial(_sized, "survival")

SETTINGS = [
    *_binary("AUC 0.7", (30, 200), partial(p.binary, auc=0.7, lead=1.4)),
    *_binary("AUC 0.9", (100,), partial(p.binary, auc=0.9)),
    *_binary("AUC 0.99", (30, 300), partial(p.binary, auc=0.99)),
    *_binary("AUC 0.85, 10% positive", (50,), partial(p.binary, auc=0.85, positives=0.1)),
    *_binary("AUC 0.9, 2% positive", (250, 10_000), partial(p.binary, auc=0.9, positives=0.02)),
    *_binary("AUC 0.99, 2% positive", (500,), partial(p.binary, auc=0.99, positives=0.02)),
    *_binary("tied scores", (100,), partial(p.binary, auc=0.8, positives=0.3, ties=True)),
    *_binary("weights", (200,), _weighted(partial(p.binary, auc=0.85, positives=0.3))),
    *_binary("groups of 10", (30,), partial(p.binary, auc=0.85, positives=0.3, group_size=10)),
    *_multiclass("3 classes", (30, 300), partial(p.multiclass, classes=3, gap=1.5)),
    *_multiclass("3 classes, near-perfect", (100,), partial(p.multiclass, classes=3, gap=3.5)),
    *_multiclass("10 uneven classes", (200,), partial(p.multiclass, classes=10, gap=2.5, skew=1.0)),
    *_multiclass("10 classes, labels", (100, 1000), _labels(classes=10, gap=2.0)),
    *_multiclass("100 classes, labels", (500,), _labels(classes=100, gap=3.0)),
    *_multiclass("groups of 10", (30,), partial(p.multiclass, classes=3, gap=1.5, group_size=10)),
    *_multiclass("weights", (200,), _weighted(partial(p.multiclass, classes=3, gap=1.5))),
    *_regression("normal errors", (30, 200, 10_000), p.regression),
    *_regression("near-perfect", (100,), partial(p.regression, error=0.05)),
    *_regression("heavy tails, t(5)", (30, 200), partial(p.regression, freedom=5)),
    *_regression("weights", (200,), _weighted(p.regression)),
    *_regression("groups of 10", (30,), partial(p.regression, group_size=10)),
    *_regression("further metrics", (30, 200), _further()),
    *_regression("further metrics, near-perfect", (100,), _further(error=0.05)),
    *_regression("further metrics, t(5)", (30, 200), _further(freedom=5, error=0.3)),
    *_regression("further metrics, weights", (200,), _weighted(_further())),
    *_regression("further metrics, groups of 10", (30,), _further(group_size=10)),
    *_regression("90% intervals", (30, 200), partial(p.intervals, nominal=0.9)),
    *_regression("95% intervals, t(5)", (100,), partial(p.intervals, nominal=0.95, freedom=5)),
    *_multiclass("5 ordered classes", (30, 200), _ordered(classes=5, gap=1.5)),
    *_multiclass("5 ordered classes, near-perfect", (100,), _ordered(classes=5, gap=4.0)),
    *_multiclass("sets", (30, 200), partial(p.label_sets, classes=5, gap=1.5, cut=0.1)),
    *_multiclass("sets, near-perfect", (100,), partial(p.label_sets, classes=5, gap=4.5, cut=0.1)),
    *_sized("multilabel", "scores", (30, 200), partial(p.label_scores, labels=5, gap=1.5)),
    *_sized(
        "multilabel", "scores, near-perfect", (100,), partial(p.label_scores, labels=5, gap=3.5)
    ),
    *_sized(
        "multilabel",
        "scores, 30% unmeasured",
        (100,),
        partial(p.label_scores, labels=5, gap=1.5, unmeasured=0.3),
    ),
    *_sized("multilabel", "5 labels", (30, 200), partial(p.multilabel, labels=5, gap=2.0)),
    *_sized("multilabel", "near-perfect", (100,), partial(p.multilabel, labels=5, gap=4.5)),
    *_sized("clustering", "3 classes", (30, 200), _labels("clustering", classes=3, gap=1.8)),
    *_sized("clustering", "10 classes", (200,), _labels("clustering", classes=10, gap=2.8)),
    *_sized("clustering", "30 classes", (300,), _labels("clustering", classes=30, gap=3.0)),
    *_sized("retrieval", "mediocre", (30, 100), partial(partly.retrieval, gap=1.2)),
    *_sized("retrieval", "near-perfect", (50,), partial(partly.retrieval, gap=4.0)),
    *_sized("text", "mediocre", (30,), partial(partly.text, skill=0.8)),
    *_sized("text", "near-perfect", (100,), partial(partly.text, skill=2.4)),
    *_sized("structured", "mediocre", (30,), partial(partly.structured, skill=1.2, broken=0.1)),
    *_sized(
        "structured", "near-perfect", (50,), partial(partly.structured, skill=2.6, broken=0.02)
    ),
    *_sized("spans", "mediocre", (30,), partial(partly.spans, skill=0.9)),
    *_sized("spans", "near-perfect", (50,), partial(partly.spans, skill=2.4)),
    *_sized("detection", "3 classes", (30,), partial(partly.detection, classes=3)),
    *_sized("detection", "15 classes", (50,), partial(partly.detection, classes=15)),
    *_sized("tagging", "mediocre", (30, 300), partial(tokens.tagging, skill=0.9)),
    *_sized("tagging", "near-perfect", (50,), partial(tokens.tagging, skill=2.2)),
    *_sized(
        "segmentation", "4 classes", (30, 100), partial(tokens.segmentation, classes=4, skill=1.0)
    ),
    *_sized(
        "segmentation", "12 classes", (50,), partial(tokens.segmentation, classes=12, skill=1.3)
    ),
    *_sized(
        "segmentation", "rare misses", (40,), partial(tokens.segmentation, classes=2, skill=2.2)
    ),
    *_survival("10% censored", (30,), partial(survival, censored=0.1)),
    *_survival("40% censored", (50, 200, 2000), partial(survival, censored=0.4)),
    *_survival("85% censored", (100, 500), partial(survival, censored=0.85)),
    *_survival("near-perfect", (100,), partial(survival, censored=0.4, effect=8.0, error=0.1)),
    *_survival("tied times", (100,), partial(survival, censored=0.4, steps=8)),
    *_survival("weights", (200,), _weighted(partial(survival, censored=0.4))),
    *_survival("groups of 10", (30,), partial(survival, censored=0.4, group_size=10)),
    *_survival("risks, 40% censored", (50, 200), partial(event_risks, censored=0.4)),
    *_survival("risks, 85% censored", (100,), partial(event_risks, censored=0.85)),
    *_survival("risks, tied times", (100,), partial(event_risks, censored=0.4, steps=8)),
]

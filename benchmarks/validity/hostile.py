"""Settings that break an assumption, run with no flag wherever the table shows how."""

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.validity import dependent as d
from benchmarks.validity import extremes as e
from benchmarks.validity import picked as p
from benchmarks.validity.jobs import Job
from benchmarks.validity.populations import multiclass
from benchmarks.validity.trials import Setting

_ERRORS = ("mae", "rmse")
_AVERAGES = ("f1_macro", "balanced_accuracy")
_RANKINGS = ("roc_auc_ovr", "average_precision_macro")
_LONG_TAIL_OF_SCORES = partial(multiclass, classes=24, gap=2.0, skew=2.0)


def _one(
    fault: str, about: str, units: int, metrics: tuple[str, ...], populate: Callable
) -> Setting:
    return Setting(fault, about, units, populate, {"metrics": metrics})


def _serial(
    about: str, units: int, metrics: tuple[str, ...], populate: Callable, **traits: object
) -> list[Setting]:
    return [
        _one("series", f"{about}, {how}", units, metrics, partial(populate, dated=dated, **traits))
        for how, dated in (("with dates", True), ("in row order", False))
    ]


def _panel(about: str, units: int, **traits: Any) -> Setting:
    task = "forecast" if traits.get("as_forecasts") else "regression"
    keywords = {"metrics": ("mae",), "task": task}
    return Setting("panels", about, units, lambda rng: d.Panel(**traits), keywords)


def _runs(about: str, units: int, populate: Callable) -> list[Setting]:
    return [
        _one(
            "training runs", f"{about}, {label}", units, ("accuracy",), partial(populate, runs=runs)
        )
        for label, runs in (("one run", 1), ("3 runs, --run", 3), ("5 runs, --run", 5))
    ]


_clusters, _uneven = partial(_one, "clusters"), partial(_one, "uneven groups")

HOSTILE: list[Job] = [
    *_serial("AR(0.9)", 500, _ERRORS, d.filtered, rho=0.9),
    *_serial("AR(0.9) classes", 500, ("accuracy",), d.filtered, rho=0.9, as_classes=True),
    *_serial("12 steps ahead", 200, _ERRORS, d.filtered, steps=12),
    *_serial("co2 a year ahead", 300, _ERRORS, d.persistence, name="co2", steps=52),
    *_serial("elnino a year ahead", 200, _ERRORS, d.persistence, name="elnino", steps=12),
    *_serial("sunspots a cycle ahead", 100, _ERRORS, d.persistence, name="sunspots", steps=11),
    _clusters("prompts answered 8 times", 100, ("accuracy",), d.answered),
    _clusters("numbered answers, --sample", 100, ("accuracy",), partial(d.answered, numbered=True)),
    _clusters("patients with about 6 visits", 60, _ERRORS, d.visits),
    _clusters("elnino's years", 40, _ERRORS, d.sea_temperatures),
    _clusters("grunfeld's firms", 11, _ERRORS, d.firms),
    _panel("shops on 60 days", 40, days=60, of_shop=1, of_day=1),
    _panel("only the shops differ", 40, days=60, of_shop=1, of_day=0),
    _panel("forecasts of one fortnight", 50, days=14, of_shop=0.5, of_day=1, as_forecasts=True),
    *_runs("noisy recipe", 1000, d.noisy_recipe),
    *_runs("digits by perceptron", 500, d.perceptrons),
    _one("rare classes", "24 classes", 200, _AVERAGES, partial(e.long_tail, classes=24)),
    _one("rare classes", "24 classes", 2000, _AVERAGES, partial(e.long_tail, classes=24)),
    _one("rare classes", "digits", 200, _AVERAGES, e.rare_digits),
    _one("rare classes", "24 classes with scores", 200, _RANKINGS, _LONG_TAIL_OF_SCORES),
    _one("heavy tails", "lognormal spending", 200, _ERRORS, e.spending),
    _one("heavy tails", "lognormal spending", 2000, _ERRORS, e.spending),
    _one("heavy tails", "randhie's visits", 200, _ERRORS, e.doctor_visits),
    _one("heavy tails", "randhie's visits", 2000, _ERRORS, e.doctor_visits),
    p.Picked("leader of 20 equals", 500, "accuracy", max, p.equal_systems),
    p.Picked("leader of 20 perceptrons on digits", 300, "accuracy", max, p.perceptron_seeds),
    p.Ranked(12),
    p.Picked("worst of 30 equal slices", 1500, "accuracy", min, p.equal_slices),
    p.Picked("worst of anes96's 20 ages", 600, "accuracy", min, p.slices_by_age),
    _uneven("lognormal sizes", 50, ("accuracy",), partial(d.answered, spread=1.5)),
    _uneven("randhie's plans", 50, ("mae",), d.insurance_plans),
    _one("weights", "downsampled negatives", 500, ("recall", "f1", "roc_auc"), e.downsampled),
    _one("weights", "lognormal", 300, ("mae",), e.skewed_weights),
    _one("near twins", "few labels flip", 300, ("roc_auc", "accuracy"), e.near_twins),
    _one("rare positives", "overconfident", 300, ("log_loss",), e.overconfident),
    _one("rare positives", "randhie's poor health", 300, ("log_loss",), e.poor_health),
]

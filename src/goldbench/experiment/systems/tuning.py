"""Choosing parameters from one fold's training rows alone."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.best import merit
from goldbench.core.errors import InputError
from goldbench.core.inputs import Inputs
from goldbench.core.options import Options
from goldbench.core.result import Best
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.features import take_rows
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.experiment.splitting.splits import Splits, make_splits, tested_gold
from goldbench.experiment.systems.answers import as_predictions, read_answers, stacked
from goldbench.experiment.systems.protocol import SystemFault
from goldbench.scoring.evaluate import evaluate
from goldbench.scoring.setup import set_up

Learn = Callable[[Mapping[str, Any], Dataset, Any], Any]
"""Fits these parameters on this data, and predicts for these features."""


def combinations(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination of the values in a hyperparameter grid."""
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def described(params: Mapping[str, Any]) -> str:
    """Parameters as text, such as `C=1, kernel=rbf`."""
    return ", ".join(f"{name}={value}" for name, value in params.items())


def inner_splits(training: Dataset, protocol: Protocol, seed: int) -> Splits:
    """Folds of the training rows that honour groups and time as the outer ones do."""
    units = training.groups.codes if training.groups else np.arange(len(training))
    folds = max(2, min(protocol.tune_folds, len(np.unique(units))))
    inner = Protocol(folds=folds, gap=protocol.gap, stratify=protocol.stratify)
    if protocol.horizon and training.times is not None:
        most = len(np.unique(training.times)) // 2 // protocol.horizon
        inner = replace(inner, folds=max(1, min(folds, most)), horizon=protocol.horizon)
    try:
        return make_splits(training, inner, seed)
    except InputError as error:
        raise InputError(
            f"A training set is too small to tune in (see tune_folds). {error.message}"
        ) from None


def choose(
    grid: Mapping[str, Sequence[Any]],
    learn: Learn,
    data: Dataset,
    options: Options,
    protocol: Protocol,
) -> tuple[dict[str, Any], float]:
    """Grid search by inner cross-validation: the chosen hyperparameters and their score.

    The values that do best on held-out rows by the deciding metric. Ties go to the first.
    """
    splits = inner_splits(data, protocol, options.seed)
    candidates = combinations(grid)
    answers: list[list[Any]] = [[] for _ in candidates]
    for split in splits.each:
        training = data.take(split.training(len(data)))
        features = take_rows(data.features, split.test)
        for params, tables in zip(candidates, answers, strict=True):
            try:
                output = learn(params, training, features)
            except Exception as error:
                error.add_note(f"This happened while tuning, at {described(params)}.")
                raise
            tables.append(read_answers(output, data, split.test)[0])
    unsliced = replace(data, gold=replace(data.gold, by={}))
    whole = Inputs(tested_gold(unsliced, splits.each, options), (), data.task)
    ends = np.cumsum([len(split.test) for split in splits.each])
    tests = [whole.take(rows) for rows in np.split(np.arange(ends[-1]), ends[:-1])]
    if not options.metrics:
        defaults = set_up(_inputs(whole, stacked(answers[0])), options).metrics
        options = replace(options, metrics=[defaults[0].name])
    by_fold = zip(tests, zip(*answers, strict=True), strict=True)
    values, bests = zip(*(_values(*fold, options) for fold in by_fold), strict=True)
    if bests[0] == "neither":
        raise SystemFault(
            f"no value of {options.metrics[0]} is better than another, so tune has no aim",
            remedy="Put a metric first that this system can be judged by.",
        )
    value = np.mean(values, axis=0)
    if np.isnan(value).all() and data.learning != "clusters":
        # Some fold cannot define the metric, as when it lacks a class.
        value = _values(whole, [stacked(each) for each in answers], options)[0]
    if np.isnan(value).all():
        raise SystemFault(
            f"{options.metrics[0]} is undefined for every value that tune tried",
            remedy="Put a metric first that this system can be judged by.",
        )
    best = int(np.nanargmax(merit(value, bests[0])))
    return candidates[best], float(value[best])


def _values(tested: Inputs, tables: Sequence[Any], options: Options) -> tuple[Any, Best]:
    """Each table's score, and which scores are better."""
    results = [evaluate(_inputs(tested, table), options) for table in tables]
    values = np.array([result.estimates[0].value for result in results])
    return values, next(iter(results[0].metrics.values()))


def _inputs(tested: Inputs, table: Any) -> Inputs:
    return replace(tested, systems=(as_predictions("candidate", table),))

"""One call of `fit`, with what it needs beside X and y: all of it cut from the training rows."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, listed
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.features import count_rows, is_sparse, take_rows
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.experiment.splitting.splits import make_splits
from goldbench.experiment.systems.inner_folds import tell_splitters
from goldbench.experiment.systems.parts import own_params, parts, tags
from goldbench.experiment.systems.protocol import SystemFault
from goldbench.experiment.systems.targets import Target

Pair = tuple[Any, Any]

VALIDATION_KEYWORDS: Mapping[str, Any] = {
    "X_val": lambda X, y: {"X_val": X, "y_val": y},
    "eval_X": lambda X, y: {"eval_X": X, "eval_y": y},
    "eval_set": lambda X, y: {"eval_set": [(X, y)]},
    "validation_data": lambda X, y: {"validation_data": (X, y)},
}
"""How scikit-learn, LightGBM, XGBoost and Keras take a validation part."""
_USUAL_SHARE = 0.2


def validation_share(model: Any, fit_params: Mapping[str, Any]) -> float | None:
    """The share of the training rows to hold out for early stopping, or None.

    For an estimator that is set to stop early, and cannot without a validation part.
    """
    stops = any(
        value and name.startswith("early_stopping_round")
        for part in parts(model)
        for name, value in own_params(part).items()
    )
    has_one = any(name.rpartition("__")[2] in VALIDATION_KEYWORDS for name in fit_params)
    return _USUAL_SHARE if stops and not has_one else None


def held_out(data: Dataset, share: float, protocol: Protocol, seed: int) -> tuple[Dataset, Dataset]:
    """The rows to fit on and those to validate on: whole groups, and with time the latest."""
    inner = Protocol(holdout=share, gap=protocol.gap, stratify=protocol.stratify)
    try:
        (split,) = make_splits(data, inner, seed).each
    except InputError as error:
        raise InputError(f"A training set has no room for validation. {error.message}") from None
    train, test = split.training(len(data)), split.test
    if data.groups is not None:
        # A cut in time may fall within a group. Where all groups span it, that is the design.
        apart = ~np.isin(data.groups.codes[train], data.groups.codes[test])
        train = train[apart] if 2 * apart.sum() > len(train) else train
    if data.classes is not None:
        test = test[np.isin(data.classes.codes[test], data.classes.codes[train])]
    return data.take(train), data.take(test)


def fit_to(
    model: Any, data: Dataset, held: Dataset | None, target: Target, params: Mapping[str, Any]
) -> None:
    """Fits a model to training rows, with its fit parameters and any validation set `held`."""
    tell_splitters(model, data)
    validation = None if held is None else (as_input(model, held.features, data), target.of(held))
    features = as_input(model, data.features, data)
    _fit(model, features, target.of(data), _for_rows(params, data), validation)


def _groups(data: Dataset) -> Ints | None:
    return None if data.groups is None else data.groups.codes


def _for_rows(given: Mapping[str, Any], data: Dataset) -> dict[str, Any]:
    """The fit parameters, with those that have a value for each source row cut to these rows."""
    columns = {"{weight}": data.weights, "{group}": _groups(data)}

    def cut(value: Any) -> Any:
        if isinstance(value, str) and value in columns:
            if columns[value] is None:
                raise SystemFault(
                    f"fit_params has {value}, and the data has none",
                    remedy=f"Name its column in {value.strip('{}')}.",
                )
            return columns[value]
        has_rows = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
        if has_rows and count_rows(value) == data.source_rows:
            return take_rows(value, data.numbers - 1)
        return value

    return {name: cut(value) for name, value in given.items()}


def as_input(model: Any, features: Any, data: Dataset) -> Any:
    """The features as the model takes them.

    Of a precomputed kernel or distances, only the columns of the training rows in `data`.
    """
    if (own := tags(model)) is None or not own.input_tags.pairwise:
        return features
    matrix = features if is_sparse(features) else np.asarray(features)
    if matrix.shape[1:] != (data.source_rows,):
        raise SystemFault(
            f"it takes a precomputed matrix, which needs a column for each of the "
            f"{data.source_rows:,} rows of {data.name}, and the rows have the shape "
            f"{matrix.shape[1:]}",
            remedy="Give a square matrix, and in test_data a column for each training row.",
        )
    return matrix[:, data.numbers - 1]


def _fit(model: Any, X: Any, y: Any, params: Mapping[str, Any], validation: Pair | None) -> None:
    """Calls `fit`. In a pipeline, parameters without a step's name are the last step's."""
    from sklearn.pipeline import Pipeline

    if type(model) is not Pipeline or not (params or validation):
        model.fit(X, y, **{**(_validating(model, validation) if validation else {}), **params})
        return
    head, (name, last) = model[:-1], model.steps[-1]
    early = {k: v for k, v in params.items() if k.partition("__")[0] in dict(head.steps)}
    if head.steps:
        X = head.fit_transform(X, y, **early)
        model.steps[:-1] = head.steps
        validation = validation and (head.transform(validation[0]), validation[1])
    own = {k.removeprefix(f"{name}__"): v for k, v in params.items() if k not in early}
    _fit(last, X, y, own, validation)


def _validating(model: Any, validation: Pair) -> dict[str, Any]:
    # A search hands its keywords on to the estimator that it tunes.
    taker = model.estimator if {"refit", "estimator"} <= own_params(model).keys() else model
    taken = inspect.signature(taker.fit).parameters
    for keyword, spelled in VALIDATION_KEYWORDS.items():
        if keyword in taken:
            return {**spelled(*validation), **({"verbose": False} if "verbose" in taken else {})}
    raise SystemFault(
        f"{type(taker).__name__}.fit takes no validation part, under any of the names "
        f"{listed(list(VALIDATION_KEYWORDS))}",
        remedy="Leave out validation. For a search over a pipeline, use tune.",
    )

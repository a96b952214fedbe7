"""The estimators within an estimator, and whether they have been fitted."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

Pretrained = Literal["frozen", "refitted"]


def parts(model: Any) -> Iterator[Any]:
    """The estimator, and all those among its parameters."""
    if isinstance(model, Mapping | list | tuple):
        for one in model.values() if isinstance(model, Mapping) else model:
            yield from parts(one)
    elif hasattr(model, "fit") and not isinstance(model, type):
        yield model
        yield from parts(own_params(model))


def own_params(model: Any) -> dict[str, Any]:
    """An estimator's parameters, without those of nested estimators. Empty without `get_params`."""
    return model.get_params(deep=False) if hasattr(model, "get_params") else {}


def tags(model: Any) -> Any:
    """An estimator's scikit-learn tags, or None if it has none."""
    from sklearn.utils import get_tags

    try:
        return get_tags(model)
    except AttributeError:
        return None


def task_of_estimator(model: Any) -> str | None:
    """The task that scikit-learn says an estimator is for."""
    tasks = {"classifier": "classification", "regressor": "regression", "clusterer": "clustering"}
    return tasks.get(getattr(tags(model), "estimator_type", ""))


def fitted_parts(model: Any) -> list[Any]:
    """Those of an estimator and its nested estimators that show signs of having been fitted."""
    return [part for part in parts(model) if _is_fitted(part)]


def pretrained(given: Any, copy: Any) -> Pretrained | None:
    """What cloning made of an estimator's fitted parts: a frozen one is shared with the copy."""
    before, after = fitted_parts(given), fitted_parts(copy)
    if set(map(id, before)) & set(map(id, after)):
        return "frozen"
    # What a constructor sets is in both, and may only look like a fit.
    return "refitted" if sum(map(_state, before)) > sum(map(_state, after)) else None


def _is_fitted(model: Any) -> bool:
    return _state(model) > 0


def _state(model: Any) -> int:
    """How many signs of a fit an estimator has. A wrapper's word is only that of its last part."""
    names = [name for name, value in getattr(model, "__dict__", {}).items() if value is not None]
    learned = sum(name.endswith("_") and not name.startswith("__") for name in names)
    if hasattr(type(model), "__sklearn_is_fitted__") and not any(
        True for _ in parts(own_params(model))
    ):
        learned += getattr(tags(model), "requires_fit", True) and model.__sklearn_is_fitted__()
    return learned

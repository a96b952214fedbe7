"""A Result as strict JSON data, and back."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

from goldbench.core.result import (
    Axis,
    Comparison,
    Curve,
    Drawing,
    Estimate,
    Finding,
    Listing,
    Result,
)

FORMAT = 2
"""A change to what saved data means takes a new number, and a step in `history.migrations`."""

T = TypeVar("T", Result, Estimate, Comparison, Finding, Curve, Listing, Drawing, Axis)

_PLAIN, _NUMPY = {str, int, bool, type(None)}, (np.generic, np.ndarray)


def plain(value: Any) -> Any:
    """A value as JSON data: only dicts, lists, text, finite numbers, booleans and None."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, _NUMPY):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if is_dataclass(value):
        names = (f.name for f in fields(value) if f.metadata.get("saved", True))
        return {name.rstrip("_"): plain(getattr(value, name)) for name in names}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value)


def to_dict(result: Result) -> dict[str, Any]:
    """Serializes a Result as strict JSON data, with its format version."""
    data = plain(result)
    drawings = {curve["kind"]: own for curve in data["curves"] if (own := curve.pop("drawing"))}
    return {"format": FORMAT, **data, "drawings": drawings}


def from_dict(data: Mapping[str, Any]) -> Result:
    """The Result in data of the present format. Keys added by later releases are passed over."""
    drawings = {
        kind: _built(Drawing, own | {axis: _built(Axis, own[axis]) for axis in "xy"})
        for kind, own in data["drawings"].items()
    }
    parts = {
        "estimates": [_noted(Estimate, item) for item in data["estimates"]],
        "comparisons": [_noted(Comparison, item) for item in data["comparisons"]],
        "findings": [_built(Finding, item) for item in data["findings"]],
        "curves": [
            _built(Curve, item | {"drawing": drawings.get(item["kind"])}) for item in data["curves"]
        ],
        "tables": {name: _built(Listing, table) for name, table in data["tables"].items()},
        "about": data["about"],
    }
    return _built(Result, {**data, **parts})


def _noted(kind: type[T], data: Mapping[str, Any]) -> T:
    return _built(kind, {**data, "reasons": tuple(data["reasons"])})


def _built(kind: type[T], data: Mapping[str, Any]) -> T:
    values: dict[str, Any] = {}
    for f in fields(kind):
        if (key := f.name.rstrip("_")) in data:
            values[f.name] = math.nan if data[key] is None and f.type is float else data[key]
    return kind(**values)

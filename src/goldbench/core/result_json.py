"""A Result as strict JSON data, and back."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from goldbench.core.errors import InputError
from goldbench.core.result import (
    BASELINE,
    ENDS,
    Axis,
    Comparison,
    Curve,
    Drawing,
    Estimate,
    Finding,
    Listing,
    Reason,
    Result,
)

FORMAT = 1

T = TypeVar("T", Result, Estimate, Comparison, Finding, Curve, Listing, Drawing, Axis)

# The tables of the first release did not describe themselves, and were known by name.
_FIRST_TABLES: dict[str, dict[str, Any]] = {
    "confusion": {"kind": "confusion"},
    "thresholds": {"kind": "thresholds"},
    "best_threshold": {"kind": "chosen-thresholds"},
    "per_query": {"item": "query"},
    "deciles": {
        "kind": "per-system",
        "reading": "Gain and lift are cumulative: they count this tenth and all above it.",
    },
}

# The first release wrote notes without codes. These are the ones that a report tells apart.
_FIRST_NOTES: dict[str, Reason] = {
    "pooled over the folds": "pooled",
    "so neither is called better": "test-against-mean",
    "adjusted for the number of comparisons": "lost-to-adjustment",
}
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
        return {f.name.rstrip("_"): plain(getattr(value, f.name)) for f in fields(value)}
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


def from_dict(data: Any, source: str) -> Result:
    """The Result that `to_dict` wrote. Keys added by later releases are passed over."""
    if not isinstance(data, dict) or not isinstance(data.get("format"), int):
        raise InputError(f"{source} is not a goldbench result. Save one with -o result.json.")
    if data["format"] > FORMAT:
        raise InputError(
            f"{source} has result format {data['format']}, and this goldbench reads up to "
            f"{FORMAT}. Upgrade goldbench."
        )
    try:
        drawings = {
            kind: _built(Drawing, own | {axis: _built(Axis, own[axis]) for axis in "xy"})
            for kind, own in data.get("drawings", {}).items()
        }
        parts = {
            "estimates": [_built(Estimate, _coded(item)) for item in data["estimates"]],
            "comparisons": [_built(Comparison, _coded(item)) for item in data["comparisons"]],
            "findings": [_built(Finding, item) for item in data["findings"]],
            "curves": [
                _built(Curve, item | {"drawing": drawings.get(item["kind"])})
                for item in data["curves"]
            ],
            "tables": {
                key: _built(Listing, _described(key, t)) for key, t in data["tables"].items()
            },
        }
        about = data["about"]
        # Before results named their baseline, benchmarks and forecasts had one of this name.
        if BASELINE in data["systems"] and (data["command"] == "run" or "series" in about):
            about = about | {"baseline": about.get("baseline", BASELINE)}
        return _built(Result, data | parts | {"about": about})
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{source} is a damaged result ({error}). Save it again with -o result.json."
        ) from error


def _coded(item: dict[str, Any]) -> dict[str, Any]:
    inferred = (
        next((code for end, code in _FIRST_NOTES.items() if text.endswith(end)), "uncoded")
        for text in (item["note"].split("; ") if item.get("note") else ())
    )
    return item | {"reasons": tuple(item.get("reasons", inferred))}


def _described(name: str, table: dict[str, Any]) -> dict[str, Any]:
    if "kind" in table or not table["rows"]:
        return table
    keys, inferred = list(table["rows"][0]), dict(_FIRST_TABLES.get(name, {}))
    if name == "outcomes":
        inferred["parts"] = keys[-3:]
    if name in ("raters", "pairs", "records", "trend", "shift_classifier"):
        inferred["intervals"] = {a: ENDS for a, b in pairwise(keys) if b == "low"}
    return inferred | table


def _built(kind: type[T], data: Mapping[str, Any]) -> T:
    values: dict[str, Any] = {}
    for f in fields(kind):
        if (key := f.name.rstrip("_")) in data:
            values[f.name] = math.nan if data[key] is None and f.type is float else data[key]
    return kind(**values)

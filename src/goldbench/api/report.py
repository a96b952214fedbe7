"""`load`: a saved result, as a Report again."""

import json
import os
from dataclasses import make_dataclass, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from goldbench.core.errors import InputError
from goldbench.core.result import Result
from goldbench.history.migrations.results import read_result
from goldbench.io.formats.text import label_of, read_text
from goldbench.report.report import Report

# A later release may have more choices for these.
_GROWING = {"reasons", "kind", "drawing"}


def load(path: str | os.PathLike[str]) -> Report:
    """The report that `-o result.json`, `--json` or `report.save("result.json")` wrote."""
    label = label_of(path)
    try:
        data = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(
            f"{label} is not JSON ({error}). Give a result that was saved with -o result.json."
        ) from error
    result = read_result(data, label)
    _check_types(result, label)
    return Report(result)


def _check_types(result: Result, label: str) -> None:
    """A file that was edited may hold anything in any field."""
    complete = [
        replace(curve, **{k: _without_nulls(getattr(curve, k)) for k in ("x", "y", "low", "high")})
        for curve in result.curves
    ]
    # `about` is kept as it was saved, whichever release wrote it.
    checked = make_dataclass("Saved", [("about", dict)], bases=(Result,), frozen=True, kw_only=True)
    adapter: TypeAdapter[object] = TypeAdapter(checked)
    try:
        adapter.validate_json(
            json.dumps(replace(result, curves=complete), default=vars), strict=True
        )
    except ValidationError as error:
        for fault in error.errors():
            if fault["type"] != "literal_error" or _GROWING.isdisjoint(fault["loc"]):
                place = ".".join(map(str, fault["loc"]))
                raise InputError(
                    f"{label} is a damaged result ({place}: {fault['msg']}). "
                    "Save it again with -o result.json."
                ) from error


def _without_nulls(values: Any) -> Any:
    return [value for value in values if value is not None] if isinstance(values, list) else values

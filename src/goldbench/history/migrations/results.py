"""Opens a saved result of any format, by migrating its JSON data to the present one."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from goldbench.core.errors import InputError
from goldbench.core.result import BASELINE, ENDS, Axis, Drawing, Reason, Result
from goldbench.core.result_json import FORMAT, from_dict, plain

Json = dict[str, Any]

# The first release's tables did not describe themselves, and were known by name.
_TABLES: dict[str, Json] = {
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
_NOTES: dict[str, Reason] = {
    "pooled over the folds": "pooled",
    "so neither is called better": "test-against-mean",
    "adjusted for the number of comparisons": "lost-to-adjustment",
}

# Format 1 ran a headline's sentences together. These opened one that was not the first.
_LATER_SENTENCES = (
    "Correct? ",
    "Free of leaks? ",
    "Representative? ",
    "Large enough? ",
    "Friedman's test that ",
    "From then until the alarm ",
    "A lasting change of ",
    "Judged by the other raters, ",
)


def read_result(data: Any, source: str) -> Result:
    """The Result in JSON data that this release or an earlier one saved."""
    if not isinstance(data, dict) or not isinstance(data.get("format"), int) or data["format"] < 1:
        raise InputError(f"{source} is not a goldbench result. Save one with -o result.json.")
    if data["format"] > FORMAT:
        raise InputError(
            f"{source} has result format {data['format']}, and this goldbench reads up to "
            f"{FORMAT}. Upgrade goldbench."
        )
    try:
        for older in range(data["format"], FORMAT):
            data = _MIGRATIONS[older](data)
        return from_dict(data)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{source} is a damaged result ({error}). Save it again with -o result.json."
        ) from error


def _from_format_1(data: Json) -> Json:
    """Fills in what format 2 always states. Two releases wrote format 1, the first with less."""
    about, drawings = data["about"], data.get("drawings", {})
    # Before results named their baseline, benchmarks and forecasts had one of this name.
    if BASELINE in data["systems"] and (data["command"] == "run" or "series" in about):
        about = about | {"baseline": about.get("baseline", BASELINE)}
    if undrawn := {curve["kind"] for curve in data["curves"]} - drawings.keys():
        drawings = drawings | {k: plain(v) for k, v in _first_drawings().items() if k in undrawn}
    return data | {
        "headline": data.get("headline") and _headline_in_lines(data),
        "estimates": [_with_reasons(one) for one in data["estimates"]],
        "comparisons": [_with_reasons(one) for one in data["comparisons"]],
        "tables": {name: _described(name, table) for name, table in data["tables"].items()},
        "about": about,
        "drawings": drawings,
    }


def _headline_in_lines(data: Json) -> str:
    headline: str = data["headline"]
    outcomes = [check["outcome"] for check in data["about"].get("gate", {}).get("checks", ())]
    failed, passed = outcomes.count("failed"), outcomes.count("passed")
    counts = f"{failed} of {len(outcomes)} checks failed.", f"All {passed} checks passed."
    trends = (f"For {system} the change is " for system in data["systems"])
    for opening in (*_LATER_SENTENCES, *counts, *trends):
        headline = headline.replace(f". {opening}", f".\n{opening}")
    return headline


def _with_reasons(item: Json) -> Json:
    inferred = [
        next((code for end, code in _NOTES.items() if text.endswith(end)), "uncoded")
        for text in (item["note"].split("; ") if item.get("note") else ())
    ]
    return {"reasons": inferred} | item


def _described(name: str, table: Json) -> Json:
    if "kind" in table or not table["rows"]:
        return table
    keys, inferred = list(table["rows"][0]), dict(_TABLES.get(name, {}))
    if name == "outcomes":
        inferred["parts"] = keys[-3:]
    if name in ("raters", "pairs", "records", "trend", "shift_classifier"):
        inferred["intervals"] = {a: ENDS for a, b in pairwise(keys) if b == "low"}
    return inferred | table


def _first_drawings() -> dict[str, Drawing]:
    """How to draw each kind of curve that the first release saved without saying so."""
    # Imported here, so that opening a store waits for no task.
    from goldbench.audits import learning_curve
    from goldbench.tasks.classification import curves
    from goldbench.tasks.detection import task as detection
    from goldbench.tasks.regression import residuals
    from goldbench.tasks.retrieval import curve as retrieval_curve

    time = Axis("Time (UTC)", "date")
    return {
        **curves.DRAWINGS,
        "residuals": residuals.RESIDUALS,
        "residual_trend": residuals.MEAN,
        "interpolated_precision": retrieval_curve.DRAWING,
        "pr": detection.DRAWING,
        "learning": learning_curve.DRAWING,
        "trend": Drawing("Trend over time", "A dot is one record.", time, Axis(None), "points"),
    }


# Step n takes data from format n to n + 1. A released step never changes: a new format is a new
# step.
_MIGRATIONS: dict[int, Callable[[Json], Json]] = {1: _from_format_1}

"""A result as one long table, and as CSV that a spreadsheet will not run."""

import csv
import io
from typing import Any

from goldbench.core.result import Result
from goldbench.core.result_json import plain
from goldbench.report.text import slice_name

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
ESTIMATE_COLUMNS = ("system", "metric", "slice", "class", "value", "low", "high", "method", "note")
_COMPARISON_COLUMNS = ("against", "difference", "p_value", "p_adjusted", "test", "verdict")


def records(parts: Any) -> list[dict[str, Any]]:
    """Estimates or comparisons with their slice as text."""
    return [row | {"slice": slice_name(row["slice"]) or None} for row in plain(parts)]


def as_csv(result: Result) -> str:
    """A row for each estimate, then one for each comparison or, for an audit, each finding."""
    rows = [*records(result.estimates), *records(result.comparisons)]
    columns: tuple[str, ...] = ESTIMATE_COLUMNS + _COMPARISON_COLUMNS * bool(result.comparisons)
    if not rows or result.command == "audit":
        rows, columns = (
            rows + plain(result.findings),
            (*columns, "code", "severity", "message", "remedy"),
        )
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(columns)
    writer.writerows([as_text(row.get(column)) for column in columns] for row in rows)
    return out.getvalue()


def as_text(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    if not isinstance(value, str) or not value.lstrip(" ").startswith(_FORMULA_STARTS):
        return value
    return value if value[1:].replace(".", "", 1).isdecimal() and value[0] == "-" else f"'{value}"

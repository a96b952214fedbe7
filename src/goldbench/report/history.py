"""Records and trends as a terminal shows them: one line each, and all of them."""

from collections.abc import Mapping
from typing import Any

from goldbench.core.digits import with_interval
from goldbench.report import terminal
from goldbench.report.grid import grid, wrapped
from goldbench.report.report import Report, result_of


class HistoryReport(Report):
    """A report of records or of a trend, which prints every row on a line of its own."""

    def __str__(self) -> str:
        result = result_of(self)
        (table,) = result.tables.values()
        rows = [_line(row, several=len(result.systems) > 1) for row in table.rows]
        header = [key for key in (rows[0] if rows else ()) if any(row[key] for row in rows)]
        lines = grid([header, *([row[key] for key in header] for row in rows)]) if rows else []
        findings = terminal.findings(result, "error", "warning", "info")
        return terminal.paragraphs([wrapped(str(result.headline)), lines, findings])

    __repr__ = __str__


def _line(row: Mapping[str, Any], *, several: bool) -> dict[str, str]:
    shown = with_interval(row["value"], row["low"], row["high"]) if row["system"] else ""
    line = {"record": row["record"], "time (UTC)": row["time"]}
    if "gold_changed" not in row:
        return line | {"commit": row["commit"] or "", "best": shown and f"{row['metric']} {shown}"}
    return line | {
        "commit": row["commit"] or "",
        "system": row["system"] if several else "",
        "value": shown,
        "gold": "changed" if row["gold_changed"] else "",
    }

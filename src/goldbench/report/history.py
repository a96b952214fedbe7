"""Records and trends as a terminal shows them: one line each, and all of them."""

from collections.abc import Mapping
from typing import Any

from goldbench.core.digits import with_interval
from goldbench.report import terminal, verdict
from goldbench.report.document.parts import Cell, Document, Exhibit, Table
from goldbench.report.report import Report, result_of
from goldbench.report.text import gravest_first


class HistoryReport(Report):
    """A report of records or of a trend, which prints every row on a line of its own."""

    def summary(self, *, verbose: bool = False) -> str:
        result = result_of(self)
        ((name, listing),) = result.tables.items()
        rows = [_line(row, several=len(result.systems) > 1) for row in listing.rows]
        header = [key for key in (rows[0] if rows else ()) if any(row[key] for row in rows)]
        table = Table(header, [[Cell(row[key]) for key in header] for row in rows])
        document = Document(
            verdict=verdict.sentences(result),
            opening=[Exhibit(name, table=table)],
            findings=gravest_first(result.findings),
        )
        return terminal.draw(document)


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

"""The leaderboard as a table, and its frontier as a chart."""

from collections.abc import Iterator

from goldbench.report import verdict
from goldbench.report.charts.frontier import frontier
from goldbench.report.document.parts import Cell, Exhibit, Table, estimated, measured
from goldbench.report.document.view import Row, View


def leaderboard(view: View, *, drawn: bool = True) -> Iterator[Exhibit]:
    """Each system with its score, its rank and the ranks that it could have, and any cost."""
    if not (rows := view.take("leaderboard", "best_rank")):
        return
    listing, scores = view.result.tables["leaderboard"], verdict.overall(view.whole, view.metric)
    header = ["system" * drawn, view.metric, "rank"]
    cells = [
        [view.named(row["system"]), estimated(scores[row["system"]]), _rank(row)] for row in rows
    ]
    second = verdict.second_outcome(view.whole)
    if second:
        header.append(second.name)
        for own, row in zip(cells, rows, strict=True):
            value = second.values.get(row["system"])
            own.append(
                Cell("") if value is None else measured(value, mark="*" * row["on_frontier"])
            )
    if (baseline := view.result.baseline) in scores:
        bare = [view.named(baseline), measured(scores[baseline].value)]
        cells.append(bare + [Cell("")] * (len(header) - 2))
    note = f"* marks the frontier: no system is better on both {header[1]} and {header[-1]}."
    table = Table(header, cells, note * bool(second), rows_are="systems")
    yield Exhibit("leaderboard", listing.title * drawn, listing.reading, table=table)
    if second and drawn:
        placed = [row for row in rows if row["on_frontier"] is not None]
        chart = frontier(
            [view.dot(row["system"], scores[row["system"]]) for row in placed],
            second.values,
            [row["system"] for row in placed if row["on_frontier"]],
            (f"{second.name} ({second.best}er is better)", view.axis(view.metric)),
        )
        reading = "The line joins the frontier: the systems that no other beats on both counts."
        yield Exhibit("frontier", f"{view.metric} against {second.name}", reading, chart)


def _rank(row: Row) -> Cell:
    rank, best, worst = (int(row[key]) for key in ("rank", "best_rank", "worst_rank"))
    return Cell(str(rank), rank, f"[{best}, {worst}]" * (best < worst))

"""The leaderboard as a table, and its frontier as a chart."""

from collections.abc import Iterator, Sequence

from goldbench.report import verdict
from goldbench.report.charts.frontier import frontier
from goldbench.report.document.parts import Cell, Exhibit, Table, estimated, measured
from goldbench.report.document.view import Row, View


def leaderboard(view: View) -> Iterator[Exhibit]:
    """Each system with its score, its rank and the ranks that it could have, and any cost."""
    if not (rows := view.take("leaderboard", "best_rank")):
        return
    listing, scores = view.result.tables["leaderboard"], verdict.overall(view.whole, view.metric)
    systems = [row["system"] for row in rows]
    columns, note = rank_columns(view, systems)
    cells = [
        [view.named(system), estimated(scores[system]), *rest]
        for system, *rest in zip(systems, *columns.values(), strict=True)
    ]
    table = Table(["system", view.metric, *columns], cells, note)
    yield Exhibit("leaderboard", listing.title, listing.reading, table=table)
    if second := verdict.second_outcome(view.whole):
        placed = [row for row in rows if row["on_frontier"] is not None]
        chart = frontier(
            [view.dot(row["system"], scores[row["system"]]) for row in placed],
            second.values,
            [row["system"] for row in placed if row["on_frontier"]],
            (f"{second.name} ({second.best}er is better)", view.axis(view.metric)),
        )
        reading = "The line joins the frontier: the systems that no other beats on both counts."
        yield Exhibit("frontier", f"{view.metric} against {second.name}", reading, chart)


def rank_columns(view: View, systems: Sequence[str]) -> tuple[dict[str, list[Cell]], str]:
    """These systems' ranks and any second outcome, and a note on the mark of the frontier."""
    rows = {row["system"]: row for row in view.take("leaderboard", "best_rank")}
    if not rows:
        return {}, ""
    columns = {"rank": [_rank(rows[s]) if s in rows else Cell("") for s in systems]}
    if (second := verdict.second_outcome(view.whole)) is None:
        return columns, ""
    columns[second.name] = [
        measured(second.values[s], mark="*" * rows[s]["on_frontier"])
        if s in rows and s in second.values
        else Cell("")
        for s in systems
    ]
    note = f"* marks the frontier: no system is better on both {view.metric} and {second.name}."
    return columns, note


def _rank(row: Row) -> Cell:
    rank, best, worst = (int(row[key]) for key in ("rank", "best_rank", "worst_rank"))
    return Cell(str(rank), rank, f"[{best}, {worst}]" * (best < worst))

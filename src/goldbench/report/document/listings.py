"""Tables that are shown as they are."""

from collections.abc import Iterator

from goldbench.report.charts.counts import shares
from goldbench.report.document.parts import Exhibit, table_of
from goldbench.report.document.view import View
from goldbench.report.text import and_list

_MOST_PICKED = 20
_MOST_BARS = 24
# Greys, since every hue stands for a system.
_GOOD, _PARTLY, _BAD = "#55657d", "#97a3b6", "#d5dae3"
_OUTCOMES = {
    "right": _GOOD,
    "partly right": _PARTLY,
    "wrong": _BAD,
    "found": _GOOD,
    "missed": _PARTLY,
    "spurious": _BAD,
}
# One table for each system, with how to read it.
_PER_SYSTEM = {
    "deciles": "Gain and lift are cumulative: they count this tenth and all above it.",
    "worst": "The items with the largest loss. Check the gold too: some may be wrongly labelled.",
}


def per_system(view: View, name: str) -> Iterator[Exhibit]:
    for system, own in list(view.by_system(view.take(name, "system")).items())[:_MOST_PICKED]:
        yield Exhibit(
            name,
            view.result.tables[name].title,
            _PER_SYSTEM[name],
            table=table_of(own, {system: view.colour(system)}),
            system=view.owner(system),
            detail=True,
        )


def outcomes(view: View) -> Iterator[Exhibit]:
    """How many were right, partly right and wrong; or found, missed and spurious."""
    rows = view.take("outcomes", "system")
    if not rows:
        return
    parts = [key for key in _OUTCOMES if key in rows[0]]
    labels = [k for k in rows[0] if all(isinstance(row[k], str) for row in rows)]
    labels = [k for k in labels if len({row[k] for row in rows}) > 1] or ["system"]
    counts = {", ".join(row[key] for key in labels): row for row in rows[:_MOST_BARS]}
    yield Exhibit(
        "outcomes",
        view.result.tables["outcomes"].title,
        f"Each bar is split into {and_list(parts)}." if parts else "",
        shares(counts, {part: _OUTCOMES[part] for part in parts}) if parts else None,
        table_of(rows, view.colours),
    )


def others(view: View, *, in_summary: bool) -> Iterator[Exhibit]:
    """Whatever no section has taken."""
    for name, listing in view.result.tables.items():
        if name not in view.shown_tables and listing.rows and listing.in_summary == in_summary:
            table = table_of(listing.rows, view.colours)
            yield Exhibit(name, listing.title, table=table, detail=len(listing.rows) > 50)

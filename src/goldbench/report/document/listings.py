"""Tables that are shown as they are."""

from collections.abc import Iterator

from goldbench.report.charts.counts import shares
from goldbench.report.charts.whiskers import Dot, whiskers
from goldbench.report.document.parts import Exhibit, table_of
from goldbench.report.document.view import HUMAN, MOST_PICKED, View, span
from goldbench.report.text import and_list

_MOST_BARS = 24
_SHORT = 20
# A row for each row of the data, meant for other programs.
_EXPORTS = ("assignments",)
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
    for system, own in list(view.by_system(view.take(name, "system")).items())[:MOST_PICKED]:
        yield Exhibit(
            name,
            view.result.tables[name].title,
            _PER_SYSTEM[name],
            table=table_of(own, {system: view.colour(system)}),
            system=view.owner(system),
            folded=name == "deciles",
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


def raters(view: View) -> Iterator[Exhibit]:
    rows = view.take("raters", "rater")
    if not rows:
        return
    # The terminal's excerpts of tables that are shown whole here.
    view.take("weakest_raters")
    view.take("most_disputed")
    keys, drawn, reading = list(rows[0]), None, ""
    if "low" in keys and "high" in keys:
        humans = view.result.about.get("humans")
        measure = keys[keys.index("low") - 1]
        dots = [
            Dot(
                str(row["rater"]),
                *span(row, measure),
                colour=view.colour(HUMAN if humans else view.order[0]),
            )
            for row in rows[:_MOST_BARS]
        ]
        drawn = whiskers(dots, humans["metric"] if humans else measure.replace("_", " "))
        reading = f"Each rater with the {view.interval}, from the weakest down. "
        reading += f"The first {_MOST_BARS} are drawn. " * (len(rows) > _MOST_BARS)
        reading += "One who stands apart may read the guidelines in another way."
    title = view.result.tables["raters"].title
    yield Exhibit("raters", title, reading, drawn, table_of(rows, view.colours))
    if disputed := view.take("disputed"):
        title = view.result.tables["disputed"].title
        reading = "Start here to find unclear items, and gaps in the guidelines."
        yield Exhibit("disputed", title, reading, table=table_of(disputed, {}))


def others(view: View, *, in_summary: bool) -> Iterator[Exhibit]:
    """Whatever no section has taken."""
    for name, listing in view.result.tables.items():
        if (
            name not in {*view.shown_tables, *_EXPORTS}
            and listing.rows
            and listing.in_summary == in_summary
        ):
            table = table_of(listing.rows, view.colours)
            long = not in_summary and (len(listing.rows) > _SHORT or "dataset" in listing.rows[0])
            yield Exhibit(name, listing.title, table=table, detail=long, folded=long)

"""Tables that are shown as they are."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle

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
_SHADES = ("#55657d", "#97a3b6", "#d5dae3")


def per_system(view: View) -> Iterator[Exhibit]:
    """The tables that are declared per system, split into a folded table for each."""
    for name, listing in view.declared(lambda table: table.kind == "per-system"):
        yield from (replace(one, folded=True) for one in _each_system(view, name, listing.reading))


def worst(view: View) -> Iterator[Exhibit]:
    """A table for each system of the items with the largest loss."""
    reading = "The items with the largest loss. Check the gold too: some may be wrongly labelled."
    return _each_system(view, "worst", reading)


def _each_system(view: View, name: str, reading: str) -> Iterator[Exhibit]:
    for system, own in view.by_system(view.take(name, "system"), MOST_PICKED).items():
        listing = replace(view.result.tables[name], rows=own)
        table, owner = table_of(listing, {system: view.colour(system)}), view.owner(system)
        yield Exhibit(name, listing.title, reading, table=table, system=owner, detail=True)


def wholes(view: View) -> Iterator[Exhibit]:
    """Stacked bar charts of counts that split a whole, such as the right and the wrong."""
    for name, listing in view.declared(
        lambda t: t.parts and all({*t.parts} <= {*r} for r in t.rows)
    ):
        rows = listing.rows
        labels = [k for k in rows[0] if all(isinstance(row[k], str) for row in rows)]
        labels = [k for k in labels if len({row[k] for row in rows}) > 1] or ["system"]
        counts = {", ".join(row[key] for key in labels): row for row in rows[:_MOST_BARS]}
        drawn = shares(counts, dict(zip(listing.parts, cycle(_SHADES))))
        reading = listing.reading or f"Each bar is split into {and_list(list(listing.parts))}."
        yield Exhibit(name, listing.title, reading, drawn, view.table(name))


def raters(view: View) -> Iterator[Exhibit]:
    """The chart and the table of each rater against the others, then the most disputed items."""
    rows = view.take("raters", "rater")
    if not rows:
        return
    # The terminal's excerpts of tables that are shown whole here.
    view.take("weakest_raters")
    view.take("most_disputed")
    listing, humans = view.result.tables["raters"], view.result.about.get("humans")
    drawn, reading = None, ""
    for measure, ends in listing.intervals.items():
        colour = view.colour(HUMAN if humans else view.order[0])
        dots = [Dot(str(r["rater"]), *span(r, measure, ends), colour) for r in rows[:_MOST_BARS]]
        drawn = whiskers(dots, humans["metric"] if humans else measure.replace("_", " "))
        reading = f"Each rater with the {view.interval}, from the weakest down. "
        reading += f"The first {_MOST_BARS} are drawn. " * (len(rows) > _MOST_BARS)
        reading += "One who stands apart may read the guidelines in another way."
    yield Exhibit("raters", listing.title, reading, drawn, view.table("raters"))
    if view.take("disputed"):
        title = view.result.tables["disputed"].title
        reading = "Start here to find unclear items, and gaps in the guidelines."
        yield Exhibit("disputed", title, reading, table=view.table("disputed"))


def others(view: View, *, in_summary: bool) -> Iterator[Exhibit]:
    """The result's tables that no section has taken, shown as they are."""
    for name, listing in view.result.tables.items():
        if (
            name not in {*view.shown_tables, *_EXPORTS}
            and listing.rows
            and listing.in_summary == in_summary
        ):
            table = view.table(name)
            long = not in_summary and (len(listing.rows) > _SHORT or "dataset" in listing.rows[0])
            yield Exhibit(
                name, listing.title, listing.reading, table=table, detail=long, folded=long
            )

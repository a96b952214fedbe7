"""The scores taken apart: by slice, fold, data set and item."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from goldbench.core.errors import counted
from goldbench.core.result import Estimate
from goldbench.report import verdict
from goldbench.report.charts.counts import thin_bars
from goldbench.report.charts.ranks import critical_difference
from goldbench.report.charts.style import Spec
from goldbench.report.charts.whiskers import Dot, grouped, strips
from goldbench.report.document.parts import (
    Cell,
    Exhibit,
    Link,
    Table,
    estimated,
    most_rows,
    plain_cell,
)
from goldbench.report.document.view import View, span
from goldbench.report.text import slice_name

_MOST_SLICES_DRAWN = 24
_MOST_SERIES = 4
_MOST_STRIP_DOTS = 1500
_MOST_BARS = 400
_MOST_PAIRS = 5


def slices(view: View) -> Iterator[Exhibit]:
    """The chart and the table of scores by slice, with their intervals."""
    sliced = verdict.sliced(view.result)
    if not sliced:
        return
    # Where every metric has a value for each class, each class of a slice gets a row.
    sliced = [one for one in sliced if one.class_ is None] or sliced
    found, sizes = _by_slice(view, sliced)
    series = view.rivals[:_MOST_SERIES]
    drawn = list(found)
    reading = f"Each slice with its {view.interval}. Small slices stray further by chance."
    if len(drawn) > _MOST_SLICES_DRAWN:
        drawn = sorted(drawn, key=lambda name: -sizes.get(name, 0))[:_MOST_SLICES_DRAWN]
        reading += f" The chart has {len(drawn)} of {len(found):,}{', the largest' * bool(sizes)}."
    if series != view.rivals:
        reading += f" The best {len(series)} systems are drawn."
    dots = [
        view.dot(name, e, series=system)
        for name in drawn
        for system in series
        if (e := found[name].get((system, view.metric)))
    ]
    chart = grouped(dots, view.axis(view.metric), {s: view.colour(s) for s in series})
    metrics = list(view.result.metrics) if len(view.rivals) == 1 else [view.metric]
    yield Exhibit("slices", "Scores by slice", reading, chart, slice_table(view, sliced, metrics))


def _by_slice(
    view: View, estimates: Sequence[Estimate]
) -> tuple[dict[str, dict[tuple[str, str], Estimate]], dict[str, int]]:
    """Each slice's estimates by system and metric, and the sizes that are known."""
    listed = {slice_name(row["slice"]): row["rows"] for row in view.take("slices", "slice", "rows")}
    found: dict[str, dict[tuple[str, str], Estimate]] = defaultdict(dict)
    sizes = {}
    for one in estimates:
        whole = slice_name(one.slice)
        name = whole if one.class_ is None else f"{whole}, class {one.class_}"
        found[name][one.system, one.metric] = one
        if whole in listed:
            sizes[name] = listed[whole]
    return found, sizes


def slice_table(view: View, estimates: Sequence[Estimate], metrics: Sequence[str]) -> Table:
    """A row for each slice: a lone system on these metrics, or several systems on one."""
    found, sizes = _by_slice(view, estimates)
    alone, leader = len(view.rivals) == 1, view.rivals[0]
    present = {key for own in found.values() for key in own}
    keys = [(s, m) for s in view.rivals for m in metrics if (s, m) in present]
    marks = {}
    for c in view.result.comparisons:
        other = {c.system: c.against, c.against: c.system}.get(leader)
        if c.slice and c.metric == metrics[0] and c.winner is not None and other in view.rivals:
            marks[slice_name(c.slice), other] = "†" if c.winner == leader else "‡"

    def shown(name: str, key: tuple[str, str]) -> Cell:
        return replace(estimated(found[name].get(key)), mark=marks.get((name, key[0]), ""))

    header = ["slice", *["size"] * bool(sizes), *(key[alone] for key in keys)]
    names = list(found)[: most_rows(len(header))]
    rows = [
        [
            Cell(name, link=Link("slice", (name,))),
            *[plain_cell(sizes.get(name))] * bool(sizes),
            *(shown(name, k) for k in keys),
        ]
        for name in names
    ]
    note = "" if alone else f"Values are {metrics[0]}."
    if marks:
        note += f" † marks significantly worse than {leader} in that slice, and ‡ better."
    colours = {} if alone else view.colours
    return Table(header, rows, note, len(found) - len(names), colours=colours, rows_are="slices")


def groups(view: View) -> Iterator[Exhibit]:
    """A task's own slices: a chart for each metric, then the table."""
    for name, listing in view.declared(lambda table: table.kind == "breakdown", "size"):
        keys = view.result.about.get("tabulated", ())
        series = {system: view.colour(system) for system in view.rivals[:_MOST_SERIES]}
        largest = sorted(listing.rows, key=lambda row: -row["size"])
        most = _MOST_SLICES_DRAWN * len(view.order)
        rows = listing.rows if len(largest) <= most else largest[:most]
        reading = f"Each group with its {view.interval}. Small groups stray further by chance."
        reading += f" The {_MOST_SLICES_DRAWN} largest are drawn." * (rows is not listing.rows)
        for metric, ends in listing.intervals.items():
            dots = [
                Dot(", ".join(row[key] for key in keys), *span(row, metric, ends), colour, system)
                for row in rows
                for system, colour in series.items()
                if row["system"] == system
            ]
            drawn = grouped(dots, metric, series)
            yield Exhibit(f"{name}_{metric}", f"{metric} by group", reading, drawn, half=True)
        table = view.table(name)
        names = (slice_name({key: row[key] for key in keys}) for row in listing.rows)
        linked = [
            [replace(first, link=Link("slice", (group,), row.get("system"))), *rest]
            for (first, *rest), group, row in zip(table.rows, names, listing.rows, strict=False)
        ]
        yield Exhibit(name, listing.title, table=replace(table, rows=linked))


def folds(view: View) -> Iterator[Exhibit]:
    """The strip plot and the table of each system's score on each cross-validation fold."""
    rows = view.take("folds", "system", "fold", view.metric)
    if not rows:
        return
    dots = [
        Dot(system, row[view.metric], colour=view.colour(system), series=f"fold {row['fold']}")
        for system, own in view.by_system(rows).items()
        for row in own
        if row[view.metric] is not None
    ]
    kept = {dot.name for dot in dots[:_MOST_STRIP_DOTS]}
    yield Exhibit(
        "folds",
        "Scores on each fold",
        "A dot is one fold, and the tick is their mean. Folds share training rows, so the mean "
        "is less sure than their spread suggests.",
        strips([dot for dot in dots if dot.name in kept], view.axis(view.metric)),
        view.table("folds").cut(200),
        folded=True,
        detail=True,
    )


def ranks(view: View) -> Iterator[Exhibit]:
    """The critical difference diagram of the systems' average ranks over data sets."""
    rows = view.take("ranks", "system", "average_rank")
    if not rows:
        return
    average = {row["system"]: row["average_rank"] for row in rows}
    groups = [row["systems"] for row in view.take("indistinguishable", "systems")]
    critical = view.result.about.get("critical_difference")
    colours = {system: view.colour(system) for system in average}
    listed = [[plain_cell(group)] for group in groups]
    yield Exhibit(
        "critical_difference",
        "Average ranks",
        "Further left is better. A thick bar joins systems that the pairwise tests cannot tell "
        "apart; the thin one is Nemenyi's critical difference, for scale.",
        critical_difference(average, groups, critical, colours),
        Table(["systems that cannot be told apart"], listed) if listed else None,
        folded=True,
    )


def per_item(view: View) -> Iterator[Exhibit]:
    """Bar charts by item, such as query: one system's scores, or the leader's wins and losses."""
    fitting = view.declared(lambda t: t.item and all(t.item in r for r in t.rows), view.metric)
    for name, listing in fitting:
        item = str(listing.item)
        own = {
            system: {row[item]: row[view.metric] for row in found if row[view.metric] is not None}
            for system, found in view.by_system(listing.rows, _MOST_PAIRS + 1).items()
        }
        leader, *others = own or [""]
        if len(own) == 1:
            bars = _bars(
                own[leader], [view.colour(leader)] * 2, item, "highest to lowest", view.metric
            )
            reading = (
                f"A bar is one {item}. A long low tail means that the mean hides {_plural(item)} "
                "that fail."
            )
            title, table = f"{item.capitalize()} by {item}", view.table(name).cut(500)
            yield Exhibit(name, title, reading, bars, table, folded=True, detail=True)
        for other in others:
            pair = {leader: own[leader], other: own[other]}
            yield _wins(view, name, item, pair, named=len(others) > 1)


def _plural(noun: str) -> str:
    return counted(2, noun).removeprefix("2 ")


def _bars(values: dict[str, float], colours: list[str], item: str, order: str, axis: str) -> Spec:
    """A bar chart of values from high to low, evenly thinned.

    The first colour is for values above zero.
    """
    names = sorted(values, key=lambda name: -values[name])
    if len(names) > _MOST_BARS:
        names = [names[round(i * (len(names) - 1) / (_MOST_BARS - 1))] for i in range(_MOST_BARS)]
    bars = [(name, values[name], colours[values[name] <= 0]) for name in names]
    return thin_bars(bars, (f"{_plural(item).capitalize()}, from {order}", axis))


def _wins(
    view: View, name: str, item: str, pair: dict[str, dict[str, float]], *, named: bool
) -> Exhibit:
    (a, first), (b, second) = pair.items()
    sign = -1 if view.result.metrics[view.metric] == "low" else 1
    leads = {
        key: 0.0 if math.isclose(value, second[key]) else sign * (value - second[key])
        for key, value in first.items()
        if key in second
    }
    wins, losses = (sum(side * lead > 0 for lead in leads.values()) for side in (1, -1))
    largest = sorted(leads, key=lambda key: (-abs(leads[key]), -leads[key]))[:100]
    rows = [[Cell(str(k)), *map(plain_cell, (first[k], second[k], leads[k]))] for k in largest]
    colours = [view.colour(a), view.colour(b)]
    return Exhibit(
        name,
        f"Wins and losses of {a}{' against' * named}",
        f"Bars above zero are the {counted(wins, item)} that {a} wins, and those below the "
        f"{losses:,} that {b} wins. Ties: {len(leads) - wins - losses:,}.",
        _bars(leads, colours, item, "largest win to largest loss", f"Lead in {view.metric}"),
        Table([item, a, b, "lead"], rows, "The largest gaps first.", len(leads) - len(rows)),
        system=b if named else None,
        folded=True,
        detail=True,
    )

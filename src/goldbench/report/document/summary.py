"""The short outline: which of a report's tables a summary has, and what it leaves out of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from goldbench.core.best import merit, target_of
from goldbench.core.errors import counted, in_the_command, keyword, spelled
from goldbench.core.result import Comparison, Estimate, Finding, Listing, Result
from goldbench.report import verdict
from goldbench.report.document import (
    breakdowns,
    classes,
    differences,
    footnotes,
    operations,
    scores,
    standings,
)
from goldbench.report.document.found_slices import found_slices
from goldbench.report.document.parts import Cell, Document, Exhibit, Table, measured, table_of
from goldbench.report.document.view import View
from goldbench.report.names import pair_namer
from goldbench.report.text import and_list, gravest_first, p_text, slice_name

_MOST_METRICS = 4
_MOST_METRICS_ACROSS = 2
_MOST_SYSTEMS = 10
_MOST_ROWS = 10
_MOST_WORST = 5
"""Of slices, classes and items, which come worst first."""
_MOST_SLICED_SYSTEMS = 3
_MOST_NOTES = 3
_MOST_MATRIX_CLASSES = 5
_MOST_VERBOSE_MATRIX_CLASSES = 20
_FIRST, _LAST = 2, 4


@dataclass
class _Room:
    """How much a summary may show, and what it has left out."""

    verbose: bool
    left_out: list[str] = field(default_factory=list)
    has_cut: bool = False

    def cut(self, table: Table, most: int) -> Table:
        # The line that tells of one more row would take that row's place.
        if self.verbose or len(table.rows) <= most + 1:
            return table
        self.has_cut = True
        return table.cut(most)

    def extra(self, name: str, exhibits: Sequence[Exhibit]) -> Sequence[Exhibit]:
        """Exhibits that only a verbose summary has."""
        if not self.verbose and any(one.table and one.table.rows for one in exhibits):
            self.left_out.append(name)
        return exhibits if self.verbose else ()

    def pointer(self) -> list[str]:
        flag = spelled(keyword("verbose", True))
        flag = flag if in_the_command.get() else f"report.summary({flag})"
        if self.left_out:
            return [f"{flag} adds {and_list(self.left_out)}."]
        return [f"{flag} shows every row."] * self.has_cut


def summary(result: Result, *, verbose: bool = False) -> Document:
    """Lays a result out for one screen: the answer, then the numbers, then the doubts."""
    view, room = View(result), _Room(verbose)
    metrics = _shown_metrics(view.whole, room)
    exhibits = [*_scores(view, room, metrics), *found_slices(view, drawn=False)]
    exhibits += [
        _listing(view, room, name, listing)
        for name, listing in result.tables.items()
        if listing.in_summary and listing.rows and name not in view.shown_tables
    ]
    exhibits += _slices(view, room)
    if verbose or len(view.rivals) > 2:
        exhibits += room.extra("the differences", list(_differences(view)))
    # The classes of one system are the next thing to look at, unless something else was asked for.
    by_class = [*_confusions(view, room), *_classes(view, room)]
    is_bare = (
        len(view.order) == 1 and not verdict.sliced(result) and "found_slices" not in result.tables
    )
    exhibits += by_class if is_bare else room.extra("the classes", by_class)
    findings, notes = _remarks(result, room, metrics)
    return Document(
        verdict=verdict.sentences(result),
        opening=exhibits,
        findings=findings,
        notes=notes,
        facts=[*footnotes.footer(result), *room.pointer()],
        signatures=["|".join(pair) for pair in result.about.get("signatures", {}).items()],
    )


def _shown_metrics(result: Result, room: _Room) -> list[str]:
    """Those that were asked for. Of the defaults, the first few, or on a leaderboard the first."""
    metrics = [metric for metric in result.metrics if verdict.overall(result, metric)]
    most = 1 if "leaderboard" in result.tables else _MOST_METRICS
    if room.verbose or result.about.get("metrics_named") or len(metrics) <= most + 1:
        return metrics
    room.left_out.append(counted(len(metrics) - most, "more metric"))
    return metrics[:most]


def _remarks(result: Result, room: _Room, metrics: list[str]) -> tuple[list[Finding], list[str]]:
    """Every error and warning, and the first few of the milder findings and the notes."""
    findings, notes = gravest_first(result.findings), list(footnotes.notes(result, metrics))
    grave = sum(one.severity != "info" for one in findings)
    spare = len(findings) - grave + len(notes) - _MOST_NOTES
    if room.verbose or spare <= 0:
        return list(findings), notes
    room.left_out.append(counted(spare, "more note"))
    return list(findings[: grave + _MOST_NOTES]), notes[: max(len(notes) - spare, 0)]


def _scores(view: View, room: _Room, metrics: list[str]) -> Iterator[Exhibit]:
    """The systems on these metrics: as a leaderboard, or two with their difference, or one."""
    result = view.result
    systems = view.order if result.comparisons else result.systems
    names, columns = scores.score_columns(view, systems)
    columns = {metric: columns[metric] for metric in metrics if metric in columns}
    if not columns:
        return
    if result.baseline in systems:
        # The baseline is there for scale, and its interval would widen every column.
        at = systems.index(result.baseline)
        for column in columns.values():
            column[at] = replace(column[at], aside="", ends=column[at].ends and ())
    listed = [name.text for name in names]
    # A ranking over data sets has its own table of mean ranks.
    ranks, note = ({}, "") if "ranks" in result.tables else standings.rank_columns(view, listed)
    # The ranks follow the deciding metric, and a cost that they show is not shown again.
    first, *others = columns.items()
    shown = dict([first]) | ranks
    for title, column in (*others, *operations.cost_columns(view, listed).items()):
        shown.setdefault(title, column)
    rows = list(zip(names, *shown.values(), strict=True))
    table = Table(["", *shown], rows, note, rows_are="systems", may_turn=not ranks)
    if ranks:
        table = replace(table, may_shed=range(3, len(table.header)))
    if len(view.rivals) == 2 and not room.verbose and (gaps := _gaps(view, metrics)):
        yield Exhibit("metrics", table=_with_gaps(view, table, gaps))
    else:
        yield Exhibit("metrics", table=room.cut(table, _MOST_SYSTEMS))


def _gaps(view: View, metrics: list[str]) -> dict[str, Comparison]:
    # A gate has its own table of checks, at its own level.
    if view.result.command == "gate":
        return {}
    first, second = view.rivals
    return {one.metric: one for one in verdict.compared(view.whole, metrics, [(first, second)])}


def _with_gaps(view: View, table: Table, gaps: dict[str, Comparison]) -> Table:
    """The table with the difference between two systems. Of many metrics, each gets a row."""

    def gap(metric: str) -> Cell:
        one = gaps.get(metric)
        return Cell("") if one is None else measured(one.difference, one.low, one.high)

    titles = [_directed(view, title) if title in gaps else title for title in table.header]
    last = [Cell(pair_namer(view.order, " - ")(*view.rivals)), *map(gap, table.header[1:])]
    if len(gaps) <= _MOST_METRICS_ACROSS:
        return replace(table, header=titles, rows=[*table.rows, last])
    names, *columns = zip(*table.rows, last, strict=True)
    # Each metric has its own scale, so its cells keep the digits that they have in its row.
    rows = [
        [Cell(title), *(replace(one, ends=None) for one in column)]
        for title, column in zip(titles[1:], columns, strict=True)
    ]
    return Table(["", *(name.text for name in names)], rows, may_shed=range(1, len(names)))


def _listing(view: View, room: _Room, name: str, listing: Listing) -> Exhibit:
    """A table that asks to be in the summary. A long sequence shows its two ends."""
    rows = listing.rows
    elided = listing.kind == "sequence" and len(rows) > _FIRST + _LAST + 1 and not room.verbose
    kept = replace(listing, rows=[*rows[:_FIRST], *rows[-_LAST:]]) if elided else listing
    table = table_of(kept, view.colours, verbatim=view.result.metrics)
    if elided:
        dots = [Cell("..."), *(Cell("") for _ in table.header[1:])]
        table = replace(table, rows=[*table.rows[:_FIRST], dots, *table.rows[_FIRST:]])
        room.has_cut = True
    # The baseline is there for scale, and may lose its interval.
    shed = [at for at, title in enumerate(table.header) if title == view.result.baseline]
    table = replace(table, may_shed=shed)
    most = _MOST_WORST if name == "regressions" else _MOST_ROWS
    return Exhibit(name, listing.title, table=room.cut(table, most))


def _slices(view: View, room: _Room) -> Iterator[Exhibit]:
    """Tables by slice, worst first: of the metrics that were asked for, or the first defaults."""
    result, alone = view.result, len(view.rivals) == 1
    named = result.about.get("metrics_named")
    shown = list(result.metrics)[: None if named else 2 if len(result.systems) == 1 else 1]
    systems = view.rivals
    if not room.verbose and len(systems) > _MOST_SLICED_SYSTEMS and verdict.sliced(result):
        systems = systems[:_MOST_SLICED_SYSTEMS]
        room.left_out.append("the other systems' slices")
    sliced = [one for one in verdict.sliced(result) if one.class_ is None and one.system in systems]
    for metrics in [shown] if alone else [[metric] for metric in shown]:
        if own := [one for one in sliced if one.metric in metrics]:
            table = breakdowns.slice_table(view, _worst_first(view, own, metrics[0]), metrics)
            rows = [[replace(one, mark="") for one in row] for row in table.rows]
            header = ["" if alone else metrics[0], *table.header[1:]]
            table = replace(table, header=header, rows=rows, may_shed=range(1, len(header)))
            if len(view.rivals) == 2:
                table = _with_winners(view, table, metrics[0])
            yield Exhibit("slices", table=room.cut(table, _MOST_WORST))


def _worst_first(view: View, estimates: list[Estimate], metric: str) -> list[Estimate]:
    """The estimates by slice: first where the leader is beaten, then where it is surely worst."""
    leader = view.rivals[0]
    lost = {
        slice_name(one.slice)
        for one in view.result.comparisons
        if one.metric == metric and leader in (one.system, one.against)
        if one.winner not in (None, leader)
    }
    own = [one for one in estimates if (one.system, one.metric) == (leader, metric)]
    order = sorted(_by_weakness(view, own), key=lambda one: slice_name(one.slice) not in lost)
    place = {slice_name(one.slice): at for at, one in enumerate(order)}
    return sorted(estimates, key=lambda one: place.get(slice_name(one.slice), len(place)))


def _by_weakness(view: View, estimates: Sequence[Estimate]) -> list[Estimate]:
    """Worst first. The few that are shown mix the worst values with the surely worst ones.

    By values alone, tiny slices would crowd out a real weakness. By intervals alone, large ones.
    """

    def at_best(one: Estimate, *values: float) -> float:
        merits = [merit(value, view.result.metrics.get(one.metric, "high")) for value in values]
        return math.inf if any(map(math.isnan, merits)) else max(merits)

    def by_value(one: Estimate) -> float:
        return at_best(one, one.value)

    seemingly = sorted(estimates, key=lambda e: (math.isnan(e.low), by_value(e)))
    surely = sorted(seemingly, key=lambda e: at_best(e, e.low, e.high))
    mixed = [*{id(e): e for pair in zip(seemingly, surely, strict=True) for e in pair}.values()]
    shown = _MOST_WORST + (len(mixed) == _MOST_WORST + 1)
    return [*sorted(mixed[:shown], key=by_value), *sorted(mixed[shown:], key=by_value)]


def _with_winners(view: View, table: Table, metric: str) -> Table:
    winners = {
        slice_name(one.slice): one.winner
        for one in view.result.comparisons
        if one.metric == metric and {one.system, one.against} == set(view.rivals)
    }
    rows = [[*row, Cell(winners.get(row[0].text) or "unclear")] for row in table.rows]
    return replace(table, header=[*table.header, "better"], rows=rows, may_shed=(2, 3))


def _differences(view: View) -> Iterator[Exhibit]:
    """The paired differences: two systems on every metric, or more on the deciding one."""
    result = view.whole
    if not result.comparisons or len(result.systems) < 2 or result.command == "gate":
        return
    systems = view.rivals if len(view.rivals) > 1 else view.order
    pairs = list(combinations(systems, 2))
    if len(systems) > _MOST_SYSTEMS:
        pairs = pairs[: len(systems) - 1]
    minus = pair_namer(result.systems, " - ")
    several = len(pairs) > 1
    listed = verdict.compared(result, [view.metric] if several else result.metrics, pairs)

    def name(one: Comparison) -> str:
        return minus(one.system, one.against) if several else _directed(view, one.metric)

    if listed:
        title = _directed(view, view.metric) if several else minus(*pairs[0])
        tests = differences.tests_table(listed, name, ("", title))
        rows = [
            [label, replace(difference, mark=""), Cell(p_text(one.p_adjusted)), outcome]
            for one, (label, outcome, difference, _) in zip(listed, tests.rows, strict=True)
        ]
        header = ["", title, "adjusted" * (len(result.systems) > 2), ""]
        yield Exhibit("differences", table=Table(header, rows, rows_are="pairs"))


def _directed(view: View, metric: str) -> str:
    best = view.result.metrics[metric]
    if (target := target_of(best)) is not None:
        return f"{metric} (distance from {target:g})"
    return metric + " (lower wins)" * (best == "low")


def _confusions(view: View, room: _Room) -> Iterator[Exhibit]:
    """The confusion matrix of a lone system, if it is small."""
    result = view.result
    most = _MOST_VERBOSE_MATRIX_CLASSES if room.verbose else _MOST_MATRIX_CLASSES
    if len(result.systems) == 1 and len(result.classes) <= most:
        for name, listing in classes.confusion_listings(view):
            table = classes.matrix_table(listing.rows, result.classes, view.colour(view.order[0]))
            rows = [[replace(one, aside="") for one in row] for row in table.rows]
            yield Exhibit(name, table=replace(table, rows=rows))


def _classes(view: View, room: _Room) -> Iterator[Exhibit]:
    """The leading system's per-class metrics, if it has any. Of many classes, the worst first."""
    for leader in verdict.contenders(view.whole)[:1]:
        found = verdict.by_class(view.result, leader)
        if len(found) > _MOST_WORST + 1:
            last = [[*own.values()][-1] for own in found.values()]
            found = {str(e.class_): found[str(e.class_)] for e in _by_weakness(view, last)}
        table = classes.class_table(found)
        if len(view.order) > 1:
            table = replace(table, header=[f"{leader}, by class", *table.header[1:]])
        yield Exhibit("classes", table=room.cut(table, _MOST_WORST))

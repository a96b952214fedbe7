"""The short outline: which of a report's tables a summary has, and what it leaves out of them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from goldbench.core.best import target_of
from goldbench.core.result import Comparison, Listing, Result
from goldbench.report import verdict
from goldbench.report.document import (
    breakdowns,
    classes,
    differences,
    footnotes,
    operations,
    scores,
)
from goldbench.report.document.found_slices import found_slices
from goldbench.report.document.parts import Cell, Document, Exhibit, Table, table_of
from goldbench.report.document.view import View
from goldbench.report.names import pair_namer
from goldbench.report.text import gravest_first, p_text, slice_name

_MOST_MATRIX_CLASSES = 8
_MOST_REGRESSIONS = 5
_FIRST, _LAST = 3, 8


def summary(result: Result) -> Document:
    """Lays a result out as a short document: the answer, then the numbers, then the doubts."""
    view = View(result)
    return Document(
        verdict=verdict.sentences(result),
        opening=[
            *_scores(view),
            *found_slices(view, drawn=False),
            *(
                _listing(view, name, listing)
                for name, listing in result.tables.items()
                if listing.in_summary and listing.rows and name not in view.shown_tables
            ),
            *_slices(view),
            *_differences(view),
            *_confusions(view),
            *_classes(view),
        ],
        findings=gravest_first(result.findings),
        notes=list(footnotes.notes(result)),
        facts=footnotes.footer(result),
        signatures=["|".join(pair) for pair in result.about.get("signatures", {}).items()],
    )


def _scores(view: View) -> Iterator[Exhibit]:
    """Every system on every metric, and what it costs to run."""
    result = view.result
    systems = view.order if result.comparisons else result.systems
    names, columns = scores.score_columns(view, systems)
    if not columns:
        return
    if result.command == "run" and result.baseline in systems:
        # A benchmark's baseline is there for scale, and its interval would widen every column.
        at = systems.index(result.baseline)
        for column in columns.values():
            column[at] = Cell(column[at].text)
    costs = operations.cost_columns(view, [name.text for name in names])
    rows = list(zip(names, *columns.values(), *costs.values(), strict=True))
    table = Table(["", *columns, *costs], rows, may_turn=True)
    yield Exhibit("metrics", table=table, whole=True)


def _listing(view: View, name: str, listing: Listing) -> Exhibit:
    """A table that asks to be in the summary. A long sequence shows its two ends."""
    rows = listing.rows
    elided = listing.kind == "sequence" and len(rows) > _FIRST + _LAST + 1
    kept = replace(listing, rows=[*rows[:_FIRST], *rows[-_LAST:]]) if elided else listing
    table = table_of(kept, view.colours, verbatim=view.result.metrics)
    if elided:
        dots = [Cell("..."), *(Cell("") for _ in table.header[1:])]
        table = replace(table, rows=[*table.rows[:_FIRST], dots, *table.rows[_FIRST:]])
    if name == "regressions":
        table = table.cut(_MOST_REGRESSIONS)
    return Exhibit(name, listing.title, table=table)


def _slices(view: View) -> Iterator[Exhibit]:
    """Tables by slice, of every metric that was asked for or else of the first defaults."""
    result, alone = view.result, len(view.rivals) == 1
    most = None if result.about.get("metrics_named") else 2 if len(result.systems) == 1 else 1
    shown = list(result.metrics)[:most]
    sliced = [one for one in verdict.sliced(result) if one.class_ is None]
    for metrics in [shown] if alone else [[metric] for metric in shown]:
        if own := [one for one in sliced if one.metric in metrics]:
            table = breakdowns.slice_table(view, own, metrics)
            table = replace(table, header=["" if alone else metrics[0], *table.header[1:]])
            if len(view.rivals) == 2:
                table = _with_winners(view, table, metrics[0])
            yield Exhibit("slices", table=table)


def _with_winners(view: View, table: Table, metric: str) -> Table:
    winners = {
        slice_name(one.slice): one.winner
        for one in view.result.comparisons
        if one.metric == metric and {one.system, one.against} == set(view.rivals)
    }
    rows = [[*row, Cell(winners.get(row[0].text) or "unclear")] for row in table.rows]
    return replace(table, header=[*table.header, "better"], rows=rows)


def _differences(view: View) -> Iterator[Exhibit]:
    """The paired differences: two systems on every metric, or more on the deciding one."""
    result = view.whole
    # A gate has its own table of checks, at its own level.
    if not result.comparisons or len(result.systems) < 2 or result.command == "gate":
        return
    pairs = list(combinations(view.rivals if len(view.rivals) > 1 else view.order, 2))
    minus = pair_namer(result.systems, " - ")
    several = len(pairs) > 1
    listed = verdict.compared(result, [view.metric] if several else result.metrics, pairs)

    def name(one: Comparison) -> str:
        return minus(one.system, one.against) if several else _directed(view, one.metric)

    if len(listed) > 1:
        title = _directed(view, view.metric) if several else minus(*pairs[0])
        tests = differences.tests_table(listed, name, ("", title))
        rows = [
            [label, difference, Cell(p_text(one.p_adjusted)), outcome]
            for one, (label, outcome, difference, _) in zip(listed, tests.rows, strict=True)
        ]
        header = ["", title, "adjusted" * (len(result.systems) > 2), ""]
        yield Exhibit("differences", table=Table(header, rows, rows_are="pairs"))


def _directed(view: View, metric: str) -> str:
    best = view.result.metrics[metric]
    if (target := target_of(best)) is not None:
        return f"{metric} (distance from {target:g})"
    return metric + " (lower wins)" * (best == "low")


def _confusions(view: View) -> Iterator[Exhibit]:
    """The confusion matrix of a lone system, if it is small."""
    result = view.result
    if len(result.systems) == 1 and len(result.classes) <= _MOST_MATRIX_CLASSES:
        for name, listing in classes.confusion_listings(view):
            table = classes.matrix_table(listing.rows, result.classes, view.colour(view.order[0]))
            yield Exhibit(name, table=table)


def _classes(view: View) -> Iterator[Exhibit]:
    """The leading system's per-class metrics, if it has any."""
    for leader in verdict.contenders(view.whole)[:1]:
        table = classes.class_table(verdict.by_class(view.result, leader))
        if len(view.order) > 1:
            table = replace(table, header=[f"{leader}, by class", *table.header[1:]])
        yield Exhibit("classes", table=table)

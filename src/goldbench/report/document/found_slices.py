"""The slices that a search found, as a table and a chart."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace

from goldbench.report.charts.whiskers import Dot, whiskers
from goldbench.report.document.parts import Cell, Exhibit, Link, Table, measured, plain_cell
from goldbench.report.document.view import Row, View, span
from goldbench.report.text import p_text

_WIDEST_RULE = 30


def found_slices(view: View, *, drawn: bool = True) -> Iterator[Exhibit]:
    """Each rule with its size, its value against the rest, and its share of the errors."""
    if not (rows := view.take("found_slices", "rule")):
        return
    listing, metric = view.result.tables["found_slices"], rows[0]["metric"]
    pairs = {(row["system"], row.get("against")) for row in rows}
    compared = rows[0].get("against") is not None
    whose = f" of {_pair(rows[0])}" if compared and len(pairs) == 1 else ""
    header = ["slice" * drawn, "size", metric, "rest", "share", *["adjusted p"] * drawn]
    cells = [
        [
            Cell(
                _name(row, several=len(pairs) > 1),
                link=Link("rule", (row["rule"],), row["system"], row.get("against")),
            ),
            plain_cell(row["size"]),
            measured(*span(row, "value")),
            measured(row["rest"]),
            Cell("" if row["share"] is None else f"{row['share']:.0%}", row["share"]),
            *[Cell(p_text(row["p_adjusted"]))] * drawn,
        ]
        for row in rows
    ]
    for own in cells:
        # As precise as the value that it stands against.
        digits = len(own[2].text.partition(".")[2])
        own[3] = replace(own[3], text=f"{own[3].value:.{digits}f}", ends=None)
    dots = [
        Dot(own[0].text, *span(row, "value"), view.colour(row["system"]))
        for own, row in zip(cells, rows, strict=True)
    ]
    share = "the difference that goes its way" if compared else "the errors"
    yield Exhibit(
        "found_slices",
        f"{listing.title} ({_pair(rows[0])})" if whose else listing.title,
        f"{listing.reading} A slice's share is of {share}.",
        whiskers(dots, f"{metric}{whose}") if drawn else None,
        Table(header, cells if drawn else [line for own in cells for line in _in_lines(own)]),
    )


def _in_lines(row: list[Cell]) -> Iterator[list[Cell]]:
    """A row whose long rule goes on below it, since a rule that is cut short says nothing."""
    first, *rest = textwrap.wrap(row[0].text, _WIDEST_RULE, subsequent_indent="  ")
    yield [Cell(first), *row[1:]]
    yield from ([Cell(line), *[Cell("")] * (len(row) - 1)] for line in rest)


def _pair(row: Row) -> str:
    return f"{row['system']} - {row['against']}"


def _name(row: Row, *, several: bool) -> str:
    whose = f"{_pair(row) if row.get('against') else row['system']}: " if several else ""
    return f"{whose}{row['rule']}" + (f" (by {row['cause']})" if row.get("cause") else "")

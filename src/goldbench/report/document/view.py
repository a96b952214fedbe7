"""A Result with the look-ups that every section needs."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from goldbench.core.best import in_words
from goldbench.core.result import ENDS, Estimate, Listing, Result
from goldbench.report import verdict
from goldbench.report.charts.style import GREY, INK, palette
from goldbench.report.charts.whiskers import Dot
from goldbench.report.document.parts import Cell, Table, table_of

Row = Mapping[str, Any]

HUMAN = "human"
MOST_PICKED = 20
"""How many systems a reader can pick from, for an exhibit that shows one."""


def span(row: Row, key: str, ends: Sequence[str] = ENDS) -> tuple[float, float, float]:
    """A table's value with the ends of its interval, and NaN where one is missing."""
    value, low, high = (math.nan if row[k] is None else row[k] for k in (key, *ends))
    return value, low, high


class View:
    """A result prepared for layout: the systems' order and colours, and the tables in use."""

    def __init__(self, result: Result) -> None:
        self.result, self.gate = result, result.about.get("gate")
        self.whole = replace(
            result,
            estimates=[e for e in result.estimates if e.slice is None and e.class_ is None],
            comparisons=[one for one in result.comparisons if one.slice is None],
        )
        self.metric = next(iter(result.metrics), "")
        self.order = verdict.standing(self.whole)
        self.rivals = verdict.contenders(self.whole) or self.order
        self.colours = palette(result.systems, self.order, result.baseline)
        self.interval = f"{result.level * 100:g}% interval"
        self.shown_tables: set[str] = set()

    def take(self, name: str, *columns: str) -> Sequence[Row]:
        """A table's rows, if it has these columns. A table that nobody takes is shown as it is."""
        table = self.result.tables.get(name)
        if table is None or not table.rows or not set(columns) <= set(table.rows[0]):
            return ()
        if "dataset" in table.rows[0]:
            # The rows of several data sets must not be drawn as one.
            return ()
        self.shown_tables.add(name)
        return table.rows

    def declared(
        self, fits: Callable[[Listing], object], *columns: str
    ) -> Iterator[tuple[str, Listing]]:
        """Takes the tables of systems that fit by what they declare, and have these columns."""
        for name, table in self.result.tables.items():
            if fits(table) and self.take(name, "system", *columns):
                yield name, table

    def table(self, name: str) -> Table:
        return table_of(self.result.tables[name], self.colours)

    def by_system(self, rows: Iterable[Row], most: int | None = None) -> dict[str, list[Row]]:
        """The best systems first, and without the baseline."""
        found: dict[str, list[Row]] = {system: [] for system in self.rivals}
        for row in rows:
            if row["system"] in found:
                found[row["system"]].append(row)
        return dict([(system, own) for system, own in found.items() if own][:most])

    def owner(self, system: str) -> str | None:
        """The system's name, where there is another to mistake it for."""
        return system if len(self.order) > 1 else None

    def colour(self, system: str) -> str:
        return self.colours.get(system, INK if system == HUMAN else GREY)

    def dot(self, name: str, one: Estimate, *, series: str = "", ruled: bool = False) -> Dot:
        return Dot(name, one.value, one.low, one.high, self.colour(one.system), series, ruled=ruled)

    def named(self, system: str) -> Cell:
        return Cell(system, colour=self.colour(system))

    def on_one_scale(self) -> list[str]:
        """The deciding metric, and if it lies between -1 and 1, the others that do."""
        wide = {one.metric for one in self.whole.estimates if abs(one.value) > 1}
        if self.metric in wide:
            return [self.metric]
        return [metric for metric in self.result.metrics if metric not in wide]

    def axis(self, metric: str) -> str:
        return f"{metric} ({in_words(self.result.metrics[metric])} is better)"

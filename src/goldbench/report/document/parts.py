"""The pieces that a report is made of."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from goldbench.core.digits import decimals_for_three_digits, fixed, number, rounded
from goldbench.core.result import Estimate, Finding, Listing
from goldbench.report.charts.style import Spec
from goldbench.report.status import Status
from goldbench.report.text import cell, exactly

_LONGEST_CELL = 300
_MOST_CELLS = 5000
_MOST_ROWS = 1000
# Such numbers are names, and take no thousands separator.
_NAMING = ("id", "row", "seed", "item")


class Link(NamedTuple):
    """The items that a cell stands for, which the page shows when it is clicked."""

    kind: Literal["class", "slice", "rule", "confusion"]
    names: tuple[str | None, ...]
    """One name, or of a confusion the gold class and the predicted one."""
    system: str | None = None
    against: str | None = None


@dataclass(frozen=True)
class Cell:
    """One cell of a report's table: its text, the number behind it and its styling."""

    text: str
    value: float | None = None
    """What a cell that holds a number sorts by."""
    aside: str = ""
    """An interval or a rate, shown more quietly."""
    ends: Sequence[float] | None = None
    """Of an estimate, which is empty if it has no interval."""
    mark: str = ""
    strong: bool = False
    colour: str | None = None
    shade: float | None = None
    """From 0 to 1, in a matrix. Without it, a colour shows as a dot before the text."""
    link: Link | None = None


@dataclass(frozen=True)
class Table:
    """A table ready to render: a header, and rows of cells with each column rounded alike."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    left_out: int = 0
    is_matrix: bool = False
    keys: int = 1
    """How many of the first columns say what a row is."""
    colours: Mapping[str, str] = field(default_factory=dict)
    """Of the systems that head a column."""
    rows_are: str = "rows"
    """What to call the rows that are left out."""
    may_turn: bool = False
    """Whether a narrow form may swap its rows and columns to make it fit."""
    may_shed: Collection[int] = ()
    """The columns whose intervals a narrow form may leave out to make it fit."""

    def __post_init__(self) -> None:
        columns = map(_rounded_alike, zip(*self.rows, strict=True))
        object.__setattr__(self, "rows", list(zip(*columns, strict=True)))

    def cut(self, most: int) -> "Table":
        left_out = self.left_out + max(0, len(self.rows) - most)
        return replace(self, rows=self.rows[:most], left_out=left_out)

    @property
    def numeric(self) -> list[bool]:
        return [any(row[i].value is not None for row in self.rows) for i in range(len(self.header))]

    @property
    def with_asides(self) -> list[bool]:
        return [any(row[i].aside for row in self.rows) for i in range(len(self.header))]

    @property
    def footnote(self) -> str:
        more = f"{self.left_out:,} more not shown; the JSON result has them all."
        return " ".join(part for part in (self.note, self.left_out and more) if part)


@dataclass(frozen=True)
class Slider:
    """The data of an interactive decision-threshold slider.

    For each threshold: the threshold, TP, FN, FP, TN, then the `rates`, all as text.
    """

    steps: Sequence[Sequence[str]]
    rates: Sequence[str]
    start: int
    classes: tuple[str, str]
    """The positive one first."""


@dataclass(frozen=True)
class Exhibit:
    """A chart, a table or both. Those of one name differ only in their `system`."""

    name: str
    title: str = ""
    reading: str = ""
    """One line on how to read it."""
    chart: Spec | None = None
    table: Table | None = None
    slider: Slider | None = None
    system: str | None = None
    detail: bool = False
    """Too fine for a comment or a paper, so only the page has it."""
    folded: bool = False
    """Whether the page shows the table only when asked."""
    half: bool = False
    """Whether it can share a row with another."""

    @property
    def caption(self) -> str:
        return self.title if self.system is None else f"{self.title}: {self.system}"


@dataclass(frozen=True, kw_only=True)
class Document:
    """A report's content in reading order, for the terminal, HTML, Markdown or LaTeX to draw."""

    verdict: Sequence[str]
    """The answer first, and then what qualifies it."""
    status: Status | None = None
    facts: Sequence[str] = ()
    opening: Sequence[Exhibit]
    findings: Sequence[Finding]
    """The gravest first."""
    notes: Sequence[str] = ()
    """Remarks on numbers, where the tables have no footnotes to hold them."""
    sections: Mapping[str, Sequence[Exhibit]] = field(default_factory=dict)
    methods: str = ""
    provenance: Mapping[str, str] = field(default_factory=dict)
    signatures: Sequence[str] = ()
    """Of metrics, where no methods paragraph has them."""
    is_brief: bool = False
    """Whether it is read as a comment on a pull request, where less is more."""

    @property
    def exhibits(self) -> list[Exhibit]:
        rest = [exhibit for section in self.sections.values() for exhibit in section]
        return [*self.opening, *rest]

    @property
    def for_print(self) -> list[Exhibit]:
        """The main tables. One that each system has is given for the best three."""
        seen: Counter[str] = Counter()
        kept = []
        for exhibit in self.exhibits:
            seen[exhibit.name] += 1
            if exhibit.table and not exhibit.detail and seen[exhibit.name] <= 3:
                kept.append(exhibit)
        return kept


def measured(
    value: float, low: float = math.nan, high: float = math.nan, *, mark: str = ""
) -> Cell:
    """A table cell for a value, with its confidence interval in brackets if it has one."""
    if math.isnan(high - low):
        return Cell(number(value), None if math.isnan(value) else value, ends=(), mark=mark)
    shown, *ends = rounded(value, low, high)
    return Cell(shown, value, "[{}, {}]".format(*ends), (low, high), mark)


def _rounded_alike(column: Sequence[Cell]) -> list[Cell]:
    """A column with its estimates at its usual decimals, unless they are on unlike scales."""
    own = [one for one in column if one.ends is not None and one.value is not None]
    sizes = [abs(one.value or 0) for one in own]
    if len(own) < 2 or any("e" in one.text for one in own):
        return list(column)
    usual = decimals_for_three_digits(min(sizes))
    if usual - decimals_for_three_digits(max(sizes)) > 3:
        return list(column)
    if decimals := sorted(len(one.text.partition(".")[2]) for one in own if one.ends):
        usual = max(usual, decimals[len(decimals) // 2], decimals[-1] - 1)
    else:
        usual = max(usual, _decimals(sizes), 2 - math.floor(math.log10(max(sizes) or 1)), 0)

    def again(one: Cell) -> Cell:
        if one.ends is None or one.value is None:
            return one
        aside = "[{}, {}]".format(*(fixed(end, usual) for end in one.ends)) if one.ends else ""
        return replace(one, text=fixed(one.value, usual), aside=aside)

    return list(map(again, column))


def estimated(one: Estimate | None) -> Cell:
    """A table cell for an estimate and its interval, or an empty cell for None."""
    return measured(one.value, one.low, one.high) if one else Cell("")


def plain_cell(value: Any) -> Cell:
    """A table cell for any value that has no interval. Long text is cut short."""
    text = cell(value)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    short = text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"
    return Cell(short, value if is_number and text else None)


def most_rows(columns: int) -> int:
    """As many rows as keep a page small and quick."""
    return max(20, min(_MOST_ROWS, _MOST_CELLS // max(columns, 1)))


def _decimals(column: Sequence[Any]) -> int:
    """The decimals for a whole column, so that its points line up: three or four digits."""
    values = [abs(value) for value in column if isinstance(value, float) and value]
    if not values or not 0.01 <= max(values) < 1000:
        return 0
    most = 3 - math.floor(math.log10(max(*values, 1) if max(values) > 0.1 else 0.1))
    return next((d for d in range(most) if all(round(v, d) == v for v in values)), most)


def table_of(listing: Listing, colours: Mapping[str, str], verbatim: Collection[str] = ()) -> Table:
    """Formats a result's listing as a table, with intervals beside values and its rows capped.

    Systems, columns with intervals and the names in `verbatim` keep their underscores as titles.
    """
    rows = listing.rows
    ends = {end for pair in listing.intervals.values() for end in pair}
    keys = [k for k in rows[0] if k not in ends and any(row.get(k) is not None for row in rows)]
    if len(colours) == 1 and len(keys) > 1 and {str(r.get("system")) for r in rows} == {*colours}:
        keys.remove("system")
    kept = rows[: most_rows(len(keys))]
    decimals = {key: _decimals([row.get(key) for row in kept]) for key in keys}

    def shown(row: Mapping[str, Any], key: str) -> Cell:
        value = row.get(key)
        if key == "system":
            return Cell(cell(value), colour=colours.get(cell(value)))
        if (listing.kind, key) == ("chosen-thresholds", "threshold") and value is not None:
            return Cell(exactly(value), value)
        if key in (*_NAMING, listing.item) and isinstance(value, int):
            return Cell(str(value), value)
        if spanned := _interval_at(listing, row, key):
            return measured(*spanned)
        places = decimals[key]
        if isinstance(value, float) and places and 0 < abs(value) < 10**-places / 2:
            return Cell(f"{'<' if value > 0 else '>-'}{10**-places:.{places}f}", value)
        if isinstance(value, int | float) and not isinstance(value, bool) and places:
            return Cell(f"{value:,.{places}f}", value)
        return plain_cell(value)

    cells = [[shown(row, key) for key in keys] for row in kept]
    names = {*colours, *listing.intervals, *verbatim}
    header = [key if key in names else key.replace("_", " ") for key in keys]
    naming = keys.index("size") if listing.kind == "breakdown" and "size" in keys else 1
    return Table(header, cells, left_out=len(rows) - len(kept), keys=naming)


def _interval_at(listing: Listing, row: Mapping[str, Any], key: str) -> list[float] | None:
    """A cell's value and its two ends, if it has them."""
    found = [row.get(column, math.nan) for column in (key, *listing.intervals.get(key, ()))]
    known = [one for one in found if isinstance(one, int | float) and math.isfinite(one)]
    return known if len(known) == 3 else None

"""A gold standard and systems' predictions, as readers hand them to tasks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol, Self

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, members
from goldbench.core.errors import InputError, Place, counted, quoted
from goldbench.core.labels import Labels
from goldbench.core.origins import Origin
from goldbench.core.result import Finding
from goldbench.core.roles import role_of
from goldbench.core.schema import Schema

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["boolean", "integer", "real", "text", "list"]

ROW_NUMBERS = "row number"
"""The name of an id column that only counts the rows, made where the data has no ids."""


class Column(Protocol):
    """Cells that know where they came from. A task decides how they are to be read."""

    @property
    def name(self) -> str:
        """The column's header, or the name of the argument that held the array."""

    @property
    def origin(self) -> Origin:
        """The file or frame that it is from, if any, and its lines there."""

    @property
    def kind(self) -> Kind:
        """What the cells hold, judged by value: `1.0` is an integer, `"0.3"` is real.

        A few cells such as `n/a` among many different real numbers leave it real.
        """

    def __bool__(self) -> bool:
        """Always true: a column with no rows is still there."""

    def __len__(self) -> int: ...

    def take(self, rows: Ints) -> "Column":
        """These rows, still knowing their lines. Row -1 gives an empty cell."""

    def place(self, row: int) -> Place:
        """Where a cell is, to open a message: `a.csv, line 4: column "score"`."""

    def missing(self, *, numeric: bool = False) -> Bools | None:
        """Empty cells, and with `numeric` all that hold no finite number. None if no gaps."""

    def numbers(self) -> Floats:
        """float64, NaN in empty cells. Text that is no number raises `InputError`."""

    def labels(self) -> Labels:
        """Classes: spellings with one `label_key` merged, used names only, in natural order."""

    def keys(self) -> Labels:
        """Ids and groups, as written (`007` is not `7`): used names only, in a fixed order."""

    def texts(self) -> Sequence[str | None]:
        """Each cell as text, None if empty."""

    def lists(self, *, separators: str = "") -> tuple[Ints, "Column"]:
        """Cells that hold several values, flattened: the row of each value, and the values.

        Takes list cells and text such as `["a", "b"]`. Other text is split at `separators`.
        """

    def series(self) -> "pl.Series":
        """The cells in a form that can be stored and read back to the same effect."""


def numbers_or_nan(column: Column) -> Floats:
    """A column as floats, with NaN where a cell holds no number, for `--missing` to handle."""
    missing = column.missing(numeric=True)
    if missing is None:
        return column.numbers()
    numbers = np.full(len(column), np.nan)
    numbers[~missing] = column.take(np.flatnonzero(~missing)).numbers()
    return numbers


def sample_rows(count: int, most: int = 20_000) -> Ints:
    """Enough rows to check a guess on. The step is odd, since files often repeat in pairs."""
    return np.arange(0, count, count // most | 1)


def cell(column: Column, row: int) -> str:
    """One cell's text, quoted for an error message."""
    return quoted(column.take(np.array([row])).texts()[0] or "")


def refuse(column: Column, faulty: Bools | None, fault: str, remedy: str) -> None:
    """Raises InputError at the first faulty row, if any. `{}` in `fault` stands for its cell."""
    if faulty is not None and faulty.any():
        row, count = int(faulty.argmax()), counted(int(faulty.sum()), "such row")
        cause = fault.replace("{}", cell(column, row))
        raise InputError(f"{cause} ({count}).\n{remedy}", at=column.place(row))


def refuse_missing(
    column: Column, role: str, remedy: str = "Fix or remove those rows.", *, numeric: bool = False
) -> None:
    """Raises InputError at a column's first empty cell or, if `numeric`, first non-number."""
    if (missing := column.missing(numeric=numeric)) is not None:
        is_empty = column.take(np.flatnonzero(missing)[:1]).missing() is not None
        fault = f"has no {role}" if is_empty else "holds {}, which is not a number"
        refuse(column, missing, fault, remedy)


def _taken(columns: Mapping[str, Column], rows: Ints) -> dict[str, Column]:
    return {name: column.take(rows) for name, column in columns.items()}


@dataclass(frozen=True)
class Children:
    """Rows of which an item has any number: judgments, boxes, spans or tokens."""

    key: str
    """What an item is, such as `query`. In a flat table, the role of the column that names it."""
    item: Ints
    """Each row's position among the items."""
    columns: Mapping[str, Column]

    def of(self, items: Ints) -> "Children":
        """Those of these items, in their order. Item -1 has none."""
        order = np.argsort(self.item, kind="stable")
        owner, at = members(self.item[order], items)
        return Children(self.key, owner, _taken(self.columns, order[at]))


@dataclass(frozen=True, kw_only=True)
class ItemTable:
    """Columns with a row for each item, in the fields that `PARTS` names."""

    PARTS: ClassVar[tuple[str, ...]]
    children: Children | None = None
    absent: Bools | None = None
    """The items for which it has no row at all, as against an empty cell. None if it has all."""
    shown: Mapping[str, Column] = field(default_factory=dict)
    """Columns to show beside the items. They bear on no number, and no record stores them."""

    def parts(self) -> dict[str, Mapping[str, Column]]:
        return {part: getattr(self, part) for part in self.PARTS}

    def take(self, rows: Ints) -> Self:
        taken: dict[str, Any] = {part: _taken(own, rows) for part, own in self.parts().items()}
        absent = None if self.absent is None else self.absent[rows]
        children = self.children and self.children.of(rows)
        shown = _taken(self.shown, rows)
        return replace(self, **taken, children=children, absent=absent, shown=shown)


@dataclass(frozen=True)
class Gold(ItemTable):
    """The table of items, with their right answers.

    `columns` is keyed by role: `id`, `weight`, `group`, `truth`, and any that a task adds.
    `by` holds the columns to slice on, and `indicators` one 0/1 column per class.
    """

    PARTS = ("columns", "by", "indicators")
    columns: Mapping[str, Column]
    by: Mapping[str, Column] = field(default_factory=dict)
    indicators: Mapping[str, Column] = field(default_factory=dict)
    searched: Mapping[str, Column] | None = None
    """The columns in which weak slices are to be looked for, if they are. No record stores them."""

    def take(self, rows: Ints) -> Self:
        return replace(super().take(rows), searched=self.searched and _taken(self.searched, rows))

    def __len__(self) -> int:
        return len(next(iter((self.indicators or self.columns).values())))


@dataclass(frozen=True)
class Repeats:
    """All the answers of a system that gave several to an item."""

    item: Ints
    """Each answer's position among the items."""
    answers: "Predictions"
    """With a row for each answer."""
    columns: Mapping[str, Column]
    """Each answer's `run`, its `sample`, or both."""

    def rows(self, rows: Ints) -> "Repeats":
        return Repeats(self.item[rows], self.answers.take(rows), _taken(self.columns, rows))

    def of(self, items: Ints) -> "Repeats":
        """Those to these items, in their order."""
        order = np.argsort(self.item, kind="stable")
        owner, at = members(self.item[order], items)
        return replace(self.rows(order[at]), item=owner)


@dataclass(frozen=True)
class Predictions(ItemTable):
    """One system's answers to the gold's items, in their order.

    `columns` is keyed by role, such as `prediction` and `score`. `probabilities` and
    `indicators` are keyed by class.
    """

    PARTS = ("columns", "probabilities", "indicators")
    system: str
    columns: Mapping[str, Column] = field(default_factory=dict)
    probabilities: Mapping[str, Column] = field(default_factory=dict)
    indicators: Mapping[str, Column] = field(default_factory=dict)
    repeats: Repeats | None = None
    """With runs or samples. The other fields then show each item's first answer."""

    def take(self, rows: Ints) -> Self:
        """Row -1 gives an answer that is absent."""
        taken = replace(super().take(rows), repeats=self.repeats and self.repeats.of(rows))
        if rows.min(initial=0) >= 0:
            return taken
        return replace(
            taken, absent=rows < 0 if taken.absent is None else taken.absent | (rows < 0)
        )

    def changed(self, change: "Callable[[Predictions], Predictions]") -> "Predictions":
        """With the change made to every answer."""
        repeats = self.repeats and replace(self.repeats, answers=change(self.repeats.answers))
        return replace(change(self), repeats=repeats)


class Unread(NamedTuple):
    """A column that is read only if, and only as far as, it is needed."""

    name: str
    read: Callable[[Ints | None], Column]
    """Gives the cells of these items, or with None of all. It may raise `InputError`."""
    system: str | None = None
    """The one system whose answers are in the same table, if there is one."""

    @classmethod
    def of(cls, column: Column) -> "Unread":
        return cls(column.name, lambda rows: column if rows is None else column.take(rows))


class Extent(NamedTuple):
    """What is known of a whole stream while one part of it is read."""

    rows: int
    times: tuple[float, float] | None = None
    """About the first and the last, if it has a column of times."""


class Others(Protocol):
    """The tables' columns that serve in no role, with a row for each item and not yet read."""

    def take(self, rows: Ints) -> "Others": ...

    def columns(self, rows: Ints) -> Iterator[Column]:
        """These rows of each column that can be read."""

    def unread(self) -> list[Unread]: ...


@dataclass(frozen=True)
class Inputs:
    """Everything that was read for one evaluation."""

    gold: Gold
    systems: tuple[Predictions, ...]
    task: str | None = None
    """The task, where the files' format settles it."""
    schema: Schema = field(default_factory=Schema)
    findings: tuple[Finding, ...] = ()
    blind: str | None = None
    """The system that ignores the features, for which a task may pick the best constant answer."""
    others: Others | None = None
    drops_gaps: bool = False
    """Whether the files' own writer leaves out items with a gap, which is then the default."""
    partial: bool = False
    """Whether these are some rows of a stream, so that what they lack the others may have."""
    folds: int = 0
    """Of the cross-validation whose pooled rows these are, if their table says so."""
    extent: Extent | None = None
    """Of the files of which these are some rows."""

    def take(self, rows: Ints) -> Self:
        systems = tuple(system.take(rows) for system in self.systems)
        others = self.others and self.others.take(rows)
        return replace(self, gold=self.gold.take(rows), systems=systems, others=others)

    @property
    def sides(self) -> tuple[Gold | Predictions, ...]:
        return (self.gold, *self.systems)

    def with_findings(self, *findings: Finding) -> Self:
        return replace(self, findings=(*self.findings, *findings))

    def without(self, role: str) -> Self:
        """As if the gold had no column in this role, and none were to be looked for."""
        return replace(
            self,
            gold=replace(
                self.gold,
                columns={k: v for k, v in self.gold.columns.items() if role_of(k) != role},
            ),
            schema=self.schema.declining(role),
        )


@dataclass(frozen=True)
class Fold:
    """One split's test rows, as positions in predictions that are stacked fold after fold."""

    repeat: int
    fold: int
    rows: Ints
    training_rows: int


def is_numbering(ids: Column) -> bool:
    """Whether these ids were made up, and only count the items in their order."""
    return ids.name in ("", ROW_NUMBERS)

"""Named columns of equal length, whatever they were read from."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, listed, quoted, suggestion
from goldbench.core.inputs import Column
from goldbench.core.result import Finding
from goldbench.io.columns.ids import composite
from goldbench.io.names import folded, shown
from goldbench.io.paths import indexes_a_list

if TYPE_CHECKING:
    import polars as pl

LONE_COLUMN = "value"
"""The name of the one column of a file that has no header."""

_NAMES_LISTED = 12
Form = Literal["text", "json", "workbook", "binary", "memory"]


class Unconverted(ABC):
    """Columns that are costly to convert, and so can give some rows without the others."""

    @abstractmethod
    def __call__(self, position: int, rows: Ints | None = None) -> Column: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Table:
    """Named columns of equal length from a file or a frame, each converted when first asked for."""

    label: str
    """What to call the table in a message."""
    names: tuple[str, ...]
    height: int
    read: Callable[[int], Column]
    """Gives the column at a position. A column that nobody asks for is never converted."""
    form: Form = "memory"
    index: Any = None
    """Row names, which are not among `names`: an unnamed first `Column`, or a pandas index."""
    stored: Callable[[str], Any] | None = None
    """Gives a column's values as the source holds them, if the source has types."""
    nominal: frozenset[str] = frozenset()
    """Columns that the source declares to be categories, even if they hold numbers."""
    aside: Mapping[str, Callable[[], Column]] = field(default_factory=dict)
    """Columns that are found by name but are not among `names`, so are never features."""
    records: Mapping[str, Callable[[], Column]] = field(default_factory=dict)
    """Each nested record whose fields are columns, whole. `with_whole` makes it a column."""
    beside: Mapping[str, Literal["item", "answer"]] = field(default_factory=dict)
    """Those of `aside` that are shown unasked, with what each is about."""
    untrimmed: "Callable[[], Table] | None" = None
    """A file of one value to a line, with the blank lines at its end as empty cells."""
    inner: Callable[[str], Column | None] | None = None
    """Gives the cells at a path that indexes a list, such as `choices[0].text`."""
    key: tuple[Column, ...] = ()
    """The columns that together name each row's item, once the schema has found them."""
    findings: tuple[Finding, ...] = ()
    _columns: dict[int | str, Column] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return self.height

    def __contains__(self, name: object) -> bool:
        return folded(name) in self._positions or self._inner(name) is not None

    @cached_property
    def ids(self) -> Column | None:
        """The key as one column."""
        return composite(self.key) if self.key else None

    def with_key(self, key: Sequence[Column]) -> "Table":
        """The table with these columns as its key. What is already read is not read again."""
        if len(key) == len(self.key) and all(map(operator.is_, key, self.key)):
            return self
        keyed = replace(self, key=tuple(key))
        keyed._columns.update(self._columns)
        return keyed

    def with_columns(self, columns: Mapping[str, Column]) -> "Table":
        """With these in place of its columns of the same names, or else beside them."""
        own = {at: columns[name] for at, name in enumerate(self.names) if name in columns}
        added: dict[str, Callable[[], Column]] = {
            name: partial(columns.__getitem__, name) for name in columns
        }
        aside = dict(self.aside) | {k: read for k, read in added.items() if k not in self.names}
        return replace(
            self,
            read=lambda at: own[at] if at in own else self._at(at),
            aside=aside,
            untrimmed=None,
        )

    def with_whole(self, records: Sequence[str]) -> "Table":
        """With each of these nested records as one column of JSON. Its fields are set aside."""
        if not records:
            return self
        prefixes = tuple(f"{name}." for name in records)
        fields = {name: at for at, name in enumerate(self.names) if name.startswith(prefixes)}
        kept = [at for at, name in enumerate(self.names) if name not in fields]
        reads: list[Callable[[], Column]] = [partial(self._at, at) for at in kept]
        reads += [self.records[name] for name in records]
        return replace(
            self,
            names=(*(self.names[at] for at in kept), *records),
            read=lambda at: reads[at](),
            aside={**self.aside, **{name: partial(self._at, at) for name, at in fields.items()}},
            records={name: read for name, read in self.records.items() if name not in records},
        )

    def column(self, name: str) -> Column:
        """The column of this name, whatever its case and padding."""
        position = self._position(name)
        if position is None:
            if (inner := self._inner(name)) is not None:
                return inner
            raise InputError(self.lacking(name))
        return self._at(position)

    def sample(self, name: str, rows: Ints) -> Column:
        """Some of a column's cells, at a cost that the other rows do not add to."""
        position = self._position(name)
        unconverted = position is not None and position < len(self.names) and rows.min() >= 0
        if isinstance(self.read, Unconverted) and position is not None and unconverted:
            return self.read(position, rows)
        return self.column(name).take(rows)

    def first_cell(self, name: str) -> str:
        """To tell what a column is by. Empty if it cannot be read, since it may be of no use."""
        try:
            return (self.height and self.sample(name, np.arange(1)).texts()[0]) or ""
        except InputError:
            return ""

    def find(self, *usual_names: str) -> Column | None:
        """The column with the first of these names, or else the only one with any of the rest."""
        fitting = list(dict.fromkeys(name for name in usual_names if name in self))
        if len(fitting) > 1 and fitting[0] != usual_names[0]:
            found = [self.column(name).name for name in fitting]
            raise InputError(
                f"{self.label}: any of the columns {listed(found)} could be the {usual_names[0]}. "
                f"Say which, or rename it {quoted(usual_names[0])}."
            )
        return self.column(fitting[0]) if fitting else None

    def lacking(self, name: str) -> str:
        """What to say of a column that it does not have."""
        near = suggestion(str(name), self.names)
        return f"{self.label} has no column {quoted(name)}.{near} {self.contents()}"

    def contents(self) -> str:
        """A sentence that lists the columns, to end a message."""
        if self.names == (LONE_COLUMN,):
            return "It was read as one value to a line, with no header."
        return f"Its columns are {listed([*self.names, *self.aside], _NAMES_LISTED)}."

    def take(self, rows: Ints) -> "Table":
        """These rows, still knowing their lines. Row -1 gives empty cells."""
        index = None if self.index is None else self.index.take(rows)
        read, count = partial(_taken, self, rows), len(self.names)
        aside = {name: partial(read, at) for at, name in enumerate(self.aside, count)}
        taken = replace(self, height=len(rows), read=read, index=index, aside=aside)
        inner = partial(_inner_taken, self, rows)
        key = tuple(column.take(rows) for column in self.key)
        records = {name: partial(_record_taken, self, rows, name) for name in self.records}
        return replace(taken, stored=None, untrimmed=None, inner=inner, key=key, records=records)

    def lengthened(self, height: int) -> "Table":
        """With blank last lines as empty answers, if that gives it this many rows."""
        if self.untrimmed is None or height <= len(self) or len(whole := self.untrimmed()) < height:
            return self
        return replace(whole.take(np.arange(height)), findings=self.findings)

    def select(self, names: Sequence[str], aside: Sequence[str] = ()) -> "Table":
        return replace(
            self,
            names=tuple(names),
            read=lambda at: self.column(names[at]),
            aside={**self.aside, **{name: partial(self.column, name) for name in aside}},
        )

    def features(self, names: Iterable[str]) -> "pl.DataFrame":
        """Columns to train on: Float64 for numbers and booleans, otherwise String; gaps null."""
        import polars as pl

        columns = [self.column(name) for name in names]
        return pl.DataFrame([_feature(column, column.name in self.nominal) for column in columns])

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate((*self.names, *self.aside)):
            positions.setdefault(folded(name), []).append(position)
        return positions

    def _position(self, name: str) -> int | None:
        alike: Sequence[int] = self._positions.get(folded(name), ())
        alike = [at for at in alike if at < len(self.names)] or alike
        fitting = [at for at in alike if self.names[at : at + 1] == (shown(name),)] or alike
        if len(fitting) > 1:
            numbers = " and ".join(str(at + 1) for at in fitting[:2])
            raise InputError(
                f"{self.label}: columns {numbers} are both called {quoted(name)}. "
                "Give each column its own name."
            )
        return fitting[0] if fitting else None

    def _inner(self, path: object) -> Column | None:
        if self.inner is None or not isinstance(path, str) or not indexes_a_list(path):
            return None
        if path not in self._columns and (column := self.inner(path)) is not None:
            self._columns[path] = column
        return self._columns.get(path)

    def _at(self, position: int) -> Column:
        if position not in self._columns:
            beyond = position - len(self.names)
            read = partial(self.read, position) if beyond < 0 else [*self.aside.values()][beyond]
            self._columns[position] = read()
        return self._columns[position]


def _taken(table: Table, rows: Ints, position: int) -> Column:
    return table._at(position).take(rows)


def _record_taken(table: Table, rows: Ints, name: str) -> Column:
    return table.records[name]().take(rows)


def _inner_taken(table: Table, rows: Ints, path: str) -> Column | None:
    return None if (column := table._inner(path)) is None else column.take(rows)


def _feature(column: Column, nominal: bool) -> "pl.Series":
    import polars as pl

    from goldbench.io.columns.text_column import TextColumn

    if column.kind == "list":
        return pl.Series(column.name, column.texts(), dtype=pl.String)
    if not nominal:
        numbers = column.measurements() if isinstance(column, TextColumn) else column.numbers()
        if numbers is not None:
            return pl.Series(column.name, numbers, nan_to_null=True)
    labels = column.labels()
    names = pl.Series(column.name, [*labels.names, None], dtype=pl.String)
    return names.gather(labels.codes.astype(np.int64))

"""Which of a table's columns, or which array, serves in which role."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.inputs import Column, Gold
from goldbench.core.labels import label_key, label_name
from goldbench.core.roles import COUNT, GROUP, ID, PREDICTION, SCORE, TIME, TRUTH, WEIGHT, Role
from goldbench.io.columns.convert import as_array, as_column, is_column, library_of
from goldbench.io.columns.ids import positions
from goldbench.io.formats.tables import read_tables
from goldbench.io.limits import check_columns
from goldbench.io.names import MOST_NAMES, are_names, folded, shown, words_of
from goldbench.io.schema.class_order import sorted_classes
from goldbench.io.sources import Sources
from goldbench.io.table import Table

_PREFIXES = {
    "truth": ("truth_",),
    "prediction": ("prediction_",),
    "probabilities": ("prob_", "prob.", "probs.", "probabilities."),
}
# Longer prefixes come first. These count only on a column that the user has named.
_OTHER_PROBABILITY_PREFIXES = ("probability_", "proba_", ".pred_")
_BESIDE_ANSWERS = {
    *("time", "ms", "seconds", "latency", "date", "id", "idx", "len", "length", "tokens", "count"),
    *("std", "var", "error", "diff", "lower", "upper", "conf", "confidence", "correct", "is"),
    *("positive", "negative", "rate", "path", "file"),
}
"""Words that make a column a remark on an answer, as `pred_time` is."""


class ColumnResolver:
    """Hands out one table's columns. One that the user named is not found for another role.

    Those that only group or slice the rows are `shared`, and keep any role they would have had.
    """

    def __init__(
        self,
        table: Table | None,
        named: Iterable[str] = (),
        shared: Iterable[str] = (),
    ) -> None:
        self.table = table
        self._taken = set(map(folded, named))
        self._shared = set(map(folded, shared))

    def copy(self) -> "ColumnResolver":
        """To look at a column without taking it."""
        return ColumnResolver(self.table, self._taken, self._shared)

    def given(self, value: Any, role: str) -> Column:
        """The column that `value` names, or `value` itself if it is an array."""
        if not isinstance(value, str | os.PathLike):
            return as_column(value, role)
        if self.table is None or not isinstance(value, str):
            raise InputError(
                f"{role} is {quoted(value)}, but there is no table to find that column in. "
                f"Pass the file or frame as data=, or give an array."
            )
        return self.table.column(value)

    def has(self, name: object) -> bool:
        return self.table is not None and isinstance(name, str) and name in self.table

    def found(self, role: Role, *, tiers: int | None = None) -> Column | None:
        """The column under the role's standard name, or under the only usual one that fits."""
        ranked = [[name for name in tier if self.is_free(name)] for tier in role.usual[:tiers]]
        for place, fitting in enumerate(ranked):
            if own := [name for name in fitting if name not in self._shared]:
                fitting = own
            elif place and fitting:
                # Slicing by "label" may or may not say that the truth is in another column.
                fitting = [name for tier in ranked[place:] for name in tier]
            if self.table is not None and len(fitting) > 1:
                names = [self.table.column(name).name for name in fitting]
                raise InputError(
                    f"{self.table.label}: any of the columns {listed(names)} could be the "
                    f"{role.name}. Choose one with {keyword(role.name)}."
                )
            if fitting:
                return self.take(fitting[0])
        return None

    def worded(self, role: Role) -> list[str]:
        """The free columns whose names have one of the role's words, and are of no other role."""
        others = {word for one in (TRUTH, SCORE) if one.name != role.name for word in one.words}
        others |= {*_BESIDE_ANSWERS, *(PREDICTION.words if role.name == TRUTH.name else ())}
        words = {name: set(words_of(name)) for name in self.free_names()[:MOST_NAMES]}
        return [name for name, own in words.items() if own & {*role.words} and not own & others]

    def is_free(self, name: str) -> bool:
        return self.has(name) and folded(name) not in self._taken

    def take(self, name: str) -> Column:
        self._taken.add(folded(name))
        return self.given(name, name)

    def free_names(self) -> list[str]:
        return [name for name in self.table.names if self.is_free(name)] if self.table else []

    def only_column_left(self) -> Column | None:
        """In a file that holds just answers and ids, the answers may have any name."""
        serving = {*ID.names, *WEIGHT.names, *GROUP.names, "weight"}
        left = [name for name in self.free_names() if folded(name) not in serving | self._shared]
        return self.take(left[0]) if len(left) == 1 else None

    def prefixed(self, role: str) -> dict[str, Column]:
        """Columns such as `prob_cat`, by class."""
        if self.table is None:
            return {}
        names = [name for name in self.table.names if _after(name, _PREFIXES[role])]
        free = [name for name in names if self.is_free(name)]
        return by_class([(_after(name, _PREFIXES[role]), self.take(name)) for name in free], role)

    def per_class(
        self, value: Any, role: str, classes: Sequence[Any] | None, truth: Column | None = None
    ) -> dict[str, Column]:
        """One column for each class, from names, a mapping, a frame or an (n, k) array."""
        if isinstance(value, Mapping):
            named = [(key, self.given(cells, f"{role}[{key!r}]")) for key, cells in value.items()]
            return by_class(named, role)
        if isinstance(value, str) or are_names(value):
            columns = [self.given(name, role) for name in as_list(value)]
        elif hasattr(value, "columns"):
            (table,) = read_tables([(role, value)])
            columns = [table.column(name) for name in table.names]
            if classes is not None and table.names == tuple(map(str, range(len(columns)))):
                return _in_order(columns, classes, role)
        else:
            columns = _array_columns(value, role)
            classes = sorted_classes(columns, truth) if classes is None else classes
            return _in_order(columns, classes, role)
        prefixes = _PREFIXES.get(role, ()) + _OTHER_PROBABILITY_PREFIXES
        return by_class([(_after(c.name, prefixes) or c.name, c) for c in columns], role)


def first_of(table: Table, usual: Sequence[str], named: str | None = None) -> Column | None:
    """The column that the user named, or else the first that has a usual name."""
    role = Role("", tuple((name,) for name in usual))
    return ColumnResolver(table).found(role) if named is None else table.column(named)


def sized(table: Table, given: Any, role: str) -> Column:
    """The column that `given` names, or `given` itself if it has a value for each row."""
    return checked_length(ColumnResolver(table).given(given, role), len(table), table.label)


def checked_length(column: Column, rows: int, other: str) -> Column:
    """Returns the column, or raises InputError unless it has `rows` rows, as `other` has."""
    if len(column) != rows:
        raise InputError(
            f"{column.name} has {counted(len(column), 'row')} and {other} has {rows:,}. "
            "Give them the same length, with the rows in the same order."
        )
    return column


def slicers(by: Any, rows: int, tables: Sequence[Table] = (), role: str = "by") -> dict[str, Any]:
    """Each slicing, by its name: a column's name or the values.

    A list of text with an entry for each of the `rows` is values, unless it names a column.
    """
    if by is None or (isinstance(by, list | tuple) and not by):
        return {}
    if isinstance(by, Mapping):
        return {str(name): value for name, value in by.items()}
    if hasattr(by, "columns"):
        return {shown(name): by[name] for name in getattr(by, "column_names", by.columns)}
    if not isinstance(by, str) and not (tables and are_names(by)):
        return {shown(getattr(by, "name", None) or role): by}
    owners = {
        name: next((t for t in tables if name in t), None) for name in as_list(by)[:MOST_NAMES]
    }
    if not isinstance(by, str) and len(by) == rows and owners[by[0]] is None:
        return {role: by}
    return {
        name if gold_table is None else gold_table.column(name).name: name
        for name, gold_table in owners.items()
    }


def one_by_one(
    given: Mapping[str, Any], roles: Mapping[str, Role], rows: int, tables: Sequence[Table]
) -> dict[str, Any]:
    """The columns by role, with a key such as `role:name` for each of a role that takes several."""
    columns: dict[str, Any] = {}
    for role, value in given.items():
        if role in roles and roles[role].several:
            named = {} if value is None else slicers(value, rows, tables, role)
            columns |= {f"{role}:{name}": one for name, one in named.items()}
        else:
            columns[role] = value
    return columns


def item_columns(table: Table, sources: Sources, ids: Column, rows: Ints | None = None) -> Gold:
    """The weights, groups and slices beside `ids`, which are those of the table's `rows`.

    Each is a column's name, an array with the table's rows, or a dict by id.
    """

    def column(given: Any, name: str) -> Column:
        if not isinstance(given, Mapping):
            found = sized(table, given, name)
            return found if rows is None else found.take(rows)
        at = positions(ids, as_column(list(given), name))
        if len(absent := np.flatnonzero(at < 0)):
            lacking = listed(ids.take(absent).keys().names)
            raise InputError(f"{name} has no value for the ids {lacking}. Add them.")
        return as_column(list(given.values()), name).take(at)

    columns, by = {}, sources.by
    for role in (WEIGHT, COUNT, GROUP, TIME):
        if (given := getattr(sources, role.name)) is None:
            given = next((name for name in role.names if name in table), False)
        if given is not False:
            columns[role.name] = column(given, role.name)
    if isinstance(by, Mapping) and any(np.isscalar(v) and v not in table for v in by.values()):
        by = {"by": by}
    slices = slicers(by, len(table), [table])
    return Gold(columns, {name: column(own, name) for name, own in slices.items()})


def by_class(named: Sequence[tuple[Any, Column]], role: str) -> dict[str, Column]:
    """Columns keyed by class name. Raises InputError if two are for the same class."""
    seen: dict[str, Column] = {}
    for name, column in named:
        if label_key(name) in seen:
            raise InputError(
                f"{role}: {quoted(seen[label_key(name)].name)} and {quoted(column.name)} are both "
                f"for the class {quoted(name)}. Give each class once."
            )
        seen[label_key(name)] = column
    return {label_name(name): column for name, column in named}


def as_list(value: Any) -> list[Any]:
    """A list or tuple as a list, and any other value as a list of one."""
    return list(value) if isinstance(value, list | tuple) else [value]


def width_of(value: Any) -> int | None:
    """How many columns an (n, k) array, a frame or a list of equal rows of numbers has."""
    if is_column(value):
        return None
    shape = getattr(value, "shape", None)
    if shape is None and isinstance(value, list | tuple) and len(value):
        if not isinstance(value[0], list | tuple | np.ndarray):
            return None
        try:
            array = np.array(value)
        except (ValueError, TypeError):
            return None
        shape = array.shape if array.dtype.kind in "biuf" else None
    elif shape is None and hasattr(value, "__array__") and library_of(value) != "pyarrow":
        shape = as_array(value, "an array").shape
    return int(shape[1]) if shape is not None and len(shape) == 2 and shape[1] > 1 else None


def _after(name: str, prefixes: Sequence[str]) -> str:
    starts = [prefix for prefix in prefixes if name.lower().startswith(prefix)]
    return name[len(starts[0]) :] if starts else ""


def _array_columns(value: Any, role: str) -> list[Column]:
    array = as_array(value, role)
    if array.ndim == 1 and array.dtype == object and len(array) and np.ndim(array[0]) == 1:
        array = as_array(array.tolist(), role)
    if array.ndim not in (1, 2):
        raise InputError(f"{role} has the shape {array.shape}. Give one row for each example.")
    check_columns(1 if array.ndim == 1 else array.shape[1], role)
    matrix = array[:, None] if array.ndim == 1 else array
    return [as_column(matrix[:, at], f"{role}[:, {at}]") for at in range(matrix.shape[1])]


def _in_order(columns: list[Column], classes: Sequence[Any] | None, role: str) -> dict[str, Column]:
    if classes is None:
        raise InputError(
            f"{role} has {counted(len(columns), 'column')} with no names, which do not fit the "
            "gold's classes in sorted order. Pass classes= in the order of the columns, such as "
            "classes=model.classes_, or pass one score to a row as score=."
        )
    if isinstance(classes, str) or not hasattr(classes, "__len__"):
        raise InputError(f"classes is {quoted(classes)}. List the name of each class.")
    if len(classes) != len(columns):
        raise InputError(
            f"{role} has {counted(len(columns), 'column')}, but classes names {len(classes):,}. "
            "Name one class for each column, in their order."
        )
    return by_class(list(zip(classes, columns, strict=True)), role)

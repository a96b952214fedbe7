"""Frames of any library, dicts of columns and lists of records, as a `Table`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, quoted
from goldbench.core.inputs import Column
from goldbench.core.origins import Origin
from goldbench.io.columns.convert import as_column, library_of
from goldbench.io.limits import DEEPEST_NESTING, check_columns
from goldbench.io.names import is_id_like, shown
from goldbench.io.paths import dig
from goldbench.io.table import LONE_COLUMN, Table, Unconverted

_INDEXED = ("numpy", "polars", "pandas", "pyarrow")
_PANDAS_INDEX = "__index_level_0__"


def from_memory(source: Any, label: str) -> Table:
    """Converts a data frame, a dict of columns, a list of records or an array to a table."""
    origin = Origin(label)
    if isinstance(source, Mapping):
        return from_columns(source, origin)
    if isinstance(source, list | tuple) and source and isinstance(source[0], Mapping):
        return from_records(source, origin)
    library = library_of(source)
    if library == "pandas" and source.ndim == 2:
        return _from_pandas(source, origin)
    if isinstance(source, np.ndarray) and source.dtype.names:
        return from_columns({name: source[name] for name in source.dtype.names}, origin)
    if library == "pyarrow" and hasattr(source, "column_names"):
        return _table(source.column_names, source.columns, source.num_rows, origin)
    if hasattr(source, "collect_schema") or hasattr(source, "columns"):
        return _from_other_frame(source, origin)
    column = as_column(source, label)
    return _table([LONE_COLUMN], [column], len(column), origin)


def from_polars(frame: Any, origin: Origin) -> Table:
    """A Polars frame as a table. A struct column `doc` becomes `doc.answer` and so on."""
    import polars as pl

    from goldbench.io.columns.series import from_struct

    columns, structs, waiting = [], {}, frame.get_columns()[::-1]
    while waiting:
        series = waiting.pop()
        if series.dtype == pl.Struct:
            structs[series.name] = series
            fields = series.struct.unnest().get_columns()
            waiting.extend(field.alias(f"{series.name}.{field.name}") for field in fields[::-1])
        elif series.name != _PANDAS_INDEX:
            columns.append(series)
    table = _table([series.name for series in columns], columns, frame.height, origin)
    coded = [series.name for series in columns if series.dtype in (pl.Categorical, pl.Enum)]
    return replace(
        table, nominal=frozenset(map(shown, coded)), records=_whole(structs, from_struct, origin)
    )


def from_records(records: Sequence[Any], origin: Origin) -> Table:
    """A list of records as a table. A nested record `doc` becomes `doc.answer` and so on."""
    for row, record in enumerate(records):
        if not isinstance(record, dict | Mapping):
            raise InputError(
                f"holds {quoted(record)}, where the other rows are records with named fields. "
                "Make it a record, or delete it.",
                at=origin.place(None, row),
            )
    fields: dict[str, _Field] = {}
    wholes: dict[str, _Field] = {}
    _add_fields(fields, wholes, records, (), str(origin.label))
    table = _table(list(fields), list(fields.values()), len(records), origin)
    return replace(table, records=_whole(wholes, as_column, origin))


def _whole(
    records: Mapping[str, Any], convert: Callable[[Any, str, Origin], Column], origin: Origin
) -> dict[str, Callable[[], Column]]:
    """Each nested record as a column that is converted when it is first asked for."""
    return {
        shown(name): cache(partial(convert, values, shown(name), origin))
        for name, values in records.items()
    }


class _Field:
    """One field of every record, gathered only if its column is asked for."""

    def __init__(self, records: Sequence[Any], key: Any) -> None:
        self.records, self.key = records, key

    def __iter__(self) -> Any:
        return iter([record.get(self.key) for record in self.records])


def _add_fields(
    fields: dict[str, _Field],
    wholes: dict[str, _Field],
    records: Sequence[Any],
    path: tuple[str, ...],
    label: str,
) -> None:
    if len(path) > DEEPEST_NESTING:
        raise InputError(f"{label} nests records more than {DEEPEST_NESTING} deep. Flatten them.")
    keys = dict.fromkeys(chain.from_iterable(records))
    check_columns(len(fields) + len(keys), label)
    nested, flat = set(), set()
    for record in records:
        for key, value in record.items():
            if type(value) is dict:
                nested.add(key)
            elif value is not None:
                flat.add(key)
    for key in keys:
        if key in nested and key not in flat:
            inner = [record.get(key) or {} for record in records]
            wholes[".".join((*path, str(key)))] = _Field(records, key)
            _add_fields(fields, wholes, inner, (*path, str(key)), label)
        else:
            fields[".".join((*path, str(key)))] = _Field(records, key)


def from_columns(columns: Mapping[Any, Any], origin: Origin) -> Table:
    """Converts a dict of lists or arrays, which must be of equal length, to a table."""
    lengths = {}
    for name, values in columns.items():
        if isinstance(values, str | Mapping) or not hasattr(values, "__len__"):
            raise InputError(
                f"{origin.label}: {quoted(name)} is not a column. Give a list or an array for each."
            )
        lengths[len(values)] = name
    if len(lengths) > 1:
        (short, one), *_, (long, other) = sorted(lengths.items())
        raise InputError(
            f"{origin.label}: column {quoted(one)} has {short:,} rows and column {quoted(other)} "
            f"has {long:,}. Give every column the same length."
        )
    return _table(list(columns), list(columns.values()), next(iter(lengths), 0), origin)


def _from_pandas(frame: Any, origin: Origin) -> Table:
    named = list(frame.items())
    index = frame.index
    named += [
        (name, index.get_level_values(level))
        for level, name in enumerate(index.names)
        if isinstance(name, str) and is_id_like(name) and name not in frame.columns
    ]
    names = [name for name, _ in named]
    table = _table(names, [series for _, series in named], len(frame), origin)
    coded = [shown(name) for name, series in named if series.dtype.name == "category"]
    dates = {
        name if isinstance(name, str) else "date": index.get_level_values(level)
        for level, name in enumerate(index.names)
        if index.get_level_values(level).dtype.kind == "M"
    }
    aside = {
        name: partial(as_column, values, name, origin)
        for name, values in dates.items()
        if name not in table
    }
    return replace(table, index=index, nominal=frozenset(coded), aside=aside)


def _from_other_frame(source: Any, origin: Origin) -> Table:
    if library_of(source) == "polars":
        return from_polars(source.collect() if hasattr(source, "collect") else source, origin)

    import narwhals

    try:
        frame = narwhals.from_native(source)
    except TypeError as error:
        raise InputError(
            f"{origin.label} is a {type(source).__name__}, which is not a table that can be read. "
            "Give a path, a pandas, Polars or Arrow frame, a dict of columns or a list of records."
        ) from error
    eager = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame
    return from_polars(eager.to_polars(), origin)


def _table(names: Sequence[Any], values: Sequence[Any], height: int, origin: Origin) -> Table:
    label = str(origin.label)
    check_columns(len(names), label)
    headers = tuple(map(shown, names))
    read = _Columns(headers, values, origin)
    stored = dict(zip(headers, values, strict=True)).get
    return Table(
        label=label, names=headers, height=height, read=read, stored=stored, inner=read.inner
    )


@dataclass(frozen=True, eq=False)
class _Columns(Unconverted):
    names: Sequence[str]
    values: Sequence[Any]
    origin: Origin

    def __call__(self, position: int, rows: Ints | None = None) -> Column:
        name, values = self.names[position], self.values[position]
        if rows is None:
            return as_column(values, name, self.origin)
        if library_of(values) not in _INDEXED and not isinstance(values, list | tuple | _Field):
            return self(position).take(rows)
        return as_column(_cells_at(values, rows), name, self.origin.take(rows))

    def inner(self, path: str) -> Column | None:
        for name, values in zip(self.names, self.values, strict=True):
            if path.startswith((f"{name}.", f"{name}[")):
                plain = getattr(values, "to_pylist", None) or getattr(values, "to_list", None)
                cells = [dig(one, path[len(name) :]) for one in (plain() if plain else values)]
                if any(cell is not None for cell in cells):
                    return as_column(cells, path, self.origin)
        return None


def _cells_at(values: Any, rows: Ints) -> Any:
    if isinstance(values, _Field):
        return _Field(_cells_at(values.records, rows), values.key)
    if isinstance(values, list | tuple):
        return [values[row] for row in rows.tolist()]
    return values[rows] if library_of(values) in ("numpy", "polars") else values.take(rows)

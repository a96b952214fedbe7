"""A family that lies in one column: a vector, a dict, or a list of {label, prob}."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.inputs import Column
from goldbench.core.labels import label_key, label_name
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import id_texts
from goldbench.io.limits import check_columns
from goldbench.io.schema.roles import ColumnResolver

if TYPE_CHECKING:
    import polars as pl

# Cells are JSON, or what Python prints for the same.
_TEXT = r"""(?:"([^"]*)"|'([^']*)'|([\w.+-]+))"""
_NUMBER = r"""["']?([+-]?[\d.]+(?:[eE][+-]?\d+)?)"""
_LABEL = rf"""(?i)["'](?:label|class|category|name|class_?name|tag_?name|key)["']\s*:\s*{_TEXT}"""
_VALUE = rf"""(?i)["'](?:prob|proba|probability|p|score|confidence|value)["']\s*:\s*{_NUMBER}"""
_PAIR = rf"{_TEXT}\s*:\s*{_NUMBER}"
_MOST_COLUMNS = 50


def is_packed(column: Column) -> bool:
    """Whether its cells hold several values each."""
    return _first_cell(column).startswith(("[", "{"))


def holds_records(column: Column) -> bool:
    """Whether its cells give a number under each of some labels."""
    return _are_records(_first_cell(column))


def _are_records(cell: str) -> bool:
    first = cell.replace('\\"', '"')
    if re.search(_LABEL, first) and re.search(_VALUE, first):
        return first.startswith(("[", "{"))
    return re.fullmatch(rf"\{{\s*(?:{_PAIR}\s*,?\s*){{2,}}\}}", first[:10_000]) is not None


def column_of_records(resolver: ColumnResolver) -> Column | None:
    """The one free column, of whatever name, that `holds_records`."""
    table, names = resolver.table, resolver.free_names()[:_MOST_COLUMNS]
    fitting = [n for n in names if table is not None and _are_records(table.first_cell(n))]
    return resolver.take(fitting[0]) if len(fitting) == 1 else None


def only_labels(column: Column) -> Column | None:
    """Where each cell has one record, it is the answer and its confidence, and no family."""
    if not holds_records(column):
        return None
    rows, labels, _ = _in_records(column)
    if len(np.unique(rows)) < len(rows):
        return None
    at = np.full(len(column), -1)
    at[rows] = np.arange(len(rows))
    return labels.take(at)


def unpacked(
    column: Column, resolver: ColumnResolver, truth: Column | None, classes: Sequence[Any] | None
) -> dict[str, Column]:
    """A column for each class. Empty if the cells do not say which value is whose."""
    if holds_records(column):
        return _spread(column, *_in_records(column))
    rows, values = column.lists()
    for labels in _lists_of_classes(resolver, truth, rows) if classes is None else ():
        return _spread(column, rows, labels, values)
    return _in_vectors(column, truth, classes)


def _first_cell(column: Column) -> str:
    return next(iter(column.take(np.arange(min(len(column), 1))).texts()), None) or ""


def _in_records(column: Column) -> tuple[Ints, Column, Column]:
    """Each label's row, the labels, and their numbers."""
    import polars as pl

    def captured(cells: pl.Series, pattern: str) -> "pl.DataFrame":
        return cells.str.extract_groups(pattern).struct.unnest()

    text = id_texts(column).str.replace_all('\\"', '"', literal=True)
    named = text.str.contains(_LABEL).any()
    entries = text.str.extract_all(r"\{[^{}]*\}" if named else _PAIR)
    rows = np.repeat(np.arange(len(column)), entries.list.len().fill_null(0).to_numpy())
    entries = entries.explode(empty_as_null=False, keep_nulls=False)
    fields = captured(entries, _LABEL if named else _PAIR)
    labels = fields.select(pl.coalesce(fields.columns[:3])).to_series()
    values = (captured(entries, _VALUE) if named else fields).to_series(-1)
    origin = column.origin.take(rows)
    return rows, as_column(labels, column.name, origin), as_column(values, column.name, origin)


def _lists_of_classes(resolver: ColumnResolver, truth: Column | None, rows: Ints) -> list[Column]:
    """The values of free columns whose lists name the gold's classes, one for each number."""
    table, found = resolver.table, list[Column]()
    if table is None or truth is None or truth.kind == "list":
        return found
    classes = set(map(label_key, truth.labels().names))
    for name in resolver.free_names()[:_MOST_COLUMNS]:
        if table.first_cell(name).startswith("["):
            own, labels = table.column(name).lists()
            if np.array_equal(own, rows) and classes <= set(map(label_key, labels.labels().names)):
                found.append(labels)
    return found


def _spread(column: Column, rows: Ints, labels: Column, values: Column) -> dict[str, Column]:
    """A label that a row does not list has the value 0, unless the row lists none."""
    classes = labels.labels()
    check_columns(len(classes.names), column.name)
    cells = np.full((len(classes.names) + 1, len(column)), np.nan)
    cells[:, rows] = 0
    cells[classes.codes, rows] = values.numbers()
    pairs = zip(classes.names, cells, strict=False)
    return {name: as_column(own, column.name, column.origin) for name, own in pairs}


def _in_vectors(
    column: Column, truth: Column | None, classes: Sequence[Any] | None
) -> dict[str, Column]:
    """From cells such as `[0.1, 0.9]`, whose places are `classes` or else the gold's 0, 1, 2..."""
    rows, values = column.lists()
    width = len(rows) // max(len(column), 1)
    if width < 2 or (np.bincount(rows, minlength=len(column)) != width).any():
        return {}
    if classes is None:
        classes = [str(place) for place in range(width)]
        if (
            truth is None
            or truth.kind == "list"
            or not {*map(label_key, truth.labels().names)} <= {*classes}
        ):
            return {}
    if len(classes) != width:
        return {}
    return {
        label_name(name): values.take(np.arange(at, len(rows), width))
        for at, name in enumerate(classes)
    }

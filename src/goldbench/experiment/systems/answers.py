"""A system's output, in whatever form, as one table with a row for each test row or child.

The table has a column for each role (`prediction`, `score` and any that a task adds), and
`prob_<class>` and `is_<label>` columns. The other fields of a system's records, such as the
context that it retrieved, are text under `field:<name>`. Further samples are `prediction#2` and
so on. It can be stored, stacked and sent between processes.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, listed, stop_once
from goldbench.core.inputs import (
    ROW_NUMBERS,
    Column,
    Predictions,
    Repeats,
    is_numbering,
    sample_rows,
)
from goldbench.core.origins import Origin
from goldbench.core.roles import PREDICTION
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.forms import table_of, written
from goldbench.io.align.join import Keyed, absent_error, align, rows_of_items, unmatched_error
from goldbench.io.columns.cells import cell_text
from goldbench.io.columns.convert import as_column, as_matrix
from goldbench.io.columns.ids import KEY_SEPARATOR
from goldbench.io.columns.records import are_records
from goldbench.io.formats.tables import read_table
from goldbench.io.schema.tables import with_shared_key
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.reading import read_inputs

_PROBABILITY, _INDICATOR = "prob_", "is_"
FIELD = "field:"
REPLY = f"{FIELD}reply"
"""A chat model's whole reply."""
ABSENT = "absent"
"""The column that marks the rows with no answer at all, where there are any."""


@dataclass(frozen=True)
class Stored:
    """Predictions made beforehand, which may also cover rows that are not tested."""

    source: Any


class ByRole(dict[str, Any]):
    """Arrays that already have the names of the table's columns."""


def read_answers(
    output: Any, data: Dataset, rows: Ints, *, gaps: bool = False
) -> tuple[pl.DataFrame, list[str]]:
    """A system's output as a table of answers, with any warnings.

    The output must answer exactly these rows, unless `gaps` may stay.
    """
    stored = isinstance(output, Stored)
    output = output.source if stored else output
    if output is None:
        raise InputError("it returned None. Return one answer for each row.")
    if data.gold_file is None:
        return _row_by_row(output, data, rows, stored=stored, gaps=gaps), []
    if stored and is_numbering(data.gold.columns["id"]) and hasattr(data.features, "columns"):
        output = _by_shared_feature(data.gold_file.opened(output), data)
    read = data.gold_file.answers(output, data.names_of(rows), data.used["id"])
    return as_table(read.systems[0]), [f.message for f in read.findings if f.severity != "info"]


def _by_shared_feature(output: Any, data: Dataset) -> Any:
    """Where the data has no ids, a file may still name its items by one of the features."""
    if not isinstance(output, Table):
        return output
    items, table = with_shared_key(table_of(data.features), output)
    if items.ids is None or table.ids is None:
        return output
    item = align(Keyed.of(items), Keyed.of(table), "drop", many=True).item
    item = np.arange(len(table)) if item is None else item
    known = np.flatnonzero(item >= 0)
    return table.take(known).with_key([as_column(data.names_of(item[known]), "id")])


def _row_by_row(
    output: Any, data: Dataset, rows: Ints, *, stored: bool, gaps: bool
) -> pl.DataFrame:
    if _are_json_answers(output, data):
        output = [cell_text(answer) for answer in output]
    if _is_table(output) and not isinstance(output, ByRole):
        table = read_table(output, label="its output")
        lined_up, order = _for_rows(table, data, rows, stored=stored, gaps=gaps)
        answers, used = _read_table(lined_up, data, rows)
        answers, table = answers.with_columns(_fields(table, used, order)), lined_up
        absent = None if table.ids is None else table.ids.missing()
        return answers if absent is None else answers.with_columns(pl.Series(ABSENT, absent))
    if isinstance(output, ByRole):
        fields = [own.alias(name) for name, own in output.items() if name.startswith(FIELD)]
        columns = {k: as_column(own, k) for k, own in output.items() if not k.startswith(FIELD)}
    else:
        if (matrix := as_matrix(output, "its output")) is not None:
            output = pl.Series(matrix).arr.to_list()
        column = as_column(output, "its output")
        if stored and len(column) == len(data):
            column = column.take(rows)
        columns, fields = _by_role(column, data), []
    for column in columns.values():
        _check_count(len(column), len(rows))
    return _frame(columns).with_columns(fields)


def as_records(output: Any) -> list[dict[str, Any]]:
    """Tabular output as a list with one dict for each row."""
    table = read_table(output)
    return _frame({name: table.column(name) for name in table.names}).to_dicts()


def sample_column(role: str, sample: int) -> str:
    """The column name of a role's sample, counted from 0: `prediction`, `prediction#2`, ..."""
    return f"{role}#{sample + 1}" if sample else role


def samples_of(table: pl.DataFrame, role: str) -> list[pl.Series]:
    """A role's columns in a table of answers, one for each sample."""
    names = (sample_column(role, sample) for sample in range(table.width))
    return [table[name] for name in names if name in table]


def by_sample(table: pl.DataFrame) -> pl.DataFrame:
    """With several samples, the rows of one after those of another, numbered in `sample`."""
    if (count := len(samples_of(table, "prediction"))) < 2:
        return table
    roles = [name for name in table.columns if "#" not in name]
    each = (
        table.select(**{role: sample_column(role, at) for role in roles}, sample=at + 1)
        for at in range(count)
    )
    return pl.concat(each, how="vertical_relaxed")


def as_predictions(system: str, table: pl.DataFrame, shown: Collection[str] = ()) -> Predictions:
    """A table of answers as the `Predictions` that are scored, with several samples as repeats."""
    if (long := by_sample(table)) is not table:
        answers, item = (
            as_predictions(system, long.drop("sample"), shown),
            np.arange(len(long)) % len(table),
        )
        repeats = Repeats(item, answers, {"sample": as_column(long["sample"], "sample")})
        return replace(answers.take(np.arange(len(table))), repeats=repeats)
    columns = {one.name: as_column(one, one.name) for one in table if FIELD not in one.name}

    def starting(prefix: str) -> dict[str, Column]:
        names = [name for name in columns if name.startswith(prefix)]
        return {name.removeprefix(prefix): columns.pop(name) for name in names}

    probabilities, indicators = starting(_PROBABILITY), starting(_INDICATOR)
    absent = table[ABSENT].fill_null(False).to_numpy() if columns.pop(ABSENT, None) else None
    return Predictions(
        system, columns, probabilities, indicators, absent=absent, shown=beside(table, shown)
    )


def as_table(predictions: Predictions) -> pl.DataFrame:
    return _frame(
        {
            **predictions.columns,
            **{_PROBABILITY + name: one for name, one in predictions.probabilities.items()},
            **{_INDICATOR + name: one for name, one in predictions.indicators.items()},
        }
    )


def stacked(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The tables of answers of several folds, one below the other.

    A class that one fold's model never saw has probability 0 there.
    """
    classes = {name for table in tables for name in table.columns if name.startswith(_PROBABILITY)}
    whole = [
        table.with_columns(pl.lit(0.0).alias(name) for name in sorted(absent))
        if (absent := classes.difference(table.columns)) and absent != classes
        else table
        for table in tables
    ]
    return pl.concat(whole, how="diagonal_relaxed")


def _frame(columns: Mapping[str, Column]) -> pl.DataFrame:
    return pl.DataFrame([column.series().alias(name) for name, column in columns.items()])


def _is_table(output: Any) -> bool:
    if isinstance(output, list) and output:
        return isinstance(output[0], Mapping)
    return isinstance(output, Mapping | os.PathLike) or hasattr(output, "columns")


def _are_json_answers(output: Any, data: Dataset) -> bool:
    """Whether the gold is records, and these are answers like it and not rows that hold one."""
    truth = data.gold.columns.get("truth")
    if not isinstance(output, list) or truth is None or not are_records(truth):
        return False
    first = next((answer for answer in output if answer is not None), None)
    keys = set(PREDICTION.names).intersection(first) if isinstance(first, Mapping) else ()
    golds = truth.take(sample_rows(len(truth), 200)).texts()
    return all(any(f'"{key}"' in (gold or "") for gold in golds) for key in keys)


def _by_role(column: Column, data: Dataset) -> dict[str, Column]:
    if column.kind != "list" or data.learning is None:
        return {"score" if _is_score(column, data) else "prediction": column}
    rows, values = column.lists()
    widths, order = np.bincount(rows, minlength=len(column)), data.class_order
    if (widths == 1).all():
        return _by_role(values, data)
    if not (widths == len(order)).all() or values.missing(numeric=True) is not None:
        each = f", or a probability for each of {listed(order)}" if order else ""
        raise InputError(
            f"it gave {counted(int(widths.max()), 'value')} for a row. Give one{each}."
        )
    places = np.arange(0, len(values), len(order))
    return {_PROBABILITY + name: values.take(places + at) for at, name in enumerate(order)}


def _is_score(column: Column, data: Dataset) -> bool:
    if data.learning != "classes":
        return data.learning == "scores"
    return column.kind == "real" and data.gold.columns["truth"].kind != "real"


def _check_count(given: int, wanted: int) -> None:
    if given != wanted:
        raise InputError(
            f"it gave {counted(given, 'prediction')} for {counted(wanted, 'test row')}. "
            "Give exactly one for each."
        )


def _for_rows(
    table: Table, data: Dataset, rows: Ints, *, stored: bool, gaps: bool
) -> tuple[Table, Ints]:
    """A system's output, lined up with the test rows, and its own row for each of those.

    A file that was made beforehand may also answer rows that are not tested.
    """
    table = table.lengthened(len(data) if stored and len(table) > len(rows) else len(rows))
    listed = np.arange(len(data)) if stored else rows
    items, table = with_shared_key(_as_listed(data, listed, table, stored=stored), table)
    if items.ids is None or table.ids is None:
        if stored and len(table) == len(data):
            return table.take(rows), rows
        _check_count(len(table), len(rows))
        return table, np.arange(len(rows))
    found = rows_of_items(items, table, "drop" if stored or gaps else "error")
    if stored and not gaps:
        unknown, absent = np.setdiff1d(np.arange(len(table)), found), found[rows] < 0
        faults = (
            unmatched_error(items.label, table.ids, unknown),
            absent_error(items.ids.take(rows), table.label, absent) if absent.any() else None,
        )
        stop_once([fault for fault in faults if fault is not None])
    order = found[rows] if stored else found
    return table.take(order), order


def _as_listed(data: Dataset, rows: Ints, output: Table, *, stored: bool) -> Table:
    """These rows' ids, and the features that the output has too, by which it may name them."""
    named = [name for name in getattr(data.features, "columns", ()) if name in output]
    features = table_of(data.features) if named else None
    columns = {str(n): features.column(n).take(rows) for n in named if features is not None}
    # A file made beforehand cannot know the numbers that stand in for absent ids.
    if stored and data.ids is None:
        return read_table({ROW_NUMBERS: rows, **columns}, label=data.name)
    name = data.used.get("id", "id")
    ids = as_column(data.names_of(rows) if stored else data.keys_of(rows), name, Origin(data.name))
    items = read_table({ROW_NUMBERS: rows, **columns, name: ids}, label=data.name)
    parts = name.split(KEY_SEPARATOR)
    return items.with_key(
        list(map(items.column, parts)) if all(p in items for p in parts) else [ids]
    )


def _read_table(table: Table, data: Dataset, rows: Ints) -> tuple[pl.DataFrame, set[str]]:
    """The answers in a table, and the names of the columns that hold them or name their items."""
    truth = data.gold.columns["truth"].take(rows)
    sources = Sources(data=table, truth=truth, task=data.task, question=False)
    found = read_inputs(sources).systems[0]
    used = {one.name for part in found.parts().values() for one in part.values()}
    used |= {one.name for one in table.key}
    if list(found.columns) == ["prediction"] and not found.probabilities:
        return _frame(_by_role(found.columns["prediction"], data)), used
    return as_table(found), used


def _fields(table: Table, used: set[str], rows: Ints) -> list[pl.Series]:
    """These rows of the columns that are no answer, as text. Row -1 is empty."""
    fields, known = [], pl.Series(rows).replace(-1, None)
    known = known.set(known >= len(table), None)
    for name in (name for name in table.names if name not in used and "#" not in name):
        with suppress(InputError):
            cells = written(table, [name], np.arange(len(table)), "text")[name]
            fields.append(cells.gather(known).alias(FIELD + name))
    return fields


def fields_of(table: pl.DataFrame) -> list[str]:
    """The names of the other fields in a table of answers."""
    names = (name for name in table.columns if name.startswith(FIELD) and "#" not in name)
    return [name.removeprefix(FIELD) for name in names]


def beside(table: pl.DataFrame, names: Collection[str]) -> dict[str, Column]:
    """The fields of a table of answers that are named, and any whole reply of a chat model."""
    wanted = (name for name in fields_of(table) if name in names or FIELD + name == REPLY)
    return {name: as_column(table[FIELD + name], name) for name in wanted}

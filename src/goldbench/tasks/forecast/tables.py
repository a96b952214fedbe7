"""Long tables of series and times, with a column for each model as Nixtla's tools write them."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, keyword, listed
from goldbench.core.inputs import Column, refuse
from goldbench.core.result import Finding
from goldbench.core.roles import PREDICTION, TRUTH, Role
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import positions
from goldbench.io.columns.times import are_dates, moments
from goldbench.io.joins import repeated_rows
from goldbench.io.names import folded, is_usual
from goldbench.io.schema.roles import ColumnResolver
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.forecast.roles import CUTOFF, NIXTLA, QUANTILE, SERIES, TIME
from goldbench.tasks.forecast.timeline import series_names

KEY = "series and time"
_BOUND = re.compile(r"-(lo|hi)-([0-9.]+)|-q-([0-9.]+)|[-_]ql([0-9.]+)|-(median)")
_NO_MODELS = {"y", "h", "index", "level_0", "horizon", "fold", CUTOFF.name, *NIXTLA}


def column_for(table: Table, role: Role, given: Any) -> Column | None:
    """The column that was named, if this table has it, or else the one with a usual name."""
    return (
        table.column(given)
        if isinstance(given, str) and given in table
        else ColumnResolver(table).found(role)
    )


def placing(table: Table, sources: Sources) -> dict[str, Column]:
    """The table's series and time, where it has them."""
    given = {SERIES: sources.extras.get(SERIES.name), TIME: sources.time}
    found = {role.name: column_for(table, role, own) for role, own in given.items()}
    return {role: column for role, column in found.items() if column is not None}


def key_of(columns: dict[str, Column]) -> Column:
    """A name for each row, in which a time has one spelling however a file writes it."""
    parts = [series_names(columns[SERIES.name], 0)] if SERIES.name in columns else []
    for role, before in ((TIME.name, ""), (CUTOFF.name, "from ")):
        if role in columns:
            parts.append(before + _spelled(columns[role]))
    frame = pl.DataFrame({str(at): part for at, part in enumerate(parts)})
    key = frame.select(pl.concat_str(pl.all(), separator=" ")).to_series()
    return as_column(key, KEY, getattr(columns[TIME.name], "origin"))  # noqa: B009


def _spelled(column: Column) -> pl.Series:
    distinct, row = np.unique(moments(column), return_inverse=True)
    times = pl.Series(distinct, nan_to_null=True)
    if are_dates(column):
        times = times.cast(pl.Int64).cast(pl.Datetime("us"))
    text = as_column(times, KEY).series().cast(pl.String)
    return text.str.strip_suffix(".0").gather(row)


def keyed(table: Table, sources: Sources) -> Table:
    """With a column that names each forecast, by which files are joined."""
    columns = placing(table, sources)
    if (cutoff := sources.extras.get(CUTOFF.name)) is not None:
        columns[CUTOFF.name] = ColumnResolver(table).given(cutoff, CUTOFF.name)
    return table.beside({KEY: lambda: key_of(columns)})


def with_actuals(table: Table, gold: Table, sources: Sources) -> tuple[Table, list[Finding]]:
    """A file of actual values also holds the past, and serves every cutoff."""
    ours, theirs = placing(table, sources), placing(gold, sources)
    if ours.keys() != theirs.keys():
        raise InputError(
            f"{table.label} places its rows by {listed(list(ours))}, and {gold.label} by "
            f"{listed(list(theirs)) or 'nothing'}. Give both the same columns."
        )
    actual = key_of(theirs)
    refuse_repeated(actual, "Give one actual value for each series and time.")
    rows = positions(wanted := key_of(ours), actual)
    if sources.missing == "error" or (rows < 0).all():
        remedy = f"Add them, or pass {keyword('missing', 'drop')} to leave those forecasts out."
        refuse(wanted, rows < 0, f"has {{}}, for which {gold.label} has no actual value", remedy)
    findings = []
    if SERIES.name in ours:
        forecast = set(ours[SERIES.name].keys().names)
        if skipped := [name for name in theirs[SERIES.name].keys().names if name not in forecast]:
            message = (
                f"{table.label} has no forecast of the series {listed(skipped)} in {gold.label}."
            )
            remedy = "The scores are those of the other series."
            findings.append(Finding("series-not-forecast", "warning", message, remedy))
    taken, truth = gold.take(rows), truth_of(gold, sources).name
    names = [name for name in gold.names if name == truth or name not in table]
    kept = table.select([name for name in table.names if folded(name) != folded(truth)])
    return kept.beside({name: partial(taken.column, name) for name in names}), findings


def truth_of(table: Table, sources: Sources) -> Column:
    if (column := column_for(table, TRUTH, sources.truth)) is None:
        raise InputError(
            f"{table.label} has no column of actual values. {table.contents()}\nName it with "
            f"{keyword('truth')}."
        )
    return column


def refuse_repeated(key: Column, remedy: str) -> None:
    repeated = np.zeros(len(key), dtype=bool)
    repeated[repeated_rows(key)] = True
    refuse(key, repeated, "has {} again", remedy)


def model_columns(table: Table, sources: Sources) -> list[str]:
    """In Nixtla's layout, every column of numbers that has no other role."""
    prefixed = (name.lower().startswith(("prediction_", "pred_")) for name in table.names)
    if (
        not all(name in table for name in NIXTLA)
        or ColumnResolver(table).found(PREDICTION)
        or any(prefixed)
    ):
        return []
    given = (
        sources.truth,
        sources.weight,
        sources.group,
        sources.by,
        *sources.repeats.values(),
        *sources.extras.values(),
    )
    named = {
        folded(n)
        for one in given
        for n in (one if isinstance(one, list) else [one])
        if isinstance(n, str)
    }
    free = [n for n in table.names if folded(n) not in named | _NO_MODELS and not is_usual(n)]
    bounds = {name for model in free for name in quantile_columns(model, free).values()}
    numbers = [name for name in free if table.column(name).kind in ("real", "integer")]
    return [name for name in numbers if name not in bounds and not _is_bound(name)]


def _is_bound(name: str) -> bool:
    found = _BOUND.search(name)
    return found is not None and found.end() == len(name) and not found[5]


def quantile_columns(model: str, names: Sequence[str]) -> dict[str, str]:
    """Those such as `model-lo-80` and `model-q-10`, under keys such as `quantile:0.1`."""
    stem, found = model.removesuffix("-median"), {}
    for name in names:
        if (
            name != model
            and name.startswith(stem)
            and (mark := _BOUND.fullmatch(name[len(stem) :]))
        ):
            side, width, percent, share, _ = mark.groups()
            if side:
                level = 0.5 + float(width) / 200 * (1 if side == "hi" else -1)
            else:
                level = float(percent) / 100 if percent else float(share or 0.5)
            found[f"{QUANTILE.name}:{round(level, 9):g}"] = name
    return found

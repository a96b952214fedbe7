"""The key of a table of forecasts: its series, its time and any cutoff."""

from typing import Any

import numpy as np
import polars as pl

from goldbench.core.errors import InputError, keyword
from goldbench.core.inputs import Column, refuse
from goldbench.core.roles import TRUTH, Role
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import repeated_rows
from goldbench.io.columns.times import are_dates, moments
from goldbench.io.schema.roles import ColumnResolver
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.forecast.roles import CUTOFF, SERIES, TIME
from goldbench.tasks.forecast.timeline import series_names

KEY = "series and time"
ONE_FORECAST = (
    f"Name the column of series with {keyword(SERIES.name)}, or of models with "
    f"{keyword('system_column')}. If a time was forecast from several origins, name their column "
    f"with {keyword(CUTOFF.name)}."
)


def column_for(table: Table, role: Role, given: Any) -> Column | None:
    """The column that was named, if this table has it, or else the one with a usual name."""
    return (
        table.column(given)
        if isinstance(given, str) and given in table
        else ColumnResolver(table).found(role)
    )


def placing(table: Table, sources: Sources) -> dict[str, Column]:
    """The table's series, time and cutoff, where it has them."""
    given = {role: sources.extras.get(role.name) for role in (SERIES, CUTOFF)}
    given[TIME] = sources.time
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
    return as_column(key, KEY, columns[TIME.name].origin)


def _spelled(column: Column) -> pl.Series:
    distinct, row = np.unique(moments(column), return_inverse=True)
    times = pl.Series(distinct, nan_to_null=True)
    if are_dates(column):
        times = times.cast(pl.Int64).cast(pl.Datetime("us"))
    text = as_column(times, KEY).series().cast(pl.String)
    return text.str.strip_suffix(".0").gather(row)


def truth_of(table: Table, sources: Sources) -> Column:
    """The table's column of actual values. Its absence is an error that says how to name it."""
    if (column := column_for(table, TRUTH, sources.truth)) is None:
        raise InputError(
            f"{table.label} has no column of actual values. {table.contents()}\nName it with "
            f"{keyword('truth')}."
        )
    return column


def refuse_repeated(key: Column, remedy: str) -> None:
    """Raises if two rows have the same key of series, time and cutoff."""
    repeated = np.zeros(len(key), dtype=bool)
    repeated[repeated_rows(key)] = True
    refuse(key, repeated, "has {} again", remedy)

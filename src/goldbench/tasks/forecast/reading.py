"""Reads forecasts, joins files by series and time, and adds what the history gives."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from goldbench.core.errors import InputError, counted, keyword, listed, stop_once
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Gold, Inputs
from goldbench.core.result import Finding
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import KEY_SEPARATOR, composite
from goldbench.io.columns.times import as_times
from goldbench.io.concat import end_to_end
from goldbench.io.formats.tables import read_table
from goldbench.io.formats.text import is_path
from goldbench.io.names import names_among
from goldbench.io.reading import read_rows
from goldbench.io.schema.roles import ColumnResolver
from goldbench.io.schema.tables import (
    Tables,
    open_tables,
    unknown_columns,
    unstacked,
    with_recalled,
)
from goldbench.io.schema.truth import find_truth
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.forecast import tables as long
from goldbench.tasks.forecast.models import forecasters
from goldbench.tasks.forecast.roles import CUTOFF, SEASON, SERIES, TIME, TRAIN_DATA
from goldbench.tasks.forecast.timeline import Observed, check_alike, from_history
from goldbench.tasks.forecast.window import rows_to_forecast

HISTORY_OVERLAPS = FindingType(
    "history-overlaps",
    "warning",
    "The history reaches into the times that were forecast.",
    f"If the forecasts come from several origins, name their column with {keyword('cutoff')}. "
    "If a model "
    "was trained on those rows, its errors here are too small.",
)


def read(sources: Sources) -> Inputs:
    """Tables are joined by series, time and cutoff, unless the user names their ids."""
    tables = open_tables(sources)
    sources = with_recalled(sources, tables.all)
    extras = dict(sources.extras)
    source = extras.pop(TRAIN_DATA.name, None)
    history = None if source is None else _history_table(source)
    if tables.systems and all(CUTOFF.name in table for table in tables.systems.values()):
        extras.setdefault(CUTOFF.name, CUTOFF.name)
    if len(parts := names_among(extras.get(SERIES.name))) > 1 and any(
        parts[0] in table for table in tables.all
    ):
        extras[SERIES.name] = KEY_SEPARATOR.join(parts)
        tables = tables.changed([_with_one_series(table, parts) for table in tables.all])
        history = None if history is None else _with_one_series(history, parts)
    is_gold = _is_gold(source, sources)
    sources = replace(sources, extras=extras)
    tables, history, sources = _with_dates_read(tables, history, sources)
    by_place = sources.id is None and tables.systems
    if by_place and all(TIME.name in long.placing(table, sources) for table in tables.all):
        tables, sources = _joined_by_place(tables, sources, is_history=is_gold)
    known = [name for table in (history, tables.gold) if table is not None for name in table.names]
    inputs = read_rows(sources, tables, partial(forecasters, covariates=known))
    if long.KEY in inputs.schema.columns.get("id", ()):
        inputs = replace(inputs, schema=inputs.schema.naming({"id": None}))
    if KEY_SEPARATOR.join(parts) in inputs.schema.columns.get(SERIES.name, ()):
        inputs = replace(inputs, schema=inputs.schema.naming({SERIES.name: tuple(parts)}))
    return inputs if history is None else _with_history(inputs, history, sources, is_gold=is_gold)


def _with_one_series(table: Table, parts: Sequence[str]) -> Table:
    """Where several columns name a series, such as a shop and a product."""
    series = composite(list(map(table.column, parts)))
    return table.with_columns({KEY_SEPARATOR.join(parts): series})


def _with_dates_read(
    tables: Tables, history: Table | None, sources: Sources
) -> tuple[Tables, Table | None, Sources]:
    """All times are read together, so that 01/02/2024 is one day in every table."""
    every = [*tables.all, *([] if history is None else [history])]
    roles = (TIME.name, CUTOFF.name)
    own = [
        [c for role, c in long.placing(table, sources).items() if role in roles] for table in every
    ]
    given = {TIME.name: sources.time, CUTOFF.name: sources.extras.get(CUTOFF.name)}
    arrays = {r: as_column(v, r) for r, v in given.items() if not isinstance(v, str | bool | None)}
    read = iter(as_times([*chain.from_iterable(own), *arrays.values()], sources.date_format))
    every = [
        table.with_columns({column.name: next(read) for column in columns})
        for table, columns in zip(every, own, strict=True)
    ]
    given |= {role: next(read) for role in arrays}
    extras = {**sources.extras, CUTOFF.name: given[CUTOFF.name]}
    history = None if history is None else every.pop()
    return tables.changed(every), history, replace(sources, time=given[TIME.name], extras=extras)


def _joined_by_place(
    tables: Tables, sources: Sources, *, is_history: bool
) -> tuple[Tables, Sources]:
    """With each table's key, and a gold that has a row for each forecast that is owed."""

    def keyed(table: Table) -> Table:
        return table.with_key([long.key_of(long.placing(table, sources))])

    stop_once(list(unknown_columns(tables.all, sources)))
    tables, sources = unstacked(tables.changed(list(map(keyed, tables.all))), sources)
    sources = replace(sources, system_column=False)
    for table in () if sources.repeats else tables.systems.values():
        long.refuse_repeated(table.key[0], long.ONE_FORECAST)
    if (gold := tables.gold) is None:
        return tables, sources
    actual = long.placing(gold, sources)
    made = [long.placing(table, sources) for table in tables.systems.values()]
    for table, own in zip(tables.systems.values(), made, strict=True):
        if (SERIES.name in own) != (SERIES.name in actual):
            raise InputError(
                f"{table.label} places its rows by {listed(list(own))}, and {gold.label} by "
                f"{listed(list(actual))}. Give both the same columns."
            )
        check_alike(actual[TIME.name], own[TIME.name])
    long.refuse_repeated(gold.key[0], "Give one actual value for each series and time.")
    # A gold with no actual values is reported later, with whatever else is missing.
    truth = find_truth(ColumnResolver(gold, [one.name for one in actual.values()]), sources)
    if CUTOFF.name in actual or truth is None:
        return tables, sources
    rows, origins = rows_to_forecast(actual, truth.columns["truth"], made, is_history=is_history)
    gold = gold.take(rows)
    if origins is not None:
        cutoffs = end_to_end([own[CUTOFF.name] for own in made]).take(origins)
        gold = keyed(gold.with_columns({sources.extras[CUTOFF.name]: cutoffs}))
    return replace(tables, gold=gold), sources


def _with_history(inputs: Inputs, table: Table, sources: Sources, *, is_gold: bool) -> Inputs:
    ours, label, findings = inputs.gold.columns, table.label, list(table.findings)
    theirs = _history(table, sources, inputs.gold)
    if (SERIES.name in ours) != (SERIES.name in theirs.columns):
        raise InputError(
            f"Only one of the forecasts and {label} says which series each row is from. Give both "
            f"that column, and name it with {keyword(SERIES.name)}."
        )
    forecasts, history = Observed.of(inputs.gold), Observed.of(theirs).frame
    if TIME.name in theirs.columns:
        check_alike(theirs.columns[TIME.name], ours.get(TIME.name))
        keys = {role: one for role, one in theirs.columns.items() if role != "truth"}
        long.refuse_repeated(
            long.key_of(keys), "Give the history one row for each series and time."
        )
    else:
        # Rows in order, that end just before the forecasts start.
        step = pl.col("time").rank("dense").over("series").cast(pl.Float64)
        forecasts = Observed(forecasts.frame.select("series", "y", time=step), dated=False)
        history = history.with_columns(time=pl.col("time") + 1 - pl.len().over("series"))
        if CUTOFF.name in ours:
            raise InputError(f"{label} has no times to hold the cutoffs against. Add their column.")
    if not forecasts.frame["series"].is_in(history["series"].implode()).any():
        examples = (
            listed(f["series"].unique(maintain_order=True).head(3).to_list())
            for f in (forecasts.frame, history)
        )
        raise InputError(
            "The forecasts are of series such as {}, and {label} has only others, such as {}. "
            "Name them alike.".format(*examples, label=label)
        )
    # The table of all actual values is meant to hold the future too.
    if CUTOFF.name not in ours and not is_gold:
        findings += _overlap(forecasts.frame, history, label)
    added = from_history(forecasts, history, sources.settings.get(SEASON.name, 1))
    gold = replace(inputs.gold, columns={**ours, **added})
    return replace(inputs, gold=gold).with_findings(*findings)


def _is_gold(source: Any, sources: Sources) -> bool:
    both_files = is_path(source) and is_path(sources.gold)
    return Path(source) == Path(sources.gold) if both_files else source is sources.gold is not None


def _history_table(source: Any) -> Table:
    """A lone array is a table of one column."""
    is_array = getattr(source, "ndim", 0) == 1 or isinstance(source, pl.Series | list | tuple)
    source = {TRAIN_DATA.name: source} if is_array else source
    return read_table(source, label=TRAIN_DATA.name)


def _history(table: Table, sources: Sources, gold: Gold) -> Gold:
    names = {role: column.name for role, column in gold.columns.items() if role != CUTOFF.name}
    alike = replace(sources, truth=names["truth"], time=names.get(TIME.name), extras=names)
    truth = table.column(table.names[0]) if len(table.names) == 1 else long.truth_of(table, alike)
    truth.numbers()
    return Gold({"truth": truth, **long.placing(table, alike)})


def _overlap(forecasts: pl.DataFrame, history: pl.DataFrame, label: str) -> list[Finding]:
    starts = forecasts.group_by("series").agg(start=pl.col("time").min())
    late = history.join(starts, on="series").filter(pl.col("time") >= pl.col("start")).height
    if not late:
        return []
    message = (
        f"{label} has {counted(late, 'row')} from the times that were forecast, or later. Scales "
        "and the baseline leave them out."
    )
    return [HISTORY_OVERLAPS(message, evidence={"rows": late})]

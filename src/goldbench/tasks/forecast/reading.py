"""Reads forecasts, joins files by series and time, and adds what the history gives."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from goldbench.core.errors import InputError, counted, keyword, listed
from goldbench.core.inputs import Gold, Inputs
from goldbench.core.result import Finding
from goldbench.io.columns.convert import as_column
from goldbench.io.formats.tables import read_table, read_tables
from goldbench.io.formats.text import is_path
from goldbench.io.repeated import read_rows
from goldbench.io.schema.systems import LONE_SYSTEM, named_sources
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.forecast import tables as long
from goldbench.tasks.forecast.roles import CUTOFF, SEASON, SERIES, TIME, TRAIN_DATA
from goldbench.tasks.forecast.timeline import Observed, check_alike, from_history


def read(sources: Sources) -> Inputs:
    extras = dict(sources.extras)
    history = extras.pop(TRAIN_DATA.name, None)
    sources = replace(sources, extras=extras, beside_prediction=long.quantile_columns)
    inputs = read_rows(sources) if sources.data is None else _from_tables(sources)
    return inputs if history is None else _with_history(inputs, history, sources)


def _from_tables(sources: Sources) -> Inputs:
    named = named_sources(sources)
    wanted = [("data" if name == LONE_SYSTEM else name, source) for name, source in named]
    wanted += [] if sources.gold is None else [("gold", sources.gold)]
    every = read_tables(wanted, sheet=sources.sheet, encoding=sources.encoding)
    tables = {name: table for (name, _), table in zip(named, every, strict=False)}
    gold, findings = None if sources.gold is None else every[-1], []
    name, first = next(iter(tables.items()))
    if sources.prediction is None:
        sources = replace(sources, prediction=_models(tables, sources))
    if isinstance(sources.prediction, str) and sources.prediction in long.model_columns(
        first, sources
    ):
        name = sources.prediction
    if all(CUTOFF.name in table for table in tables.values()):
        sources = replace(sources, extras={CUTOFF.name: CUTOFF.name, **sources.extras})
    if sources.id is None and all(TIME.name in long.placing(one, sources) for one in every):
        for system, table in tables.items():
            if gold is not None:
                table, noticed = long.with_actuals(table, gold, sources)
                findings += [*noticed, *gold.findings]
            tables[system] = long.keyed(table, sources)
        truth = sources.truth if gold is None else long.truth_of(gold, sources).name
        sources, gold = replace(sources, id=long.KEY, truth=truth), None
    data = tables if sources.several else next(iter(tables.values()))
    inputs = read_rows(replace(sources, data=data, gold=gold))
    systems = inputs.systems if sources.several else (replace(inputs.systems[0], system=name),)
    used = {role: name for role, name in inputs.used.items() if name != long.KEY}
    # Forecasts that share a key get an error of their own, which knows the remedy.
    kept = (one for one in inputs.findings if sources.id != long.KEY or one.code != "repeated-ids")
    return replace(inputs, systems=systems, used=used, findings=(*kept, *findings))


def _models(tables: dict[str, Table], sources: Sources) -> Any:
    """What `prediction` would have to be, for columns that are named after their models."""
    found = {name: long.model_columns(table, sources) for name, table in tables.items()}
    if not all(found.values()):
        return None
    if len(found) > 1:
        return found
    ((table, models),) = zip(tables.values(), found.values(), strict=True)
    if len(models) > 1 and not sources.several:
        raise InputError(
            f"{table.label} has forecasts of {listed(models)}. Choose one with "
            f"{keyword('prediction')}, or use `compare`."
        )
    return models if len(models) > 1 else models[0]


def _with_history(inputs: Inputs, source: Any, sources: Sources) -> Inputs:
    ours = inputs.gold.columns
    theirs, label, findings = _history(source, sources, inputs.gold)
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
    if CUTOFF.name not in ours and not _is_gold(source, sources):
        findings += _overlap(forecasts.frame, history, label)
    added = from_history(forecasts, history, sources.settings.get(SEASON.name, 1))
    gold = replace(inputs.gold, columns={**ours, **added})
    return replace(inputs, gold=gold).with_findings(*findings)


def _is_gold(source: Any, sources: Sources) -> bool:
    both_files = is_path(source) and is_path(sources.gold)
    return Path(source) == Path(sources.gold) if both_files else source is sources.gold


def _history(source: Any, sources: Sources, gold: Gold) -> tuple[Gold, str, list[Finding]]:
    if not is_path(source) and (
        getattr(source, "ndim", 0) == 1 or isinstance(source, pl.Series | list | tuple)
    ):
        return Gold({"truth": as_column(source, TRAIN_DATA.name)}), TRAIN_DATA.name, []
    table = read_table(source, label=TRAIN_DATA.name)
    names = {role: column.name for role, column in gold.columns.items()}
    alike = replace(sources, truth=names["truth"], time=names.get(TIME.name), extras=names)
    truth = table.column(table.names[0]) if len(table.names) == 1 else long.truth_of(table, alike)
    truth.numbers()
    return Gold({"truth": truth, **long.placing(table, alike)}), table.label, list(table.findings)


def _overlap(forecasts: pl.DataFrame, history: pl.DataFrame, label: str) -> list[Finding]:
    starts = forecasts.group_by("series").agg(start=pl.col("time").min())
    late = history.join(starts, on="series").filter(pl.col("time") >= pl.col("start")).height
    if not late:
        return []
    message = (
        f"{label} has {counted(late, 'row')} from the times that were forecast, or later. Scales "
        "and the baseline leave them out."
    )
    remedy = (
        "If the forecasts come from several origins, name their column with --cutoff. If a model "
        "was trained on those rows, its errors here are too small."
    )
    return [Finding("history-overlaps", "warning", message, remedy, {"rows": late})]

"""Lays each series on a grid of steps, to find horizons, scales and the seasonal naive forecast.

Nothing later than a forecast's cutoff enters its scale or its naive forecast.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from goldbench.core.arrays import Floats
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import Column, Gold, numbers_or_nan
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.times import SECOND, are_dates, moments
from goldbench.tasks.forecast.roles import CUTOFF, HORIZON, NAIVE, SCALE, SERIES, SQUARED_SCALE

_WEEK = 7 * 86_400 * SECOND
_LONE = ""


class Observed(NamedTuple):
    """Rows of `series`, `time` and `y`, and of `cutoff` where they were forecast."""

    frame: pl.DataFrame
    dated: bool

    @classmethod
    def of(cls, gold: Gold) -> "Observed":
        columns = gold.columns
        frame = pl.DataFrame({"y": numbers_or_nan(columns["truth"])})
        frame = frame.with_columns(series=series_names(columns.get(SERIES.name), len(gold)))
        if (time := columns.get("time")) is None:
            frame = frame.with_columns(time=pl.int_range(pl.len()).over("series").cast(pl.Float64))
        else:
            frame = frame.with_columns(time=moments(time))
        if (cutoff := columns.get(CUTOFF.name)) is not None:
            check_alike(cutoff, time)
            frame = frame.with_columns(cutoff=moments(cutoff))
        return cls(frame.fill_nan(None), time is not None and are_dates(time))


def series_names(column: Column | None, rows: int) -> pl.Series:
    """The name of each row's time series. Without a column, all rows are one unnamed series."""
    if column is None:
        return pl.repeat(_LONE, rows, eager=True)
    keys = column.keys()
    return pl.Series([*keys.names, None], dtype=pl.String).gather(
        keys.codes % (len(keys.names) + 1)
    )


def check_alike(one: Column, other: Column | None) -> None:
    """Raises unless both time columns exist and are of one kind: dates, or numbers."""
    if other is None or are_dates(one) != are_dates(other):
        kind = "dates" if are_dates(one) else "numbers"
        theirs = (
            "the forecasts have no times" if other is None else f"{quoted(other.name)} does not"
        )
        raise InputError(
            f"holds {kind}, and {theirs}. Give both the same kind of time, named with "
            f"{keyword('time')}.",
            at=one.place(0),
        )


def horizons(forecasts: Observed) -> Column:
    """The forecast horizon of each row: its number of steps after the forecast origin."""
    rows = _with_origins(forecasts, forecasts.frame.clear())[0]
    return _column(rows["step"] - rows["origin"], HORIZON.name)


def from_history(forecasts: Observed, history: pl.DataFrame, season: int) -> dict[str, Column]:
    """Columns of each forecast's horizon, MASE and RMSSE scales, and seasonal naive forecast."""
    rows, known = _with_origins(forecasts, history)
    past = known.filter("is_history", pl.col("y").is_not_null())
    before = past.select("series", step=pl.col("step") + season, before="y")
    change = pl.col("y") - pl.col("before")
    count = pl.int_range(1, pl.len() + 1).over("series")
    scales = past.join(before, on=["series", "step"], maintain_order="left").select(
        "series",
        origin="step",
        scale=change.abs().cum_sum().over("series") / count,
        squared_scale=(change * change).cum_sum().over("series") / count,
    )
    horizon = pl.col("step") - pl.col("origin")
    # The latest value at the same point of the season, which is not always in the last one.
    values = known.drop_nulls("y").select(
        "series", "step", naive="y", phase=pl.col("step") % season
    )
    found = (
        rows.with_row_index()
        .with_columns(horizon=horizon, phase=pl.col("step") % season)
        .drop_nulls("origin")
        .sort("origin")
        .join_asof(scales.sort("origin"), on="origin", by="series", check_sortedness=False)
        .join_asof(
            values.sort("step"),
            left_on="origin",
            right_on="step",
            by=["series", "phase"],
            check_sortedness=False,
        )
    )
    found = rows.with_row_index().select("index").join(found, on="index", how="left").sort("index")
    return {r.name: _column(found[r.name], r.name) for r in (HORIZON, SCALE, SQUARED_SCALE, NAIVE)}


def _column(values: pl.Series, name: str) -> Column:
    return as_column(values.cast(pl.Float64).to_numpy(), name)


def _with_origins(forecasts: Observed, history: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The forecasts with their `step` and `origin`, and every known time with its step."""
    rows, keys = forecasts.frame, ["series", "time"]
    parts = [
        history.select(*keys, "y", is_history=True),
        rows.select(*keys, "y", is_history=False),
    ]
    if "cutoff" in rows:
        parts.append(
            rows.select("series", time="cutoff", y=pl.lit(None, pl.Float64), is_history=False)
        )
    known = (
        pl.concat(parts)
        .drop_nulls(keys)
        .sort(*keys, pl.col("y").is_null(), ~pl.col("is_history"))
        .unique(keys, keep="first", maintain_order=True)
    )
    known = _with_steps(known, dated=forecasts.dated)
    steps = known.select(*keys, "step")
    rows = rows.join(steps, on=keys, how="left", maintain_order="left")
    if "cutoff" in rows:
        origins = steps.rename({"time": "cutoff", "step": "origin"})
        return rows.join(origins, on=["series", "cutoff"], how="left", maintain_order="left"), known
    # With no cutoff, a series was forecast once, from the last time that is known before it.
    last = known.select(*keys, last=pl.col("step").shift(fill_value=-1).over("series"))
    rows = rows.join(last, on=keys, how="left", maintain_order="left")
    return rows.with_columns(origin=pl.col("last").min().over("series")), known


def _with_steps(known: pl.DataFrame, *, dated: bool) -> pl.DataFrame:
    """Numbers each series' time steps. A skipped time still counts, to keep seasons in line."""
    times = known["time"].to_numpy()
    gap = pl.col("place").diff().over("series")
    if dated:
        usual = known.select(pl.col("time").diff().over("series").median()).item()
        times = _in_open_hours(times, usual)
    jump = (gap / gap.quantile(0.25, "lower").over("series")).round().clip(1).fill_null(0)
    return (
        known.with_columns(place=times)
        .with_columns(jump=jump)
        .with_columns(step=pl.col("jump").cum_sum().over("series").cast(pl.Int64))
    )


def _in_open_hours(times: Floats, step: float | None) -> Floats:
    """Times with the parts of the week that never occur, such as weekends and nights, taken out."""
    if not step or step >= _WEEK or np.ptp(times) < 2 * _WEEK:
        return times
    slots, slot = np.unique(times % _WEEK, return_inverse=True)
    return times if len(slots) > _WEEK / step else times // _WEEK * len(slots) + slot

"""Settles what is independent in a table of forecasts, and checks that it can be read one way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from goldbench.core.errors import InputError, counted, keyword, listed
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs, refuse
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.io.columns.convert import as_column
from goldbench.tasks.forecast import tables
from goldbench.tasks.forecast.metrics import HISTORY
from goldbench.tasks.forecast.roles import (
    CUTOFF,
    HORIZON,
    NAIVE,
    SCALE,
    SEASON,
    SERIES,
    TARGET_TIME,
    TIME,
    TRAIN_DATA,
)
from goldbench.tasks.forecast.shocks import share_shocks
from goldbench.tasks.forecast.timeline import Observed, horizons

TIME_FROM_ORDER = FindingType(
    "time-from-order", "info", "Forecasts have no times, so their rows were taken to be in order."
)
SERIES_WITHOUT_SCALE = FindingType(
    "series-without-scale",
    "warning",
    "A series has no history from which to scale its errors.",
    "wape and mae count every row.",
)
NO_BASELINE = FindingType(
    "no-baseline", "info", "The history is too short for a seasonal naive baseline."
)
SEASON_ASSUMED = FindingType(
    "season-assumed",
    "info",
    "No season was given, so it was taken to be one step.",
    f"For seasonal data, pass {keyword('season')}, such as 7 for days or 12 for months.",
)

_MANY_SERIES, _FEWEST_SERIES, _ENOUGH_TIMES = 10, 5, 20


def laid_in_time(inputs: Inputs, options: Options) -> Inputs:
    """Adds horizons and times to the forecasts, and settles which units are independent.

    With many series the series is the unit. They also share each date's shocks.
    """
    columns = dict(inputs.gold.columns)
    if TARGET_TIME.name in columns:
        return inputs
    if options[SEASON] is not None and SCALE.name not in columns:
        raise InputError(
            f"{keyword(SEASON.name)} is for scaled errors and the baseline, which need a history. "
            f"Pass {keyword(TRAIN_DATA.name)}, or leave it out."
        )
    observed = Observed.of(inputs.gold)
    frame = observed.frame
    if "sample" not in inputs.schema.columns and not any(one.repeats for one in inputs.systems):
        _check_times(inputs, observed)
    if HORIZON.name not in columns:
        columns[HORIZON.name] = horizons(observed)
    schema, dated = inputs.schema, TIME.name in columns
    if (time := columns.pop(TIME.name, None)) is None:
        time = as_column(frame["time"] + 1, "step")
        message = "There is no column of times, so the rows of a series were taken to be in order."
        inputs = inputs.with_findings(TIME_FROM_ORDER(message))
    columns[TARGET_TIME.name] = time
    count = frame["series"].n_unique()
    many = count >= (_MANY_SERIES if frame["time"].n_unique() >= _ENOUGH_TIMES else _FEWEST_SERIES)
    if many and "group" not in schema.declined and _within_series(inputs, count):
        columns["group"] = columns[SERIES.name]
        schema = schema.inferring("group", *schema.columns.get(SERIES.name, ()))
    if TIME.name not in schema.declined and (
        not many or (dated and share_shocks(inputs, observed, time))
    ):
        columns[TIME.name] = time
        schema = replace(schema, guessed=schema.guessed | {TIME.name})
    else:
        schema = replace(schema, declined=schema.declined | {TIME.name})
    return replace(inputs, gold=replace(inputs.gold, columns=columns), schema=schema)


def _within_series(inputs: Inputs, count: int) -> bool:
    """Whether no group of the user's spans several series, as a store spans its products."""
    if (group := inputs.gold.columns.get("group")) is None:
        return True
    groups, series = group.keys(), inputs.gold.columns[SERIES.name].keys().codes
    return len(np.unique(groups.codes.astype(np.int64) * (count + 1) + series)) <= len(groups.names)


def _check_times(inputs: Inputs, observed: Observed) -> None:
    columns, frame = inputs.gold.columns, observed.frame
    if frame.drop("y").drop_nulls().is_duplicated().any():
        placed = {r.name: columns[r.name] for r in (SERIES, TIME, CUTOFF) if r.name in columns}
        tables.refuse_repeated(tables.key_of(placed), tables.ONE_FORECAST)
    if CUTOFF.name in frame:
        refuse(
            columns[TIME.name],
            (frame["time"] <= frame[CUTOFF.name]).fill_null(False).to_numpy(),
            "holds {}, which is not after its cutoff",
            "A model has seen those values, so they are no forecasts. Remove the rows.",
        )


def history_findings(inputs: Inputs, options: Options) -> Iterator[Finding]:
    """Findings on series whose history gives no scale or baseline, and on an assumed season."""
    columns = inputs.gold.columns
    if SCALE.name not in columns:
        return
    series = columns.get(SERIES.name)

    def named(rows: np.ndarray) -> list[str]:
        return list(series.take(np.flatnonzero(rows)).keys().names) if series else ["the series"]

    scaled = columns[SCALE.name].numbers() > 0
    if scaled.any() and not scaled.all():
        names = named(~scaled)
        yield SERIES_WITHOUT_SCALE.doubt(
            f"{counted(len(names), 'series')} had no scale for some or all forecasts, which mase "
            f"and rmsse leave out: {listed(names)}. Their history is not found under that name, is "
            "constant, or is no longer than a season.",
            evidence={"series": len(names), "rows": int((~scaled).sum())},
            note=f"without {counted(int((~scaled).sum()), 'row')} that have no scale",
            needs=(HISTORY,),
        )
    if (unknown := np.isnan(columns[NAIVE.name].numbers())).any():
        message = (
            f"There is no seasonal naive baseline: the history of {listed(named(unknown))} is "
            "shorter than a season, or is not found under that name."
        )
        yield NO_BASELINE(message)
    elif options[SEASON] is None:
        message = (
            "Scales and the baseline take a season to be one step, so they repeat the last value."
        )
        yield SEASON_ASSUMED(message)

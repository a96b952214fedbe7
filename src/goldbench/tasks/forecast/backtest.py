"""A benchmark's splits in time order, as forecasts from a rolling origin."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, quoted
from goldbench.core.inputs import Gold
from goldbench.core.options import Options
from goldbench.io.columns.convert import as_column
from goldbench.tasks.forecast.roles import CUTOFF, HORIZON, SEASON, TIME
from goldbench.tasks.forecast.timeline import Observed, from_history

_MOST_LAGS = 64
_MOST_ROWS = 5000
_FEWEST_MATCHES = 5


def backtest(
    gold: Gold, splits: Sequence[tuple[Ints, Ints]], options: Options, features: pl.DataFrame | None
) -> Gold:
    """The test rows, stacked, each with its cutoff and what the rows before that give."""
    if TIME.name not in gold.columns:
        raise InputError(
            "A forecaster must be trained on the past alone. Name the column of times in time."
        )
    every = Observed.of(gold)
    frame = every.frame.with_row_index("row").select("row", "series", "time", "y")
    parts = []
    for train, test in splits:
        start = frame[test].group_by("series").agg(start=pl.col("time").min())
        before = frame[train].join(start, on="series").filter(pl.col("time") < pl.col("start"))
        last = before.group_by("series").agg(cutoff=pl.col("time").max())
        parts.append(frame[test].join(last, on="series", how="left", maintain_order="left"))
    tested = pl.concat(parts)
    added = from_history(Observed(tested, every.dated), frame, options[SEASON] or 1)
    if features is not None:
        _check_lags(features, frame, tested.with_columns(horizon=added[HORIZON.name].numbers()))
    # A series that starts in a test window has no cutoff of its own.
    earliest = pl.col("time").min().over("series") - 1
    cutoffs = tested.select(pl.col("cutoff").fill_null(earliest)).to_series()
    if every.dated:
        cutoffs = cutoffs.cast(pl.Int64).cast(pl.Datetime("us"))
    rows = gold.take(tested["row"].to_numpy().astype(np.intp))
    added[CUTOFF.name] = as_column(cutoffs, CUTOFF.name)
    return replace(rows, columns={**rows.columns, **added})


def _check_lags(features: pl.DataFrame, frame: pl.DataFrame, tested: pl.DataFrame) -> None:
    """A lag of the actual values that is shorter than the horizon was not known at the cutoff."""
    ordered = frame.sort("series", "time")
    tested = tested.filter(pl.col("horizon").is_not_nan()).head(_MOST_ROWS)
    place = np.argsort(ordered["row"].to_numpy())[rows := tested["row"].to_numpy()]
    actual, horizon = ordered["y"].to_numpy(), tested["horizon"].to_numpy()
    if not (numbers := features.select(pl.selectors.numeric())).width:
        return
    numbers = numbers[rows]
    values, commonest = numbers.to_numpy().astype(np.float64), frame["y"].mode().min()
    for lag in range(1, int(min(_MOST_LAGS, horizon.max(initial=0)))):
        lagged = actual[place - lag]
        # Sales of nothing match by chance, and a value that stays put matches the known one too.
        telling = (horizon > lag) & (lagged != commonest)
        telling &= lagged != actual[np.maximum(place - horizon.astype(np.intp), 0)]
        if telling.sum() < _FEWEST_MATCHES:
            continue
        matches = np.isclose(values[telling], lagged[telling, None], rtol=1e-6, atol=0).mean(axis=0)
        if matches.max() > 0.95:
            raise InputError(
                f"Column {quoted(numbers.columns[int(matches.argmax())])} holds the actual value "
                f"of {lag} step{'s' * (lag > 1)} before, and forecasts reach {horizon.max():g} "
                "steps ahead, so systems would see the future. Name it in drop, or set horizon to "
                f"{lag} or less."
            )

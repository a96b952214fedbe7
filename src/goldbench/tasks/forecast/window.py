"""Which actual values were to be forecast, in a gold that may also hold the past and the future."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.inputs import Column
from goldbench.io.columns.times import moments
from goldbench.tasks.forecast.roles import CUTOFF, SERIES, TIME
from goldbench.tasks.forecast.timeline import series_names

Placing = Mapping[str, Column]


def rows_to_forecast(
    gold: Placing, truth: Column, forecasts: Sequence[Placing], *, is_history: bool
) -> tuple[Ints, Ints | None]:
    """The gold's rows, and for each a row with its cutoff among all the forecasts end to end.

    Every series is owed as many steps as any got, so a system cannot leave out its hard rows.
    """
    unknown = np.zeros(len(truth), bool) if (gaps := truth.missing()) is None else gaps
    actual = _frame(gold).with_row_index("row").with_columns(known=~unknown).sort("series", "time")
    actual = actual.with_columns(step=pl.int_range(pl.len()).over("series"))
    made = pl.concat(map(_frame, forecasts)).with_row_index("forecast")
    asked = made.join(actual, on=["series", "time"])
    if asked.is_empty():
        return np.arange(len(truth)), np.zeros(len(truth), np.intp) if CUTOFF.name in made else None
    if CUTOFF.name not in made:
        owed = _from_one_origin(actual, asked, is_history=is_history).filter("known")
        return np.union1d(asked["row"], owed["row"]).astype(np.intp), None
    columns = ["row", CUTOFF.name, "forecast"]
    owed = _from_each_cutoff(actual, asked).filter("known")
    both = pl.concat([asked.select(columns), owed.select(columns)])
    both = both.unique(columns[:2], keep="first").sort(CUTOFF.name, "row")
    return both["row"].to_numpy().astype(np.intp), both["forecast"].to_numpy().astype(np.intp)


def _frame(placing: Placing) -> pl.DataFrame:
    times = {role: moments(placing[role]) for role in (TIME.name, CUTOFF.name) if role in placing}
    series = series_names(placing.get(SERIES.name), len(placing[TIME.name]))
    return pl.DataFrame({"series": series, **times})


def _from_one_origin(
    actual: pl.DataFrame, asked: pl.DataFrame, *, is_history: bool
) -> pl.DataFrame:
    step = pl.col("step")
    spans = asked.group_by("series").agg(first=step.min(), last=step.max())
    horizon, longest_past = spans.select(
        horizon=(pl.col("last") - pl.col("first")).max() + 1, past=pl.col("first").max()
    ).row(0)
    if longest_past < horizon and not is_history:
        # With no past to speak of, it is the test set itself.
        return actual
    start = pl.min_horizontal("first", pl.len().over("series").cast(pl.Int64) - horizon)
    skipped = pl.col("first").is_null() & pl.col("time").is_in(asked["time"].unique().implode())
    within = pl.col("first").is_not_null() & step.is_between(start, start + horizon - 1)
    return actual.join(spans, on="series", how="left").filter(skipped | within)


def _from_each_cutoff(actual: pl.DataFrame, asked: pl.DataFrame) -> pl.DataFrame:
    keys = ["series", CUTOFF.name]
    pairs = asked.unique(keys).select(*keys, "forecast")
    # A cutoff that most series have is owed to all of them.
    usual = pairs.filter(pl.len().over(CUTOFF.name) > pairs["series"].n_unique() / 2)
    usual = usual.unique(CUTOFF.name).drop("series")
    every = actual.select("series").unique().join(usual, how="cross")
    origins = pl.concat([pairs, every]).unique(keys).sort(CUTOFF.name)
    origins = origins.join_asof(
        actual.select("series", "time", start="step").sort("time"),
        left_on=CUTOFF.name,
        right_on="time",
        by="series",
        strategy="forward",
        allow_exact_matches=False,
        check_sortedness=False,
    )
    ahead = asked.join(origins, on=keys).select(ahead=pl.col("step") - pl.col("start")).unique()
    owed = origins.drop("time").join(ahead.filter(pl.col("ahead") >= 0), how="cross")
    owed = owed.with_columns(step=pl.col("start") + pl.col("ahead")).join(
        actual, ["series", "step"]
    )
    return owed.filter(pl.col("time").is_in(asked["time"].unique().implode()))

"""Whether a result is about its own dates alone, since they cannot show slower swings."""

import numpy as np

from goldbench.core.about import About, Window
from goldbench.core.arrays import Ints
from goldbench.core.inputs import Column
from goldbench.inference.tests import dependence as tests
from goldbench.io.columns.times import (
    SECOND,
    are_dates,
    is_epoch,
    on_a_calendar,
    time_steps,
)
from goldbench.io.schema.units import sampled_rows
from goldbench.scoring.losses import Losses
from goldbench.scoring.setup import Setup

_ALPHA = 0.004
_FEWEST_TIMES = 40
_YEAR = 360 * 86_400 * SECOND
"""A shorter window has not seen every season."""
_MOST_SLOW = 0.45


def short_window(setup: Setup) -> About:
    """The first and the last time, where they are too close to show how the losses swing."""
    column = setup.problem.items.columns.get(setup.problem.sampling.dated_by or "")
    if column is None or not setup.options.intervals:
        return {}
    times = time_steps(column) if setup.times is None else setup.times
    ends = column.take(np.array([times.argmin(), times.argmax()]))
    return window_of(ends, int(times.max()) + 1) or (_named(ends) if _drifts(setup, times) else {})


def window_of(ends: Column, times: int) -> About:
    """From the first and the last time, if they are within a year or have few between them."""
    seasonal = (are_dates(ends) or is_epoch(ends)) and np.ptp(on_a_calendar(ends)[0].utc) < _YEAR
    return _named(ends) if seasonal or times < _FEWEST_TIMES else {}


def _named(ends: Column) -> About:
    first, last = map(str, ends.texts())
    if are_dates(ends) or is_epoch(ends):
        local = on_a_calendar(ends)[0].local.astype("datetime64[us]")
        first, last = np.datetime_as_string(local, "D").tolist()
    return {"window": Window(first=first, last=last)}


def _drifts(setup: Setup, times: Ints) -> bool:
    """Whether the losses change so slowly that the series shows too few of their swings."""
    losses = Losses(setup.problem, setup.cleaned.inputs, sampled_rows(len(times)))
    codes = np.unique(times[losses.items], return_inverse=True)[1]
    counts = np.bincount(codes)
    return any(
        tests.is_autocorrelated(tests.centred_ranks(means), _ALPHA / len(losses.values))
        and tests.slow_share(means) > _MOST_SLOW
        for means in (np.bincount(codes, values) / counts for values in losses.values)
    )

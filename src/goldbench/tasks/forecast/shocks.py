"""Whether many series move together on a date, so that they are fewer than they seem."""

import numpy as np
import scipy

from goldbench.core.arrays import Ints
from goldbench.core.inputs import Column, Inputs, numbers_or_nan
from goldbench.inference.tests.dependence import within
from goldbench.io.columns.times import are_dates
from goldbench.tasks.forecast.roles import CUTOFF
from goldbench.tasks.forecast.timeline import Observed

_ENOUGH_CUTOFFS, _ENOUGH_TIMES = 5, 40
_ALPHA = 0.02
_MOST_SYSTEMS = 4


def share_shocks(inputs: Inputs, observed: Observed, time: Column) -> bool:
    """In one short window, the size of the errors grows with the horizon, which is no shock.

    There the errors must move the same way on a date, as a holiday or the weather moves them.
    """
    frame = observed.frame
    series, times = (
        frame[name].rank("dense").fill_null(0).to_numpy() for name in ("series", "time")
    )
    if not are_dates(time) and not _end_together(series, times):
        return False
    if CUTOFF.name in frame and frame[CUTOFF.name].n_unique() >= _ENOUGH_CUTOFFS:
        return True
    truth = numbers_or_nan(inputs.gold.columns["truth"])
    answers = [one.columns.get("prediction") for one in inputs.systems[:_MOST_SYSTEMS]]
    errors = [np.nan_to_num(numbers_or_nan(one) - truth) for one in answers if one is not None]
    return times.max() >= _ENOUGH_TIMES or any(
        _by_chance(within(one, series), series, times) < _ALPHA / len(errors) for one in errors
    )


def _end_together(series: Ints, times: Ints) -> bool:
    """Numbered steps are the same moments only if the series were cut at one of them.

    Where many others end together at a second step, each series counts from its own start.
    """
    last = np.zeros(series.max() + 1, times.dtype)
    np.maximum.at(last, series, times)
    second, most = np.sort(np.bincount(last[1:], minlength=2))[-2:] / max(series.max(), 1)
    return bool(most >= 1 / 2 and second < 1 / 4)


def _by_chance(errors: np.ndarray, series: Ints, times: Ints) -> float:
    """The p-value of the dates' mean errors, where each series counts the same at any scale."""
    scale = np.sqrt(np.bincount(series, errors**2))[series]
    errors = errors / np.where(scale > 0, scale, 1)
    sums, squares = np.bincount(times, errors), np.bincount(times, errors**2)
    seen = squares > 0
    df = np.count_nonzero(seen)
    return float(scipy.special.chdtrc(df, (sums[seen] ** 2 / squares[seen]).sum())) if df else 1.0

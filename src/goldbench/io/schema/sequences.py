"""Signs that a table with no ids lists its items several times: its truths come in one order."""

import operator

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.inputs import Column

_GLANCE, _FEWEST, _MOST_SYSTEMS, _LONGEST_PERIOD = 200, 20, 20, 12


def comes_again(truth: Column | None) -> bool:
    """Whether it is one sequence several times, block by block or row by row."""
    if truth is None:
        return False
    size = len(truth)
    for times in (times for times in range(2, _MOST_SYSTEMS + 1) if size % times == 0):
        rows = np.arange(min(size // times, _GLANCE))
        for first, second in ((rows, rows + size // times), (rows * times, rows * times + 1)):
            if _is_one_sequence(_cells(truth, first), _cells(truth, second)):
                return True
    return False


def start_and_end_alike(truth: Column, part: Ints) -> bool:
    """Whether two parts have one sequence, though either may lack some rows."""
    ours, theirs = (np.flatnonzero(part == code) for code in (0, 1))
    size = min(len(ours), len(theirs), 3 * _GLANCE) // 3
    ends = ((ours[:size], theirs[:size]), (ours[::-1][:size], theirs[::-1][:size]))
    return any(_is_one_sequence(_cells(truth, one), _cells(truth, other)) for one, other in ends)


def _cells(truth: Column, rows: Ints) -> list[str | None]:
    return list(truth.take(rows).texts())


def _is_one_sequence(ours: list[str | None], theirs: list[str | None]) -> bool:
    """Classes that are sorted, or that take turns, come in one order by design."""
    if len(ours) < _FEWEST or ours != theirs:
        return False
    periods = range(1, _LONGEST_PERIOD + 1)
    return all(sum(map(operator.ne, ours, ours[lag:])) >= _FEWEST / 4 for lag in periods)

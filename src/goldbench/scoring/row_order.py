"""Whether the order of the rows is an order in time, as their losses show."""

from itertools import chain
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import Inputs
from goldbench.inference.tests import dependence as tests
from goldbench.io.schema.levels import Levels
from goldbench.scoring.losses import Losses
from goldbench.tasks.problem import Problem

_FEWEST_ITEMS = 20
_MOST_IN_ORDER = 4_000
_ALPHA = 0.02
"""A false alarm only widens the intervals a little."""
_SHORT, _LOCAL_ALPHAS = 150, (0.003, 0.04)
"""To tell a series from a sorted file, which it would cost much. A short one shows little."""
_LEAST_EFFECT = 1.2
_FEW_CHANGES = 6
_RUNS, _LONGEST_RUN = 128, 512


def is_serial(problem: Problem[Any], inputs: Inputs) -> bool:
    """From a bounded number of items: neighbours in the middle, and runs from all over."""
    items = _independent_items(problem)
    count = len(problem.items) if items is None else len(items)
    if count < _FEWEST_ITEMS:
        return False

    def losses(places: Ints) -> Losses:
        return Losses(problem, inputs, places if items is None else items[places])

    start = max(0, (count - _MOST_IN_ORDER) // 2)
    middle = losses(np.arange(start, min(count, start + _MOST_IN_ORDER)))
    if _neighbours_are_alike(middle):
        return True
    if count < _MOST_IN_ORDER:
        return False
    # In a large file, a wander too slight to show between neighbours outweighs all other noise.
    step = count // _RUNS
    places = np.arange(_RUNS)[:, None] * step + np.arange(min(step, _LONGEST_RUN) // 2 * 2)
    runs = losses(places.ravel())
    return any(tests.wanders(one.reshape(places.shape)) for one in runs.values) and not _is_sorted(
        middle
    )


def _independent_items(problem: Problem[Any]) -> Ints | None:
    """Where groups lie in blocks, the first row of each: the others are allowed for."""
    if (group := problem.items.columns.get("group")) is None:
        return None
    codes = group.keys().codes
    if not Levels(group, codes, ordered=False).in_blocks:
        return None
    return np.flatnonzero(np.diff(codes, prepend=-1))


def _neighbours_are_alike(losses: Losses) -> bool:
    alpha = _ALPHA / max(len(losses.ranks), 1)
    suspects = [one for one in losses.ranks if tests.is_autocorrelated(one, alpha)]
    if not suspects or _is_sorted(losses):
        return False
    keys = [*losses.gold, *losses.answers]
    runs = _runs(keys, len(losses.items))
    # Sorting by a number puts the copies of a row side by side.
    fresh = np.arange(len(runs))
    if any(_is_monotone(key, runs) for key in keys):
        fresh = np.flatnonzero(np.diff(keys, prepend=np.nan).any(axis=0))
    return len(fresh) >= _FEWEST_ITEMS and any(
        tests.is_autocorrelated(left := tests.within(ranks[fresh], runs[fresh]), alpha)
        and tests.is_locally_autocorrelated(left, _LOCAL_ALPHAS[len(runs) < _SHORT])
        # A pattern that repeats has like neighbours too, but evens out.
        and tests.serial_design_effect(left) > _LEAST_EFFECT
        for ranks in suspects
    )


def _is_sorted(losses: Losses) -> bool:
    """By a loss, by a label and then a number, or by the cells of a table of counts."""
    keys = [*losses.gold, *losses.answers]
    runs, cells = _runs(keys, len(losses.items)), np.array([*keys, *losses.own])
    starts = np.flatnonzero(np.diff(cells, prepend=np.nan).any(axis=0))
    if len(starts) <= len(runs) / 3 and len(starts) == np.unique(cells[:, starts], axis=1).shape[1]:
        return True
    if any(map(_is_laid_out, losses.own)):
        return True
    short = len(runs) < _SHORT
    return any(
        _is_monotone(one, runs) for one in chain(losses.own, keys if runs[-1] or short else ())
    )


def _is_laid_out(losses: Floats) -> bool:
    """Whether right and wrong come in a few blocks or in fixed turns, as no noise makes them."""
    changes = np.flatnonzero(np.diff(losses))
    if not len(changes) or len(np.unique(losses[np.append(0, changes + 1)])) > 2:
        return False
    lengths = np.diff(changes)
    if len(changes) <= _FEW_CHANGES:
        return len(losses) >= _SHORT
    return all(np.bincount(own).max() >= 0.8 * len(own) for own in (lengths[::2], lengths[1::2]))


def _runs(keys: list[Floats], size: int) -> Ints:
    """The run of each item, if the items are gathered by the value of a label. Else all 0."""
    for key in keys:
        runs = np.concatenate([[0], np.cumsum(key[1:] != key[:-1])])
        if 1 < runs[-1] + 1 == len(np.unique(key)) <= size / 3:
            return runs
    return np.zeros(size, np.int64)


def _is_monotone(values: Floats, runs: Ints) -> bool:
    """Within each run. One turn is allowed, as in the size of a sorted residual."""
    steps = np.sign(np.diff(values))
    moves = (steps != 0) & (runs[1:] == runs[:-1])
    steps, runs = steps[moves], runs[1:][moves]
    turns = np.count_nonzero((steps[1:] != steps[:-1]) & (runs[1:] == runs[:-1]))
    return bool(len(steps) and turns <= 1)

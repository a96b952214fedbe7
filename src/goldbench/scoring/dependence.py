"""Notices, from the items' losses, that they are not the independent units they are taken for."""

import math
from collections.abc import Mapping
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.doubts import Doubt
from goldbench.core.errors import quoted
from goldbench.core.inputs import Column, Levels, numbers_or_nan
from goldbench.core.objects import cached_property, frozen
from goldbench.core.rows import Rows
from goldbench.inference.tests import dependence as tests
from goldbench.io.schema.other_columns import FEWEST_LEVELS, levels_of
from goldbench.scoring.setup import Setup

_FEWEST_ITEMS = 40
_MOST_UNEVEN = 10
_LEAST_WIDENING = 1.15
_ALPHA = 0.004
"""For the order, and again for all the columns together."""
_MOST_IN_ORDER = 4_000
_MOST_SAMPLED = 20_000
_MOST_CELLS = 4_000_000
_MOST_SYSTEMS = 4
_MOST_SLOW = 0.45

_SLOW_DRIFT = Doubt(
    "slow-drift",
    "warning",
    "Most of the variation in the errors is slow, so this series shows few of its swings. "
    "Other periods may differ by more than the intervals allow.",
    "Use a longer series, or read the result as being about this period alone.",
    note="errors drift slowly, so the interval may be too narrow",
)


class _Cluster(NamedTuple):
    widening: float
    levels: Levels


@frozen(eq=False)
class _Losses:
    """Of some items: each system's, and each one's difference from the first."""

    setup: Setup
    items: Ints

    @cached_property
    def own(self) -> list[Floats]:
        problem = self.setup.problem
        systems: Mapping[str, Rows] = problem.systems
        baseline = self.setup.problem.baseline
        judged = islice((rows for name, rows in systems.items() if name != baseline), _MOST_SYSTEMS)
        return [
            np.nan_to_num(problem.losses(rows.take(self.items))).clip(-1e50, 1e50)
            for rows in judged
        ]

    @cached_property
    def series(self) -> list[tuple[Floats, Floats]]:
        """The values and the ranks of each."""
        every = [*self.own, *(one - self.own[0] for one in self.own[1:])]
        found = [(one, tests.centred_ranks(one)) for one in every if one.min() < one.max()]
        if (name := self.setup.problem.stratified_by) is None:
            return found
        codes = self.setup.problem.items.by[name].take(self.items).keys().codes
        strata = np.unique(codes, return_inverse=True)[1]
        found = [(tests.within(one, strata), tests.within(ranks, strata)) for one, ranks in found]
        return [one for one in found if np.ptp(one[1]) > 1e-9]

    @cached_property
    def gold(self) -> list[Floats]:
        gold = self.setup.cleaned.inputs.gold
        return self._values([gold.columns["truth"]] if "truth" in gold.columns else [])

    @cached_property
    def answers(self) -> list[Floats]:
        systems = self.setup.cleaned.inputs.systems[:_MOST_SYSTEMS]
        return self._values(
            [
                c
                for one in systems
                for c in (*one.columns.values(), *islice(one.probabilities.values(), 2))
            ]
        )

    def _values(self, columns: list[Column]) -> list[Floats]:
        taken = (column.take(self.items) for column in columns)
        return [
            np.nan_to_num(numbers_or_nan(one))
            if one.kind == "real"
            else one.keys().codes.astype(np.float64)
            for one in taken
            if one.kind != "list"
        ]


def dependence_doubts(setup: Setup, size: int) -> list[Doubt]:
    """At most one for a column and one for the order, from a bounded number of the items."""
    if size < _FEWEST_ITEMS:
        return []
    if setup.times is not None:
        return [_SLOW_DRIFT] if _drifts(_Losses(setup, _drawn(size)), setup.times) else []
    start = max(0, (size - _MOST_IN_ORDER) // 2)
    stretch = _Losses(
        setup, _one_of_each_group(setup, np.arange(start, min(size, start + _MOST_IN_ORDER)))
    )
    cluster = _worst_cluster(stretch, size)
    doubts = [] if cluster is None else [_column_doubt(setup, cluster)]
    widening = _serial_widening(stretch)
    # Levels that lie together in the file look serial too, and their column is the better remedy.
    if widening > (_LEAST_WIDENING if cluster is None else _LEAST_WIDENING * cluster.widening):
        doubts.append(_order_doubt(widening))
    return doubts


def _drawn(size: int) -> Ints:
    rng = np.random.default_rng(0)
    return np.sort(rng.choice(size, min(size, _MOST_SAMPLED), replace=False, shuffle=False))


def _drifts(losses: _Losses, times: Ints) -> bool:
    """Whether the losses change so slowly that the series shows too few of their swings."""
    codes = np.unique(times[losses.items], return_inverse=True)[1]
    counts = np.bincount(codes)
    by_time = (np.bincount(codes, values) / counts for values, _ in losses.series)
    return len(counts) >= _FEWEST_ITEMS and any(
        tests.is_autocorrelated(tests.centred_ranks(means), _ALPHA / len(losses.series))
        and tests.slow_share(means) > _MOST_SLOW
        for means in by_time
    )


def _one_of_each_group(setup: Setup, items: Ints) -> Ints:
    """What was declared is allowed for, so only dependence between groups is of interest."""
    if (group := setup.problem.items.columns.get("group")) is None:
        return items
    return items[np.sort(np.unique(group.keys().codes[items], return_index=True)[1])]


def _serial_widening(losses: _Losses) -> float:
    if len(losses.items) < _FEWEST_ITEMS:
        return 1.0
    alpha = _ALPHA / max(len(losses.series), 1)
    suspects = [one for one in losses.series if tests.is_autocorrelated(one[1], alpha)]
    if not suspects:
        return 1.0
    keys = [*losses.gold, *losses.answers]
    runs = _runs(keys, len(losses.items))
    if any(_is_sorted(one, runs) for one in chain(losses.own, keys if runs[-1] else ())):
        return 1.0
    # Sorting by a number puts the copies of a row side by side.
    fresh = np.arange(len(runs))
    if any(_is_sorted(key, runs) for key in keys):
        fresh = np.flatnonzero(np.diff(keys, prepend=np.nan).any(axis=0))
    effects = [
        tests.serial_design_effect(tests.within(values, runs))
        for values, ranks in suspects
        if len(fresh) >= _FEWEST_ITEMS
        and tests.is_autocorrelated(left := tests.within(ranks[fresh], runs[fresh]), alpha)
        and tests.is_locally_autocorrelated(left)
    ]
    return math.sqrt(max(effects, default=1.0))


def _runs(keys: list[Floats], size: int) -> Ints:
    """The run of each item, if the items are gathered by the value of a label. Else all 0."""
    for key in keys:
        runs = np.concatenate([[0], np.cumsum(key[1:] != key[:-1])])
        if 1 < runs[-1] + 1 == len(np.unique(key)) <= size / 3:
            return runs
    return np.zeros(size, np.int64)


def _is_sorted(values: Floats, runs: Ints) -> bool:
    """Within each run. One turn is allowed, as in the size of a sorted residual."""
    steps = np.sign(np.diff(values))
    moves = (steps != 0) & (runs[1:] == runs[:-1])
    steps, runs = steps[moves], runs[1:][moves]
    turns = np.count_nonzero((steps[1:] != steps[:-1]) & (runs[1:] == runs[:-1]))
    return bool(len(steps) and turns <= 1)


def _worst_cluster(stretch: _Losses, size: int) -> _Cluster | None:
    setup = stretch.setup
    inputs = setup.cleaned.inputs
    named = [c for c in (inputs.gold.columns.get("id"), *inputs.gold.by.values()) if c is not None]
    if not named and inputs.others is None:
        return None
    losses, share = stretch, min(1.0, _MOST_SAMPLED / size)
    if size > _MOST_IN_ORDER:
        losses = _Losses(setup, _one_of_each_group(setup, _drawn(size)))
    items = losses.items
    columns = chain(
        (levels_of(column.take(items)) for column in named),
        () if inputs.others is None else inputs.others.levels(items),
    )
    candidates = [
        c
        for c in islice(columns, _MOST_CELLS // max(len(items), 1000))
        if c and _is_id_like(c.codes)
    ]
    if not candidates or not losses.series:
        return None
    alpha = _ALPHA / len(candidates) / len(losses.series)
    found = [_Cluster(_widening(losses, one, alpha, share), one) for one in candidates]
    worst = max(found, key=lambda one: one.widening)
    return worst if worst.widening > _LEAST_WIDENING else None


def _is_id_like(codes: Ints) -> bool:
    return bool(np.count_nonzero(np.bincount(codes[codes >= 0]) > 1) >= FEWEST_LEVELS)


def _evened(codes: Ints, sizes: Ints) -> Ints:
    """The filled rows, but of a vast level only some, lest it drown the others."""
    rows = np.flatnonzero(codes >= 0)
    if sizes.max() <= (most := _MOST_UNEVEN * np.median(sizes)):
        return rows
    chance = most / sizes[codes[rows]]
    return rows[np.random.default_rng(0).random(len(rows)) < chance]


def _widening(losses: _Losses, levels: Levels, alpha: float, share: float) -> float:
    """By Kish's design effect. `share` is the part of all the items that these are."""
    sizes = np.bincount(levels.codes[levels.codes >= 0])
    filled = _evened(levels.codes, sizes)
    codes = levels.codes[filled]
    # Chance never gives every value the same count, so such numbers are no measurement.
    may_measure = levels.ordered and sizes.min() < sizes.max()
    correlations = []
    for values, ranks in losses.series:
        if not tests.is_clustered(left := ranks[filled], codes, alpha):
            continue
        # Classes differ in difficulty, and so do the levels of any column that tells the class.
        for gold in losses.gold if losses.setup.problem.classes else ():
            left = tests.within(left, np.unique(gold[filled], return_inverse=True)[1])
        if (
            tests.is_clustered(left, codes, alpha)
            and (not may_measure or tests.is_locally_clustered(left, codes))
            and not any(_is_copy(codes, answer[filled]) for answer in losses.answers)
        ):
            correlations.append(tests.intraclass_correlation(values[filled], codes))
    companions = sizes @ (sizes - 1.0) / len(levels.codes) / share
    return math.sqrt(1 + companions * min(max([0.0, *correlations]), 1.0))


def _is_copy(codes: Ints, values: Floats) -> bool:
    others = np.unique(values, return_inverse=True)[1]
    return bool(len(np.unique(codes * len(codes) + others)) == others.max() + 1 == codes.max() + 1)


def _column_doubt(setup: Setup, cluster: _Cluster) -> Doubt:
    name, items = cluster.levels.name, setup.problem.items
    remedy = f"Pass --group {quoted(name)} if its values are a sample of many more."
    if (ids := items.columns.get("id")) is not None and ids.name == name:
        remedy = (
            "Pass --sample with the column that numbers the answers to one id, or --group "
            f"{quoted(name)}."
        )
    return _doubt(
        f"Errors are alike within each value of {quoted(name)}",
        cluster.widening,
        remedy,
        name,
    )


def _order_doubt(widening: float) -> Doubt:
    return _doubt(
        "Errors are serially correlated in the order of the rows",
        widening,
        "Pass --time with the column of dates, or --group with what neighbouring rows share.",
        None,
    )


def _doubt(pattern: str, widening: float, remedy: str, column: str | None) -> Doubt:
    times = f"about {widening:.{int(widening < 10)}f} times as wide"
    return Doubt(
        "dependence-suspected",
        "warning",
        f"{pattern}, so the rows seem not to be independent. If so, intervals should be {times}, "
        "and a gap may be chance.",
        remedy,
        {"column": column, "widening": round(widening, 2)},
        note=f"rows seem dependent: the interval may need to be {times}",
    )

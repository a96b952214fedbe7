"""Some items' losses, from which their dependence is judged."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import Column, Inputs, numbers_or_nan
from goldbench.inference.tests.dependence import centred_ranks, within
from goldbench.tasks.problem import Problem

_MOST_SYSTEMS = 4


@dataclass(frozen=True, eq=False)
class Losses:
    """Each system's on these items, and each one's difference from the first."""

    problem: Problem[Any]
    inputs: Inputs
    """Those from which the problem was prepared."""
    items: Ints

    @cached_property
    def own(self) -> list[Floats]:
        return [
            np.nan_to_num(self.problem.losses(rows.take(self.items))).clip(-1e50, 1e50)
            for rows in islice(self.problem.rivals.values(), _MOST_SYSTEMS)
        ]

    @cached_property
    def _varying(self) -> list[Floats]:
        every = [*self.own, *(one - self.own[0] for one in self.own[1:])]
        return [one for one in every if one.min() < one.max()]

    @cached_property
    def values(self) -> list[Floats]:
        """The losses and their differences, without those that are constant."""
        return self._within_strata(self._varying)

    @cached_property
    def ranks(self) -> list[Floats]:
        """The same as ranks, so that no few large losses decide a test."""
        return self._within_strata([centred_ranks(one) for one in self._varying])

    @cached_property
    def gold(self) -> list[Floats]:
        columns = self.inputs.gold.columns
        return self._numbers([columns["truth"]] if "truth" in columns else [])

    @cached_property
    def answers(self) -> list[Floats]:
        return self._numbers(
            [
                column
                for one in self.inputs.systems[:_MOST_SYSTEMS]
                for column in (*one.columns.values(), *islice(one.probabilities.values(), 2))
            ]
        )

    def _within_strata(self, series: list[Floats]) -> list[Floats]:
        """The fixed parts of a test are known to differ."""
        if (name := self.problem.sampling.stratified_by) is None:
            return series
        codes = self.problem.items.by[name].take(self.items).keys().codes
        strata = np.unique(codes, return_inverse=True)[1]
        return [left for one in series if np.ptp(left := within(one, strata)) > 1e-9]

    def _numbers(self, columns: list[Column]) -> list[Floats]:
        taken = (column.take(self.items) for column in columns)
        return [
            np.nan_to_num(numbers_or_nan(one))
            if one.kind == "real"
            else one.keys().codes.astype(np.float64)
            for one in taken
            if one.kind != "list"
        ]

"""What the checks share: the data, the options, and one default model, fitted if asked."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from goldbench.audits.data import Data
from goldbench.audits.model import MOST_CLASSES, CrossFit, cross_fit
from goldbench.audits.outcome import NotRun
from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, quoted
from goldbench.core.labels import Labels
from goldbench.inference.intervals.average import Average

_MOST_LABELS = 5_000
_FEWEST_ROWS = 30
_FEWEST_UNITS = 5


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    """An audit's settings: confidence level, seed and the goals of its sample size analysis."""

    level: float = 0.95
    seed: int = 0
    width: float | None = None
    """Of the whole interval, from its low end to its high end."""
    gap: float | None = None
    power: float = 0.8
    disagreement: float | None = None
    """The share of rows that exactly one of two systems gets right."""

    def __post_init__(self) -> None:
        for name, low, high, wanted in (
            ("width", 1e-100, math.inf, "above 0, such as 0.05"),
            ("gap", 1e-100, math.inf, "above 0, such as 0.02"),
            ("power", 0.5, 0.999, "from 0.5 to 0.999, such as 0.8"),
            ("disagreement", 1e-4, 1, "from 0.0001 to 1, such as 0.1"),
        ):
            value = getattr(self, name)
            fits = isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high
            if not fits and (value is not None or name == "power"):
                raise InputError(f"{name} is {quoted(value)}. Give a number {wanted}.")


@dataclass(frozen=True, eq=False)
class Study:
    """What the checks of one audit share: the data, the options and the default model.

    Each `need_` method raises `NotRun` if the data lacks what it names.
    """

    data: Data
    options: AuditOptions

    def rng(self) -> np.random.Generator:
        """A fresh stream, so that no check's result depends on which others ran."""
        return np.random.default_rng([self.options.seed, 0xA0D17])

    def sample(self, rows: Ints, most: int) -> Ints:
        """At most so many of these rows, in random order."""
        return self.rng().permutation(rows)[:most]

    def independent(self, rows: Ints) -> Ints:
        """One random row of each group, for tests that take rows to be independent."""
        if self.data.groups is None:
            return rows
        rows = self.sample(rows, len(rows))
        return np.sort(rows[np.unique(self.data.units[rows], return_index=True)[1]])

    def need_inputs(self) -> None:
        if not self.data.inputs.width:
            raise NotRun("no input columns")

    def need_test_file(self) -> None:
        if not len(self.data.test):
            raise NotRun("no test data")

    def need_both_sides(self, *, labelled: bool = False) -> tuple[Ints, Ints]:
        """Independent rows of each file."""
        self.need_test_file()
        sides = [self.data.training, self.data.test]
        if labelled:
            sides = [self.data.with_gold(rows) for rows in sides]
            if not len(sides[1]):
                raise NotRun("the test data has no labels")
        elif not self.data.shared_inputs.width:
            raise NotRun("no input columns in common")
        first, second = map(self.independent, sides)
        if min(len(first), len(second)) < _FEWEST_UNITS:
            raise NotRun(f"under {_FEWEST_UNITS} {self.unit}s in a file")
        return first, second

    def need_gold(self, rows: Ints) -> Ints:
        if not len(rows := self.data.with_gold(rows)):
            raise NotRun("no labels")
        return rows

    def need_classes(self) -> Labels:
        if self.data.classes is None:
            raise NotRun("the labels are not classes")
        if len(self.data.classes.names) > _MOST_LABELS:
            raise NotRun(f"over {_MOST_LABELS:,} classes")
        return self.data.classes

    def need_learnable(self) -> None:
        if self.data.classes is None and self.data.numbers is None:
            raise NotRun("needs classes or numbers")

    def need_model(self) -> CrossFit:
        data = self.data
        self.need_learnable()
        self.need_inputs()
        rows = data.with_gold(data.training)
        if len(rows) < _FEWEST_ROWS:
            raise NotRun(f"under {_FEWEST_ROWS} labelled rows")
        if len(np.unique(data.units[rows])) < _FEWEST_UNITS:
            raise NotRun(f"under {_FEWEST_UNITS} groups")
        if np.ptp(data.gold[rows]) == 0:
            raise NotRun("all labels are the same")
        if data.classes is not None and len(data.classes.names) > MOST_CLASSES:
            raise NotRun(f"over {MOST_CLASSES} classes")
        return self._model

    @cached_property
    def _model(self) -> CrossFit:
        return cross_fit(self.data, self.rng())

    @property
    def unit(self) -> str:
        return "row" if self.data.groups is None else "group"

    @property
    def metric(self) -> str:
        return "accuracy" if self.data.numbers is None else "mae"

    def average(self, rows: Ints, scores: Floats) -> Average:
        """`metric` from its value on each of these rows."""
        ends = (0, 1 if self.data.numbers is None else math.inf)
        groups = None if self.data.groups is None else self.data.units[rows]
        return Average(scores, groups, ends, self.options.seed)

    def own_scores(self, rows: Ints) -> tuple[Ints, Floats]:
        """Those of the rows that the user's system answered, and `metric` on each."""
        data = self.data
        if data.predictions is None:
            return rows[:0], np.zeros(0)
        rows = data.with_gold(rows[~np.isnan(data.predictions[rows])])
        return rows, data.scores(data.predictions[rows], rows)

"""The optional hooks of a `Problem`, by the part that calls them. Each default suits most tasks."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import Best, Drawing, Estimate, Finding
from goldbench.core.rows import Rows
from goldbench.core.tally import Tally
from goldbench.tasks.chance import Answered
from goldbench.tasks.fold_scale import FoldScale

R = TypeVar("R", bound=Rows)
Measure = Callable[[str, Metric], Estimate]
"""Gives a system's estimate of a metric, as the report would."""


@dataclass(frozen=True, kw_only=True)
class Breakdown:
    """Slices that belong to the task's own answer, such as protected groups or horizons."""

    name: str
    title: str
    slices: Sequence[tuple[Mapping[str, str], Ints]]
    metrics: Sequence[Metric]
    shown: int | None = None
    """How many of the metrics the table has."""
    drawing: Drawing | None = None
    """Of a curve of the first metric, for slices that lie at `places` on an axis."""
    places: Sequence[float] = ()


class ItemScores(NamedTuple):
    """A number for each item whose mean is a metric of this name, such as 0 or 1 for accuracy."""

    name: str
    values: Floats
    best: Best
    range: tuple[float, float] = (0, math.inf)
    classes: Ints | None = None
    """The gold's class of each item, where a mix of classes can make a slice hard."""
    meaning: str = ""
    """For a name that is no metric's."""

    @property
    def losses(self) -> Floats:
        """How far each is from the best there can be, or else from the best there is."""
        if self.best == "high":
            top = self.range[1] if math.isfinite(self.range[1]) else self.values.max()
            return np.asarray(top - self.values)
        return np.asarray(self.values - min(0, self.values.min()))


class ForOwnMetrics(Generic[R]):
    """What a user's own metric is called with."""

    def arguments(self, rows: R, needs: str) -> tuple[Any, Any]:
        """Gold and answers as arrays with one entry per item."""
        raise InputError("This task takes no metric of your own. Choose a built-in one.")

    def score_need(self) -> str:
        """The need of a metric that takes scores."""
        return "scores"

    def keywords(self) -> Mapping[str, Any]:
        """Further arguments, passed if the metric takes them."""
        return {}


class ForFolds(Generic[R]):
    """What cross-validation asks."""

    def suits_fold(self, metric: Metric, rows: R) -> bool:
        """Whether the metric on one fold's rows estimates what it is on all, without much bias."""
        return True

    def fold_scale(self, folds: Sequence[Ints], first_pass: int) -> FoldScale | None:
        """If these folds' scores cannot be ranked together. The first pass has no item twice."""
        return None

    def fitted_settings(self) -> Mapping[str, Mapping[str, float]]:
        """By system and role, what a `fitted` option chose, to go with answers to other items."""
        return {}


class ForGates(Generic[R]):
    """What a gate asks."""

    def safeguards(self, rows: R, named: Sequence[Metric]) -> Sequence[Metric]:
        """What a gate judges too, for each kind of answer in `rows` that `named` does not see."""
        return ()

    def winnable(self, rows: R) -> Bools:
        """The items on which one system can do better than another."""
        return np.ones(len(rows), dtype=bool)


class ForMonitors(Generic[R]):
    """What a monitor asks while labels have not arrived."""

    def expected(self, reference: R, rows: R) -> tuple[R, Ints] | None:
        """Each row under every gold that it may have, weighted by the chance of that.

        The chances are calibrated on the `reference`. It also gives the row that each stands for.
        None if the answers say nothing of them.
        """
        return None


class ForReports(Generic[R]):
    """What a result shows beyond the metrics that were asked for."""

    def by_class(self, metric: Metric) -> Metric | None:
        """A per-class form to report under the name of this overall metric."""
        return None

    def suits_slices(self, metric: Metric) -> bool:
        """Whether a default metric is measured on each slice too."""
        return True

    def breakdown(self, metrics: Sequence[Metric], options: Options) -> Breakdown | None:
        """The slices that belong to the task's own answer."""
        return None

    def conclusions(
        self, system: str, metrics: Sequence[Metric], measure: Measure
    ) -> Iterable[str]:
        """What the system's numbers mean, where the verdict does not say it."""
        return ()

    def remarks(self, system: str, total: Tally, metrics: Sequence[Metric]) -> list[Finding]:
        """What a system's tally shows that a reader of these metrics should know."""
        return []

    def pairs(self, rows: R) -> Answered | None:
        """The gold's values beside the system's, by which it is held against chance."""
        return None

    def severity(self, rows: R) -> Floats | None:
        """The losses with their ties broken, if the worst errors are to be listed by that."""
        return None


@dataclass(frozen=True, kw_only=True, eq=False)
class ForStreams:
    """What tallying in parts asks, in a task that streams."""

    needs_all_rows: str | None = None
    """Why these rows cannot be tallied as a part, and the remedy."""

    def examples(self) -> Mapping[Hashable, int]:
        """For each class and side, an item whose children show it."""
        return {}

"""What a task gives to scoring: checked rows, their losses, and whatever else is worth showing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from goldbench.core.about import About
from goldbench.core.arrays import Floats, Ints
from goldbench.core.inputs import Gold
from goldbench.core.metric import Form, Metric
from goldbench.core.options import Options
from goldbench.core.result import Curve, Finding, Listing
from goldbench.inference.resampling.units import Units
from goldbench.tasks.hooks import (
    ForFolds,
    ForGates,
    ForMonitors,
    ForOwnMetrics,
    ForReports,
    ForStreams,
    ItemScores,
    R,
)


@dataclass(frozen=True)
class Details:
    """What a task has to show beside the estimates."""

    curves: Sequence[Curve] = ()
    tables: Mapping[str, Listing] = field(default_factory=dict)
    findings: Sequence[Finding] = ()


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """How a problem's items were drawn, where they are not plain independent rows."""

    group_unit: str = "group"
    """What a group of items is called."""
    compound: bool = False
    """Whether an item holds many outcomes, as an image holds boxes."""
    poolable: bool = True
    """Whether an answer means something alone, as a cluster's number or a relative risk does not.

    Only then can folds be scored together, or an item's loss be told without the other items.
    """
    stratified_by: str | None = None
    """The slice whose levels are the fixed parts of the test, and are known to differ."""
    dated_by: str | None = "time"
    """The role of the column that says when each item happened."""


COMPOUND = Sampling(compound=True)


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem(
    ForOwnMetrics[R], ForFolds[R], ForGates[R], ForMonitors[R], ForReports[R], ForStreams
):
    """Inputs that a task has checked. Every system has the same items in the same order.

    A task must give `systems`, `items`, `defaults` and `losses`. Its bases hold optional hooks.
    """

    systems: Mapping[str, R]
    items: Gold
    """One row per item, for its `id`, `group` and `by` columns."""
    defaults: Sequence[str]
    """The metrics to measure if none is named, the deciding one first."""
    unit: str = "row"
    classes: tuple[str, ...] = ()
    positive: str | None = None
    findings: Sequence[Finding] = ()
    about: About = field(default_factory=About)
    """Choices that the result should state, such as a threshold."""
    baseline: str | None = None
    """The system that goldbench added, which ignores the inputs."""
    sampling: Sampling = Sampling()

    @property
    def rivals(self) -> dict[str, R]:
        """The user's own systems."""
        return {name: rows for name, rows in self.systems.items() if name != self.baseline}

    def losses(self, rows: R) -> Floats:
        """How wrong each item is, with 0 for right."""
        raise NotImplementedError

    def item_scores(self, rows: R, metric: Metric | None) -> ItemScores:
        """What each item adds to this metric, or to the nearest that is a mean over the items."""
        if metric and metric.form is Form.PER_UNIT and metric.best in ("high", "low"):
            values = np.asarray(metric.function(rows), dtype=np.float64)
            if values.shape == (len(rows),) and np.isfinite(values).all():
                return ItemScores(metric.name, values, metric.best, metric.range)
        return ItemScores("loss", self.losses(rows), "low")

    def describe(self, rows: R, items: Ints) -> Mapping[str, Sequence[Any]]:
        """Columns that show these items to a reader, such as `truth` and `prediction`."""
        return {}

    def fit(self, metric: Metric) -> Metric:
        """The metric as it applies here. Raises `InputError` if it does not."""
        return metric

    def named(self, name: str) -> Metric | None:
        """A metric that takes its name from the data."""
        return None

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        """Curves, tables and findings to show beside these metrics."""
        return Details()

    def narrowed(self, systems: Mapping[str, R], items: Ints) -> Self:
        """The problem on some of its items, whose rows are already taken."""
        return replace(self, systems=systems, items=self.items.take(items))

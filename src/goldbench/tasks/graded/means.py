"""The means of an outcome: over all items, over those that have it, and over a suite's tasks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.metric import Form, Metric
from goldbench.core.tally import Buckets
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.inference.resampling.means import Averaged, Mean
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.graded.outcomes import Outcome
from goldbench.tasks.graded.roles import COVERS
from goldbench.tasks.graded.rows import Grades


class CoveredMean(Mean):
    """A mean over the items that have a value: one whose value is NaN weighs nothing."""

    @classmethod
    def frame_for(cls, rows: Any, focus: Callable[..., Any] | None) -> Any:
        assert focus is not None
        return focus()

    @classmethod
    def count(cls, rows: Any, buckets: Buckets, frame: Averaged) -> Floats:
        values = frame.values_of(rows)
        weights = weights_or_ones(rows) * ~np.isnan(values)
        return cls.cells(np.nan_to_num(values), weights, buckets, frame.ends)


def mean(outcome: Outcome, at: int) -> Metric:
    """The metric that averages the outcome in column `at` over the items that report it."""
    metric = Metric(
        name=outcome.name,
        summary=f"Mean of {outcome.name}.",
        form=Form.PER_UNIT,
        function=lambda rows: rows.values[:, at],
        best=outcome.best,
        range=outcome.range,
        interval=BootstrapT(),
    )
    if not outcome.partial:
        return metric
    frame = Averaged(lambda rows: rows.grades(at), outcome.range)
    return replace(
        metric,
        form=CoveredMean,
        function=lambda tally: tally.mean,
        focus=lambda: frame,
        needs=f"{COVERS.name} {at}",
    )


def mean_over_strata(outcome: Outcome, at: int, name: str, column: int) -> Metric:
    """The metric that macro-averages an outcome, so that each level of a column counts the same."""
    return replace(
        mean(outcome, at),
        name=f"{outcome.name}_by_{name}",
        summary=f"Mean of {outcome.name}, where each {name} counts the same.",
        form=Form.PSEUDO_VALUES,
        function=partial(_stratified, at=at, column=column),
        focus=None,
    )


def _stratified(rows: Grades, at: int, column: int) -> Floats:
    """Pseudo-values of the unweighted mean of the strata's means.

    The strata are fixed, so only the spread within each is chance (Cochran 1977, chapter 5).
    """
    assert rows.strata is not None
    values, weights, stratum = rows.values[:, at], weights_or_ones(rows), rows.strata[:, column]
    has = np.ones(len(rows)) if rows.covered is None else rows.covered[:, at]
    total_weight, count = np.bincount(stratum, weights * has), np.bincount(stratum, has)
    present = total_weight > 0
    means = np.bincount(stratum, weights * has * values) / np.where(present, total_weight, 1)
    leverage = weights.sum() / present.sum() / np.where(present, total_weight, np.inf)
    # A small stratum's spread is itself unsure, so its mean has the variance of Student's t.
    leverage *= np.sqrt(count / np.maximum(count - 3, 1))
    return np.asarray(means[present].mean() + leverage[stratum] * has * (values - means[stratum]))

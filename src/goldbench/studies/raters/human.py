"""Human performance as one more system, measured against the consensus of the other raters."""

import math
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from goldbench.core.about import Humans
from goldbench.core.best import merit
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Fold, Inputs
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.progress import tracked
from goldbench.core.result import ENDS, Listing, Result
from goldbench.inference.resampling.clustered import Clustered
from goldbench.inference.resampling.units import Units
from goldbench.scoring.comparisons import compare_pair, judged
from goldbench.scoring.estimates import estimate_of, estimates_of
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.setup import Setup, set_up
from goldbench.studies.raters.leave_one_out import HUMAN, LeaveOneRaterOut, held_out
from goldbench.studies.raters.ratings import RATINGS_REPEATED, Ratings

RATERS_OWN_METRIC = FindingType(
    "raters-own-metric",
    "warning",
    "Your own metric is not measured for the human raters.",
    "Give it a sample_weight argument, or return a value for each row.",
)

SUFFIX = "_vs_raters"
"""Ends the name of a metric whose gold is the consensus of the other raters."""
_MOST_WITH_INTERVALS = 200


class _Items(Clustered):
    @cached_property
    def design_effect(self) -> float:
        """A system gives one answer to an item, so all its rows go wrong together."""
        return max(1.0, self.effective_rows / self.effective)


class _SystemScope(RowScope):
    @cached_property
    def units(self) -> Units:
        if not isinstance(plain := RowScope(self.setup).units, Clustered):
            return plain
        return _Items(**{one.name: getattr(plain, one.name) for one in fields(plain)})


def add_humans(
    result: Result, inputs: Inputs, ratings: Ratings, options: Options, folds: Sequence[Fold]
) -> Result:
    """The result with the system `human` added, and every system judged by the other raters."""
    if HUMAN in result.systems:
        raise InputError(f"{keyword('raters')} adds a system called {quoted(HUMAN)}. Rename yours.")
    options = replace(options, task=result.task, test=None)
    firsts = ratings.firsts()
    stacked = held_out(inputs, firsts, options)
    setup, metrics = _set_up(stacked, next(iter(result.metrics)), options)
    plain, stretched = RowScope(setup), _SystemScope(setup, se_inflation=_training_inflation(folds))
    rivals = [name for name in plain.systems if name not in (HUMAN, inputs.blind)]
    estimates = [
        *(one for metric in metrics for one in estimate_of(plain, HUMAN, metric)),
        *(one for one in estimates_of(stretched, metrics) if one.system != HUMAN),
    ]
    compared = [compare_pair(stretched, m, (name, HUMAN)) for m in metrics for name in rivals]
    best = {metric.name: metric.best for metric in metrics}
    # The margin is in the units of the metric that decides.
    margin = options.margin if metrics[0].name == next(iter(result.metrics)) else None
    compared = judged(compared, best, replace(options, margin=margin), None)
    findings = [*ratings.findings, *stacked.findings]
    if repeats := len(ratings) - len(firsts):
        message = f"Only a rater's first rating of an item counts; {repeats:,} more were left out."
        findings.append(RATINGS_REPEATED(message, evidence={"ratings": repeats}))
    each = Listing(
        f"Each rater's {metrics[0].name} against the others, and each system's on the same items",
        _each_rater(stacked, setup, metrics[0], rivals),
        intervals={"value": ENDS},
    )
    about: Humans = {
        "metric": metrics[0].name + SUFFIX,
        "raters": len(each.rows),
        "items": len(np.unique(stacked.item)),
    }
    return replace(
        result,
        metrics={**result.metrics, **{name + SUFFIX: way for name, way in best.items()}},
        estimates=[*result.estimates, *(replace(e, metric=e.metric + SUFFIX) for e in estimates)],
        comparisons=[
            *result.comparisons,
            *(replace(one, metric=one.metric + SUFFIX) for one in compared),
        ],
        findings=[*result.findings, *findings],
        tables={**result.tables, "raters": each},
        about={**result.about, "humans": about},
    )


def _set_up(
    stacked: LeaveOneRaterOut, deciding: str, options: Options
) -> tuple[Setup, Sequence[Metric]]:
    """A rating is no score, so only the metrics of plain answers carry over."""
    problem = stacked.original.problem
    answers = (system.columns["prediction"] for system in stacked.inputs.systems)
    options = options.changed(
        metrics=(),
        positive=problem.positive,
        threshold=None,
        best_threshold=None,
        interval=None,
        bins=None,
        missing="wrong" if any(column.missing() is not None for column in answers) else "error",
    )
    setup = set_up(stacked.inputs, options)
    human = setup.problem.systems[HUMAN]
    wanted = stacked.original.options.metrics
    usable = [
        given
        for given, metric in zip(wanted or problem.defaults, stacked.original.metrics, strict=False)
        if not (metric.per_class or human.lacks(metric.needs))
        and (wanted or metric.name == deciding)
    ]
    try:
        setup = set_up(stacked.inputs, replace(options, metrics=usable)) if usable else setup
    except InputError:
        built_in = [one for one in usable if isinstance(one, str) and ":" not in one]
        if len(built_in) == len(usable):
            raise
        message = (
            "Your own metric is not measured for humans, where an item's ratings share a weight."
        )
        stacked.findings.append(RATERS_OWN_METRIC(message))
        usable, setup = built_in, set_up(stacked.inputs, replace(options, metrics=built_in))
    return setup, setup.metrics[: len(usable) or 1]


def _each_rater(
    stacked: LeaveOneRaterOut, setup: Setup, metric: Metric, rivals: Sequence[str]
) -> list[dict[str, Any]]:
    """From worst to best. The busiest raters get intervals."""
    codes = stacked.rater.codes
    sizes = np.bincount(codes)
    own = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
    busiest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()
    rows = []
    for place, rater in enumerate(tracked(busiest, len(busiest), "Scoring raters")):
        scope = RowScope(setup, own[rater], bare=place >= _MOST_WITH_INTERVALS)
        (found,) = estimate_of(scope, HUMAN, metric)
        rows.append(
            {
                "rater": stacked.rater.names[rater],
                "items": len(np.unique(stacked.item[own[rater]])),
                "value": found.value,
                "low": found.low,
                "high": found.high,
                "systems": {name: scope.value(name, metric) for name in rivals},
            }
        )
    return sorted(
        rows, key=lambda r: math.inf if math.isnan(r["value"]) else merit(r["value"], metric.best)
    )


def _training_inflation(folds: Sequence[Fold]) -> float:
    """How much the training of cross-validated systems widens their standard errors.

    It is Nadeau and Bengio's (2003) correction for training sets that overlap.
    """
    if not folds:
        return 1.0
    overlap = sum(len(fold.rows) for fold in folds) / sum(fold.training_rows for fold in folds)
    return math.sqrt(1 + overlap * len(folds) / len({fold.repeat for fold in folds}))

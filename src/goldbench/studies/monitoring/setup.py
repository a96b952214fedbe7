"""Sets up the labelled rows of the reference, and then those of the log to match."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, keyword
from goldbench.core.inputs import Inputs
from goldbench.core.options import Options
from goldbench.inference.intervals.dependence import dependent_variance
from goldbench.inference.resampling.few_units import student_factor
from goldbench.io.align.missing import null_lists
from goldbench.scoring.estimates import estimates_of
from goldbench.scoring.row_scope import RowScope
from goldbench.scoring.setup import Setup, set_up
from goldbench.studies.monitoring.periods import Periods
from goldbench.studies.monitoring.watch import Watch
from goldbench.tasks.options import NA, POSITIVE
from goldbench.tasks.placeholders import without_placeholders
from goldbench.tasks.registry import choose_task

_SWINGS_BELOW = 0.01


def _untimed(inputs: Inputs, options: Options) -> Inputs:
    """The inputs without their time column, except for a task that is backtested.

    The periods are what time is for here, unless the task itself lives in time.
    """
    return inputs if choose_task(inputs, options.task).learning.backtest else inputs.without("time")


def labelled_rows(inputs: Inputs, options: Options) -> Ints:
    """The rows whose truth is known. A set of labels may be empty, and is then still known."""
    truth, task = inputs.gold.columns.get("truth"), choose_task(inputs, options.task)
    if truth is not None and (values := options[NA]):
        truth = without_placeholders(replace(inputs, systems=()), values).gold.columns["truth"]
    gaps = None if truth is None else null_lists(truth) if task.cells == "sets" else truth.missing()
    unknown = [own for own in (gaps, inputs.gold.absent) if own is not None]
    return np.flatnonzero(~np.any(unknown, axis=0)) if unknown else np.arange(len(inputs.gold))


def _set_up(inputs: Inputs, rows: Ints, options: Options) -> tuple[Setup, Ints]:
    """Sets these rows up for scoring, and gives the row of each item that is left."""
    inputs = _untimed(inputs, options)
    setup = set_up(inputs if len(rows) == len(inputs.gold) else inputs.take(rows), options)
    return setup, rows if setup.kept is None else rows[setup.kept]


def reference_scope(reference: Inputs, options: Options) -> RowScope:
    """The reference's labelled rows, set up for scoring and allowing for serial dependence.

    Refuses a reference that is too small, and a metric that is per class or undefined on it.
    """
    if not len(rows := labelled_rows(reference, options)):
        raise InputError("The reference has no labels. Give rows whose truth is known.")
    setup = _set_up(reference, rows, options)[0]
    scope = RowScope(replace(setup, metrics=setup.metrics[: None if options.metrics else 1]))
    if scope.too_few:
        raise InputError(f"The reference has {scope.too_few.text}. Give a larger one.")
    for metric in scope.setup.metrics:
        if metric.per_class:
            raise InputError(
                f"{metric.name} has a value for each class. Watch an average such as "
                f"{metric.name}_macro, or pass {keyword('positive')}."
            )
    for one in estimates_of(scope, scope.setup.metrics):
        if math.isnan(one.value):
            raise InputError(
                f"{one.metric} is undefined on the reference: {one.note}. Choose another metric, "
                "or another reference."
            )
    se_inflation = _serial_inflation(scope, reference, rows)
    return scope if se_inflation == 1 else RowScope(scope.setup, se_inflation=se_inflation)


def _serial_inflation(scope: RowScope, reference: Inputs, rows: Ints) -> float:
    """By how much the reference's own swings in time widen a standard error.

    Periods swing as much, and no alarm should ring for that. It takes clear evidence, since each
    widening delays a true alarm.
    """
    setup = scope.setup
    if setup.task.learning.backtest is not None:
        return 1.0
    inputs = reference if len(rows) == len(reference.gold) else reference.take(rows)
    timed = RowScope(set_up(inputs, setup.options))
    (system,), se_inflation = timed.systems, 1.0
    for metric in timed.setup.metrics[: len(setup.metrics)] if timed.units.dependent else ():
        with np.errstate(all="ignore"):
            variance = dependent_variance(timed.sample(system, metric))
        assert variance is not None
        times, df = variance.value.item(), min(variance.df.item(), scope.size)
        if chdtrc(df, times * df) < _SWINGS_BELOW:
            se_inflation = max(se_inflation, math.sqrt(times) * student_factor(df))
    return se_inflation


def as_in(reference: Setup) -> Options:
    """The options for scoring the log: the reference's task, metrics and positive class.

    The log's own rows may not show them yet.
    """
    options = reference.options
    options = options.changed(
        task=reference.task.name, metrics=options.metrics or [reference.metrics[0].name]
    )
    if POSITIVE in reference.task.options:
        options = options.changed(positive=reference.problem.positive)
    return options


def watch_of(base: RowScope, live: Inputs, periods: Periods, options: Options) -> Watch | None:
    """Sets up the monitoring of the log against the reference. None if the log has no labels."""
    if not len(rows := labelled_rows(live, options)):
        return None
    setup, rows = _set_up(live, rows, options)
    return Watch(base, setup, periods, rows)

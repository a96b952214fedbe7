"""Turns a user's function into a Metric."""

import inspect
import math
import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial, update_wrapper
from numbers import Real
from typing import Any, Literal, get_args, overload

import numpy as np

from goldbench.core.arrays import Floats
from goldbench.core.errors import InputError, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.metric import Form, Metric
from goldbench.core.result import Best, Finding
from goldbench.core.rows import Rows
from goldbench.core.tally import Counts
from goldbench.inference.intervals.dirichlet import Dirichlet
from goldbench.inference.intervals.percentile import Bootstrap
from goldbench.inference.intervals.studentized import BootstrapT
from goldbench.scoring.scorers import is_scorer, unwrapped
from goldbench.tasks.base import Task
from goldbench.tasks.problem import Problem

METRIC_DIRECTION_INFERRED = FindingType(
    "metric-direction-inferred",
    "info",
    "The better direction of your own metric was inferred.",
    'Say which with @gb.metric(best="high") or best="low".',
)

Shape = Literal["per_unit", "tally", "rows"]
Needs = Literal["labels", "scores"]

_SCORE_ARGUMENTS = ("score", "prob", "decision")
_LOSS_WORDS = ("loss", "error", "cost", "deviance", "distance")


@dataclass(frozen=True)
class Declared:
    """A function with what its author says about it. It can still be called as before."""

    function: Callable[..., Any]
    name: str | None = None
    best: Best | None = None
    range: tuple[float, float] = (-math.inf, math.inf)
    form: Shape | None = None
    needs: Needs | None = None
    counts: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)


@overload
def metric(function: Callable[..., Any], /, **traits: Any) -> Declared:
    """Declares a custom metric from a function, as a call or a bare decorator."""


@overload
def metric(**traits: Any) -> Callable[[Callable[..., Any]], Declared]:
    """A decorator that declares a custom metric with these traits."""


def metric(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    best: Best | None = None,
    range: tuple[float, float] = (-math.inf, math.inf),
    form: Shape | None = None,
    needs: Needs | None = None,
    counts: Callable[..., Any] | None = None,
    **unknown: Any,
) -> Any:
    """Declares a metric of your own, as a decorator or a call. A bare function works too.

    `best` is "high", "low", "near 0", "near 1" or "neither". `needs` is "labels" or "scores".
    `form` is one of:
    "rows": `f(y_true, y_pred[, sample_weight])` returns the metric;
    "per_unit": `f(y_true, y_pred)` returns a value for each row, and the metric is their mean;
    "tally": `f(counts)` computes it from `counts.tp`, `.fp`, `.fn` and `.tn`, which is fastest.
    With `counts(y_true, y_pred)`, which gives arrays with a count for each row, `f` gets their
    sums, and is as fast. It must use only elementwise arithmetic.
    """
    if unknown:
        raise InputError(f"gb.metric takes no {listed(list(unknown))}. See help(gb.metric).")
    for trait, value, choices in (
        ("best", best, Best),
        ("form", form, Shape),
        ("needs", needs, Needs),
    ):
        if value is not None and value not in get_args(choices):
            raise InputError(f"{trait} is {quoted(value)}. Choose {listed(get_args(choices))}.")
    if (
        np.shape(range) != (2,)
        or not all(isinstance(end, Real) for end in range)
        or not range[0] < range[1]
    ):
        raise InputError(f"range is {quoted(range)}. Give the least and greatest value: (0, 1).")
    declare = partial(
        Declared, name=name, best=best, range=range, form=form, needs=needs, counts=counts
    )
    return declare if function is None else declare(function)


def adopt(function: Any, task: Task, problem: Problem[Any]) -> tuple[Metric, list[Finding]]:
    """Turns a user's function into a Metric, inferring its form and direction if not declared."""
    own = function if isinstance(function, Declared) else Declared(function)
    if is_scorer(own.function):
        scorer = unwrapped(own.function, problem.positive)
        own = replace(
            own,
            function=scorer.function,
            name=own.name or scorer.name,
            best=own.best or ("low" if scorer.is_loss else "high"),
            needs=own.needs or ("labels" if scorer.takes_labels else "scores"),
        )
    inner = own.function.func if isinstance(own.function, partial) else own.function
    name = own.name or getattr(inner, "__name__", type(inner).__name__).strip("<>")
    if not callable(inner):
        raise InputError(f"{quoted(inner)} is no metric. Give a metric's name or a function.")
    traits: dict[str, Any] = {"name": name, "summary": "Your own metric.", "range": own.range}
    if own.form == "tally":
        if task.tally is None or own.best is None:
            raise InputError(
                f'{name} is a function of a tally, which needs best="high" or best="low", and a '
                'task that has a tally. Otherwise write it with form="rows".'
            )
        return _of_tally(own, task, problem, traits), []
    if own.counts is not None:
        return _of_counts(own, problem, traits), []
    call = _Call(own, name, problem)
    rows = next((r for r in problem.systems.values() if not r.lacks(call.needs)), None)
    if rows is None:
        reason = next(iter(problem.systems.values())).lacks(call.needs)
        raise InputError(f"{name} takes {call.needs}, and {reason}. Supply them.")
    truth, answers = problem.arguments(rows, call.needs)
    tried = call.checked(truth, answers)
    per_unit = own.form == "per_unit" or (own.form is None and tried.shape == (len(rows),))
    if tried.shape != ((len(rows),) if per_unit else ()):
        raise InputError(
            f"{name} returned an array of shape {tried.shape} for {len(rows):,} rows. "
            "Return one number, or one for each row."
        )
    _check_range(name, tried, own.range)
    best, findings = own.best, []
    if best is None:
        perfect = call.quietly(truth, truth)
        flawed = (answers, np.roll(answers, 1, axis=0), answers[::-1])
        differences = (perfect - call.quietly(truth, one) for one in flawed)
        best = _direction(
            name, next((difference for difference in differences if abs(difference) > 1e-12), 0.0)
        )
        message = f"For {name}, {best}er was taken to be better."
        findings.append(METRIC_DIRECTION_INFERRED(message))
    traits |= {"best": best, "needs": call.needs, "undefined": "your function gave no number"}
    if per_unit:
        values = lambda part: call.checked(*problem.arguments(part, call.needs))  # noqa: E731
        return Metric(
            form=Form.PER_UNIT, function=values, interval=BootstrapT(), **traits
        ), findings
    call.check_weights(rows)
    return Metric(
        form=Form.WEIGHTED_ROWS, function=call.weighted, interval=Bootstrap(), **traits
    ), findings


def _of_tally(own: Declared, task: Task, problem: Problem[Any], traits: dict[str, Any]) -> Metric:
    assert task.tally is not None and own.best is not None

    def guarded(tally: Any) -> Any:
        try:
            values = np.asarray(own.function(tally), dtype=np.float64)
        except Exception as error:
            raise _failure(traits["name"], error) from error
        if values.shape != (tally.tp if problem.classes else tally.sums[..., 0]).shape:
            raise InputError(
                f"{traits['name']} must return an array shaped like the tally's own, since those "
                "hold many replicates at once. Use only elementwise NumPy arithmetic."
            )
        return values

    if problem.classes:
        traits |= {"per_class": True, "interval": Dirichlet(pseudo_observations=None)}
    else:
        traits |= {"interval": BootstrapT()}
    return Metric(
        form=task.tally, function=update_wrapper(guarded, own.function), best=own.best, **traits
    )


@dataclass(frozen=True, eq=False)
class _Counter:
    name: str
    call: "_Call"
    problem: Problem[Any]

    def __call__(self, rows: Rows) -> Floats:
        counts = np.atleast_2d(self.call.checked(*self.problem.arguments(rows, self.call.needs)))
        if counts.shape[1:] != (len(rows),) or not np.isfinite(counts).all():
            raise InputError(
                f"The counts of {self.name} have the shape {counts.shape} for {len(rows):,} rows. "
                "Return a tuple of arrays, each with a finite number for every row."
            )
        return counts.T


def _of_counts(own: Declared, problem: Problem[Any], traits: dict[str, Any]) -> Metric:
    name = traits["name"]
    if own.best is None or own.form is not None or not callable(own.counts):
        raise InputError(
            f'{name} is a function of counts. Give it best="high" or best="low" and no form, and '
            "give counts a function."
        )
    call = _Call(replace(own, function=own.counts), name, problem)

    def of_sums(tally: Counts) -> Floats:
        try:
            values = own.function(*np.moveaxis(tally.sums, -1, 0))
            return np.asarray(values, dtype=np.float64).reshape(tally.sums.shape[:-1])
        except Exception as error:
            raise InputError(
                f"Your metric {name} failed: {type(error).__name__}: {error}\nIt gets an array for "
                "each count, with many replicates at once. Use only elementwise NumPy arithmetic."
            ) from error

    return Metric(
        form=Counts,
        focus=_Counter(name, call, problem),
        function=of_sums,
        best=own.best,
        needs=call.needs,
        interval=BootstrapT(),
        **traits,
    )


def _check_range(name: str, values: Floats, ends: tuple[float, float]) -> None:
    slack = 1e-9 * np.abs(values)
    if (outside := values[(values + slack < ends[0]) | (values - slack > ends[1])]).size:
        raise InputError(
            f"{name} returned {outside[0]:g}, outside its range of {ends[0]:g} to {ends[1]:g}. "
            "Correct the function or the range."
        )


def _direction(name: str, gain: float) -> Best:
    """Infers whether high or low is better from what a perfect answer gains, or else the name."""
    if gain:
        return "high" if gain > 0 else "low"
    return "low" if any(word in name.casefold() for word in _LOSS_WORDS) else "high"


def _failure(name: str, error: Exception) -> InputError:
    return InputError(
        f"Your metric {name} failed: {type(error).__name__}: {error}\n"
        "Fix the function, or fix its other arguments with functools.partial."
    )


class _Call:
    """Calls `f(y_true, y_pred)` in the way that its signature asks for."""

    def __init__(self, own: Declared, name: str, problem: Problem[Any]) -> None:
        self._name, self._problem = name, problem
        try:
            parameters = list(inspect.signature(own.function).parameters)
        except ValueError:
            parameters = []
        wants_scores = any(word in "".join(parameters[1:2]) for word in _SCORE_ARGUMENTS)
        self.needs: str = own.needs or ("scores" if wants_scores else "labels")
        if self.needs == "scores":
            self.needs = problem.score_need()
        self._takes_weights = "sample_weight" in parameters
        fixed = own.function.keywords if isinstance(own.function, partial) else {}
        offered = problem.keywords() if self.needs == "labels" else {}
        keywords = {k: v for k, v in offered.items() if k in parameters and k not in fixed}
        self._function = partial(own.function, **keywords)

    def checked(self, *arguments: Any, **keywords: Any) -> Floats:
        try:
            # Copies, since the function may sort or subtract in place.
            copies = (copy(argument) for argument in arguments)
            return np.asarray(self._function(*copies, **keywords), dtype=np.float64)
        except Exception as error:
            raise _failure(self._name, error) from error

    def quietly(self, *arguments: Any, **keywords: Any) -> float:
        """A resample may lack a class, and the function may then warn or give up."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return float(self.checked(*arguments, **keywords).mean())
            except InputError:
                return math.nan

    def check_weights(self, rows: Rows) -> None:
        if rows.weights is not None and not self._takes_weights:
            raise InputError(
                f"The rows have weights, and {self._name} takes none. "
                "Give it a sample_weight argument, or return a value for each row."
            )

    def weighted(self, rows: Rows, weights: Floats) -> Floats:
        truth, answers = self._problem.arguments(rows, self.needs)
        values = []
        for own in weights:
            if rows.weights is None:
                drawn = np.repeat(np.arange(len(own)), own.astype(np.intp))
                values.append(self.quietly(truth[drawn], answers[drawn]))
            else:
                drawn = np.flatnonzero(own)
                values.append(self.quietly(truth[drawn], answers[drawn], sample_weight=own[drawn]))
        return np.array(values)

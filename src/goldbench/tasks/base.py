"""What a task gives to scoring: checked rows, metrics, and whatever else is worth showing."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import Any, Generic, Literal, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from goldbench.core.about import About
from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import Children, Column, Gold, Inputs, Predictions, Side
from goldbench.core.metric import Metric
from goldbench.core.options import Missing, Option, Options
from goldbench.core.result import (
    Curve,
    Drawing,
    Estimate,
    Finding,
    Listing,
    baseline_name,
)
from goldbench.core.roles import COMMON, Role
from goldbench.core.rows import Rows
from goldbench.core.tally import Tally
from goldbench.inference.resampling.units import Units
from goldbench.io.align.missing import Complete, complete
from goldbench.io.align.nesting import nested
from goldbench.io.nested_reading import NestedFormat
from goldbench.io.reading import read_rows
from goldbench.io.sources import Sources
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.chance import Answered
from goldbench.tasks.fold_scale import FoldScale

R = TypeVar("R", bound=Rows)
Backtest = Callable[[Gold, Sequence[tuple[Ints, Ints]], Options, Any], Gold]
"""From all the gold and each split's training and test rows, the test rows' gold, stacked.

Given a frame of the features too, it refuses those that show the future.
"""
Measure = Callable[[str, Metric], Estimate]
"""Gives a system's estimate of a metric, as the report would."""


@dataclass(frozen=True)
class Details:
    """What a task has to show beside the estimates."""

    curves: Sequence[Curve] = ()
    tables: Mapping[str, Listing] = field(default_factory=dict)
    findings: Sequence[Finding] = ()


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


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem(Generic[R]):
    """Inputs that a task has checked. Every system has the same items in the same order."""

    systems: Mapping[str, R]
    items: Gold
    """One row per item, for its `id`, `group` and `by` columns."""
    defaults: Sequence[str]
    unit: str = "row"
    group_unit: str = "group"
    classes: tuple[str, ...] = ()
    positive: str | None = None
    findings: Sequence[Finding] = ()
    about: About = field(default_factory=About)
    """Choices that the result should state, such as a threshold."""
    poolable: bool = True
    """Whether answers from different folds mean the same, so that they can be scored together."""
    compound: bool = False
    """Whether an item holds many outcomes, as an image holds boxes."""
    losses_are_local: bool = True
    """Whether an item's loss can be told without the other items."""
    stratified_by: str | None = None
    """The slice whose levels are the fixed parts of the test, and are known to differ."""
    dated_by: str | None = "time"
    """The role of the column that says when each item happened."""
    baseline: str | None = None
    """The system that goldbench added, which ignores the inputs."""
    needs_all_rows: str | None = None
    """Why these rows cannot be tallied as a part, and the remedy, in a task that streams."""

    @property
    def rivals(self) -> dict[str, R]:
        """The user's own systems."""
        return {name: rows for name, rows in self.systems.items() if name != self.baseline}

    def examples(self) -> Mapping[Hashable, int]:
        """For each class and side, an item whose children show it, if they are to be streamed."""
        return {}

    def fit(self, metric: Metric) -> Metric:
        """The metric as it applies here. Raises `InputError` if it does not."""
        return metric

    def suits_fold(self, metric: Metric, rows: R) -> bool:
        """Whether the metric on one fold's rows estimates what it is on all, without much bias."""
        return True

    def named(self, name: str) -> Metric | None:
        """A metric that takes its name from the data."""
        return None

    def suits_slices(self, metric: Metric) -> bool:
        return True

    def by_class(self, metric: Metric) -> Metric | None:
        """A per-class form to report under the name of this overall metric."""
        return None

    def safeguards(self, rows: R, named: Sequence[Metric]) -> Sequence[Metric]:
        """What a gate judges too, for each kind of answer in `rows` that `named` does not see."""
        return ()

    def fitted_settings(self) -> Mapping[str, Mapping[str, float]]:
        """By system and role, what a `fitted` option chose, to go with answers to other items."""
        return {}

    def fold_scale(self, folds: Sequence[Ints], first_pass: int) -> FoldScale | None:
        """If these folds' scores cannot be ranked together. The first pass has no item twice."""
        return None

    def narrowed(self, systems: Mapping[str, R], items: Ints) -> Self:
        """The problem on some of its items, whose rows are already taken."""
        return replace(self, systems=systems, items=self.items.take(items))

    def details(self, metrics: Sequence[Metric], units: Units, options: Options) -> Details:
        return Details()

    def breakdown(self, metrics: Sequence[Metric], options: Options) -> Breakdown | None:
        return None

    def conclusions(
        self, system: str, metrics: Sequence[Metric], measure: Measure
    ) -> Iterable[str]:
        """What the system's numbers mean, where the verdict does not say it."""
        return ()

    def remarks(self, system: str, total: Tally, metrics: Sequence[Metric]) -> list[Finding]:
        """What a system's tally shows that a reader of these metrics should know."""
        return []

    def losses(self, rows: R) -> Floats:
        """How wrong each item is, with 0 for right."""
        raise NotImplementedError

    def pairs(self, rows: R) -> Answered | None:
        """The gold's values beside the system's, by which it is held against chance."""
        return None

    def gravity(self, rows: R) -> Floats:
        """The losses with their ties broken, by which the worst errors are listed."""
        return self.losses(rows)

    def winnable(self, rows: R) -> Bools:
        """The items on which one system can do better than another."""
        return np.ones(len(rows), dtype=bool)

    def describe(self, rows: R, items: Ints) -> Mapping[str, Sequence[Any]]:
        """Columns that show these items to a reader, such as `truth` and `prediction`."""
        return {}

    def arguments(self, rows: R, needs: str) -> tuple[Any, Any]:
        """Gold and answers as arrays with one entry per item, for a user's own metric."""
        raise InputError("This task takes no metric of your own. Choose a built-in one.")

    def score_need(self) -> str:
        """The need of a user's own metric that takes scores."""
        return "scores"

    def keywords(self) -> Mapping[str, Any]:
        """Further arguments for a user's own metric, passed if it takes them."""
        return {}


@dataclass(frozen=True, kw_only=True)
class Format:
    """A task's own kinds of file, or its own layout of tables, with a row for each item."""

    recognises: Callable[[Sources], bool]
    """Whether sources that name no task can only be for this one, from at most a file's opening."""
    read: Callable[[Sources], Inputs] = read_rows
    recall: Callable[[Inputs], Mapping[str, Any]] = lambda inputs: {}
    """The keywords that find the same answers in another table, where a schema cannot say."""


@dataclass(frozen=True, kw_only=True)
class Task:
    """The declaration of a kind of evaluation: its metrics, options, formats and input checks."""

    name: str
    catalogue: Catalogue
    prepare: Callable[[Inputs, Options], Problem[Any]]
    topic: str = "Other tasks"
    """The heading of its own flags in the help."""
    recognises: Callable[[Inputs], bool] | None = None
    """Whether inputs that name no task are for this one. Later tasks are asked first."""
    options: tuple[Option[Any], ...] = ()
    roles: tuple[Role, ...] = ()
    """Those that it adds to the gold, and common ones that it names or reads in its own way."""
    checks: tuple[Callable[[Inputs, Options], Inputs], ...] = ()
    """Each tests a guess before the rows are prepared, and may drop it, warn or stop."""
    doubts: Callable[[Any, Inputs], Iterable[Finding]] = lambda problem, inputs: ()
    """What the prepared rows say against the numbers that will be made of them."""
    format: Format | NestedFormat | None = None
    has_gold: bool = True
    baseline: Callable[[Inputs, Options], Predictions | None] | None = None
    """The system to beat, where the gold's own columns give one."""
    backtest: Backtest | None = None
    """For a task whose splits are origins in time, and are scored as one test set."""
    samples: Literal["rows", "numbered", "pooled"] = "rows"
    """How `prepare` gets an item's samples: as rows, as rows with a column `sample` that tells
    each system's apart, or together, in each system's `repeats`."""
    gates_defaults: bool = False
    """Whether each default metric measures something else, so that a gate judges them all."""
    cells: Literal["values", "sets", "texts"] = "values"
    """What a row's answer is. Texts stay as written, though they look like numbers or classes."""
    learning: Literal["classes", "numbers", "clusters", "scores"] | None = None
    """What an estimator learns for this task, if one can be trained for it."""
    target: Callable[[Gold, Options], NDArray[Any]] | None = None
    """The gold as a learner takes it, where that is more than the truth."""
    indicators: Callable[[Gold, Options], tuple[Mapping[str, Bools], bool]] | None = None
    """Where that is a set of labels: which rows have each, and whether it was given so."""
    strata: Callable[[NDArray[Any]], Ints] | None = None
    """From that target, the kinds of row of which each fold should get its share."""
    streams: bool = False
    """Whether its rows can be tallied in parts that know nothing of each other."""
    after_tally: tuple[Option[Any], ...] = ()
    """Options that only choose what is read from the tallies, and that one part need not fit."""
    instead_of_stream: str = "Score them in memory."
    tally: type[Tally] | None = None
    """What a user's own metric gets, if it is written as a function of a tally."""

    @property
    def children(self) -> NestedFormat | None:
        """Its format, if its items have children."""
        return self.format if isinstance(self.format, NestedFormat) else None

    def nested(self, inputs: Inputs) -> Inputs:
        """From flat tables, as files and stores hold them."""
        return inputs if self.children is None else nested(inputs, self.children.nesting)

    def complete(self, inputs: Inputs, missing: Missing) -> Complete:
        """With `missing` applied."""
        key = inputs.gold.children and inputs.gold.children.key
        finds_nothing = self.children is not None and key in self.children.nesting.may_be_empty
        return complete(inputs, self.role, missing, finds_nothing=finds_nothing)

    def with_baseline(self, inputs: Inputs, options: Options) -> Inputs:
        """Unless a system has several answers to an item."""
        if self.baseline is None or any(one.repeats for one in inputs.systems):
            return inputs
        if (found := self.baseline(inputs, options)) is None:
            return inputs
        found = replace(found, system=baseline_name([one.system for one in inputs.systems]))
        return replace(inputs, systems=(*inputs.systems, found), blind=found.system)

    @cached_property
    def role(self) -> Mapping[str, Role]:
        """All of its roles, by name."""
        return {**COMMON, **{role.name: role for role in self.roles}}

    @cached_property
    def added(self) -> tuple[str, ...]:
        """The roles that it adds, and that have a keyword of their own."""
        return tuple(role.name for role in self.roles if role.help)

    @cached_property
    def answers(self) -> tuple[str, ...]:
        """Those of them that the gold has beside the truth, which no system may see either."""
        roles = (self.role[name] for name in self.added)
        return tuple(role.name for role in roles if not (role.incidental or role.of_systems))

    @cached_property
    def incidental(self) -> frozenset[str]:
        return frozenset(name for name, role in self.role.items() if role.incidental)

    @cached_property
    def numeric(self) -> frozenset[str]:
        return frozenset(name for name, role in self.role.items() if role.numeric)


def answer_column(system: Predictions) -> Column:
    """A system's column of predictions. Its absence is an error that says how to name it."""
    if "prediction" not in system.columns:
        raise InputError(
            f"{quoted(system.system)} has no predictions. Name their column with "
            f"{keyword('prediction')}."
        )
    return system.columns["prediction"]


def children_of(side: Side) -> Children:
    """The nested rows (boxes, spans, tokens, documents) of a gold or system known to have them."""
    assert side.children is not None
    return side.children


def weights_of(gold: Gold) -> Floats | None:
    """The gold's sample weights, or None if it has no weight column."""
    column = gold.columns.get("weight")
    return None if column is None else column.numbers()


def weights_or_ones(rows: Rows) -> Floats:
    """The sample weight of each row, which is 1 where the rows are unweighted."""
    return np.ones(len(rows)) if rows.weights is None else rows.weights


def when_used(module: str, name: str) -> Callable[..., Any]:
    """A function whose module is imported at its first call: scoring arrays needs no Polars."""
    return lambda *given: getattr(import_module(module), name)(*given)

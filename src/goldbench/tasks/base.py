"""The declaration of a task, and what every task's `prepare` uses to read its inputs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import Children, Column, Gold, Inputs, ItemTable, Predictions
from goldbench.core.options import Missing, Option, Options
from goldbench.core.result import (
    Finding,
    baseline_name,
)
from goldbench.core.roles import COMMON, Role
from goldbench.core.rows import Rows
from goldbench.core.tally import Tally
from goldbench.io.align.missing import Complete, complete
from goldbench.io.align.nesting import nested
from goldbench.io.nested_reading import NestedFormat
from goldbench.io.reading import read_rows
from goldbench.io.sources import Sources
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.problem import Problem

Backtest = Callable[[Gold, Sequence[tuple[Ints, Ints]], Options, Any], Gold]
"""From all the gold and each split's training and test rows, the test rows' gold, stacked.

Given a frame of the features too, it refuses those that show the future.
"""


@dataclass(frozen=True, kw_only=True)
class Format:
    """A task's own kinds of file, or its own layout of tables, with a row for each item."""

    recognises: Callable[[Sources], bool]
    """Whether sources that name no task can only be for this one, from at most a file's opening."""
    read: Callable[[Sources], Inputs] = read_rows
    recall: Callable[[Inputs], Mapping[str, Any]] = lambda inputs: {}
    """The keywords that find the same answers in another table, where a schema cannot say."""


@dataclass(frozen=True, kw_only=True)
class Learning:
    """How a benchmark trains and splits for a task."""

    kind: Literal["classes", "numbers", "clusters", "scores"] | None = None
    """What an estimator learns, if one can be trained."""
    target: Callable[[Gold, Options], NDArray[Any]] | None = None
    """The gold as a learner takes it, where that is more than the truth."""
    indicators: Callable[[Gold, Options], tuple[Mapping[str, Bools], bool]] | None = None
    """Where that is a set of labels: which rows have each, and whether it was given so."""
    strata: Callable[[NDArray[Any]], Ints] | None = None
    """From that target, the kinds of row of which each fold should get its share."""
    backtest: Backtest | None = None
    """For a task whose splits are origins in time, and are scored as one test set."""


@dataclass(frozen=True, kw_only=True)
class Streaming:
    """Whether and how a task's rows can be tallied in parts that know nothing of each other."""

    possible: bool = True
    after_tally: tuple[Option[Any], ...] = ()
    """Options that only choose what is read from the tallies, and that one part need not fit."""
    instead: str = "Score them in memory."
    """The remedy, where it is not possible."""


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
    further_answers: Callable[[Inputs, Sources], Inputs] = lambda inputs, sources: inputs
    """Finds more of each system's answer among the columns that serve in no role."""
    checks: tuple[Callable[[Inputs, Options], Inputs], ...] = ()
    """Each tests a guess before the rows are prepared, and may drop it, warn or stop."""
    doubts: Callable[[Any, Inputs], Iterable[Finding]] = lambda problem, inputs: ()
    """What the prepared rows say against the numbers that will be made of them."""
    format: Format | NestedFormat | None = None
    has_gold: bool = True
    baseline: Callable[[Inputs, Options], Predictions | None] | None = None
    """The system to beat, where the gold's own columns give one."""
    samples: Literal["rows", "numbered", "pooled"] = "rows"
    """How `prepare` gets an item's samples: as rows, as rows with a column `sample` that tells
    each system's apart, or together, in each system's `repeats`."""
    gates_defaults: bool = False
    """Whether each default metric measures something else, so that a gate judges them all."""
    cells: Literal["values", "sets", "texts"] = "values"
    """What a row's answer is. Texts stay as written, though they look like numbers or classes."""
    learning: Learning = Learning()
    streaming: Streaming = Streaming(possible=False)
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


def children_of(side: ItemTable) -> Children:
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

"""Everything that is settled before any number is computed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from goldbench.core import user_code
from goldbench.core.about import About, Missing
from goldbench.core.arrays import Ints
from goldbench.core.doubts import with_doubts_noted
from goldbench.core.errors import (
    InputError,
    counted,
    inapplicable,
    keyword,
    listed,
    quoted,
    suggestion,
)
from goldbench.core.inputs import Gold, Inputs
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.core.result import Finding, Result
from goldbench.core.roles import DESIGN, INCLUSION, columns_in, role_of
from goldbench.core.rows import Rows
from goldbench.core.version import __version__
from goldbench.io.align.missing import Complete
from goldbench.io.columns.times import time_steps
from goldbench.scoring.checks import chance_findings, checked
from goldbench.scoring.own_metrics import adopt
from goldbench.scoring.repeats import Layout, laid_out
from goldbench.scoring.row_order import is_serial
from goldbench.scoring.scorers import is_scorer
from goldbench.tasks.base import Task
from goldbench.tasks.fold_scale import FoldScale
from goldbench.tasks.options import NA
from goldbench.tasks.placeholders import without_placeholders
from goldbench.tasks.problem import Problem
from goldbench.tasks.protected import PROTECTED
from goldbench.tasks.registry import ADDED_ROLES, choose_task, tasks_with

if TYPE_CHECKING:
    from goldbench.scoring.surveys.weighting import Surveyed

MOST_SYSTEMS = 100
ROW_ORDER = "row order"


@dataclass(frozen=True, eq=False)
class Setup:
    """An evaluation ready to compute: its task, prepared data, metrics and options."""

    task: Task
    problem: Problem[Any]
    metrics: Sequence[Metric]
    options: Options
    given: Gold
    """As it was read, which is what its fingerprint is of."""
    inputs: Inputs
    """Once their guesses are checked, and before any row is left out."""
    cleaned: Complete
    findings: Sequence[Finding]
    layout: Layout = field(default_factory=Layout)
    further_runs: Mapping[str, Sequence[Rows]] = field(default_factory=dict)
    """By system. The problem holds each one's first."""
    scale: FoldScale | None = None
    """Where the scores come from folds, and cannot be ranked together as they are."""
    adjusts: bool = True
    """Whether slices are judged as a family. A gate divides its level among them itself."""
    serial: bool | None = None
    """Whether the order of the rows is their time, where other rows than these have settled it."""
    surveyed: "Surveyed | None" = None
    """Where the items are a sample of a pool, drawn with unequal chances."""

    @cached_property
    def rescaled(self) -> "Setup":
        assert self.scale is not None
        systems = {name: self.scale.rescale(rows) for name, rows in self.problem.systems.items()}
        return replace(self, problem=replace(self.problem, systems=systems), scale=None)

    @property
    def kept(self) -> Ints | None:
        """The input row of each item, where rows were left out."""
        return self.cleaned.kept

    @cached_property
    def times(self) -> Ints | None:
        """Each item's rank in time: by its column, or by its place if losses are serial."""
        if (column := self.problem.items.columns.get("time")) is not None:
            return time_steps(column)
        if "time" in self.inputs.schema.declined or not self.options.intervals:
            return None
        serial = (
            is_serial(self.problem, self.cleaned.inputs) if self.serial is None else self.serial
        )
        return np.arange(len(self.problem.items)) if serial else None

    @property
    def columns(self) -> dict[str, str]:
        """What serves in each role."""
        by_order = "time" not in self.problem.items.columns and self.times is not None
        return self.cleaned.inputs.schema.shown() | ({"time": ROW_ORDER} if by_order else {})

    def _is_inferred(self, role: str) -> bool:
        schema, name = self.cleaned.inputs.schema, self.columns.get(role)
        return name == ROW_ORDER or (name is not None and role in schema.guessed)

    def is_stated(self, role: str) -> bool:
        """Whether the user gave the items a column in this role."""
        return role in self.problem.items.columns and role not in self.cleaned.inputs.schema.guessed

    @property
    def beyond_resampling(self) -> str | None:
        """The role, if the user gave one, for which no textbook interval or test allows."""
        return (
            "run" if any(self.further_runs.values()) else "time" if self.is_stated("time") else None
        )

    @property
    def missing(self) -> Missing:
        cleaned, thinned = self.cleaned, len(self.layout.thinned)
        counts = Missing(dropped=cleaned.dropped, counted_wrong=cleaned.counted_wrong)
        return counts | {"thinned": thinned} if thinned else counts

    def result(self, command: str, rows: int, **parts: Any) -> Result:
        """A Result with what the setup knows filled in."""
        options, problem = self.options, self.problem
        about: About = {
            "columns": self.columns,
            "inferred": list(filter(self._is_inferred, DESIGN)),
            "baseline": problem.baseline,
            "task_inferred": options.task is None,
            "metrics_named": bool(options.metrics),
            "margin": options.margin,
            "missing": self.missing,
            "versions": {"goldbench": __version__, "numpy": np.__version__},
            **problem.about,
            **self.layout.about,
        }
        if options.test is not None:
            about["test"] = options.test
        result = Result(
            command=command,
            task=self.task.name,
            rows=rows if self.surveyed is None else self.surveyed.pool,
            unit="item" if self.layout.item is not None and problem.unit == "row" else problem.unit,
            positive=problem.positive,
            classes=problem.classes,
            systems=list(problem.systems),
            level=options.level,
            seed=options.seed,
            **{
                "metrics": {metric.name: metric.best for metric in self.metrics},
                **parts,
                "findings": [*self.findings, *parts.get("findings", ())],
                "about": about | parts.get("about", {}),
            },
        )
        if not result.findings:
            return result
        return with_doubts_noted(result, {metric.name: metric.needs for metric in self.metrics})


def set_up(inputs: Inputs, options: Options) -> Setup:
    """Prepares an evaluation: chooses the task, checks and cleans inputs, and resolves metrics."""
    if len(inputs.systems) > MOST_SYSTEMS:
        raise InputError(
            f"There are {counted(len(inputs.systems), 'system')}, and the limit is "
            f"{MOST_SYSTEMS}. Compare fewer at a time."
        )
    if INCLUSION.name in inputs.gold.columns:
        return _of_a_sample(inputs, options)
    task, given = choose_task(inputs, options.task), inputs.gold
    _check_options(task, inputs, options)
    if options[NA] and task.children is None:
        inputs = without_placeholders(inputs, options[NA] or ())
    laid, layout = laid_out(inputs, task, options.missing)
    laid = checked(laid, task, options)
    cleaned, layout = layout.weighed(task.complete(laid, options.missing))
    problem = task.prepare(cleaned.inputs, options)
    problem = problem if inputs.blind is None else replace(problem, baseline=inputs.blind)
    if layout.item is not None and not problem.sampling.poolable:
        raise inapplicable("sample", task.name)
    noticed = (*laid.findings, *cleaned.findings, *problem.findings)
    noticed += tuple(task.doubts(problem, cleaned.inputs))
    noticed += tuple(chance_findings(problem, cleaned.inputs, noticed))
    findings = list({finding.message: finding for finding in layout.findings(noticed)}.values())
    metrics: dict[str, Metric] = {}
    own: set[str] = set()
    for wanted in options.metrics or problem.defaults:
        if isinstance(wanted, Metric):
            metric = wanted
        elif isinstance(wanted, str) and (of_data := problem.named(wanted)):
            metric = of_data
        elif isinstance(wanted, str) and ":" not in wanted and not _is_borrowed(wanted, task):
            metric = _built_in(wanted, task, problem)
        else:
            is_path = isinstance(wanted, str) and ":" in wanted
            function = user_code.load(wanted) if is_path else wanted
            metric, inferred = adopt(function, task, problem)
            findings += inferred
            own.add(metric.name)
        if metric.name in metrics and metric.name in own:
            raise InputError(
                f"Two metrics are called {metric.name}. Name one with gb.metric(f, name=...)."
            )
        metric = problem.fit(metric)
        metrics[metric.name] = metric.for_comparisons() if len(problem.systems) > 1 else metric
    further = {s: [problem.systems[run] for run in runs[1:]] for s, runs in layout.runs.items()}
    if further:
        problem = replace(problem, systems={system: problem.systems[system] for system in further})
    inputs = layout.as_given(inputs, laid)
    chosen = list(metrics.values())
    return Setup(task, problem, chosen, options, given, inputs, cleaned, findings, layout, further)


def _of_a_sample(pool: Inputs, options: Options) -> Setup:
    """The setup of the labelled items of a pool, weighted so that they stand for all of it."""
    from goldbench.scoring.surveys.guesses import guesses_of
    from goldbench.scoring.surveys.weighting import (
        Surveyed,
        as_drawn,
        design_of,
        labelled_items,
        with_weights,
    )

    for name in ("interval", "test"):
        if getattr(options, name) is not None:
            raise inapplicable(name, "a sample with inclusion probabilities")
    items, chances, blank = labelled_items(pool)
    if len(items) < 2:
        raise InputError("The sheet has no labels yet. Fill in its column truth.")
    first = set_up(with_weights(pool.take(items), 1 / chances), options)
    if first.kept is not None:
        items, chances = items[first.kept], chances[first.kept]
    guesses = as_drawn(guesses_of(pool, first.task, first.metrics[0], options), items, chances)
    survey, origins, truth = design_of(guesses, items, chances, options.seed)
    setup = set_up(with_weights(pool.take(items), survey.weights[: len(items)]), options)
    same = options.changed(task=setup.task.name, metrics=setup.metrics, intervals=True)
    same = same if setup.problem.positive is None else same.changed(positive=setup.problem.positive)
    padded = set_up(with_weights(pool.take(items[origins]), survey.weights, truth), same)
    return replace(
        setup,
        given=pool.gold,
        inputs=pool,
        # The checks of answers count rows, and these were drawn for being doubtful.
        findings=[*pool.findings, *first.cleaned.findings, *first.problem.findings],
        cleaned=replace(first.cleaned, inputs=setup.cleaned.inputs, kept=items),
        surveyed=Surveyed(survey, padded.problem.systems, origins, len(pool.gold), blank),
    )


def _check_options(task: Task, inputs: Inputs, options: Options) -> None:
    roles = {role_of(key) for side in inputs.sides for key in side.columns}
    for name in (*options.settings, *sorted(ADDED_ROLES.keys() & roles)):
        if name not in task.role and all(option.name != name for option in task.options):
            inferred = "" if options.task else " (inferred from the data)"
            raise InputError(
                f"{keyword(name)} does not apply to {task.name}{inferred}. Leave it out, or pass "
                f"another {keyword('task')}."
            )
    if options.bins is not None and not (
        inputs.gold.by or columns_in(inputs.gold.columns, PROTECTED)
    ):
        raise InputError(
            f"{keyword('bins')} cuts the columns of {keyword('by')}, and there are none. Leave it "
            "out."
        )
    for name in ("interval", "test", "margin"):
        if getattr(options, name) is not None and not options.intervals:
            raise InputError(
                f"{keyword(name)} and {keyword('intervals', False)} contradict each other. Pass "
                "one."
            )


def _is_borrowed(name: str, task: Task) -> bool:
    return is_scorer(name) and task.catalogue.declaration(name) is None


def _built_in(name: str, task: Task, problem: Problem[Any]) -> Metric:
    if metric := task.catalogue.find(name):
        return metric
    if of_data := [one for one in problem.defaults if problem.named(one)]:
        raise InputError(
            f"There is no metric {quoted(name)} here.{suggestion(name, of_data)} Choose among "
            f"{listed(of_data, most=20)}, or see `goldbench metrics`."
        )
    if others := [other.name for other in tasks_with(name)]:
        raise InputError(
            f"{name} is a metric of {' and '.join(others)}, and the task here is {task.name}. "
            f"Choose another metric, or pass {keyword('task', others[0])}."
        )
    near = task.catalogue.suggestion(name)
    raise InputError(
        f"There is no metric {quoted(name)} for {task.name}.{near} `goldbench metrics` lists them."
    )

"""The groups of flags that several commands share, and the showing of a report."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from cyclopts import Group, Parameter

from goldbench.core.errors import InputError
from goldbench.core.options import Missing, Option
from goldbench.core.roles import Role
from goldbench.report import formats
from goldbench.report.report import Report, result_of
from goldbench.tasks.registry import ADDED_ROLES, OPTIONS, TASKS

_TOPICS = sorted({task.topic for task in TASKS.values()})
_GROUPS = {
    name: Group(name, sort_key=place)
    for place, name in enumerate(
        (
            *("Everyday", "Files and columns", "Dependent rows", "Intervals and tests"),
            *(*_TOPICS, "A/B log", "Output"),
        ),
        1,
    )
}
_FIRST, _FILES, _DEPENDENCE, _INFERENCE, *_, _USAGE_LOG, _OUTPUT = _GROUPS.values()
# Help stays within two screens: these are named beside another flag, or by the stop they answer.
_UNLISTED = Parameter(show=False)
_EVERYDAY, _DEPENDENT, _READING = (Parameter(group=one) for one in (_FIRST, _DEPENDENCE, _FILES))


def _group_of(declared: Role | Option[Any]) -> Group:
    """The help section of a task's flag: that of the first task that has it, unless most do."""
    topics = [task.topic for task in TASKS.values() if declared in (*task.roles, *task.options)]
    return _FILES if len(topics) > len(TASKS) / 2 else _GROUPS[topics[0]]


def _no_flags(kind: object, given: str | list[str]) -> None:
    for name in [given] if isinstance(given, str) else given:
        if name.startswith("-") and name != "-":
            raise InputError(f"There is no option {name}. See this command's --help.")


# Hyphens are let through for the sake of `-`, which is standard input.
_FILE = Parameter(allow_leading_hyphen=True, validator=_no_flags)
File = Annotated[str, _FILE]
Files = Annotated[list[str], _FILE]
Source = str | Path | list[str] | None
C = TypeVar("C", bound=type)


def _with_flags(flags: Mapping[str, tuple[Any, Parameter]]) -> Callable[[C], C]:
    """Gives a dataclass a field for each flag that a task declares."""

    def extend(group: C) -> C:
        for name, (kind, parameter) in flags.items():
            group.__annotations__[name] = Annotated[kind | None, parameter]
            setattr(group, name, None)
        return group

    return extend


def with_roles(roles: Mapping[str, Role]) -> Callable[[C], C]:
    """A class decorator that gives a dataclass of flags a column flag for each role."""
    return _with_flags(
        {
            name: (
                list[str] if role.of_systems or role.several or role.compound else str,
                Parameter(help=role.help, group=_group_of(role), show=not role.of_children),
            )
            for name, role in roles.items()
        }
    )


def _flag_of(option: Option[Any]) -> tuple[Any, Parameter]:
    # A class may be called -1.
    is_class = option.belongs_to == "gold" and option.kind is str
    return option.kind, Parameter(
        help=option.help, group=_group_of(option), allow_leading_hyphen=is_class
    )


@Parameter(name="*", group=_FILES)
@dataclass(frozen=True, kw_only=True)
@with_roles(ADDED_ROLES)
class Columns:
    """The flags that name the input files and columns, and say how to read them."""

    gold: Annotated[list[str] | None, _EVERYDAY] = None
    """File of right answers, joined by id. Repeatable."""
    truth: Annotated[list[str] | None, _EVERYDAY] = None
    """Column of right answers, or one for each label."""
    prediction: Annotated[list[str] | None, _EVERYDAY] = None
    """Column of predictions; --lower, --upper, --nominal."""
    score: Annotated[list[str] | None, _EVERYDAY] = None
    """Column of scores for the positive class."""
    probabilities: Annotated[list[str] | None, Parameter(name="--probability")] = None
    """Column named after its class. Repeat for each."""
    id: list[str] | None = None
    """Column that names each item. Repeat for several."""
    no_id: Annotated[bool, _UNLISTED] = False
    system_column: str | None = None
    """Column that names the system of each row."""
    weight: str | None = None
    """Column of row weights; --no-weight for none."""
    no_weight: Annotated[bool, _UNLISTED] = False
    count: str | None = None
    """Column of how many items each row stands for."""
    question: Annotated[str | None, _UNLISTED] = None
    no_question: Annotated[bool, _UNLISTED] = False
    group: Annotated[str | None, _DEPENDENT] = None
    """Column of dependent groups, if not found; or --no-group."""
    no_group: Annotated[bool, _UNLISTED] = False
    time: Annotated[str | None, _DEPENDENT] = None
    """Column of times, if not found; --date-format, --no-time."""
    no_time: Annotated[bool, _UNLISTED] = False
    date_format: Annotated[str | None, _UNLISTED] = None
    sample: Annotated[str | None, _DEPENDENT] = None
    """Column that numbers several answers to one id."""
    run: Annotated[str | None, _DEPENDENT] = None
    """Column of training runs or seeds to average over."""
    by: Annotated[list[str] | None, _EVERYDAY] = None
    """Column to slice by. Repeatable."""
    find_slices: Annotated[bool | None, _EVERYDAY] = None
    """Search the other columns for weak slices."""
    show: Annotated[list[str] | None, Parameter(group=_OUTPUT)] = None
    """Column to show beside the items. Repeatable."""
    save_items: Annotated[Path | None, Parameter(group=_OUTPUT)] = None
    """Write every item with its loss to a table."""
    raters: str | None = None
    """File of ratings, to score humans as a system."""
    records: str | None = None
    """Path to the records inside a JSON file."""
    sheet: str | None = None
    """Sheet of a workbook."""
    encoding: str | None = None
    """Text encoding, if the detected one is wrong."""

    @property
    def files(self) -> list[Source]:
        """What the flags that name a file were given."""
        named = (getattr(self, name) for name, role in ADDED_ROLES.items() if role.is_file)
        return [self.gold, self.raters, *named]


@Parameter(name="*", group=_INFERENCE)
@dataclass(frozen=True, kw_only=True)
@_with_flags({name: _flag_of(option) for name, option in OPTIONS.items()})
class Measuring:
    """The flags that choose the task, metrics, intervals and tests.

    A flag that is left out is None, so that a benchmark file's own setting stands.
    """

    metrics: Annotated[list[str] | None, Parameter(name=("--metric", "-m"), group=_FIRST)] = None
    """Metric, or file.py:name. Repeatable; the first decides."""
    task: Annotated[str | None, _EVERYDAY] = None
    """Inferred if left out. With --help, shows its flags."""
    level: float | None = None
    """Confidence level (0.95)."""
    seed: int | None = None
    """Seed for all randomness (0)."""
    no_intervals: bool = False
    """Bare values only."""
    interval: str | None = None
    """wilson, wald, exact, delong or percentile, as in a paper."""
    test: str | None = None
    """A test by name, such as mcnemar, delong or permutation."""
    margin: float | None = None
    """Largest difference that does not matter."""
    missing: Annotated[Missing | None, _READING, Parameter(show_choices=False)] = None
    """For empty cells: error, drop or wrong."""
    no_na: Annotated[bool, _UNLISTED] = False
    bins: Annotated[int | None, _READING] = None
    """Bins of a numeric --by, --protected (4); 0 for none."""

    @property
    def files(self) -> list[str]:
        """What the flags that may name a file were given."""
        given = (getattr(self, name) or [] for name, one in OPTIONS.items() if one.expand)
        return [name for one in given for name in ([one] if isinstance(one, str) else one)]


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Output:
    """The flags that say how a report is printed, and where it and its charts are saved."""

    json: bool = False
    """Print the result as JSON, and no summary."""
    verbose: Annotated[bool, Parameter(name=("--verbose", "-v"))] = False
    """Print every metric, row and note."""
    output: Annotated[list[Path], Parameter(name=("--output", "-o"), group=_FIRST)] = field(
        default_factory=list
    )
    """Write .html, .json, .csv, .md, .tex or a gate's .xml."""
    plots: Path | None = None
    """Folder to write each chart into."""
    plot_format: Literal["svg", "png", "pdf"] | None = None
    """Form of those charts (svg)."""

    def check(self, *sources: Source, also: Path | None = None) -> None:
        spare([*self.output, also], *sources)
        if self.plots is None and self.plot_format is not None:
            raise InputError("--plot-format is for the charts of --plots. Add --plots FOLDER.")
        if self.plots is not None and self.plots.is_file():
            raise InputError(f"--plots needs a folder, and {self.plots} is a file. Name a folder.")
        for path in self.output:
            formats.check_target(path)


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Recording:
    """The flags that save a result and its predictions in the history store."""

    record: str | None = None
    """Keep the result and the predictions under this name."""
    store: str | None = None
    """Folder of the history (.goldbench)."""


@Parameter(name="*", group=_FILES)
@dataclass(frozen=True, kw_only=True)
class Scale:
    """The flags for data too large for memory: streaming, and a Dask cluster."""

    stream: Annotated[bool | None, Parameter(negative="--no-stream")] = None
    """Read the file in parts, as large ones are."""
    scheduler: str | None = None
    """Address of a Dask cluster on which to tally the parts."""


@Parameter(name="*", group=_USAGE_LOG)
@dataclass(frozen=True, kw_only=True)
class UsageLog:
    """The flags for comparing the arms of an A/B test from a usage log."""

    arm: str | None = None
    """Column of the system that served each --outcome."""
    lower_is_better: bool = False
    """The outcome is a failure, a time or a cost."""


def spare(targets: Iterable[Path | None], *sources: Source) -> None:
    """Refuses to write over a file that the command reads."""
    if not (present := [path for path in targets if path is not None and os.path.isfile(path)]):  # noqa: PTH113
        return
    names = [name for one in sources for name in (one if isinstance(one, list) else [one]) if name]
    for name in [name for name in names if Path(name).suffix.lower() == ".toml"]:
        from goldbench.api.run import files_named_by

        names += files_named_by(name)
    for target, name in product(present, filter(os.path.isfile, names)):
        if target.samefile(name):
            raise InputError(
                f"{target} is read by this command, and would be overwritten. Name another file."
            )


def keywords(*groups: Columns | Measuring | Recording | Scale | UsageLog) -> dict[str, Any]:
    """The flags that were given, as keywords of the api."""
    given = {k: v for group in groups for k, v in vars(group).items() if v is not None}
    for name in ("gold", "truth", "id", *(n for n, role in ADDED_ROLES.items() if role.compound)):
        if len(given.get(name, ())) == 1:
            given[name] = given[name][0]
    return negated(given)


def negated(given: dict[str, Any]) -> dict[str, Any]:
    """The keywords, with each flag such as `--no-group` turned into `group=False`."""
    for name in ("intervals", "id", "weight", "group", "time", "question", "na"):
        if given.pop(f"no_{name}", False) and given.setdefault(name, False) is not False:
            raise InputError(f"--{name} and --no-{name} contradict each other. Pass one.")
    return given


def one_system(given: dict[str, Any], command: str, remedy: str) -> dict[str, Any]:
    """The keywords with a single `--prediction` and `--score`. Refuses those of several systems."""
    for role in ("prediction", "score"):
        # With a column of truth for each label, there is one of answers for each too.
        if role in given and not isinstance(given.get("truth"), list):
            given[role], *others = given[role]
            if others:
                raise InputError(f"{command} takes one --{role}. {remedy}")
    return given


def finish(report: Report, output: Output) -> None:
    """Saves the report and its charts where asked, and prints its summary or its JSON."""
    for path in output.output:
        report.save(path)
    if output.plots is not None:
        report.save_plots(output.plots, output.plot_format or "svg")
    summary = not output.json and f"{report.summary(verbose=output.verbose)}\n"
    # A reader that has seen enough, such as `head`, must not change a gate's status.
    with suppress(BrokenPipeError):
        sys.stdout.write(summary or formats.as_json(result_of(report)))

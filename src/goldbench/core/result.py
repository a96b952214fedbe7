"""What an evaluation found: all that a report needs, in a form that JSON can hold."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, SupportsFloat, TypeVar

from goldbench.core.about import About

Severity = Literal["info", "warning", "error"]
Verdict = Literal["better", "worse", "equivalent", "inconclusive"]
Best = Literal["high", "low", "near 0", "near 1", "neither"]
Reason = Literal[
    "undefined",
    "intervals-off",
    "too-few-units",
    "no-variance",
    "same-scores",
    "rough-interval",
    "heavy-tails",
    "pooled",
    "tested-on-rows",
    "some-repeats",
    "binned",
    "test-against-mean",
    "within-margin",
    "lost-to-adjustment",
    "interval-disagrees",
    "in-doubt",
    "selected",
    "distance",
    "no-direction",
    "dropped",
    "uncoded",
]

BASELINE = "baseline"
"""The name of the system that goldbench adds, unless one of the user's has it."""
ENDS = ("low", "high")


class Note(NamedTuple):
    """A remark on one number: a code for programs, and a clause for people."""

    reason: Reason
    text: str


INTERVALS_OFF = Note("intervals-off", "not tested, since intervals are off")


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """One metric of one system, with its interval. What is undefined is NaN, with a `note`."""

    system: str
    metric: str
    slice: Mapping[str, str] | None = None
    class_: str | None = None
    """`class` in JSON. `getattr(estimate, "class")` works too."""
    value: float
    low: float = float("nan")
    high: float = float("nan")
    method: str | None = None
    note: str | None = None
    reasons: Sequence[Reason] = ()

    def __float__(self) -> float:
        return self.value

    def __round__(self, digits: int | None = None) -> float:
        return round(self.value, digits)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def __lt__(self, other: SupportsFloat) -> bool:
        """By the value alone. `low` and `high` say what the data show."""
        return self._defined < float(other)

    def __le__(self, other: SupportsFloat) -> bool:
        return self._defined <= float(other)

    def __gt__(self, other: SupportsFloat) -> bool:
        return self._defined > float(other)

    def __ge__(self, other: SupportsFloat) -> bool:
        return self._defined >= float(other)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Estimate):
            return vars(self) == vars(other)
        return self.value == other if isinstance(other, int | float) else NotImplemented

    @property
    def _defined(self) -> float:
        """An undefined value would fail every comparison, and so pass every negated one."""
        if math.isnan(self.value):
            raise ValueError(f"{self.metric} is undefined, so it cannot be compared: {self.note}.")
        return self.value


setattr(Estimate, "class", property(lambda estimate: estimate.class_))


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """`system` minus `against` on one metric, tested on the same units.

    For a metric that is best near a target, it is the difference of their distances from it.
    """

    system: str
    against: str
    metric: str
    slice: Mapping[str, str] | None = None
    difference: float
    low: float = float("nan")
    high: float = float("nan")
    p_value: float = float("nan")
    p_adjusted: float = float("nan")
    test: str | None = None
    verdict: Verdict = "inconclusive"
    note: str | None = None
    reasons: Sequence[Reason] = ()
    statistic: float = float("nan")
    """The test's own statistic, such as t or z, where it has one."""
    df: float = float("nan")
    """The degrees of freedom of a t statistic."""
    more_units: int | None = None
    """About how many more units would show an inconclusive difference, if it is the true one."""
    probabilities: Mapping[str, float] | None = None
    """From a Bayesian test: that `system` is `better`, `equivalent` or `worse`."""

    @property
    def winner(self) -> str | None:
        return {"better": self.system, "worse": self.against}.get(self.verdict)


N = TypeVar("N", Estimate, Comparison)


def changed(one: N, **fields: Any) -> N:
    """A copy of an estimate or comparison with some fields replaced.

    It takes a fifth of the time of `replace`: a hundred systems make 60,000 comparisons.
    """
    twin = object.__new__(type(one))
    vars(twin).update(vars(one), **fields)
    return twin


def noted(one: N, *notes: Note | None) -> N:
    """An estimate or comparison with these notes added. Nothing else sets `note` or `reasons`."""
    for reason, text in filter(None, notes):
        text = f"{one.note}; {text}" if one.note else text
        one = changed(one, note=text, reasons=(*one.reasons, reason))
    return one


def unnoted(one: N) -> N:
    """A copy of an estimate or comparison with its notes removed."""
    return changed(one, note=None, reasons=())


def notes_of(one: Estimate | Comparison) -> list[Note]:
    """The notes on an estimate or comparison, each with its reason code."""
    texts = one.note.rsplit("; ", len(one.reasons) - 1) if one.note else ()
    return [Note(*pair) for pair in zip(one.reasons or ["uncoded"], texts, strict=False)]


@dataclass(frozen=True)
class Finding:
    """Something that the reader should know before trusting the numbers."""

    code: str
    severity: Severity
    message: str
    remedy: str | None = None
    evidence: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Axis:
    """The title and scale of a plot's axis."""

    title: str | None
    """None stands for the deciding metric."""
    scale: Literal["free", "from-zero", "unit", "percent", "date"] = "free"
    """`unit` and `percent` run from 0 to 1. A `date` is in seconds since 1970."""


@dataclass(frozen=True)
class Drawing:
    """How the curves of one kind are shown."""

    title: str
    reading: str
    """One line on how to read it, where `{interval}` stands for such as "95% interval"."""
    x: Axis = Axis("")
    y: Axis = Axis("")
    marks: Literal["line", "points", "steps-before", "steps-after", "cloud"] = "line"
    """Points are joined by a line. A cloud has a dot for each item, and a chart for each system."""
    diagonal: bool = False
    level: float | None = None
    """The height of a dashed line to compare with."""
    upright: float | None = None
    """The place on the x axis of a dashed line that marks an event."""
    joins: str | None = None
    """The kind in whose chart it is drawn, where that shows one system."""
    order: int = 0
    """Higher comes later in a report."""


@dataclass(frozen=True, kw_only=True)
class Curve:
    """A line thinned for drawing, with a pointwise band where `low` and `high` are given."""

    kind: str
    system: str
    class_: str | None = None
    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float] | None = None
    high: Sequence[float] | None = None
    drawing: Drawing | None = None
    """JSON holds it once for each kind, under `drawings`."""


@dataclass(frozen=True)
class Listing:
    """A small table that goes with a result. Every row has the same keys."""

    title: str
    rows: Sequence[Mapping[str, Any]]
    in_summary: bool = False
    """Whether the terminal summary shows it."""
    kind: (
        Literal[
            "confusion",
            "thresholds",
            "chosen-thresholds",
            "per-system",
            "breakdown",
            "sequence",
            "found-slices",
        ]
        | None
    ) = None
    """What it is, for an exhibit of its own. docs/reports.md has the columns that each needs."""
    reading: str = ""
    """One line on how to read it."""
    intervals: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a column of values, the two that hold the ends of its interval."""
    parts: Sequence[str] = ()
    """Two or three columns of counts that split a whole, from best to worst."""
    item: str | None = None
    """The column that names the item, where a row has one system's metrics on one item."""
    members: Sequence[Any] = field(default=(), compare=False, metadata={"saved": False})
    """Of found slices, the items in each row's. They serve the list of items, and are not saved."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """The outcome of any command."""

    command: str
    task: str | None = None
    rows: int
    """How many units were evaluated; `unit` says what they are."""
    unit: str = "row"
    positive: str | None = None
    classes: Sequence[str] = ()
    systems: Sequence[str] = ()
    metrics: Mapping[str, Best] = field(default_factory=dict)
    """Each metric with its better direction. The first one decides the verdict."""
    level: float = 0.95
    seed: int = 0
    headline: str | None = None
    """The answer in words, from commands whose answer is no estimate or comparison."""
    estimates: Sequence[Estimate] = ()
    comparisons: Sequence[Comparison] = ()
    findings: Sequence[Finding] = ()
    curves: Sequence[Curve] = ()
    tables: Mapping[str, Listing] = field(default_factory=dict)
    about: About = field(default_factory=About)

    @property
    def baseline(self) -> str | None:
        """The system that goldbench added, if it did. A user's own may have any name."""
        return self.about.get("baseline")


def baseline_name(systems: Collection[str]) -> str:
    """What to call the system that goldbench adds beside these."""
    name = BASELINE
    while name in systems:
        name = f"naive {name}"
    return name

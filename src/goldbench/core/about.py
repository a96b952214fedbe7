"""How a result was made. These are JSON as they stand, so keys of later releases are kept."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

Outcome = Literal["passed", "failed", "skipped"]


class JudgedCheck(TypedDict):
    """What reports read of a `history.checks.Check`. Its other fields are there too."""

    name: str
    message: str
    outcome: Outcome
    system: str
    against: str | None
    value: float | None
    low: float | None
    high: float | None


class GateVerdict(TypedDict):
    """Whether a regression gate passed, with the checks that it was judged by."""

    passed: bool
    strict: bool
    level: float
    """Of the intervals by which changes were judged."""
    checks: Sequence[JudgedCheck]
    items: Mapping[str, Mapping[Literal["worse", "better"], int]]


class Design(TypedDict, total=False):
    """The evaluation protocol, such as a cross-validation: its data, splits and repeats."""

    description: str
    data: str
    splits: int
    repeats: int


class Missing(TypedDict, total=False):
    """How many items with missing values were dropped, counted as wrong or scored in part."""

    dropped: int
    counted_wrong: int
    thinned: int
    """Items that are scored without some of their samples."""


class Window(TypedDict):
    """The first and last time of the period to which a result is limited."""

    first: str
    last: str


class Humans(TypedDict):
    """The human baseline of a result: its metric, and the numbers of raters and items."""

    metric: str
    raters: int
    items: int


class JudgeRecord(TypedDict):
    """What makes a judge's grades part of a gold standard: results with another do not compare."""

    model: str
    prompt: Sequence[str]
    scale: Mapping[str, float] | Sequence[float]
    rivals: NotRequired[Sequence[str]]
    """Of a pairwise judge, the systems that it compared."""


class Stopped(TypedDict):
    """How many items a run that may stop early asked, of how many, and why it stopped."""

    asked: int
    of: int
    reason: Literal["winner", "equivalent", "settled", "budget", "failure", "all asked"]
    cost: NotRequired[float]


WHY_STOPPED = {
    "winner": "once there was a winner",
    "equivalent": "once the systems were shown to be equivalent",
    "settled": "once the gate was settled",
    "budget": "to stay within the budget",
    "failure": "when a system failed",
}
JUDGES = "judges"
Recorded = Mapping[str, Any]


class About(TypedDict, total=False):
    """A result's metadata: the columns, settings, protocol and versions that produced it."""

    columns: Mapping[str, str]
    inferred: Sequence[str]
    """Which of `group` and `time` were taken unasked."""
    baseline: str | None
    """The system that goldbench added: a constant or, for `series`, the seasonal naive forecast."""
    task_inferred: bool
    metrics_named: bool
    margin: float | None
    missing: Missing
    test: str
    """The test that was asked for by name."""
    adjustment: str
    """`romano-wolf`, where the deciding metric's p-values were adjusted so, and not by Holm."""
    threshold: float
    thresholds: Mapping[str, float]
    """Where they are given by system."""
    prevalence: float
    """The share of positives for which the metrics are restated."""
    outcomes: Mapping[str, Literal["share", "number"]]
    """The metrics that are means of the user's own grades."""
    signatures: Mapping[str, str]
    """For each metric that has one, all the settings that decide its value."""
    conclusions: Sequence[str]
    """Sentences that follow the verdict."""
    tabulated: Sequence[str]
    """The keys of the slices that a table of their own shows."""
    series: int
    groups: int
    times: int
    window: Window
    """Where the times are too few, or the losses too slow, for the result to hold beyond them."""
    runs: Mapping[str, int]
    """By system."""
    samples: Mapping[str, int]
    """The answers of each system, to all items together."""
    protocol: Design
    fingerprints: Mapping[str, object]
    """Each is a digest, or in a benchmark of several data sets, the fingerprints of one."""
    versions: Mapping[str, str]
    sample: Mapping[str, float]
    """Of labels for a sample: their number, the pool's size, and their `worth` in random ones."""
    plan: Mapping[str, float | None]
    """How many `labels` a plan needs or has, and the `power` or `precision` that they give."""
    stopped: Stopped
    humans: Humans
    gate: GateVerdict
    # Benchmarks and rankings
    references: Mapping[str, Mapping[str, float]]
    datasets: Mapping[str, Mapping[str, object]]
    audit: str | None
    judges: Mapping[str, JudgeRecord]
    friedman: Mapping[str, float]
    critical_difference: float
    # History
    record: Recorded
    records: Sequence[Recorded]
    gold_changes: Sequence[float]
    # Monitoring
    reference_rows: int
    # Audits
    inputs: Sequence[str]
    test_rows: int
    # Rater agreement
    scale: str
    method: str
    raters: int
    ratings: int
    fleiss_z: float | None
    priors: Mapping[str, float] | None

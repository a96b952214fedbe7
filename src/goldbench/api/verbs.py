"""The typed signature of each verb that takes tasks' keywords. A test holds it to the registry.

A keyword that is None is left out, so that the default, a benchmark file's key or a record's
setting stands.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, Literal

from goldbench.api.keyword_help import SPLITTING, explained
from goldbench.api.keywords import refusing_unknown
from goldbench.api.request import PathLike, Request
from goldbench.core.garbage import uncollected
from goldbench.core.options import Missing
from goldbench.report.report import Report

TaskName = Literal[
    "classification",
    "regression",
    "multilabel",
    "clustering",
    "retrieval",
    "text",
    "structured",
    "detection",
    "spans",
    "tagging",
    "segmentation",
    "survival",
    "graded",
    "forecast",
]
IntervalName = Literal["wilson", "wald", "exact", "delong", "percentile"]
TestName = Literal[
    "bootstrap",
    "permutation",
    "mcnemar",
    "delong",
    "paired_t",
    "wilcoxon",
    "sign",
    "corrected_t",
    "corrected_t_repeated",
    "5x2cv",
    "bayesian",
]
BoxFormat = Literal["xyxy", "xywh", "cxcywh"]
TagScheme = Literal["conlleval", "iob2"]
Metrics = str | Callable[..., Any] | Sequence[str | Callable[..., Any]]


@refusing_unknown
@explained()
def score(
    truth: Any = None,
    prediction: Any = None,
    *,
    data: Any = None,
    gold: Any = None,
    score: Any = None,
    probabilities: Any = None,
    id: Any = None,
    system_column: str | None = None,
    count: Any = None,
    question: Any = None,
    event: Any = None,
    protected: Any = None,
    series: Any = None,
    cutoff: Any = None,
    quantile: Any = None,
    lower: Any = None,
    upper: Any = None,
    document: str | None = None,
    rank: str | None = None,
    box: str | Sequence[str] | None = None,
    start: str | None = None,
    end: str | None = None,
    train_data: Any = None,
    outcome: Any = None,
    minimize: Any = None,
    maximize: Any = None,
    human: Any = None,
    weight: Any = None,
    group: Any = None,
    time: Any = None,
    sample: Any = None,
    run: Any = None,
    by: Any = None,
    find_slices: Any = None,
    show: str | Sequence[str] | None = None,
    save_items: PathLike | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    date_format: str | None = None,
    task: TaskName | None = None,
    metrics: Metrics | None = None,
    level: float | None = None,
    seed: int | None = None,
    intervals: bool | None = None,
    interval: IntervalName | None = None,
    test: TestName | None = None,
    margin: float | None = None,
    missing: Missing | None = None,
    na: Any = None,
    bins: int | None = None,
    positive: Any = None,
    classes: Iterable[Any] | None = None,
    threshold: float | None = None,
    best_threshold: str | None = None,
    cost: Any = None,
    prevalence: float | None = None,
    favourable: Any = None,
    nominal: float | None = None,
    relevance_level: int | None = None,
    match: str | Callable[[Any, Any], Any] | None = None,
    tokenize: str | None = None,
    iou: float | None = None,
    box_format: BoxFormat | None = None,
    scheme: TagScheme | None = None,
    ignore: Any = None,
    season: int | None = None,
    stream: bool | None = None,
    scheduler: str | None = None,
    raters: Any = None,
    record: str | None = None,
    store: PathLike | None = None,
) -> Report:
    """How good are these predictions?

    gb.score(y_true, y_pred, score=p, positive="bad", metrics=["f1", "roc_auc"])
    gb.score("y", "pred", data=frame_or_path, by="region")
    gb.score(data="graded.csv", outcome="judge", human="person")
    """
    return _call("score", "score", locals())


@refusing_unknown
@explained(
    arm="Name of the column of a usage log that says which system served each `outcome`.",
    lower_is_better="With `arm`, True if the outcome is a failure, a time or a cost.",
)
def compare(
    truth: Any = None,
    prediction: Any = None,
    *,
    data: Any = None,
    gold: Any = None,
    score: Any = None,
    probabilities: Any = None,
    id: Any = None,
    system_column: str | None = None,
    count: Any = None,
    question: Any = None,
    event: Any = None,
    protected: Any = None,
    series: Any = None,
    cutoff: Any = None,
    quantile: Any = None,
    lower: Any = None,
    upper: Any = None,
    document: str | None = None,
    rank: str | None = None,
    box: str | Sequence[str] | None = None,
    start: str | None = None,
    end: str | None = None,
    train_data: Any = None,
    outcome: Any = None,
    minimize: Any = None,
    maximize: Any = None,
    human: Any = None,
    weight: Any = None,
    group: Any = None,
    time: Any = None,
    sample: Any = None,
    run: Any = None,
    by: Any = None,
    find_slices: Any = None,
    show: str | Sequence[str] | None = None,
    save_items: PathLike | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    date_format: str | None = None,
    task: TaskName | None = None,
    metrics: Metrics | None = None,
    level: float | None = None,
    seed: int | None = None,
    intervals: bool | None = None,
    interval: IntervalName | None = None,
    test: TestName | None = None,
    margin: float | None = None,
    missing: Missing | None = None,
    na: Any = None,
    bins: int | None = None,
    positive: Any = None,
    classes: Iterable[Any] | None = None,
    threshold: float | Mapping[str, float] | None = None,
    best_threshold: str | None = None,
    cost: Any = None,
    prevalence: float | None = None,
    favourable: Any = None,
    nominal: float | None = None,
    relevance_level: int | None = None,
    match: str | Callable[[Any, Any], Any] | None = None,
    tokenize: str | None = None,
    iou: float | None = None,
    box_format: BoxFormat | None = None,
    scheme: TagScheme | None = None,
    ignore: Any = None,
    season: int | None = None,
    stream: bool | None = None,
    scheduler: str | None = None,
    raters: Any = None,
    record: str | None = None,
    store: PathLike | None = None,
    arm: Any = None,
    lower_is_better: bool | None = None,
) -> Report:
    """Is one set of predictions better than another?

        gb.compare(y_true, {"old": a, "new": b}).comparisons[0].verdict
        gb.compare(y_true, score={"old": p, "new": q}, metrics=["roc_auc"])
        gb.compare(data=["old.csv", "new.csv"], gold="gold.csv")
        gb.compare(outcome={"old": passed_before, "new": passed_now})

    As `score`, but `prediction`, `score`, `probabilities`, `outcome` or `data` has one entry per
    system. With `arm` and `outcome`, `data` is a usage log, whose arms are compared unpaired.
    """
    return _call("score", "compare", locals())


@refusing_unknown
@explained(
    against="The reference: a record's name, a file, a frame, an array or a `Report`.",
    strict="True passes only if a loss beyond `margin` is ruled out.",
    require='A floor such as "recall>=0.9", or a list of them.',
    system="Which system to judge, where there are several.",
)
def gate(
    truth: Any = None,
    prediction: Any = None,
    *,
    against: Any = None,
    strict: bool | None = None,
    require: str | Sequence[str] | None = None,
    system: str | None = None,
    data: Any = None,
    gold: Any = None,
    score: Any = None,
    probabilities: Any = None,
    id: Any = None,
    system_column: str | None = None,
    count: Any = None,
    question: Any = None,
    event: Any = None,
    protected: Any = None,
    series: Any = None,
    cutoff: Any = None,
    quantile: Any = None,
    lower: Any = None,
    upper: Any = None,
    document: str | None = None,
    rank: str | None = None,
    box: str | Sequence[str] | None = None,
    start: str | None = None,
    end: str | None = None,
    train_data: Any = None,
    outcome: Any = None,
    minimize: Any = None,
    maximize: Any = None,
    human: Any = None,
    weight: Any = None,
    group: Any = None,
    time: Any = None,
    sample: Any = None,
    run: Any = None,
    by: Any = None,
    find_slices: Any = None,
    show: str | Sequence[str] | None = None,
    save_items: PathLike | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    date_format: str | None = None,
    task: TaskName | None = None,
    metrics: Metrics | None = None,
    level: float | None = None,
    seed: int | None = None,
    intervals: bool | None = None,
    interval: IntervalName | None = None,
    margin: float | None = None,
    missing: Missing | None = None,
    na: Any = None,
    bins: int | None = None,
    positive: Any = None,
    classes: Iterable[Any] | None = None,
    threshold: float | None = None,
    best_threshold: str | None = None,
    cost: Any = None,
    prevalence: float | None = None,
    favourable: Any = None,
    nominal: float | None = None,
    relevance_level: int | None = None,
    match: str | Callable[[Any, Any], Any] | None = None,
    tokenize: str | None = None,
    iou: float | None = None,
    box_format: BoxFormat | None = None,
    scheme: TagScheme | None = None,
    ignore: Any = None,
    season: int | None = None,
    stream: bool | None = None,
    store: PathLike | None = None,
    jobs: int | None = None,
    limit: int | None = None,
    until_settled: bool | None = None,
    budget: float | None = None,
    fresh: bool | None = None,
    resume: bool | None = None,
) -> Report:
    """Raises `GateFailed`, an `AssertionError`, if the system has got worse.

        gb.gate(y_true, y_pred, against="main", metrics="f1", margin=0.01)
        gb.gate(y_true, y_pred, against=old_pred, require="recall>=0.9")
        gb.gate(data="benchmark.toml", against="main")
        gb.gate(report, against="main")

    The new system is given as to `score`, or as a benchmark file or a `Report`. `against` is a
    record's name, a file, a frame, an array or a `Report`.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    return _call("gate", "gate", locals())


@refusing_unknown
@explained(
    time="Column of dates that says when each row happened.",
    period="How long a period is.",
    against="The reference: a record's name, a file, a frame or a `Report`.",
    feature="Column to watch for drift beside the scores, or a list of them.",
)
def monitor(
    data: Any = None,
    truth: Any = None,
    prediction: Any = None,
    *,
    time: Any = None,
    period: Literal["hour", "day", "week", "month"] | None = None,
    against: Any = None,
    feature: Any = None,
    gold: Any = None,
    score: Any = None,
    probabilities: Any = None,
    id: Any = None,
    system_column: str | None = None,
    count: Any = None,
    question: Any = None,
    event: Any = None,
    protected: Any = None,
    series: Any = None,
    cutoff: Any = None,
    quantile: Any = None,
    lower: Any = None,
    upper: Any = None,
    document: str | None = None,
    rank: str | None = None,
    box: str | Sequence[str] | None = None,
    start: str | None = None,
    end: str | None = None,
    train_data: Any = None,
    outcome: Any = None,
    minimize: Any = None,
    maximize: Any = None,
    weight: Any = None,
    group: Any = None,
    by: Any = None,
    find_slices: Any = None,
    show: str | Sequence[str] | None = None,
    save_items: PathLike | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    date_format: str | None = None,
    task: TaskName | None = None,
    metrics: Metrics | None = None,
    level: float | None = None,
    seed: int | None = None,
    margin: float | None = None,
    missing: Missing | None = None,
    na: Any = None,
    bins: int | None = None,
    positive: Any = None,
    classes: Iterable[Any] | None = None,
    threshold: float | None = None,
    cost: Any = None,
    prevalence: float | None = None,
    favourable: Any = None,
    nominal: float | None = None,
    relevance_level: int | None = None,
    match: str | Callable[[Any, Any], Any] | None = None,
    tokenize: str | None = None,
    iou: float | None = None,
    box_format: BoxFormat | None = None,
    scheme: TagScheme | None = None,
    ignore: Any = None,
    season: int | None = None,
    store: PathLike | None = None,
) -> Report:
    """Has the system in use got worse, since when, and where?

        gb.monitor("live.csv", time="date", period="week", against="reference.csv", by="region")
        gb.monitor(truth=y, score=p, time=when, period="day", against=gb.score(y0, score=p0))

    It returns its report, alarm or not: an alarm is the finding `monitor-alarm`. `against` is a
    file, a frame, a record's name or a `Report`. Rows whose truth is empty count only for drift,
    in the scores and in each `feature`.
    """
    return _call("monitor", "monitor", locals())


@refusing_unknown
@explained()
def run(
    file: PathLike,
    *,
    by: Any = None,
    find_slices: Any = None,
    show: str | Sequence[str] | None = None,
    save_items: PathLike | None = None,
    task: TaskName | None = None,
    metrics: Metrics | None = None,
    level: float | None = None,
    seed: int | None = None,
    intervals: bool | None = None,
    interval: IntervalName | None = None,
    test: TestName | None = None,
    margin: float | None = None,
    missing: Missing | None = None,
    na: Any = None,
    bins: int | None = None,
    positive: Any = None,
    classes: Iterable[Any] | None = None,
    threshold: float | None = None,
    best_threshold: str | None = None,
    cost: Any = None,
    prevalence: float | None = None,
    favourable: Any = None,
    nominal: float | None = None,
    relevance_level: int | None = None,
    match: str | Callable[[Any, Any], Any] | None = None,
    tokenize: str | None = None,
    iou: float | None = None,
    box_format: BoxFormat | None = None,
    scheme: TagScheme | None = None,
    ignore: Any = None,
    season: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    audit: bool | None = None,
    raters: Any = None,
    record: str | None = None,
    store: PathLike | None = None,
    save_predictions: PathLike | None = None,
    save_model: PathLike | None = None,
    human: str | Sequence[str] | None = None,
    limit: int | None = None,
    until_settled: bool | None = None,
    budget: float | None = None,
    fresh: bool | None = None,
    resume: bool | None = None,
) -> Report:
    """Runs a benchmark file, which runs the code that it names.

        gb.run("benchmark.toml", jobs=4, metrics=["f1"])

    A keyword overrides the file's key of the same name. Finished folds are kept in `.goldbench`
    beside the file: `fresh=True` ignores them, and `resume=True` also reuses those of systems
    that cannot be fingerprinted, and chat models' saved answers. A system that fails gives a
    finding, `system-failed`.
    """
    return _call("run", "run", locals())


@refusing_unknown
@explained(**SPLITTING)
def benchmark(
    systems: Mapping[str, Any],
    X: Any,
    y: Any = None,
    *,
    gold: Any = None,
    test_data: Any = None,
    event: Any = None,
    protected: Any = None,
    series: Any = None,
    cutoff: Any = None,
    weight: Any = None,
    by: Any = None,
    find_slices: Any = None,
    show: str | Sequence[str] | None = None,
    save_items: PathLike | None = None,
    id: Any = None,
    group: Any = None,
    time: Any = None,
    drop: str | Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    date_format: str | None = None,
    folds: Any = None,
    holdout: float | None = None,
    leave_one_out: bool | None = None,
    fold_column: Any = None,
    repeats: int | None = None,
    gap: int | None = None,
    horizon: int | None = None,
    stratify: bool | None = None,
    allow_overlap: bool | None = None,
    tune_folds: int | None = None,
    references: Mapping[str, Mapping[str, float]] | None = None,
    task: TaskName | None = None,
    metrics: Metrics | None = None,
    level: float | None = None,
    seed: int | None = None,
    intervals: bool | None = None,
    interval: IntervalName | None = None,
    test: TestName | None = None,
    margin: float | None = None,
    missing: Missing | None = None,
    na: Any = None,
    bins: int | None = None,
    positive: Any = None,
    classes: Iterable[Any] | None = None,
    threshold: float | None = None,
    best_threshold: str | None = None,
    cost: Any = None,
    prevalence: float | None = None,
    favourable: Any = None,
    nominal: float | None = None,
    relevance_level: int | None = None,
    match: str | Callable[[Any, Any], Any] | None = None,
    tokenize: str | None = None,
    iou: float | None = None,
    box_format: BoxFormat | None = None,
    scheme: TagScheme | None = None,
    ignore: Any = None,
    season: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    audit: bool | None = None,
    raters: Any = None,
    record: str | None = None,
    store: PathLike | None = None,
    save_predictions: PathLike | None = None,
    save_model: PathLike | None = None,
    judge: Mapping[str, Any] | None = None,
    judges: Mapping[str, Mapping[str, Any]] | None = None,
    human: str | Sequence[str] | None = None,
    limit: int | None = None,
    until_settled: bool | None = None,
    budget: float | None = None,
    fresh: bool | None = None,
    resume: bool | None = None,
) -> Report:
    """Trains and tests these systems on this data: which is best, and is the gap real?

        gb.benchmark({"logistic": lr, "forest": rf}, X, y, folds=10, metrics=["accuracy"])
        gb.benchmark({"svm": {"estimator": SVC(), "tune": {"C": [1, 10]}}}, frame, "label")

    A system is an estimator, a factory, a function `f(X)` or `f(X_train, y_train, X_test)`, or a
    dict with the keys that it has in a benchmark file. `X` is an array, a frame, a list, a path or
    a name such as "sklearn:iris", and `y` an array or a column's name. For several data sets, `X`
    maps each name to `(X, y)`. The keywords are the keys of a benchmark file; `folds` may also be
    a scikit-learn splitter, and `test_data` may be `(X_test, y_test)`. `report.model()` is the
    leader, refitted on all rows. If every system fails, it raises `gb.InputError`.
    """
    return _call("run", "benchmark", locals())


@refusing_unknown
@explained(
    **SPLITTING,
    data='A path, a frame, a name such as "sklearn:iris", or a benchmark file.',
    truth="Column of right answers, by which the folds are stratified.",
)
def split(
    data: Any,
    truth: Any = None,
    *,
    event: Any = None,
    id: Any = None,
    group: Any = None,
    time: Any = None,
    drop: str | Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    date_format: str | None = None,
    folds: Any = None,
    holdout: float | None = None,
    leave_one_out: bool | None = None,
    fold_column: Any = None,
    repeats: int | None = None,
    gap: int | None = None,
    horizon: int | None = None,
    stratify: bool | None = None,
    allow_overlap: bool | None = None,
    task: TaskName | None = None,
    positive: Any = None,
    seed: int | None = None,
    missing: Missing | None = None,
    na: Any = None,
) -> Report:
    """Folds to use in any other tool. They are the ones that `run` uses with the same seed.

        gb.split("visits.csv", "outcome", folds=5, group="patient").to_frame()
        gb.split("benchmark.toml").save("folds.csv")

    The frame has `id` where the data has one, `row` (from 1), `repeat`, and the `fold` that tests
    the row. Where that does not tell what to train on, as with a holdout or time order, it has a
    line for each row on either side of each split, and `role` is "train" or "test".
    """
    return _call("split", "split", locals())


def _call(module: str, verb: str, arguments: Mapping[str, Any]) -> Report:
    """Carries out a verb, loaded on first use so that `score` never waits for training's code."""
    __tracebackhide__ = True
    carry_out: Callable[[Request], Report] = getattr(_imported(f"goldbench.api.{module}"), verb)
    request = Request.of({k: v for k, v in arguments.items() if k != "__tracebackhide__"})
    if request.save_items is None:
        return carry_out(request)
    from goldbench.api.items import saving_items

    return saving_items(carry_out, request, request.save_items)


@cache
def _imported(module: str) -> ModuleType:
    with uncollected():
        return import_module(module)

"""What running a system cost, and the table that sums it over folds."""

import contextlib
import pickle
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import cloudpickle
import numpy as np
import psutil

from goldbench.core.findings import FindingType
from goldbench.core.result import Finding

ITEMS_FAILED = FindingType(
    "items-failed",
    "warning",
    "A system failed on some items, which were left out or counted as wrong.",
)


@dataclass(frozen=True, kw_only=True)
class Usage:
    """One job's measurements. None is for what cannot be measured on this kind of system."""

    fit_seconds: float | None = None
    predict_seconds: float | None = None
    latencies: Sequence[float] = ()
    bytes_sent: int | None = None
    bytes_received: int | None = None
    retries: int | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None
    spent: float | None = None
    """The part of the cost that this run paid, and no earlier one."""
    peak_memory_bytes: int | None = None
    model_bytes: int | None = None
    chosen: Mapping[str, Any] = field(default_factory=dict)
    """The values that tuning chose."""
    inner_score: float | None = None
    warnings: Sequence[str] = ()
    pretrained: str | None = None
    """`frozen` for a model that was fitted beforehand, or `refitted` if a copy took its place."""
    remarks: Sequence[str] = ()
    """What it was given that the user could not know of."""
    unanswered: Mapping[int, str] = field(default_factory=dict)
    """The position of each item that failed, with the cause."""
    findings: Sequence[Finding] = ()


def operations(usages: Sequence[Usage], rows: int) -> dict[str, float | None]:
    """One system's row in the table of running costs.

    Times are means over the jobs; `rows` is how many rows all the jobs answered.
    """

    def over_jobs(combine: Callable[[list[Any]], Any], name: str) -> Any:
        values = [value for usage in usages if (value := getattr(usage, name)) is not None]
        return combine(values) if values else None

    def mean(values: list[float]) -> float:
        return sum(values) / len(values)

    predicting = over_jobs(sum, "predict_seconds")
    busy = predicting or over_jobs(sum, "fit_seconds")
    sent, received = over_jobs(sum, "bytes_sent"), over_jobs(sum, "bytes_received")
    latencies = [latency for usage in usages for latency in usage.latencies]
    return {
        "fit_seconds": over_jobs(mean, "fit_seconds"),
        "predict_seconds": over_jobs(mean, "predict_seconds"),
        "rows_per_second": rows / predicting if predicting else None,
        **{
            f"latency_p{rank}_seconds": float(np.percentile(latencies, rank)) if latencies else None
            for rank in (50, 95, 99)
        },
        "bytes_sent": sent,
        "bytes_received": received,
        "bytes_per_second": (sent + received) / busy if sent is not None and busy else None,
        "retries": over_jobs(sum, "retries"),
        **{name: over_jobs(sum, name) for name in ("prompt_tokens", "completion_tokens", "cost")},
        "peak_memory_bytes": over_jobs(max, "peak_memory_bytes"),
        "model_bytes": over_jobs(max, "model_bytes"),
    }


@contextlib.contextmanager
def peak_memory(of: str | None) -> Iterator[Callable[[], int | None]]:
    """Samples the resident memory of this process's `children`, or what it adds `itself`."""
    if of is None:
        yield lambda: None
        return
    process, done = psutil.Process(), threading.Event()
    start, peak = process.memory_info().rss, 0

    def sample() -> None:
        nonlocal peak
        with contextlib.suppress(psutil.Error):
            if of == "children":
                held = sum(child.memory_info().rss for child in process.children(recursive=True))
            else:
                held = process.memory_info().rss - start
            peak = max(peak, held)

    def watch() -> None:
        pause = 0.005
        while not done.wait(pause):
            sample()
            pause = min(1.2 * pause, 0.1 if of == "children" else 0.02)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        # A child that ended before the first sample was not measured.
        yield lambda: peak or (None if of == "children" else 0)
    finally:
        sample()
        done.set()
        watcher.join()


class _Counter:
    size = 0

    def write(self, data: Any) -> None:
        self.size += memoryview(data).nbytes


def pickled_size(model: object) -> int | None:
    """The size of a model in bytes when pickled, or None if it cannot be pickled."""
    counter = _Counter()
    try:
        cloudpickle.dump(model, counter, protocol=pickle.HIGHEST_PROTOCOL)
    except Exception:
        return None
    return counter.size

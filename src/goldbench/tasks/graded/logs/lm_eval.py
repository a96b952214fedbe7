"""lm-evaluation-harness: `samples_TASK_DATE.jsonl`, with a line for each document and filter."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from goldbench.core.errors import InputError, Place, quoted
from goldbench.core.result import Best
from goldbench.io.formats.json_stream import json_lines, json_members
from goldbench.io.paths import dig, slim
from goldbench.tasks.graded.logs.log import HASH, ID, Log, Run, is_number

_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+?)\.jsonl(?:\.gz)?")
_NOT_METRICS = frozenset(
    {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}
    | {"doc_hash", "prompt_hash", "target_hash"}
)
# Its lines hold a log-likelihood under this name.
_AGGREGATIONS = {"perplexity": "perplexity"}
_DIRECTIONS: dict[object, Best] = {True: "high", False: "low"}


def run(path: Path) -> Run:
    name, started, summary = _NAME.fullmatch(path.name), path.stat().st_mtime, {}
    if name:
        with suppress(ValueError):
            day, clock = name[2].split("T")
            started = datetime.fromisoformat(f"{day}T{clock.replace('-', ':')}").timestamp()
        beside = sorted(path.parent.glob(f"*_{name[2]}.json"))
        summary = _summary(beside[0], beside[0].stat().st_mtime_ns) if beside else {}
    task = name[1] if name else path.stem
    return Run(
        path=path,
        task=task,
        model=summary.get("model_name"),
        started=started,
        read=partial(_read, path, task, summary),
    )


@lru_cache(maxsize=8)
def _summary(path: Path, changed: int) -> dict[str, Any]:
    """Kept, since the hundreds of tasks of a suite share one."""
    return dict(json_members(path, ()))


def _read(path: Path, task: str, summary: Mapping[str, Any], paths: Collection[str]) -> list[Log]:
    rows: dict[Any, dict[str, Any]] = {}
    grades: dict[tuple[str, str], dict[Any, Any]] = {}
    seen: Counter[Any] = Counter()
    for number, line in json_lines(path):
        if not isinstance(item := line.get("doc_id"), int | str):
            raise InputError("has no doc_id. Delete the line.", at=Place(str(path), number))
        seen[item] += 1
        if item not in rows:
            rows[item] = slim(line, paths, within=["doc"])
            rows[item] |= {ID: item, HASH: (line.get("doc_hash") or "")[:16] or None}
        # Early versions do not name the filter, and write one after another.
        filter = line.get("filter") or f"filter {seen[item]}"
        for metric in line.get("metrics") or [key for key in line if key not in _NOT_METRICS]:
            own = grades.setdefault((metric, filter), {})
            if item in own:
                raise InputError(
                    f"repeats the doc_id {item} for the filter {quoted(filter)}. Keep one run in "
                    "each file.",
                    at=Place(str(path), number),
                )
            own[item] = value if is_number(value := line.get(metric)) else None
    said = {key: dig(summary.get(key), task) or {} for key in ("results", "higher_is_better")}
    configured = dig(dig(summary.get("configs"), task), "metric_list") or ()
    aggregations = _AGGREGATIONS | {
        str(one.get("metric")): one["aggregation"] for one in configured if "aggregation" in one
    }
    several = len({filter for _, filter in grades}) > 1
    outcomes, published, skipped = {}, {}, []
    for (metric, filter), own in grades.items():
        name = f"{metric},{filter}" if several else metric
        is_mean = aggregations.get(metric, "mean") in ("mean", "nanmean")
        if not is_mean or all(value is None for value in own.values()):
            skipped.append(name)
            continue
        outcomes[name] = _DIRECTIONS.get(said["higher_is_better"].get(metric))
        if is_number(value := said["results"].get(f"{metric},{filter}")):
            published[name] = value
        for item, value in own.items():
            rows[item][name] = value
    counted = dig(dig(summary.get("n-samples"), task), "effective")
    caveat = f"it counted {counted:,} items, and the log has {len(rows):,}" if counted else None
    log = Log(
        rows=list(rows.values()),
        outcomes=outcomes,
        published=published,
        caveat=None if counted == len(rows) else caveat,
        skipped=skipped,
    )
    return [log]

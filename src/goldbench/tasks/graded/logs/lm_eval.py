"""lm-evaluation-harness: `samples_TASK_DATE.jsonl`, with a line for each document and filter."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from goldbench.core.errors import InputError, Place, quoted
from goldbench.core.result import Best
from goldbench.io.align.questions import is_question
from goldbench.io.formats.json_stream import json_lines, json_members
from goldbench.io.paths import dig, slim
from goldbench.tasks.graded.logs.log import HASH, ID, GroupSummary, Log, Run, is_grade, is_number
from goldbench.tasks.graded.logs.texts import LONGEST, texts

_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+?)\.jsonl(?:\.gz)?")
_NOT_METRICS = frozenset(
    {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}
    | {"doc_hash", "prompt_hash", "target_hash"}
)
# Its lines hold a log-likelihood under this name.
_AGGREGATIONS = {"perplexity": "perplexity"}
_SHORTEST_QUESTION = 20
"""A shorter field that the prompt holds is more likely a subject or one of the choices."""
_DIRECTIONS: dict[object, Best] = {True: "high", False: "low"}
# The other model arguments say how a model is run, and may hold secrets.
_OF_WEIGHTS = (
    *("pretrained", "model", "path", "revision", "subfolder", "gguf_file"),
    *("peft", "delta", "lora_local_path", "quantization", "load_in_4bit", "load_in_8bit"),
)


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
        model=summary.get("model_name") or None,
        started=started,
        read=partial(_read, path, task, summary),
        checkpoint=_checkpoint(dig(summary, "config.model_args")),
    )


def _checkpoint(model_args: object) -> dict[str, str]:
    """The model arguments that choose the weights, from a dict or from `key=value,key=value`."""
    if not isinstance(model_args, dict):
        model_args = dict(one.strip().partition("=")[::2] for one in str(model_args).split(","))
    given = {key: str(model_args[key]) for key in _OF_WEIGHTS if model_args.get(key)}
    # A revision that is not stated is the main one.
    return {key: value for key, value in given.items() if (key, value) != ("revision", "main")}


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
            rows[item] = slim(line, paths, within=["doc"]) | texts(
                question=_question(line),
                target=line.get("target"),
                reply=line.get("filtered_resps"),
            )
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
    outcomes, published, skipped, groups = {}, {}, [], dict[GroupSummary, str]()
    for (metric, filter), own in grades.items():
        name = f"{metric},{filter}" if several else metric
        is_mean = aggregations.get(metric, "mean") in ("mean", "nanmean")
        if not is_mean or not any(map(is_grade, own.values())):
            skipped.append(name)
            continue
        outcomes[name] = _DIRECTIONS.get(said["higher_is_better"].get(metric))
        if is_number(value := said["results"].get(f"{metric},{filter}")):
            published[name] = value
        groups |= dict.fromkeys(_groups(summary, task, f"{metric},{filter}"), name)
        for item, value in own.items():
            rows[item][name] = value
    counted = dig(dig(summary.get("n-samples"), task), "effective")
    caveat = f"it counted {counted:,} items, and the log has {len(rows):,}" if counted else None
    log = Log(
        rows=list(rows.values()),
        outcomes=outcomes,
        published=published,
        caveat=None if counted == len(rows) else caveat,
        groups=groups,
        skipped=skipped,
    )
    return [log]


def _question(line: Mapping[str, Any]) -> str:
    """What was asked, without the answer that `doc` holds too or the prompt's worked examples.

    It is the field `question`, or else the longest field that the prompt quotes, or the prompt's
    end.
    """
    doc = line.get("doc")
    fields = doc if isinstance(doc, dict) else {}
    own = {name: text for name, text in fields.items() if isinstance(text, str)}
    if "question" in own:
        return own["question"]
    # Early versions list the arguments, and a chat's messages are one JSON text in a list.
    given = dig(line, "arguments.gen_args_0.arg_0") or dig(line, "arguments.0.0") or ""
    prompt = str(given[-1] if isinstance(given, list) else given)
    asked = (
        text
        for name, text in own.items()
        if is_question(name) or (len(text) >= _SHORTEST_QUESTION and _quotes(prompt, text))
    )
    return max(asked, key=len, default=prompt[-LONGEST:])


def _quotes(prompt: str, text: str) -> bool:
    forms = (json.dumps(text, ensure_ascii=escaped)[1:-1] for escaped in (False, True))
    return text in prompt or any(form in prompt for form in forms)


def _groups(summary: Mapping[str, Any], task: str, metric: str) -> Iterator[GroupSummary]:
    """The harness's values of a metric for the groups that hold a task, at any depth."""
    children, results = summary.get("group_subtasks") or {}, summary.get("results") or {}
    for group in children:
        if is_grade(value := results.get(group, {}).get(metric)) and group != task:
            tasks = {one for one in _leaves(group, children) if metric in results.get(one, ())}
            if task in tasks:
                yield GroupSummary(name=group, metric=metric, tasks=frozenset(tasks), value=value)


def _leaves(group: str, children: Mapping[str, list[str]]) -> set[str]:
    """The tasks of a group and of the groups within it."""
    seen, waiting = set[str](), {group}
    while waiting:
        seen |= waiting
        waiting = {child for one in waiting for child in children.get(one) or ()} - seen
    return {one for one in seen if not children.get(one)}

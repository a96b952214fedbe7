"""From files and folders to each system's logs, one for each task."""

import os
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.io.formats.batch_output import ITEMS_ERRORED
from goldbench.tasks.graded.logs.identity import (
    Questions,
    latest,
    model_names,
    system_names,
    task_names,
)
from goldbench.tasks.graded.logs.log import HASH, ID, Log, Run
from goldbench.tasks.graded.logs.summaries import group_differences, task_differences

OLDER_RUNS_IGNORED = FindingType(
    "older-runs-ignored",
    "warning",
    "A folder holds several runs of a task, and the newest counts.",
    "To score another, name its file.",
)
MODELS_MIXED = FindingType(
    "models-mixed",
    "warning",
    "The logs that were read as one system are of different models.",
    "Give each model a folder, or pass this one alone to `compare`.",
)
LOG_IN_DOUBT = FindingType(
    "log-in-doubt", "warning", "A harness's log is incomplete, or otherwise not to be trusted."
)


@dataclass(frozen=True)
class Logged:
    """One system."""

    name: str
    label: str
    tasks: Mapping[str, Log]
    findings: Sequence[Finding]


def gathered(
    sources: Mapping[str, tuple[Any, Sequence[Run]]], paths: Collection[str], *, several: bool
) -> list[Logged]:
    """A folder is one system, unless it is all that there is to compare."""
    asked: dict[Path, Hashable] = {}

    def questions(run: Run) -> Hashable:
        if run.path not in asked:
            rows = (row for log in _read(run, ()) for row in log.rows)
            asked[run.path] = frozenset(row.get(HASH) or row[ID] for row in rows)
        return asked[run.path]

    if several and len(sources) == 1:
        ((source, runs),) = sources.values()
        owners = system_names(runs, questions)
        if len(models := dict.fromkeys(owners[run.path] for run in runs)) > 1:
            sources = {str(m): (source, [r for r in runs if owners[r.path] == m]) for m in models}
    newest = {name: _newest(name, runs, questions) for name, (_, runs) in sources.items()}
    names = task_names([kept for kept, _ in newest.values()])
    systems = []
    for name, (kept, findings) in newest.items():
        tasks: dict[str | None, dict[str, Log]] = defaultdict(dict)
        for run in sorted(kept, key=lambda run: names[run.path]):
            for log in _read(run, paths):
                tasks[log.system][names[run.path]] = log
        for inner, logs in tasks.items():
            own = name if inner is None else inner if len(sources) == 1 else f"{name}: {inner}"
            checks = (_errors, task_differences, group_differences)
            found = [*findings, *(one for check in checks for one in check(own, logs))]
            systems.append(Logged(own, os.fspath(sources[name][0]), logs, found))
    return systems


def _read(run: Run, paths: Collection[str]) -> list[Log]:
    try:
        logs = run.read(paths)
    except (TypeError, KeyError, AttributeError) as error:
        raise InputError(
            f"{run.path} starts as a harness's log, and does not go on as one ({error}). Give the "
            "file as the harness wrote it, or a table of ids and grades."
        ) from error
    if not logs or not all(log.rows for log in logs):
        raise InputError(f"{run.path} holds no graded items. Run it again, or remove the file.")
    return logs


def _newest(
    system: str, runs: Sequence[Run], questions: Questions
) -> tuple[list[Run], list[Finding]]:
    newest, findings = latest(runs, questions), list[Finding]()
    kept = [run for run in runs if newest[run.path] is run]
    if older := [run for run in runs if newest[run.path] is not run]:
        owners, whose = system_names(runs, questions), ""
        if any(run.arguments != newest[run.path].arguments for run in older):
            whose = ", some with other arguments on the same questions"
        elif any(owners[run.path] != owners[newest[run.path].path] for run in older):
            whose = ", some of other models or in other folders"
        findings.append(
            OLDER_RUNS_IGNORED(
                f"{system} holds several runs of {listed(sorted({run.task for run in older}))}"
                f"{whose}. The newest of each counts, such as {newest[older[0].path].path.name}.",
                evidence={"ignored": [os.fspath(run.path) for run in older]},
                severity="warning" if whose else "info",
            )
        )
    if len(models := sorted({name for name in model_names(kept).values() if name})) > 1:
        findings.append(
            MODELS_MIXED.doubt(
                f"The logs of {system} are of different models: {listed(models)}.",
                note="its tasks were run on different models",
                system=system,
            )
        )
    return kept, findings


def _errors(system: str, logs: Mapping[str, Log]) -> Iterator[Finding]:
    for task, log in logs.items():
        if log.doubt:
            message = f"In {quoted(task)} of {system}, {log.doubt}."
            yield LOG_IN_DOUBT.doubt(message, note=log.doubt, system=system)
    for dropped in (True, False):
        own = {task: log for task, log in logs.items() if log.drops_errors == dropped}
        ids = [
            f"{task}/{one}" if len(logs) > 1 else str(one)
            for task, log in own.items()
            for one in log.errored
        ]
        if ids:
            total = sum(len(log.rows) for log in own.values())
            fate = "leaves them out" if dropped else "counts them as failed"
            yield ITEMS_ERRORED(
                f"{len(ids):,} of the {counted(total, 'answer')} of {system} errored or have no "
                f"grade: {listed(list(dict.fromkeys(ids)))}. The harness {fate}.",
                f"Run them again, or pass {keyword('missing', 'wrong')} to count them as failed."
                if dropped
                else None,
                {"system": system, "errored": len(ids), "ids": ids[:1000]},
            )

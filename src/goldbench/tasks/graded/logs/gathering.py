"""From files and folders to each system's logs, one for each task."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.io.formats.batch_output import ITEMS_ERRORED
from goldbench.tasks.graded.logs.log import ID, Log, Run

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
HARNESS_DIFFERS = FindingType(
    "harness-differs", "warning", "A harness's own summary differs from the mean of its items."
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
    if several and len(sources) == 1:
        ((source, runs),) = sources.values()
        owners = _owners(runs)
        if len(models := dict.fromkeys(owners.values())) > 1:
            sources = {str(m): (source, [r for r in runs if owners[r.path] == m]) for m in models}
    systems = []
    for name, (source, runs) in sources.items():
        newest, findings = _newest(name, runs)
        tasks: dict[str | None, dict[str, Log]] = defaultdict(dict)
        for run in newest:
            for log in _read(run, paths):
                tasks[log.system][run.task] = log
        for inner, logs in tasks.items():
            own = name if inner is None else inner if len(sources) == 1 else f"{name}: {inner}"
            found = [*findings, *_errors(own, logs), *_summaries(own, logs)]
            systems.append(Logged(own, os.fspath(source), logs, found))
    return systems


def _owners(runs: Sequence[Run]) -> dict[Path, str | None]:
    """Logs that name no model are told apart by their folders, if those repeat a task."""
    repeated = len({(run.task, run.path.parent) for run in runs}) > len({run.task for run in runs})
    return {run.path: run.model or (run.path.parent.name if repeated else None) for run in runs}


def _read(run: Run, paths: Collection[str]) -> list[Log]:
    try:
        return run.read(paths)
    except (TypeError, KeyError, AttributeError) as error:
        raise InputError(
            f"{run.path} starts as a harness's log, and does not go on as one ({error}). Give the "
            "file as the harness wrote it, or a table of ids and grades."
        ) from error


def _newest(system: str, runs: Sequence[Run]) -> tuple[list[Run], list[Finding]]:
    newest = {run.task: run for run in sorted(runs, key=lambda run: (run.started, run.path))}
    kept, findings = [newest[task] for task in sorted(newest)], list[Finding]()
    if older := [run for run in runs if newest[run.task] is not run]:
        owners = _owners(runs)
        rivals = any(owners[run.path] != owners[newest[run.task].path] for run in older)
        whose = ", some of other models" if rivals else ""
        findings.append(
            OLDER_RUNS_IGNORED(
                f"{system} holds several runs of {listed(sorted({run.task for run in older}))}"
                f"{whose}. The newest of each counts, such as {newest[older[0].task].path.name}.",
                evidence={"ignored": [os.fspath(run.path) for run in older]},
                severity="warning" if rivals else "info",
            )
        )
    if len(models := sorted({run.model for run in kept if run.model})) > 1:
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


def _summaries(system: str, logs: Mapping[str, Log]) -> Iterator[Finding]:
    """Where the harness's own value is not the mean of its log."""
    unlike = [
        {"task": task, "metric": name, "harness": said, "log": own, "cause": log.caveat}
        for task, log in logs.items()
        for name, said in log.published.items()
        if abs((own := _mean(log, name)) - said) > 1e-6 * max(1, abs(said))
    ]
    if unlike:
        first = unlike[0]
        cause = first["cause"] or "it takes no plain mean of these grades"
        more = f" {len(unlike) - 1:,} more of its values differ." if len(unlike) > 1 else ""
        yield HARNESS_DIFFERS.doubt(
            f"For {first['metric']} on {quoted(first['task'])}, the harness reports "
            f"{first['harness']:.4g} and the log of {system} gives {first['log']:.4g}: "
            f"{cause}.{more}",
            evidence={"values": unlike},
            note=f"the harness's own summary of {system} differs, since {cause}",
            estimates=[(system, str(one["metric"])) for one in unlike],
        )


def _mean(log: Log, outcome: str) -> float:
    grades = defaultdict(list)
    for row in log.rows:
        if row.get(outcome) is not None:
            grades[row[ID]].append(row[outcome])
    return fmean([*map(fmean, grades.values())] or [float("nan")])

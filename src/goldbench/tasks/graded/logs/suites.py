"""Each system's logs as one table, with the same outcomes and the same names for items."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from goldbench.core.errors import InputError, counted, keyword, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Inputs
from goldbench.core.origins import Origin
from goldbench.core.result import Best, Finding
from goldbench.io.align.items import ITEMS_DIFFER
from goldbench.io.names import names_among
from goldbench.io.reading import read_rows
from goldbench.io.schema.roles import as_list
from goldbench.io.schema.tables import Tables
from goldbench.io.sources import Sources
from goldbench.tasks.graded.entries import entries_of
from goldbench.tasks.graded.logs.gathering import Logged
from goldbench.tasks.graded.logs.log import HASH, ID, SAMPLE, is_grade
from goldbench.tasks.graded.logs.texts import table_with_texts
from goldbench.tasks.graded.outcomes import OUTCOME_NOT_COMPARED, sounds_like_a_cost
from goldbench.tasks.graded.roles import (
    APPLIES,
    COVERS,
    GRADES,
    MAXIMIZE,
    MINIMIZE,
    OUTCOME,
    TASK,
    key_of,
)

METRICS_LEFT_OUT = FindingType(
    "metrics-left-out", "info", "Metrics of a log that are no means over items were left out."
)
TASKS_LEFT_OUT = FindingType(
    "tasks-left-out", "warning", "Tasks of a suite with no usable metric were left out."
)
MAIN_METRIC = FindingType(
    "main-metric",
    "info",
    "The tasks of a suite share no metric, so each one's first from 0 to 1 is used.",
)
PAIRED_BY_CONTENT = FindingType(
    "paired-by-content",
    "info",
    "Logs number their items differently, and were paired by their content.",
)

MAIN = "main_metric"
Rows = list[dict[str, Any]]


def from_logs(systems: Sequence[Logged], sources: Sources) -> Inputs:
    """Turns each system's harness logs into inputs with the same outcomes and item ids."""
    findings = [finding for one in systems for finding in one.findings]
    outcomes = _by_task(systems, findings)
    is_suite = len(outcomes) > 1 and any(len(one.tasks) > 1 for one in systems)
    every = {name: best for own in outcomes.values() for name, best in own.items()}
    common = [name for name in every if all(name in own for own in outcomes.values())]
    main = {} if common or not is_suite else _main_metrics(systems, outcomes, findings)
    rows = {one.name: list(_rows(one, outcomes, main, is_suite=is_suite)) for one in systems}
    hashed = all(row.get(HASH) for own in rows.values() for row in own)
    if hashed:
        findings += _pair_by_hash(rows, anyway=sources.id is not None)
    order = [*[MAIN] * bool(main), *common, *(name for name in every if name not in common)]
    extras = _extras({name: every.get(name) for name in order}, sources.extras)
    drops = any(log.drops_errors for one in systems for log in one.tasks.values())
    chosen = names_among(*(extras[role.name] for role in GRADES))
    for own in rows.values():
        _mark_ungraded(own, chosen, drops=drops and sources.missing != "wrong")
    tables = {
        one.name: table_with_texts(rows[one.name], Origin(one.label, "record", 1, is_json=True))
        for one in systems
    }
    # A record keeps the hashes, so that a gate does not pair other items either.
    marks = {HASH: HASH} if hashed and sources.id is None else {}
    sampled = sources.sample is None and any(SAMPLE in table for table in tables.values())
    by = [] if sources.by is None else as_list(sources.by)
    sources = replace(
        sources,
        id=ID if sources.id is None else sources.id,
        sample=SAMPLE if sampled else sources.sample,
        by=[TASK, *(name for name in by if name != TASK)] if is_suite else sources.by,
        extras=extras | marks,
        system_column=False,
        question=sources.question or False,
        recalled=None,
    )
    # A harness's several metrics are never several systems.
    inputs = read_rows(sources, Tables(tables), partial(entries_of, wide=False))
    return replace(inputs, drops_gaps=drops, findings=(*findings, *inputs.findings))


def _by_task(
    systems: Sequence[Logged], findings: list[Finding]
) -> dict[str, dict[str, Best | None]]:
    """The outcomes that every system has. Lone logs are one task, whatever they call it."""
    outcomes, unshared, skipped = {}, list[str](), list[str]()
    lone = all(len(one.tasks) == 1 for one in systems)
    for task in dict.fromkeys(task for one in systems for task in one.tasks):
        logs = [log for one in systems for name, log in one.tasks.items() if lone or name == task]
        named = {name: best for log in logs for name, best in log.outcomes.items()}
        outcomes[task] = {n: b for n, b in named.items() if all(n in log.outcomes for log in logs)}
        unshared += [name for name in named if name not in outcomes[task]]
        skipped += [name for log in logs for name in log.skipped]
    if not any(outcomes.values()):
        has = f"they differ in {listed(unshared)}" if unshared else f"{listed(skipped)} is none"
        raise InputError(
            f"No grade of each item is in every log: {has}. Give logs of the same task, with a "
            "metric that is a mean over items."
        )
    if skipped:
        message = f"Left out, as no mean of grades of items: {listed(sorted(set(skipped)))}."
        findings.append(METRICS_LEFT_OUT(message))
    if bare := [task for task, own in outcomes.items() if not own]:
        message = f"Left out, as no metric of theirs can be used: the tasks {listed(bare)}."
        findings.append(TASKS_LEFT_OUT(message))
    if unshared:
        message = f"Not every system is graded on {listed(sorted(set(unshared)))}."
        findings.append(OUTCOME_NOT_COMPARED(message, severity="info"))
    return {task: own for task, own in outcomes.items() if own}


def _main_metrics(
    systems: Sequence[Logged],
    outcomes: Mapping[str, Mapping[str, Best | None]],
    findings: list[Finding],
) -> dict[str, str]:
    """For a suite whose tasks share no metric: each one's first from 0 to 1, where more is better.

    No log says how far another scale goes, so a task with no such metric takes no part.
    """
    main: dict[str, str] = {}
    tasks: dict[str, list[str]] = {}
    for task, own in outcomes.items():
        rows = [row for one in systems if task in one.tasks for row in one.tasks[task].rows]
        if name := next((n for n, best in own.items() if _is_share(n, best, rows)), None):
            main[task] = name
            tasks.setdefault(name, []).append(task)
    if main:
        each = "; ".join(f"{name} for {listed(own)}" for name, own in tasks.items())
        message = f"The tasks share no metric, so {MAIN} is each one's first from 0 to 1: {each}."
        if apart := [task for task in outcomes if task not in main]:
            message += f" It leaves out {listed(apart)}, with no such metric where more is better."
        evidence = {"metrics": main, "left_out": apart}
        severity: Literal["warning", "info"] = "warning" if apart else "info"
        findings.append(MAIN_METRIC(message, evidence=evidence, severity=severity))
    return main


def _is_share(name: str, best: Best | None, rows: Rows) -> bool:
    """Whether an outcome's grades lie from 0 to 1, and more is better."""
    rising = best == "high" or (best is None and not sounds_like_a_cost(name))
    return rising and all(0 <= row[name] <= 1 for row in rows if is_grade(row.get(name)))


def _mark_ungraded(rows: Rows, outcomes: Sequence[str], *, drops: bool) -> None:
    """Leaves an answer out of each outcome that does not apply to it, and keeps it in the others.

    With `drops`, so it is with a missing grade. An answer with no grade at all stays a gap.
    """
    marked = set()
    for row in rows:
        missing = [n for n in outcomes if n in row and row[n] is None]
        graded = (n for n in outcomes if is_grade(row.get(n)) and row.get(key_of(COVERS, n), True))
        void = [n for n in outcomes if isinstance(row.get(n), float) and math.isnan(row[n])]
        for name in void + missing if missing and drops and any(graded) else void:
            row[name], row[key_of(APPLIES, name)] = 0, False
            marked.add(key_of(APPLIES, name))
    for key in marked:
        for row in rows:
            row.setdefault(key, True)


def _rows(
    system: Logged, outcomes: Mapping[str, Any], main: Mapping[str, str], *, is_suite: bool
) -> Iterator[dict[str, Any]]:
    owned = {task: {*own, *[MAIN] * (task in main)} for task, own in outcomes.items()}
    names = set().union(*owned.values())
    patchy = [name for name in sorted(names) if not all(name in own for own in owned.values())]
    sampled = any(SAMPLE in log.rows[0] for log in system.tasks.values())
    for task, log in system.tasks.items():
        if task not in outcomes:
            continue
        shared: dict[str, Any] = {TASK: task}
        shared |= {key_of(COVERS, name): name in owned[task] for name in patchy}
        shared |= {name: 0 for name in patchy if name not in owned[task]}
        for row in log.rows:
            row.update(shared)
            row[ID] = f"{task}/{row[ID]}" if is_suite else str(row[ID])
            if sampled:
                row.setdefault(SAMPLE, 1)
            if task in main:
                row[MAIN] = row.get(main[task])
            yield row


def _pair_by_hash(rows: Mapping[str, Rows], *, anyway: bool) -> Iterator[Finding]:
    """Pairs items by content hash: where ids are shuffled, items get the first system's."""
    (first, ours), *others = ((name, {r[ID]: r[HASH] for r in own}) for name, own in rows.items())
    known = {digest: id for id, digest in ours.items()}
    for name, theirs in others:
        if not (unlike := [id for id, digest in theirs.items() if ours.get(id, digest) != digest]):
            continue
        if len(known) == len(ours) and sorted(theirs.values()) == sorted(known):
            for row in rows[name]:
                row[ID] = known[row[HASH]]
            message = f"{name} numbers its items otherwise, so they were paired by their content."
            yield PAIRED_BY_CONTENT(message)
            continue
        cause = (
            f"The logs of {first} and {name} are of different items: by their hashes, "
            f"{counted(len(unlike), 'id')} of {len(theirs):,} name another question, such as "
            f"{quoted(unlike[0])}."
        )
        if not anyway:
            raise InputError(
                f"{cause}\nRun both on the same version of the data. If only the wording "
                f"differs, pass {keyword('id', ID)} to pair them all the same."
            )
        yield ITEMS_DIFFER.doubt(cause, note="the logs' items differ by their hashes")


def _extras(outcomes: Mapping[str, Best | None], given: Mapping[str, Any]) -> dict[str, Any]:
    """The harness's outcomes and directions, where the user gave none."""
    chosen = names_among(given[OUTCOME.name]) if OUTCOME.name in given else list(outcomes)
    stated = names_among(given.get(MINIMIZE.name), given.get(MAXIMIZE.name))
    extras = {**given, OUTCOME.name: chosen}
    for role, best in ((MINIMIZE, "low"), (MAXIMIZE, "high")):
        own = [name for name in chosen if outcomes.get(name) == best and name not in stated]
        extras[role.name] = [*names_among(given.get(role.name)), *own]
    return extras

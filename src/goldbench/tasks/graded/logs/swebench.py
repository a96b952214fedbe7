"""SWE-bench: the report `MODEL.RUN.json`, which lists the ids of each outcome."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from goldbench.core.errors import InputError, counted
from goldbench.io.formats.json_stream import json_members
from goldbench.tasks.graded.logs.log import ID, Log, Run

_STATES = ("resolved", "unresolved", "empty_patch", "incomplete", "error")


def run(path: Path) -> Run:
    return Run(
        path=path,
        task="SWE-bench",
        model=path.stem.rpartition(".")[0] or None,
        started=path.stat().st_mtime,
        read=partial(_read, path),
    )


def _read(path: Path, paths: Collection[str]) -> list[Log]:
    """`submitted_ids` is not read: it has every prediction, even where few were to be run."""
    report = dict(json_members(path, ()))
    states = {str(one): state for state in _STATES for one in report.get(f"{state}_ids") or ()}
    if not states:
        raise InputError(f"{path} lists no instances. Run the evaluation again.")
    rows = [
        {ID: one, "resolved": state == "resolved", "repo": one.rpartition("-")[0] or one}
        for one, state in sorted(states.items())
    ]
    resolved, total = sum(row["resolved"] is True for row in rows), report["total_instances"]
    doubt = None
    if absent := sum(state == "incomplete" for state in states.values()):
        rate = resolved / max(len(rows) - absent, 1)
        doubt = (
            f"{counted(absent, 'instance')} had no prediction and count as unresolved, while of "
            f"the others {rate:.3g} are resolved"
        )
    log = Log(
        rows=rows,
        outcomes={"resolved": "high"},
        published={"resolved": report.get("resolved_instances", resolved) / total} if total else {},
        caveat=f"it counted {total:,} instances, and lists {len(rows):,}",
        errored=[one for one, state in states.items() if state == "error"],
        doubt=doubt,
    )
    return [log]

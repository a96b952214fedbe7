"""EvalPlus: `*eval_results.json`, with each sample's status on the base and the added tests."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from goldbench.io.formats.json_stream import json_members
from goldbench.tasks.graded.logs.log import ID, SAMPLE, Log, Run

_PASSED = ("pass", "success")


def run(path: Path) -> Run:
    return Run(
        path=path,
        task="EvalPlus",
        model=None,
        started=path.stat().st_mtime,
        read=partial(_read, path),
    )


def _read(path: Path, paths: Collection[str]) -> list[Log]:
    """Its "plus" score asks for both sets of tests to pass."""
    statuses = [
        (task, sample, base, plus)
        for task, results in dict(json_members(path, ()))["eval"].items()
        for sample, (base, plus) in enumerate(_statuses(results))
    ]
    rows = [
        {
            ID: task,
            SAMPLE: sample,
            "base": base in _PASSED,
            "plus": base in _PASSED and plus in _PASSED,
        }
        for task, sample, base, plus in statuses
    ]
    names = ["plus", "base"] if any(plus for *_, plus in statuses) else ["base"]
    return [Log(rows=rows, outcomes=dict.fromkeys(names, "high"))]


def _statuses(results: Any) -> Iterator[tuple[str | None, str | None]]:
    if isinstance(results, list):
        return ((one["base_status"], one.get("plus_status")) for one in results)
    # In older versions, each set of tests had a list of its own.
    pairs = zip_longest(results["base"], results.get("plus") or (), fillvalue=(None,))
    return ((base[0], plus[0]) for base, plus in pairs)

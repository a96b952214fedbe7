"""Which files are logs, and of which harness, from their openings."""

import os
import re
from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldbench.core.errors import InputError
from goldbench.io.formats.glance import opening
from goldbench.io.formats.text import is_path

if TYPE_CHECKING:
    from goldbench.tasks.graded.logs.log import Run

MOST_FILES = 10_000
_SUFFIXES = (".eval", ".json", ".jsonl", ".json.gz", ".jsonl.gz")
_OPENINGS = {
    "lm_eval": r'\{\s*"doc_id":\s*\d+,\s*"doc":',
    "inspect_ai": r'\{\s*(?:"(?:version|status)":\s*[\w"]+,\s*)+"eval":\s*\{',
    "promptfoo": r'\{\s*(?:"evalId":\s*[^,]+,\s*)?"results":\s*\{\s*"version":\s*\d',
    "evalplus": r'\{\s*"date":\s*"[^"]*",\s*"hash":\s*"[^"]*",\s*"eval":\s*\{',
    "swebench": r'\{\s*"total_instances":\s*\d+,\s*"submitted_instances"',
}
_SUMMARY = re.compile(r"results_(\d{4}-\d\d-\d\dT[\d.-]+)\.json")
_PROMPTFOO_LINE = r'\{(?:"cost":[^,]+, ?)?(?:"error": ?"(?:[^"\\]|\\.)*", ?)?"gradingResult":'


def _harness(path: Path) -> str | None:
    name = path.name.lower()
    if name.endswith(".eval"):
        return "inspect_ai" if opening(path).startswith("PK") else None
    if not name.endswith(_SUFFIXES):
        return None
    head = opening(path)
    known = (*_OPENINGS.items(), ("promptfoo", _PROMPTFOO_LINE))
    return next((harness for harness, start in known if re.match(start, head)), None)


def logs_at(source: Any) -> Iterator[tuple[Path, str]]:
    """The log that a source is, or those in a folder and below it, each with its harness."""
    if not is_path(source):
        return
    path = Path(os.path.expanduser(source))  # noqa: PTH111
    for file in _below(path) if os.path.isdir(path) else _samples_of(path) or [path]:  # noqa: PTH112
        if harness := _harness(file):
            yield file, harness


def _samples_of(summary: Path) -> list[Path]:
    """lm-evaluation-harness's summary of a run stands for that run's samples."""
    run = _SUMMARY.fullmatch(summary.name)
    return sorted(summary.parent.glob(f"samples_*_{run[1]}.jsonl*")) if run else []


def _below(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (
            Path(parent, name) for name in sorted(files) if name.lower().endswith(_SUFFIXES)
        )


def runs_at(source: Any) -> "list[Run]":
    """The evaluation harness runs logged in a file or folder, with only their heads read."""
    if len(found := list(islice(logs_at(source), MOST_FILES + 1))) > MOST_FILES:
        raise InputError(f"{source} has over {MOST_FILES:,} logs. Name a folder inside it.")
    return [import_module(f"{__package__}.{harness}").run(file) for file, harness in found]

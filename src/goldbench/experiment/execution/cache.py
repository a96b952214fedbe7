"""A cache of finished folds, so that a run that was stopped can go on."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from goldbench.core.errors import InputError, counted, keyword, listed
from goldbench.core.files import make_private, replacing
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.core.result_json import plain
from goldbench.core.version import __version__
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.features import digest
from goldbench.experiment.execution.fingerprint import file_digests, installed_packages
from goldbench.experiment.execution.jobs import Answer, Job
from goldbench.experiment.systems.python_code import source_files
from goldbench.experiment.usage import Usage

FOLDS_REUSED = FindingType(
    "folds-reused", "info", "Finished folds of an earlier run came from the cache."
)
FOLDS_NOT_KEPT = FindingType("folds-not-kept", "info", "Finished folds could not be cached.")

_NOTES = "goldbench"


class FoldCache:
    """One Parquet file for each job, named after its data, split and settings.

    The file also records a fingerprint of the system's files and the installed packages, and is
    passed over once that differs.
    """

    def __init__(self, beside: Path, datasets: Sequence[str], *, fresh: bool, resume: bool):
        self._home, self._folder = beside.resolve(), beside / ".goldbench" / "folds"
        self._datasets, self._fresh, self._resume = datasets, fresh, resume
        self._packages = installed_packages()
        self._watched: dict[tuple[int, str], list[Path]] = {}
        self._fingerprints: dict[tuple[int, str], str] = {}
        self._reused: list[Job] = []
        self._trouble: str | None = None

    def answers(
        self, jobs: Sequence[Job], datasets: Sequence[Dataset]
    ) -> Iterator[tuple[Job, Answer]]:
        """Those that can be reused. This also takes the fingerprints, so it comes first."""
        digests = cache(file_digests)
        for job in jobs:
            system = job.system
            if not system.cached:
                continue
            if job.owner not in self._watched:
                watched = [*system.named_files(), *system.files, *self._metric_files(job)]
                self._watched[job.owner] = watched
                state = [__version__, self._packages, digests(tuple(watched))]
                if system.form:
                    state.append(digest(datasets[job.dataset].forms[system.form]))
                self._fingerprints[job.owner] = _digest(state)
            reusable = self._resume or (system.has_fingerprint() and not self._fresh)
            if reusable and (answer := self._read(job)):
                self._reused.append(job)
                yield job, answer

    def write(self, job: Job, answer: Answer) -> None:
        # Answers with a flaw are asked for again, since the cause may pass.
        flawed = answer.usage.unanswered or answer.usage.findings
        if self._trouble or flawed or not job.system.cached:
            return
        notes = {"usage": plain(answer.usage), "code": self._fingerprints[job.owner]}
        try:
            if not self._folder.is_dir():
                make_private(self._folder.parent, self._folder.name)
                (self._folder / ".gitignore").write_text("*\n")
            with replacing(self._path(job)) as scratch:
                answer.table.write_parquet(scratch, metadata={_NOTES: json.dumps(notes)})
        except (OSError, InputError) as error:
            self._trouble = str(error.__cause__ or error)

    def findings(self) -> Iterator[Finding]:
        if self._reused:
            counts = Counter(job.system.name for job in self._reused)
            paths = (path for job in self._reused for path in self._watched[job.owner])
            names = list(dict.fromkeys(path.name for path in paths))
            message = (
                f"{counted(counts.total(), 'fold')} of {listed(list(counts))} came from the cache "
                "of an earlier run. It watches the data, the system's keys"
                f"{f', {listed(names)}' if names else ''} and the versions of Python packages, "
                "and not what a system imports or opens."
            )
            remedy = (
                f"List such files in the system's files = [...], or pass {keyword('fresh', True)}."
            )
            yield FOLDS_REUSED(message, remedy, dict(counts))
        if self._trouble:
            message = f"Finished folds could not be cached in {self._folder}: {self._trouble}."
            remedy = "Make that folder writable if you want a stopped run to resume."
            yield FOLDS_NOT_KEPT(message, remedy)

    def _read(self, job: Job) -> Answer | None:
        # An absent or damaged file only means that the fold is run again.
        with (
            suppress(OSError, ValueError, KeyError, TypeError, pl.exceptions.PolarsError),
            self._path(job).open("rb") as file,
        ):
            content = file.read()
            notes = json.loads(pl.read_parquet_metadata(content)[_NOTES])
            if notes["code"] == self._fingerprints[job.owner]:
                return Answer(pl.read_parquet(content), Usage(**notes["usage"]))
        return None

    def _path(self, job: Job) -> Path:
        split = job.split
        key = (self._datasets[job.dataset], split.digest(), split.repeat, split.fold)
        settings = (job.system, job.options, job.protocol, *job.sklearn_settings.items())
        return self._folder / f"{_digest([*key, *settings])}.parquet"

    def _metric_files(self, job: Job) -> list[Path]:
        """Tuning depends on the metrics, which may be the user's own code."""
        own = [name for name in job.options.metrics if isinstance(name, str) and ":" in name]
        return [file for name in own for file in source_files(name, self._home)]


def _digest(parts: Sequence[Any]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

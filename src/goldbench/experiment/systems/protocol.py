"""What every kind of system is given, and what it must offer."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import polars as pl

from goldbench.core.options import Options
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.forms import Form
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.experiment.usage import Usage


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One split as a system sees it. The gold of the test rows is not here."""

    training: Dataset | None
    """None for a system that does not learn."""
    features: Any
    """Those of the test rows."""
    ids: Callable[[], pl.Series]
    training_ids: Callable[[], pl.Series]
    scratch: Callable[[], Path]
    """Makes a folder that lasts until the system's output has been read."""
    dataset: str
    task: str
    first: bool
    options: Options
    protocol: Protocol
    has_children: bool
    """Whether an item's answer is any number of rows, in a format of the task's own."""
    tolerates_gaps: bool
    """Whether the user said how to count an item that gets no answer."""


class SystemFault(Exception):
    """A failure that can be put in better words than a traceback."""

    def __init__(self, cause: str, output: str = "", remedy: str | None = None) -> None:
        super().__init__(cause)
        self.output, self.remedy = output, remedy


class ItemFault(SystemFault):
    """A failure on some items, which says nothing of the others."""

    def brief(self) -> str:
        """On one line, with the system's own words unless the cause already has them."""
        said = "" if str(self) in self.output else " ".join(self.output.split())[:200]
        return f"{self} ({said})" if said else str(self)


@dataclass(frozen=True, kw_only=True)
class System:
    """A new kind of system implements `answer`, and overrides whatever else differs."""

    name: str
    learns: bool = False
    """If so it is run on every split, and otherwise once, on all the test rows."""
    tunes: bool = False
    """If so its answers also depend on how they are to be judged."""
    timeout: float | None = field(default=None, repr=False)
    place: Literal["here", "apart", "anywhere"] = "here"
    """Whether it must run in this process, must run in a worker, or may run in either."""
    memory: Literal["itself", "children"] | None = None
    """Whose memory is the system's."""
    files: Sequence[Path] = ()
    """What the user says that it depends on, beyond the files that its keys name."""
    cached: bool = True
    """Whether its answers are worth a place in the cache."""
    on_request: bool = True
    """Whether it can answer any row, and not only those that it has answered before."""
    form: Form | None = None
    """If set, its features are the cells as they were typed, in this form."""
    likely_task: str | None = None
    varies: str | None = None
    """The system of which this is one configuration."""
    samples: int = field(default=1, repr=False)
    """How many answers it gives to each item."""
    saves_answers: bool = field(default=False, repr=False)
    """Whether it saves each answer itself, as it arrives."""

    @property
    def is_priced(self) -> bool:
        """Whether it can say what its answers cost."""
        return False

    @property
    def asked(self) -> Collection[str]:
        """The columns that it is asked as questions, which reports show beside its answers."""
        return ()

    def check(self, data: Dataset) -> None:
        """Raises `InputError` if it cannot be run on these data, before anything is."""

    def answer(self, trial: Trial) -> tuple[Any, Usage]:
        """Its output, in any form that `answers.read_answers` takes, and what that cost.

        The output leaves out the rows that the usage lists as `unanswered`.
        """
        raise NotImplementedError

    def prepare(self) -> None:
        """Imports that should count toward neither its times nor its timeout."""

    def named_files(self) -> Sequence[Path]:
        """The files that its keys name."""
        return ()

    def has_fingerprint(self) -> bool:
        """Whether its files and the installed packages may be taken to settle its answers.

        One that does not learn has its model elsewhere, unless the user lists its files.
        """
        return self.learns or bool(self.files)


def existing_files(values: Iterable[object], folder: Path) -> list[Path]:
    """Those of a system's arguments or parameters that are the paths of files."""
    paths = (folder / value for value in values if isinstance(value, str))
    # Path's own test raises for a name that is too long.
    return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113


def likely_task_of(systems: Sequence[System]) -> str | None:
    """Whole numbers can be classes or amounts, and the estimators tell which is meant."""
    tasks = {system.likely_task for system in systems} - {None}
    return tasks.pop() if len(tasks) == 1 else None

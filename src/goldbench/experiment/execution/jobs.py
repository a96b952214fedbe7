"""One system on one split: the unit that is scheduled, measured and cached."""

import tempfile
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError
from goldbench.core.options import Options
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.data.features import take_rows
from goldbench.experiment.execution.sklearn_config import changed_settings, configured
from goldbench.experiment.splitting.protocol import Protocol
from goldbench.experiment.splitting.splits import Split
from goldbench.experiment.systems.answers import read_answers
from goldbench.experiment.systems.protocol import System, SystemFault, Trial
from goldbench.experiment.systems.tracebacks import first_line, raised_by_user
from goldbench.experiment.usage import Usage, peak_memory

_MOST_WARNINGS = 3


@dataclass(frozen=True, eq=False)
class Job:
    """One system on one split of one data set: the unit that is scheduled, measured and cached."""

    system: System
    dataset: int
    split: Split
    options: Options
    protocol: Protocol
    tolerates_gaps: bool = False
    sklearn_settings: Mapping[str, Any] = field(default_factory=changed_settings)

    @property
    def owner(self) -> tuple[int, str]:
        return self.dataset, self.system.name


@dataclass(frozen=True)
class Answer:
    """The outcome of a job that succeeded: its predictions and what they cost."""

    table: pl.DataFrame
    """Columns by role, as `answers` lays them out."""
    usage: Usage


@dataclass(frozen=True)
class Failure:
    """The outcome of a job that failed: the cause, the system's output and any remedy."""

    cause: str
    output: str = ""
    """What the system itself printed or raised."""
    remedy: str | None = None

    @classmethod
    def of(cls, fault: SystemFault) -> Self:
        return cls(str(fault), fault.output, fault.remedy)

    def with_output(self, printed: str) -> Self:
        return replace(self, output=f"{printed.strip()}\n{self.output}".strip())


def attempt(job: Job, data: Dataset) -> Answer | Failure:
    """Runs one job in this process. Whatever the system does wrong comes back as a `Failure`."""
    system, split = job.system, job.split
    seen = data.in_form(system.form)
    with ExitStack() as stack:
        trial = Trial(
            training=seen.take(split.training(len(data))) if system.learns else None,
            features=take_rows(seen.features, split.test),
            ids=lambda: data.keys_of(split.test),
            training_ids=lambda: data.keys_of(split.training(len(data))),
            scratch=lambda: Path(stack.enter_context(tempfile.TemporaryDirectory())),
            dataset=data.name,
            task=data.task,
            first=(split.repeat, split.fold) == (1, 1),
            options=job.options,
            protocol=job.protocol,
            has_children=data.gold_file is not None,
            tolerates_gaps=job.tolerates_gaps,
        )
        try:
            stack.enter_context(configured(job.sklearn_settings))
            with warnings.catch_warnings(record=True) as raised, peak_memory(system.memory) as peak:
                warnings.simplefilter("default")
                warnings.simplefilter("ignore", ResourceWarning)
                output, usage = system.answer(trial)
            table, doubts = _read(
                output, data, split.test, list(usage.unanswered), job.tolerates_gaps
            )
        except SystemFault as fault:
            return Failure.of(fault)
        except InputError as error:
            return Failure(str(error))
        except (Exception, SystemExit) as error:
            return Failure.of(raised_by_user(error))
    said = dict.fromkeys(f"{w.category.__name__}: {first_line(w.message)}" for w in raised)
    usage = replace(usage, peak_memory_bytes=peak(), warnings=[*doubts, *said][:_MOST_WARNINGS])
    return Answer(table, usage)


def _read(
    output: object, data: Dataset, rows: Ints, unanswered: list[int], gaps: bool
) -> tuple[pl.DataFrame, list[str]]:
    """A job's output as a table of answers, with any warnings.

    A row that got no answer is a gap, and an item with children has none.
    """
    answered = np.delete(np.arange(len(rows)), np.array(unanswered, np.intp))
    table, doubts = read_answers(output, data, rows[answered], gaps=gaps)
    if unanswered and data.gold_file is None:
        places = pl.repeat(None, len(rows), dtype=pl.Int64, eager=True)
        table = table.select(pl.all().gather(places.scatter(answered, np.arange(len(answered)))))
    return table, doubts

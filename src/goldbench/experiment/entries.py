"""What one system did on one data set, over all of its jobs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from goldbench.core.findings import FindingType
from goldbench.experiment.dataset_run import DatasetRun
from goldbench.experiment.execution.jobs import Answer, Failure, Job
from goldbench.experiment.splitting.splits import Split
from goldbench.experiment.systems.answers import stacked
from goldbench.experiment.usage import Usage

SYSTEM_FAILED = FindingType(
    "system-failed", "error", "A system crashed or ran out of time, so it has no scores."
)


@dataclass(frozen=True)
class Entry:
    """One system's answers and costs on one data set over all splits, or its failure."""

    name: str
    table: pl.DataFrame | None = None
    """Its answers, stacked split after split. One failed fold leaves it with none at all."""
    usages: Sequence[tuple[Split, Usage]] = ()
    failure: Failure | None = None
    failed_where: str = ""


def collected(
    jobs: Sequence[Job], outcomes: Mapping[Job, Answer | Failure], dataset_run: DatasetRun
) -> Entry:
    """Gathers the outcomes of one system's jobs on one data set into an `Entry`."""
    system, splits, answers = jobs[0].system, dataset_run.splits, []
    for job in jobs:
        if isinstance(outcome := outcomes.get(job), Failure):
            where = splits.place(job.split) if system.learns else ""
            return Entry(system.name, failure=outcome, failed_where=where)
        if outcome is not None:
            answers.append(outcome)
    if len(answers) < len(jobs):
        # It was stopped by a failure on other rows, which is reported there.
        return Entry(system.name)
    try:
        table = stacked([answer.table for answer in answers])
    except pl.exceptions.PolarsError:
        return Entry(system.name, failure=Failure("its answers differ in form from fold to fold"))
    if not system.learns and not splits.fixed:
        table = table[np.searchsorted(jobs[0].split.test, splits.stacked())]
    usages = [(job.split, answer.usage) for job, answer in zip(jobs, answers, strict=True)]
    return Entry(system.name, table, usages)

"""Gets every job done, by the cheapest safe way: from the cache, here, or in workers."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from numbers import Integral

import joblib

from goldbench.core.errors import InputError, quoted
from goldbench.core.interrupts import hear_interrupts
from goldbench.core.progress import tracked
from goldbench.experiment.data.dataset import Dataset
from goldbench.experiment.execution.cache import FoldCache
from goldbench.experiment.execution.cluster import run_on_cluster
from goldbench.experiment.execution.jobs import Answer, Failure, Job, attempt
from goldbench.experiment.execution.pool import packed, run_in_workers


@dataclass(frozen=True, kw_only=True)
class Execution:
    """Where jobs run: in this process, in `jobs` parallel workers, or on a cluster."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.jobs, Integral) or not (self.jobs == -1 or 1 <= self.jobs <= 1024):
            raise InputError(
                f"jobs is {quoted(self.jobs)}. Give a number of workers, or -1 for one per core."
            )
        if self.scheduler is not None and self.jobs != 1:
            raise InputError("With scheduler, the cluster's workers run the folds. Leave out jobs.")

    def stays_here(self, job: Job) -> bool:
        serial = self.jobs == 1 and self.scheduler is None
        return job.system.place == "here" or (job.system.place == "anywhere" and serial)


def run_jobs(
    jobs: Sequence[Job], datasets: Sequence[Dataset], execution: Execution, cache: FoldCache | None
) -> dict[Job, Answer | Failure]:
    """Runs the jobs that are not in the cache, and returns each job's answer or failure.

    A system's jobs on a data set stop at its first failure, so some may have no outcome.
    """
    hear_interrupts()
    outcomes: dict[Job, Answer | Failure] = (
        {} if cache is None else dict(cache.answers(jobs, datasets))
    )
    waiting = [job for job in jobs if job not in outcomes]
    with closing(_run(waiting, datasets, execution)) as running:
        for job, outcome in tracked(running, len(waiting), "Running systems"):
            if outcome is not None:
                outcomes[job] = outcome
            if cache is not None and isinstance(outcome, Answer):
                cache.write(job, outcome)
    return outcomes


def _run(
    jobs: Sequence[Job], datasets: Sequence[Dataset], execution: Execution
) -> Generator[tuple[Job, Answer | Failure | None]]:
    yield from _run_here([job for job in jobs if execution.stays_here(job)], datasets)
    if away := [job for job in jobs if not execution.stays_here(job)]:
        data = packed(list(datasets), "The data")
        if execution.scheduler is not None:
            yield from run_on_cluster(away, data, execution.scheduler)
        else:
            yield from run_in_workers(
                away, data, joblib.cpu_count() if execution.jobs == -1 else execution.jobs
            )


def _run_here(
    jobs: Sequence[Job], datasets: Sequence[Dataset]
) -> Iterator[tuple[Job, Answer | Failure | None]]:
    failed = set()
    for job in jobs:
        outcome = None if job.owner in failed else attempt(job, datasets[job.dataset])
        if isinstance(outcome, Failure):
            failed.add(job.owner)
        yield job, outcome

"""Worker processes on this machine."""

import threading
import weakref
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import cloudpickle
import joblib

from goldbench.core.errors import InputError
from goldbench.experiment.execution.jobs import Answer, Failure, Job
from goldbench.experiment.execution.worker import Worker


def packed(value: object, what: str) -> bytes:
    """Pickles a value for another process, or raises an `InputError` that calls it `what`."""
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise InputError(
            f"{what} cannot be sent to another process: {error}. Make it picklable, or leave out "
            "jobs, scheduler and timeout."
        ) from error


def packed_job(job: Job) -> bytes:
    """Pickles a job for a worker, or raises an `InputError` that names its system."""
    return packed(job, f'System "{job.system.name}"')


_early: list[Worker] = []


@contextmanager
def head_start(modules: Collection[str]) -> Iterator[None]:
    """Starts a lone worker now, so that it imports while this process does."""
    if modules:
        _early.append(Worker(None, sorted(modules)))
    try:
        yield
    finally:
        while _early:
            _early.pop().close()


class Pool:
    """A pool of worker processes that hold the data sets.

    Starts a worker whenever none is idle. A pickled copy has the data and no workers yet.
    """

    def __init__(self, data: bytes, threads: int | None) -> None:
        self._data, self._threads = data, threads
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._lock = threading.Lock()
        self._ended = weakref.finalize(self, _end_all, self._workers, self._idle)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pool, (self._data, self._threads)

    def run(self, job: bytes, timeout: float | None) -> Answer | Failure:
        with self._lock:
            if not self._ended.alive:
                return Failure("the run was stopped")
            if not self._idle:
                early = None if self._threads or not _early else _early.pop()
                self._idle.append(early or Worker(self._threads))
                self._idle[-1].unsent = self._data
                self._workers.append(self._idle[-1])
            worker = self._idle.pop()
        outcome = worker.run(job, timeout)
        with self._lock:
            if worker.alive and isinstance(outcome, Answer):
                self._idle.append(worker)
                return outcome
        # A system that failed may have left its process in any state.
        worker.close()
        return outcome

    def close(self) -> None:
        with self._lock:
            self._ended()


def _end_all(workers: Sequence[Worker], idle: Sequence[Worker]) -> None:
    for worker in workers:
        worker.end()
    for worker in idle:
        worker.close()


def run_in_workers(
    jobs: Sequence[Job], data: bytes, workers: int
) -> Iterator[tuple[Job, Answer | Failure | None]]:
    """Runs jobs in parallel worker processes, and yields their outcomes as they come.

    A job is skipped, with None, once its system has failed.
    """
    workers = min(workers, len(jobs))
    pool = Pool(data, max(1, joblib.cpu_count() // workers) if workers > 1 else None)
    failed = set()

    def run(job: Job) -> tuple[Job, Answer | Failure | None]:
        if job.owner in failed:
            return job, None
        outcome = pool.run(packed_job(job), job.system.timeout)
        if isinstance(outcome, Failure):
            failed.add(job.owner)
        return job, outcome

    # joblib's threads only wait on the workers. Its own process pool would end every running
    # job when one crashes or times out, and could not say which was at fault.
    parallel = joblib.Parallel(workers, backend="threading", return_as="generator_unordered")
    try:
        yield from parallel(joblib.delayed(run)(job) for job in jobs)
    finally:
        pool.close()

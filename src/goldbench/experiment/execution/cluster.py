"""Worker processes on the machines of a Dask cluster."""

import queue
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.interrupts import hear_interrupts
from goldbench.core.progress import tracked
from goldbench.experiment.execution.jobs import Answer, Failure, Job
from goldbench.experiment.execution.pool import Pool, packed_job

T = TypeVar("T")
R = TypeVar("R")
_PATIENCE = 10
_SECONDS_WITHOUT_WORKERS = 30


def run_on_cluster(
    jobs: Sequence[Job], data: bytes, address: str
) -> Iterator[tuple[Job, Answer | Failure | None]]:
    """Outcomes as they come. A job is skipped, with None, once its system has failed."""
    dask = _dask()
    with _connect(address) as client:
        # As a task, the data goes to the scheduler once, and outlives the loss of any worker.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            pool = client.submit(Pool, data, 1, key=f"goldbench-data-{uuid.uuid4().hex}")
        waiting = {
            client.submit(Pool.run, pool, packed_job(job), job.system.timeout, pure=False): job
            for job in jobs
        }
        try:
            for future in _as_completed(client, list(waiting), address):
                if future not in waiting:
                    continue
                job, outcome = waiting.pop(future), _outcome(dask, future, address)
                yield job, outcome
                if isinstance(outcome, Failure):
                    skipped = [other for other in waiting if waiting[other].owner == job.owner]
                    client.cancel(skipped)
                    yield from ((waiting.pop(other), None) for other in skipped)
        finally:
            if client.status == "running":
                client.cancel(list(waiting))
                client.run(_close, pool.key, on_error="ignore")


def map_on_cluster(address: str, work: Callable[[T], R], parts: Sequence[T]) -> Iterator[R]:
    """The result for each part, in order. Only a few are under way, so memory stays flat."""
    hear_interrupts()
    with _connect(address) as client:
        ahead = 2 * max(len(client.nthreads()), 1)
        futures = [client.submit(work, part, pure=False) for part in parts[:ahead]]
        for position in range(len(parts)):
            if position + ahead < len(parts):
                futures.append(client.submit(work, parts[position + ahead], pure=False))
            yield futures.pop(0).result()


def _dask() -> Any:
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            f'{keyword("scheduler")} needs Dask. Run: pip install "goldbench[dask]"'
        ) from error
    return distributed


def _connect(address: str) -> Any:
    """A Dask client, once the cluster has a worker."""
    try:
        client = _dask().Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {quoted(address)} ({error}). Start one with `dask "
            "scheduler`, and give the address that it prints."
        ) from error
    try:
        _await_a_worker(client, address)
    except BaseException:
        client.close()
        raise
    return client


def _await_a_worker(client: Any, address: str) -> None:
    seconds = range(_SECONDS_WITHOUT_WORKERS)
    for _ in tracked(seconds, len(seconds), "Seconds without a Dask worker"):
        # A scheduler that is itself lost cancels the folds, which says so.
        with suppress(OSError):
            if client.nthreads():
                return
        time.sleep(1)
    raise InputError(
        f"The scheduler at {address} has no workers. Start one with `dask worker {address}`."
    )


def _as_completed(client: Any, futures: Sequence[Any], address: str) -> Iterator[Any]:
    """Dask's own would wait for ever once the last worker is lost."""
    done: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(done.put)
    for _ in futures:
        while True:
            try:
                yield done.get(timeout=1)
                break
            except queue.Empty:
                _await_a_worker(client, address)


def _outcome(dask: Any, future: Any, address: str) -> Answer | Failure:
    try:
        outcome: Answer | Failure = future.result()
    except dask.KilledWorker:
        return Failure("every Dask worker that took it died")
    except Exception as error:
        raise InputError(
            f"The cluster at {address} could not run a fold ({type(error).__name__}: {error}). "
            "Check that it is up and that its workers have this version of goldbench."
        ) from error
    return outcome


def _close(key: str, dask_worker: Any) -> None:
    if key in dask_worker.data:
        dask_worker.data[key].close()

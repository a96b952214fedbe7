"""Threads for NumPy work, which releases the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import current_thread
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CHUNK_ROWS = 1 << 17
"""Small enough for a chunk's temporaries to stay in cache, and fixed so that sums repeat."""

_MOST_THREADS = 8
_NAME = "goldbench"


def chunks(rows: int, width: int = 1, factor: int = 1) -> list[slice]:
    """Wide rows come in shorter chunks."""
    step = max(factor * CHUNK_ROWS // max(width // 8, 1), 1)
    if rows <= step:
        return [slice(0, rows)]
    return [slice(at, min(at + step, rows)) for at in range(0, rows, step)]


def in_threads(
    work: Callable[[T], R], parts: Sequence[T], most: int = _MOST_THREADS
) -> Iterator[R]:
    """`map(work, parts)`, in order, on several cores."""
    threads = min(len(parts), os.cpu_count() or 1, most) if len(parts) > 1 else 1
    # Within such a thread, the cores are busy already.
    if threads == 1 or current_thread().name.startswith(_NAME):
        yield from map(work, parts)
        return
    # Few are started ahead, so that results do not pile up, and a failure stops the rest.
    with ThreadPoolExecutor(threads, _NAME) as pool:
        started = deque(pool.submit(work, part) for part in parts[: threads + 1])
        for part in parts[threads + 1 :]:
            yield started.popleft().result()
            started.append(pool.submit(work, part))
        while started:
            yield started.popleft().result()


@contextmanager
def meanwhile(work: Callable[[], R], rows: int) -> Iterator[Callable[[], R]]:
    """Gives what fetches the outcome of `work`, which on many rows starts now, on another core."""
    if rows <= CHUNK_ROWS:
        yield work
        return
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(work).result

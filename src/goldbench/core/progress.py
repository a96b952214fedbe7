"""A way for long work to report progress without knowing who is watching."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from goldbench.core.errors import spelled

T = TypeVar("T")
_SECONDS_TO_READ = 5

Watcher = Callable[[str, int, int], None]
"""Called with what is being done, the steps finished and the steps in all."""

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def tracked(steps: Iterable[T], total: int, doing: str) -> Iterator[T]:
    """Yields the steps, telling the watcher, if there is one, as each is finished."""
    tell = watcher.get()
    if tell is None:
        yield from steps
        return
    tell(doing, 0, total)
    try:
        for done, step in enumerate(steps, start=1):
            yield step
            tell(doing, done, total)
    finally:
        tell(doing, total, total)


def announce(message: str) -> None:
    """Says something on standard error that cannot wait for the result.

    At a terminal it then pauses, so that there is time to press Ctrl-C.
    """
    print(spelled(message), file=sys.stderr, flush=True)
    if sys.stderr.isatty():
        time.sleep(_SECONDS_TO_READ)

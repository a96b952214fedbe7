"""A way for long work to report progress without knowing who is watching."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from goldbench.core.errors import spelled

T = TypeVar("T")
_SECONDS_TO_READ = 5

Watcher = Callable[[str, int, int, str], None]
"""Called with what is being done, the steps finished, the steps in all, and any detail."""

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def tell(doing: str, done: int, total: int, detail: str = "") -> None:
    """Tells the watcher, if there is one, how far some work has come."""
    if (watching := watcher.get()) is not None:
        watching(doing, done, total, detail)


def tracked(
    steps: Iterable[T], total: int, doing: str, detail: Callable[[int], str] = lambda done: ""
) -> Iterator[T]:
    """Yields the steps, telling the watcher as each is finished."""
    if watcher.get() is None:
        yield from steps
        return
    tell(doing, 0, total)
    try:
        for done, step in enumerate(steps, start=1):
            yield step
            tell(doing, done, total, detail(done))
    finally:
        tell(doing, total, total)


def announce(message: str) -> None:
    """Says something on standard error that cannot wait for the result.

    At a terminal it then pauses, so that there is time to press Ctrl-C.
    """
    print(spelled(message), file=sys.stderr, flush=True)
    if sys.stderr.isatty():
        time.sleep(_SECONDS_TO_READ)

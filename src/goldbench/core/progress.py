"""A way for long work to report progress without knowing who is watching."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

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

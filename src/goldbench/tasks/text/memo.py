"""Work that is done once, however many metrics, chunks, slices and tests ask for it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import RLock
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, eq=False, kw_only=True)
class Memo:
    """A base class with a thread-safe cache of what is computed from an instance."""

    _known: dict[Any, Any] = field(default_factory=dict)
    _lock: Any = field(default_factory=RLock)

    def once(self, work: Callable[..., T], *settings: Hashable) -> T:
        """`work(self, *settings)`."""
        with self._lock:
            if (work, settings) not in self._known:
                self._known[work, settings] = work(self, *settings)
            result: T = self._known[work, settings]
        return result

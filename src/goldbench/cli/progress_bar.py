"""Shows long work as a bar, where standard error is a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from goldbench.core.progress import watcher
from goldbench.report.text import harmless

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_PATIENCE_SECONDS = 0.5


class _Bars:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._display: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def __call__(self, doing: str, done: int, total: int, detail: str) -> None:
        waited = time.monotonic() - self._started
        if done >= total:
            self._finish(doing)
        elif waited > _PATIENCE_SECONDS:
            display = self._display or self._open()
            if doing not in self._tasks:
                self._tasks[doing] = display.add_task(harmless(doing), total=total, detail=detail)
            display.update(self._tasks[doing], completed=done, detail=detail)

    def _open(self) -> "Progress":
        from rich import progress
        from rich.console import Console

        self._display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.fields[detail]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._display.start()
        return self._display

    def _finish(self, doing: str) -> None:
        if self._display is not None and doing in self._tasks:
            self._display.remove_task(self._tasks.pop(doing))
            if not self._tasks:
                self.close()

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()
            self._display = None


@contextmanager
def progress_bars() -> Iterator[None]:
    """Shows the progress of long work on standard error while the context is open."""
    if not sys.stderr.isatty():
        yield
        return
    bars = _Bars()
    token = watcher.set(bars)
    try:
        yield
    finally:
        watcher.reset(token)
        bars.close()

"""How much a system may write, so that one that runs away does not fill the disk."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LARGEST_OUTPUT = 2**30
_LOOK_EVERY_SECONDS = 0.1


def too_large(file: Path | int) -> bool:
    """Whether a file, given by path or descriptor, exceeds the limit on a system's output."""
    with suppress(OSError):
        return os.stat(file).st_size > LARGEST_OUTPUT  # noqa: PTH116
    return False


def past_the_limit(what: str) -> str:
    """The words of an error for output over the size limit, beginning with `what`."""
    return f"{what} more than the limit of {LARGEST_OUTPUT >> 20:,} MB"


@contextmanager
def watching(file: Path | int, stop: Callable[[], object]) -> Iterator[None]:
    """Calls `stop` if the file grows too large during the block."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_LOOK_EVERY_SECONDS):
            if too_large(file):
                stop()
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()

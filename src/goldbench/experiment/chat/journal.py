"""A chat model's replies on disk, each saved as it arrives."""

import hashlib
import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from goldbench.core.files import make_private
from goldbench.io.formats.completions import Reply


def digest(data: bytes) -> str:
    """The name of a journal, or of a request in one."""
    return hashlib.sha256(data).hexdigest()[:32]


class Journal:
    """One system's saved replies, by request.

    A file to which lines are only added, so a kill can spoil no more than the last. `inherited`
    is one that an earlier release kept for all the systems of a model, and is only read.
    """

    def __init__(self, path: Path, inherited: Path | None = None) -> None:
        self.path, self._inherited, self._lock = path, inherited, threading.Lock()
        self._file: BinaryIO | None = None
        self._stale: list[str] = []
        self.trouble: str | None = None

    def read(self) -> dict[str, Reply]:
        found: dict[str, Reply | None] = {}
        for path in filter(None, (self._inherited, self.path)):
            with suppress(OSError), path.open("rb") as file:
                for line in file:
                    with suppress(ValueError, TypeError):
                        key, reply = json.loads(line)
                        found[key] = reply and Reply(**reply)
        return {key: one for key, one in found.items() if one and one.how_ended != "broken off"}

    @contextmanager
    def open(self, stale: Iterable[str]) -> Iterator[None]:
        """Lets replies be added. The first takes back the `stale` ones.

        Or a run that is stopped and resumed would take up an earlier run's replies. Until then
        they stay, so a run that is stopped before its first reply loses nothing.
        """
        self._stale = list(stale)
        try:
            make_private(self.path.parent.parent, self.path.parent.name)
            (self.path.parent / ".gitignore").write_text("*\n")
            self._file = self.path.open("ab", buffering=0)
        except OSError as error:
            self.trouble = str(error)
        try:
            yield
        finally:
            with self._lock:
                if self._file is not None:
                    self._file.close()
                self._file = None

    def add(self, key: str, reply: Reply) -> None:
        with self._lock:
            entries = [*([stale, None] for stale in self._stale), [key, asdict(reply)]]
            self._stale = []
            try:
                if self._file is not None:
                    # The break comes first, so that it also ends a line that a kill cut short.
                    self._file.write("".join(f"\n{json.dumps(one)}" for one in entries).encode())
            except OSError as error:
                self.trouble = str(error)

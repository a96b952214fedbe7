"""A model's replies, each saved as it arrives."""

import json
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self

from goldbench.core.files import make_private
from goldbench.io.paths import dig


@dataclass(frozen=True)
class Reply:
    """One chat completion: its text, why it ended, its token counts and its latency."""

    text: str | None
    ending: str | None
    """The `finish_reason`, or `refusal`."""
    prompt_tokens: int | None
    completion_tokens: int | None
    seconds: float

    @classmethod
    def of(cls, body: Any, seconds: float) -> Self | None:
        """None if the body is no chat completion, as when an error comes with status 200."""
        choice = dig(body, "choices[0]")
        if not isinstance(message := dig(choice, "message"), dict):
            return None
        if (ending := dig(choice, "finish_reason")) == "error":
            return None
        if isinstance(text := message.get("content"), list):
            text = "".join(str(dig(part, "text")) for part in text if dig(part, "type") == "text")
        tokens = (dig(body, f"usage.{side}_tokens") for side in ("prompt", "completion"))
        asked, given = (count if isinstance(count, int) else None for count in tokens)
        ending = "refusal" if message.get("refusal") else ending and str(ending)
        return cls(None if text is None else str(text), ending, asked, given, seconds)


class Journal:
    """The cache of a chat model's replies on disk.

    A file to which lines are only added, so a kill can spoil no more than the last.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._file: BinaryIO | None = None
        self.trouble: str | None = None

    def read(self, keys: Collection[str]) -> dict[str, Reply]:
        found: dict[str, Reply | None] = {}
        with suppress(OSError), self.path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):
                    key, reply = json.loads(line)
                    if key in keys:
                        found[key] = reply and Reply(**reply)
        return {key: reply for key, reply in found.items() if reply}

    @contextmanager
    def open(self) -> Iterator[None]:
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

    def add(self, key: str, reply: Reply | None) -> None:
        """None takes an earlier reply back."""
        # The break comes first, so that it also ends a line that a kill cut short.
        line = b"\n" + json.dumps([key, reply and asdict(reply)]).encode()
        with self._lock:
            try:
                if self._file is not None:
                    self._file.write(line)
            except OSError as error:
                self.trouble = str(error)

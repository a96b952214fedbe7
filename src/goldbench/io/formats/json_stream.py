"""JSON that is too large to hold, read a value at a time.

The standard decoder parses each value. ijson is no faster, and refuses the NaN and Infinity that
evaluation logs hold.
"""

import gzip
import json
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from goldbench.core.errors import InputError, Place
from goldbench.io.limits import LARGEST_RECORD, check_expansion

_STEP = 1 << 20
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(strict=False)
_REMEDY = "If the file was cut short, or is still being written, copy it again."


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as stream:
            yield stream
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}. {_REMEDY}") from error


def _too_large(at: Place) -> InputError:
    return InputError(
        f"has a record above the limit of {LARGEST_RECORD >> 20} MB. Save the grades without the "
        "transcripts.",
        at=at,
    )


def json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record, with the number of its line."""
    size, read = path.stat().st_size, 0
    with _opened(path) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(LARGEST_RECORD), ""), 1):
            check_expansion(size, read := read + len(line), str(path))
            if len(line) == LARGEST_RECORD:
                raise _too_large(Place(str(path), number))
            if line.isspace():
                continue
            try:
                record = _DECODER.decode(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise InputError(f"is no JSON record. {_REMEDY}", at=Place(str(path), number))
            yield number, record


def json_members(path: Path, opened: Collection[str]) -> Iterator[tuple[str, Any]]:
    """The members of a JSON object, each with its path.

    An array whose path is in `opened` gives its elements one by one, and an object its members.
    """
    with _opened(path) as stream:
        yield from _Cursor(stream, path).members("", opened)


class _Cursor:
    def __init__(self, stream: TextIO, path: Path) -> None:
        self.stream, self.path, self.size = stream, path, path.stat().st_size
        self.text, self.at, self.read = "", 0, 0

    def members(self, prefix: str, opened: Collection[str]) -> Iterator[tuple[str, Any]]:
        for _ in self._within("{}"):
            name = f"{prefix}{self._value()}"
            self._expect(":")
            if name in opened and self._next() == "[":
                yield from ((name, self._value()) for _ in self._within("[]"))
            elif name in opened and self._next() == "{":
                yield from self.members(f"{name}.", opened)
            else:
                yield name, self._value()

    def _within(self, brackets: str) -> Iterator[None]:
        self._expect(brackets[0])
        while self._next() != brackets[1]:
            yield
            if self._next() != brackets[1]:
                self._expect(",")
        self.at += 1

    def _more(self) -> bool:
        """Doubles what is held, so that a large value is tried only a few times."""
        self.text, self.at = self.text[self.at :], 0
        if len(self.text) >= LARGEST_RECORD:
            raise _too_large(Place(str(self.path)))
        added = self.stream.read(max(_STEP, len(self.text)))
        self.text, self.read = self.text + added, self.read + len(added)
        check_expansion(self.size, self.read, str(self.path))
        return bool(added)

    def _next(self) -> str:
        while True:
            space = _SPACE.match(self.text, self.at)
            self.at = space.end() if space else self.at
            if self.at < len(self.text) or not self._more():
                return self.text[self.at : self.at + 1]

    def _expect(self, mark: str) -> None:
        if self._next() != mark:
            raise self._broken()
        self.at += 1

    def _value(self) -> Any:
        self._next()
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except (ValueError, RecursionError):
                if not self._more():
                    raise self._broken() from None
                continue
            # A number that ends near the end of what is held may go on.
            length = end - self.at
            if len(self.text) - end > 2 or not self._more():
                self.at += length
                return value

    def _broken(self) -> InputError:
        place = self.read - len(self.text) + self.at + 1
        return InputError(f"{self.path} is not valid JSON after character {place:,}. {_REMEDY}")

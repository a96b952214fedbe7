"""The one error that bad input raises, with its place and options, and help with wording it."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

_LONGEST_QUOTE = 60
# Private-use characters fence an option within a message, until it is known who will read it.
_FENCE = "\ue000"
_OPTION = re.compile(f"{_FENCE}([a-z_]+)=([^{_FENCE}]*){_FENCE}")
_FLAGS = {"metrics": "-m", "probabilities": "--probability"}

in_the_command: ContextVar[bool] = ContextVar("in_the_command", default=False)
"""Whether the reader runs the command, and so knows options as flags and not as keywords."""


@dataclass(frozen=True)
class Place:
    """Where a fault lies: `a.csv, line 4: column "score"`."""

    source: str | None
    """The file or frame. A lone array has none."""
    line: int | None = None
    column: str | None = None
    unit: str = "line"
    """What `line` counts or, without one, how else the row is known."""

    def __str__(self) -> str:
        row = self.unit if self.line is None else f"{self.unit} {self.line}"
        if self.source is None:
            return f"{self.column}, {row}"
        cell = "" if self.column is None else f": column {quoted(self.column)}"
        return f"{self.source}, {row}{cell}"


class InputError(ValueError):
    """Input that cannot be used. The message names the place, the cause and the remedy.

    `source`, `line` and `column` say where the fault is, and `options` lists the keywords that
    the message names. Each is None or empty if there is none.
    """

    def __init__(self, cause: str, *, at: Place | None = None) -> None:
        self.cause, self.at = cause, at
        super().__init__(_spelled(self.message, _as_keyword))

    @property
    def message(self) -> str:
        """With its options not yet spelled, to be made part of another error."""
        if self.at is None:
            return self.cause
        return f"{self.at}{'' if self.cause[:1] in ',:' else ' '}{self.cause}"

    @property
    def source(self) -> str | None:
        return None if self.at is None else self.at.source

    @property
    def line(self) -> int | None:
        return None if self.at is None else self.at.line

    @property
    def column(self) -> str | None:
        return None if self.at is None else self.at.column

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name, _ in _OPTION.findall(self.cause)))

    def with_flags(self) -> str:
        """The message for a user of the command."""
        return with_flags(self.message)


def keyword(name: str, value: object = None) -> str:
    """An option in an error or a finding, which `spelled` makes a keyword or a flag."""
    return f"{_FENCE}{name}={json.dumps(value, default=str)}{_FENCE}"


def spelled(text: str) -> str:
    """With each option as its reader knows it: `missing="drop"`, or `--missing drop`."""
    return with_flags(text) if in_the_command.get() else _spelled(text, _as_keyword)


def with_flags(text: str) -> str:
    """The text with each option as the command takes it: `--missing drop`."""
    return _spelled(text, _as_flag)


def inapplicable(name: str, to: str) -> InputError:
    """The error for an option that has no meaning for a task or a kind of table."""
    return InputError(f"{keyword(name)} does not apply to {to}. Leave it out.")


def _spelled(message: str, spelling: Callable[[str, Any], str]) -> str:
    return _OPTION.sub(lambda found: spelling(found[1], json.loads(found[2])), message)


def _as_keyword(name: str, value: Any) -> str:
    if value is None or isinstance(value, bool):
        return f"{name}={'' if value is None else value}"
    return f"{name}={json.dumps(value, ensure_ascii=False)}"


def _as_flag(name: str, value: Any) -> str:
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    if value is None or isinstance(value, bool):
        return flag.replace("--", "--no-") if value is False else flag
    if isinstance(value, dict):
        value = [f"{key}={own}" for key, own in value.items()]
    values = value if isinstance(value, list) else [value]
    words = (one if one.isalpha() else shlex.quote(one) for one in map(str, values))
    return " ".join(f"{flag} {word}" for word in words)


class NoRowsError(InputError):
    """Missing cells or weights of zero leave no row. In a part of a stream, that is no fault."""

    def __init__(self, message: str, dropped: int = 0) -> None:
        super().__init__(message)
        self.dropped = dropped


class NeedsAllRowsError(InputError):
    """What was asked for cannot be computed in parts."""


def quoted(value: object) -> str:
    """A user's value, cut to a length that fits a message."""
    text = str(value).replace(_FENCE, "\ufffd")
    return f'"{text[:_LONGEST_QUOTE]}..."' if len(text) > _LONGEST_QUOTE else f'"{text}"'


def listed(values: Sequence[object], most: int = 5) -> str:
    """The first few values, quoted, and how many more there are."""
    shown = ", ".join(quoted(value) for value in values[:most])
    return f"{shown} and {len(values) - most:,} more" if len(values) > most else shown


def counted(count: int, noun: str) -> str:
    """A number with its noun: `1 row`, `1,200 queries`, `3 classes`."""
    if count == 1 or noun.endswith("series"):
        return f"{count:,} {noun}"
    if noun.endswith("y") and noun[-2] not in "aeou":
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}{'es' if noun.endswith(('s', 'x', 'ch')) else 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """` Did you mean "x"?` for a near miss, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {quoted(by_folded[close[0]])}?" if close else ""


def stop_once(faults: Sequence[InputError]) -> None:
    """Raises one error for all of these, so that the user need not meet them one after another."""
    if len(faults) == 1:
        raise faults[0]
    if faults:
        messages = [faults[0].cause, *(fault.message for fault in faults[1:])]
        raise InputError("\n".join(dict.fromkeys(messages)), at=faults[0].at)


@contextmanager
def with_faults_of(later: Callable[[], object]) -> Iterator[None]:
    """If this step stops, it also says what the later one would stop at."""
    try:
        yield
    except InputError as first:
        try:
            later()
        except InputError as second:
            stop_once([first, second])
        raise

"""The one error that bad input raises, and help with wording it."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_LONGEST_QUOTE = 60


class InputError(ValueError):
    """Input that cannot be used. The message names the place, the cause and the remedy."""


class NoRowsError(InputError):
    """Gaps or weights of zero leave no row. In a part of a larger source, that is no fault."""

    def __init__(self, message: str, dropped: int = 0) -> None:
        super().__init__(message)
        self.dropped = dropped


def quoted(value: object) -> str:
    """A user's value, cut to a length that fits a message."""
    text = str(value)
    return f'"{text[:_LONGEST_QUOTE]}..."' if len(text) > _LONGEST_QUOTE else f'"{text}"'


def listed(values: Sequence[object], most: int = 5) -> str:
    """The first few values, quoted, and how many more there are."""
    shown = ", ".join(quoted(value) for value in values[:most])
    return f"{shown} and {len(values) - most:,} more" if len(values) > most else shown


def counted(count: int, noun: str) -> str:
    """A number with its noun: `1 row`, `1,200 queries`, `3 classes`."""
    if count == 1:
        return f"1 {noun}"
    if noun.endswith("y") and noun[-2] not in "aeou":
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}{'es' if noun.endswith(('s', 'x', 'ch')) else 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """` Did you mean "x"?` for a near miss, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {quoted(by_folded[close[0]])}?" if close else ""

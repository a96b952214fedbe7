"""The one rule for when there are too few units for an interval or a test."""

from goldbench.core.errors import counted
from goldbench.core.result import Note

_FEWEST_ROWS, _FEWEST_GROUPS = 4, 5


def too_few(count: int, unit: str, *, grouped: bool = False) -> Note | None:
    """The note for a number that rests on too few units, or None if there are enough."""
    if count >= (_FEWEST_GROUPS if grouped else _FEWEST_ROWS):
        return None
    return Note("too-few-units", f"{counted(count, unit)}: too few for an interval or a test")

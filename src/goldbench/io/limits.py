"""How much one input may hold. Each limit is checked before the work that it protects."""

from collections.abc import Sequence

import numpy as np

from goldbench.core.errors import InputError, Place

MOST_COLUMNS = 100_000
LONGEST_LINE = 16 * 2**20
LARGEST_RECORD = 128 * 2**20
DEEPEST_NESTING = 64
MOST_SHEET_CELLS = 100_000_000
FREELY_UNPACKED = 256 * 2**20
GREATEST_EXPANSION = 200

_NOT_JSON_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def check_columns(count: int, label: str) -> None:
    """Raises InputError if a table has more columns than the limit."""
    if count > MOST_COLUMNS:
        raise InputError(
            f"{label} has {count:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Give each example a row of its own, and keep only the columns that you need."
        )


def check_lines(data: bytes, label: str) -> None:
    """Raises InputError if a line of a file is longer than the limit."""
    start = 0
    while len(data) - start > LONGEST_LINE:
        end = data.rfind(b"\n", start, start + LONGEST_LINE + 1)
        if end < 0:
            line = data.count(b"\n", 0, start) + 1
            raise InputError(
                f"is longer than the limit of {LONGEST_LINE >> 20} MB. Give each example a line "
                "of its own.",
                at=Place(label, line),
            )
        start = end + 1


def check_nesting(json: bytes, label: str) -> int:
    """The nesting depth of a JSON text. Raises InputError if it is over the limit."""
    unescaped = json.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in json else json
    marks = np.frombuffer(unescaped.translate(None, _NOT_JSON_STRUCTURE), np.uint8)
    quotes = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    opens = (brackets == ord("[")) | (brackets == ord("{"))
    depth = int(np.cumsum(np.where(opens, 1, -1)).max(initial=0))
    if depth > DEEPEST_NESTING:
        raise InputError(
            f"{label} has brackets nested {depth:,} deep, and the limit is {DEEPEST_NESTING}. "
            "Close any that were left open, or save only the fields that you need."
        )
    return depth


def check_expansion(packed: int, unpacked: int, label: str) -> None:
    """Raises InputError if compressed data expands past the limit, as a zip bomb does."""
    if unpacked > max(FREELY_UNPACKED, GREATEST_EXPANSION * packed):
        raise InputError(
            f"{label} unpacks to more than {GREATEST_EXPANSION} times its size, which is the limit "
            f"above {FREELY_UNPACKED >> 20} MB. If that is right, give it unpacked, as CSV or JSON."
        )


def check_archive(packed: int, members: Sequence[int], label: str) -> None:
    """Raises InputError if an archive, or one member of it, unpacks to more than the limit.

    The sizes are those that it declares, beyond which no member is read.
    """
    check_expansion(packed, sum(members), label)
    if max(members, default=0) > LARGEST_RECORD:
        raise InputError(
            f"{label} has a member that unpacks to more than the limit of {LARGEST_RECORD >> 20} "
            "MB. Save the grades without the transcripts."
        )

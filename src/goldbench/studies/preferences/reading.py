"""Pairwise preferences: two systems and the winner on each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, refuse
from goldbench.core.labels import Labels, natural_order
from goldbench.core.result import Finding
from goldbench.io.names import folded
from goldbench.io.table import Table

WINNER_AMBIGUOUS = FindingType(
    "winner-ambiguous",
    "warning",
    "Each winner could name a system or a column, and was taken for a system.",
    "Rename the systems.",
)

_SIDES = (("a", "b"), ("model_a", "model_b"), ("system_a", "system_b"), ("left", "right"))
_TIES = ("tie", "draw", "equal", "both", "neither", "both_bad", "tie_(bothbad)")
_LENGTHS = ("length", "len", "tokens", "num_tokens", "words", "chars")
_FORMS = ("{word}_{side}", "{side}_{word}")
_ANSWERS = ("response", "answer", "output", "completion")


@dataclass(frozen=True, kw_only=True, eq=False)
class Preferences:
    """Pairwise preference votes: the two systems of each, as codes, and which of them won."""

    systems: tuple[str, ...]
    a: Ints
    b: Ints
    points: Floats
    """Of side a: 1 for a win, a half for a tie."""
    groups: Ints | None
    lengths: tuple[Floats, Floats] | None
    """Of the answers of sides a and b."""
    used: Mapping[str, str]
    findings: Sequence[Finding]


def side_names(table: Table) -> tuple[str, str] | None:
    """The names of the two columns of systems, such as `model_a` and `model_b`.

    None unless the table has such a pair, and a column `winner`.
    """
    found = (pair for pair in _SIDES if all(name in table for name in (*pair, "winner")))
    return next(found, None)


def read_preferences(table: Table, groups: Column | None = None) -> Preferences:
    """Reads pairwise preferences from a table, with the answers' lengths if it has them."""
    sides = side_names(table)
    if sides is None or not len(table):
        raise InputError(
            f"{table.label} holds no preferences. Give rows with the columns a, b and winner."
        )
    columns = {"a": table.column(sides[0]), "b": table.column(sides[1])}
    columns["winner"] = table.column("winner")
    if groups is not None:
        columns["group"] = groups
    keys = {role: _filled(column) for role, column in columns.items()}
    systems = tuple(sorted({*keys["a"].names, *keys["b"].names}, key=natural_order))
    code = {name: position for position, name in enumerate(systems)}
    a, b = (np.array([code[name] for name in keys[s].names])[keys[s].codes] for s in "ab")
    if (same := a == b).any():
        row = int(same.argmax())
        raise InputError(
            f"sets {quoted(systems[a[row]])} against itself "
            f"({counted(int(same.sum()), 'such row')}). Remove those rows.",
            at=columns["b"].place(row),
        )
    points, findings = _points(columns["winner"], code, a, b)
    lengths = None
    if (found := _length_columns(table, sides)) is not None:
        word, one, other = found
        lengths = (_lengths(one, word), _lengths(other, word))
        columns |= {"length_a": one, "length_b": other}
    return Preferences(
        systems=systems,
        a=a,
        b=b,
        points=points,
        groups=keys["group"].codes.astype(np.intp) if "group" in keys else None,
        lengths=lengths,
        used={role: column.name for role, column in columns.items()},
        findings=findings,
    )


def _length_columns(table: Table, sides: tuple[str, str]) -> tuple[str, Column, Column] | None:
    """Finds the two columns that give the lengths of the answers.

    Such as `length_a` or `a_tokens`, or else the answers themselves, such as `response_a`.
    """
    for word, pair, form in product((*_LENGTHS, *_ANSWERS), (("a", "b"), sides), _FORMS):
        one, other = (form.format(word=word, side=side) for side in pair)
        if one in table and other in table:
            return word, table.column(one), table.column(other)
    return None


def _lengths(column: Column, word: str) -> Floats:
    if word in _ANSWERS:
        return np.fromiter((len(text or "") for text in column.texts()), np.float64, len(column))
    remedy = "Give every answer's length, or remove the column to rank without lengths."
    refuse(column, column.missing(numeric=True), "holds no length", remedy)
    refuse(column, column.numbers() < 0, "holds the negative length {}", remedy)
    return column.numbers()


def _filled(column: Column) -> Labels:
    if (missing := column.missing()) is not None:
        raise InputError(
            f"is empty ({counted(int(missing.sum()), 'such row')}). Fill it in or remove the row; "
            'for no winner, write "tie".',
            at=column.place(int(missing.argmax())),
        )
    return column.keys()


def _points(
    column: Column, code: Mapping[str, int], a: Ints, b: Ints
) -> tuple[Floats, list[Finding]]:
    """Side a's points on each row: 1 for a win, a half for a tie and 0 for a loss.

    A winner is a system's name, or a side: `a`, `b` or that column's header.
    """
    winner = column.keys()

    def is_among(words: Sequence[str]) -> Bools:
        return np.array([folded(name) in words for name in winner.names])[winner.codes]

    named = np.array([code.get(name, -1) for name in winner.names])[winner.codes]
    left, right = (is_among(words) for words in zip(*_SIDES, strict=True))
    by_side = np.select([left, right, is_among(_TIES)], [1.0, 0.0, 0.5], np.nan)
    by_name = np.select([named == a, named == b, is_among(_TIES)], [1.0, 0.0, 0.5], np.nan)
    if not np.isnan(by_name).any():
        if np.isnan(by_side).any() or np.array_equal(by_name, by_side):
            return by_name, []
        message = "Each winner could name a system or a column, and was taken for a system."
        return by_name, [WINNER_AMBIGUOUS(message)]
    if not np.isnan(by_side).any():
        return by_side, []
    row = int(np.isnan(min(by_name, by_side, key=lambda one: np.isnan(one).sum())).argmax())
    systems = list(code)
    raise InputError(
        f"holds {quoted(winner.names[winner.codes[row]])}, and the systems there are "
        f"{quoted(systems[a[row]])} and {quoted(systems[b[row]])}. Throughout, give either the "
        'name of the winner or its column, a or b; for no winner, write "tie".',
        at=column.place(row),
    )

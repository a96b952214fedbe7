"""Whether two tables say the same of the items that a join has paired."""

from contextlib import suppress

import numpy as np

from goldbench.core.arrays import Bools
from goldbench.core.errors import InputError, counted
from goldbench.core.inputs import Column, cell
from goldbench.core.labels import MISSING, label_key
from goldbench.io.columns.array_column import ArrayColumn


def differing(one: Column, other: Column) -> Bools:
    """The rows in which two columns hold different answers. An empty cell differs from any."""
    if isinstance(one, ArrayColumn) and isinstance(other, ArrayColumn):
        return _unequal_numbers(one, other)
    kinds = {one.kind, other.kind}
    if "list" in kinds:
        return np.array(one.texts(), object) != np.array(other.texts(), object)  # type: ignore[no-any-return]
    if "real" in kinds:
        # Whether cells must be numbers is for the task to say.
        with suppress(InputError):
            return _unequal_numbers(one, other)
    left, right = one.labels(), other.labels()
    codes = {label_key(name): code for code, name in enumerate(left.names)}
    unknown = MISSING - 1
    unequal: Bools = left.codes != right.recoded(
        [codes.get(label_key(n), unknown) for n in right.names]
    )
    return unequal


def _unequal_numbers(one: Column, other: Column) -> Bools:
    left, right = one.numbers(), other.numbers()
    unequal: Bools = (left != right) & ~(np.isnan(left) & np.isnan(right))
    return unequal


def conflicts(one: Column, other: Column) -> Bools:
    """The rows in which both have a value, and not the same."""
    unlike = differing(one, other)
    for gaps in (one.missing(), other.missing()):
        unlike = unlike if gaps is None else unlike & ~gaps
    return unlike


def conflict(ours: Column, theirs: Column, unlike: Bools) -> str:
    """The first of these rows, in words."""
    row, count = int(unlike.argmax()), counted(int(unlike.sum()), "such row")
    return (
        f"{theirs.place(row)} holds {cell(theirs, row)}, but {ours.place(row)} holds "
        f"{cell(ours, row)} ({count})."
    )

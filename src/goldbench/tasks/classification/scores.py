"""Checks a system's scores, and says whether they can be taken as probabilities."""

from collections.abc import Mapping

import numpy as np

from goldbench.core.arrays import Floats, Ints, extremes
from goldbench.core.errors import InputError, counted, listed
from goldbench.core.inputs import Column
from goldbench.core.parallel import chunks
from goldbench.core.result import Finding

_HALF_PRECISION = 5e-3
_WIDE = 32
"""Along fewer classes than this, NumPy is slow unless each class's scores lie together."""


def lacking(columns: Mapping[int, Column], classes: list[str], gold: set[int]) -> str | None:
    """A class that no gold row has may go without a column."""
    absent = [classes[code] for code in sorted(gold - set(columns))]
    if len(columns) < 2 or not absent:
        return None
    given = listed([classes[code] for code in columns])
    return f"there are probabilities for {given}, but none for the gold's {listed(absent)}"


def left_out(system: str, reason: str, *, labelled: bool) -> Finding:
    """Predicted labels can be scored without the probabilities. Without labels, nothing can."""
    message = f"For {system}, {reason}."
    remedy = "Correct those labels, or add a column for every class, named after it."
    if not labelled:
        raise InputError(f"{message} {remedy}")
    message += " The probabilities were left out."
    return Finding("class-without-probability", "warning", message, remedy, {"system": system})


def score_matrix(columns: Mapping[int, Column], classes: list[str]) -> Floats:
    """(rows, classes). Columns that were cut from one wide array are not copied."""
    if len(columns) == len(classes) >= _WIDE:
        numbers = [columns[code].numbers() for code in range(len(classes))]
        whole = numbers[0].base
        if isinstance(whole, np.ndarray) and whole.shape == (len(numbers[0]), len(classes)):
            pairs = zip(numbers, whole.T, strict=True)
            if all(own.__array_interface__ == cut.__array_interface__ for own, cut in pairs):
                return whole
    matrix = np.zeros((len(next(iter(columns.values()))), len(classes)), order="F")
    for code, column in columns.items():
        matrix[:, code] = column.numbers()
    return matrix


def likeliest(matrix: Floats) -> Ints:
    """`argmax`, which given the whole matrix would copy it."""
    return np.concatenate([matrix[part].argmax(axis=1) for part in chunks(*matrix.shape)])


def outside_unit_range(scores: Floats) -> str | None:
    low, high = extremes(scores)
    if low >= 0 and high <= 1:
        return None
    return f"scores run from {low:.6g} to {high:.6g}, outside 0 to 1, so they are no probabilities"


def not_probabilities(system: str, reason: str) -> Finding:
    return Finding(
        "scores-not-probabilities",
        "warning",
        f"For {system}, {reason}. Two such columns are ranked by their difference, and more "
        "than two each by itself.",
        "If they are logits, pass their softmax.",
    )


def bad_sums(matrix: Floats, first: Column, system: str) -> Finding | None:
    """Rows whose probabilities miss a sum of 1 by more than rounding explains."""
    sums = matrix.sum(axis=1)
    off = np.flatnonzero(np.abs(sums - 1) > _HALF_PRECISION)
    if len(off):
        sample = matrix[off[:1000]]
        for digits in (1, 2, 3, 4):
            if np.abs(sample.round(digits) - sample).max() < 1e-7:
                rounding = min(0.5 * matrix.shape[1] / 10**digits, 0.1) + 1e-7
                off = off[np.abs(sums[off] - 1) > rounding]
                break
    if not len(off):
        return None
    return Finding(
        "probabilities-do-not-sum",
        "warning",
        f"The probabilities of {system} do not sum to 1 in {counted(len(off), 'row')}; they sum "
        f"to {sums[off[0]]:.6g} at {first.place(int(off[0]))}. Metrics of probabilities are "
        "left undefined.",
        "Export a probability for every class. goldbench never rescales them.",
    )

"""Checks a system's scores, and says whether they can be taken as probabilities."""

from collections.abc import Mapping

import numpy as np

from goldbench.core.arrays import Floats, Ints, extremes
from goldbench.core.errors import InputError, counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column
from goldbench.core.parallel import chunks
from goldbench.core.result import Finding

CLASS_WITHOUT_PROBABILITY = FindingType(
    "class-without-probability", "warning", "A class of the gold has no column of probabilities."
)
SCORES_NOT_PROBABILITIES = FindingType(
    "scores-not-probabilities",
    "warning",
    "The scores of the classes are no probabilities, and are only ranked.",
    "If they are logits, pass their softmax.",
)
PROBABILITIES_DO_NOT_SUM = FindingType(
    "probabilities-do-not-sum",
    "warning",
    "The classes' probabilities do not sum to 1.",
    "Export a probability for every class. goldbench never rescales them.",
)

_HALF_PRECISION = 5e-3
_WIDE = 32
"""Along fewer classes than this, NumPy is slow unless each class's scores lie together."""


def lacking(columns: Mapping[int, Column], classes: list[str], gold: set[int]) -> str | None:
    """Says which gold classes lack a probability column, if any. Other classes need none."""
    absent = [classes[code] for code in sorted(gold - set(columns))]
    if len(columns) < 2 or not absent:
        return None
    given = listed([classes[code] for code in columns])
    return f"there are probabilities for {given}, but none for the gold's {listed(absent)}"


def left_out(system: str, reason: str, *, labelled: bool) -> Finding:
    """Warns that a system's probabilities were left out, or raises if it has no labels to score."""
    message = f"For {system}, {reason}."
    remedy = "Correct those labels, or add a column for every class, named after it."
    if not labelled:
        raise InputError(f"{message} {remedy}")
    message += " The probabilities were left out."
    return CLASS_WITHOUT_PROBABILITY(message, remedy, {"system": system})


def score_matrix(columns: Mapping[int, Column], classes: list[str]) -> Floats:
    """Class scores as a (rows, classes) matrix. Columns cut from one wide array are not copied."""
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
    """The top-scoring class of each row: `argmax` in chunks, to avoid copying the matrix."""
    return np.concatenate([matrix[part].argmax(axis=1) for part in chunks(*matrix.shape)])


def outside_unit_range(scores: Floats) -> str | None:
    """The reason why scores are no probabilities if any lies outside 0 to 1, or else None."""
    low, high = extremes(scores)
    if low >= 0 and high <= 1:
        return None
    return f"scores run from {low:.6g} to {high:.6g}, outside 0 to 1, so they are no probabilities"


def not_probabilities(system: str, reason: str) -> Finding:
    """The warning that a system's class scores are no probabilities, and are used only to rank."""
    return SCORES_NOT_PROBABILITIES(
        f"For {system}, {reason}. Two such columns are ranked by their difference, and more "
        "than two each by itself."
    )


def bad_sums(matrix: Floats, first: Column, system: str) -> Finding | None:
    """Reports rows whose probabilities miss a sum of 1 by more than rounding explains."""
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
    return PROBABILITIES_DO_NOT_SUM(
        f"The probabilities of {system} do not sum to 1 in {counted(len(off), 'row')}; they sum "
        f"to {sums[off[0]]:.6g} at {first.place(int(off[0]))}. Metrics of probabilities are "
        "left undefined."
    )

"""Checks that lists are sets of labels, and not sequences, batches or spans, and beat chance."""

import numpy as np

from goldbench.core.arrays import Bools, Floats
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Inputs, cell, sample_rows
from goldbench.core.options import Options
from goldbench.core.result import Finding
from goldbench.tasks.direction import SCORES_REVERSED, SURE

LISTS_NOT_SETS = FindingType(
    "lists-not-sets",
    "warning",
    "Lists that look like sequences were scored as sets.",
    f"For a label at each place, pass {keyword('task', 'tagging')}.",
)

SEPARATORS = ",;|"
_GLANCE = 100
_ENOUGH_ROWS = 10


def vectors_in(column: Column, *, sure: bool) -> Floats | None:
    """Parses cells such as [0, 1, 1] or [-1, 1, 1] into a (rows, classes) matrix from 0 to 1.

    None if the cells are no such indicator vectors.
    """
    head = column.take(np.arange(min(len(column), _GLANCE)))
    for part in (head, column):
        rows, values = part.lists(separators=SEPARATORS)
        width = len(rows) // len(part)
        even = width > 1 and (np.bincount(rows, minlength=len(part)) == width).all()
        if not even or values.kind == "text" or values.missing(numeric=True) is not None:
            return None
        cells = values.numbers().reshape(-1, width)
        cells = (cells + 1) / 2 if (np.abs(cells) == 1).all() else cells
        if cells.min() < 0 or cells.max() > 1:
            return None
    both_labels = width == 2 and (cells == (0, 1)).all()
    return None if both_labels and not sure else cells


def lists_are_sets(inputs: Inputs, options: Options) -> Inputs:
    """Raises or warns if lists of labels look like sequences, spans or rankings, not sets."""
    rows, truth = sample_rows(len(inputs.gold), 2000), inputs.gold.columns.get("truth")
    if (
        truth is None
        or not len(rows)
        or vectors_in(truth := truth.take(rows), sure=True) is not None
    ):
        return inputs
    given = (one.columns.get("prediction") for one in inputs.systems)
    gold, answers = _Lists(truth), [_Lists(one.take(rows)) for one in given if one is not None]
    in_step = [one for one in answers if np.array_equal(one.lengths, gold.lengths)]
    guessed = "task" in inputs.schema.guessed
    if guessed and (fault := gold.unlike_labels() or _unlike_sets(gold, in_step, len(answers))):
        raise InputError(
            f"holds {cell(truth, fault[0])}, and {fault[1]}, so these lists are no sets of "
            f"labels.\nFor a label at each place, pass {keyword('task', 'tagging')}; for spans, "
            f"{keyword('task', 'spans')}; for results in rank order, "
            f"{keyword('task', 'retrieval')}. Join batches into one list. If they are sets, pass "
            f"{keyword('task', 'multilabel')}.",
            at=truth.place(fault[0]),
        )
    repeats = gold.repeats.mean() > 0.2
    sequences = (
        guessed
        and len(rows) >= _ENOUGH_ROWS
        and np.ptp(gold.lengths) > 0
        and any(map(gold.is_reordered, in_step))
    )
    if not (repeats or sequences):
        return inputs
    sign = "repeat their labels" if repeats else "are as long as the predicted ones on every row"
    return inputs.with_findings(
        LISTS_NOT_SETS.doubt(
            f"The lists in {quoted(truth.name)} {sign}. They were scored as sets, in which order "
            "and repeats count for nothing.",
            note="lists that look like sequences were scored as sets",
        )
    )


def reversed_labels(system: str, truth: Bools, predicted: Bools) -> list[Finding]:
    """Warns if labels get under half the hits that chance would give (Cochran-Mantel-Haenszel)."""
    rows = sample_rows(len(truth), 2000)
    truth, predicted = truth[rows], predicted[rows]
    has, called = truth.mean(axis=0), predicted.mean(axis=0)
    hits, expected = np.count_nonzero(truth & predicted), len(rows) * has @ called
    variance = (has * (1 - has)) @ (called * (1 - called)) * len(rows) ** 2 / max(len(rows) - 1, 1)
    if hits >= expected / 2 or expected - hits <= SURE * np.sqrt(variance):
        return []
    return [
        SCORES_REVERSED.doubt(
            f"The answers of {system} seem to run the wrong way: it gives a label more often "
            "where the gold lacks it than where the gold has it.",
            "Check which column is which class, and that 1 means that the label applies. Nothing "
            "was flipped.",
            {"system": system},
            note=f"the answers of {system} seem to run the wrong way",
            system=system,
        )
    ]


class _Lists:
    def __init__(self, column: Column) -> None:
        self.rows, self.values = column.lists(separators=SEPARATORS)
        self.lengths = np.bincount(self.rows, minlength=len(column))
        labels = self.values.labels()
        self.names = np.array([*labels.names, ""])[labels.codes]
        self.pairs = np.unique(
            np.strings.add(np.strings.add(self.rows.astype(str), " "), self.names),
            return_index=True,
        )
        self.repeats: Bools = (
            np.bincount(self.rows[self.pairs[1]], minlength=len(column)) < self.lengths
        )

    def unlike_labels(self) -> tuple[int, str] | None:
        nested = np.strings.startswith(self.names, "[") | np.strings.startswith(self.names, "{")
        if len(nested) and nested.all():
            return int(self.rows[0]), "its entries are themselves lists or records"
        # Codes such as 401.9 recur, and measurements hardly do.
        if (
            self.values.kind == "real"
            and len(np.unique(self.names)) > 0.9 * len(self.names) > _ENOUGH_ROWS
        ):
            return int(self.rows[0]), "its entries are measurements"
        return None

    def is_reordered(self, other: "_Lists") -> bool:
        """Whether more labels match as sets than in their places."""
        shared = len(np.intersect1d(self.pairs[0], other.pairs[0]))
        return shared > int(np.count_nonzero(self.names == other.names))


def _unlike_sets(gold: _Lists, in_step: list[_Lists], systems: int) -> tuple[int, str] | None:
    if len(in_step) < systems:
        return None
    if gold.repeats.any() and systems and (gold.repeats.mean() > 0.2 or np.ptp(gold.lengths)):
        return int(
            gold.repeats.argmax()
        ), "it repeats a label, and each answer is as long as its gold"
    same_everywhere = len(gold.lengths) > 1 and len(np.unique(gold.names)) == gold.lengths.min() > 1
    if same_everywhere and any(map(gold.is_reordered, in_step)):
        return 0, "every row has the same labels, only in another order"
    return None

"""Findings for inputs that can be read, but are probably not what the user meant."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from goldbench.core.arrays import Bools
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.inputs import Column, Gold, Predictions
from goldbench.core.labels import MISSING, label_key
from goldbench.core.result import Finding
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.columns.convert import is_column
from goldbench.io.joins import repeated_rows
from goldbench.io.names import is_id_like

_GLANCE = 64
_ENOUGH_TO_BE_IDS = 10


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


def on_answers(gold: Gold, systems: Sequence[Predictions]) -> list[Finding]:
    return [*identical_to_truth(gold, systems), *id_as_truth(gold, systems[0])]


def identical_to_truth(gold: Gold, systems: Iterable[Predictions]) -> Iterator[Finding]:
    truth = gold.columns.get("truth")
    for system in systems:
        answers = system.columns.get("prediction", system.columns.get("score"))
        if truth is None or answers is None or len(truth) < 2 or _differ_early(truth, answers):
            continue
        if not differing(truth, answers).any():
            yield Finding(
                "prediction-equals-truth",
                "warning",
                f"The predictions of {quoted(system.system)} are identical to the truth in all "
                f"{counted(len(truth), 'row')}.",
                "Check that the truth was not passed twice, and that the system could not see it.",
            )


def _differ_early(one: Column, other: Column) -> bool:
    """A look at the first rows, which settles it for all but near-perfect systems."""
    if isinstance(one, ArrayColumn) and isinstance(other, ArrayColumn):
        left, right = one.values[:_GLANCE], other.values[:_GLANCE]
        plain = one.missing() is None and other.missing() is None
        return plain and bool(np.count_nonzero(left != right))
    if {one.kind, other.kind} <= {"real", "integer"}:
        return False
    rows = np.arange(min(len(one), _GLANCE))
    pairs = zip(one.take(rows).texts(), other.take(rows).texts(), strict=True)
    return any(label_key(left).split() != label_key(right).split() for left, right in pairs)


def id_as_truth(gold: Gold, system: Predictions) -> Iterator[Finding]:
    truth = gold.columns.get("truth")
    if truth is None:
        return
    answers, suspicious = system.columns.get("prediction"), is_id_like(truth.name)
    may_be_ids = suspicious or (len(truth) >= _ENOUGH_TO_BE_IDS and not _has_fractions(truth))
    if not (may_be_ids and _start_distinct(truth)):
        return
    if not suspicious and truth.kind in ("integer", "text"):
        # Free text and measurements differ in every row too, but then so do the predictions.
        suspicious = answers is None or not _start_distinct(answers, share=0.5)
        if suspicious and truth.kind == "integer" and truth.missing(numeric=True) is None:
            suspicious = float(np.ptp(truth.numbers())) < 2 * len(truth)
    if suspicious and not len(repeated_rows(truth)):
        yield Finding(
            "id-as-truth",
            "warning",
            f"The truth, {quoted(truth.name)}, is different in each of its "
            f"{counted(len(truth), 'row')}, like a column of ids.",
            "Check --truth. Ids belong in --id.",
        )


def _has_fractions(column: Column) -> bool:
    return isinstance(column, ArrayColumn) and column.kind == "real"


def _start_distinct(column: Column, share: float = 1.0) -> bool:
    count = min(len(column), _GLANCE)
    if isinstance(column, ArrayColumn):
        return len(set(column.values[:count].tolist())) >= share * count
    return len(set(column.take(np.arange(count)).texts())) >= share * count


def repeated_ids(gold: Gold) -> Iterator[Finding]:
    ids = gold.columns.get("id")
    if ids is None or "group" in gold.columns:
        return
    rows = repeated_rows(ids)
    if len(rows):
        yield Finding(
            "repeated-ids",
            "warning",
            f"{ids.place(int(rows[0]))} repeats the id {quoted(ids.take(rows[:1]).texts()[0])} "
            f"({counted(len(rows), 'such row')}). Each row counts as a separate example.",
            "Remove the repeats, or pass the column as --group so that intervals allow for them.",
        )


def indexes_differ(indexes: Mapping[str, Any]) -> Iterator[Finding]:
    """`indexes` holds the row names of things whose rows were paired by position."""
    if len(indexes) < 2:
        return
    (first, reference), *others = indexes.items()
    for name, index in others:
        if is_column(index) != is_column(reference) or len(index) != len(reference):
            continue
        if not differing(reference, index).any() if is_column(index) else index.equals(reference):
            continue
        yield Finding(
            "indexes-differ",
            "warning",
            f"{first} and {name} have different indexes, and their rows were paired by position.",
            "If the rows are in different orders, put them in one order or give both an id column.",
        )
        return

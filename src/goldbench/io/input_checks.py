"""Findings for inputs that can be read, but are probably not what the user meant."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from goldbench.core.errors import counted, keyword, quoted
from goldbench.core.findings import FindingType
from goldbench.core.inputs import Column, Gold, Predictions
from goldbench.core.labels import label_key
from goldbench.core.result import Finding
from goldbench.io.align.agreement import differing
from goldbench.io.align.join import Keyed
from goldbench.io.columns.array_column import ArrayColumn
from goldbench.io.columns.convert import is_column
from goldbench.io.columns.ids import repeated_rows
from goldbench.io.names import is_id_like
from goldbench.io.schema.roles import ColumnResolver

REPEATED_IDS = FindingType(
    "repeated-ids", "warning", "An id is on several rows, each of which counts as an item."
)
PAIRED_BY_POSITION = FindingType(
    "paired-by-position",
    "info",
    "A table has no ids, so its rows were paired by position.",
    "If the orders may differ, give both tables a column of ids.",
)
ID_AS_TRUTH = FindingType(
    "id-as-truth",
    "warning",
    "The truth differs in every row, as a column of ids does.",
    f"Check {keyword('truth')}. Ids belong in {keyword('id')}.",
)
INDEXES_DIFFER = FindingType(
    "indexes-differ",
    "warning",
    "Two pandas objects have different indexes, and were paired by position.",
    "If the rows are in different orders, put them in one order or give both an id column.",
)
PREDICTION_EQUALS_TRUTH = FindingType(
    "prediction-equals-truth",
    "warning",
    "The predictions are identical to the truth.",
    "Check that the truth was not passed twice, and that the system could not see it.",
)
ROW_ORDER_DIFFERS = FindingType(
    "row-order-differs",
    "warning",
    "Tables that were paired by position seem to be in different orders.",
)

_GLANCE = 64
_SHARED_COLUMNS_CHECKED = 5
_ENOUGH_TO_BE_IDS = 10


def on_answers(gold: Gold, systems: Sequence[Predictions]) -> list[Finding]:
    """Warnings for predictions that are identical to the truth, or a truth that looks like ids."""
    return [*identical_to_truth(gold, systems), *id_as_truth(gold, systems[0])]


def identical_to_truth(gold: Gold, systems: Iterable[Predictions]) -> Iterator[Finding]:
    truth = gold.columns.get("truth")
    for system in systems:
        answers = system.columns.get("prediction", system.columns.get("score"))
        if truth is None or answers is None or len(truth) < 2 or _differ_early(truth, answers):
            continue
        if not differing(truth, answers).any():
            yield PREDICTION_EQUALS_TRUTH(
                f"The predictions of {quoted(system.system)} are identical to the truth in all "
                f"{counted(len(truth), 'row')}."
            )


def _differ_early(one: Column, other: Column) -> bool:
    """Whether two columns differ in their first rows, as all but near-perfect systems do."""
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
    if suspicious and truth.missing() is None and not len(repeated_rows(truth)):
        yield ID_AS_TRUTH(
            f"The truth, {quoted(truth.name)}, is different in each of its "
            f"{counted(len(truth), 'row')}, like a column of ids."
        )


def _has_fractions(column: Column) -> bool:
    return isinstance(column, ArrayColumn) and column.kind == "real"


def _start_distinct(column: Column, share: float = 1.0) -> bool:
    count = min(len(column), _GLANCE)
    if isinstance(column, ArrayColumn):
        return len(set(column.values[:count].tolist())) >= share * count
    return len(set(column.take(np.arange(count)).texts())) >= share * count


def repeated_ids(gold: Gold) -> Iterator[Finding]:
    """A warning if the gold has duplicate ids and no group column."""
    ids = gold.columns.get("id")
    if ids is None or "group" in gold.columns:
        return
    rows = repeated_rows(ids)
    if len(rows):
        yield REPEATED_IDS(
            f"{ids.place(int(rows[0]))} repeats the id {quoted(ids.take(rows[:1]).texts()[0])} "
            f"({counted(len(rows), 'such row')}). Each row counts as a separate example.",
            f"Remove the repeats, or pass the column as {keyword('group')} so that intervals "
            "allow for them.",
        )


def indexes_differ(indexes: Mapping[str, Any]) -> Iterator[Finding]:
    """A warning if tables that were paired by position have different row indexes.

    `indexes` holds the row names of things whose rows were paired by position.
    """
    if len(indexes) < 2:
        return
    (first, reference), *others = indexes.items()
    for name, index in others:
        if is_column(index) != is_column(reference) or len(index) != len(reference):
            continue
        if not differing(reference, index).any() if is_column(index) else index.equals(reference):
            continue
        yield INDEXES_DIFFER(
            f"{first} and {name} have different indexes, and their rows were paired by position."
        )
        return


def paired_by_position(gold: Keyed, other: Keyed, has_gold: bool) -> Iterator[Finding]:
    """A finding that rows were paired by position, because a table has no id column.

    With no truth to show a wrong order, even two tables without ids are worth a word.
    """
    if gold.ids is None and other.ids is None and has_gold:
        return
    lacking = other.label if other.ids is None else gold.label
    message = f"{lacking} has no id column, so rows were paired by position."
    yield PAIRED_BY_POSITION(message)


def other_order(gold: ColumnResolver, other: ColumnResolver) -> Iterator[Finding]:
    """A warning if tables paired by position share a column whose values differ only in order."""
    shared = [name for name in gold.free_names() if other.is_free(name)]
    for name in shared[:_SHARED_COLUMNS_CHECKED]:
        ours, theirs = gold.given(name, name), other.given(name, name)
        if "list" in (ours.kind, theirs.kind) or not differing(ours, theirs).any():
            continue
        left, right = ours.keys(), theirs.keys()
        if left.names == right.names and np.array_equal(np.sort(left.codes), np.sort(right.codes)):
            row = int((left.codes != right.codes).argmax())
            message = (
                f"{theirs.place(row)} has the same values as in the gold but in another order, "
                "and rows were paired by position."
            )
            remedy = f"Pass {keyword('id', name)} if it names the rows, or sort both tables alike."
            yield ROW_ORDER_DIFFERS(message, remedy)
            return

"""Finds the columns or arrays that hold the gold."""

from collections.abc import Mapping, Sequence
from typing import Any

from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.inputs import Column, Gold
from goldbench.core.roles import PREDICTION, TRUTH
from goldbench.io.align.agreement import differing
from goldbench.io.columns.convert import as_array, as_column
from goldbench.io.names import MOST_NAMES, are_names, folded, words_of
from goldbench.io.schema.answers import share_of_classes, subject_of
from goldbench.io.schema.families import (
    column_for_each_label,
)
from goldbench.io.schema.roles import ColumnResolver, width_of
from goldbench.io.sources import Sources
from goldbench.io.table import Table

_ANY_ANSWER = {
    *("ground", "y", "label", "labels", "class", "classes", "category", "target", "value"),
    *("values", "answer", "answers", "output", "text", "tag", "tags", "name", "standard", "test"),
}


def find_truth(
    resolver: ColumnResolver, sources: Sources, answering: Sequence[Table] = ()
) -> Gold | None:
    """None if the table does not have it. `answering` are the tables of predictions."""
    truth = sources.truth
    if truth is not None:
        of_labels = are_names(truth) and len(truth) > 1 and all(map(resolver.has, truth))
        if of_labels or _has_indicators(truth, sources):
            return Gold({}, indicators=resolver.per_class(truth, "truth", _classes(truth, sources)))
        return Gold({"truth": resolver.given(_rows_as_lists(truth, sources), "truth")})
    column = resolver.found(sources.roles["truth"], tiers=1)
    indicators = {} if column is not None else resolver.prefixed("truth")
    if len(indicators) > 1 or (indicators and sources.cells == "sets"):
        return Gold({}, indicators=indicators)
    if column is None:
        column = next(iter(indicators.values()), None) or resolver.found(sources.roles["truth"])
    if column is not None:
        _refuse_rival(column, resolver)
    elif sources.gold is not None:
        column = resolver.only_column_left()
    of_labels = column is None and sources.cells in (None, "sets", "values")
    if of_labels and (indicators := column_for_each_label(resolver, answering)):
        return Gold({}, indicators=indicators)
    column = column or _truth_by_words(resolver)
    return None if column is None else Gold({"truth": column})


def _refuse_rival(found: Column, resolver: ColumnResolver) -> None:
    """Beside a column that is called true, `label` may be the prediction and `y` a feature."""
    table = resolver.table
    if table is None or {*words_of(found.name)} & {*TRUTH.words}:
        return
    if folded(found.name) in TRUTH.usual[-1]:
        named = _truth_by_words(resolver.copy())
        true = (name for name in resolver.worded(TRUTH) if "true" in words_of(name))
        rivals = [named] if named else list(map(table.column, true))
    else:
        rivals = [
            own for own in map(table.column, _called_true(resolver)) if _are_alike(found, own)
        ]
    for rival in (own for own in rivals if differing(found, own).any()):
        raise InputError(
            f"{table.label}: either of the columns {listed([rival.name, found.name])} could be the "
            f"truth. Choose one with {keyword('truth')}."
        )


def _are_alike(one: Column, other: Column) -> bool:
    """Whether both hold the same few classes."""
    if one.kind in ("real", "list"):
        return False
    return min(share_of_classes(one, other), share_of_classes(other, one)) > 0.9


def _truth_by_words(resolver: ColumnResolver) -> Column | None:
    """Such as `gold_answer`, or the `price` or `true_price` beside a `predicted_price`."""
    predicted = resolver.worded(PREDICTION)
    subjects = list(map(subject_of, predicted))
    others = (name for name in resolver.free_names()[:MOST_NAMES] if name not in predicted)
    names = [name for name in others if subject_of(name) in subjects] or _called_true(resolver)
    if len(names) > 1:
        names = [name for name in names if name in resolver.worded(TRUTH)]
    return resolver.take(names[0]) if len(names) == 1 else None


def _called_true(resolver: ColumnResolver) -> list[str]:
    """`true_labels` and `GroundTruth` are the truth of whatever it is, and `gold_price` is not."""
    return [name for name in resolver.worded(TRUTH) if {*subject_of(name)} <= _ANY_ANSWER]


def no_truth(table: Table | None, sources: Sources) -> InputError:
    """The stop for a gold that was not found, with each thing that the table may be instead."""
    if table is None:
        return InputError("There is no truth. Pass it first, or pass a file or frame as data=.")
    elsewhere = "" if sources.gold is not None else f", or give its file with {keyword('gold')}"
    elsewhere += f". For judgments, pass {keyword('task', 'retrieval')}" * ("relevance" in table)
    if sources.task is None and table.label.endswith(".txt"):
        elsewhere += f". For a line of text to each item, pass {keyword('task', 'text')}"
    elif sources.task is None and sources.gold is None:
        elsewhere += f". If the items are already graded, pass {keyword('outcome')}"
    return InputError(
        f"{table.label} has no column of truth. {table.contents()}\nName the column with "
        f"{keyword('truth')}{elsewhere}."
    )


def _has_indicators(truth: Any, sources: Sources) -> bool:
    if isinstance(truth, Mapping):
        return bool(truth)
    if width_of(truth) is None or sources.cells == "texts":
        return False
    if hasattr(truth, "columns"):
        return True
    array = as_array(truth, "truth")
    if array.dtype.kind in "biuf" and ((array == 0) | (array == 1) | (array != array)).all():
        return True
    if isinstance(truth, list | tuple) or sources.cells == "sets":
        return False
    raise InputError(
        f"truth has the shape {array.shape} and holds values other than 0 and 1, such as "
        f"{quoted(array[(array != 0) & (array != 1)][0])}. Give one value to a row, or one 0/1 "
        "column to a class."
    )


def _rows_as_lists(truth: Any, sources: Sources) -> Any:
    if isinstance(truth, list | tuple) or width_of(truth) is None:
        return truth
    return as_column(as_array(truth, "truth").tolist(), "truth")


def _classes(truth: Any, sources: Sources) -> Sequence[Any] | None:
    return range(width_of(truth) or 0) if sources.classes is None else sources.classes

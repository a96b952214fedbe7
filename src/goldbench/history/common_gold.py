"""The gold standard that two evaluations share, or how theirs differ."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from goldbench.core.arrays import Bools, Ints
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.inputs import Column, Gold, Inputs, cell, is_numbering, numbers_or_nan
from goldbench.core.result_json import plain
from goldbench.core.roles import role_of
from goldbench.history.evaluation import Evaluation
from goldbench.io.align.join import Keyed, absent_error, align, in_order_within_ids
from goldbench.io.align.nesting import flat, with_empty_items
from goldbench.io.align.questions import other_questions, questions_differ
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import composite, is_among, positions, repeated_rows
from goldbench.scoring.fingerprint import counted_columns, hashers


def common_gold(new: Evaluation, reference: Evaluation) -> tuple[Inputs, Ints]:
    """The new inputs on the items of both, and the reference's row for each of those items."""
    check_same_kind(new, reference)
    if not (new.task.has_gold or new.folds):
        new = _with_unanswered(new, reference)
    if new.inputs.gold.children is None:
        inputs, rows = new.inputs, _reference_rows(new, reference)
    else:
        inputs = _with_items_of_both(new, reference)
        rows = positions(inputs.gold.columns["id"], reference.inputs.gold.columns["id"])
    inputs, ids = with_reference_columns(inputs, reference, rows), own_ids(inputs.gold)
    for role, unlike in differences(inputs.gold, reference, rows, new.label):
        if unlike is None:
            raise _differs(new, reference, role)
        row = int(unlike.argmax())
        first = f"row {row + 1} (with no ids, the rows must keep their order)"
        if ids is not None and own_ids(reference.inputs.gold) is not None:
            first = f"{_noun(new)} {cell(ids, row)}"
        count = counted(int(unlike.sum()), "row" if inputs.gold.children is None else _noun(new))
        raise _differs(new, reference, f"the {role} differs in {count}, first at {first}")
    return inputs, rows


def differences(
    gold: Gold, reference: Evaluation, rows: Ints, label: str
) -> Iterator[tuple[str, Bools | None]]:
    """Each role with the items in which it differs from the reference's, or a clause and None."""
    then = reference.inputs.gold.take(rows)
    ours, theirs = counted_columns(gold), counted_columns(then)
    for role in sorted(ours.keys() ^ theirs.keys()):
        yield f"only {label if role in ours else reference.label} has a column for {role}", None
    before = hashers(then, reference.task)
    for role, hashed in hashers(gold, reference.task).items():
        unlike = hashed(slice(None)) != before[role](slice(None))
        if role in ours and "real" in (ours[role].kind, theirs[role].kind):
            # Whether cells must be numbers is for the task to say.
            with suppress(InputError):
                unlike = _other_numbers(ours[role], theirs[role])
        if (unlike := unlike & (rows >= 0)).any():
            yield role, unlike
    asked = gold.columns.get("question"), then.columns.get("question")
    if asked[0] and asked[1] and (unlike := other_questions(asked[0], asked[1])).any():
        row = int(unlike.argmax())
        raise questions_differ(
            f"{asked[0].place(row)} holds {cell(asked[0], row)}, which is not that item's "
            f"{quoted(asked[1].name)} in {reference.label} "
            f"({counted(int(unlike.sum()), 'such row')})."
        )


def with_reference_columns(inputs: Inputs, reference: Evaluation, rows: Ints) -> Inputs:
    """The new inputs with the columns, such as groups and slices, that only the reference has.

    Rows that were recorded as dependent or weighted still are, and their slices still count.
    """
    gold, then = inputs.gold, reference.inputs.gold
    inherited = reference.task.incidental - {"question"} | ({"weight"} & inputs.schema.guessed)
    inherited -= {
        *map(role_of, gold.columns),
        *inputs.schema.declined & reference.inputs.schema.guessed,
    }
    lacked = sorted(key for key in then.columns if role_of(key) in inherited)
    columns = {**gold.columns, **{role: then.columns[role].take(rows) for role in lacked}}
    by = {name: column.take(rows) for name, column in then.by.items() if name not in gold.by}
    schema = inputs.schema
    for role in reference.inputs.schema.guessed.intersection(map(role_of, lacked)):
        schema = schema.inferring(role, *reference.inputs.schema.columns.get(role, ()))
    gold = replace(gold, columns=columns, by={**gold.by, **by})
    return replace(inputs, gold=gold, schema=schema)


def check_same_kind(new: Evaluation, reference: Evaluation) -> None:
    """Refuses to pair evaluations of different tasks, or one with folds and one without."""
    if bool(new.folds) != bool(reference.folds):
        run, other = (new, reference) if new.folds else (reference, new)
        raise InputError(
            f"{run.label} has folds and {other.label} has one test set, so they cannot be "
            "paired. Gate a benchmark against a record of `goldbench run` with the same protocol."
        )
    if new.task is not reference.task:
        raise InputError(
            f"The task is {new.task.name} in {new.label} and {reference.task.name} in "
            f"{reference.label}. "
            "Gate against the same task."
        )
    _check_same_judges(new, reference)


def _check_same_judges(new: Evaluation, reference: Evaluation) -> None:
    """A judge that only one side has grades an outcome that is not compared, unless it decides."""
    ours, theirs = plain(new.judges), plain(reference.judges)
    if not (ours and theirs):
        return
    changes = [
        f"{quoted(name)} has changed its {key}"
        for name in ours.keys() & theirs.keys()
        for key in ours[name] | theirs[name]
        if ours[name].get(key) != theirs[name].get(key)
    ]
    if (deciding := next(iter(theirs))) not in ours:
        changes.append(f"{quoted(deciding)} is gone")
    if changes:
        raise InputError(
            f"The judges of {new.label} differ from those of {reference.label}: "
            f"{', and '.join(sorted(changes))}.\nA judge is part of the gold standard. Put it "
            "back, "
            "or grade the old system with the new judge, record that, and gate against it."
        )


def own_ids(gold: Gold) -> Column | None:
    """The gold's ids, or None if it has none or they only number the rows."""
    ids = gold.columns.get("id")
    return None if ids is None or is_numbering(ids) else ids


def _noun(side: Evaluation) -> str:
    children = side.inputs.gold.children
    return "id" if children is None else children.key


def _reference_rows(new: Evaluation, reference: Evaluation) -> Ints:
    """The reference's row for each new item. A reference that has no ids is paired by position."""
    golds = new.inputs.gold, reference.inputs.gold
    ours, theirs = (gold.columns["id"] if new.folds else own_ids(gold) for gold in golds)
    if ours is None and theirs is not None:
        raise _differs(new, reference, f"only {reference.label} has a column for id")
    if ours is not None and theirs is not None:
        _check_same_ids(new, reference)
    if len(golds[0]) != len(golds[1]) and not new.folds:
        raise _differs(
            new, reference, f"it has {counted(len(golds[0]), 'row')}, not {len(golds[1]):,}"
        )
    if ours is None or theirs is None:
        return np.arange(len(golds[0]))
    if new.folds:
        ours, theirs = _in_folds(ours, new), _in_folds(theirs, reference)
        if len(ours) != len(theirs) or not is_among(ours, theirs).all():
            raise InputError(
                f"The folds of {new.label} differ from those of {reference.label}, so they cannot "
                "be "
                "paired. Use the same protocol and seed, or record the old systems again."
            )
    sides = [Keyed(new.label, len(ours), ours), Keyed(reference.label, len(theirs), theirs)]
    items, own = in_order_within_ids(sides) if len(repeated_rows(ours)) else sides
    rows = align(items, own).rows
    return np.arange(len(ours)) if rows is None else rows


def _in_folds(ids: Column, side: Evaluation) -> Column:
    splits = np.full(len(ids), -1)
    for number, fold in enumerate(sorted(side.folds, key=lambda one: (one.repeat, one.fold))):
        splits[fold.rows] = number
    return composite([ids, as_column(splits, "fold")])


def _check_same_ids(new: Evaluation, reference: Evaluation) -> None:
    """Refuses two evaluations of which one has items that the other lacks.

    An image or a document that only a system names is an item with nothing in it.
    """
    for side, other in ((new, reference), (reference, new)):
        ids, own = side.inputs.gold.columns["id"], _only_in(side, other)
        if len(own) and side.inputs.gold.children is not None and _named_by_a_system(side):
            own = own[hashers(side.inputs.gold, side.task)["content"](slice(None))[own] > 0]
        if len(own):
            count = counted(len(ids.take(own).keys().names), _noun(side))
            raise _differs(
                new, reference, f"only {side.label} has {count}, such as {cell(ids, own[0])}"
            )


def _named_by_a_system(side: Evaluation) -> bool:
    findings = side.result.findings if side.result else side.inputs.findings
    return any(finding.code == f"{_noun(side)}-not-in-gold" for finding in findings)


def _with_unanswered(new: Evaluation, reference: Evaluation) -> Evaluation:
    """The new evaluation with the reference's items that it left unanswered.

    With no gold, the reference's items are those that were asked.
    """
    ours, theirs = own_ids(new.inputs.gold), own_ids(reference.inputs.gold)
    if ours is None or theirs is None or len(_only_in(new, reference)) or len(repeated_rows(ours)):
        return new
    if not (absent := (rows := positions(theirs, ours)) < 0).any():
        return new
    if new.options.missing == "error":
        raise absent_error(theirs, new.label, absent)
    inputs, then = replace(new.inputs, others=None).take(rows), reference.inputs.gold
    # What describes an item is not in the new table where the item is not.
    known = {role: one for role, one in then.columns.items() if role != "question"}
    columns = {role: known.get(role, one) for role, one in inputs.gold.columns.items()}
    by = {name: then.by.get(name, one) for name, one in inputs.gold.by.items()}
    return replace(new, inputs=replace(inputs, gold=replace(inputs.gold, columns=columns, by=by)))


def _with_items_of_both(new: Evaluation, reference: Evaluation) -> Inputs:
    _check_same_ids(new, reference)
    if not len(extra := _only_in(reference, new)):
        return new.inputs
    tables, names = flat(new.inputs), reference.inputs.gold.columns["id"].take(extra)
    both = new.task.nested(replace(tables, gold=with_empty_items(tables.gold, _noun(new), names)))
    rows = positions(both.gold.columns["id"], new.inputs.gold.columns["id"])
    return replace(both, systems=new.inputs.take(rows).systems)


def _only_in(side: Evaluation, other: Evaluation) -> Ints:
    return np.flatnonzero(~is_among(*(one.inputs.gold.columns["id"] for one in (side, other))))


def _other_numbers(ours: Column, theirs: Column) -> Bools:
    """Which rows of two numeric columns differ by more than rounding.

    Exports disagree in the last digits, unless those are all in which the column varies.
    """
    new, old = numbers_or_nan(ours), numbers_or_nan(theirs)
    spread = np.fmax.reduce(old) - np.fmin.reduce(old)
    slack = np.minimum(1.2e-7 * np.abs(old), 1e-4 * spread if spread > 0 else np.inf)
    unlike: Bools = (np.abs(new - old) > slack) | (np.isnan(new) != np.isnan(old))
    return unlike


def _differs(new: Evaluation, reference: Evaluation, how: str) -> InputError:
    return InputError(
        f"The gold standard of {new.label} differs from that of {reference.label}: {how}.\nA "
        "paired "
        "test needs the same gold. Score the old system on the new gold, and gate against that."
    )

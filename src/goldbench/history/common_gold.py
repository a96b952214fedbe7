"""The gold standard that two evaluations share, or how theirs differ."""

from dataclasses import replace

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.inputs import Inputs
from goldbench.core.roles import role_of
from goldbench.history.evaluation import Evaluation
from goldbench.io.align.nesting import flat, with_empty_items
from goldbench.io.columns.ids import positions


def common_gold(new: Evaluation, past: Evaluation) -> tuple[Inputs, Ints]:
    """The new inputs on the items of both, and the past's row for each of those items."""
    check_same_kind(new, past)
    if new.gold.fingerprint != past.gold.fingerprint:
        raise _differs(new, past)
    if new.inputs.gold.children is None:
        inputs, rows = new.inputs, _past_rows(new, past)
    else:
        inputs = _with_items_of_both(new, past)
        rows = positions(inputs.gold.columns["id"], past.inputs.gold.columns["id"])
    return with_past_groups(inputs, past, rows), rows


def with_past_groups(inputs: Inputs, past: Evaluation, rows: Ints) -> Inputs:
    """Rows that were recorded as dependent still are, and the record's slices are still judged."""
    gold, then = inputs.gold, past.inputs.gold
    inherited = past.task.incidental - set(map(role_of, gold.columns))
    lacked = sorted(key for key in then.columns if role_of(key) in inherited)
    columns = {**gold.columns, **{role: then.columns[role].take(rows) for role in lacked}}
    by = {name: column.take(rows) for name, column in then.by.items() if name not in gold.by}
    return replace(inputs, gold=replace(gold, columns=columns, by={**gold.by, **by}))


def check_same_kind(new: Evaluation, past: Evaluation) -> None:
    if bool(new.folds) != bool(past.folds):
        run, other = (new, past) if new.folds else (past, new)
        raise InputError(
            f"{run.label} has folds and {other.label} has one test set, so they cannot be "
            "paired. Gate a benchmark against a record of `goldbench run` with the same protocol."
        )
    if new.task is not past.task:
        raise InputError(
            f"The task is {new.task.name} in {new.label} and {past.task.name} in {past.label}. "
            "Gate against the same task."
        )


def _past_rows(new: Evaluation, past: Evaluation) -> Ints:
    ours, theirs = new.gold, past.gold
    if ours.splits is not None and theirs.splits is not None:
        first, second = (
            pl.DataFrame({"fold": side.splits, "id": side.cells["id"]})[side.order]
            for side in (ours, theirs)
        )
        if not first.equals(second):
            raise InputError(
                f"The folds of {new.label} differ from those of {past.label}, so they cannot be "
                "paired. Use the same protocol and seed, or record the old systems again."
            )
    rows = np.empty_like(ours.order)
    rows[ours.order] = theirs.order
    return rows


def _with_items_of_both(new: Evaluation, past: Evaluation) -> Inputs:
    """An image or a document that only a system names is an item with nothing in it."""
    key = str(new.gold.key)
    for side, other in ((new, past), (past, new)):
        findings = side.result.findings if side.result else side.inputs.findings
        added = any(finding.code == f"{key}-not-in-gold" for finding in findings)
        if len(_only_in(side, other)) and not added:
            raise _differs(new, past)
    if not (extra := _only_in(past, new).to_list()):
        return new.inputs
    both = new.task.nested(
        replace(flat(new.inputs), gold=with_empty_items(new.gold.gold, key, extra))
    )
    rows = positions(both.gold.columns["id"], new.inputs.gold.columns["id"])
    return replace(both, systems=new.inputs.take(rows).systems)


def _only_in(side: Evaluation, other: Evaluation) -> pl.Series:
    ours, theirs = (one.gold.cells[str(side.gold.key)] for one in (side, other))
    return ours.filter(~ours.is_in(theirs.implode())).unique().sort()


def _differs(new: Evaluation, past: Evaluation) -> InputError:
    return InputError(
        f"The gold standard of {new.label} differs from that of {past.label}: "
        f"{_difference(new, past)}.\nA paired test needs the same gold. Score the old system on "
        "the new gold, and gate against that."
    )


def _difference(new: Evaluation, past: Evaluation) -> str:
    ours, theirs, key = new.gold, past.gold, new.gold.key
    for role in sorted(ours.cells.keys() ^ theirs.cells.keys()):
        return f"only {(new if role in ours.cells else past).label} has a column for {role}"
    for side, other in ((new, past), (past, new)):
        if key and len(ids := _only_in(side, other)):
            return f"only {side.label} has {counted(len(ids), key)}, such as {quoted(ids[0])}"
    if len(ours.gold) != len(theirs.gold):
        return f"it has {counted(len(ours.gold), 'row')}, not {len(theirs.gold):,}"
    for role, cells in ours.cells.items() if ours.positional and not new.folds else ():
        unlike = cells.gather(ours.order).ne_missing(theirs.cells[role].gather(theirs.order))
        if unlike.any():
            row = int(ours.order[unlike.arg_true()[0]])
            first = f"row {row + 1} (with no ids, the rows must keep their order)"
            if key:
                first = f"{key} {quoted(ours.cells[key][row])}"
            return f"the {role} differs in {counted(int(unlike.sum()), 'row')}, first at {first}"
    return "some of its entries have changed"

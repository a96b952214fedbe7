"""Matching the rows of two tables by id."""

import numpy as np

from goldbench.core.arrays import Ints, occurrences
from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.inputs import Column, refuse
from goldbench.io.columns.array_column import ArrayColumn

_IDS_LISTED = 5


def join_rows(gold: Column, other: Column, *, allow_missing: bool = False) -> Ints:
    """For each id of `gold`, its row in `other`, or -1 where that is allowed.

    Empty and repeated ids are refused by name, and extra ones unless missing ones are allowed.
    """
    for ids in (gold, other):
        refuse(ids, ids.missing(), "is empty", "Give every row an id, so that it can be matched.")
    refuse_repeats(gold)
    rows = _rows_of(gold, other)
    matched = np.zeros(len(other) + 1, bool)
    matched[rows] = True
    extra, lacked = np.flatnonzero(~matched[:-1]), np.flatnonzero(rows < 0)
    if len(extra):
        refuse_repeats(other)
    # With no id in common, the files do not belong together.
    if len(extra) and not (allow_missing and len(extra) < len(other)):
        lacking = f" It lacks {_named(gold, lacked)}." if len(lacked) else ""
        raise InputError(
            f"holds an id that the gold lacks: {_named(other, extra)}.{lacking}\nCheck that the "
            f"files belong together, or pass {keyword('missing', 'drop')} if those rows have no "
            'labels yet. Ids are compared as text, so "007" is not "7".',
            at=other.place(int(extra[0])),
        )
    if len(lacked) and not allow_missing:
        raise InputError(
            f"holds an id that {_source(other)} lacks: {_named(gold, lacked)}.\nAdd the missing "
            f"rows, or pass {keyword('missing', 'drop')} to leave them out or "
            f"{keyword('missing', 'wrong')} to count them as wrong.",
            at=gold.place(int(lacked[0])),
        )
    return rows


def join_groups(gold: Column, other: Column, *, allow_missing: bool = False) -> Ints:
    """As `join_rows`, where ids repeat. The rows of one id are matched in their order."""
    for ids in (gold, other):
        refuse(ids, ids.missing(), "is empty", "Give every row an id, so that it can be matched.")
    (_, our_first, ours), (_, their_first, theirs) = (
        np.unique(ids.keys().codes, return_index=True, return_inverse=True) for ids in (gold, other)
    )
    match = join_rows(gold.take(our_first), other.take(their_first), allow_missing=allow_missing)
    match, counts = match[ours], np.bincount(theirs)
    refuse(
        gold,
        (match >= 0) & (counts[match] != np.bincount(ours)[ours]),
        f"holds the id {{}}, which has another number of rows in {_source(other)}",
        "Give each id the same rows in both. If they are a system's several answers to one item, "
        f"number them in a column and pass that as {keyword('sample')}.",
    )
    at = np.where(match < 0, 0, (np.cumsum(counts) - counts)[match] + occurrences(ours))
    return np.where(match < 0, -1, np.argsort(theirs, kind="stable")[at])


def rows_for_each(gold: Column, other: Column) -> Ints:
    """The gold's rows, each as often as `other` has its id, unless the gold repeats ids itself."""
    if len(repeated_rows(gold)) or not len(repeated_rows(other)):
        return np.arange(len(gold))
    rows = _rows_of(other, gold)
    counts = np.bincount(rows[rows >= 0], minlength=len(gold))
    return np.repeat(np.arange(len(gold)), np.maximum(counts, 1))


def refuse_repeats(ids: Column) -> None:
    rows = repeated_rows(ids)
    if len(rows):
        raise InputError(
            f"repeats an id: {_named(ids, rows)}.\nKeep one row for each id, or name another "
            f"column with {keyword('id')}. If the rows of an id belong together, pass "
            f"{keyword('group', ids.name)}, or tell them apart with {keyword('sample')} or "
            f"{keyword('run')}.",
            at=ids.place(int(rows[0])),
        )


def repeated_rows(ids: Column) -> Ints:
    """The rows whose id has occurred further up. Empty cells do not count."""
    if isinstance(ids, ArrayColumn) and ids.missing() is None:
        keys = ids.values
    else:
        from goldbench.io.columns.ids import fingerprints

        keys = fingerprints(ids)
    if not (keys[1:] > keys[:-1]).all():
        ordered = np.sort(keys)
        if (ordered[1:] == ordered[:-1]).any():
            from goldbench.io.columns.ids import exact_repeats

            return exact_repeats(ids)
    return np.zeros(0, np.int64)


def _rows_of(gold: Column, other: Column) -> Ints:
    arrays = [ids.values for ids in (gold, other) if isinstance(ids, ArrayColumn)]
    if len(arrays) == 2 and np.array_equal(arrays[0], arrays[1]):
        return np.arange(len(gold))

    from goldbench.io.columns.ids import positions

    return positions(gold, other)


def _named(ids: Column, rows: Ints) -> str:
    shown = [str(text) for text in dict.fromkeys(ids.take(rows[:_IDS_LISTED]).texts())]
    more = f" ({len(rows):,} such rows)" if len(rows) > len(shown) else ""
    return listed(shown, _IDS_LISTED) + more


def _source(column: Column) -> str:
    origin = getattr(column, "origin", None)
    return getattr(origin, "label", None) or quoted(column.name)

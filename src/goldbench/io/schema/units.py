"""Finds the resampling unit: the column whose rows were drawn together, such as a patient's.

Only the table's structure counts. The losses also differ by city or by grade, and grouping by
whatever they point to doubles the intervals of independent rows.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError
from goldbench.core.inputs import Column, Unread, sample_rows
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import counts_of, id_texts
from goldbench.io.schema.levels import FEWEST_LEVELS, Levels, dispersion, levels_of, too_even
from goldbench.io.schema.meanings import ends_in_id, meaning_of

FEWEST_UNITS = 5
FEWEST_UNNAMED = 10
"""Fewer values under a name that says nothing are a category, however they lie."""
LEAST_COMPANIONS = 0.05
"""With fewer other rows in a row's unit, no interval could be 3% too narrow."""
_NAMED = ("id", "entity", "thing")
_MANY_IDS = 50
"""So many codes or sentences are no category."""
_MOST_COUNTERS = 5
_LEAST_CROSSED = 0.5
_MOST_OF_UNNAMED = 0.25
_MOST_UNNAMED = 100
_MOST_READ_WHOLE, _COUNTED = 2, 30
_FEWEST_SAMPLED = 5_000
_NOBODY = {
    *("none", "null", "n/a", "unknown", "missing", "not_applicable", "unassigned", "other"),
    *("anonymous", "anon", "guest", "[deleted]", "-", "?", "-1"),
}


class _Candidate(NamedTuple):
    unread: Unread
    levels: Levels
    companions: float
    """In the whole table."""
    drawn_whole: bool
    """Whether its rows lie in blocks or come in equal numbers."""


def find_units(
    columns: Sequence[Unread],
    size: int,
    labels: Sequence[Column] = (),
    *,
    by_name_only: bool = False,
    in_parts: bool = False,
) -> list[Unread]:
    """The column of units, if there is one, and then any second one that cuts across it.

    `labels` are the gold and the answers, of which a copy under another name is no unit.
    With `in_parts` the rows are the first of more, so a named column need not repeat in them.
    """
    rows = sampled_rows(size)
    named = [one for one in columns if meaning_of(one.name) in _NAMED]
    found = [one for one in _candidates(named, rows, size, labels) if _names_entities(one)]
    repeating = [one for one in found if one.companions >= LEAST_COMPANIONS]
    if not repeating and not by_name_only:
        repeating = list(_by_structure(columns, rows, size, labels))
    if not repeating:
        unseen = [one for one in named if in_parts and _may_repeat_later(one, rows)]
        return [*(one.unread for one in found if in_parts), *unseen][:1]
    # Of nested units, such as visits of patients, only the outer ones are independent.
    repeating.sort(key=lambda one: (one.levels.count, meaning_of(one.unread.name) != "id"))
    outer = [
        one
        for at, one in enumerate(repeating)
        if not any(one.levels.lies_within(other.levels) for other in repeating[:at])
    ]
    first, *rest = sorted(outer, key=_precedence, reverse=True)
    crossed = [one for one in rest if one.companions >= _LEAST_CROSSED and one.unread in named]
    return [first.unread, *(one.unread for one in crossed[:1])]


def sampled_rows(size: int) -> Ints:
    """Enough rows to meet some twice where repeats matter, by the birthday problem."""
    count = max(_FEWEST_SAMPLED, 20 * math.isqrt(size))
    if size <= 2 * count:
        return np.arange(size)
    return np.sort(np.random.default_rng(0).choice(size, count, replace=False, shuffle=False))


def as_units(column: Column) -> Column:
    """The column as groups. A row with no value, or one that means nobody, is a group alone."""
    glance = column.take(sample_rows(len(column), 1000)).keys().names
    if column.missing() is None and _NOBODY.isdisjoint(map(str.casefold, glance)):
        return column
    import polars as pl

    cells = pl.lit(id_texts(column).cast(pl.String))
    # Numbered by their lines, so that the parts of a stream do not share them.
    alone = pl.format("no value {}", pl.int_range(len(column)) + (column.place(0).line or 0))
    known = cells.str.to_lowercase().is_in(_NOBODY).not_()
    units = pl.select(pl.when(known).then(cells).otherwise(alone)).to_series()
    return as_column(units, column.name, column.origin)


def _candidates(
    columns: Sequence[Unread], rows: Ints, size: int, labels: Sequence[Column]
) -> Iterator[_Candidate]:
    """Those with enough values, of which none is a placeholder that fills most rows."""
    classes = cache(lambda: [*filter(None, (levels_of(one.take(rows)) for one in labels))])
    for one in columns:
        levels = _levels(one, rows, size)
        if levels is None or levels.count < FEWEST_UNITS or levels.top_share > 0.5:
            continue
        if not any(_restates(levels, own) for own in classes()):
            companions = levels.companions * (size - 1) / (len(rows) - 1)
            whole = levels.companions > 0 and (levels.in_blocks or too_even(levels.sizes))
            yield _Candidate(one, levels, companions, whole)


def _restates(levels: Levels, classes: Levels) -> bool:
    """Whether the values are the gold's classes again, or some system's guesses of them."""
    if not classes.count / 2 <= levels.count <= classes.count + 1 <= len(classes.codes) / 2:
        return False
    cells, sizes = np.unique(
        levels.codes * (classes.count + 1) + classes.codes + 1, return_counts=True
    )
    commonest = np.zeros(levels.count + 1)
    np.maximum.at(commonest, cells // (classes.count + 1), sizes)
    return bool(commonest.sum() > 0.6 * len(levels.codes) > 3 * levels.count)


def _names_entities(one: _Candidate) -> bool:
    """`school` may also hold years of schooling, and `subject` the topics of an exam."""
    levels, meaning = one.levels, meaning_of(one.unread.name)
    if meaning == "id" or levels.are_codes:
        return True
    many = levels.count >= FEWEST_LEVELS
    if levels.ordered:
        return one.drawn_whole or many or levels.evenness > 0.6
    # A short list that ends in "other" is closed, as categories are.
    closed = not many and "other" in map(str.casefold, levels.column.keys().names)
    kinds = meaning == "thing" and not many
    return not (closed or kinds or "subject" in one.unread.name.casefold())


def _may_repeat_later(one: Unread, rows: Ints) -> bool:
    """Whether a stream's first rows are mostly nobody's, or those of a few large units in turn."""
    with suppress(InputError):
        if meaning_of(one.name) != "thing" and (levels := levels_of(as_units(one.read(rows)))):
            return levels.in_blocks or levels.top_share <= 0.5
    return False


def _by_structure(
    columns: Sequence[Unread], rows: Ints, size: int, labels: Sequence[Column]
) -> Iterator[_Candidate]:
    """The columns whose values are units, though their names do not say so."""
    counters = [one for one in columns if meaning_of(one.name) in ("time", "repeat")]
    steps = [own for one in counters[:_MOST_COUNTERS] if (own := _levels(one, rows, size))]
    wanted = [
        one for one in columns if meaning_of(one.name) in (None, "category" if steps else None)
    ]
    read_whole = 0
    for one in _candidates(wanted[:_MOST_UNNAMED], rows, size, labels):
        levels, meaning = one.levels, meaning_of(one.unread.name)
        if one.companions < 1 or levels.top_share > _MOST_OF_UNNAMED:
            continue
        many = levels.count >= FEWEST_UNNAMED
        # A panel has one row for each unit and year, or trial.
        if many and any(map(levels.comes_once_with, steps)):
            yield one._replace(drawn_whole=True)
        elif meaning is not None:
            continue
        elif (one.drawn_whole and (many or levels.are_codes)) or _are_many_names(one):
            yield one
        elif many and len(rows) < size and dispersion(levels.sizes) < 3:
            # A sample of equal counts is as uneven as chance, so some are counted in full.
            read_whole += 1
            some = rows[np.unique(levels.codes, return_index=True)[1][-_COUNTED:]]
            if read_whole <= _MOST_READ_WHOLE and too_even(counts_of(one.unread.read(None), some)):
                yield one._replace(drawn_whole=True)


def _are_many_names(one: _Candidate) -> bool:
    levels = one.levels
    return levels.count >= _MANY_IDS and (
        ends_in_id(one.unread.name) or levels.are_codes or levels.are_passages
    )


def _levels(one: Unread, rows: Ints, size: int) -> Levels | None:
    with suppress(InputError):
        return levels_of(one.read(None if len(rows) == size else rows))
    return None


def _precedence(one: _Candidate) -> tuple[bool, bool, float]:
    return one.levels.count >= FEWEST_LEVELS, one.drawn_whole, one.companions

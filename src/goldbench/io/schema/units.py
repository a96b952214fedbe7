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
from goldbench.io.schema.meanings import meaning_of

FEWEST_UNITS = 5
FEWEST_UNNAMED = 10
"""Fewer values under a name that says nothing are a category, however they lie."""
LEAST_COMPANIONS = 0.05
"""With fewer other rows in a row's unit, no interval could be 3% too narrow."""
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
    named = [one for one in columns if meaning_of(one.name) in ("id", "entity")]
    found = [one for one in _candidates(named, rows, size, labels) if _names_entities(one)]
    repeating = [one for one in found if one.companions >= LEAST_COMPANIONS]
    if not repeating and not by_name_only:
        unnamed = [one for one in columns if meaning_of(one.name) is None][:_MOST_UNNAMED]
        repeating = list(_drawn_whole(_candidates(unnamed, rows, size, labels), size))
    if not repeating:
        return [one.unread for one in found[:1] if in_parts]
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

    cells = pl.lit(id_texts(column))
    alone = pl.format("no value {}", pl.int_range(len(column)))
    known = cells.str.to_lowercase().is_in(_NOBODY).not_()
    units = pl.select(pl.when(known).then(cells).otherwise(alone)).to_series()
    return as_column(units, column.name, column.origin)


def _candidates(
    columns: Sequence[Unread], rows: Ints, size: int, labels: Sequence[Column]
) -> Iterator[_Candidate]:
    """Those with enough values, of which none is a placeholder that fills most rows."""
    classes = cache(lambda: [*filter(None, (levels_of(one.take(rows)) for one in labels))])
    for one in columns:
        with suppress(InputError):
            levels = levels_of(one.read(None if len(rows) == size else rows))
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
    levels = one.levels
    if meaning_of(one.unread.name) == "id":
        return True
    if levels.ordered:
        return one.drawn_whole or levels.count >= FEWEST_LEVELS or levels.evenness > 0.6
    if levels.are_codes:
        return True
    # A short list that ends in "other" is closed, as categories are.
    names = levels.column.keys().names if levels.count < FEWEST_LEVELS else ()
    return "subject" not in one.unread.name.casefold() and "other" not in map(str.casefold, names)


def _drawn_whole(candidates: Iterator[_Candidate], size: int) -> Iterator[_Candidate]:
    """Of columns whose names say nothing, those that lie in blocks or have equal counts."""
    read_whole = 0
    for one in candidates:
        levels = one.levels
        many = levels.count >= FEWEST_UNNAMED or levels.are_codes
        if not many or one.companions < 1 or levels.top_share > _MOST_OF_UNNAMED:
            continue
        if one.drawn_whole:
            yield one
        elif (
            len(levels.codes) < size
            and dispersion(levels.sizes) < 3
            and read_whole < _MOST_READ_WHOLE
        ):
            # A sample of equal counts is as uneven as chance.
            read_whole += 1
            some = np.unique(levels.codes, return_index=True)[1][-_COUNTED:]
            if too_even(counts_of(one.unread.read(None), sampled_rows(size)[some])):
                yield one._replace(drawn_whole=True)


def _precedence(one: _Candidate) -> tuple[bool, bool, float]:
    return one.levels.count >= FEWEST_LEVELS, one.drawn_whole, one.companions

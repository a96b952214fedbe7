"""A column that names a person or a batch whose rows fall on both sides of a split.

Its sign is that a test row's gold agrees with that of training rows of the same value far more
than with those of the values next to it, which for a measurement are just as telling. Each column
is judged alone, so that several which repeat by patient cannot hide each other.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from goldbench.audits.data import Data, codes_of
from goldbench.audits.leakage import LEAKAGE_COLUMN
from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import counted, listed, quoted
from goldbench.core.result import Finding
from goldbench.experiment.splitting.splits import Splits
from goldbench.inference.tests.dependence import centred_ranks, intraclass_correlation
from goldbench.io.schema.levels import FEWEST_LEVELS

_LEAST_EXCESS = 0.2
_LEAST_EXCESS_OF_FEW = 0.7
"""Few values with many rows each are usually categories, which may well predict the gold."""
_LEAST_Z = 3.5
_LEAST_RECOGNISABLE = 0.5
_MOST_CLASSES = 10
_MOST_SPLITS = 10
_ENOUGH_TESTED = 5_000
_MOST_CELLS = 4_000_000
_FEWEST_COLUMNS = 10

Sides = Sequence[tuple[Ints, Ints]]


@dataclass(frozen=True)
class _Suspect:
    name: str
    codes: Ints
    excess: float
    shared: float
    """The share of test rows whose value a training row has."""


def shared_entities(seen: Data, dropped: pl.DataFrame | None, splits: Splits) -> list[Finding]:
    """A dropped column counts too, if the features tell its values apart."""
    if (gold := _standardised(seen)) is None or not (sides := _sides(splits, seen.rows)):
        return []
    hidden = () if dropped is None else dropped
    suspects = [
        suspect
        for column in _repeating([*hidden, *seen.inputs])
        if (suspect := _judged(column, gold, sides, seen.units))
        and (column.name in seen.inputs or _is_recognisable(suspect.codes, seen.inputs))
    ]
    # Of columns that tell the same, the id has the most values.
    suspects.sort(key=lambda one: (-round(one.excess, 1), -one.codes.max()))
    return [_doubt(suspects)] if suspects else []


def _standardised(data: Data) -> Floats | None:
    """(rows, parts), such that the mean product of two rows is 1 if alike and 0 by chance."""
    if data.classes is not None:
        commonest = np.argsort(-np.bincount(data.classes.codes))[:_MOST_CLASSES]
        parts = (
            data.classes.codes[:, None] == commonest[: 1 if len(commonest) == 2 else None]
        ) * 1.0
    elif data.numbers is not None:
        parts = centred_ranks(data.numbers)[:, None]
    else:
        return None
    scale = math.sqrt(parts.var(axis=0).sum())
    return (parts - parts.mean(axis=0)) / scale if scale else None


def _sides(splits: Splits, rows: int) -> Sides:
    """Training and test rows, of no more splits than it takes."""
    each = [one for one in splits.each if one.repeat == 1 and one.training_rows(rows)]
    if len(each) > _MOST_SPLITS and all(one.train is None for one in each):
        merged = (each[start::_MOST_SPLITS] for start in range(_MOST_SPLITS))
        tests = [np.concatenate([one.test for one in own]) for own in merged]
        return [(np.delete(np.arange(rows), test), test) for test in tests]
    needed = int(np.searchsorted(np.cumsum([len(one.test) for one in each]), _ENOUGH_TESTED)) + 1
    return [(one.training(rows), one.test) for one in each[: min(needed, _MOST_SPLITS)]]


def _repeating(columns: Sequence[pl.Series]) -> Iterator[pl.Series]:
    """Those with many values that repeat. Of a large table, the ones with the most."""
    counts = [column.n_unique() for column in columns]
    rows = len(columns[0]) if columns else 1
    fitting = [at for at, count in enumerate(counts) if FEWEST_LEVELS <= count <= 0.8 * rows]
    fitting.sort(key=lambda at: -counts[at])
    return (columns[at] for at in fitting[: max(_MOST_CELLS // rows, _FEWEST_COLUMNS)])


def _judged(column: pl.Series, gold: Floats, sides: Sides, units: Ints) -> _Suspect | None:
    codes = codes_of(column)
    levels = int(codes.max()) + 1
    by_level, by_unit = np.zeros(levels), np.zeros(units.max() + 1)
    tested = shared = 0
    for train, test in sides:
        tested += len(test)
        # An empty cell, which has the code 0, names nobody.
        train = train[codes[train] > 0]
        sizes = np.bincount(codes[train], minlength=levels)
        present, test = np.flatnonzero(sizes), test[sizes[codes[test]] > 0]
        if len(present) < 3:
            continue
        sums = np.column_stack([np.bincount(codes[train], own, levels) for own in gold[train].T])
        means = np.pad(sums[present] / sizes[present, None], ((1, 1), (0, 0)), "reflect")
        surplus = means[1:-1] - (means[:-2] + means[2:]) / 2
        terms = (gold[test] * surplus[np.searchsorted(present, codes[test])]).sum(axis=1)
        by_level += np.bincount(codes[test], terms, levels)
        by_unit += np.bincount(units[test], terms, len(by_unit))
        shared += len(test)
    total = by_level.sum()
    least = _LEAST_EXCESS if levels**2 >= len(codes) else _LEAST_EXCESS_OF_FEW
    error = math.sqrt(max(by_level @ by_level, by_unit @ by_unit))
    if total < least * tested or total < _LEAST_Z * error:
        return None
    return _Suspect(column.name, codes, total / tested, shared / tested)


def _is_recognisable(codes: Ints, features: pl.DataFrame) -> bool:
    some = features.columns[: max(_MOST_CELLS // len(codes), _FEWEST_COLUMNS)]
    return any(
        intraclass_correlation(centred_ranks(codes_of(features[name]).astype(float)), codes)
        >= _LEAST_RECOGNISABLE
        for name in some
    )


def _doubt(suspects: Sequence[_Suspect]) -> Finding:
    first, others = suspects[0], [one.name for one in suspects[1:]]
    name = quoted(first.name)
    return LEAKAGE_COLUMN.doubt(
        f"Rows with the same {name} ({counted(int(first.codes.max()), 'value')}) have much the "
        f"same gold, and {first.shared:.0%} of test rows have their value on both sides of the "
        f"split{f'. The same goes for {listed(others)}' if others else ''}. A system that "
        "recognises them will look better than it is on new ones.",
        "If that stands for a person, a site or a batch, name their column in group, and keep it "
        "on one side of any split of your own.",
        {"column": first.name, "others": others, "excess_agreement": round(first.excess, 2)},
        note=f"rows with the same {name} are on both sides of the split",
    )

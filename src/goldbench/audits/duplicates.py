"""Rows that are identical, and whether chance explains them.

Data with few distinct values has duplicates by chance. So each row is cut in two halves: if `a`
other rows share only the first half and `b` only the second, about a*b/n should share both.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from scipy import special

from goldbench.audits.outcome import FALSE_ALARMS
from goldbench.core.arrays import Bools, Floats, Ints

_LONG_TEXT = 20
_ROWS_LOOKED_AT = 10_000
# The two halves of a row are never quite independent, so chance is given this much room.
_SLACK = 3


def row_codes(columns: Sequence[pl.Series]) -> Ints:
    """A code for each row, shared by rows that are equal in all these columns (at least one)."""
    hashes = pl.DataFrame({str(at): column for at, column in enumerate(columns)}).hash_rows()
    _, first, codes = np.unique(hashes.to_numpy(), return_index=True, return_inverse=True)
    # Named after their first rows, so that nothing depends on the hash.
    return first[codes]


def seen_in_training(codes: Ints, totals: Ints, train: Ints | None, test: Ints) -> Bools:
    """Which test rows have a code that a training row has. Without `train`, all others train."""
    tested = codes[test]
    if train is not None:
        return np.isin(tested, codes[train])
    _, which, counts = np.unique(tested, return_inverse=True, return_counts=True)
    return np.asarray(totals[tested] > counts[which])


class Duplicates:
    """Sets of rows with identical inputs and gold, with a Poisson test against chance."""

    def __init__(self, inputs: pl.DataFrame, gold: Floats | None) -> None:
        self._columns = [*inputs, *([] if gold is None else [pl.Series(gold)])]
        self.codes = row_codes(self._columns)
        self.totals = np.bincount(self.codes)

    def beyond_chance(self, rows: Ints, duplicated: Bools) -> bool:
        """Whether more of these rows are marked in `duplicated` than chance explains."""
        if not duplicated[rows].any():
            return False
        telling = rows[self._chance[rows] < 1]
        # Duplicates come in sets, and each set is one event.
        events = len(np.unique(self.codes[telling[duplicated[telling]]]))
        per_set = np.bincount(self.codes[telling], minlength=len(self.totals))[self.codes[telling]]
        expected = float((-np.expm1(-self._chance[telling]) / per_set).sum())
        return bool(events and special.pdtrc(events - 1, expected) <= FALSE_ALARMS)

    @cached_property
    def _chance(self) -> Floats:
        """How many duplicates each row would have if its halves were independent."""
        rows = len(self.codes)
        columns = [part for column in self._columns for part in _parts(column)]
        sampled = [column.gather_every(rows // _ROWS_LOOKED_AT + 1) for column in columns]
        bits = np.cumsum(np.log([column.n_unique() for column in sampled]))
        cut = int(np.argmin(np.abs(bits - bits[-1] / 2))) + 1
        halves = (columns[:cut], columns[cut:])
        codes = [row_codes(half) if half else np.zeros(rows, dtype=np.intp) for half in halves]
        # Where the columns allow far more rows than there are, a duplicate is no sign of crowding.
        roomy = bits[-1] > 4 * np.log(rows)
        own = self.totals[self.codes] if roomy else 1
        first, second = (np.bincount(half)[half] - own for half in codes)
        return np.asarray(_SLACK * first * second / rows)


def _parts(column: pl.Series) -> list[pl.Series]:
    """Running text is cut in two, since it may be the only column."""
    if column.dtype != pl.String:
        return [column]
    lengths = column.str.len_chars().cast(pl.Int64)
    if (lengths >= _LONG_TEXT).sum() * 2 < len(column):
        return [column]
    return [column.str.head(lengths // 2), column.str.tail(lengths - lengths // 2)]

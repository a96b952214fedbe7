"""The rows under audit: one file, or a training file with a test file stacked below it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import quoted
from goldbench.core.labels import MISSING, Labels

_ROWS_MENTIONED = 3
_ROWS_IN_EVIDENCE = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class Data:
    """The rows under audit: features, gold, ids, groups and any given predictions.

    The rows of a test file follow those of the training file.
    """

    rows: int
    features: pl.DataFrame
    """It has no columns where the inputs are unknown."""
    classes: Labels | None = None
    numbers: Floats | None = None
    answers: Labels | None = None
    """A gold that is neither classes nor numbers, as written."""
    ids: Labels | None = None
    id_column: str = "id"
    groups: Labels | None = None
    groups_inferred: bool = False
    training_rows: int | None = None
    """With a test file, its rows follow this many training rows."""
    unshared: tuple[str, ...] = ()
    """Columns that the test file lacks, or in which it has text for numbers."""
    probabilities: Floats | None = None
    """Out-of-fold, as (rows, classes). NaN in rows that have none."""
    predictions: Floats | None = None
    """The user's own system: numbers or codes of classes. NaN in rows that have none."""

    @cached_property
    def inputs(self) -> pl.DataFrame:
        """The features as Float64 or String, with null for whatever is missing."""
        plain = (_plain(column) for column in self.features)
        return pl.DataFrame([column for column in plain if column is not None])

    @cached_property
    def shared_inputs(self) -> pl.DataFrame:
        unshared = set(self.unshared)
        return pl.DataFrame([column for column in self.inputs if column.name not in unshared])

    @cached_property
    def gold(self) -> Floats:
        """Numbers, or codes of labels. NaN where there is none."""
        if self.numbers is not None:
            return np.where(np.isfinite(self.numbers), self.numbers, np.nan)
        labels = self.answers if self.classes is None else self.classes
        if labels is None:
            return np.full(self.rows, np.nan)
        return np.where(labels.codes == MISSING, np.nan, labels.codes)

    @cached_property
    def labelled(self) -> Bools:
        return ~np.isnan(self.gold)

    @cached_property
    def training(self) -> Ints:
        """The rows of the first file."""
        return np.arange(self.rows if self.training_rows is None else self.training_rows)

    @cached_property
    def test(self) -> Ints:
        """The rows of the second file, if there is one."""
        return np.arange(len(self.training), self.rows)

    @cached_property
    def units(self) -> Ints:
        """A code for each row's group. A row without a group stands alone."""
        if self.groups is None:
            return np.arange(self.rows)
        codes = self.groups.codes
        return np.where(codes == MISSING, len(self.groups.names) + np.arange(self.rows), codes)

    def with_gold(self, rows: Ints) -> Ints:
        return rows[self.labelled[rows]]

    def scores(self, answers: Floats, rows: Ints) -> Floats:
        """For answers to these rows: 1 where the class is right, or the absolute error."""
        misses = np.abs(answers - self.gold[rows])
        return misses if self.numbers is not None else (misses == 0).astype(np.float64)

    def gold_of(self, value: float) -> str | float:
        """A value of `gold` as the user knows it."""
        labels = self.answers if self.classes is None else self.classes
        return float(value) if labels is None else labels.names[int(value)]

    def locate(self, row: int) -> dict[str, Any]:
        """Where a row is. Rows count from 1 in each file, without the header."""
        in_test = row >= len(self.training)
        place: dict[str, Any] = {}
        if self.training_rows is not None:
            place["file"] = "test" if in_test else "training"
        place["row"] = int(row) + 1 - in_test * len(self.training)
        if self.ids is not None:
            code = self.ids.codes[row]
            place["id"] = None if code == MISSING else self.ids.names[code]
        return place

    def evidence(self, rows: Ints) -> dict[str, Any]:
        shown = rows[:_ROWS_IN_EVIDENCE].tolist()
        return {"count": len(rows), "rows": [self.locate(row) for row in shown]}

    def mention(self, rows: Ints) -> str:
        """The first few rows, for a message: `row 4, test row 9, ...`."""
        names = [
            f"id {quoted(at['id'])}" if at.get("id") else f"{at.get('file', '')} row {at['row']}"
            for at in map(self.locate, rows[:_ROWS_MENTIONED].tolist())
        ]
        return ", ".join(map(str.strip, names)) + (", ..." if len(rows) > len(names) else "")


def _plain(column: pl.Series) -> pl.Series | None:
    kind = column.dtype
    if kind.is_nested() or kind in (pl.Object, pl.Binary):
        return None
    if not (kind.is_numeric() or kind.is_temporal() or kind == pl.Boolean):
        return column.cast(pl.String)
    values = (column.to_physical() if kind.is_temporal() else column).cast(pl.Float64).to_numpy()
    finite = np.isfinite(values)
    values = values if finite.all() else np.where(finite, values, np.nan)
    return pl.Series(column.name, values, nan_to_null=True)


def codes_of(column: pl.Series) -> Ints:
    """A code for each value, in sorted order from 1, and 0 for a missing one."""
    if column.dtype == pl.Float64:
        values = column.to_numpy()
        return np.where(np.isnan(values), 0, np.unique(values, return_inverse=True)[1] + 1)
    return column.rank("dense").fill_null(0).to_numpy().astype(np.int64)

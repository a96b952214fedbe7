"""The metrics of structured answers: of each answer as a whole, and of its fields, pooled."""

from dataclasses import dataclass

import numpy as np

from goldbench.core.arrays import Bools, Floats, ratio
from goldbench.core.metric import HIGH, Form
from goldbench.core.rows import Rows
from goldbench.core.tally import Buckets, Tally
from goldbench.inference.intervals.dirichlet import Dirichlet
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.catalogue import Catalogue

CATALOGUE = Catalogue()
OUTCOMES = ("right", "wrong", "missing", "extra")
RIGHT, WRONG, MISSING, EXTRA, _ITEMS = range(5)


@dataclass(frozen=True, kw_only=True, eq=False)
class StructuredRows(Rows):
    """One system's answers, each compared with its gold."""

    exact: Bools
    valid: Bools
    fields: Floats
    """How many leaf fields have each of the `OUTCOMES`, (items, 4)."""


class FieldCounts(Tally):
    """Cells: the total weight of the fields with each of the `OUTCOMES`, and that of the items."""

    @classmethod
    def count(cls, rows: StructuredRows, buckets: Buckets, frame: None) -> Floats:
        weights = weights_or_ones(rows)
        cells = [*(counts * weights for counts in rows.fields.T), weights]
        return np.stack([buckets.sums(cell) for cell in cells], axis=-1)

    @property
    def right(self) -> Floats:
        return self.sums[..., RIGHT]

    @property
    def expected(self) -> Floats:
        """The fields of the gold."""
        return self.right + self.sums[..., WRONG] + self.sums[..., MISSING]

    @property
    def given(self) -> Floats:
        """The fields of the answers."""
        return self.right + self.sums[..., WRONG] + self.sums[..., EXTRA]

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats:
        """Each is a whole item of the mean size, since one bad answer can lose all its fields."""
        size = np.fmax(ratio(self.expected, self.sums[..., _ITEMS]), 1)
        sums = np.zeros((draws, _ITEMS + 1))
        for _ in range(count or 2):
            outcome = np.where(rng.permutation(draws) % 2, WRONG, RIGHT)
            sums[np.arange(draws), outcome] += size * rng.standard_exponential(draws)
        return sums


_SHARE = {"best": HIGH, "range": (0, 1)}
_POOLED = {**_SHARE, "interval": Dirichlet(pseudo_observations=1)}


@CATALOGUE.metric(Form.PER_UNIT, **_SHARE)
def exact_match(rows: StructuredRows) -> Floats:
    """Share of answers with the gold's value, whatever their key order, spacing or code fence."""
    return rows.exact.astype(np.float64)


@CATALOGUE.metric(Form.PER_UNIT, **_SHARE)
def valid_json(rows: StructuredRows) -> Floats:
    """Share of answers that are JSON, alone or in a code fence."""
    return rows.valid.astype(np.float64)


@CATALOGUE.metric(FieldCounts, **_POOLED, undefined="the answers have no fields")
def field_precision(counts: FieldCounts) -> Floats:
    """Share of the answers' leaf fields that are right: right / (right + wrong + extra)."""
    return ratio(counts.right, counts.given)


@CATALOGUE.metric(FieldCounts, **_POOLED, undefined="the gold has no fields")
def field_recall(counts: FieldCounts) -> Floats:
    """Share of the gold's leaf fields that are given rightly: right / (right + wrong + missing)."""
    return ratio(counts.right, counts.expected)


@CATALOGUE.metric(FieldCounts, **_POOLED, undefined="neither gold nor answers have fields")
def field_f1(counts: FieldCounts) -> Floats:
    """Harmonic mean of field_precision and field_recall."""
    return ratio(2 * counts.right, counts.expected + counts.given)

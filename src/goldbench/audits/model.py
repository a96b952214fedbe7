"""The default model: kernel ridge regression on the classes or numbers, cross-validated.

It needs no tuning and has a closed form, so that hundreds of fits take seconds.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np

from goldbench.audits.data import Data
from goldbench.audits.encoding import Matrix, encoded
from goldbench.audits.ridge import Ridge, Scatter
from goldbench.core.arrays import Floats, Ints, split_by
from goldbench.core.progress import tracked

NAME = "default model"
MOST_CLASSES = 200
MOST_ROWS = 100_000
FOLDS = 5


@dataclass(frozen=True, eq=False)
class CrossFit:
    """The default model, cross-validated on the training rows and applied to the test rows.

    Positions count along `rows`: shuffled training rows, then any labelled test rows.
    """

    data: Data
    rows: Ints
    matrix: Matrix
    folds: Ints
    """The fold of each training row."""

    @property
    def training(self) -> Ints:
        return np.arange(len(self.folds))

    @property
    def test(self) -> Ints:
        return np.arange(len(self.folds), len(self.rows))

    @property
    def limit(self) -> str | None:
        sampled = len(self.data.with_gold(self.data.training)) > len(self.folds)
        sampled |= bool(len(self.test)) and int(self.data.labelled.sum()) > len(self.rows)
        return f"on a sample of {len(self.rows):,} rows" if sampled else None

    @cached_property
    def targets(self) -> Floats:
        """One column per class, or the numbers in units of their size."""
        gold = self.data.gold[self.rows]
        if self.data.classes is None:
            return gold[:, None] / self._scale
        return np.eye(len(self.data.classes.names))[gold.astype(np.intp)]

    @cached_property
    def _scale(self) -> float:
        return float(np.abs(self.data.gold[self.rows]).max())

    def predict(self, training: Scatter, rows: Matrix) -> Floats:
        return Ridge(self.matrix, training).fit(self.targets)(rows)

    @cached_property
    def _by_fold(self) -> list[Scatter]:
        return [Scatter.of(self.matrix, own) for own in split_by(self.folds, FOLDS)]

    @cached_property
    def fitted(self) -> Floats:
        """Outputs for all rows, from the model that saw every training row."""
        return self.predict(reduce(add, self._by_fold), self.matrix)

    @cached_property
    def unseen(self) -> Floats:
        """Outputs for all rows, each from a model that did not see it."""
        outputs = self.fitted.copy()
        for held in tracked(self._by_fold, FOLDS, "Cross-validating the default model"):
            rest = reduce(add, (fold for fold in self._by_fold if fold is not held))
            outputs[held.rows] = self.predict(rest, self.matrix[held.rows])
        return outputs

    def answers(self, outputs: Floats) -> Floats:
        if self.data.classes is None:
            return outputs[:, 0] * self._scale
        return np.asarray(outputs.argmax(axis=1), dtype=np.float64)

    def scores(self, outputs: Floats, positions: Ints) -> Floats:
        return self.data.scores(self.answers(outputs), self.rows[positions])


def cross_fit(data: Data, rng: np.random.Generator) -> CrossFit:
    """Sets up the default model's cross-validation: sampled rows, encoded inputs, grouped folds."""
    training, test = (rng.permutation(data.with_gold(rows)) for rows in (data.training, data.test))
    training = training[:MOST_ROWS]
    inputs = data.shared_inputs
    if not (len(test) and inputs.width):
        inputs, test = data.inputs, test[:0]
    rows = np.concatenate([training, test[:MOST_ROWS]])
    _, units = np.unique(data.units[training], return_inverse=True)
    folds = rng.permutation(units.max() + 1)[units] % FOLDS
    return CrossFit(data, rows, encoded(inputs[rows], rng), folds)

"""Ridge regression that picks its own penalty, and is cheap to fit again on other targets."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from goldbench.audits.encoding import Matrix
from goldbench.core.arrays import Floats, Ints

_PENALTIES = np.logspace(-2, 4, 13)
# Generalised cross-validation now and then overfits badly, unless parameters cost a little more.
_PARAMETER_COST = 1.4
_CHUNK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Scatter:
    """The sufficient statistics of a ridge fit: column sums and cross-products.

    Some rows of a matrix, with sums that add up, so that folds can share the slow work.
    """

    rows: Ints
    sums: Floats
    products: Floats

    @classmethod
    def of(cls, matrix: Matrix, rows: Ints) -> "Scatter":
        width = matrix.shape[1]
        sums, products = np.zeros(width), np.zeros((width, width))
        for at in range(0, len(rows), _CHUNK_ROWS):
            part = matrix[rows[at : at + _CHUNK_ROWS]].astype(np.float64)
            sums += part.sum(axis=0)
            products += part.T @ part
        return cls(rows, sums, products)

    def __add__(self, other: "Scatter") -> "Scatter":
        rows = np.concatenate([self.rows, other.rows])
        return Scatter(rows, self.sums + other.sums, self.products + other.products)


class Ridge:
    """Ridge regression on fixed training rows, its penalty set by generalised cross-validation."""

    def __init__(self, matrix: Matrix, training: Scatter) -> None:
        self._matrix, self._rows, count = matrix, training.rows, len(training.rows)
        self._centre = training.sums / count
        gram = training.products - np.outer(training.sums, self._centre)
        values, self._vectors = np.linalg.eigh(gram)
        values = np.maximum(values, 0)
        self._inverses = 1 / (values + _PENALTIES[:, None])
        kept = values * self._inverses
        self._gains = (2 - kept) * self._inverses
        self._degrees_of_freedom = np.maximum(count - 1 - _PARAMETER_COST * kept.sum(axis=1), 1e-6)

    def fit(self, targets: Floats, sets: int = 1) -> Callable[[Matrix], Floats]:
        """Takes outputs for each row of the matrix, and gives the function that predicts them.

        With several `sets` of outputs side by side, each set gets a penalty of its own.
        """
        centred = targets[self._rows]
        centred -= (mean := centred.mean(axis=0))
        crossed, centre = np.zeros((len(self._centre), len(mean))), self._centre.astype(np.float32)
        for at in range(0, len(centred), _CHUNK_ROWS):
            part = self._matrix[self._rows[at : at + _CHUNK_ROWS]]
            part -= centre
            crossed += part.T @ centred[at : at + _CHUNK_ROWS].astype(np.float32)
        projected = (self._vectors.T @ crossed).reshape(len(crossed), sets, -1)
        total = np.einsum("ij,ij->j", centred, centred).reshape(sets, -1).sum(axis=1)
        left = np.maximum(total - self._gains @ np.square(projected).sum(axis=2), 1e-6 * total)
        best = np.argmin(left / np.square(self._degrees_of_freedom)[:, None], axis=0)
        shrunk = (self._inverses[best].T[..., None] * projected).reshape(crossed.shape)
        weights = (self._vectors @ shrunk).astype(np.float32)
        offset = mean - self._centre @ weights
        return lambda matrix: matrix @ weights + offset

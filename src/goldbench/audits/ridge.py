"""Ridge regression that picks its own penalty, and is cheap to fit again on other targets."""

from collections.abc import Callable

import numpy as np

from goldbench.audits.encoding import Matrix
from goldbench.core.arrays import Floats

_PENALTIES = np.logspace(-2, 4, 13)
# Generalised cross-validation now and then overfits badly, unless parameters cost a little more.
_PARAMETER_COST = 1.4
_CHUNK_ROWS = 8192


class Ridge:
    def __init__(self, matrix: Matrix) -> None:
        self._centre = matrix.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._matrix = matrix - self._centre
        gram = np.zeros((matrix.shape[1],) * 2)
        for at in range(0, len(matrix), _CHUNK_ROWS):
            part = self._matrix[at : at + _CHUNK_ROWS].astype(np.float64)
            gram += part.T @ part
        values, self._vectors = np.linalg.eigh(gram)
        values = np.maximum(values, 0)
        self._inverses = 1 / (values + _PENALTIES[:, None])
        kept = values * self._inverses
        self._gains = (2 - kept) * self._inverses
        self._freedom = np.maximum(len(matrix) - 1 - _PARAMETER_COST * kept.sum(axis=1), 1e-6)

    def fit(self, targets: Floats) -> Callable[[Matrix], Floats]:
        """Takes (rows, outputs), and gives the function that predicts them."""
        mean = targets.mean(axis=0)
        centred = targets - mean
        projected = self._vectors.T @ (self._matrix.T @ centred.astype(np.float32))
        total = np.square(centred).sum()
        left = np.maximum(total - self._gains @ np.square(projected).sum(axis=1), 1e-6 * total)
        best = np.argmin(left / np.square(self._freedom))
        weights = (self._vectors @ (self._inverses[best, :, None] * projected)).astype(np.float32)
        offset = mean - self._centre @ weights
        return lambda matrix: matrix @ weights + offset

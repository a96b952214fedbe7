"""The default model's regression, against scikit-learn's."""

import numpy as np
from sklearn import linear_model

from goldbench.audits.ridge import Ridge, Scatter


def test_folds_and_sets_of_targets_are_fitted_as_if_alone():
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(5000, 30)) + 2).astype(np.float32)
    signal = matrix @ rng.normal(size=(30, 2)) + rng.normal(size=(5000, 2)) + 1e6
    targets = np.hstack([signal, rng.normal(size=(5000, 2))])
    first, second, held = np.split(rng.permutation(5000), [2500, 4000])
    training = Scatter.of(matrix, first) + Scatter.of(matrix, second)
    predicted = Ridge(matrix, training).fit(targets, sets=2)(matrix[held])

    alphas, chosen = np.logspace(-2, 4, 13), []
    X = matrix.astype(np.float64)
    for own in (slice(0, 2), slice(2, 4)):
        fits = (
            linear_model.Ridge(a).fit(X[training.rows], targets[training.rows, own]) for a in alphas
        )
        gaps = [np.abs(fit.predict(X[held]) - predicted[:, own]).max() for fit in fits]
        assert min(gaps) < 1e-4
        chosen.append(alphas[np.argmin(gaps)])
    # Noise is shrunk as far as can be, and a strong signal hardly at all.
    assert chosen[0] < 10 and chosen[1] == alphas[-1]

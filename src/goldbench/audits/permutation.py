"""Overfitting? Whether the model does better on the true labels than on shuffled ones."""

import numpy as np

from goldbench.audits.model import NAME
from goldbench.audits.outcome import NotRun, Outcome
from goldbench.audits.ridge import Ridge, Scatter
from goldbench.audits.study import Study
from goldbench.core.arrays import Floats, Ints
from goldbench.core.findings import FindingType
from goldbench.core.progress import tracked
from goldbench.core.result import Listing

NO_SIGNAL = FindingType(
    "no-signal",
    "warning",
    "A model does no better on the true labels than on shuffled ones.",
    "Check that the labels are in line with their rows, and that the columns bear on them.",
)

_SHUFFLES = 99
_BATCHES = 5
_LEVEL = 0.05
_FOLDS = 3
_FEWEST_ROWS = 20
_MOST_ROWS = 20_000
_MOST_TARGETS = 200_000


def check(study: Study) -> Outcome:
    """Label-permutation test: whether the default model does better than on shuffled labels."""
    model, rng = study.need_model(), study.rng()
    trained = model.rows[model.training]
    usable = np.flatnonzero(np.isin(trained, study.independent(trained)))
    if len(usable) < _FEWEST_ROWS:
        raise NotRun(f"under {_FEWEST_ROWS} groups")
    at = usable[: min(_MOST_ROWS, _MOST_TARGETS // model.targets.shape[1])]
    matrix, targets = model.matrix[at], model.targets[at]
    held = [np.arange(len(at)) % _FOLDS == fold for fold in range(_FOLDS)]
    folds = [(rows, Ridge(matrix, Scatter.of(matrix, np.flatnonzero(~rows)))) for rows in held]
    variance = np.square(targets - targets.mean(axis=0)).sum() or np.inf

    def explained(orders: Ints) -> Floats:
        """With the labels in each of these orders, the share of their variance on held-out rows."""
        sets = targets[orders.T].reshape(len(at), -1)
        left = sum(
            np.square(ridge.fit(sets, len(orders))(matrix[rows]) - sets[rows]).sum(axis=0)
            for rows, ridge in folds
        )
        return np.asarray(1 - np.reshape(left, (len(orders), -1)).sum(axis=1) / variance)

    orders = np.array([np.arange(len(at)), *(rng.permutation(len(at)) for _ in range(_SHUFFLES))])
    batches = tracked(np.split(orders, _BATCHES), _BATCHES, "Shuffling the labels")
    shares = np.concatenate([explained(batch) for batch in batches])
    real, shuffled = float(shares[0]), shares[1:]
    p = float((1 + (shuffled >= real).sum()) / (1 + _SHUFFLES))
    figures = {
        "rows": len(at),
        "shuffles": _SHUFFLES,
        "r2": real,
        "r2_shuffled": float(shuffled.mean()),
        "p_value": p,
    }
    tables = {"permutation": Listing("The label-permutation test", [figures])}
    limit = f"on a sample of {len(at):,} rows" if len(at) < len(usable) else None
    if p <= _LEVEL:
        return Outcome(tables=tables, limit=limit)
    message = (
        f"The {NAME} does no better on the true labels than on shuffled ones (p = {p:.2f}, "
        f"{len(at):,} rows). A good score on this data may be luck or a leak."
    )
    return Outcome([NO_SIGNAL(message, evidence=figures)], tables, limit=limit)

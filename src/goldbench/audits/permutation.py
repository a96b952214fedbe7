"""Overfitting? Whether the model does better on the true labels than on shuffled ones."""

import numpy as np

from goldbench.audits.model import NAME
from goldbench.audits.outcome import NotRun, Outcome
from goldbench.audits.ridge import Ridge
from goldbench.audits.study import Study
from goldbench.core.arrays import Floats
from goldbench.core.progress import tracked
from goldbench.core.result import Finding, Listing

_SHUFFLES = 99
_LEVEL = 0.05
_FOLDS = 3
_FEWEST_ROWS = 20
_MOST_ROWS = 20_000
_MOST_TARGETS = 200_000


def check(study: Study) -> Outcome:
    model, rng = study.need_model(), study.rng()
    trained = model.rows[model.training]
    usable = np.flatnonzero(np.isin(trained, study.independent(trained)))
    if len(usable) < _FEWEST_ROWS:
        raise NotRun(f"under {_FEWEST_ROWS} groups")
    at = usable[: min(_MOST_ROWS, _MOST_TARGETS // model.targets.shape[1])]
    held = [np.arange(len(at)) % _FOLDS == fold for fold in range(_FOLDS)]
    folds = [(rows, Ridge(model.matrix[at[~rows]]), model.matrix[at[rows]]) for rows in held]

    def explained(targets: Floats) -> float:
        """The share of the labels' variance, on held-out rows."""
        left = sum(
            np.square(ridge.fit(targets[~rows])(matrix) - targets[rows]).sum()
            for rows, ridge, matrix in folds
        )
        return float(1 - left / (np.square(targets - targets.mean(axis=0)).sum() or np.inf))

    targets = model.targets[at]
    real = explained(targets)
    rounds = tracked(range(_SHUFFLES), _SHUFFLES, "Shuffling the labels")
    shuffled = np.array([explained(targets[rng.permutation(len(at))]) for _ in rounds])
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
    remedy = "Check that the labels are in line with their rows, and that the columns bear on them."
    return Outcome([Finding("no-signal", "warning", message, remedy, figures)], tables, limit=limit)

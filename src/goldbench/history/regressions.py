"""The items that a system used to get right and now gets wrong."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.history.pairing import Trial

MOST_LISTED = 1000
_RARELY_RIGHT = 0.1


@dataclass(frozen=True)
class Regressions:
    rows: list[dict[str, Any]]
    """The worst first, and no more than `MOST_LISTED`."""
    worse: int
    better: int
    graded: bool
    """Whether hardly any item is exactly right, so that every growth of the error counts."""


def regressions(trial: Trial) -> Regressions:
    assert trial.past is not None
    problem, kept = trial.setup.problem, trial.setup.kept
    old, new = problem.systems[trial.past], problem.systems[trial.system]
    before, after = problem.losses(old), problem.losses(new)
    items = _each_once(trial, len(before))
    items = items[problem.winnable(old)[items]]
    was, now = before[items], after[items]
    wrong = np.concatenate([was[was > 0], now[now > 0]])
    graded = bool((was == 0).sum() < _RARELY_RIGHT * len(was) and len(np.unique(wrong)) > 1)
    worse = now > was if graded else (was == 0) & (now > 0)
    better = now < was if graded else (was > 0) & (now == 0)
    found = items[worse]
    found = found[np.lexsort((before[found] - after[found], before[found] > 0))[:MOST_LISTED]]

    ids = problem.items.columns.get("id")
    columns: dict[str, Any] = (
        {"row": ((found if kept is None else kept[found]) + 1).tolist()}
        if ids is None
        else {"id": ids.take(found).texts()}
    )
    if len(found):
        earlier = problem.describe(old, found)
        for name, cells in problem.describe(new, found).items():
            if name in earlier and list(earlier[name]) != list(cells):
                columns[f"past_{name}"] = earlier[name]
            columns[name] = cells
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return Regressions(rows, int(worse.sum()), int(better.sum()), graded)


def _each_once(trial: Trial, count: int) -> Ints:
    """All items, or those of the first repeat where a benchmark has several."""
    folds, kept = trial.new.folds, trial.setup.kept
    if len({fold.repeat for fold in folds}) < 2:
        return np.arange(count)
    rows = np.concatenate([fold.rows for fold in folds if fold.repeat == folds[0].repeat])
    return rows if kept is None else np.flatnonzero(np.isin(kept, rows))

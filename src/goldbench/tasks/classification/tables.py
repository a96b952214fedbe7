"""The tables that go with a classification result."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.parallel import chunks, in_threads
from goldbench.tasks.classification.best_threshold import shortened
from goldbench.tasks.classification.costs import Prices, deployed_weights
from goldbench.tasks.classification.label_tally import pair_codes
from goldbench.tasks.classification.rows import PROBABILITIES, Classified

Row = dict[str, Any]

_DENSE_CELLS = 1 << 16
_MOST_CELLS = 2500
_MOST_CONFUSIONS = 200


_CROWDED = 8
"""Of a hundred steps through the scores, so many in one hundredth call for finer cuts."""


def confusion(system: str, rows: Classified) -> list[Row]:
    """A confusion matrix's nonzero cells; of thousands, only the commonest confusions."""
    width = len(rows.classes) + 1
    if width * width <= _DENSE_CELLS:

        def count(chunk: slice) -> Any:
            part = rows.take(chunk)
            codes = pair_codes(part)
            if width <= 4 and part.weights is None:
                # So few cells are counted quicker one by one.
                return [np.count_nonzero(codes == cell) for cell in range(width * width)]
            return np.bincount(codes, part.weights, width * width)

        dense = np.sum(list(in_threads(count, chunks(len(rows)))), axis=0)
        cells = np.flatnonzero(dense)
        counts = dense[cells]
    else:
        cells, inverse = np.unique(pair_codes(rows), return_inverse=True)
        counts = np.bincount(inverse, rows.weights)
    truth, predicted = cells // width, cells % width - 1
    shares = counts / np.bincount(truth, counts)[truth]
    shown = np.arange(len(cells))
    if len(cells) > _MOST_CELLS:
        shown = np.argsort(-counts * (truth != predicted), kind="stable")[:_MOST_CONFUSIONS]
    names = [*rows.classes, None]
    return [
        {"system": system, "truth": names[t], "prediction": names[p], "count": n, "share": share}
        for t, p, n, share in zip(
            *(column[shown].tolist() for column in (truth, predicted, counts, shares)), strict=True
        )
    ]


def cuts_for(systems: Mapping[str, Classified], used: Sequence[float]) -> dict[str, Floats]:
    """The thresholds at which each system is listed in the table of thresholds.

    Probabilities share theirs: every hundredth, and more where the scores crowd between two.
    """
    own = {name: rows.ranked.distinct(100)[::-1] for name, rows in systems.items()}
    chances = [name for name, rows in systems.items() if not rows.lacks(PROBABILITIES)]
    shared, crowded = np.arange(101) / 100, []
    for name in chances:
        cell = (own[name] * 100).astype(np.intp).clip(0, 99)
        crowded += own[name][np.bincount(cell)[cell] > _CROWDED].tolist()
    if crowded:
        picks = np.quantile(crowded, np.linspace(0, 1, 80), method="inverted_cdf")
        shared = np.union1d(shared, [_short(pick) for pick in picks])
    return {
        name: np.union1d(shared if name in chances else _printable(own[name]), used)
        for name in systems
    }


def _printable(ascending: Floats) -> list[float]:
    """Scores as thresholds of few digits, each lowered by less than the step to the one before."""
    return [shortened(cut, below, cut) for below, cut in pairwise([-np.inf, *ascending.tolist()])]


def _short(chance: float) -> float:
    """Rounds a probability to three digits of its distance from the nearer of 0 and 1."""
    return float(f"{chance:.3g}") if chance < 0.5 else round(1 - float(f"{1 - chance:.3g}"), 15)


def thresholds(system: str, rows: Classified, prices: Prices | None, cuts: Floats) -> list[Row]:
    """Table rows of confusion counts, precision, recall, FPR and any cost at each threshold."""
    ranked = rows.ranked
    tp, fp = ranked.positives.at_least(cuts), ranked.negatives.at_least(cuts)
    recall, fpr = tp / ranked.positives.total, fp / ranked.negatives.total
    mix = rows.prevalence
    columns = {
        "threshold": cuts,
        "tp": tp,
        "fp": fp,
        "fn": ranked.positives.total - tp,
        "tn": ranked.negatives.total - fp,
        "precision": ratio(tp, tp + fp)
        if mix is None
        else ratio(mix * recall, mix * recall + (1 - mix) * fpr),
        "recall": recall,
        "fpr": fpr,
    }
    if prices is not None and len(rows.classes) == 2:
        columns["expected_cost"] = _costs_at(cuts, rows, prices)
    return _records(system, columns)


def _costs_at(ascending: Floats, rows: Classified, prices: Prices) -> Floats:
    assert rows.score is not None and rows.positive is not None
    weights = deployed_weights(rows)
    called, left = (prices.of(rows.truth, code) for code in (rows.positive, 1 - rows.positive))
    place = np.searchsorted(ascending, rows.score, "right")
    extra = np.bincount(place, weights * (called - left), len(ascending) + 1)
    return np.asarray(weights @ left + np.cumsum(extra[::-1])[::-1][1:])


def deciles(system: str, rows: Classified) -> list[Row]:
    """The decile table: tenths of the rows from the highest score down. Ties stay in one tenth."""
    positives, negatives = rows.ranked.positives, rows.ranked.negatives
    total = positives.total + negatives.total
    wanted = (np.arange(1, 11) / 10 - 1e-12) * total
    cuts = np.full(10, -np.inf)
    for scores in (positives.scores, negatives.scores):
        # Narrows in on the highest score that has enough rows at or above it.
        low, high = np.full(10, -1), np.full(10, len(scores))
        while (high - low > 1).any():
            tries = np.linspace(low + 1, high - 1, 64, axis=1).astype(np.intp).clip(0, None)
            tries = np.minimum(tries, len(scores) - 1)
            flagged = positives.at_least(scores[tries]) + negatives.at_least(scores[tries])
            enough = flagged >= wanted[:, None]
            low = np.maximum(low, np.where(enough, tries, -1).max(axis=1))
            high = np.minimum(high, np.where(enough, len(scores), tries).min(axis=1))
        cuts = np.maximum(cuts, np.where(low < 0, -np.inf, scores[low]))
    last_of_ties = np.append(cuts[1:] != cuts[:-1], True)
    cuts = cuts[last_of_ties]
    found = positives.at_least(cuts)
    seen = found + negatives.at_least(cuts)
    size, hits = np.diff(seen, prepend=0), np.diff(found, prepend=0)
    columns = {
        "decile": np.arange(1, 11)[last_of_ties],
        "lowest_score": cuts,
        "rows": size,
        "positives": hits,
        "rate": hits / size,
        "gain": found / positives.total,
        "lift": found / positives.total / (seen / total),
    }
    return _records(system, columns)


def _records(system: str, columns: dict[str, Any]) -> list[Row]:
    keys = ("system", *columns)
    values = (column.tolist() for column in columns.values())
    return [dict(zip(keys, (system, *row), strict=True)) for row in zip(*values, strict=True)]

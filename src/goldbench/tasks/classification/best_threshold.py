"""Choosing where to cut a score, and judging that choice on rows that had no say in it."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from itertools import product

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.tasks.classification.costs import EXAMPLE_COST, Prices, deployed_weights
from goldbench.tasks.classification.rows import CATALOGUE, LABELS, Classified
from goldbench.tasks.confusion import Classes, Confusion, of_one_class

FOLDS = 10
_AT_PRECISION = "recall_at_precision@"

Merit = Callable[[Confusion, Floats], Floats]
"""How good each threshold is, from its counts and its cost."""


@dataclass(frozen=True)
class Choice:
    """A tuned decision threshold, with the out-of-sample predictions by which it is judged."""

    threshold: float
    """The best on all rows: the one to deploy."""
    fold_thresholds: Floats | None
    """None where it was chosen on validation rows."""
    called: Bools
    """Whether each row is above the threshold that the other folds chose."""


def read_goal(goal: str, *, priced: bool) -> tuple[Merit, str]:
    """Parses the goal of threshold tuning into what to maximise, and the metric that reports it."""
    name = str(goal).strip().casefold()
    if name in ("cost", "expected_cost"):
        if not priced:
            raise InputError(
                f"{keyword('best_threshold', 'cost')} needs prices. Add "
                f"{keyword('cost', EXAMPLE_COST)}."
            )
        return lambda _, cost: -cost, "expected_cost"
    metric = CATALOGUE.find(name)
    if metric is not None and name.startswith(_AT_PRECISION):
        least = float(name.removeprefix(_AT_PRECISION)) - 1e-12
        return lambda c, _: (c.tp * (c.tp >= least * (c.tp + c.fp)))[:, 1], "recall"
    counted = metric and isinstance(metric.form, type) and issubclass(metric.form, Confusion)
    if metric is None or metric.needs != LABELS or not counted:
        raise InputError(
            f"{keyword('best_threshold')} cannot aim at {quoted(goal)}. Choose cost, f1, youden, "
            "recall_at_precision@0.9, or another metric of predicted labels."
        )
    function = (of_one_class(metric, 1) if metric.per_class else metric).function
    sign = 1 if metric.best == "high" else -1
    return lambda c, _: sign * function(c), metric.name


def cross_fit(
    rows: Classified, merit: Merit, prices: Prices | None, units: Ints | None, seed: int
) -> Choice:
    """Tunes a decision threshold by cross-fitting: each row is cut where the other folds chose.

    A threshold that was already chosen on validation rows is used as it is.
    """
    assert rows.score is not None and rows.positive is not None
    if rows.validated is not None:
        return Choice(float(rows.validated[0]), None, rows.score >= rows.validated)
    order = np.argsort(-rows.score, kind="stable")
    ranked, fold = rows.take(order), _folds(rows, units, seed)
    extra = np.zeros(len(rows))
    if prices is not None:
        extra = prices.of(rows.truth, rows.positive) - prices.of(rows.truth, 1 - rows.positive)
    extra, ranked_fold = extra[order], fold[order]
    chosen = np.zeros(int(fold.max()) + 1)
    if len(chosen) < 2:
        raise InputError(
            f"{keyword('best_threshold')} needs at least two rows or groups, to choose on one and "
            f"judge on another. Pass {keyword('threshold')} instead."
        )
    for held_out in range(len(chosen)):
        kept = np.flatnonzero(ranked_fold != held_out)
        chosen[held_out] = _best(ranked.take(kept), extra[kept], merit)
    best = _best(ranked, extra, merit)
    below = rows.score[rows.score < best].max(initial=-np.inf)
    above = rows.score[rows.score >= best].min(initial=np.inf)
    return Choice(shortened(best, below, above), chosen, rows.score >= chosen[fold])


def shortened(threshold: float, below: float, above: float) -> float:
    """A threshold with the fewest digits, from four, that keep it between two scores.

    People deploy the number that they read, so it must be the very one that was counted with.
    """
    ways = product(range(4, 17), (ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING))
    tried = (float(Context(*way).create_decimal_from_float(threshold)) for way in ways)
    return next((one for one in tried if one == threshold or below < one < above), threshold)


def _folds(rows: Classified, units: Ints | None, seed: int) -> Ints:
    """The stratified fold of each row, with the rows of a unit kept together.

    Units dealt out in turn, those with positives first, so that every fold gets its share.
    """
    unit = np.arange(len(rows)) if units is None else units
    has_positive = np.bincount(unit, rows.is_positive) > 0
    shuffled = np.random.default_rng([seed, 5]).permutation(len(has_positive))
    dealt = shuffled[np.argsort(has_positive[shuffled], kind="stable")]
    fold = np.empty(len(dealt), np.intp)
    fold[dealt] = np.arange(len(dealt)) % FOLDS
    return fold[unit]


def _best(ranked: Classified, extra_cost: Floats, merit: Merit) -> float:
    """The best threshold for rows in descending order, midway between two of their scores."""
    assert ranked.score is not None
    score, weights = ranked.score, np.nan_to_num(deployed_weights(ranked))
    cuts = np.concatenate([[0], np.flatnonzero(score[1:] != score[:-1]) + 1, [len(score)]])

    def above(values: Floats) -> Floats:
        return np.asarray(np.cumulative_sum(values, include_initial=True)[cuts])

    tp, fp = above(weights * ranked.is_positive), above(weights * ~ranked.is_positive)
    fn, tn = tp[-1] - tp, fp[-1] - fp
    counts = np.array([[tn, tp], [fn, fp], [fp, fn], [tp, tn]]).transpose(2, 0, 1)
    merits = merit(Confusion(counts, Classes(("0", "1"))), above(weights * extra_cost))
    cut = cuts[np.argmax(np.nan_to_num(merits, nan=-np.inf))]
    if cut == 0:
        return float(np.nextafter(score[0], np.inf))
    if cut == len(score):
        return float(score[-1])
    return float(max(score[cut - 1] / 2 + score[cut] / 2, np.nextafter(score[cut], np.inf)))

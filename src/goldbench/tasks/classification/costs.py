"""What errors cost: the user's prices, and the expected cost per row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from goldbench.core.arrays import Floats, Ints, ratio
from goldbench.core.errors import InputError, keyword, listed, quoted
from goldbench.core.inputs import Gold
from goldbench.core.labels import label_key
from goldbench.core.metric import LOW
from goldbench.core.tally import Buckets, Tally
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.classification.rows import CATALOGUE, COSTS, Classified

OUTCOMES = ("tn", "fp", "fn", "tp")
EXAMPLE_COST = {"fp": 1, "fn": 5}


@dataclass(frozen=True, eq=False)
class Prices:
    """The cost of each answer on each row: a matrix by class, or a price for each row."""

    matrix: Floats | None = None
    """(gold class, predicted class)."""
    by_answer: Floats | None = None
    """(rows, 2): the cost of a right and of a wrong answer."""

    def of(self, truth: Ints, predicted: Ints | int) -> Floats:
        if self.matrix is not None:
            # No answer costs as much as the worst answer.
            padded = np.column_stack([self.matrix, self.matrix.max(axis=1)])
            return np.asarray(padded[truth, predicted])
        assert self.by_answer is not None
        return np.where(truth == predicted, self.by_answer[:, 0], self.by_answer[:, 1])

    @property
    def range(self) -> tuple[float, float]:
        """What the mean cost can be."""
        prices = self.by_answer if self.matrix is None else self.matrix
        assert prices is not None
        return (0.0 if prices.min() >= 0 else -np.inf, np.inf)

    def incurred(self, truth: Ints, predicted: Ints) -> Floats:
        """As `Classified.costs`."""
        return np.column_stack([self.of(truth, predicted), self.of(truth, -1)])


def read_prices(cost: Any, gold: Gold, rows: Classified) -> Prices | None:
    """`cost` maps outcomes to prices, or gold to predicted class to price. Prices that differ
    from row to row are in the gold's columns `cost` or `cost_<outcome>`.
    """
    per_row = {name: gold.columns.get(f"cost_{name}") for name in OUTCOMES}
    if "cost" in gold.columns:
        wrong = gold.columns["cost"].numbers()
        return Prices(by_answer=np.column_stack([np.zeros(len(wrong)), wrong]))
    if cost is None:
        return None
    if any(isinstance(row, Mapping) for row in cost.values()):
        return Prices(matrix=_matrix(cost, rows.classes))
    if rows.positive is None or len(rows.classes) > 2:
        raise InputError(
            f"Costs for fp and fn need {two_classes(rows)}, or give a matrix with a row for each "
            "gold class and a column for each prediction."
        )
    if absent := [name for name in ("fp", "fn") if name not in cost]:
        raise InputError(
            f"The cost of {absent[0]} is not given. Add {keyword('cost', {absent[0]: 1})}."
        )
    tn, fp, fn, tp = (
        cost.get(name, 0.0) if column is None else column.numbers()
        for name, column in per_row.items()
    )
    right, wrong = np.where(rows.is_positive, tp, tn), np.where(rows.is_positive, fn, fp)
    return Prices(by_answer=np.column_stack([right, wrong]).astype(np.float64))


def two_classes(rows: Classified) -> str:
    """Ends a message about what needs two classes and a positive one."""
    if len(rows.classes) > 2:
        return f"two classes, and there are {listed(rows.classes)}. Correct any stray label"
    return f"a positive class. Pass {keyword('positive')}"


def _matrix(cost: Mapping[Any, Mapping[Any, float]], classes: tuple[str, ...]) -> Floats:
    def in_class_order(prices: Mapping[Any, Any], what: str) -> list[Any]:
        by_key = {label_key(name): price for name, price in prices.items()}
        if absent := [name for name in classes if label_key(name) not in by_key]:
            raise InputError(
                f"The cost matrix has no {what} for {listed(absent)}; it has "
                f"{listed(list(prices))}. Give every class a row and a column."
            )
        return [by_key[label_key(name)] for name in classes]

    rows = zip(classes, in_class_order(cost, "row"), strict=True)
    table = [in_class_order(row, f"column in row {quoted(name)}") for name, row in rows]
    return np.array(table, dtype=np.float64)


def deployed_weights(rows: Classified) -> Floats:
    """Each row's share of the whole, at the prevalence of deployment if one is given."""
    weights = weights_or_ones(rows)
    if rows.prevalence is None:
        return np.asarray(weights / weights.sum())
    totals = np.bincount(rows.is_positive, weights, 2)
    scale = ratio([1 - rows.prevalence, rows.prevalence], totals)
    return np.asarray(weights * scale[rows.is_positive.astype(np.intp)])


def best_constant(prices: Prices, rows: Classified) -> tuple[str, float]:
    """The class that is cheapest to predict for every row, and its cost per row."""
    weights = deployed_weights(rows)
    by_class = np.bincount(rows.truth, weights, len(rows.classes))
    if prices.matrix is not None:
        costs = by_class @ prices.matrix
    else:
        assert prices.by_answer is not None
        right, wrong = prices.by_answer.T
        saved = np.bincount(rows.truth, weights * (wrong - right), len(rows.classes))
        costs = weights @ wrong - saved
    return rows.classes[int(np.argmin(costs))], float(costs.min())


class Stakes(NamedTuple):
    best: Floats
    worst: Floats
    """The typical cost of a right and of a wrong answer, on negatives and on positives."""
    prevalence: float | None


class Spending(Tally):
    """Cells: (weight, cost) of the negatives and of the positives."""

    frame: Stakes

    @classmethod
    def frame_for(cls, rows: Classified, focus: Callable[..., Any] | None) -> Stakes:
        assert rows.costs is not None
        side, (paid, wrong) = rows.is_positive.astype(np.intp), rows.costs.T
        right = rows.truth == rows.predicted
        best = ratio(np.bincount(side, paid * right, 2), np.bincount(side, right, 2))
        # Large stakes move the mean most, so the typical one is weighted by its size.
        worst = ratio(np.bincount(side, wrong * abs(wrong), 2), np.bincount(side, abs(wrong), 2))
        return Stakes(np.nan_to_num(best), np.nan_to_num(worst), rows.prevalence)

    @classmethod
    def count(cls, rows: Classified, buckets: Buckets, frame: Stakes) -> Floats:
        assert rows.costs is not None
        side, weights = rows.is_positive.astype(np.intp), weights_or_ones(rows)
        spent = buckets.cells(side, 2, weights * rows.costs[:, 0])
        return np.stack([buckets.cells(side, 2, rows.weights), spent], axis=1)

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats:
        weight = rng.standard_exponential((draws, 2)) * (self.sums[0] > 0)
        case = rng.permutation(draws) % 4
        cost = np.where(np.column_stack([case % 2, case // 2]), self.frame.worst, self.frame.best)
        return np.stack([weight, weight * cost], axis=1)

    def pseudo_scale(self, rows: Classified) -> Floats:
        return np.asarray(rows.relative_weights(rows.is_positive, 2)[0])


@CATALOGUE.metric(Spending, best=LOW, needs=COSTS, undefined="the gold holds only one class")
def expected_cost(s: Spending) -> Floats:
    """Mean cost per row, at the prices given by `--cost`."""
    weight, cost = s.sums[..., 0, :], s.sums[..., 1, :]
    if s.frame.prevalence is None:
        return ratio(cost.sum(axis=-1), weight.sum(axis=-1))
    return np.asarray(ratio(cost, weight) @ [1 - s.frame.prevalence, s.frame.prevalence])

"""What the systems' answers say of each item before it has a label, and how much a label adds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from goldbench.core.arrays import Floats, Ints
from goldbench.core.errors import InputError, keyword
from goldbench.core.inputs import Inputs, Predictions, numbers_or_nan
from goldbench.core.labels import label_key
from goldbench.core.metric import Metric
from goldbench.core.options import Options
from goldbench.tasks.base import Task
from goldbench.tasks.options import thresholds_of

_EDGES = (0.4, 0.65, 0.8, 0.9, 0.95)
"""Quantiles of the doubt. They are finer at the top, where it changes most."""
_MOST_CLASSES = 6


@dataclass(frozen=True)
class Guesses:
    """The answers of the systems to every item of a pool."""

    inputs: Inputs
    numeric: bool
    """Whether the answers are amounts, and not classes."""
    by_labels: bool = True
    """Whether the deciding metric counts labels, and not scores."""
    thresholds: Mapping[str, float | None] = field(default_factory=dict)

    @cached_property
    def labels(self) -> tuple[list[str], Ints]:
        """The names of the classes that are predicted, and each system's codes for them."""
        each, known = [self._labels_of(one) for one in self.inputs.systems], dict[str, str]()
        for name in (name for names, _ in each for name in names):
            known.setdefault(label_key(name), name)
        place = {key: at for at, key in enumerate(known)}
        codes = [np.array([*(place[label_key(n)] for n in names), -1])[own] for names, own in each]
        return list(known.values()), np.array(codes)

    def _labels_of(self, system: Predictions) -> tuple[list[str], Ints]:
        if "prediction" in system.columns:
            labels = system.columns["prediction"].labels()
            return list(labels.names), labels.codes
        if system.probabilities:
            return list(system.probabilities), self.chances(system).argmax(axis=0)
        cut = 0.5 if (given := self.thresholds.get(system.system)) is None else given
        return ["0", "1"], (numbers_or_nan(system.columns["score"]) >= cut) * 1

    @staticmethod
    def chances(system: Predictions) -> Floats:
        """Its probabilities, by class and item. One score gives two. It may have none."""
        if system.probabilities:
            return np.nan_to_num([numbers_or_nan(one) for one in system.probabilities.values()])
        if "score" not in system.columns:
            return np.zeros((0, 0))
        score = np.nan_to_num(numbers_or_nan(system.columns["score"]), nan=0.5)
        score = (
            score
            if 0 <= score.min() <= score.max() <= 1
            else 1 / (1 + np.exp(-score.clip(-30, 30)))
        )
        return np.array([1 - score, score])

    @cached_property
    def amounts(self) -> Floats:
        """Each system's numbers."""
        own = (numbers_or_nan(one.columns["prediction"]) for one in self.inputs.systems)
        return np.nan_to_num(list(own))

    @cached_property
    def doubt(self) -> Floats:
        """In proportion to how far each item's label could move the metric, or a difference.

        Neyman's allocation draws in proportion to it.
        """
        systems = self.inputs.systems
        if self.numeric:
            return np.asarray(np.ptp(self.amounts, axis=0))
        chances = [self.chances(one) for one in systems]
        if len(systems) == 1:
            sure = chances[0].max(axis=0) if chances[0].size else np.ones(len(self.inputs.gold))
            return np.asarray(np.sqrt((sure * (1 - sure)).clip(0)))
        if self.by_labels or len({own.shape for own in chances}) > 1 or not chances[0].size:
            return np.asarray(np.ptp(self.labels[1], axis=0) > 0, dtype=np.float64)
        return np.asarray(np.ptp(chances, axis=0).max(axis=0))

    @cached_property
    def strata(self) -> Ints:
        """By the doubt or, where all items have the same, by the answer."""
        values = self.doubt
        if not np.ptp(values):
            if not self.numeric:
                codes = self.labels[1][0] + 1
                ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
                return _numbered(np.minimum(ranks[codes], _MOST_CLASSES - 1))
            values = self.amounts[0]
        # The least value is an edge too, so that items with no doubt at all stay apart.
        edges = np.quantile(values, _EDGES)
        edges = np.append(edges, values.min()) if np.mean(values == values.min()) > 0.05 else edges
        return _numbered(np.searchsorted(np.unique(edges), values))


def _numbered(codes: Ints) -> Ints:
    """From 0, with none skipped."""
    return np.asarray((np.cumsum(np.bincount(codes) > 0) - 1)[codes])


def guesses_of(pool: Inputs, task: Task, deciding: Metric | None, options: Options) -> Guesses:
    """The guesses for a task with one class or number to an item. Any other is refused."""
    if task.learning.kind not in ("classes", "numbers") or task.learning.backtest:
        raise InputError(
            f"Items are drawn with unequal chances only for classes and numbers, and this is "
            f"{task.name}. Label a plain random sample, and score it with "
            f"{keyword('missing', 'drop')}."
        )
    if any(one.repeats for one in pool.systems) or "count" in pool.gold.columns:
        raise InputError(
            "A sample for labelling needs one answer to each item. Give one run alone."
        )
    by_labels = deciding is None or deciding.needs == "labels"
    thresholds = thresholds_of(options, [one.system for one in pool.systems])
    return Guesses(pool, task.learning.kind == "numbers", by_labels, thresholds)

"""Right and wrong calls per class: the tally behind precision, recall and their kin."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from goldbench.core.arrays import Bools, Floats, ratio
from goldbench.core.labels import label_key
from goldbench.core.metric import Metric, Textbook
from goldbench.core.tally import Tally
from goldbench.inference.assumptions import Violation
from goldbench.inference.intervals.dirichlet import Dirichlet
from goldbench.inference.resampling.samples import TallySample
from goldbench.tasks.rare_classes import rare_classes

TP, FP, FN, TN = range(4)
MOST_CLASSES = 10_000


@dataclass(frozen=True)
class Classes:
    """The classes that a `Confusion` counts, and how they are weighted and averaged."""

    names: tuple[str, ...]
    mix: tuple[float, ...] | None = None
    """Each class's share of the gold in deployment, to which the counts are restated."""
    all_count: bool = False
    """Whether averages include a class that is neither in the gold nor predicted."""


class Confusion(Tally):
    """Cells: (TP, FP, FN, TN) by class, each class against the rest."""

    frame: Classes

    @cached_property
    def _cells(self) -> Floats:
        if self.frame.mix is None:
            return self.sums
        tp, fp, fn, tn = np.moveaxis(self.sums, -2, 0)
        mix = np.array(self.frame.mix)
        inside, outside = ratio(mix, tp + fn), ratio(1 - mix, fp + tn)
        return np.stack([tp * inside, fp * outside, fn * inside, tn * outside], axis=-2)

    @property
    def tp(self) -> Floats:
        return self._cells[..., TP, :]

    @property
    def fp(self) -> Floats:
        return self._cells[..., FP, :]

    @property
    def fn(self) -> Floats:
        return self._cells[..., FN, :]

    @property
    def tn(self) -> Floats:
        return self._cells[..., TN, :]

    @cached_property
    def support(self) -> Floats:
        """The gold's count of each class."""
        return self.tp + self.fn

    @cached_property
    def present(self) -> Bools:
        """The classes that an average runs over."""
        return (self.support + self.fp > 0) | self.frame.all_count

    @cached_property
    def on_gold_classes(self) -> "Confusion":
        """Averaged over classes that no system's answers can add to."""
        return _OnGoldClasses(self._cells, replace(self.frame, mix=None))

    def pooled(self) -> "Confusion":
        """The counts of all classes added up, as one class."""
        cells = np.einsum("...ck,...k->...c", self._cells, self.present.astype(np.float64))
        return Confusion(cells[..., None], Classes(("all",)))

    def joint_frame(self, other: Self) -> Classes:
        names = {label_key(name): name for name in other.frame.names + self.frame.names}
        return Classes(tuple(names.values()))

    def reframed(self, frame: Classes) -> Self:
        """Every row is a true negative of a class that it has never heard of."""
        place = {label_key(name): code for code, name in enumerate(frame.names)}
        sums = np.zeros((*self.sums.shape[:-1], len(frame.names)))
        sums[..., TN, :] = self.sums[..., 0].sum(axis=-1, keepdims=True)
        for code, name in enumerate(self.frame.names):
            if label_key(name) in place:
                sums[..., place[label_key(name)]] = self.sums[..., code]
            elif self.sums[..., :TN, code].any():
                raise ValueError(f"the class {name} has no place among {frame.names}")
        return type(self)(sums, frame)

    def pseudo_key(self) -> Hashable | None:
        return tuple(seen.tobytes() for seen in self._seen)

    @property
    def _seen(self) -> tuple[Bools, Bools]:
        """The classes in the gold, and those on either side, before any restating."""
        in_gold = self.sums[TP] + self.sums[FN] > 0
        return in_gold, in_gold | (self.sums[FP] > 0) | self.frame.all_count

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats:
        if count is None:
            return self._pseudo_observations_per_class(rng, draws)
        pseudo = np.zeros((draws, *self.sums.shape))
        golds, calls = (np.flatnonzero(seen) for seen in self._seen)
        each = np.arange(draws)
        first = rng.integers(max(len(golds), 1), size=draws)
        for row in range(count if len(golds) else 0):
            # Successive rows take successive classes, so that two classes get one each.
            gold = golds[(first + row) % len(golds)]
            weight = rng.standard_exponential(draws)
            wrong = rng.permutation(each % 2 == 0)
            step = rng.integers(1, max(len(calls), 2), size=draws) * wrong
            call = calls[(np.searchsorted(calls, gold) + step) % len(calls)]
            pseudo[:, TN] += weight[:, None]
            pseudo[each, TN, gold] -= weight
            pseudo[each, np.where(wrong, FN, TP), gold] += weight
            pseudo[each, FP, call] += weight * wrong
            pseudo[each, TN, call] -= weight * (call != gold)
        return pseudo

    def _pseudo_observations_per_class(self, rng: np.random.Generator, draws: int) -> Floats:
        """Each class is judged alone, so all can share a positive and a negative pseudo-row."""
        member, outsider = rng.standard_exponential((2, draws))
        case = rng.permutation(draws) % 4
        hit, alarm = case % 2, case // 2
        cells = [member * hit, outsider * alarm, member * (1 - hit), outsider * (1 - alarm)]
        return np.stack(cells, axis=-1)[..., None]


class _OnGoldClasses(Confusion):
    @cached_property
    def present(self) -> Bools:
        return (self.support > 0) | self.frame.all_count

    def pooled(self) -> Confusion:
        """A stray label is a false alarm, but brings no true negatives with it."""
        pooled, unknown = super().pooled(), class_sum(self.fp * ~self.present)
        pooled.sums[..., FP, 0] += unknown
        pooled.sums[..., TN, 0] = np.maximum(pooled.sums[..., TN, 0] - unknown, 0)
        return pooled


def _rare_in_gold(sample: TallySample) -> Violation | None:
    sums = sample.tallied.buckets.sums
    return rare_classes(np.count_nonzero(sums[:, TP] + sums[:, FN], axis=0))


EVEN_AVERAGE = Dirichlet(debiased=True, check=_rare_in_gold)
"""The interval of an average that weighs every class the same."""


@dataclass(frozen=True)
class Clustered(Classes):
    """The classes of a `ClusteredConfusion`, with the design effect that is assumed for each."""

    design_effects: tuple[float, ...] = (1.0,)


class ClusteredConfusion(Confusion):
    """Confusion counts of outcomes that come many to an item.

    A pseudo-observation therefore stands for several.
    """

    frame: Clustered

    def pseudo_key(self) -> Hashable:
        return super().pseudo_key(), self.frame.design_effects

    def pseudo_observations(
        self, rng: np.random.Generator, draws: int, count: int | None
    ) -> Floats:
        return np.asarray(
            super().pseudo_observations(rng, draws, count) * self.frame.design_effects
        )


def class_sum(values: Floats) -> Floats:
    """Sums over the last axis, which runs over the classes."""
    return np.asarray(np.add.reduce(values, axis=-1))


def mean_over(values: Floats, weights: Floats | Bools) -> Floats:
    """An average over classes, in which an undefined class counts 0."""
    share = weights.astype(np.float64, copy=False)
    return ratio(class_sum(np.where(np.isnan(values), 0.0, values) * share), class_sum(share))


def averages(metric: Metric) -> list[Metric]:
    """The macro, micro and weighted forms of a per-class metric."""
    rate = metric.function

    def macro(c: Confusion, *parameter: float) -> Floats:
        return mean_over(rate(c, *parameter), c.present)

    def micro(c: Confusion, *parameter: float) -> Any:
        return rate(c.pooled(), *parameter)[..., 0]

    def weighted(c: Confusion, *parameter: float) -> Floats:
        return mean_over(rate(c, *parameter), c.support)

    def variant(function: Callable[..., Any], how: str, **traits: Any) -> Metric:
        return replace(
            metric,
            name=f"{metric.name}_{function.__name__}",
            summary=f"`{metric.name}` {how}.",
            function=function,
            per_class=False,
            textbook=Textbook(),
            **traits,
        )

    shared: dict[str, Any] = {"in_comparisons": lambda c: c.on_gold_classes}
    return [
        variant(
            macro,
            "of each class, averaged with equal weights",
            interval=EVEN_AVERAGE,
            class_average=True,
            **shared,
        ),
        variant(
            micro,
            "of the counts of all classes added up",
            interval=Dirichlet(pseudo_observations=1),
            **shared,
        ),
        variant(
            weighted,
            "of each class, averaged by its share of the gold",
            interval=Dirichlet(debiased=True),
            class_average=True,
        ),
    ]


def of_one_class(metric: Metric, index: int) -> Metric:
    """A per-class metric narrowed to one class."""
    rate, proportion = metric.function, metric.textbook.proportion

    def counts(c: Confusion) -> tuple[Any, Any]:
        assert proportion is not None
        successes, trials = proportion(c)
        return successes[..., index], trials[..., index]

    return replace(
        metric,
        function=lambda c: rate(c)[..., index],
        per_class=False,
        textbook=Textbook(proportion=counts if proportion else None),
    )

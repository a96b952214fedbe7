"""Annotations that were found, missed or spurious, item by item, and the rates that follow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Floats, Ints, members, ratio
from goldbench.core.metric import Metric, Textbook
from goldbench.core.rows import Rows
from goldbench.core.tally import Buckets
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.confusion import FP, Clustered, ClusteredConfusion, Confusion
from goldbench.tasks.rates import add_rates

_OVERALL = {
    "precision": (
        "Share of the predicted {0} that match one in the gold.",
        "no {0} were predicted",
    ),
    "recall": ("Share of the gold's {0} that are found.", "the gold has no {0}"),
    "f1": ("Harmonic mean of precision and recall, over all {0}.", "there are no {0}"),
    "f_beta": ("Like F1, with recall counting B times as much as precision.", "there are no {0}"),
}


def places(groups: Ints) -> Ints:
    """The position of each entry within its group: how many earlier entries are in the same one."""
    order = np.argsort(groups, kind="stable")
    ascending, result = groups[order], np.empty_like(order)
    result[order] = np.arange(len(order)) - np.searchsorted(ascending, ascending)
    return result


@dataclass(frozen=True, kw_only=True, eq=False)
class Annotations:
    """Arrays with an entry for each annotation of every item, in any order."""

    item: Ints
    label: Ints

    @cached_property
    def _by_item(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.item, kind="stable")
        return order, self.item[order]

    def within(self, items: Ints) -> tuple[Ints, Ints]:
        """The annotations of these items: each one's position in `items`, and its own position."""
        order, ascending = self._by_item
        owner, positions = members(ascending, items)
        return owner, order[positions]

    def plain(self, at: Ints, classes: NDArray[Any]) -> Any:
        """These annotations as a user's own metric gets them."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcomes(Annotations):
    """Matched annotations, each a true positive, a false positive or a false negative."""

    kind: Ints
    """`TP` for found, `FP` for spurious or `FN` for missed."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Matched(Rows):
    """One system's annotations matched against the gold's, with a row for each item.

    Matching is done once, for all items. Taking rows only chooses among them.
    """

    items: Ints
    outcomes: Outcomes
    sides: tuple[Annotations, Annotations]
    """The gold's and the system's."""
    classes: tuple[str, ...]

    def counts(self) -> Floats:
        """The unweighted number of each kind of outcome, (items, 3)."""
        owner, at = self.outcomes.within(self.items)
        return Buckets(owner, len(self)).cells(self.outcomes.kind[at], 3, None)

    def of_annotations(self, owner: Ints, buckets: Buckets) -> tuple[Buckets, Floats | None]:
        """The bucket and the weight of each annotation, which are those of its item."""
        own = buckets if buckets.index is None else Buckets(buckets.index[owner], buckets.size)
        return own, None if self.weights is None else self.weights[owner]


def design_effects(owner: Ints, label: Ints, classes: int) -> tuple[float, ...]:
    """The design effect that is assumed for each class, where the sample cannot tell.

    As for groups of rows, it is the geometric mean of one annotation and all those of its item.
    """
    cells, sizes = np.unique(owner.astype(np.int64) * classes + label, return_counts=True)
    noun, pairs = (np.bincount(cells % classes, sizes**power, classes) for power in (1, 2))
    return tuple(np.sqrt(np.nan_to_num(ratio(pairs, noun), nan=1.0)).tolist())


class ByClass(ClusteredConfusion):
    """Confusion counts of annotations by class. With no true negatives, that cell stays 0."""

    pools = False

    @classmethod
    def frame_for(cls, rows: Matched, focus: Callable[..., Any] | None) -> Clustered:
        names = ("all",) if cls.pools else rows.classes
        owner, at = rows.outcomes.within(rows.items)
        gold = rows.outcomes.kind[at] != FP
        label = rows.outcomes.label[at[gold]] * (not cls.pools)
        return Clustered(names, design_effects=design_effects(owner[gold], label, len(names)))

    @classmethod
    def count(cls, rows: Matched, buckets: Buckets, frame: Clustered) -> Floats:
        owner, at = rows.outcomes.within(rows.items)
        own, weights = rows.of_annotations(owner, buckets)
        k = len(frame.names)
        cell = rows.outcomes.kind[at] * k + rows.outcomes.label[at] * (not cls.pools)
        return own.cells(cell, 4 * k, weights).reshape(-1, 4, k)


class Overall(ByClass):
    """Confusion counts of annotations, with all classes pooled into one."""

    pools = True


def add_annotation_rates(catalogue: Catalogue, noun: str) -> Catalogue:
    """Adds the rates, whose plain names stand for all classes together.

    Returns their forms for each class. `noun` is the task's word for them, in the plural.
    """
    rates, by_class = Catalogue(), Catalogue()
    add_rates(rates, ByClass, _OVERALL)
    for rate in rates:
        if rate.per_class:
            summary, undefined = (text.format(noun) for text in _OVERALL[rate.name])
            # The textbook intervals of a proportion would take the annotations for independent.
            own = replace(rate, summary=summary, undefined=undefined, textbook=Textbook())
            by_class.add(own)
            catalogue.add(_overall(own))
        elif rate.name.endswith("_micro"):
            plain = catalogue.declaration(rate.name.removesuffix("_micro"))
            assert plain is not None
            catalogue.add(replace(plain, name=rate.name, summary=f"The same as `{plain.name}`."))
        else:
            catalogue.add(replace(rate, undefined=f"there are no {noun} to average over"))
    return by_class


def _overall(rate: Metric) -> Metric:
    def function(c: Confusion, *parameter: float) -> Any:
        return rate.function(c, *parameter)[..., 0]

    return replace(rate, form=Overall, function=function, per_class=False)

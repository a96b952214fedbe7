"""Each item's confusion matrix, and classification's metrics on the sum of them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from goldbench.core.arrays import Floats, Ints, members, ratio
from goldbench.core.labels import label_key
from goldbench.core.metric import Textbook
from goldbench.core.rows import Rows
from goldbench.core.tally import Buckets
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.classification.label_tally import LabelConfusion
from goldbench.tasks.classification.rows import LABELS, Classified
from goldbench.tasks.classification.task import CLASSIFICATION
from goldbench.tasks.confusion import Classes, Clustered, ClusteredConfusion


@dataclass(frozen=True, eq=False)
class Cells:
    """Runs of `count` tokens that are alike, in order of their item. -1 predicts no class."""

    item: Ints
    truth: Ints
    predicted: Ints
    count: Ints

    def take(self, at: Ints) -> "Cells":
        return Cells(self.item[at], self.truth[at], self.predicted[at], self.count[at])

    def of(self, items: Ints) -> "Cells":
        """Those of these items, which are numbered anew."""
        owner, at = members(self.item, items)
        return Cells(owner, self.truth[at], self.predicted[at], self.count[at])

    def merged(self, classes: int) -> "Cells":
        """With one entry for each cell of an item's matrix."""
        if not (self.count == 1).all():
            return self
        width = classes + 1
        codes = (self.item.astype(np.int64) * width + self.truth) * width + self.predicted + 1
        codes, count = np.unique(codes, return_counts=True)
        return Cells(codes // width**2, codes // width % width, codes % width - 1, count)

    def wrong(self) -> "Cells":
        return self.take(np.flatnonzero(self.truth != self.predicted))


@dataclass(frozen=True, kw_only=True, eq=False)
class Tokens(Rows):
    """One system's token labels against the gold's, as confusion cells for each item.

    The cells are made once, for all items. Taking rows only chooses among them.
    """

    items: Ints
    cells: Cells
    as_read: Cells
    """The same tokens in the reader's order."""
    classes: tuple[str, ...]

    def classified(self) -> tuple[Ints, Classified]:
        """Each cell's item, and the cells as weighted rows of a classification."""
        cells = self.cells.of(self.items)
        weights = cells.count * weights_or_ones(self)[cells.item]
        return cells.item, Classified(
            truth=cells.truth,
            predicted=cells.predicted,
            weights=np.asarray(weights),
            classes=self.classes,
            two_classes=len(self.classes) == 2,
        )


@dataclass(frozen=True, kw_only=True)
class Bunched(Clustered):
    design_effects: tuple[float, ...] = field(compare=False)
    moments: Floats = field(compare=False)
    """By kind (misses, false alarms, gold), power and class: sums over items of their count."""

    @classmethod
    def of(cls, names: tuple[str, ...], moments: Floats) -> Self:
        """A class's design effect lies between the errors seen together and all of it in an item.

        The geometric mean hedges between them, and does not change with an image's resolution.
        """
        sizes = np.nan_to_num(ratio(moments[:, 1], moments[:, 0]), nan=1.0)
        effects = np.sqrt(sizes[:2].max(axis=0) * sizes.max(axis=0))
        return cls(names, design_effects=tuple(effects.tolist()), moments=moments)


class TokenConfusion(ClusteredConfusion):
    """Confusion counts by class of tokens or pixels, which are clustered within their items."""

    frame: Bunched

    @classmethod
    def frame_for(cls, rows: Tokens, focus: Callable[..., Any] | None) -> Bunched:
        cells, k = rows.cells.of(rows.items), len(rows.classes)
        wrong = cells.wrong()
        alarms = wrong.take(np.flatnonzero(wrong.predicted >= 0))
        kinds = ((wrong, wrong.truth), (alarms, alarms.predicted), (cells, cells.truth))
        return Bunched.of(rows.classes, np.stack([_moments(*kind, k) for kind in kinds]))

    @classmethod
    def count(cls, rows: Tokens, buckets: Buckets, frame: Bunched) -> Floats:
        owner, cells = rows.classified()
        own = buckets if buckets.index is None else Buckets(buckets.index[owner], buckets.size)
        return LabelConfusion.count(cells, own, frame)

    def reframed(self, frame: Classes) -> Self:
        """The moments are those of its own items, whatever the new frame has."""
        place = {label_key(name): code for code, name in enumerate(self.frame.names)}
        codes = [place.get(label_key(name), -1) for name in frame.names]
        moments = np.where(np.less(codes, 0), 0.0, self.frame.moments[..., codes])
        return super().reframed(Bunched.of(frame.names, moments))

    def __add__(self, other: Self) -> Self:
        total = super().__add__(other)
        # Chunks share one frame, which already has the moments of them all.
        if self.frame is other.frame:
            return total
        moments = self.frame.moments + other.frame.moments
        return type(self)(total.sums, Bunched.of(self.frame.names, moments))


def _moments(cells: Cells, label: Ints, classes: int) -> Floats:
    """By class, the sum of each item's count of these tokens, and of its square."""
    keys, key = np.unique(cells.item.astype(np.int64) * classes + label, return_inverse=True)
    sizes = np.bincount(key, cells.count)
    return np.stack([np.bincount(keys % classes, sizes**power, classes) for power in (1, 2)])


def label_metrics(noun: str) -> Catalogue:
    """Classification's label metrics for tokens, less the intervals that assume independence."""
    catalogue = Catalogue()
    for metric in CLASSIFICATION.catalogue:
        if metric.form is LabelConfusion and metric.needs == LABELS:
            summary = metric.summary.replace("rows", f"{noun}s")
            catalogue.add(
                replace(metric, form=TokenConfusion, summary=summary, textbook=Textbook())
            )
    return catalogue

"""How the members of one class rank among all rows, and each row's influence on that."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from goldbench.core.arrays import Floats, Ints


@dataclass(frozen=True)
class OneVsRest:
    """One class against the rest. A row's cell says where it falls among the members' scores:
    cell 2i + 1 ties with the i-th distinct one, and cell 2i lies just below it.
    """

    members: Ints
    cell: Ints
    width: int

    @classmethod
    def of(cls, scores: Floats, members: Ints) -> Self:
        scores = np.ascontiguousarray(scores)
        distinct = np.unique(scores[members])
        edges = np.stack([distinct, np.nextafter(distinct, np.inf)], axis=1).ravel()
        return cls(members, np.searchsorted(edges, scores, "right"), len(edges) + 1)

    def histograms(self, weights: Floats) -> tuple[Floats, Floats]:
        """The weight of members, and of the others, in each cell."""
        own = np.bincount(self.cell[self.members], weights[self.members], self.width)
        rest = np.bincount(self.cell, weights, self.width) - own
        return own.astype(np.float64), np.maximum(rest, 0).astype(np.float64)

    def roc_auc(self, weights: Floats) -> tuple[float, Floats]:
        """The area under the ROC curve, and its derivative by each row's weight."""
        own, rest = self.histograms(weights)
        beaten = share_below(rest)
        auc = own @ beaten / own.sum()
        slopes = ((1 - share_below(own) - auc) / rest.sum())[self.cell]
        slopes[self.members] = (beaten[self.cell[self.members]] - auc) / own.sum()
        return float(auc), slopes

    def average_precision(self, weights: Floats) -> tuple[float, Floats]:
        """The average precision, and its derivative by each row's weight."""
        own, rest = self.histograms(weights)
        found = np.cumsum(own[::-1])[::-1]
        called = np.maximum(np.cumsum((own + rest)[::-1])[::-1], 1e-150)
        precision = found / called
        average = own @ precision / own.sum()
        # Any row lowers the precision of the members below it; a member also raises it.
        dilutes, adds = np.cumsum(own * precision / called), np.cumsum(own / called)
        slopes = -dilutes[self.cell]
        slopes[self.members] += (precision - average + adds)[self.cell[self.members]]
        return float(average), slopes / own.sum()


def share_below(histogram: Floats) -> Floats:
    """For each cell, the share of the weight that is below it, with half of its own."""
    return np.asarray((np.cumsum(histogram) - histogram / 2) / histogram.sum())

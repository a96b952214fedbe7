"""The rates of finding spans, and the share of right tags."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, ratio
from goldbench.core.metric import HIGH
from goldbench.core.tally import Buckets
from goldbench.inference.intervals.dirichlet import Dirichlet
from goldbench.tasks.annotations.outcomes import Matched, Overall, add_annotation_rates
from goldbench.tasks.base import weights_or_ones
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.confusion import FN, TP, Clustered

CATALOGUE = Catalogue()
BY_CLASS = add_annotation_rates(CATALOGUE, "spans")
TAGS = "tags"


@dataclass(frozen=True, kw_only=True, eq=False)
class Spanned(Matched):
    """One system's spans matched with the gold's, with a row for each sentence or document."""

    tokens: Floats | None = None
    """How many tags are right and how many wrong, (items, 2)."""

    def lacks(self, need: str) -> str | None:
        return "it needs a tag for each token" if need == TAGS and self.tokens is None else None


class Tokens(Overall):
    """Counts for token accuracy: a right tag counts as found, and a wrong one as missed."""

    @classmethod
    def frame_for(cls, rows: Matched, focus: Callable[..., Any] | None) -> Clustered:
        sizes = _tokens(rows).sum(axis=1)
        return Clustered(("all",), design_effects=(float(np.sqrt(sizes @ sizes / sizes.sum())),))

    @classmethod
    def count(cls, rows: Matched, buckets: Buckets, frame: Clustered) -> Floats:
        sums = np.zeros((buckets.size, 4, 1))
        for kind, counts in zip((TP, FN), _tokens(rows).T, strict=True):
            sums[:, kind, 0] = buckets.sums(counts * weights_or_ones(rows))
        return sums


def _tokens(rows: Matched) -> Floats:
    assert isinstance(rows, Spanned) and rows.tokens is not None
    return rows.tokens


@CATALOGUE.metric(
    Tokens, best=HIGH, range=(0, 1), needs=TAGS, interval=Dirichlet(pseudo_observations=None)
)
def token_accuracy(c: Tokens) -> Floats:
    """Share of tokens whose tag is the gold's, those outside any span included."""
    return ratio(c.tp, c.support)[..., 0]

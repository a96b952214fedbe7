"""The task `clustering`: how its inputs are prepared, and what it declares to the registry."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from goldbench.core.arrays import Floats, Ints, effective_count, ratio
from goldbench.core.errors import InputError, keyword, quoted
from goldbench.core.inputs import Inputs
from goldbench.core.metric import HIGH
from goldbench.core.options import Options
from goldbench.core.rows import Rows
from goldbench.core.tally import Buckets, Tally
from goldbench.inference.intervals.wilson import WilsonJackknife
from goldbench.tasks.base import (
    Learning,
    Task,
    answer_column,
    weights_of,
    weights_or_ones,
)
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.options import NA
from goldbench.tasks.problem import Problem, Sampling

CATALOGUE = Catalogue()
MOST_PAIRINGS = 50_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Clustered(Rows):
    pairing: Ints
    """Each row's place in `Pairings`."""
    pairings: "Pairings"


class Pairings(NamedTuple):
    """The (class, cluster) pairs that occur, in order of class."""

    gold: Ints
    cluster: Ints


class Contingency(Tally):
    """Cells: the weight of each pairing."""

    frame: Pairings

    @classmethod
    def frame_for(cls, rows: Clustered, focus: Callable[..., Any] | None) -> Pairings:
        return rows.pairings

    @classmethod
    def count(cls, rows: Clustered, buckets: Buckets, frame: Pairings) -> Floats:
        return buckets.cells(rows.pairing, len(frame.gold), rows.weights)

    def by(self, codes: Ints, combine: np.ufunc = np.add) -> Floats:
        order = np.argsort(codes, kind="stable")
        starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        return np.asarray(combine.reduceat(self.sums[..., order], starts, axis=-1))

    @cached_property
    def total(self) -> Floats:
        return np.asarray(self.sums.sum(axis=-1))

    @cached_property
    def margins(self) -> tuple[Floats, Floats, Floats]:
        """The sizes of the classes, of the clusters and of the pairings."""
        return self.by(self.frame.gold), self.by(self.frame.cluster), self.sums

    @cached_property
    def information(self) -> tuple[Floats, Floats, Floats]:
        """The entropy of the classes, that of the clusters, and their mutual information."""
        shares = (sizes / sizes.sum(axis=-1, keepdims=True) for sizes in self.margins)
        gold, cluster, joint = (-scipy.special.xlogy(share, share).sum(axis=-1) for share in shares)
        return gold, cluster, np.maximum(gold + cluster - joint, 0)


def _unseen_information(rows: Clustered) -> float:
    """The mutual information that a sparse table may show in excess, after the jackknife.

    Pairings that were seen once hold about as much weight as those never seen (Good-Turing).
    At worst it is spread evenly over them all; the jackknife allows for twice those seen once.
    """
    counts = np.bincount(rows.pairing)
    seen, lone = np.flatnonzero(counts), counts == 1
    if not lone.any():
        return 0.0
    cells = np.prod([len(np.unique(codes[seen])) for codes in rows.pairings])
    share = np.average(lone[rows.pairing], weights=rows.weights)
    return float(share * max(0, np.log((cells - len(seen) + lone.sum()) / (2 * lone.sum()))))


_WILSON = WilsonJackknife(trials=lambda rows: effective_count(weights_or_ones(rows)), debiased=True)


def _of_information(gold: float, cluster: float) -> WilsonJackknife:
    """The interval for mutual information over this mix of the two entropies."""

    def overstated(rows: Clustered, c: Contingency) -> float:
        entropy = gold * c.information[0] + cluster * c.information[1]
        return float(_unseen_information(rows) / entropy)

    return replace(_WILSON, overstated=overstated)


_index = partial(
    CATALOGUE.metric,
    Contingency,
    best=HIGH,
    range=(0, 1),
    interval=_WILSON,
    undefined="there is only one class and one cluster",
)


@_index(range=(-1, 1), undefined="both sides put all rows together, or both put each row alone")
def ari(c: Contingency) -> Floats:
    """Adjusted Rand index: agreement on which pairs of rows belong together. Chance is 0."""
    gold, cluster, both = (np.vecdot(sizes, sizes - 1) for sizes in c.margins)
    every = c.total * (c.total - 1)
    return ratio(
        2 * (both * every - gold * cluster), gold * (every - cluster) + cluster * (every - gold)
    )


@_index(interval=_of_information(0.5, 0.5))
def nmi(c: Contingency) -> Floats:
    """Mutual information over the mean of the two entropies. It grows with more clusters."""
    gold, cluster, mutual = c.information
    return ratio(2 * mutual, gold + cluster)


@_index(interval=_of_information(0.5, 0.5))
def v_measure(c: Contingency) -> Floats:
    """Harmonic mean of homogeneity and completeness, which equals `nmi`."""
    return nmi(c)


@_index(undefined="the gold holds only one class", interval=_of_information(1, 0))
def homogeneity(c: Contingency) -> Floats:
    """How far each cluster holds a single class."""
    gold, _, mutual = c.information
    return ratio(mutual, gold)


@_index(undefined="there is only one cluster", interval=_of_information(0, 1))
def completeness(c: Contingency) -> Floats:
    """How far each class lies in a single cluster."""
    _, cluster, mutual = c.information
    return ratio(mutual, cluster)


@_index()
def purity(c: Contingency) -> Floats:
    """Share of rows that belong to the commonest class of their cluster."""
    return ratio(c.by(c.frame.cluster, np.maximum).sum(axis=-1), c.total)


@dataclass(frozen=True, kw_only=True, eq=False)
class Clustering(Problem[Clustered]):
    def losses(self, rows: Clustered) -> Floats:
        """The share of its cluster by which a row's class falls short of the commonest."""
        cluster = rows.pairings.cluster
        sizes = np.bincount(rows.pairing, rows.weights, len(cluster))
        largest = np.zeros(cluster.max() + 1)
        np.maximum.at(largest, cluster, sizes)
        return ratio(largest[cluster] - sizes, np.bincount(cluster, sizes)[cluster])[rows.pairing]

    def describe(self, rows: Clustered, items: Ints) -> Mapping[str, Sequence[Any]]:
        return {"truth": [self.classes[code] for code in rows.pairings.gold[rows.pairing[items]]]}

    def arguments(self, rows: Clustered, needs: str) -> tuple[Any, Any]:
        return rows.pairings.gold[rows.pairing], rows.pairings.cluster[rows.pairing]


def prepare(inputs: Inputs, options: Options) -> Clustering:
    gold, weights = inputs.gold.columns["truth"].labels(), weights_of(inputs.gold)
    if weights is not None and (weights % 1).any():
        # Pairs are counted as n(n - 1), which takes a weight for a number of rows.
        weights = weights * weights.sum() / (weights @ weights)
    systems = {}
    for system in inputs.systems:
        column = answer_column(system)
        found = column.labels()
        if found.codes.min() < 0:
            raise InputError(
                f"is empty, and no cluster is wrong in itself. Pass {keyword('missing', 'drop')}.",
                at=column.place(int(found.codes.argmin())),
            )
        width = len(found.names)
        cells, pairing = np.unique(gold.codes * np.intp(width) + found.codes, return_inverse=True)
        if len(cells) > MOST_PAIRINGS:
            raise InputError(
                f"{quoted(column.name)} and the gold meet in {len(cells):,} pairs of cluster and "
                f"class, and the limit is {MOST_PAIRINGS:,}. Check that neither holds ids."
            )
        pairings = Pairings(cells // width, cells % width)
        systems[system.system] = Clustered(pairing=pairing, pairings=pairings, weights=weights)
    defaults = ("ari", "nmi", "v_measure", "purity")
    return Clustering(
        systems=systems,
        items=inputs.gold,
        defaults=defaults,
        classes=gold.names,
        sampling=Sampling(poolable=False),
    )


CLUSTERING = Task(
    name="clustering",
    catalogue=CATALOGUE,
    prepare=prepare,
    options=(NA,),
    learning=Learning(kind="clusters"),
)

"""Retrieval metrics, as trec_eval defines them. Each gives a value for every judged query."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import numpy as np

from goldbench.core.arrays import Floats, Ints, ratio
from goldbench.core.metric import HIGH, Form, Parameter
from goldbench.core.rows import Rows
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.retrieval.ranking import Ranking

RECALL_LEVELS = tuple(tenths / 10 for tenths in range(11))

_DEPTH = Parameter("k", 1, math.inf, "10", whole=True)
_ANY_DEPTH = replace(_DEPTH, optional=True)
_RECALL = Parameter("r", 0, 1, "0.5", optional=True)

_OTHER_NAMES = {
    "map": "AP",
    "map_cut": "AP",
    "mrr": "RR",
    "recip_rank": "RR",
    "ndcg_cut": "nDCG",
    "precision": "P",
    "recall": "R",
    "hit_rate": "Success",
    "set_p": "SetP",
    "set_recall": "SetR",
    "set_f": "SetF",
    "iprec_at_recall": "IPrec",
    "11pt_avg": "IPrec",
}
_NAME_AND_NUMBER = re.compile(r"(.+?)(?:[@_.]([0-9][0-9.,]*))?", re.DOTALL)

PerQuery = Callable[..., Floats]


def _respelled(spelling: str) -> str:
    """`ndcg_cut_10` and `ndcg_cut.10` as `nDCG@10`."""
    parts = _NAME_AND_NUMBER.fullmatch(spelling)
    if parts is None:
        return spelling
    name, number = _OTHER_NAMES.get(parts[1].casefold(), parts[1]), parts[2]
    if number is None:
        return name
    return f"{name}@{number.rstrip('0').rstrip('.') if '.' in number else number}"


CATALOGUE = Catalogue(respell=_respelled)


@dataclass(frozen=True, kw_only=True, eq=False)
class Queries(Rows):
    """Some of the queries of a ranking."""

    positions: Ints
    ranking: Ranking

    def values(self, metric: PerQuery, *parameter: float | None) -> Floats:
        known = self.ranking.values
        if (metric, parameter) not in known:
            known[metric, parameter] = metric(self.ranking, *parameter)
        return known[metric, parameter][self.positions]


def _metric(name: str, parameter: Parameter | None = None) -> Callable[[PerQuery], PerQuery]:
    def declare(function: PerQuery) -> PerQuery:
        @CATALOGUE.metric(Form.PER_UNIT, name=name, best=HIGH, range=(0, 1), parameter=parameter)
        @wraps(function)
        def of_queries(queries: Queries, *argument: float | None) -> Floats:
            return queries.values(function, *argument)

        return function

    return declare


def _share(part: Any, whole: Any) -> Floats:
    """A query with nothing to find, or with nothing retrieved, counts 0."""
    return np.nan_to_num(ratio(part, whole))


def _within(rank: Ints, depth: int | None) -> Any:
    return rank <= float(depth or math.inf)


@_metric("nDCG", _ANY_DEPTH)
def normalised_gain(run: Ranking, depth: int | None) -> Floats:
    """Grades discounted by log2(rank + 1), as a share of the best ranking's total."""
    gold = run.judgments

    def gain(query: Ints, rank: Ints, grade: Floats) -> Floats:
        counts = _within(rank, depth) & (grade > 0)
        return gold.sums(grade[counts] / np.log2(rank[counts] + 1), query[counts])

    ideal = gain(gold.query, gold.ideal_rank, gold.grade)
    return _share(gain(run.query, run.rank, run.grade), ideal)


@_metric("AP", _ANY_DEPTH)
def average_precision(run: Ranking, depth: int | None) -> Floats:
    """Precision at the rank of each relevant document, averaged; 0 for one not retrieved."""
    precisions = run.hit_number / run.hit_rank * _within(run.hit_rank, depth)
    return _share(run.over_hits(precisions), run.judgments.relevant)


@_metric("RR", _ANY_DEPTH)
def reciprocal_rank(run: Ranking, depth: int | None) -> Floats:
    """One over the rank of the first relevant document."""
    return run.over_hits(((run.hit_number == 1) & _within(run.hit_rank, depth)) / run.hit_rank)


@_metric("P", _DEPTH)
def precision(run: Ranking, depth: int) -> Floats:
    """Share of the first k places that hold a relevant document."""
    return run.over_hits(_within(run.hit_rank, depth)) / float(depth)


@_metric("R", _DEPTH)
def recall(run: Ranking, depth: int) -> Floats:
    """Share of the relevant documents that are in the first k places."""
    return _share(run.over_hits(_within(run.hit_rank, depth)), run.judgments.relevant)


@_metric("Rprec")
def r_precision(run: Ranking) -> Floats:
    """Precision in the first R places, where the query has R relevant documents."""
    relevant = run.judgments.relevant
    return _share(run.over_hits(run.hit_rank <= relevant[run.hit_query]), relevant)


@_metric("Bpref")
def binary_preference(run: Ranking) -> Floats:
    """How seldom documents judged not relevant come before relevant ones; ignores the unjudged."""
    gold = run.judgments
    is_miss = (run.grade >= 0) & ~run.is_hit
    misses = gold.sums(is_miss.astype(np.float64), run.query)
    ahead = np.cumsum(is_miss)[run.is_hit] - (np.cumsum(misses) - misses)[run.hit_query]
    most = np.minimum(gold.relevant, gold.irrelevant)[run.hit_query]
    return _share(run.over_hits(1 - _share(np.minimum(ahead, most), most)), gold.relevant)


@_metric("Success", _DEPTH)
def success(run: Ranking, depth: int) -> Floats:
    """Whether a relevant document is in the first k places."""
    return np.sign(run.over_hits(_within(run.hit_rank, depth)))


@_metric("Judged", _DEPTH)
def judged(run: Ranking, depth: int) -> Floats:
    """Share of the documents in the first k places that were judged, relevant or not."""
    seen = run.judgments.sums(None, run.query[_within(run.rank, depth) & (run.grade >= 0)])
    return _share(seen, np.minimum(run.retrieved, float(depth)))


@_metric("IPrec", _RECALL)
def interpolated_precision(run: Ranking, level: float | None) -> Floats:
    """Highest precision at a recall of r or more. Without r, its mean at 0, 0.1, ... 1."""
    if level is None:
        return np.asarray(np.mean([interpolated_precision(run, r) for r in RECALL_LEVELS], axis=0))
    # trec_eval 9 turns a recall into a number of documents this way; version 10 rounds.
    needed = np.floor(level * run.judgments.relevant + 0.9)
    enough = run.hit_number >= needed[run.hit_query]
    best = np.zeros(len(needed))
    np.maximum.at(best, run.hit_query[enough], (run.hit_number / run.hit_rank)[enough])
    return best


@_metric("SetP")
def set_precision(run: Ranking) -> Floats:
    """Share of all retrieved documents that are relevant."""
    return _share(run.over_hits(None), run.retrieved)


@_metric("SetR")
def set_recall(run: Ranking) -> Floats:
    """Share of the relevant documents that were retrieved at any rank."""
    return _share(run.over_hits(None), run.judgments.relevant)


@_metric("SetF")
def set_f(run: Ranking) -> Floats:
    """Harmonic mean of SetP and SetR, within each query."""
    return _share(2 * run.over_hits(None), run.retrieved + run.judgments.relevant)

"""Retrieval metrics, as trec_eval defines them. Each gives a value for every judged query."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import numpy as np

from goldbench.core.arrays import Bools, Floats, Ints, ratio
from goldbench.core.errors import InputError, quoted
from goldbench.core.metric import HIGH, Form, Metric, Parameter
from goldbench.core.rows import Rows
from goldbench.tasks.catalogue import Catalogue
from goldbench.tasks.retrieval.ranking import Ranking

RECALL_LEVELS = tuple(tenths / 10 for tenths in range(11))

_DEPTH = Parameter("k", 1, math.inf, "10", whole=True)
_ANY_DEPTH = replace(_DEPTH, optional=True)
_MULTIPLE = Parameter("x", 0, math.inf, "2")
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
    "rprec_mult": "RprecMult",
    "relative_p": "RelativeP",
    "set_relative_p": "SetRelativeP",
    "set_map": "SetAP",
    "gm_map": "GMAP",
    "gm_bpref": "GMBpref",
}
_COUNTS = ("num_q", "num_ret", "num_rel", "num_rel_ret", "num_nonrel_judged_ret")
_UNSUPPORTED = (
    *("runid", "relstring", "utility", "g", "bing", "ndcg_rel", "rndcg", "ndcg_p", "yaap"),
    *("rbp", "rbp_resid", "unj"),
)
# trec_eval's floor under a geometric mean, and its smoothing in infAP.
_EPSILON = 1e-5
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


class _TrecCatalogue(Catalogue):
    def find(self, spelling: str) -> Metric | None:
        """A measure of trec_eval's that is left out should not be taken for a misspelling."""
        name = _respelled(spelling.strip()).partition("@")[0].casefold()
        if name in (*_COUNTS, *_UNSUPPORTED):
            why = ", since it is a total and not a score" if name in _COUNTS else ""
            raise InputError(
                f"{quoted(spelling)} is a measure of trec_eval that goldbench does not support"
                f"{why}. `goldbench metrics` lists those that it does; or give your own function."
            )
        return super().find(spelling)


CATALOGUE = _TrecCatalogue(respell=_respelled)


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


@_metric("RprecMult", _MULTIPLE)
def precision_at_multiple(run: Ranking, multiple: float) -> Floats:
    """Precision in the first xR places, where the query has R relevant documents."""
    depth = np.floor(multiple * run.judgments.relevant + 0.9)
    return _share(run.over_hits(run.hit_rank <= depth[run.hit_query]), depth)


@_metric("RelativeP", _DEPTH)
def relative_precision(run: Ranking, depth: int) -> Floats:
    """Relevant documents in the first k places, as a share of the most there could be."""
    most = np.minimum(run.judgments.relevant, float(depth))
    return _share(run.over_hits(_within(run.hit_rank, depth)), most)


def _ahead_of_hits(run: Ranking, counts: Bools) -> Floats:
    """For each hit, how many of the marked documents of its query rank at or above it."""
    totals = run.judgments.sums(counts.astype(np.float64), run.query)
    return np.asarray(np.cumsum(counts)[run.is_hit] - (np.cumsum(totals) - totals)[run.hit_query])


@_metric("infAP")
def inferred_average_precision(run: Ranking) -> Floats:
    """AP estimated from a sampled pool, whose unjudged documents have a negative grade."""
    # Yilmaz and Aslam 2006: the pooled documents above a hit are as relevant as the judged ones.
    pooled = _ahead_of_hits(run, np.ones_like(run.is_hit)) - 1
    judged = _ahead_of_hits(run, run.grade >= 0) - 1
    relevant = (run.hit_number - 1 + _EPSILON) / (judged + 2 * _EPSILON)
    return _share(run.over_hits((1 + pooled * relevant) / run.hit_rank), run.judgments.relevant)


@_metric("Bpref")
def binary_preference(run: Ranking) -> Floats:
    """How seldom documents judged not relevant come before relevant ones; ignores the unjudged."""
    gold = run.judgments
    ahead = _ahead_of_hits(run, (run.grade >= 0) & ~run.is_hit)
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


@_metric("SetRelativeP")
def set_relative_precision(run: Ranking) -> Floats:
    """Relevant documents retrieved, as a share of the most there could be."""
    return _share(run.over_hits(None), np.minimum(run.retrieved, run.judgments.relevant))


@_metric("SetAP")
def set_average_precision(run: Ranking) -> Floats:
    """SetP times SetR, within each query."""
    return set_precision(run) * set_recall(run)


def _geometric_mean(values: Floats, weights: Floats | None) -> Floats:
    """Without weights, each query's own value, by which the worst queries are found."""
    if weights is None:
        return values
    logs = np.log(np.maximum(values, _EPSILON))
    return np.asarray(np.exp(ratio(weights @ logs, weights.sum(axis=-1))))


@CATALOGUE.metric(Form.WEIGHTED_ROWS, name="GMAP", best=HIGH, range=(0, 1))
def geometric_average_precision(queries: Queries, weights: Floats | None = None) -> Floats:
    """Geometric mean of AP, which stresses the hardest queries."""
    return _geometric_mean(queries.values(average_precision, None), weights)


@CATALOGUE.metric(Form.WEIGHTED_ROWS, name="GMBpref", best=HIGH, range=(0, 1))
def geometric_binary_preference(queries: Queries, weights: Floats | None = None) -> Floats:
    """Geometric mean of Bpref."""
    return _geometric_mean(queries.values(binary_preference), weights)

"""Finds the rank of each judged document in a run.

No metric needs more than that, so the other documents, nearly all of a run, are only counted.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from goldbench.core.arrays import Bools, Floats, Ints, ranges
from goldbench.core.errors import InputError, counted, quoted
from goldbench.core.inputs import Children, refuse_missing
from goldbench.io.align.nesting import ids_of
from goldbench.tasks.retrieval.judgments import Judgments, counted_within
from goldbench.tasks.retrieval.pairs import PairIndex

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, kw_only=True, eq=False)
class Results:
    """A retrieval run, line by line: each result's query, document and score."""

    query: Ints
    document: "pl.Series"
    score: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Ranking:
    """The judged documents that a run retrieved, by query and then by rank."""

    judgments: Judgments
    results: Results
    query: Ints
    rank: Ints
    grade: Floats
    retrieved: Floats
    """How many documents, judged or not, each judged query got."""
    tied: Ints
    """Queries in which a relevant document shares its score with another document."""
    misranked: Ints
    """Queries whose stated ranks contradict their scores."""
    values: dict[Any, Floats] = field(default_factory=dict)
    """Each metric's value for every query, kept because slices and tests ask again."""

    @cached_property
    def is_hit(self) -> Bools:
        return self.grade >= self.judgments.level

    @cached_property
    def hit_query(self) -> Ints:
        return self.query[self.is_hit]

    @cached_property
    def hit_rank(self) -> Ints:
        return self.rank[self.is_hit]

    @cached_property
    def hit_number(self) -> Ints:
        """Which relevant document of its query each hit is, from 1."""
        return counted_within(self.hit_query)

    def over_hits(self, values: Any) -> Floats:
        """For each query, the total of a value given for each relevant document retrieved."""
        return self.judgments.sums(values, self.hit_query)


def rank_run(system: Children, judgments: Judgments) -> Ranking:
    """Finds the rank of each judged document in a run, breaking ties by id as trec_eval does."""
    results = _results(system)
    lines, grade = _judged_lines(system, results, judgments)
    order = _score_order(results)
    query, score = results.query[order], results.score[order]
    if isinstance(order, slice):
        places = lines
    else:
        place_of = np.empty_like(order)
        place_of[order] = np.arange(len(order))
        places = place_of[lines]
    opens_query = _differs(query)
    opens_tie = opens_query | _differs(score)
    places, is_tied = _ties_broken(places, np.flatnonzero(opens_tie), results.document, order)
    starts = np.flatnonzero(opens_query)
    sizes = np.diff(starts, append=len(query))
    rank = places - starts[np.searchsorted(starts, places, side="right") - 1] + 1
    own = results.query[lines]
    by_rank = np.argsort(own.astype(np.int64) * (len(query) + 1) + rank)
    misranked = query[:0]
    if "rank" in system.columns:
        stated = system.columns["rank"].numbers()[order]
        misranked = query[1:][(stated[1:] < stated[:-1]) & opens_tie[1:] & ~opens_query[1:]]
    return Ranking(
        judgments=judgments,
        results=results,
        query=own[by_rank],
        rank=rank[by_rank],
        grade=grade[by_rank],
        retrieved=np.bincount(query[starts], sizes, len(judgments.names)).astype(np.float64),
        tied=np.unique(own[is_tied & (grade > 0)]),
        misranked=np.unique(misranked),
    )


def _results(system: Children) -> Results:
    score = system.columns["score"]
    # An infinite score, such as the log of a zero probability, still has its place in the order.
    if (missing := score.missing(numeric=True)) is not None:
        rows = np.flatnonzero(missing)
        infinite = [text in ("inf", "-inf") for text in score.take(rows).texts()]
        refuse_missing(score.take(rows[~np.array(infinite)]), "score", numeric=True)
    return Results(
        query=system.item.astype(np.int32, copy=False),
        document=ids_of(system.columns["document"], "document"),
        score=score.numbers(),
    )


def _judged_lines(system: Children, results: Results, gold: Judgments) -> tuple[Ints, Floats]:
    index = PairIndex(results.query, results.document)
    repeats, _ = index.repeats()
    if len(repeats):
        line = int(repeats[0])
        raise InputError(
            f"lists {quoted(results.document[line])} a second time for query "
            f"{quoted(gold.names[int(results.query[line])])} "
            f"({counted(len(repeats), 'such row')}).\nKeep each document once for each query, "
            "with its best score.",
            at=system.columns["document"].place(line),
        )
    lines, judged = index.find(gold.query, gold.document)
    return lines, gold.grade[judged]


def _score_order(results: Results) -> Ints | slice:
    """The lines with each query's together, best score first. Most runs are written that way."""
    import polars as pl

    query, score = results.query, results.score
    opens = _differs(query)
    together = np.bincount(query[opens]).max(initial=0) <= 1
    if together and (opens[1:] | (score[1:] <= score[:-1])).all():
        return slice(None)
    lines = pl.DataFrame({"query": query, "score": score})
    order = lines.select(pl.arg_sort_by("query", "score", descending=[False, True]))
    return order.to_series().to_numpy().astype(np.intp)


def _ties_broken(
    places: Ints, starts: Ints, document: "pl.Series", order: Ints | slice
) -> tuple[Ints, Bools]:
    """Where these places go once equal scores are put in descending order of document id.

    `starts` holds the first place of each stretch of equal scores. Also says which were in a tie.
    """
    import polars as pl

    edges = np.append(starts, len(document))
    stretch = np.searchsorted(starts, places, side="right") - 1
    is_tied = edges[stretch + 1] - edges[stretch] > 1
    if not is_tied.any():
        return places, is_tied
    ties = np.unique(stretch[is_tied])
    tie, members = ranges(edges[ties], edges[ties + 1] - edges[ties])
    lines = members if isinstance(order, slice) else order[members]
    by_id = pl.DataFrame({"tie": tie, "document": document.gather(lines)}).select(
        pl.arg_sort_by("tie", "document", descending=[False, True])
    )
    moved = np.empty_like(members)
    moved[by_id.to_series().to_numpy()] = members
    places = places.copy()
    places[is_tied] = moved[np.searchsorted(members, places[is_tied])]
    return places, is_tied


def _differs(values: NDArray[Any]) -> Bools:
    """Whether each value is unlike the one before. The first is."""
    differs = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs

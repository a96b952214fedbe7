"""Queries that count in a way the reader might not expect."""

from collections.abc import Iterator, Sequence

import numpy as np

from goldbench.core.errors import counted, listed
from goldbench.core.findings import FindingType
from goldbench.core.result import Finding
from goldbench.tasks.direction import SCORES_REVERSED, SURE
from goldbench.tasks.retrieval.judgments import Judgments
from goldbench.tasks.retrieval.ranking import Ranking

QUERY_WITHOUT_RELEVANT = FindingType(
    "query-without-relevant", "warning", "A query has no relevant document, and counts 0."
)
QUERY_NOT_JUDGED = FindingType(
    "query-not-judged", "info", "A run has queries with no judgments, which were left out."
)
QUERY_WITHOUT_RESULTS = FindingType(
    "query-without-results", "warning", "A run has no results for a judged query, which counts 0."
)
RANK_CONTRADICTS_SCORE = FindingType(
    "rank-contradicts-score",
    "warning",
    "A run's ranks contradict its scores, and the scores were followed.",
)
TIED_SCORES = FindingType(
    "tied-scores",
    "info",
    "Relevant documents tie with others, and ties were broken as in trec_eval.",
)

NO_DOCUMENT_JUDGED = FindingType(
    "no-document-judged",
    "warning",
    "None of a run's documents has a judgment.",
    "Check that both write document ids the same way.",
)

_MOST_IN_EVIDENCE = 1000
_MANY_TIES = 0.25


def about_judgments(judgments: Judgments) -> Iterator[Finding]:
    """Warns of queries that have no relevant document in the relevance judgments."""
    if barren := judgments.names.filter(judgments.relevant == 0).to_list():
        at_level = f" of grade {judgments.level} or more" if judgments.level > 1 else ""
        yield _naming(
            barren,
            QUERY_WITHOUT_RELEVANT,
            f"No relevant document{at_level} was judged for",
            "Such a query counts 0, as in trec_eval"
            + (", except in nDCG, which uses every grade." if at_level else "."),
        )


def not_judged(key: str, system: str, queries: Sequence[str]) -> Finding:
    """The finding that a run's queries with no relevance judgments were left out."""
    lead = f"{system} has results but there are no judgments for"
    return _naming(queries, QUERY_NOT_JUDGED, lead, f"Such a {key} is left out.")


def about_run(system: str, run: Ranking) -> Iterator[Finding]:
    """Findings on a run's unanswered queries, ranks, reversed or tied scores and unjudged ids."""
    names = run.judgments.names
    if unanswered := names.filter(run.retrieved == 0).to_list():
        yield _naming(
            unanswered,
            QUERY_WITHOUT_RESULTS,
            f"{system} has no results for",
            "A judged query with no results counts 0, as with trec_eval -c.",
        )
    if len(run.misranked):
        yield _naming(
            names.gather(run.misranked).to_list(),
            RANK_CONTRADICTS_SCORE,
            f"In {system}, the rank column contradicts the scores for",
            "The highest score was put first. If the scores are distances, negate them.",
        )
    yield from _reversed(system, run)
    if len(run.tied) > _MANY_TIES * len(names):
        yield _naming(
            names.gather(run.tied).to_list(),
            TIED_SCORES,
            f"In {system}, a relevant document has the same score as another for",
            "Ties were put in descending order of document id, as in trec_eval.",
        )
    if np.any(run.retrieved) and not len(run.query):
        yield NO_DOCUMENT_JUDGED(
            f"None of the documents of {system} was judged, so every metric is 0. It has ids "
            f"such as {listed(run.results.document.head(2).to_list())}, and the judgments have "
            f"{listed(run.judgments.document.head(2).to_list())}."
        )


def _reversed(system: str, run: Ranking) -> Iterator[Finding]:
    """Warns if a run ranks relevant documents lower than chance would.

    By chance, a query's relevant documents lie halfway down its results on average.
    """
    hits = run.over_hits(None)
    mixed = (hits > 0) & (hits < run.retrieved)
    depth = run.over_hits((run.hit_rank - 0.5) / run.retrieved[run.hit_query])[mixed] / hits[mixed]
    error = np.sqrt((1 / (12 * hits[mixed])).sum())
    if len(depth) and depth.mean() > 0.55 and (depth - 0.5).sum() > SURE * error:
        yield SCORES_REVERSED.doubt(
            f"The scores of {system} seem to run the wrong way: relevant documents lie "
            f"{depth.mean():.0%} of the way down its results, which is worse than chance.",
            "If the scores are distances or ranks, negate them. Nothing was flipped.",
            {"system": system},
            note=f"the scores of {system} seem to run the wrong way",
            system=system,
        )


def _naming(queries: Sequence[str], kind: FindingType, lead: str, remedy: str) -> Finding:
    message = f"{lead} {counted(len(queries), 'query')}: {listed(queries)}."
    evidence = {"count": len(queries), "queries": queries[:_MOST_IN_EVIDENCE]}
    return kind(message, remedy, evidence)

"""Tells the forms of judgments and runs apart, from their first line or their first entry."""

import re
from collections.abc import Mapping
from itertools import islice
from numbers import Real
from typing import Any

from goldbench.core.roles import Role
from goldbench.io.formats.glance import column_names, first_line, header
from goldbench.io.names import folded, is_usual

DOCUMENT_ROLE = Role("document", of_children=True, help="Retrieval: column of documents.")
RANK_ROLE = Role("rank", of_children=True, help="Retrieval: column of ranks, from the top.")
QUERY = ("query_id", "qid", "q_id", "queryid", "topic_id", "question_id", "topic", "query")
DOCUMENT = (
    *("docno", "document_id", "doc_id", "docid", "corpus_id", "did", "pid", "passage_id"),
    *("item_id", "itemid", "document", "doc", "item"),
)
USER = ("user_id", "userid", "user")
"""To a recommender, a user is the query."""
RANK = ("rank", "position")
RESULTS = ("retrieved", "ranking")
GRADE = ("relevance", "grade", "rel", "relevant", "judgment", "judgement")

_JSON_TEXT = r'"(?:[^"\\]|\\.)*"'
_KEYED_JSON = re.compile(rf"\s*\{{\s*{_JSON_TEXT}\s*:\s*[{{\[]")
# With such a field, `{id: {field: number}}` is records keyed by their ids.
_ANSWER_FIELDS = ("truth", "gold", "label", "y_true")
_GRADED_JSON = re.compile(rf"\s*\{{\s*({_JSON_TEXT})\s*:\s*\{{\s*{_JSON_TEXT}\s*:\s*-?[0-9]")
_QRELS_LINE = re.compile(r"[^\s,;]+[ \t]+Q?[0-9.]+[ \t]+\S+[ \t]+-?[0-9.]+")
_RUN_LINE = re.compile(r"[^\s,;]+[ \t]+[Qq]0[ \t]+\S+[ \t]+[0-9]+[ \t]+\S+[ \t]+\S.*")
_BINARY = ("PAR1", "PK\x03\x04", "ARROW1", "\ufffd")


def is_qrels(text: str) -> bool:
    """Whether a file's first line is in TREC's qrels format: query, iteration, document, grade."""
    return _QRELS_LINE.fullmatch(first_line(text)) is not None


def is_run(text: str) -> bool:
    """Whether a file's first line is a TREC run line: query, Q0, document, rank, score, tag."""
    return _RUN_LINE.fullmatch(first_line(text)) is not None


def is_table(text: str) -> bool:
    """Whether a file has named columns, as opposed to TREC's bare fields."""
    if is_qrels(text) or is_run(text):
        return False
    line = first_line(text)
    if text.startswith(_BINARY) or line.startswith(("{", "[")):
        return True
    words = line.split()
    named = header(text)
    return (
        not named.isdisjoint(QUERY + DOCUMENT)
        or (len(words) < 4 and re.search("[,;|]", line) is not None)
        or (len(words) > 1 and not any(re.fullmatch(r"-?[0-9.]+", word) for word in words))
    )


def is_keyed_json(text: str) -> bool:
    """Whether a file opens as one object from queries, and not as records or columns."""
    if _KEYED_JSON.match(text) is None or re.search(r"\}\s*\{", _without_texts(text)):
        return False
    return header(text).isdisjoint((*QUERY, "id", "truth", "prediction"))


def _without_texts(json: str) -> str:
    return re.sub(_JSON_TEXT, "", json)


def is_keyed(source: object) -> bool:
    """Whether this is a mapping from queries, and not from the names of columns."""
    if not isinstance(source, Mapping):
        return False
    names = column_names(source)
    if isinstance(next(iter(source.values()), None), Mapping):
        return names.isdisjoint(QUERY) or names.isdisjoint(DOCUMENT)
    return names.isdisjoint((*QUERY, "truth", "prediction"))


def is_graded(source: Any) -> bool:
    """Whether this is `{query: {document: number}}`, in memory or as the opening of a file."""
    if isinstance(source, str):
        found = _GRADED_JSON.match(source)
        named = any(f'"{name}"' in source for name in _ANSWER_FIELDS)
        return found is not None and _may_be_query(found[1].strip('"')) and not named
    if not is_keyed(source) or not all(_may_be_query(str(key)) for key in islice(source, 50)):
        return False
    filled = (one for one in source.values() if not isinstance(one, Mapping) or one)
    first = next(filled, None)
    if not isinstance(first, Mapping) or any(name in first for name in _ANSWER_FIELDS):
        return False
    return isinstance(next(iter(first.values())), Real)


def _may_be_query(key: str) -> bool:
    """Whether a key may be a query and not a column: pandas writes `{column: {row: value}}`."""
    return not is_usual(key) and folded(key) not in QUERY

"""Restates `score(judgments, run)` as `score(gold=judgments, data=run)`, whatever their shape."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, keyword, quoted
from goldbench.io.columns.convert import as_array, as_column
from goldbench.io.formats import glance
from goldbench.io.formats.text import is_path
from goldbench.io.schema.roles import slicers
from goldbench.io.schema.systems import LONE_SYSTEM
from goldbench.io.sources import Sources
from goldbench.tasks.retrieval.formats import sniffing as formats


def as_tables(sources: Sources) -> Sources:
    if sources.prediction is not None and sources.score is not None:
        raise InputError(
            f"Retrieval takes {keyword('score')} or {keyword('prediction')}, not both. Leave one "
            "out."
        )
    is_name = isinstance(sources.truth, str) and sources.data is not None
    if sources.gold is None and sources.truth is not None and not is_name:
        sources = replace(sources, gold=sources.truth, truth=None)
    if sources.data is not None:
        alone = sources.several and formats.is_graded(sources.data) and not is_path(sources.data)
        return replace(sources, data={LONE_SYSTEM: sources.data}) if alone else sources
    given = sources.score if sources.prediction is None else sources.prediction
    if given is None:
        raise InputError("There is no run. Give one after the judgments, or as data=.")
    named = sources.several and isinstance(given, Mapping) and not formats.is_graded(given)
    runs = dict(given) if named else {LONE_SYSTEM: given}
    if _is_array(sources.gold) and all(map(_is_array, runs.values())):
        if len({len(one) for one in (sources.gold, *runs.values())}) > 1:
            raise InputError("The gold and the results differ in length. Give each the same rows.")
        scored = sources.score is not None or all(map(_holds_fractions, runs.values()))
        sources, runs = (_of_scores if scored else _of_lists)(sources, runs)
    data = runs if sources.several else runs[LONE_SYSTEM]
    return replace(sources, data=data, prediction=None, score=None)


def _is_array(given: Any) -> bool:
    is_table = isinstance(given, Mapping) or is_path(given) or glance.column_names(given)
    return not is_table and hasattr(given, "__len__")


def _holds_fractions(run: Any) -> bool:
    """Whether these are scores, and not the ids of documents."""
    try:
        cells = as_array(run, "run")
    except ValueError:
        return False
    return cells.dtype.kind == "f" and bool((np.floor(cells) < cells).any())


def _of_lists(sources: Sources, runs: Mapping[str, Any]) -> tuple[Sources, dict[str, Any]]:
    """One list of documents for each query."""
    ids = _query_ids(sources)

    def keyed(given: Any) -> Any:
        return dict(zip(ids, given.to_list() if hasattr(given, "to_list") else given, strict=True))

    keyed_runs = {name: keyed(run) for name, run in runs.items()}
    return replace(_by_query(sources, ids), gold=keyed(sources.gold)), keyed_runs


def _of_scores(sources: Sources, runs: Mapping[str, Any]) -> tuple[Sources, dict[str, Any]]:
    """Grades and scores of one shape: (queries, documents), or flat with each row's query."""
    try:
        arrays = [as_array(one, "scores") for one in (sources.gold, *runs.values())]
        grades, *scores = np.array(arrays, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            "Grades and scores must be numbers in arrays of one shape. For queries with "
            "different numbers of documents, give flat arrays and each row's query as id=."
        ) from error
    if grades.ndim == 2:
        ids = _query_ids(sources)
        query = as_column(ids, "id").take(np.arange(len(ids)).repeat(grades.shape[1]))
        sources = _by_query(sources, ids)
    elif grades.ndim == 1 and hasattr(sources.id, "__len__") and len(sources.id) == len(grades):
        query = as_column(sources.id, "id")
        sources = replace(sources, id=None, by=slicers(sources.by, len(grades)))
    else:
        raise InputError(
            "Give the query of each grade and score as id=, or arrays of the shape "
            "(queries, documents)."
        )
    pairs = {"query": query, "document": np.arange(grades.size)}
    tables = {name: pairs | {"score": own.ravel()} for name, own in zip(runs, scores, strict=True)}
    return replace(sources, gold=pairs | {"grade": grades.ravel()}), tables


def _query_ids(sources: Sources) -> list[Any]:
    if sources.id is None:
        return list(range(len(sources.gold)))
    ids = list(as_column(sources.id, "id").texts())
    if not len(set(ids)) == len(ids) == len(sources.gold):
        raise InputError(
            "id must name each query once. If the rows are documents, pass their scores as score=."
        )
    return ids


def _by_query(sources: Sources, ids: list[Any]) -> Sources:
    """Weights, groups and slices with one entry for each query, as dicts."""

    def keyed(name: str, given: Any) -> Any:
        if given is None or isinstance(given, str | Mapping):
            return given
        values = as_column(given, name).texts()
        if len(values) != len(ids):
            raise InputError(
                f"{quoted(name)} has {len(values):,} values for {len(ids):,} queries. "
                "Give one for each query."
            )
        return dict(zip(ids, values, strict=True))

    return replace(
        sources,
        id=None,
        weight=keyed("weight", sources.weight),
        group=keyed("group", sources.group),
        time=keyed("time", sources.time),
        by=sources.by
        if isinstance(sources.by, Mapping) and any(map(np.isscalar, sources.by.values()))
        else {name: keyed(name, given) for name, given in slicers(sources.by, len(ids)).items()},
    )

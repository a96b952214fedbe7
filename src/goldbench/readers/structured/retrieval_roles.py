"""Finds the query, the document and the grade or score among the columns of each side."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, listed, quoted
from goldbench.core.inputs import Column, Gold, Inputs, Predictions
from goldbench.readers.columns import as_column
from goldbench.readers.names import USUAL
from goldbench.readers.sources import Sources
from goldbench.readers.structured import retrieval_formats as formats
from goldbench.readers.structured.retrieval_tables import Side, read_side
from goldbench.readers.structured.trec import QRELS, RUN
from goldbench.readers.table import Table

_ONE_SYSTEM = "system"
_TRUTHS, _PREDICTIONS, _SCORES = (
    tuple(name for tier in USUAL[role] for name in tier)
    for role in ("truth", "prediction", "score")
)


@dataclass(frozen=True)
class _Run:
    name: str
    side: Side
    answer: str | None
    """The column that the user named with `prediction` or `score`."""


def inputs_of(sources: Sources) -> Inputs:
    if sources.probabilities is not None:
        raise InputError("--probability does not apply to retrieval. Name scores with --score.")
    if sources.prediction is not None and sources.score is not None:
        raise InputError("Retrieval takes --score or --prediction, not both. Leave one out.")
    sources = _as_tables(sources)
    runs = list(_runs(sources))
    if sources.gold is not None:
        judged = read_side(sources.gold, "gold", QRELS, sources)
    elif runs[0].side.format or len({id(run.side) for run in runs}) > 1:
        raise InputError("Retrieval needs judgments. Give the qrels with --gold.")
    else:
        judged = runs[0].side
    sides = list({id(side): side for side in (judged, *(run.side for run in runs))}.values())
    _check_named(sources, sides)
    gold = _gold(judged, sources, shared=sources.gold is None)
    systems = tuple(_predictions(run, sources) for run in runs)
    used = {"gold": judged.format} if judged.format else _names(gold.columns)
    if runs[0].side.format:
        used["run"] = runs[0].side.format
    else:
        own = _names(systems[0].columns)
        used = own | used
        if "score" in used:
            used["score"] = ", ".join(dict.fromkeys(one.columns["score"].name for one in systems))
    findings = tuple(finding for side in sides for finding in side.table.findings)
    return Inputs(gold, systems, task="retrieval", used=used, findings=findings)


def _names(columns: Mapping[str, Column]) -> dict[str, str]:
    return {role: column.name for role, column in columns.items() if column.name}


def _as_tables(sources: Sources) -> Sources:
    """`score(qrels, run)` as `score(gold=qrels, data=run)`. Lists of lists are given keys."""

    def keyed(given: Any) -> Any:
        if isinstance(given, Mapping) or formats.is_path(given) or formats.column_names(given):
            return given
        if not hasattr(given, "__len__"):
            raise InputError(
                f"{quoted(given)} is neither judgments nor a run. Give a dict of dicts."
            )
        ids = range(len(given)) if sources.id is None else sources.id
        rows = given.to_list() if hasattr(given, "to_list") else given
        if isinstance(ids, str) or len(set(ids)) != len(rows):
            raise InputError("id must name each query once. Give as many ids as there are lists.")
        lengths.add(len(rows))
        return dict(zip(ids, rows, strict=True))

    lengths: set[int] = set()
    if sources.gold is None and sources.truth is not None and not _is_name(sources.truth, sources):
        sources = replace(sources, gold=keyed(sources.truth), truth=None)
    if sources.data is None:
        given = sources.score if sources.prediction is None else sources.prediction
        if given is None:
            raise InputError("There is no run. Give one after the judgments, or as data=.")
        if sources.several and isinstance(given, Mapping) and not formats.is_graded(given):
            given = {name: keyed(run) for name, run in given.items()}
        elif not (sources.several and isinstance(given, list)):
            given = keyed(given)
        sources = replace(sources, data=given, prediction=None, score=None)
    if len(lengths) > 1:
        raise InputError(
            f"There are {' and '.join(map(str, sorted(lengths)))} lists on different sides. "
            "Give the gold and each system one list of documents for every query."
        )
    return _keyed_likewise(sources, lengths.pop()) if lengths else sources


def _keyed_likewise(sources: Sources, count: int) -> Sources:
    """Beside one list for each query, weights, groups and slices are arrays of that length."""
    ids = range(count) if sources.id is None else sources.id

    def keyed(given: Any) -> Any:
        if given is None or isinstance(given, str | Mapping) or len(given) != count:
            return given
        return dict(zip(ids, given, strict=True))

    by = sources.by
    if by is not None and not isinstance(by, str | Mapping):
        by = {"by": by}
    by = {name: keyed(given) for name, given in _slicers(by).items()}
    return replace(
        sources, id=None, weight=keyed(sources.weight), group=keyed(sources.group), by=by
    )


def _is_name(given: Any, sources: Sources) -> bool:
    return isinstance(given, str) and sources.data is not None


def _runs(sources: Sources) -> Iterator[_Run]:
    answer = sources.prediction if sources.score is None else sources.score
    tables = _named_tables(sources)
    columns: dict[str, Any] = {}
    if sources.several and len(tables) == 1 and isinstance(answer, list | tuple | Mapping):
        columns = dict(answer) if isinstance(answer, Mapping) else {str(a): a for a in answer}
    for column in columns.values() or [answer]:
        if not isinstance(column, str | None):
            raise InputError("With data=, name one column of scores for each run, or none.")
    for name, source in tables.items():
        side = read_side(source, "run" if name == _ONE_SYSTEM else name, RUN, sources)
        yield from (_Run(str(own), side, one) for own, one in (columns or {name: answer}).items())


def _named_tables(sources: Sources) -> dict[str, Any]:
    data = sources.data
    if sources.several and formats.is_keyed(data) and not formats.is_graded(data):
        return {str(name): run for name, run in data.items()}
    if not (sources.several and isinstance(data, list | tuple)):
        return {_stem(data) if formats.is_path(data) else _ONE_SYSTEM: data}
    if not data or not all(map(formats.is_path, data)):
        raise InputError('Give each run a name, as in data={"old": a, "new": b}.')
    # Runs are often called run.bm25 and run.dense, or bm25/run.txt and dense/run.txt.
    for naming in (_stem, lambda path: Path(path).name, lambda path: Path(path).parent.name, str):
        names = [naming(path) for path in data]
        if len(set(names)) == len(data) and all(names):
            return dict(zip(names, data, strict=True))
    raise InputError("The same file is given twice. Give each run once.")


def _stem(path: Any) -> str:
    return _ONE_SYSTEM if str(path) == "-" else Path(Path(path).name.removesuffix(".gz")).stem


def _check_named(sources: Sources, sides: list[Side]) -> None:
    fixed = [side.format for side in sides]
    unused = {
        "truth": fixed[0],
        "score": all(fixed[1:] or fixed),
        "prediction": all(fixed[1:] or fixed),
        "id": all(fixed),
        "sheet": all(side.table.form != "workbook" for side in sides),
    }
    for name, has_no_use in unused.items():
        if has_no_use and getattr(sources, name) is not None:
            raise InputError(f"--{name} does not apply to files of this format. Leave it out.")
    for name in ("truth", "id"):
        if not isinstance(getattr(sources, name), str | None):
            raise InputError(f"With tables of judgments and results, {name} is a column's name.")


def _first(table: Table, names: tuple[str, ...]) -> Column | None:
    return next((table.column(name) for name in names if name in table), None)


def _query(side: Side, sources: Sources) -> Column | None:
    query = _first(side.table, formats.QUERY)
    if sources.id is not None and not side.format:
        return side.table.column(sources.id)
    return query


def _lacking(table: Table, role: str, remedy: str) -> InputError:
    return InputError(f"{table.label} has no column of {role}. {table.contents()}\n{remedy}")


def _long(
    side: Side, sources: Sources, answer: Column | None
) -> tuple[dict[str, Column], Ints | None]:
    """The query and document columns. Where rows hold lists, also the row of each document."""
    table, query = side.table, _query(side, sources)
    document = _first(table, formats.DOCUMENT)
    if document is None and answer is not None and answer.kind in ("list", "text"):
        query = _first(table, ("id",)) if query is None else query
        rows, documents = answer.lists(separators=",;|")
        query = _positions(table) if query is None else query
        return {"query": query.take(rows), "document": documents}, rows
    if query is None:
        raise _lacking(table, "queries", 'Call it "query_id", or name it with --id.')
    if document is None and sources.gold is not None:
        raise _lacking(table, "documents", 'Call it "doc_id".')
    return {"query": query, "document": _positions(table) if document is None else document}, None


def _positions(table: Table) -> Column:
    return as_column(np.arange(1, len(table) + 1), "")


def _gold(side: Side, sources: Sources, *, shared: bool) -> Gold:
    table = side.table
    if sources.truth is not None:
        grade: Column | None = table.column(sources.truth)
    else:
        grade = _first(table, (*formats.GRADE, *_TRUTHS, *(() if shared else ("score", "rating"))))
    columns, rows = _long(side, sources, grade)
    if grade is None and (shared or len(table.names) > 2):
        raise _lacking(table, "grades", "Name it with --truth, or give the judgments with --gold.")
    if rows is not None or grade is None:
        grade = as_column(np.ones(len(columns["query"])), "")
    query = columns["query"]

    def of_queries(given: Any, name: str) -> Column:
        if isinstance(given, Mapping):
            return _looked_up(given, name, query)
        if isinstance(given, str) and side.format and given not in table:
            raise InputError(
                f"{table.label} has no column {quoted(given)}. Give the judgments as a table with "
                "that column, or in Python give a dict from each query to its value."
            )
        column = table.column(given) if isinstance(given, str) else as_column(given, name)
        if len(column) == len(table):
            return column if rows is None else column.take(rows)
        raise InputError(
            f"{name} has {len(column):,} values for {len(table):,} judgments. "
            "Give a dict from each query to its value."
        )

    for role in ("weight", "group"):
        given = getattr(sources, role)
        if given is not None or role in table:
            columns[role] = of_queries(role if given is None else given, role)
    by = {name: of_queries(given, name) for name, given in _slicers(sources.by).items()}
    return Gold(columns | {"truth": grade}, by)


def _slicers(by: Any) -> Mapping[str, Any]:
    if by is None:
        return {}
    if isinstance(by, str):
        return {by: by}
    if isinstance(by, list | tuple) and len(set(map(str, by))) == len(by) and _all_text(by):
        return {name: name for name in by}
    if isinstance(by, Mapping) and not any(map(np.isscalar, by.values())):
        return {str(name): given for name, given in by.items()}
    return {"by": by}


def _all_text(values: Any) -> bool:
    return all(isinstance(value, str) for value in values)


def _looked_up(values: Mapping[Any, Any], name: str, query: Column) -> Column:
    queries = query.keys()
    at = {key: row for row, key in enumerate(as_column(list(values), name).texts())}
    if absent := [key for key in queries.names if key not in at]:
        raise InputError(f"{name} has no value for the queries {listed(absent)}. Add them.")
    rows = queries.recoded([at[key] for key in queries.names])
    return as_column(list(values.values()), name).take(rows)


def _predictions(run: _Run, sources: Sources) -> Predictions:
    table = run.side.table
    if run.answer is not None and not run.side.format:
        answer: Column | None = table.column(run.answer)
    else:
        answer = _first(table, (*_SCORES, *_PREDICTIONS, "retrieved", "ranking"))
    columns, rows = _long(run.side, sources, answer)
    rank = _first(table, ("rank", "position"))
    if rows is not None:
        columns["score"] = as_column(-np.arange(len(rows), dtype=np.float64), "")
    elif answer is not None:
        # One column of ranks cannot belong to several columns of scores.
        stated = {} if rank is None or run.answer or rank.kind != "integer" else {"rank": rank}
        columns |= {"score": answer, **stated}
    elif rank is not None:
        columns["score"] = _negated(rank)
    else:
        raise _lacking(table, "scores or ranks", 'Name the scores with --score, or add "rank".')
    return Predictions(run.name, columns)


def _negated(rank: Column) -> Column:
    if (gaps := rank.gaps(numeric=True)) is not None:
        raise InputError(f"{rank.place(int(gaps.argmax()))} has no rank. Give a number.")
    return as_column(-rank.numbers(), f"-{rank.name}")

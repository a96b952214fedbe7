"""Finds the query, the document and the grade or score among the columns of each side."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, inapplicable, keyword
from goldbench.core.inputs import Column, Gold, Inputs, Predictions, refuse_missing
from goldbench.core.objects import frozen
from goldbench.core.roles import PREDICTION, SCORE, TRUTH
from goldbench.io.columns.convert import as_column
from goldbench.io.formats.text import is_path
from goldbench.io.schema.roles import first_of, item_columns
from goldbench.io.schema.systems import named_files
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.retrieval.formats import sniffing as formats
from goldbench.tasks.retrieval.formats.arguments import ONE_SYSTEM, as_tables
from goldbench.tasks.retrieval.formats.tables import Side, read_side
from goldbench.tasks.retrieval.formats.trec import QRELS, RUN


@frozen()
class _Run:
    name: str
    side: Side
    answer: str | None
    """The column that the user named with `prediction` or `score`."""


def inputs_of(sources: Sources) -> Inputs:
    sources = sources if sources.gold_only else as_tables(sources)
    runs = [] if sources.gold_only else list(_runs(sources))
    if sources.gold is not None:
        judged = read_side(sources.gold, "gold", QRELS, sources)
    elif runs[0].side.format or len({id(run.side) for run in runs}) > 1:
        raise InputError(f"Retrieval needs judgments. Give the qrels with {keyword('gold')}.")
    else:
        judged = runs[0].side
    sides = list({id(side): side for side in (judged, *(run.side for run in runs))}.values())
    _check_named(sources, sides)
    gold = _gold(judged, sources, shared=sources.gold is None)
    systems = tuple(_predictions(run, sources) for run in runs)
    used = {"gold": judged.format} if judged.format else _names(gold.columns)
    if runs and runs[0].side.format:
        used["run"] = runs[0].side.format
    elif runs:
        own = _names(systems[0].columns)
        used = own | used
        if "score" in used:
            used["score"] = ", ".join(dict.fromkeys(one.columns["score"].name for one in systems))
    findings = tuple(finding for side in sides for finding in side.table.findings)
    return Inputs(gold, systems, used=used, findings=findings)


def _names(columns: Mapping[str, Column]) -> dict[str, str]:
    return {role: column.name for role, column in columns.items() if column.name}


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
        side = read_side(source, "run" if name == ONE_SYSTEM else name, RUN, sources)
        yield from (_Run(str(own), side, one) for own, one in (columns or {name: answer}).items())


def _named_tables(sources: Sources) -> dict[str, Any]:
    data = sources.data
    if sources.several and formats.is_keyed(data) and not formats.is_graded(data):
        return {str(name): run for name, run in data.items()}
    are_records = isinstance(data, list) and _has_records(data)
    if are_records or not (sources.several and isinstance(data, list | tuple)):
        return {_stem(data) if is_path(data) else ONE_SYSTEM: data}
    if not data or not all(map(is_path, data)):
        raise InputError('Give each run a name, as in data={"old": a, "new": b}.')
    return named_files(data, _stem)


def _has_records(data: list[Any]) -> bool:
    return bool(data) and isinstance(data[0], Mapping) and any(map(np.isscalar, data[0].values()))


def _stem(path: Any) -> str:
    return ONE_SYSTEM if str(path) == "-" else Path(Path(path).name.removesuffix(".gz")).stem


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
            raise inapplicable(name, "files of this format")
    for name in ("truth", "id"):
        if not isinstance(getattr(sources, name), str | None):
            raise InputError(f"With tables of judgments and results, {name} is a column's name.")


def _query(side: Side, sources: Sources) -> Column | None:
    query = first_of(side.table, formats.QUERY)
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
    document = first_of(table, formats.DOCUMENT)
    if document is None and answer is not None and answer.kind in ("list", "text"):
        query = first_of(table, ("id",)) if query is None else query
        rows, documents = answer.lists(separators=",;|")
        query = _positions(table) if query is None else query
        return {"query": query.take(rows), "document": documents}, rows
    if query is None:
        raise _lacking(table, "queries", f'Call it "query_id", or name it with {keyword("id")}.')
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
        grade = first_of(
            table, (*formats.GRADE, *TRUTH.names, *(() if shared else ("score", "rating")))
        )
    columns, rows = _long(side, sources, grade)
    if grade is None and (shared or len(table.names) > 2):
        raise _lacking(
            table,
            "grades",
            f"Name it with {keyword('truth')}, or give the judgments with {keyword('gold')}.",
        )
    if rows is not None or grade is None:
        grade = as_column(np.ones(len(columns["query"])), "")
    extras = item_columns(table, sources, columns["query"], rows)
    return Gold({**columns, **extras.columns, "truth": grade}, extras.by)


def _predictions(run: _Run, sources: Sources) -> Predictions:
    table = run.side.table
    if run.answer is not None and not run.side.format:
        answer: Column | None = table.column(run.answer)
    else:
        answer = first_of(table, (*SCORE.names, *PREDICTION.names, "retrieved", "ranking"))
    columns, rows = _long(run.side, sources, answer)
    rank = first_of(table, ("rank", "position"))
    if rows is not None:
        columns["score"] = as_column(-np.arange(len(rows), dtype=np.float64), "")
    elif answer is not None:
        # One column of ranks cannot belong to several columns of scores.
        stated = {} if rank is None or run.answer or rank.kind != "integer" else {"rank": rank}
        columns |= {"score": answer, **stated}
    elif rank is not None:
        refuse_missing(rank, "rank", "Give a number.", numeric=True)
        columns["score"] = as_column(-rank.numbers(), f"-{rank.name}")
    else:
        raise _lacking(
            table, "scores or ranks", f'Name the scores with {keyword("score")}, or add "rank".'
        )
    return Predictions(run.name, columns)

"""Finds the query, the document and the grade or score among the columns of each side."""

from collections.abc import Sequence

import numpy as np

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, inapplicable, keyword, stop_once, with_faults_of
from goldbench.core.inputs import Column, Gold, Inputs, Predictions, refuse_missing, sample_rows
from goldbench.core.roles import PREDICTION, SCORE, TRUTH
from goldbench.core.schema import Schema
from goldbench.io.align.nesting import with_empty_items
from goldbench.io.columns.convert import as_column
from goldbench.io.names import is_id_like, names_among
from goldbench.io.nested_reading import Given, Sides
from goldbench.io.schema.keys import free_names, ids_in
from goldbench.io.schema.roles import first_of, item_columns
from goldbench.io.schema.systems import LONE_SYSTEM
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.tasks.retrieval.formats import sniffing as formats
from goldbench.tasks.retrieval.formats.tables import RankingTable, read_ranking_table
from goldbench.tasks.retrieval.formats.trec import QRELS, RUN

_SEPARATORS = ",;|"


def flat_tables(given: Sides) -> Inputs:
    """A row for each judgment, and for each result of each run."""
    sources, opened = given.sources, dict[int, RankingTable]()
    for run in (run for run in given.systems if id(run.source) not in opened):
        label = "run" if run.name == LONE_SYSTEM else run.name
        opened[id(run.source)] = read_ranking_table(run.source, label, RUN, sources)
    runs = list(opened.values())
    if given.gold is not None:
        judged = read_ranking_table(given.gold.source, "gold", QRELS, sources)
    elif runs[0].format or len(runs) > 1:
        raise InputError(f"Retrieval needs judgments. Give the qrels with {keyword('gold')}.")
    else:
        judged = runs[0]
    sides = runs if given.gold is None else [judged, *runs]
    _check_named(sources, sides)
    apart = given.gold is not None

    def each_system() -> tuple[Predictions, ...]:
        own = ((run, opened[id(run.source)]) for run in given.systems)
        return tuple(_predictions(run, side, sources, apart=apart) for run, side in own)

    with with_faults_of(each_system):
        gold = _gold(judged, sources, apart=apart)
    systems = each_system()
    named = [] if runs and runs[0].format else [p for one in systems for p in one.columns.items()]
    schema = Schema.of([*named, *(() if judged.format else gold.columns.items())])
    schema = schema.naming({"gold": judged.format, "run": runs[0].format if runs else None})
    findings = tuple(finding for side in sides for finding in side.table.findings)
    return Inputs(gold, systems, schema=schema, findings=findings)


def _check_named(sources: Sources, sides: Sequence[RankingTable]) -> None:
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
    if sources.id is not None and not names_among(sources.id):
        raise InputError("With tables of judgments and results, id is a column's name.")


def _lacking(table: Table, role: str, remedy: str) -> InputError:
    return InputError(f"{table.label} has no column of {role}. {table.contents()}\n{remedy}")


def _named(side: RankingTable, sources: Sources, role: str, usual: Sequence[str]) -> Column | None:
    """A column that the user named need only be on one side."""
    name, found = sources.extras.get(role), first_of(side.table, usual)
    if name is None or side.format or (name not in side.table and found is not None):
        return found
    return side.table.column(name)


def _long(
    side: RankingTable,
    sources: Sources,
    answer: Column | None,
    faults: list[InputError],
    *,
    apart: bool,
) -> tuple[dict[str, Column], Ints | None]:
    """The query and document columns. Where rows hold lists, also the row of each document.

    `faults` has what else the table lacks.
    """
    table = side.table
    query = ids_in(table, None if side.format else sources.id, (*formats.QUERY, *formats.USER))
    document = _named(side, sources, "document", formats.DOCUMENT)
    if document is None and answer is not None and answer.kind in ("list", "text"):
        rows, documents = answer.lists(separators=_SEPARATORS + " " * _are_parted_by_spaces(answer))
        return {"query": query or _positions(table), "document": documents}, rows
    if document is None and apart:
        spare = free_names(table, [*sources.shared, *(column.name for column in table.key)])
        if len(spare := list(filter(is_id_like, spare))) == 1:
            document = table.column(spare[0])
        else:
            remedy = f'Call it "doc_id", or name it with {keyword("document")}.'
            faults = [_lacking(table, "documents", remedy), *faults]
    if query is None:
        remedy = f'Call it "query_id", or name it with {keyword("id")}.'
        faults = [_lacking(table, "queries", remedy), *faults]
    stop_once(faults)
    assert query is not None
    return {"query": query, "document": document or _positions(table)}, None


def _are_parted_by_spaces(lists: Column) -> bool:
    """`d7 d3 d9` is three ids. A title has spaces too, but words with no digit."""
    cells = [text for text in lists.take(sample_rows(len(lists), 200)).texts() if text]
    if lists.kind == "list" or any(mark in text for text in cells for mark in _SEPARATORS):
        return False
    words = [word for text in cells for word in text.split()]
    numbered = sum(any(map(str.isdigit, word)) for word in words)
    # Results come in lists of one length, as titles do not.
    even = len({len(text.split()) for text in cells}) == 1 and len(words) >= 3 * len(cells)
    return even or numbered > 0.9 * len(words)


def _positions(table: Table) -> Column:
    return as_column(np.arange(1, len(table) + 1), "")


def _gold(side: RankingTable, sources: Sources, *, apart: bool) -> Gold:
    table, shared = side.table, sources.gold is None
    usual = (*formats.GRADE, *TRUTH.names, *(() if shared else ("score", "rating")))
    grade = first_of(table, usual, sources.truth)
    remedy = f"Name it with {keyword('truth')}, or give the judgments with {keyword('gold')}."
    lacks = grade is None and (shared or len(table.names) > 1 + max(len(table.key), 1))
    faults = [_lacking(table, "grades", remedy)] * lacks
    columns, rows = _long(side, sources, grade, faults, apart=apart)
    if rows is not None:
        columns["query"] = columns["query"].take(rows)
    if rows is not None or grade is None:
        grade = as_column(np.ones(len(columns["query"])), "")
    extras = item_columns(table, sources, columns["query"], rows)
    return Gold({**columns, **extras.columns, "truth": grade}, extras.by)


def _predictions(run: Given, side: RankingTable, sources: Sources, *, apart: bool) -> Predictions:
    table, named = side.table, None if side.format else run.score or run.answer
    rank = _named(side, sources, "rank", formats.RANK)
    by_rank = "rank" in sources.extras and named is None and not side.format
    usual = (*SCORE.names, *PREDICTION.names, *formats.RESULTS)
    answer = None if by_rank else first_of(table, usual, named)
    remedy = f"Name the scores with {keyword('score')}, or the ranks with {keyword('rank')}."
    faults = [_lacking(table, "scores or ranks", remedy)] * (answer is None and rank is None)
    columns, rows = _long(side, sources, answer, faults, apart=apart)
    unanswered = side.unanswered
    if rows is not None:
        unanswered = columns["query"].take(np.setdiff1d(np.arange(len(table)), rows))
        columns["query"] = columns["query"].take(rows)
        columns["score"] = as_column(-np.arange(len(rows), dtype=np.float64), "")
    elif answer is not None:
        # One column of ranks cannot belong to several columns of scores.
        stated = {} if rank is None or named or rank.kind != "integer" else {"rank": rank}
        columns |= {"score": answer, **stated}
    elif rank is not None:
        refuse_missing(rank, "rank", "Give a number.", numeric=True)
        columns["score"] = as_column(-rank.numbers(), f"-{rank.name}", rank.origin)
    system = Predictions(run.name, columns)
    return system if unanswered is None else with_empty_items(system, "query", unanswered)

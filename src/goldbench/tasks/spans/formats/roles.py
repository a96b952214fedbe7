"""Finds the tags or the offsets in the gold and in each system."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from goldbench.core.arrays import Ints
from goldbench.core.errors import InputError, Place, inapplicable, keyword, quoted, with_faults_of
from goldbench.core.inputs import Column, Inputs, refuse
from goldbench.core.origins import Origin
from goldbench.core.roles import COMMON
from goldbench.io.columns.convert import as_column
from goldbench.io.columns.ids import first_rows, repeated_rows
from goldbench.io.formats.glance import opening
from goldbench.io.formats.tables import check_hints
from goldbench.io.formats.text import is_path
from goldbench.io.names import folded, names_among
from goldbench.io.nested_reading import Given, Sides
from goldbench.io.schema.keys import ids_in
from goldbench.io.schema.roles import ColumnResolver, first_of
from goldbench.io.sources import Sources
from goldbench.io.table import LONE_COLUMN, Table
from goldbench.tasks.annotations import names, tables
from goldbench.tasks.annotations.sources import names_in
from goldbench.tasks.annotations.tables import AnnotationTable
from goldbench.tasks.spans.formats.conll import read_conll
from goldbench.tasks.spans.formats.sniffing import is_conll
from goldbench.tasks.spans.formats.tagged import Tagged, tagged_inputs

CONLL_ENDINGS = (".conll", ".iob", ".iob2", ".bio")
_MISSING_IN_LIST = r"""[\[,]\s*(?:null|None|""|'')\s*[\],]"""


@dataclass(frozen=True)
class Opened:
    """A source of tags or spans as a table, with any sentence boundaries that its format gave."""

    table: Table
    sentence: Ints | None = None
    """Of each row of a CoNLL file."""
    shared: bool = False
    """Whether it holds both the gold and a system."""
    lists: tuple[Ints, Column] | None = None
    """Each tag's row, and the tags, where they came as an array and not in cells."""

    @classmethod
    def lone(cls, column: Column, name: str) -> "Opened":
        return cls(tables.lazy_table(name, len(column), {LONE_COLUMN: lambda: column}))


def read_spans(sides: Sides) -> Inputs:
    """Reads spans into a row for each token or, where they are given by offsets, for each span."""
    return read_tags(sides, "spans", offsets=True)


def read_tags(given: Sides, task: str, *, offsets: bool = False) -> Inputs:
    """Reads the gold's and the systems' token tags. With `offsets`, spans may be given by those."""
    gold, systems, sources = given
    if sources.score is not None:
        raise inapplicable("score", task)
    read = partial(_side, sources=sources, offsets=offsets)
    files = {
        id(one.source): replace(
            one.source if isinstance(one.source, Opened) else Opened(one.source),
            shared=sources.gold is None,
        )
        for one in (*([gold] if gold else []), *systems)
    }
    check_hints(sources.hints, [one.table for one in files.values()])
    golden = files.values() if sources.gold is None or gold is None else [files[id(gold.source)]]

    def answers() -> dict[str, Any]:
        return {one.name: read(files[id(one.source)], one.answer, "prediction") for one in systems}

    with with_faults_of(answers):
        truth, *copies = (read(file, sources.truth, "truth") for file in golden)
    sides = answers()
    every = [truth, *copies, *sides.values()]
    # A side without a single tag or span could be of either form.
    if any(isinstance(side, AnnotationTable) for side in every):
        if copies:
            raise InputError(f"Give the gold's spans once, with {keyword('gold')}.")
        placed = {name: _placed(side) for name, side in sides.items()}
        return tables.inputs_of("document", _placed(truth), placed, sources)
    first, *tagged = (side for side in every if isinstance(side, Tagged))
    by_name = dict(zip(sides, tagged[len(copies) :], strict=True))
    return tagged_inputs(first, by_name, tagged[: len(copies)], sources)


def opened(given: Given, sources: Sources) -> Table | Opened:
    """Opens a source of tags as a plain table, unless it is a CoNLL file or a bare list."""
    source = given.source
    if is_path(source):
        if str(source).endswith(CONLL_ENDINGS) or is_conll(opening(source, pipes=True)):
            return Opened(*read_conll(source, sources.encoding))
    elif not names_in(source):
        if isinstance(source, np.ndarray) and source.ndim > 1:
            source = source.tolist()
        return Opened.lone(as_column(source, given.name), given.name)
    return tables.table_of(given, sources)


def _side(
    file: Opened, named: str | None, role: str, sources: Sources, *, offsets: bool
) -> AnnotationTable | Tagged:
    table = file.table
    if file.lists is not None:
        if file.shared:
            raise InputError(f"{table.label} is one array of tags. Pass {keyword('gold')} too.")
        rows, values = file.lists
        return Tagged(table, values, rows, rows, tables.item_ids(table, sources, ()))
    start, end = _ends(table, sources)
    is_tokens = file.sentence is not None or (file.shared and "prediction" in table)
    if offsets and start is not None and end is not None and not is_tokens:
        if file.shared:
            raise InputError(
                f"Spans with offsets need the gold's in a table apart. Pass {keyword('gold')}."
            )
        document = tables.id_column(table, sources, (*names.DOCUMENT, "id"), "document")
        return AnnotationTable(
            table, {"document": document, **_offsets(table, named, role, sources)}
        )
    answer = _answer(file, named, role)
    words = first_of(table, names.WORD)
    each = np.arange(len(table))
    if file.sentence is not None:
        if sources.id is not None:
            raise inapplicable("id", "a CoNLL file")
        if words is None and len(table.names) > 1 + file.shared:
            words = table.column(table.names[0])
        return Tagged(table, answer, each, file.sentence, words=words)
    if not offsets and answer.kind != "list" and _repeats_sentences(table, sources):
        return _token_rows(Tagged(table, answer, each, None, words=words), sources)
    rows, values = answer.lists(separators=" ")
    is_nested = offsets and len(values) > 0 and (values.take(each[:1]).texts()[0] or "")[0] in "[{"
    if is_nested or answer.kind == "list" or len(values) > len(table) or not len(values):
        ids = tables.item_ids(table, sources, ("id", *names.DOCUMENT))
        if is_nested:
            return _nested(table, ids, rows, values, role, sources)
        _check_no_missing(answer, rows)
        owner, tokens = (rows[:0], None) if words is None else words.lists(separators=" ")
        return Tagged(
            table, values, rows, rows, ids, tokens if np.array_equal(owner, rows) else None
        )
    return _token_rows(Tagged(table, answer, each, None, words=words), sources)


def _repeats_sentences(table: Table, sources: Sources) -> bool:
    """Whether a column of sentence ids has at least two rows for each sentence on average.

    If so, a row is a token, even if its tag holds a space. A column of text may repeat too.
    """
    column = _sentences(table, sources.id if names_among(sources.id) else None, names.SENTENCE)
    return (
        column is not None and column.kind != "list" and 2 * len(column.keys().names) <= len(table)
    )


def _check_no_missing(lists: Column, rows: Ints) -> None:
    """Raises at an empty tag in a list: `Column.lists` would drop it, and move every later tag."""
    cells = lists.series()
    if cells.dtype == pl.List:
        short = cells.list.len().fill_null(0).to_numpy() > np.bincount(rows, minlength=len(cells))
    else:
        short = cells.cast(pl.String).str.contains(_MISSING_IN_LIST).fill_null(False).to_numpy()
    refuse(lists, short, "holds {}, where a tag is empty", "Give every token a tag, such as O.")


def _answer(file: Opened, named: str | None, role: str) -> Column:
    table = file.table
    usual = names.TRUTH if role == "truth" else names.PREDICTION
    if role == "truth" or not file.shared:
        usual = (*usual, *names.MARKUP, LONE_COLUMN)
    if (column := first_of(table, usual, named)) is not None:
        return column
    from_end = 2 if role == "truth" and file.shared else 1
    if file.sentence is not None and len(table.names) >= from_end:
        return table.column(table.names[-from_end])
    if len(worded := ColumnResolver(table).worded(COMMON[role])) == 1:
        return table.column(worded[0])
    if not len(table):
        return as_column([], "")
    elsewhere = f", or give the gold with {keyword('gold')}" * file.shared
    raise InputError(
        f"{table.label} has no {'gold' if role == 'truth' else 'predicted'} tags or spans. "
        f"{table.contents()}\nName their column with "
        f"{keyword(role)}{elsewhere}. Offsets need a start "
        "and an end."
    )


def _sentences(tokens: Table, given: Any, usual: Sequence[str]) -> Column | None:
    """The column that names each token's sentence, if there is one.

    Among tokens, a key under no such name may be that of the token and not of its sentence.
    """
    ids = ids_in(tokens, given, usual)
    if ids is None or given is not None or folded(ids.name) in usual:
        return ids
    return ids if ids.name.casefold() != "id" and len(repeated_rows(ids)) else None


def _token_rows(side: Tagged, sources: Sources) -> Tagged:
    """A table with a row for each token, whose sentences a column may name."""
    if (column := _sentences(side.table, sources.id, (*names.SENTENCE, *names.DOCUMENT))) is None:
        return side
    refuse(column, column.missing(), "is empty", "Name each token's sentence.")
    first, sentence = np.unique(first_rows(column), return_inverse=True)
    return replace(side, sentence=sentence, ids=column.take(first))


def _ends(table: Table, sources: Sources) -> list[Column | None]:
    """The columns of start and end offsets. Those that the user named need only be on one side."""
    named = ((names_among(sources.extras.get(own[0])), own) for own in (names.START, names.END))
    return [first_of(table, (*name, *usual)) for name, usual in named]


def _offsets(table: Table, named: str | None, role: str, sources: Sources) -> dict[str, Column]:
    usual = (role, *names.CLASS, *(names.TRUTH if role == "truth" else names.PREDICTION))
    ends = zip(("start", "end"), _ends(table, sources), strict=True)
    columns = {name: table.column(name) if found is None else found for name, found in ends}
    label = first_of(table, usual, named)
    return columns if label is None else {**columns, role: label}


def _nested(
    items: Table, ids: Column | None, rows: Ints, cells: Column, role: str, sources: Sources
) -> AnnotationTable:
    """Each document's spans in one cell, as `[start, end, type]` or with named fields."""

    def record(row: int, text: str | None) -> Mapping[str, Any]:
        with suppress(ValueError, RecursionError):
            span = json.loads(text or "")
            if isinstance(span, dict):
                return span
            if isinstance(span, list) and len(span) in (2, 3):
                return dict(zip(("start", "end", "label"), span, strict=False))
        raise InputError(f"holds {quoted(text)}. Give [start, end, type].", at=cells.place(row))

    records = [record(row, text) for row, text in enumerate(cells.texts())]
    fields = tables.fields_of(records, _Within(items.label, cells=cells))
    table = replace(tables.lazy_table(items.label, len(rows), fields), findings=items.findings)
    document = (tables.numbered(len(items)) if ids is None else ids).take(rows)
    return AnnotationTable(
        table, {"document": document, **_offsets(table, None, role, sources)}, items, ids
    )


def _placed(side: AnnotationTable | Tagged) -> AnnotationTable:
    if isinstance(side, AnnotationTable):
        return side
    if len(side.tags):
        raise InputError(
            f"{side.table.label} has tags, and another side has offsets. Give all in one form."
        )
    nothing = dict.fromkeys(("document", "start", "end"), as_column([], ""))
    return AnnotationTable(side.table, nothing, side.table, side.ids)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Within(Origin):
    """Names a field of a span by the cell that holds the span."""

    cells: Column

    def take(self, rows: Ints) -> "_Within":
        return replace(self, cells=self.cells.take(rows))

    def place(self, name: str | None, row: int) -> Place:
        cell = self.cells.place(row)
        return replace(cell, column=f"{cell.column}.{name}")

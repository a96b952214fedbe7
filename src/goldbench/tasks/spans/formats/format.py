"""The declaration of how the files and tables of spans are recognised and read."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from goldbench.core.roles import Role
from goldbench.io.columns.convert import library_of
from goldbench.io.formats.glance import header, opening
from goldbench.io.formats.text import is_path
from goldbench.io.names import folded
from goldbench.io.nested_reading import NestedFormat, first_sources
from goldbench.io.sources import Sources
from goldbench.tasks.annotations.names import (
    CLASS,
    DOCUMENT,
    END,
    MARKUP,
    SENTENCE,
    START,
    TRUTH,
    WORD,
)
from goldbench.tasks.annotations.sources import names_in, nesting
from goldbench.tasks.base import when_used
from goldbench.tasks.spans.formats.sniffing import is_surely_conll, is_tag, is_typed_tag

_GLANCE = 200
_FRAMES = ("pandas", "polars")
_NESTED = {"spans", "entities", "ents"}
_TRIPLES = re.compile(r"""\[\s*[\[(]\s*\d+\s*,\s*\d+\s*,\s*["']+[^\W\d][^"']*["']+\s*[\])]""")
_TAG_LIST = re.compile(r"""\[(?:["']+O["']+,\s*)*["']+B-\w+["']+,\s*["']+(?:O|I-\w+)["']""")


def recognises(sources: Sources) -> bool:
    gold, system = first_sources(sources)
    source = system if gold is None else gold
    if is_path(source):
        text = opening(source)
        if is_surely_conll(text) or _has_tag_lists(text):
            return True
        names = header(text)
        if _TRIPLES.search(text):
            return True
    elif lists := _first_lists(source, sources):
        return _are_sentences(lists)
    else:
        names = set() if gold is None else names_in(source)
    if gold is None or not _has_offsets(names):
        return False
    predicted = names_in(system)
    return _has_offsets(predicted) and ("id" not in names & predicted or bool(names & _NESTED))


def _has_offsets(names: set[str]) -> bool:
    return not any(names.isdisjoint(role) for role in (START, END, (*DOCUMENT, *_NESTED)))


def _has_tag_lists(text: str) -> bool:
    """Whether lists such as `["O", "B-PER"]` fill cells. Labels of a set would not include O."""
    return _TAG_LIST.search(text) is not None


def _first_lists(source: Any, sources: Sources) -> list[Any]:
    """The first of the gold's cells, if they are lists."""
    if library_of(source) in _FRAMES and hasattr(source, "shape") and len(source.shape) == 2:
        source = {name: source[name] for name in _truth_names(list(source.columns), sources)}
    if isinstance(source, Mapping):
        source = next((source[name] for name in _truth_names(list(source), sources)), None)
    is_series = library_of(source) in _FRAMES and len(getattr(source, "shape", ())) == 1
    if not (is_series or isinstance(source, list | tuple)) or not _is_list(next(iter(source), 0)):
        return []
    return [list(cell) for cell in islice(source, _GLANCE) if _is_list(cell)]


def _truth_names(names: list[Any], sources: Sources) -> list[Any]:
    wanted = (folded(sources.truth),) if isinstance(sources.truth, str) else (*TRUTH, *MARKUP)
    return [name for name in names[:_GLANCE] if folded(name) in wanted][:1]


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or len(getattr(cell, "shape", ())) == 1


def _are_sentences(rows: list[Any]) -> bool:
    cells = [cell for row in rows for cell in row[:_GLANCE]]
    if cells and isinstance(cells[0], Mapping):
        return not any(cells[0].keys().isdisjoint(role) for role in (START, END))
    if cells and isinstance(cells[0], list | tuple):
        return list(map(type, cells[0])) == [int, int, str]
    return all(map(is_tag, cells)) and any(map(is_typed_tag, cells))


OFFSET_ROLES = (
    Role("start", of_children=True, help="Spans: column of each one's first offset."),
    Role("end", of_children=True, help="Spans: column of the offset after each."),
)

FORMAT = NestedFormat(
    recognises=recognises,
    nesting=nesting("sentence", "document", may_be_empty=("document",)),
    ids=(*SENTENCE, *DOCUMENT, "id"),
    names=(*MARKUP, *CLASS, *WORD, *START, *END),
    open=when_used(f"{__package__}.roles", "opened"),
    flatten=when_used(f"{__package__}.roles", "read_spans"),
    gold_names=MARKUP,
)

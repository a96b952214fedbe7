"""Spans: CoNLL files, lists and tables of tags, and offsets."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from goldbench.core.inputs import Inputs
from goldbench.readers.sources import Sources
from goldbench.readers.structured.conll_lines import is_surely_conll, is_tag, is_typed_tag
from goldbench.readers.structured.mark_names import DOCUMENT, END, START
from goldbench.readers.structured.mark_sources import first_sources, names_in
from goldbench.readers.structured.retrieval_formats import header, is_path, opening

_GLANCE = 200
_NESTED = {"spans", "entities", "ents"}
_TAG_LIST = re.compile(r"""\[(?:["']+O["']+,\s*)*["']+B-\w+["']+,\s*["']+(?:O|I-\w+)["']""")


def recognises(sources: Sources) -> bool:
    """Whether the sources can only be for spans. At most the opening of a file is read."""
    if sources.task is not None:
        return str(sources.task).casefold() == "spans"
    gold, system = first_sources(sources)
    source = system if gold is None else gold
    if is_path(source):
        text = opening(source)
        if is_surely_conll(text) or _has_tag_lists(text):
            return True
        names = header(text)
    elif isinstance(source, list | tuple) and source and isinstance(source[0], list | tuple):
        return _are_sentences(source)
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


def _are_sentences(lists: Any) -> bool:
    rows = [row for row in islice(lists, _GLANCE) if isinstance(row, list | tuple)]
    cells = [cell for row in rows for cell in row[:_GLANCE]]
    if cells and isinstance(cells[0], Mapping):
        return not any(cells[0].keys().isdisjoint(role) for role in (START, END))
    if cells and isinstance(cells[0], list | tuple):
        return list(map(type, cells[0])) == [int, int, str]
    return all(map(is_tag, cells)) and any(map(is_typed_tag, cells))


def read(sources: Sources) -> Inputs:
    # Imported late, because it brings in Polars and every evaluation calls `recognises`.
    from goldbench.readers.structured.spans_roles import read_spans

    return read_spans(sources)

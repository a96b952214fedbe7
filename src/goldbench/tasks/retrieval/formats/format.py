"""The declaration of how the files and tables of retrieval are recognised and read."""

from collections.abc import Mapping
from typing import Any

from goldbench.core.roles import TRUTH
from goldbench.io.align.nesting import Nesting
from goldbench.io.formats import glance
from goldbench.io.formats.text import is_path
from goldbench.io.nested_reading import NestedFormat
from goldbench.io.sources import Sources
from goldbench.tasks.base import when_used
from goldbench.tasks.retrieval.findings import not_judged
from goldbench.tasks.retrieval.formats import sniffing as formats


def recognises(sources: Sources) -> bool:
    if sources.data is None:
        return any(formats.is_graded(one) for one in (sources.gold, sources.truth) if _maps(one))
    run = sources.data
    if sources.several and isinstance(run, list | tuple) and run:
        run = run[0]
    gold = run if sources.gold is None else sources.gold
    seen = glance.opening(gold) if is_path(gold) else gold
    if sources.gold is not None and formats.is_graded(seen):
        return True
    results = seen if gold is run else glance.opening(run) if is_path(run) else run
    if any(isinstance(text, str) and formats.is_run(text) for text in (results, seen)):
        return True
    if isinstance(seen, str) and formats.is_qrels(seen):
        # Four numbers on a line of both files are more likely a matrix of labels.
        return not (isinstance(results, str) and formats.is_qrels(results))
    names = glance.header(seen) if isinstance(seen, str) else glance.column_names(seen)
    grades = formats.GRADE if sources.gold is None else (*formats.GRADE, "score")
    return (
        sources.truth is None
        and names.isdisjoint(TRUTH.names)
        and not any(names.isdisjoint(role) for role in (formats.QUERY, formats.DOCUMENT, grades))
    )


def _maps(source: Any) -> bool:
    return isinstance(source, Mapping)


FORMAT = NestedFormat(
    recognises=recognises,
    nesting=Nesting(
        keys=("query",), may_be_empty=("query",), scores_strays=False, on_unmatched=not_judged
    ),
    ids=(*formats.QUERY, *formats.USER, "id"),
    names=(*formats.DOCUMENT, *formats.GRADE, *formats.RANK, *formats.RESULTS, "rating", "q0"),
    open=when_used(f"{__package__}.tables", "opened"),
    flatten=when_used(f"{__package__}.roles", "flat_tables"),
    restated=when_used(f"{__package__}.arguments", "as_tables"),
    children=formats.DOCUMENT,
    gold_names=formats.GRADE,
)

"""Scores a source that is too large for memory, part by part."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, NeedsAllRowsError, keyword, quoted
from goldbench.core.inputs import Extent, Inputs
from goldbench.core.options import Options
from goldbench.core.parallel import in_threads
from goldbench.core.progress import tracked
from goldbench.core.result import Result
from goldbench.core.roles import CROSSED
from goldbench.io import parts as reading
from goldbench.io.align.nesting import in_file_order
from goldbench.io.columns.times import moments
from goldbench.io.formats.text import is_path
from goldbench.io.names import are_names
from goldbench.io.nested_reading import Part
from goldbench.io.parts import Stretch
from goldbench.io.schema.stacking import Opening
from goldbench.io.schema.systems import named_sources
from goldbench.io.schema.timing import NO_TIME
from goldbench.io.sources import Sources
from goldbench.io.table import Table
from goldbench.scoring.state import State
from goldbench.scoring.streaming.summary import Plan, check_task_streams
from goldbench.tasks.reading import own_parts, read_inputs
from goldbench.tasks.registry import OPTIONS, choose_task

_MOST_PARTS_AT_ONCE = 4
Keep = Callable[[Inputs, Options], None]
Mapper = Callable[[Callable[[Part], State], Sequence[Part]], Iterator[State]]
"""Applies a function to each part, and gives the results in order, so that sums repeat exactly."""


def evaluate_in_parts(
    sources: Sources,
    options: Options,
    mapper: Mapper | None = None,
    *,
    keep: Keep | None = None,
    as_in_memory: bool = False,
) -> Result:
    """Scores the sources as a stream, part by part, and merges the parts into one result.

    Raises `NeedsAllRowsError` before much work is done, if they cannot be streamed.
    `mapper` does the work in place of this process's threads.
    `keep` is handed each part. With `as_in_memory`, slices and groups must be those of all the
    rows at once.
    """
    parts, whole = _parts(sources), State(options, 0)
    work = partial(_state, options=options, keep=keep)
    # A record takes its parts in order, and a user's own code may not bear threads.
    own_code = not all(isinstance(one, str) and ":" not in one for one in options.metrics)
    own_code |= any(OPTIONS[name].takes_code for name in options.settings)
    threads = 1 if keep or own_code else _MOST_PARTS_AT_ONCE
    mapper = mapper or (lambda function, some: in_threads(function, some, threads))
    for one in tracked(_states(work, parts, mapper), len(parts), "Reading parts"):
        summary = whole.merge(one).summary
        if as_in_memory and summary and not summary.slices.as_in_memory(options.bins):
            raise NeedsAllRowsError("Numbers are cut into bins at the quantiles of all the rows.")
        if as_in_memory and summary and CROSSED in summary.schema_sample.gold.columns:
            raise NeedsAllRowsError("A stream allows for one kind of group, and these have two.")
    return whole.compute()


def read_in_parts(sources: Sources) -> Iterator[Inputs]:
    """Reads the sources as a stream: the gold and the predictions of one part at a time."""
    parts = _parts(sources)
    return (_inputs_of(part) for part in tracked(parts, len(parts), "Reading parts"))


def _inputs_of(part: Part) -> Inputs:
    return in_file_order(part.read(), part.first_row)


def _parts(sources: Sources) -> list[Part]:
    for role in ("sample", "run", "count", "system_column", "find_slices"):
        if getattr(sources, role) is not None and getattr(sources, role) is not False:
            raise NeedsAllRowsError(
                f"{keyword(role)} needs all the rows at once, so it cannot be computed in parts. "
                f"Leave out {keyword('stream')}."
            )
    by = sources.by if isinstance(sources.by, list | tuple) else [sources.by]
    given = (
        sources.truth,
        sources.id,
        sources.weight,
        sources.group,
        sources.time,
        *by,
        *sources.extras.values(),
    )
    named = all(isinstance(value, str | bool | None) or are_names(value) for value in given)
    if named and all(map(is_path, _files(sources))) and (own := own_parts(sources)):
        return own
    files = [reading.parts_of(path) or [] for path in _files(sources)] if named else [[]]
    if not all(files) or sources.sheet is not None:
        raise NeedsAllRowsError(
            "Only CSV or TSV files with a header, or Parquet, can be read in parts, with every "
            f"column given by its name. Convert them, or pass {keyword('stream', False)}."
        )
    first, *others = reading.in_step(files, sources.encoding)
    sources = replace(sources, in_parts=True)
    later, opening = _settled_by(first, sources)
    extent = _extent([first, *others], later)
    return [
        Part(0, partial(_read, first, sources, None, extent)),
        *(Part(one.first_row, partial(_read, one, later, opening, extent)) for one in others),
    ]


def _extent(parts: Sequence[Stretch], sources: Sources) -> Extent:
    """Estimates the number of rows and the time range of a whole stream.

    The first and the last part show about all the times, in a sorted file or any other.
    """
    rows = parts[-1].first_row + (parts[-1].parts[0][0].rows or parts[-1].first_row // len(parts))
    if sources.recalled is None or "time" not in sources.recalled.columns:
        return Extent(max(rows, 1))
    ends = (_inputs_in(part.read(sources.encoding), sources) for part in (parts[0], parts[-1]))
    times = np.concatenate([moments(one.gold.columns["time"]) for one in ends])
    # A stray date, such as the first of 1970, must not squeeze all the others into one stretch.
    first, last = np.quantile(times[times != NO_TIME], [0.001, 0.999]).tolist()
    return Extent(rows, (first, last))


def _files(sources: Sources) -> list[Any]:
    """The sources to read: those of the systems, and then the gold's."""
    data = [source for _, source in named_sources(sources)] or [None]
    return data if sources.gold is None else [*data, sources.gold]


def _settled_by(first: Stretch, sources: Sources) -> tuple[Sources, Opening]:
    """The sources for the later parts, with the schema that the first part settles."""
    tables = first.read(sources.encoding)
    inputs = _inputs_in(tables, sources)
    _check_whole_items(inputs, tables[0])
    if "system" in inputs.schema.columns or any(one.repeats for one in inputs.systems):
        raise _stacked(tables[0], inputs.schema.shown())
    schema = inputs.schema
    ids = sources.id if "id" in schema.columns or inputs.gold.children else False
    later = replace(sources, recalled=schema, id=ids, system_column=False, settled=True)
    return later, Opening.of(tables[0], schema)


def _read(part: Stretch, sources: Sources, opening: Opening | None, extent: Extent) -> Inputs:
    tables = part.read(sources.encoding)
    if opening is not None and (column := opening.stacked_under(tables[0])):
        raise _stacked(tables[0], {"system": column})
    return replace(_inputs_in(tables, sources), extent=extent)


def _inputs_in(tables: Sequence[Table], sources: Sources) -> Inputs:
    names, gold = [name for name, _ in named_sources(sources)], None
    if sources.gold is not None:
        *tables, gold = tables
    data = dict(zip(names, tables, strict=True)) if len(tables) > 1 else tables[0]
    inputs = read_inputs(replace(sources, data=data, gold=gold))
    if sources.several or len(inputs.systems) > 1:
        return inputs
    return replace(inputs, systems=(replace(inputs.systems[0], system=names[0]),))


def _stacked(table: Table, columns: Mapping[str, str]) -> InputError:
    name = next(columns[role] for role in ("system", "sample", "run") if role in columns)
    return NeedsAllRowsError(
        f"{table.label} repeats its items under {quoted(name)}, which needs all the rows at once. "
        f"Leave out {keyword('stream')}, or give each system a file of its own."
    )


def _check_whole_items(inputs: Inputs, table: Table) -> None:
    """Refuses to stream a table in which a cut between rows could split an item."""
    children = inputs.gold.children
    if children is not None and len(inputs.gold) < len(table) == len(children.item):
        check_task_streams(choose_task(inputs, None))
        raise NeedsAllRowsError(
            f"{table.label} has several rows for one {children.key}, which a cut could part. Give "
            f"each {children.key} one row, with lists in its cells; or score the rows with "
            f"{keyword('task', 'classification')} and the {children.key}s as {keyword('group')}."
        )


def _states(work: partial[State], parts: Sequence[Part], mapper: Mapper) -> Iterator[State]:
    """The accumulated state of each part.

    The first part with a usable row settles the plan, so that all parts are read alike.
    """
    for done, part in enumerate(parts, 1):
        yield (first := work(part))
        if first.plan is not None:
            work, rest = partial(work, plan=first.plan), parts[done:]
            del first
            yield from mapper(work, rest)
            return


def _state(part: Part, options: Options, keep: Keep | None, plan: Plan | None = None) -> State:
    inputs = _inputs_of(part)
    state = State(options, 0, part.first_row, plan).update(inputs)
    if keep is not None:
        keep(inputs, replace(options, task=plan.task) if plan else options)
    return state

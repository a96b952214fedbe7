"""Scores a source that is too large for memory, here or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from operator import add

from goldbench.core.errors import InputError
from goldbench.core.interrupts import hear_interrupts
from goldbench.core.options import Options
from goldbench.core.progress import tracked
from goldbench.core.result import Result
from goldbench.readers import parts as reading
from goldbench.readers.inputs import read_inputs
from goldbench.readers.parts import Part
from goldbench.readers.sources import Sources
from goldbench.readers.tables import stem_of
from goldbench.scoring.streaming.result import result_of_summary
from goldbench.scoring.streaming.summary import NeedsAllRowsError, Summary


def evaluate_in_parts(sources: Sources, options: Options, scheduler: str | None) -> Result:
    """Raises `NeedsAllRowsError` before much work is done, if it cannot be."""
    given = (sources.truth, sources.id, sources.weight, sources.group)
    named = all(value is None or isinstance(value, str) for value in given)
    parts = reading.parts_of(sources.data) if named and sources.gold is None else None
    if not parts or sources.sheet is not None:
        raise NeedsAllRowsError(
            "Only one CSV or TSV file with a header, or Parquet, that holds both the gold and the "
            "predictions can be read in parts. Join them into one, or pass --no-stream."
        )
    first = _summary(parts[0], sources, options)
    # The first part settles the task, so that all parts are read alike.
    work = partial(_summary, sources=sources, options=replace(options, task=first.task))
    rest = map(work, parts[1:]) if scheduler is None else _on_cluster(work, parts[1:], scheduler)
    summaries = tracked(chain([first], rest), len(parts), "Reading parts")
    return result_of_summary(reduce(add, summaries), options)


def _summary(part: Part, sources: Sources, options: Options) -> Summary:
    try:
        inputs = read_inputs(replace(sources, data=part.read(sources.encoding)))
        if not sources.several:
            alone = replace(inputs.systems[0], system=stem_of(sources.data))
            inputs = replace(inputs, systems=(alone,))
        return Summary.of(inputs, options, part.first_row)
    except InputError as error:
        raise type(error)(reading.located(str(error), part)) from error


def _on_cluster(work: partial[Summary], parts: Sequence[Part], address: str) -> Iterator[Summary]:
    """Workers read their own parts. Results come in order, so that sums repeat exactly."""
    from goldbench.experiment.execution.cluster import connect

    hear_interrupts()
    with connect(address) as client:
        ahead = 2 * max(len(client.nthreads()), 1)
        futures = [client.submit(work, part, pure=False) for part in parts[:ahead]]
        for position in range(len(parts)):
            if position + ahead < len(parts):
                futures.append(client.submit(work, parts[position + ahead], pure=False))
            yield futures.pop(0).result()

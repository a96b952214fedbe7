"""Graded items from tables, or from a harness's logs."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, inapplicable
from goldbench.core.inputs import Inputs
from goldbench.core.origins import Origin
from goldbench.core.roles import COMMON, INCLUSION, PREDICTION, SCORE, TRUTH
from goldbench.io.formats.frames import from_records
from goldbench.io.formats.glance import names_in, opening
from goldbench.io.formats.text import is_path
from goldbench.io.names import names_among, words_of
from goldbench.io.reading import read_rows
from goldbench.io.schema.systems import named_files, named_sources
from goldbench.io.schema.tables import open_tables
from goldbench.io.sources import Sources
from goldbench.tasks.graded.entries import entries_of
from goldbench.tasks.graded.roles import GRADES, HUMAN, MAXIMIZE, MINIMIZE, OUTCOME, held

_OF_A_GOLD = ("gold", "truth", "prediction", "score", "probabilities")
_PASSES = ("passed", "resolved", "is_correct", "correct")
_OF_GOLDS = (*TRUTH.names, "relevance")
_OF_ANSWERS = (*PREDICTION.words, *SCORE.words, "score", "hat", "estimate")
_WORTH_SLIMMING = 32 * 2**20
_SHORT_LINES = 8
"""If a file's opening has fewer, its lines hold more than grades."""


def recognises(sources: Sources) -> bool:
    """Whether the sources hold graded items and no gold: a pass/fail column, or harness logs."""
    if any(getattr(sources, name) is not None for name in _OF_A_GOLD):
        return False
    data = [*sources.data.values()] if isinstance(sources.data, Mapping) else sources.data
    first = data[0] if isinstance(data, list | tuple) and data else data
    if not sources.metrics and _has_grades(first):
        return True
    if not is_path(first) or os.fspath(first).lower().endswith((".csv", ".tsv", ".parquet")):
        return False
    from goldbench.tasks.graded.logs.files import logs_at

    return any(logs_at(first))


def _has_grades(source: Any) -> bool:
    """Whether it says which items passed, in a column that cannot itself be the gold."""
    names = names_in(source)
    golden = (name for name in names if name in _OF_GOLDS or name.startswith("truth_"))
    if names.isdisjoint(_PASSES) or any(golden):
        return False
    words = {word for name in names for word in words_of(name)}
    return words.isdisjoint(_OF_ANSWERS) or not words.isdisjoint(TRUTH.words)


def read(sources: Sources) -> Inputs:
    """Reads graded items from tables, or from an evaluation harness's logs."""
    from goldbench.tasks.graded.logs.files import runs_at

    if (sheet := _sheet_in(sources.extras.get(HUMAN.name))) is not None:
        from goldbench.tasks.graded.sheet import with_sheet

        extras = {role: own for role, own in sources.extras.items() if role != HUMAN.name}
        return with_sheet(read(replace(sources, extras=extras)), sheet)
    for name in (name for name in _OF_A_GOLD if getattr(sources, name) is not None):
        raise inapplicable(name, "items that are already graded")
    named = _named(sources)
    columns = (sources.id, sources.weight, sources.group, sources.time, sources.by)
    paths = names_among(*columns, sources.system_column, sources.question) + sources.named
    runs = {n: (one, [] if sources.records else runs_at(one)) for n, one in named.items()}
    if logged := [source for source, own in runs.values() if own]:
        from goldbench.tasks.graded.logs.gathering import gathered
        from goldbench.tasks.graded.logs.suites import from_logs

        for name in (name for name, (_, own) in runs.items() if not own):
            raise InputError(
                f"{logged[0]} has a harness's logs, and {name} has none. Give logs for every "
                "system. lm-evaluation-harness writes them only with its log_samples option."
            )
        return _as_outcomes(from_logs(gathered(runs, paths, several=sources.several), sources))
    slim = {name: _slimmed(source, paths) for name, source in named.items()}
    tables = open_tables(sources, list(slim.items()))
    return _as_outcomes(read_rows(sources, tables, entries_of))


def _sheet_in(given: Any) -> Any:
    """The sheet of people's grades, if that is what was given in place of a column."""
    given = given[0] if isinstance(given, list) and len(given) == 1 else given
    is_file = isinstance(given, str | os.PathLike) and os.path.isfile(given)  # noqa: PTH113
    return given if is_file or INCLUSION.name in getattr(given, "columns", ()) else None


def _as_outcomes(inputs: Inputs) -> Inputs:
    """In the schema, every grade is an outcome, whichever way is better."""
    names = inputs.schema.columns
    grades = tuple(name for role in GRADES for name in names.get(role.name, ()))
    hidden = dict.fromkeys(names.keys() - {*COMMON, HUMAN.name, "by", "system", "sample", "run"})
    return replace(inputs, schema=inputs.schema.naming({**hidden, OUTCOME.name: grades}))


def _named(sources: Sources) -> dict[str, Any]:
    """The sources by system name. A folder keeps its whole name, as in `llama-3.1`."""
    named = dict(named_sources(sources))
    folders = all(is_path(one) and os.path.isdir(one) for one in named.values())  # noqa: PTH112
    if not folders or isinstance(sources.data, Mapping):
        return named
    return named_files(list(named.values()), lambda path: Path(path).resolve().name)


def _slimmed(source: Any, paths: Collection[str]) -> Any:
    """A large file of long lines is read one at a time, and its transcripts are not kept."""
    if not is_path(source) or not os.fspath(source).lower().endswith((".jsonl", ".jsonl.gz")):
        return source
    head, path = opening(source), Path(source).expanduser()
    if not head or head.count("\n") >= _SHORT_LINES or path.stat().st_size < _WORTH_SLIMMING:
        return source
    from goldbench.io.formats.json_stream import json_lines
    from goldbench.io.paths import slim

    numbers, rows = zip(*((at, slim(line, paths)) for at, line in json_lines(path)), strict=True)
    return from_records(rows, Origin(os.fspath(source), "line", np.array(numbers), is_json=True))


def recall(inputs: Inputs) -> dict[str, Any]:
    """The keywords that name the same grades."""
    columns = inputs.systems[-1].columns
    keywords: dict[str, Any] = {OUTCOME.name: [name for _, name, _ in held(columns, *GRADES)]}
    for role in (MINIMIZE, MAXIMIZE):
        keywords[role.name] = [name for _, name, _ in held(columns, role)]
    keywords[HUMAN.name] = [column.name for _, _, column in held(columns, HUMAN)]
    return keywords

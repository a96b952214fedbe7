"""Graded items from tables, or from a harness's logs."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from goldbench.core.errors import InputError, inapplicable
from goldbench.core.inputs import ROW_NUMBERS, Inputs
from goldbench.io.columns.origins import Origin
from goldbench.io.formats.frames import from_records
from goldbench.io.formats.glance import opening
from goldbench.io.formats.text import is_path
from goldbench.io.formats.tables import read_tables
from goldbench.io.schema.systems import LONE_SYSTEM, named_files, named_sources
from goldbench.io.sources import Sources
from goldbench.tasks.graded.roles import GRADES, HUMAN, MAXIMIZE, MINIMIZE, OUTCOME, held

_OF_A_GOLD = ("gold", "truth", "prediction", "score", "probabilities")
_WORTH_SLIMMING = 32 * 2**20
_SHORT_LINES = 8
"""If a file's opening has fewer, its lines hold more than grades."""


def recognises(sources: Sources) -> bool:
    if any(getattr(sources, name) is not None for name in _OF_A_GOLD):
        return False
    data = [*sources.data.values()] if isinstance(sources.data, Mapping) else sources.data
    first = data[0] if isinstance(data, list | tuple) and data else data
    if not is_path(first) or os.fspath(first).lower().endswith((".csv", ".tsv", ".parquet")):
        return False
    from goldbench.tasks.graded.logs.files import logs_at

    return any(logs_at(first))


def read(sources: Sources) -> Inputs:
    from goldbench.tasks.graded.logs.files import runs_at
    from goldbench.tasks.graded.pairing import from_tables, names_in

    strays = [name for name in _OF_A_GOLD if getattr(sources, name) is not None]
    for name in (*strays, *sources.extras.keys() - {role.name for role in (*GRADES, HUMAN)}):
        raise inapplicable(name, "items that are already graded")
    named = _named(sources)
    columns = (sources.id, sources.weight, sources.group, sources.time, sources.by)
    paths = names_in(*sources.extras.values(), *columns, *sources.repeats.values())
    runs = {name: (source, runs_at(source)) for name, source in named.items()}
    if logged := [source for source, own in runs.values() if own]:
        from goldbench.tasks.graded.logs.gathering import gathered
        from goldbench.tasks.graded.logs.suites import from_logs

        for name in (name for name, (_, own) in runs.items() if not own):
            raise InputError(
                f"{logged[0]} has a harness's logs, and {name} has none. Give logs for every "
                "system. lm-evaluation-harness writes them only with its log_samples option."
            )
        return from_logs(gathered(runs, paths, several=sources.several), sources)
    labelled = [
        ("data" if name == LONE_SYSTEM else name, _slimmed(source, paths))
        for name, source in named.items()
    ]
    tables = read_tables(labelled, sheet=sources.sheet, encoding=sources.encoding)
    return from_tables(dict(zip(named, tables, strict=True)), sources)


def _named(sources: Sources) -> dict[str, Any]:
    """A folder keeps its whole name, as in `llama-3.1`."""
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
    columns, ids = inputs.systems[-1].columns, inputs.gold.columns["id"].name
    keywords: dict[str, Any] = {OUTCOME.name: [name for _, name, _ in held(columns, *GRADES)]}
    for role in (MINIMIZE, MAXIMIZE):
        keywords[role.name] = [name for _, name, _ in held(columns, role)]
    keywords[HUMAN.name] = [column.name for _, _, column in held(columns, HUMAN)]
    return keywords | ({} if ids in (ROW_NUMBERS, "id") else {"id": ids})

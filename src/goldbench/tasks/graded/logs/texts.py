"""What was asked and answered, kept beside the grades for people to read."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from goldbench.core.inputs import Column
from goldbench.core.origins import Origin
from goldbench.io.columns.convert import as_column
from goldbench.io.formats.frames import from_records
from goldbench.io.table import Table

LONGEST = 2_000
_KEY = "texts:"


def texts(**named: object) -> dict[str, dict[str, str]]:
    """The part of a row that holds its `question`, `target`, `reply` and `reasoning`."""
    known = {name: value for name, value in named.items() if value not in (None, "", [], {})}
    return {_KEY: {name: _text(value)[:LONGEST] for name, value in known.items()}}


def table_with_texts(rows: Sequence[dict[str, Any]], origin: Origin) -> Table:
    """The rows as a table, with their texts moved aside so that none is taken for a unit."""
    said: list[Mapping[str, str]] = [row.pop(_KEY, {}) for row in rows]
    table = from_records(rows, origin)
    names = [name for name in dict.fromkeys(n for own in said for n in own) if name not in table]
    return replace(
        table,
        aside={name: partial(_column, said, name, origin) for name in names},
        beside={name: "item" if name in ("question", "target") else "answer" for name in names},
    )


def _column(said: Sequence[Mapping[str, str]], name: str, origin: Origin) -> Column:
    return as_column([own.get(name) for own in said], name, origin)


def _text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

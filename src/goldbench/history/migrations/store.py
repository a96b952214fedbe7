"""The migrations of the store: the steps of its index, and of a record."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldbench.core.errors import InputError
from goldbench.core.inputs import Gold
from goldbench.core.schema import Schema

if TYPE_CHECKING:
    from goldbench.history.evaluation import Evaluation

APPLICATION = int.from_bytes(b"gold")
Step = str | Callable[[sqlite3.Connection, Path], None]


def upgraded(record: "Evaluation", manifest: Mapping[str, Any]) -> "Evaluation":
    """Before format 4 a record had no schema, and took no value for missing."""
    from goldbench.tasks.options import NA

    if "schema" in manifest or record.result is None:
        return record
    schema = Schema().naming(record.result.about.get("columns", {}))
    inputs = replace(record.inputs, gold=_with_dates_read(record.inputs.gold), schema=schema)
    options = record.options.changed(na=[]) if NA in record.task.options else record.options
    return replace(record, inputs=inputs, options=options)


def _with_dates_read(gold: Gold) -> Gold:
    """A forecast's id held a date such as 20210521 as a number."""
    from goldbench.io.columns.times import as_times
    from goldbench.tasks.forecast.tables import KEY, key_of

    if "id" not in gold.columns or gold.columns["id"].name != KEY:
        return gold
    times = {role: gold.columns[role] for role in ("time", "cutoff") if role in gold.columns}
    columns = {**gold.columns, **dict(zip(times, as_times([*times.values()]), strict=True))}
    return replace(gold, columns=columns | {"id": key_of(columns)})


def _fingerprint_again(database: sqlite3.Connection, folder: Path) -> None:
    """Records in memory and streams each had a fingerprint of their own. A damaged one keeps it."""
    query = (
        "SELECT gold, max(id), zipped_json FROM records JOIN manifests ON record = id GROUP BY gold"
    )
    for old, _, zipped in database.execute(query).fetchall():
        with suppress(InputError, OSError, ValueError, KeyError, zlib.error):
            new = _fingerprint(json.loads(zlib.decompress(zipped)), folder)
            for table in ("records", "gated"):
                database.execute(
                    f"UPDATE OR REPLACE {table} SET gold = ? WHERE gold = ?", [new, old]
                )


def _fingerprint(manifest: Mapping[str, Any], folder: Path) -> str:
    import polars as pl

    from goldbench.history.packing import unpack
    from goldbench.io.align.nesting import in_file_order
    from goldbench.scoring.fingerprint import Fingerprint

    def read(digest: str) -> bytes:
        return (folder / "data" / f"{digest}.parquet").read_bytes()

    try:
        record = upgraded(unpack(manifest, read, "a record", in_parts=True), manifest)
        if "parts" not in manifest:
            return record.fingerprint
        parts = map(in_file_order, chain([record.inputs], record.rest or ()))
        return str(sum((Fingerprint.of(one.gold, record.task) for one in parts), Fingerprint(0, 0)))
    except pl.exceptions.PolarsError as error:
        raise InputError(f"A record cannot be read: {error}") from error


# Step n takes a store from format n to n + 1, and an empty file is format 0. A released step
# never changes: a new format is a new step.
MIGRATIONS: list[Sequence[Step]] = [
    (
        f"PRAGMA application_id = {APPLICATION}",
        """CREATE TABLE records (
            id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, time TEXT NOT NULL,
            git_commit TEXT, git_dirty INTEGER, command TEXT NOT NULL, task TEXT NOT NULL,
            rows INTEGER NOT NULL, level REAL NOT NULL, gold TEXT NOT NULL, metric TEXT NOT NULL
        )""",
        "CREATE INDEX records_by_name ON records (name)",
        "CREATE INDEX records_by_gold ON records (gold)",
        """CREATE TABLE systems (
            record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
            system TEXT NOT NULL, answers TEXT NOT NULL, PRIMARY KEY (record, system)
        ) WITHOUT ROWID""",
        """CREATE TABLE estimates (
            record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
            metric TEXT NOT NULL COLLATE NOCASE, system TEXT NOT NULL, best TEXT NOT NULL,
            value REAL, low REAL, high REAL
        )""",
        "CREATE INDEX estimates_by_record ON estimates (record, metric)",
        """CREATE TABLE manifests (
            record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
            zipped_json BLOB NOT NULL
        )""",
        """CREATE TABLE files (
            record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
            sha256 TEXT NOT NULL, PRIMARY KEY (record, sha256)
        ) WITHOUT ROWID""",
    ),
    ("ALTER TABLE records ADD COLUMN settings TEXT",),
    (
        """CREATE TABLE gated (
            gold TEXT NOT NULL, answers TEXT NOT NULL, metric TEXT NOT NULL COLLATE NOCASE,
            value REAL, time TEXT NOT NULL, PRIMARY KEY (gold, answers, metric)
        ) WITHOUT ROWID""",
    ),
    (_fingerprint_again,),
]

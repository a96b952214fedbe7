"""The store's SQLite index: its transactions, and its faults in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from goldbench.core.errors import InputError, keyword
from goldbench.history.migrations.store import APPLICATION, MIGRATIONS

_PATIENCE_SECONDS = 120

READABLE = 2
"""From this format on a store is read as it is, since its reader may have no right to write."""


@contextmanager
def transaction(path: Path, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
    """A connection to the store's SQLite index, inside one transaction.

    All of the block or none of it. One writer at a time; the others wait their turn.
    """
    try:
        # The default rollback journal leaves a single file, which can be copied or cached.
        with closing(sqlite3.connect(path, _PATIENCE_SECONDS, isolation_level=None)) as database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("BEGIN")
            if _format(database, path) < READABLE or writing:
                database.execute("COMMIT")
                database.execute("BEGIN IMMEDIATE")
                _migrate(database, path)
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        raise _explained(error, path) from error


def _format(database: sqlite3.Connection, path: Path) -> int:
    application, version, tables = database.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION and (application or version or tables):
        raise InputError(
            f"{path} is another program's database. Choose another {keyword('store')}."
        )
    if version > len(MIGRATIONS):
        raise InputError(
            f"{path} has store format {version}, and this goldbench reads up to "
            f"{len(MIGRATIONS)}. Upgrade goldbench, or choose another {keyword('store')}."
        )
    return int(version)


def _migrate(database: sqlite3.Connection, path: Path) -> None:
    for version in range(_format(database, path), len(MIGRATIONS)):
        for statement in MIGRATIONS[version]:
            if isinstance(statement, str):
                database.execute(statement)
            else:
                statement(database, path.parent)
        database.execute(f"PRAGMA user_version = {version + 1}")


def _explained(error: sqlite3.Error, path: Path) -> InputError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_BUSY:
        return InputError(
            f"{path} has been locked by another process for {_PATIENCE_SECONDS} seconds. "
            "Try again when it has finished."
        )
    if code in (
        sqlite3.SQLITE_FULL,
        sqlite3.SQLITE_IOERR,
        sqlite3.SQLITE_READONLY,
        sqlite3.SQLITE_CANTOPEN,
        sqlite3.SQLITE_PERM,
    ):
        return InputError(
            f"{path} cannot be used: {error}. Nothing was changed. Check that its disk has room "
            "and that you may write to it."
        )
    return damaged(path, str(error))


def damaged(path: Path, fault: str) -> InputError:
    """The error for a corrupt file of the store, with its remedy."""
    return InputError(
        f"{path} is damaged ({fault}). Restore the store from a copy, or move it away."
    )

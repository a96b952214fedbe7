"""The store: a folder with an SQLite index and Parquet files.

A record exists once its row is committed, and its files are on disk before that. So a write
that is cut short leaves at most some files that nothing refers to.
"""

import hashlib
import json
import os
import re
import sqlite3
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldbench.core.about import JUDGES
from goldbench.core.errors import InputError, keyword, listed, quoted, suggestion
from goldbench.core.files import make_private, replacing, restrict
from goldbench.core.inputs import Gold, Inputs
from goldbench.core.options import Options
from goldbench.core.result import Result
from goldbench.core.result_json import plain
from goldbench.history.commit import current_commit
from goldbench.history.database import damaged, transaction
from goldbench.history.migrations.results import read_result
from goldbench.history.migrations.store import upgraded
from goldbench.history.selection import Selection, check_name, stamp

if TYPE_CHECKING:
    from goldbench.history.evaluation import Evaluation
    from goldbench.history.recording import Recording

DEFAULT_FOLDER = ".goldbench"
_OWN_FILE = re.compile(r"([0-9a-f]{64}|\.[0-9a-f]{32})\.parquet")


@dataclass(frozen=True)
class Record:
    """A row of the table `records`."""

    id: int
    name: str
    time: str
    git_commit: str | None
    git_dirty: int | None
    command: str
    task: str
    rows: int
    level: float
    gold: str
    metric: str
    """The deciding one."""
    settings: str | None
    """As JSON, the options that change what a metric means. None if recorded in format 1."""

    def options_unlike(self, other: "Record") -> set[str]:
        if self.settings is None or other.settings is None or self.settings == other.settings:
            return set()
        a, b = json.loads(self.settings), json.loads(other.settings)
        return {"the judges" if k == JUDGES else keyword(k) for k in a | b if a.get(k) != b.get(k)}

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.id}"

    def about(self) -> dict[str, Any]:
        return {
            "reference": self.reference,
            "name": self.name,
            "time": self.time,
            "commit": self.git_commit,
            "uncommitted_changes": None if self.git_dirty is None else bool(self.git_dirty),
            "gold": self.gold,
        }


_COLUMNS = ", ".join(Record.__annotations__)


class Store:
    """The history of recorded evaluations: a folder with an SQLite index and Parquet files."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(DEFAULT_FOLDER if folder is None else folder)
        self.index = self.folder / "history.sqlite"
        self._data = self.folder / "data"

    def exists(self) -> bool:
        return os.path.exists(self.index)  # noqa: PTH110 (this one never raises)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        if not self.exists():
            raise InputError(
                f"There is no store in {self.folder}. Make a first record with "
                f"{keyword('record', 'NAME')}, or pass {keyword('store')}."
            )
        # To SQLite an empty file is a new database, but the index is made before any other file.
        if any(self._data.glob("*.parquet")) and not self.index.stat().st_size:
            raise damaged(self.index, "it is empty")
        with transaction(self.index) as database:
            yield database

    def create(self) -> None:
        """Makes the store if there is none, and refuses one that cannot take a record."""
        try:
            make_private(self.folder, self._data.name)
        except OSError as error:
            raise self._unwritable(error) from error
        with transaction(self.index):
            pass

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(
            f"{self.folder} cannot be a store: {error.strerror}. Give {keyword('store')} a "
            "folder that you may write to."
        )

    def check(self) -> None:
        if self.exists():
            with self.reading():
                pass

    def add(self, name: str, evaluation: "Evaluation") -> Record:
        from goldbench.history.packing import pack, readers_of

        check_name(name)
        self.check()
        self.create()
        gold, packed = evaluation.fingerprint, pack(evaluation)
        answers = {name: evaluation.fingerprint_of(one) for name, one in evaluation.rivals.items()}
        return self._add(
            name,
            evaluation,
            gold,
            answers,
            packed.manifest,
            packed.files.items(),
            readers_of(evaluation.inputs),
        )

    @contextmanager
    def recording(self) -> Iterator["Recording"]:
        """Gathers the parts of a stream for `add_parts`, on the store's own disk."""
        from goldbench.history.recording import Recording

        self.create()
        try:
            spool = tempfile.TemporaryFile(dir=self._data)  # noqa: SIM115
        except OSError as error:
            raise self._unwritable(error) from error
        try:
            yield Recording(spool)
        finally:
            # On a full disk, closing fails as the writing did.
            with suppress(OSError):
                spool.close()

    def add_parts(self, name: str, result: Result, options: Options, rows: "Recording") -> Record:
        from goldbench.history.evaluation import Evaluation
        from goldbench.history.packing import described

        evaluation = Evaluation(name, Inputs(Gold({}), (), schema=rows.schema), options, (), result)
        manifest = {**described(evaluation), "parts": rows.parts}
        return self._add(
            name, evaluation, rows.gold, rows.answers, manifest, rows.files(), rows.readers
        )

    def _add(
        self,
        name: str,
        evaluation: "Evaluation",
        gold: str,
        answers: Mapping[str, str],
        manifest: Mapping[str, Any],
        files: Iterable[tuple[str, bytes]],
        readers: int,
    ) -> Record:
        """`readers` is the mode that all the sources of its rows allow."""
        result = evaluation.result
        assert result is not None
        facts = plain([*current_commit(), result.command, result.task, result.rows, result.level])
        facts += [gold, next(iter(result.metrics)), evaluation.settings()]
        estimates = [
            (one.metric, one.system, result.metrics[one.metric], one.value, one.low, one.high)
            for one in result.estimates
            if one.slice is None and one.class_ is None and one.system in answers
        ]
        zipped, digests = zlib.compress(json.dumps(manifest, allow_nan=False).encode()), []
        try:
            # Files are written under the lock, so that no sweep can take them before they count.
            with transaction(self.index, writing=True) as database:
                readers &= self.folder.stat().st_mode
                self._restrict_index(readers)
                for digest, content in files:
                    self._write(digest, content, readers)
                    digests.append((digest,))
                self._sync_folder()
                row: list[Any] = [name, stamp(datetime.now(UTC)), *facts]
                number = _insert(database, "records", None, [row])
                _insert(database, "systems", number, list(answers.items()))
                _insert(database, "estimates", number, plain(estimates))
                _insert(database, "manifests", number, [(zipped,)])
                _insert(database, "files", number, digests)
        except InputError:
            with suppress(InputError):
                self._sweep()
            raise
        return Record(number, *row)

    def select(self, selection: Selection) -> list[Record]:
        """The newest first."""
        where, values = selection.where()
        query = f"SELECT {_COLUMNS} FROM records WHERE {where} ORDER BY id DESC LIMIT ?"
        with self.reading() as database:
            rows = database.execute(query, [*values, int(selection.limit or -1)])
            return [Record(*row) for row in rows]

    def count(self, selection: Selection) -> int:
        where, values = selection.where()
        with self.reading() as database:
            query = f"SELECT count(*) FROM records WHERE {where}"
            return int(database.execute(query, values).fetchone()[0])

    def latest(self, reference: str) -> Record:
        if found := self.select(Selection(name=reference, limit=1)):
            return found[0]
        raise self.absent(reference)

    def absent(self, reference: str) -> InputError:
        with self.reading() as database:
            query = "SELECT name FROM records GROUP BY name ORDER BY max(id) DESC LIMIT 1000"
            names = [name for (name,) in database.execute(query)]
        near = suggestion(reference, names)
        known = (
            f"It has {listed(names)}." if names else f"Make one with {keyword('record', 'NAME')}."
        )
        return InputError(f"{self.folder} has no record {quoted(reference)}.{near} {known}")

    def result(self, record: Record) -> Result:
        return read_result(self._manifest(record)["result"], record.reference)

    def load(self, record: Record, *, in_parts: bool = False) -> "Evaluation":
        from goldbench.history.packing import unpack

        read = partial(self._read, record=record)
        manifest = self._manifest(record)
        return upgraded(unpack(manifest, read, record.reference, in_parts=in_parts), manifest)

    def delete(self, records: Sequence[Record]) -> None:
        with transaction(self.index, writing=True) as database:
            database.execute("PRAGMA secure_delete = ON")
            database.executemany("DELETE FROM records WHERE id = ?", [(r.id,) for r in records])
        self._sweep()

    def _sweep(self) -> None:
        with transaction(self.index, writing=True) as database:
            used = {digest for (digest,) in database.execute("SELECT sha256 FROM files")}
            for path in self._data.glob("*.parquet"):
                if _OWN_FILE.fullmatch(path.name) and path.stem not in used:
                    with suppress(OSError):
                        path.unlink()

    def _manifest(self, record: Record) -> dict[str, Any]:
        with self.reading() as database:
            query = "SELECT zipped_json FROM manifests WHERE record = ?"
            row = database.execute(query, [record.id]).fetchone()
        try:
            return dict(json.loads(zlib.decompress(row[0])))
        except (zlib.error, TypeError, ValueError) as error:
            raise damaged(self.index, f"{record.reference} cannot be read") from error

    def _restrict_index(self, readers: int) -> None:
        """It holds each result, with its worst rows. Its journal takes its mode."""
        try:
            restrict(self.index, readers)
        except OSError as error:
            raise InputError(
                f"{self.index} can be read by others than the files to be recorded, and is not "
                f"yours to change. Choose another {keyword('store')}, or share those files."
            ) from error

    def _write(self, digest: str, content: bytes, readers: int) -> None:
        path = self._data / f"{digest}.parquet"
        with suppress(OSError):
            if path.read_bytes() == content:
                restrict(path, readers)
                return
        with replacing(path, readers & 0o666 | 0o600) as scratch:
            scratch.write_bytes(content)

    def _sync_folder(self) -> None:
        """So that a power cut cannot keep the row and lose the files. Windows has no such call."""
        with suppress(OSError):
            folder = os.open(self._data, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def _read(self, digest: str, record: Record) -> bytes:
        path = self._data / f"{digest}.parquet"
        try:
            content = path.read_bytes()
            if hashlib.sha256(content).hexdigest() == digest:
                return content
            fault = "is damaged: its checksum is wrong"
        except OSError as error:
            fault = f"cannot be read: {error.strerror}"
        raise InputError(
            f"{path}, a part of {record.reference}, {fault}. Restore it from a copy, or record "
            "that system again."
        )


def _insert(
    database: sqlite3.Connection, table: str, record: int | None, rows: Sequence[Sequence[Any]]
) -> int:
    """Puts the record's number before each row. Returns the number that SQLite gave the last."""
    if rows:
        marks = ", ?" * len(rows[0])
        database.executemany(f"INSERT INTO {table} VALUES (?{marks})", [(record, *r) for r in rows])
    return int(database.execute("SELECT last_insert_rowid()").fetchone()[0])

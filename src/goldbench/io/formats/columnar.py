"""Parquet and Arrow files, and folders or patterns of Parquet files."""

import glob
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NoReturn

import polars as pl

from goldbench.core.errors import InputError, listed, quoted
from goldbench.core.findings import FindingType
from goldbench.core.origins import Origin
from goldbench.io.columns.series import allow_offset_zones
from goldbench.io.formats.frames import from_polars
from goldbench.io.table import Table

COLUMN_UNREAD = FindingType(
    "column-unread", "info", "A column's type cannot be read, so it was left out."
)

PARQUET = b"PAR1"
ARROW = b"ARROW1"
ARROW_STREAM = b"\xff\xff\xff\xff"


def read_columnar(data: bytes, label: str) -> Table:
    """Reads the bytes of a Parquet file, or of an Arrow IPC file or stream, as a table."""
    origin = Origin(label, "row", 1)
    if data.startswith(PARQUET):
        return table_of(lambda: pl.scan_parquet(data), origin)
    if data.startswith(ARROW):
        return table_of(lambda: pl.scan_ipc(data), origin, "Arrow")
    return table_of(lambda: pl.read_ipc_stream(data).lazy(), origin, "Arrow")


def is_parquet(path: Path) -> bool:
    """Whether a path is a readable file that starts with Parquet's magic bytes."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(PARQUET)) == PARQUET
    except (OSError, ValueError):
        return False


def read_parquet(path: Path, label: str) -> Table:
    """Reads a Parquet file, folder or pattern. Folders such as `year=2024` become columns."""
    parts = [path] if path.is_file() else parquet_files(path, label)
    # Polars would fetch what looks like an address, and expand what looks like a pattern.
    local = [part.absolute() for part in parts]
    partitioned = path.is_dir() and any("=" in str(part.parent.relative_to(path)) for part in parts)
    return table_of(
        lambda: pl.scan_parquet(local, glob=False, hive_partitioning=partitioned),
        Origin(label, "row", 1),
    )


def parquet_files(path: Path, label: str) -> list[Path]:
    """The files of a folder or a pattern, in order of their names."""
    if path.is_dir():
        found = [
            file
            for file in path.rglob("*")
            if not any(name.startswith((".", "_")) for name in file.relative_to(path).parts)
        ]
    else:
        found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    parts = sorted(file for file in found if is_parquet(file))
    broken = sorted(file for file in set(found) - set(parts) if file.suffix == ".parquet")
    if any(file.is_file() for file in broken):
        raise InputError(f"{broken[0]} is empty or is not a Parquet file. Write it again.")
    if not parts:
        raise InputError(
            f"{label} is a folder of {_contents(path)}, and a folder is one table only if it is "
            "of Parquet files. Name one file, or gather them into one."
            if path.is_dir()
            else f"{label} matches no Parquet files. Name one file: only Parquet is read from a "
            "pattern."
        )
    return parts


def table_of(scan: Callable[[], pl.LazyFrame], origin: Origin, form: str = "Parquet") -> Table:
    """Collects a lazy Polars scan of Parquet or Arrow data as a table.

    A column that Polars cannot read is an error only for whoever asks for it.
    """
    with undamaged(str(origin.label), form):
        frame, unread = _collected(scan())
    table = replace(from_polars(frame, origin), form="binary")
    if not unread:
        return table

    def refuse(name: str) -> NoReturn:
        raise InputError(
            f"{origin.label}: column {quoted(name)} cannot be read ({unread[name]}). "
            "Write it as text or as 64-bit numbers."
        )

    message = f"{origin.label}: {listed(list(unread))} cannot be read, and was left out."
    return replace(
        table,
        aside={name: partial(refuse, name) for name in unread},
        findings=(COLUMN_UNREAD(message),),
    )


def _collected(scan: pl.LazyFrame) -> tuple[pl.DataFrame, dict[str, str]]:
    """The columns that can be read, and the cause for each of the others."""
    try:
        return scan.collect(), {}
    except (pl.exceptions.InvalidOperationError, pl.exceptions.PanicException):
        columns, unread = [], {}
        for name in scan.collect_schema():
            try:
                columns.append(scan.select(pl.selectors.by_name(name)).collect().to_series())
            except (pl.exceptions.InvalidOperationError, pl.exceptions.PanicException) as error:
                unread[name] = _cause(error)
        if not columns:
            raise
        return pl.DataFrame(columns), unread


@contextmanager
def undamaged(label: str, form: str = "Parquet") -> Iterator[None]:
    """Context manager that turns Polars' errors on bad Parquet or Arrow data into InputError."""
    allow_offset_zones()
    try:
        yield
    except (pl.exceptions.SchemaError, pl.exceptions.ColumnNotFoundError) as error:
        raise InputError(
            f"{label}: the files differ in their columns ({_cause(error)}). Write them alike."
        ) from error
    except pl.exceptions.PanicException as error:
        raise InputError(
            f"{label} is {form} data that is damaged, or has a type of column that Polars lacks "
            f"({_cause(error)}). Write it again, with only the columns that you need."
        ) from error
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(
            f"{label} is {form} data that is truncated or damaged, or out of reach "
            f"({_cause(error)}). Write or copy it again; on a cluster, put it where every worker "
            "finds it under this path."
        ) from error


def _cause(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200]


def _contents(folder: Path) -> str:
    """The kind of file that a folder mostly holds, in words for a message."""
    endings = Counter(one.suffix for one in islice(folder.iterdir(), 1000) if one.suffix)
    return f"{endings.most_common(1)[0][0]} files" if endings else "no files"

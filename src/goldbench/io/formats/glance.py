"""A quick look at a source, enough to tell its format without reading it."""

import gzip
import os
import re
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from goldbench.io.formats.text import is_path, read_bytes
from goldbench.io.names import folded
from goldbench.io.table import Table

_OPENING_BYTES = 4096


def opening(path: Any, *, pipes: bool = False) -> str:
    """How a file starts, well enough to tell its format. Nothing if it cannot be read twice."""
    head = b""
    with suppress(OSError, ValueError, EOFError, zlib.error):
        file = Path(path).expanduser()
        if pipes and os.fspath(path) == "-":
            head = read_bytes(path)[:_OPENING_BYTES]
        elif file.is_file():
            with file.open("rb") as stream:
                head = stream.read(_OPENING_BYTES)
            if head.startswith(b"\x1f\x8b"):
                with gzip.open(file) as unpacked:
                    head = unpacked.read(_OPENING_BYTES)
    return as_opening(head)


def as_opening(data: bytes) -> str:
    """A file's first bytes as text, without a byte-order mark, for detecting its format."""
    # Only ASCII marks are looked for, and without its zero bytes UTF-16 shows them too.
    head = data[:_OPENING_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return head.decode(errors="replace")


def first_line(text: str) -> str:
    """The first line that is neither blank nor a `#` comment, trimmed. Empty if there is none."""
    lines = (line.strip() for line in text.splitlines())
    return next((line for line in lines if line and not line.startswith("#")), "")


def header(text: str) -> set[str]:
    """The words that may be column names, in a delimited file or in JSON records."""
    if text.lstrip().startswith(("{", "[")):
        return {folded(name) for name in re.findall(r'"([\w -]+)"\s*:', text)}
    line = first_line(text)
    cells = re.split("[,;|\t]" if re.search("[,;|\t]", line) else " ", line)
    return {folded(cell.strip(' "')) for cell in cells}


def column_names(source: Any) -> set[str]:
    """The normalized names of the first 200 columns of a table, a frame or a dict of columns."""
    names = source if isinstance(source, Mapping) else getattr(source, "column_names", None)
    names = source.names if isinstance(source, Table) else names
    if names is None and not hasattr(source, "collect_schema"):
        names = getattr(source, "columns", None)
    elif names is None:
        names = source.collect_schema().names()
    if not isinstance(names, Iterable):
        return set()
    return {folded(name) for name in islice(names, 200) if isinstance(name, str)}


def names_in(source: Any) -> set[str]:
    """The columns of a frame, or those that a file seems to have."""
    if not is_path(source):
        return column_names(source)
    if not (text := opening(source)).startswith("PAR1"):
        return header(text)
    import polars as pl

    from goldbench.io.columns.series import allow_offset_zones

    allow_offset_zones()
    # Reading the file will name the fault.
    with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return column_names(pl.read_parquet_schema(Path(source).expanduser()))
    return set()
